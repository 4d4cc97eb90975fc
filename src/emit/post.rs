//! The text that goes upstream with the series, as a pull request body or a `[Bug]` Discussion.

use std::collections::BTreeMap;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, value::Serde};

use crate::dsh::pin::{PIN, TagStatus};
use crate::plan::{Located, Plan, Summary};
use crate::recipe::{Cookbook, Recipe};
use crate::tree::Commit;

const TEMPLATES: [(&str, &str); 2] =
    [("POST.md", include_str!("../../patches/post.md")), ("POST.zh.md", include_str!("../../patches/post.zh.md"))];

pub fn texts(
    book: &Cookbook,
    base: &Commit,
    plan: &Plan,
    located: &[Located],
    summary: &Summary,
) -> Result<BTreeMap<String, String>> {
    let fixes: Vec<&Recipe> = plan.commits().map(|step| step.fix).collect();
    // The pin's gates were run on its tag with all the default fixes, and say nothing of any other series.
    let is_as_verified = book.is_default_series(&fixes) && summary.skipped.is_empty();
    let gates = PIN
        .of(base)
        .filter(|pinned| pinned.status == TagStatus::Verified && is_as_verified)
        .map(|pinned| &pinned.gates);
    // Only a pinned commit is known to be upstream's, so only it is linked.
    let link = |site: &Located| {
        let (file, line) = (&site.place.file, site.place.line);
        let url = PIN.of(base).map(|pinned| format!("{}/blob/{}/{file}#L{line}", PIN.repository, pinned.commit));
        url.map_or(format!("`{file}:{line}`"), |url| format!("[`{file}:{line}`]({url})"))
    };
    let mut links = BTreeMap::<_, Vec<_>>::new();
    located.iter().for_each(|site| links.entry(site.site.as_str()).or_default().push(link(site)));
    let values = serde_json::json!({
        "base": base.name(),
        "commit": base.id.to_string(),
        "fixes": Vec::from_iter(fixes.iter().map(|fix| fix.name())),
        "subjects": Vec::from_iter(fixes.iter().map(|fix| fix.message().lines().next())),
        "skipped": Vec::from_iter(summary.skipped.iter().map(|skipped| &skipped.failure.edit)),
        "links": links,
        "gates": gates,
    });
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    TEMPLATES
        .iter()
        .map(|(name, template)| Ok((name.to_string(), environment.render_str(template, Serde(&values))?)))
        .collect()
}
