//! Values in upstream's docs that follow from the other changes of a commit.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use regex::{Captures, Regex};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::workspace::Workspace;
use crate::dsh::Layout;
use crate::syntax::splice::Splice;
use crate::syntax::{Document, line_number, rewrite, sections};
use crate::tree::{blob_id, join};

/// `path:12`, or in a template `path:<text>` for the line that holds the text.
static CITATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(packages/[a-z0-9/_.-]+\.ts):(?:([0-9]+)|<([ -=?-~]+)>)").unwrap());

/// Moves each citation in `catalogs` to where its line went between `before` and `after`.
pub fn line_citations(catalogs: &[String], layout: &Layout, before: &Workspace, after: &mut Workspace) -> Result<()> {
    let revisions = revisions(before, after, ".ts")?;
    let diff = |Revision { old, new, .. }: &Revision| {
        let [old, new] = [old.as_ref()?, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        Some(capture_diff_slices(Algorithm::Myers, &old, &new))
    };
    let revisions = Vec::from_iter(revisions.iter().map(|it| (it, LazyLock::new(move || diff(it)))));
    let moved = |found: &Captures| {
        let path = join(&layout.root, &found[1]);
        let (Revision { new, .. }, diff) = revisions.iter().find(|(it, _)| it.path == path)?;
        let line = match found.get(3) {
            Some(text) => line_number(new, new.find(text.as_str())?),
            None => moved_line(diff.as_deref()?, found[2].parse().ok()?)?,
        };
        Some(format!("{}:{line}", &found[1]))
    };
    let updated = |catalog: &Arc<Document>| {
        let citations = CITATION.captures_iter(&catalog.text);
        let moves = citations.filter_map(|found| Some(Splice::replace(found.get_match().range(), moved(&found)?)));
        let moves = Vec::from_iter(moves.filter(|it| it.text != catalog.text[it.range.clone()]));
        (!moves.is_empty()).then(|| rewrite::checked(catalog, moves))
    };
    for pattern in catalogs {
        for catalog in after.glob(&layout.root, pattern)?.par_iter().filter_map(updated).collect::<Vec<_>>() {
            after.store(catalog.map_err(|problem| anyhow!(problem.cause))?);
        }
    }
    Ok(())
}

/// Records the blob id of each changed page in the `.i18n.yaml` beside it. A record that was
/// already stale stays so: it marks a translation that someone still has to look at.
pub fn translation_records(layout: &Layout, before: &Workspace, after: &mut Workspace) -> Result<()> {
    let ids = revisions(before, after, ".md")?.into_par_iter().map(|Revision { path, old, new }| {
        let new = if after.drafts.contains_key(&path) { layout.naming.rename(&new).into() } else { new };
        (path, old.as_deref().map(blob_id), blob_id(&*new))
    });
    for (path, old, new) in ids.collect::<Vec<_>>() {
        let Some(record) = record_of(&path, after)? else { continue };
        let key = format!("{}: ", path.rsplit('/').next().unwrap_or_default());
        let Some(recorded) = record.text.lines().find_map(|line| line.strip_prefix(&key)) else { continue };
        if old.is_none_or(|old| old == recorded) {
            let updated = record.text.replace(&format!("{key}{recorded}"), &format!("{key}{new}"));
            after.store(Document::new(&record.path, updated, record.encoding));
        }
    }
    Ok(())
}

/// The translation record of a page.
pub fn record_of(path: &str, workspace: &Workspace) -> Result<Option<Arc<Document>>> {
    let record = |stem: &str| workspace.document(&format!("{}.i18n.yaml", stem.trim_end_matches(".zh")));
    path.strip_suffix(".md").map_or(Ok(None), record)
}

struct Revision {
    path: String,
    old: Option<Arc<String>>,
    new: Arc<String>,
}

/// The old and new form of each file with this `suffix` that differs.
fn revisions(before: &Workspace, after: &Workspace, suffix: &str) -> Result<Vec<Revision>> {
    let ours = after.edited.values().chain(after.drafts.values().map(|draft| &draft.document));
    let mut revisions = vec![];
    for new in ours.filter(|document| document.path.ends_with(suffix)) {
        let old = before.document(&new.path)?;
        if old.as_ref().is_none_or(|old| !Arc::ptr_eq(old, new) && old.text != new.text) {
            // Only the text is wanted here. It is parsed when the files are written.
            let published = |it: &Document| match sections::settling(&it.text, &Workspace::in_a_commit) {
                none if none.is_empty() => it.text.clone(),
                _ => sections::settled(&it.text, &Workspace::in_a_commit).into(),
            };
            revisions.push(Revision {
                path: new.path.clone(),
                old: old.as_deref().map(published),
                new: published(new),
            });
        }
    }
    Ok(revisions)
}

fn moved_line(diff: &[DiffOp], line: usize) -> Option<usize> {
    let index = line.checked_sub(1)?;
    let op = diff.iter().find(|op| op.old_range().contains(&index))?;
    Some(op.new_range().start + (index - op.old_range().start) + 1)
}
