//! The binary, run as a user runs it, on real git repositories and real folders.
#![cfg(unix)]

mod checkout;
mod export;
mod faults;
mod installs;
mod layouts;
mod limits;
mod mutants;
mod npm;
mod on_load;
mod plugins;
mod post;
mod real_dsh;
mod recipes;
mod remote;
mod snapshots;
mod styles;
mod support;
mod tags;
mod undo;
mod upstream;
mod usage;
