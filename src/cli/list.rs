//! `list`

use std::fmt::{self, Display};

use anyhow::Result;
use serde::Serialize;

use super::help::Exit;
use super::print::{BOLD, Printer};
use crate::dsh::pin::{PIN, PinnedTag};
use crate::recipe::Cookbook;

#[derive(Serialize)]
struct Listing<'a> {
    fixes: Vec<Fix<'a>>,
    repository: &'a str,
    default_tag: &'a str,
    tags: &'a [PinnedTag],
}

#[derive(Serialize)]
struct Fix<'a> {
    name: &'a str,
    default: bool,
    needs: Vec<&'a str>,
    summary: &'a str,
}

pub fn run(book: &Cookbook, printer: Printer) -> Result<Exit> {
    let fixes = book.fixes().map(|fix| Fix {
        name: fix.name(),
        default: fix.is_default(),
        needs: fix.needs().collect(),
        summary: fix.summary(),
    });
    printer.report(&Listing {
        fixes: fixes.collect(),
        repository: &PIN.repository,
        default_tag: &PIN.default_tag,
        tags: &PIN.tags,
    })?;
    Ok(Exit::Done)
}

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{BOLD}Fixes{BOLD:#}")?;
        for Fix { name, default, needs, summary } in &self.fixes {
            let needs = if needs.is_empty() { String::new() } else { format!(" (needs {})", needs.join(", ")) };
            writeln!(out, "  {name:20} {:3}  {summary}{needs}", if *default { "on" } else { "off" })?;
        }
        writeln!(out, "\n{BOLD}Tags{BOLD:#} of {} (default {})", self.repository, self.default_tag)?;
        self.tags
            .iter()
            .try_for_each(|tag| writeln!(out, "  {:20} {:.10}  {:8}  {}", tag.name, tag.commit, tag.status, tag.note))
    }
}
