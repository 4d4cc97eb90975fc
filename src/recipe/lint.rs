//! Faults in a recipe that can be found without a target.

use std::collections::BTreeSet;

use super::Error;
use super::manifest::{Condition, Edit};
use super::{COMPANIONS, Cookbook, MANIFEST, Recipe};
use crate::syntax::{Pattern, SITE, placeholders};

pub fn recipe(book: &Cookbook, recipe: &Recipe, earlier: &[Recipe]) -> Result<(), Error> {
    let Recipe { folder, manifest, .. } = recipe;
    for (names, is_fix, kind) in [(&manifest.needs, true, "a fix"), (&manifest.uses, false, "groundwork")] {
        if let Some(name) = names
            .iter()
            .find(|name| !earlier.iter().any(|other| other.name() == name.get_ref() && other.is_fix() == is_fix))
        {
            return Err(folder.error(
                MANIFEST,
                name.span().start,
                format!("`{name}` is not {kind} that comes earlier in the series"),
            ));
        }
    }
    if !recipe.is_fix() && !book.fixes().any(|fix| book.parts_of(fix).any(|part| part.name() == recipe.name())) {
        return Err(folder.error(MANIFEST, 0, "a fix needs a commit `message`"));
    }
    for edit in &manifest.edit {
        code_edit(book, recipe, edit.get_ref())
            .map_err(|problem| folder.error(MANIFEST, edit.span().start, problem))?;
    }
    if recipe.edits().all(|edit| edit.probe.is_none()) {
        return Err(folder.error(
            MANIFEST,
            0,
            "no edit has a `probe`, so `status` could not tell whether the fix is applied",
        ));
    }
    for companion in recipe.parse_companions()?.companion {
        for edit in &companion.edit {
            let checked = companion
                .when
                .iter()
                .try_for_each(|when| condition(book, when))
                .and_then(|()| any_edit(book, recipe, edit.get_ref()));
            checked.map_err(|problem| folder.error(COMPANIONS, edit.span().start, problem))?;
        }
    }
    Ok(())
}

fn require(holds: bool, problem: impl Into<String>) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn code_edit(book: &Cookbook, recipe: &Recipe, edit: &Edit) -> Result<(), String> {
    require(!edit.why.is_empty(), "an edit needs a `why`, for whoever meets its failure")?;
    require(!edit.package.is_empty(), "a code edit needs a `package`; other files belong in companions.toml")?;
    any_edit(book, recipe, edit)
}

fn any_edit(book: &Cookbook, recipe: &Recipe, edit: &Edit) -> Result<(), String> {
    for path in edit.files.iter().chain(edit.package.iter()).chain(edit.create.as_deref()).chain(edit.copy.as_deref()) {
        require(stays_inside(path), format!("`{path}` is not a plain relative path inside the target"))?;
        globset::Glob::new(path).map_err(|error| error.to_string())?;
    }
    edit.conditions().try_for_each(|each| condition(book, each))?;
    let finders = [&edit.site, &edit.text, &edit.regex, &edit.create].into_iter().flatten().count();
    require(
        finders == 1 || finders == 0 && !edit.export.is_empty(),
        "an edit needs exactly one of `site`, `text`, `regex` and `create`",
    )?;
    if edit.create.is_some() {
        require(
            edit.operations().count() == 0,
            "`create` takes no other operation; edit the new file in an edit of its own",
        )?;
        require(edit.from.is_some() != edit.copy.is_some(), "`create` needs either `from` or `copy`")?;
        return edit.from.iter().try_for_each(|from| {
            require(recipe.file(from).is_some(), format!("there is no `{from}` beside the manifest"))
        });
    }
    require(!edit.package.is_empty() || !edit.files.is_empty(), "an edit needs a `package` or `files`")?;
    require(edit.operations().count() + edit.import.len() + edit.export.len() > 0, "the edit has no operation")?;
    let known = captures(book, edit)?;
    let mut used = edit.operations().flat_map(|(_, capture, template)| placeholders(template).chain([capture]));
    used.try_for_each(|capture| require(known.contains(capture), format!("the pattern has no capture `{capture}`")))
}

fn captures(book: &Cookbook, edit: &Edit) -> Result<BTreeSet<String>, String> {
    let named = match Pattern::of(edit, book.sites())? {
        Pattern::Site(site) => site.captures().map(String::from).collect(),
        Pattern::Regex(regex) => regex.capture_names().flatten().map(String::from).collect(),
        Pattern::Text(_) | Pattern::Word(_) | Pattern::File => vec![],
    };
    Ok(named.into_iter().chain([SITE.into()]).collect())
}

fn condition(book: &Cookbook, condition: &Condition) -> Result<(), String> {
    require(condition.site.is_some() != condition.mentions.is_some(), "a condition needs either `site` or `mentions`")?;
    Pattern::of_condition(condition, book.sites()).map(drop)
}

fn stays_inside(path: &str) -> bool {
    let is_plain = |part: &str| !matches!(part.to_lowercase().trim_end_matches(['.', ' ']), "" | ".git");
    path.split('/').all(is_plain) && !path.contains(['\\', ':'])
}
