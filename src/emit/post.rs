//! The text that goes upstream with the series, as a reply in a Discussion or a pull request body.

use std::collections::BTreeMap;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, value::Serde};

use crate::dsh::pin::{PIN, TagStatus};
use crate::plan::{Located, Plan, Planner, Summary};
use crate::recipe::Recipe;
use crate::tree::Commit;

const TEMPLATES: [(&str, &str); 2] =
    [("POST.md", include_str!("../../patches/post.md")), ("POST.zh.md", include_str!("../../patches/post.zh.md"))];

/// The post in each language, by file name. It is about the built-in fixes, so a series with none of them has no post.
pub fn files(planner: &Planner, base: &Commit, plan: &Plan, summary: &Summary) -> Result<BTreeMap<String, String>> {
    let fixes: Vec<&Recipe> = plan.commits().map(|step| step.fix).collect();
    if !fixes.iter().any(|fix| fix.is_built_in) {
        return Ok(BTreeMap::new());
    }
    // The sites of the fixes that are not selected also show what this release does wrong, and what it has mended.
    let built_in = Vec::from_iter(planner.book.fixes().filter(|fix| fix.is_built_in));
    let located = planner.locate(&built_in, |site| TEMPLATES.iter().any(|(_, text)| text.contains(site.name())))?;
    // The pin's gates were run on its tag with all the default fixes, and say nothing of any other series.
    let is_as_verified = planner.book.is_default_series(&fixes) && summary.skipped.is_empty();
    let verified = PIN.of(base).filter(|pinned| pinned.status == TagStatus::Verified && is_as_verified);
    let values = serde_json::json!({
        "base": base.name(),
        "commit": base.id.to_string(),
        "fixes": Vec::from_iter(fixes.iter().map(|fix| fix.name())),
        "subjects": Vec::from_iter(fixes.iter().map(|fix| fix.message().lines().next())),
        "has_own_recipes": fixes.iter().any(|fix| !fix.is_built_in),
        "skipped": Vec::from_iter(summary.skipped.iter().map(|skipped| &skipped.failure.edit)),
        "sites": links_by_site(&located, base),
        "run": verified.map(|pinned| &pinned.run),
    });
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    TEMPLATES
        .iter()
        .map(|(name, template)| Ok((name.to_string(), environment.render_str(template, Serde(&values))?)))
        .collect()
}

fn links_by_site<'a>(located: &'a [Located], base: &Commit) -> BTreeMap<&'a str, Vec<String>> {
    let mut links = BTreeMap::<_, Vec<_>>::new();
    for Located { site, place, .. } in located {
        let (file, line) = (&place.file, place.line);
        // Only a pinned commit is known to be upstream's, so only it is linked.
        links.entry(site.as_str()).or_default().push(match PIN.of(base) {
            Some(pinned) => format!("[`{file}:{line}`]({}/blob/{}/{file}#L{line})", PIN.repository, pinned.commit),
            None => format!("`{file}:{line}`"),
        });
    }
    links
}
