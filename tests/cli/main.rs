//! The binary, run as a user runs it, on real git repositories and real folders.
#![cfg(unix)]

mod checkout;
mod export;
mod faults;
mod installs;
mod real_dsh;
mod recipes;
mod remote;
mod styles;
mod support;
mod tags;
mod upstream;
mod usage;
