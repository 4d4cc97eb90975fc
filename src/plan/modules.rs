//! Our own files: how other code imports them, and their final form in source and in a build.
//!
//! In source a module lives in one package, and the others import it by that package's name.
//! In a build each package gets its own copy. A patched package then needs nothing from another
//! that stock DSH lacks, so DSH boots with any mix of patched and stock packages.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::report::{Files, Obstacle};
use super::workspace::{Draft, Workspace};
use super::{Change, Planner, Task};
use crate::dsh::UPSTREAM_PREFIX;
use crate::recipe::{Cookbook, Module, Recipe};
use crate::syntax::imports::{self, Keyword};
use crate::syntax::splice::Splice;
use crate::syntax::style::{Style, indentation, indented};
use crate::syntax::{Document, Encoding, Problem, elements, fitted, rewrite};
use crate::tree::join;

/// A draft as it will be written, and the drafts that it imports.
struct Finished {
    text: Arc<String>,
    imports: BTreeSet<String>,
}

impl<'a> Planner<'a> {
    /// Where `importer` gets `name`: from the module of ours that exports it, else `from` a package.
    pub(super) fn specifier(
        &self,
        name: &str,
        from: Option<&str>,
        importer: &str,
        package: Option<&str>,
        workspace: &mut Workspace,
    ) -> Result<String, Obstacle> {
        let ours = exporter(workspace, name, |_, draft| package == Some(&draft.package));
        let is_meant = |(_, draft): &(_, &Draft)| {
            from.is_none_or(|from| from.strip_prefix(UPSTREAM_PREFIX) == Some(&draft.package))
        };
        let Some((path, draft)) = ours.filter(is_meant) else {
            let from = from.ok_or_else(|| Problem::new(format!("no file that the recipes create exports `{name}`")))?;
            self.require_stock_export(name, from)?;
            return Ok(self.layout.naming.rename(from));
        };
        let specifier = match self.is_build() {
            true => format!("./{}", draft.built_name),
            false if package == Some(&draft.package) => relative(importer, path),
            false => self.layout.naming.rename(&format!("{UPSTREAM_PREFIX}{}", draft.package)),
        };
        if self.is_build() && !workspace.drafts.contains_key(importer) {
            workspace.imported.insert((self.dir(package).unwrap_or_default().into(), path.to_string()));
        }
        Ok(specifier)
    }

