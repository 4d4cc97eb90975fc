//! The series as files for `git am`.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use rayon::prelude::*;

use super::{Author, patch};
use crate::plan::Plan;

/// git's limit on the subject's part of a file name.
const SLUG_LENGTH: usize = 52;

pub fn series(plan: &Plan, author: &Author) -> Result<BTreeMap<String, String>> {
    let zone = TimeZone::fixed(Offset::from_seconds(author.time.offset)?);
    let date = jiff::fmt::rfc2822::to_string(&Timestamp::from_second(author.time.seconds)?.to_zoned_datetime(zone))?;
    let from = format!("{} <{}>", display_name(&author.name), author.email);
    let total = plan.commits().count();
    let mails = Vec::from_iter(plan.commits().zip(1..)).into_par_iter().map(|(step, number)| {
        let (subject, body) = step.fix.message().split_once('\n').unwrap_or((step.fix.message(), ""));
        let headers = [
            format!("From {:040} Mon Sep 17 00:00:00 2001", 0),
            format!("From: {from}"),
            format!("Date: {date}"),
            format!("Subject: [PATCH {number}/{total}] {}", encoded(subject)),
            "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit".into(),
        ];
        (
            format!("{number:04}-{}.patch", slug(subject)),
            format!("{}\n\n{}\n---\n{}", headers.join("\n"), body.trim(), patch::unified(&step.changes)),
        )
    });
    Ok(mails.collect())
}

fn display_name(name: &str) -> String {
    if name.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ') { name.into() } else { encoded_word(name) }
}

fn encoded(text: &str) -> String {
    if text.is_ascii() && !text.contains("=?") { text.into() } else { encoded_word(text) }
}

/// RFC 2047, in which any text is safe in a header.
fn encoded_word(text: &str) -> String {
    let bytes = text
        .bytes()
        .map(|byte| if byte.is_ascii_alphanumeric() { char::from(byte).to_string() } else { format!("={byte:02X}") });
    format!("=?UTF-8?q?{}?=", bytes.collect::<String>())
}

fn slug(subject: &str) -> String {
    let mut slug = subject
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    slug.truncate(SLUG_LENGTH);
    slug.trim_end_matches('-').into()
}
