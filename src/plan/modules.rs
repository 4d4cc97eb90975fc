//! Our own files: how other code imports them, and their final form in source and in a build.
//!
//! In source a module lives in one package, and the others import it by that package's name.
//! In a build each package gets its own copy. A patched package then needs nothing from another
//! that stock DSH lacks, so DSH boots with any mix of patched and stock packages.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::Planner;
use super::report::Obstacle;
use super::workspace::{Draft, Workspace};
use crate::dsh::{Flavor, UPSTREAM_PREFIX};
use crate::syntax::Problem;
use crate::syntax::imports::{self, Keyword};
use crate::syntax::rewrite;
use crate::syntax::splice::Splice;
use crate::syntax::style::{Style, indentation};
use crate::syntax::{Document, Encoding, elements};
use crate::tree::join;

/// A draft as it will be written, and the drafts that it imports.
struct Finished {
    text: String,
    imports: Vec<String>,
}

impl<'a> Planner<'a> {
    /// The name and specifier for an entry of `import`: `name`, from one of our modules, or `name from specifier`.
    pub(super) fn resolve_import(
        &self,
        wanted: &str,
        importer: &str,
        package: Option<&str>,
        workspace: &mut Workspace,
    ) -> Result<(String, String), Problem> {
        if let Some((name, specifier)) = wanted.split_once(" from ") {
            return Ok((name.into(), self.layout.naming.rename(specifier)));
        }
        let (path, draft) = exporter(workspace, wanted)
            .ok_or_else(|| Problem::new(format!("no file that the recipes create exports `{wanted}`")))?;
        let specifier = match self.layout.flavor {
            Flavor::Source if package == Some(&draft.package) => relative(importer, path),
            Flavor::Source => self.layout.naming.rename(&format!("{UPSTREAM_PREFIX}{}", draft.package)),
            Flavor::Build => format!("./{}", built_name(path)),
        };
        if self.layout.flavor == Flavor::Build && !workspace.drafts.contains_key(importer) {
            workspace.imported.insert((self.layout.dir(package).unwrap_or_default().into(), path.to_string()));
        }
        Ok((wanted.into(), specifier))
    }

    /// The contents of each file that the drafts become.
    pub(super) fn finish_drafts(&self, workspace: &Workspace) -> Result<BTreeMap<String, String>, Obstacle> {
        let finished =
            workspace.drafts.par_iter().map(|(path, draft)| Ok((path.as_str(), self.finish(draft, workspace)?)));
        let finished: BTreeMap<_, _> = finished.collect::<Result<_, Obstacle>>()?;
        if self.layout.flavor == Flavor::Source {
            return Ok(finished.into_iter().map(|(path, module)| (path.into(), module.text)).collect());
        }
        let mut files = BTreeMap::new();
        let mut wanted: Vec<_> = workspace.imported.iter().map(|(dir, path)| (dir, path)).collect();
        while let Some((dir, path)) = wanted.pop() {
            let (module, copy) = (&finished[path.as_str()], built_path(dir, path));
            if workspace.document(&copy)?.is_some() {
                return Err(Problem::new(format!("{copy} already exists")).into());
            }
            if files.insert(copy, module.text.clone()).is_none() {
                wanted.extend(module.imports.iter().map(|path| (dir, path)));
            }
        }
        Ok(files)
    }

    /// The file whose style a package's new files take: its entry point, unless that shows no indentation.
    fn model_for(&self, package: &str, workspace: &Workspace) -> Result<Arc<Document>, Obstacle> {
        let (dir, flavor) = (self.layout.dir(Some(package)).unwrap_or_default(), self.layout.flavor);
        let files = Workspace::new(workspace.pristine).code(dir, flavor)?;
        let best =
            files.into_iter().min_by_key(|file| (indentation(file).is_none(), !file.path.ends_with(flavor.index())));
        Ok(best.ok_or_else(|| Problem::new(format!("{dir} has no code to take the style from")))?)
    }

    fn finish(&self, draft: &Draft, workspace: &Workspace) -> Result<Finished, Obstacle> {
        let Planner { layout, .. } = self;
        let model = self.model_for(&draft.package, workspace)?;
        let style = Style::of(&model);
        let (text, imports) = match layout.flavor {
            Flavor::Source => (draft.document.text.clone(), vec![]),
            Flavor::Build => relinked(draft, workspace)?,
        };
        let text = layout.naming.rename(&if draft.document.is_code() { style.indent(&text, "") } else { text });
        let whole = 0..text.len();
        let document = Document::new(&draft.document.path, text, Encoding { bom: false, ..model.encoding });
        Ok(Finished {
            text: rewrite::fitted(document, &[whole], style, layout.flavor == Flavor::Build)?.encode(),
            imports,
        })
    }
}

/// Where a package of a build keeps its copy of `module`.
pub fn built_path(package_dir: &str, module: &str) -> String {
    join(package_dir, &format!("lib/{}", built_name(module)))
}

/// The draft's text with each imported value taken from a sibling copy, or else from a package.
fn relinked(draft: &Draft, workspace: &Workspace) -> Result<(String, Vec<String>), Problem> {
    let document = &draft.document;
    let (mut splices, mut imported) = (vec![], BTreeSet::new());
    for clause in imports::clauses(document, Keyword::Import) {
        let is_sibling = clause.specifier.starts_with('.');
        let Some(names) = clause.names.filter(|_| is_sibling || clause.specifier.starts_with(UPSTREAM_PREFIX)) else {
            continue;
        };
        let stock = if is_sibling { format!("{UPSTREAM_PREFIX}{}", draft.package) } else { clause.specifier.into() };
        let mut by_specifier = BTreeMap::<_, Vec<_>>::new();
        for entry in elements(names) {
            let ours = exporter(workspace, document.source(entry.child_by_field_name("name").unwrap_or(entry)))
                .map(|(path, _)| path);
            imported.extend(ours.map(String::from));
            by_specifier
                .entry(ours.map_or(stock.clone(), |path| format!("./{}", built_name(path))))
                .or_default()
                .push(document.source(entry));
        }
        let statements: Vec<_> = by_specifier
            .iter()
            .map(|(specifier, names)| format!("import {{ {} }} from '{specifier}'", names.join(", ")))
            .collect();
        splices.push(Splice::replace(clause.statement.byte_range(), statements.join("\n")));
    }
    Ok((rewrite::checked(document, splices)?.0.text, Vec::from_iter(imported)))
}

fn exporter<'w>(workspace: &'w Workspace, name: &str) -> Option<(&'w str, &'w Draft)> {
    let mut modules = workspace.drafts.iter().filter(|(path, _)| path.contains("/src/"));
    modules.find(|(_, draft)| imports::exports(&draft.document, name)).map(|(path, draft)| (path.as_str(), draft))
}

fn built_name(module: &str) -> String {
    let name = module.rsplit('/').next().unwrap_or(module);
    format!("{}.js", name.rsplit_once('.').map_or(name, |(stem, _)| stem))
}

fn relative(importer: &str, module: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (importer.split('/').collect(), module.split('/').collect());
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count().min(from.len() - 1);
    let up = from.len() - 1 - shared;
    format!("{}{}", if up == 0 { "./".into() } else { "../".repeat(up) }, to[shared..].join("/"))
}