    /// The files that `fixes` add, for a target that already has their edits. In a build, every copy that could be wanted.
    pub fn modules(&'a self, fixes: &[&'a Recipe]) -> anyhow::Result<Vec<Change>> {
        let (mut workspace, series) = (self.workspace(fixes)?, self.series(fixes));
        let recipes: Vec<_> = series.into_iter().flat_map(|(_, parts)| parts).collect();
        workspace.is_repair = true;
        workspace.decided.extend(recipes.iter().map(|recipe| (recipe.name(), true)));
        for recipe in recipes {
            self.run(
                &Vec::from_iter(Task::all(&recipe.edits, &[]).into_iter().filter(|task| self.is_ours(*task))),
                &mut workspace,
            );
        }
        for (_, package) in self.layout.all_packages().filter(|(_, package)| package.editable) {
            workspace.imported.extend(workspace.drafts.keys().map(|path| (package.dir.clone(), path.clone())));
        }
        let files = self
            .finish_drafts(&Workspace::new(self.pristine), &workspace)
            .or_else(|obstacle| obstacle.into_problem().map(|_| BTreeMap::new()))?;
        Ok(files.into_iter().map(|(path, after)| Change { path, before: None, after, link: None }).collect())
    }

    /// Whether the task creates or changes a file of our own.
    pub(super) fn is_ours(&self, Task { edit, package }: Task) -> bool {
        self.book.module_of(edit, package.unwrap_or_default()).is_some()
    }

    /// The contents of each file that the drafts become. In source, only of those that have changed since `before`.
    pub(super) fn finish_drafts(&self, before: &Workspace, workspace: &Workspace) -> Result<Files, Obstacle> {
        let is_due = |(path, draft): &(&String, &Draft)| match self.is_build() {
            true => !workspace.imported.is_empty(),
            false => !before.has_unchanged(path, &draft.document),
        };
        let due = workspace.drafts.par_iter().filter(is_due);
        let finished = due.map(|(path, draft)| Ok((path.as_str(), self.finish(draft, workspace)?)));
        let finished: BTreeMap<_, _> = finished.collect::<Result<_, Obstacle>>()?;
        if !self.is_build() {
            return Ok(finished.into_iter().map(|(path, module)| (path.into(), module.text)).collect());
        }
        let mut files = BTreeMap::new();
        let mut wanted: Vec<_> = workspace.imported.iter().map(|(dir, path)| (dir, path)).collect();
        while let Some((dir, path)) = wanted.pop() {
            let (module, copy) = (&finished[path.as_str()], built_path(dir, &workspace.drafts[path].built_name));
            if !workspace.is_repair && workspace.document(&copy)?.is_some() {
                return Err(Problem::new(format!("{copy} already exists")).into());
            }
            if files.insert(copy, module.text.clone()).is_none() {
                wanted.extend(module.imports.iter().map(|path| (dir, path)));
            }
        }
        Ok(files)
    }

    /// The file whose style a package's new files take: its entry point, unless that shows no indentation.
    fn model_for(&self, package: &str) -> Result<Arc<Document>, Obstacle> {
        let (dir, flavor) = (self.dir(Some(package)).unwrap_or_default(), self.layout.flavor);
        let files = Workspace::new(self.pristine).files(dir, &[], flavor)?;
        let best =
            files.into_iter().min_by_key(|file| (indentation(file).is_none(), !file.path.ends_with(flavor.index())));
        Ok(best.ok_or_else(|| Problem::new(format!("{dir} has no code to take the style from")))?)
    }

    fn finish(&self, draft: &Draft, workspace: &Workspace) -> Result<Finished, Obstacle> {
        let model = self.model_for(&draft.package)?;
        let (style, mut imports) = (Style::of(&model), BTreeSet::new());
        let document = Workspace::published(&draft.document)?;
        let links = if self.is_build() { self.relink(&document, draft, workspace, &mut imports)? } else { vec![] };
        let linked = rewrite::checked(&document, links)?;
        let renamed = self.layout.naming.rename(&linked.text);
        let named =
            if renamed == *linked.text { linked } else { Document::new(&linked.path, renamed, linked.encoding) };
        let text = fitted(&named.all_new(), style, self.is_build())?;
        let text = if document.is_code() { indented(&text, &model, "").into() } else { text };
        let encoding = Encoding { bom: false, ..model.encoding };
        Ok(Finished { text: encoding.encode(text), imports })
    }

    /// The splices that take each imported value from a sibling copy, which is added to `imported`, or else from a package.
    fn relink(
        &self,
        document: &Document,
        draft: &Draft,
        workspace: &Workspace,
        imported: &mut BTreeSet<String>,
    ) -> Result<Vec<Splice>, Obstacle> {
        let mut splices = vec![];
        for clause in imports::clauses(document, Keyword::Import) {
            let is_sibling = clause.specifier.starts_with('.');
            let Some(names) = clause.names.filter(|_| is_sibling || clause.specifier.starts_with(UPSTREAM_PREFIX))
            else {
                continue;
            };
            let stock =
                if is_sibling { format!("{UPSTREAM_PREFIX}{}", draft.package) } else { clause.specifier.into() };
            let mut by_specifier = BTreeMap::<_, Vec<_>>::new();
            for entry in elements(names) {
                let name = document.source(entry.child_by_field_name("name").unwrap_or(entry));
                let ours = exporter(workspace, name, |path, _| relative(&document.path, path) == clause.specifier);
                if ours.is_none() {
                    self.require_stock_export(name, &stock)?;
                }
                imported.extend(ours.map(|(path, _)| path.into()));
                let specifier = ours.map_or(stock.clone(), |(_, module)| format!("./{}", module.built_name));
                by_specifier.entry(specifier).or_default().push(document.source(entry));
            }
            let statement =
                |(specifier, names): (_, Vec<_>)| format!("import {{ {} }} from '{specifier}'", names.join(", "));
            let statements: Vec<_> = by_specifier.into_iter().map(statement).collect();
            splices.push(Splice::replace(clause.statement.byte_range(), statements.join("\n")));
        }
        Ok(splices)
    }

    /// Node refuses to start on an import that is not there, and a build has no compiler to say so first.
    fn require_stock_export(&self, name: &str, specifier: &str) -> Result<(), Obstacle> {
        let dir = specifier.strip_prefix(UPSTREAM_PREFIX).and_then(|package| self.dir(Some(package)));
        let Some(dir) = dir.filter(|_| self.is_build()) else { return Ok(()) };
        let name = name.split(' ').next().unwrap_or(name);
        match self.pristine.document(&join(dir, self.layout.flavor.index()))? {
            Some(index) if !imports::exports(&index, name) && !index.text.contains("export * ") => {
                Err(Problem::new(format!("{} does not export `{name}`", index.path)).into())
            }
            _ => Ok(()),
        }
    }
}

/// The file name of a module's copies: its own, unless an earlier module has that.
pub fn built_name(book: &Cookbook, module: Module) -> String {
    let plain = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_string()
    };
    let name = plain(module.path);
    let namesakes: Vec<_> = book.modules().filter(|other| plain(other.path) == name).collect();
    match namesakes.iter().position(|other| *other == module) {
        None | Some(0) => format!("{name}.js"),
        Some(earlier) => format!("{name}.{}.js", earlier + 1),
    }
}

pub fn built_path(package_dir: &str, built_name: &str) -> String {
    join(package_dir, &format!("lib/{built_name}"))
}

/// The module that exports `name`. If several do, one that `is_meant`.
fn exporter<'w>(
    workspace: &'w Workspace,
    name: &str,
    is_meant: impl Fn(&str, &Draft) -> bool,
) -> Option<(&'w str, &'w Draft)> {
    let modules = workspace.drafts.iter().map(|(path, draft)| (path.as_str(), draft));
    let exporters = modules.filter(|(path, draft)| path.contains("/src/") && imports::exports(&draft.document, name));
    exporters.min_by_key(|(path, draft)| !is_meant(path, draft))
}

pub fn relative(importer: &str, module: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (importer.split('/').collect(), module.split('/').collect());
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count().min(from.len() - 1);
    let up = from.len() - 1 - shared;
    format!("{}{}", if up == 0 { "./".into() } else { "../".repeat(up) }, to[shared..].join("/"))
}
