//! From a manifest as written to typed edits. Every fault that needs no target is found here.

use std::collections::BTreeSet;

use toml::Spanned;

use super::folder::Folder;
use super::manifest::{self as written, Only};
use super::{Action, Companion, Condition, Contents, Count, Edit, Error, Guard, Leftover, Search, Step};
use crate::syntax::imports::Keyword;
use crate::syntax::operation::Operation;
use crate::syntax::{Expression, GAP, Pattern, Sites, placeholders, sections};

type Read<T> = Result<T, String>;

/// Reads one file of one folder.
pub struct Reader<'a> {
    pub folder: &'a Folder,
    pub file: &'a str,
    pub sites: &'a Sites,
    /// The recipes and facts, which sections may test.
    pub names: &'a BTreeSet<String>,
}

impl Reader<'_> {
    /// `read` of what is written, with the line of any fault.
    pub fn at<W, T>(&self, item: Spanned<W>, read: impl Fn(&Self, W) -> Read<T>) -> Result<T, Error> {
        let offset = item.span().start;
        read(self, item.into_inner()).map_err(|problem| self.folder.error(self.file, offset, problem))
    }

    pub fn each<W, T>(&self, items: Vec<Spanned<W>>, read: impl Fn(&Self, W) -> Read<T>) -> Result<Vec<T>, Error> {
        items.into_iter().map(|item| self.at(item, &read)).collect()
    }

    pub fn code_edit(&self, edit: written::Edit) -> Read<Edit> {
        require(!edit.why.is_empty(), "an edit needs a `why`, for whoever meets its failure")?;
        require(!edit.package.0.is_empty(), "a code edit needs a `package`; other files belong in companions.toml")?;
        self.edit(edit)
    }

    pub fn companion(&self, mut companion: Spanned<written::Companion>) -> Result<Companion, Error> {
        let edits = self.each(std::mem::take(&mut companion.get_mut().edit), Self::edit)?;
        let head =
            self.at(companion, |_, written::Companion { why, otherwise, mut with, without, when, unless, .. }| {
                with.iter().chain(&without).try_for_each(|name| self.require_known(name))?;
                with.insert(0, self.folder.name.clone());
                let guards = self.guards([(Guard::When, when), (Guard::Unless, unless)], vec![])?;
                Ok(Companion { why, otherwise, with, without, guards, edits: vec![] })
            })?;
        Ok(Companion { edits, ..head })
    }

    pub fn leftover(&self, written::Leftover { why, site }: written::Leftover) -> Read<Leftover> {
        let none = written::Condition { site: Some(site), count: Some(Count::Exactly(0)), ..Default::default() };
        Ok(Leftover { why, search: self.condition(none)?.search })
    }

    pub fn condition(
        &self,
        written::Condition { package, files, site, mentions, count }: written::Condition,
    ) -> Read<Condition> {
        let pattern = match (site, mentions) {
            (Some(name), None) => self.site(&name)?,
            (None, Some(word)) => Pattern::Word(word),
            (None, None) if !files.0.is_empty() => Pattern::File,
            _ => return Err("a condition needs either `site` or `mentions`, or only `files`".into()),
        };
        let count = count.unwrap_or(Count::AtLeast(1));
        Ok(Condition { package, search: Search { files: paths(files.0)?, beside: None, pattern, count } })
    }

    fn edit(&self, mut edit: written::Edit) -> Read<Edit> {
        let steps = self.steps(&mut edit)?;
        let action = match (edit.create, self.pattern(edit.site, edit.text, edit.regex)?) {
            (Some(path), Pattern::File) => {
                require(
                    steps.is_empty(),
                    "`create` takes no other operation; edit the new file in an edit of its own",
                )?;
                Action::Create { path: plain(path)?, contents: self.contents(edit.from, edit.copy)? }
            }
            (Some(_), _) => return Err(ONE_FINDER.into()),
            (None, pattern) => {
                let is_bare = matches!(pattern, Pattern::File);
                require(
                    !edit.package.0.is_empty() || !edit.files.0.is_empty(),
                    "an edit needs a `package` or `files`",
                )?;
                require(!steps.is_empty() || is_bare && edit.probe.is_some(), "the edit has no operation")?;
                steps.iter().try_for_each(|step| require_captures(step, &pattern))?;
                let count = edit.count.unwrap_or(if steps.is_empty() { Count::AtLeast(1) } else { Count::Exactly(1) });
                Action::Change {
                    search: Search { files: paths(edit.files.0)?, beside: edit.beside, pattern, count },
                    steps,
                }
            }
        };
        let tests = [(Guard::When as Wrap, edit.when), (Guard::Unless, edit.unless), (Guard::Upstream, edit.upstream)];
        let only =
            edit.only.map(|only| if matches!(only, Only::Source) { Guard::OnlyInSource } else { Guard::OnlyInBuild });
        let guards = only.into_iter().chain(self.guards(tests, edit.needs)?).collect();
        Ok(Edit { why: edit.why, packages: paths(edit.package.0)?, guards, action, probe: edit.probe })
    }

    fn guards<const N: usize>(
        &self,
        tests: [(Wrap, Option<written::Condition>); N],
        needs: Vec<written::Condition>,
    ) -> Read<Vec<Guard>> {
        let needs = needs.into_iter().map(|premise| (Guard::Needs as Wrap, Some(premise)));
        tests.into_iter().chain(needs).filter_map(|(wrap, test)| Some(self.condition(test?).map(wrap))).collect()
    }

    fn pattern(&self, site: Option<String>, text: Option<String>, regex: Option<String>) -> Read<Pattern> {
        match (site, text, regex) {
            (Some(name), None, None) => self.site(&name),
            (None, Some(text), None) if text.split(GAP).any(str::is_empty) => {
                Err(format!("`text` cannot be empty, or start or end with {GAP}"))
            }
            (None, Some(text), None) => Ok(Pattern::Text(text)),
            (None, None, Some(regex)) => {
                let expression = Expression::new(regex);
                if !self.folder.is_built_in {
                    expression.check().map_err(ToString::to_string)?;
                }
                Ok(Pattern::Regex(expression))
            }
            (None, None, None) => Ok(Pattern::File),
            _ => Err(ONE_FINDER.into()),
        }
    }

    fn site(&self, name: &str) -> Read<Pattern> {
        self.sites.get(name).cloned().map(Pattern::Site).ok_or_else(|| format!("there is no query named {name}.scm"))
    }

    fn contents(&self, from: Option<String>, copy: Option<String>) -> Read<Contents> {
        match (from, copy) {
            (Some(name), None) => Ok(Contents::Template(self.expanded(self.beside(&name)?)?)),
            (None, Some(path)) => Ok(Contents::Copy(plain(path)?)),
            _ => Err("`create` needs either `from` or `copy`".into()),
        }
    }

    fn steps(&self, edit: &mut written::Edit) -> Read<Vec<Step>> {
        use Operation::*;
        let tables = [&edit.above, &edit.before, &edit.replace, &edit.append, &edit.after, &edit.below];
        let mut steps = vec![];
        for (operation, table) in [Above, Before, Replace, Append, After, Below].into_iter().zip(tables) {
            for (capture, template) in &table.0 {
                steps.push(Step::Splice {
                    operation,
                    capture: capture.clone(),
                    template: self.template(template, operation)?,
                });
            }
        }
        steps.extend(edit.remove.0.drain(..).map(|capture| Step::Splice {
            operation: Remove,
            capture,
            template: String::new(),
        }));
        for (keyword, entries) in [(Keyword::Import, &edit.import), (Keyword::Export, &edit.export)] {
            steps.extend(entries.iter().map(|entry| {
                let (name, from) =
                    entry.split_once(" from ").map_or((entry.as_str(), None), |(name, from)| (name, Some(from.into())));
                match name.strip_prefix("type ") {
                    Some(name) => Step::Name { keyword: keyword.of_types(), name: name.into(), from },
                    None => Step::Name { keyword, name: name.into(), from },
                }
            }));
        }
        Ok(steps)
    }

    fn template(&self, written: &str, operation: Operation) -> Read<String> {
        let template = self.expanded(written)?;
        let is_on_own_lines = matches!(operation, Operation::Above | Operation::Below)
            || !template.split('\n').take(1).chain(template.rsplit('\n').take(1)).any(sections::is_marker);
        require(is_on_own_lines, "only with `above` and `below` may a template start or end with a section's marker")?;
        Ok(template)
    }

    /// `written` with each `@{./name}` replaced by that file, if its sections are sound.
    fn expanded(&self, written: &str) -> Read<String> {
        let mut text = written.to_string();
        for name in written.split("@{./").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
            text = text.replace(&format!("@{{./{name}}}"), self.beside(name)?.trim_end_matches('\n'));
        }
        sections::names(&text)?.into_iter().try_for_each(|name| self.require_known(name))?;
        Ok(text)
    }

    fn require_known(&self, name: &str) -> Read<()> {
        require(self.names.contains(name), format!("there is no fix or fact named `{name}`"))
    }

    fn beside(&self, name: &str) -> Read<&str> {
        self.folder.get(name).ok_or_else(|| format!("there is no `{name}` beside the manifest"))
    }
}

type Wrap = fn(Condition) -> Guard;

const ONE_FINDER: &str = "an edit needs exactly one of `site`, `text`, `regex` and `create`";

fn require(holds: bool, problem: impl Into<String>) -> Read<()> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn require_captures(step: &Step, pattern: &Pattern) -> Read<()> {
    let Step::Splice { capture, template, .. } = step else { return Ok(()) };
    require(!matches!(pattern, Pattern::File), ONE_FINDER)?;
    let known = pattern.captures();
    let unknown = placeholders(template).chain([capture.as_str()]).find(|name| !known.contains(name));
    unknown.map_or(Ok(()), |name| Err(format!("the pattern has no capture `{name}`")))
}

fn paths(paths: Vec<String>) -> Read<Vec<String>> {
    paths.into_iter().map(plain).collect()
}

/// A path or a pattern that cannot lead out of the target, or into its git folder.
fn plain(path: String) -> Read<String> {
    let is_plain = |part: &str| !matches!(part.to_lowercase().trim_end_matches(['.', ' ']), "" | ".git");
    let stays_inside = path.split('/').all(is_plain) && !path.contains(['\\', ':']);
    require(stays_inside, format!("`{path}` is not a plain relative path inside the target"))?;
    if path.contains(['*', '[', '{', '}']) {
        globset::Glob::new(&path).map_err(|error| error.to_string())?;
    }
    Ok(path)
}
