//! Several sites compiled as one query, since most of the cost is per query and not per pattern.

use std::sync::OnceLock;

use tree_sitter::{CaptureQuantifier, Query, QueryError, QueryErrorKind};

use super::predicate::Predicate;
use super::{Error, Grammar, SITE, SiteFile, line_number};

/// The queries of some sites, compiled for a grammar on its first use.
pub struct Batch {
    members: Vec<SiteFile>,
    compiled: [OnceLock<Result<Compiled, Error>>; 3],
}

pub struct Compiled {
    pub query: Query,
    /// By pattern index: the site's name and the pattern's predicates.
    pub patterns: Vec<(String, Vec<Predicate>)>,
}

impl Batch {
    pub fn new(members: Vec<SiteFile>) -> Self {
        Self { members, compiled: Default::default() }
    }

    pub fn compiled(&self, grammar: Grammar) -> Result<&Compiled, Error> {
        self.compiled[grammar as usize].get_or_init(|| self.compile(grammar)).as_ref().map_err(Clone::clone)
    }

    fn compile(&self, grammar: Grammar) -> Result<Compiled, Error> {
        let source: String = self.members.iter().flat_map(|member| [&member.source, "\n"]).collect();
        let query = Query::new(&grammar.language(), &source).map_err(|error| {
            // A fault in a predicate comes with a row but no offset.
            self.error(source.split_inclusive('\n').take(error.row).map(str::len).sum(), describe(&error))
        })?;
        let pattern = |index| {
            let offset = query.start_byte_for_pattern(index);
            let predicates = predicates(&query, index).map_err(|problem| self.error(offset, problem))?;
            Ok((self.member_at(offset).0.name.clone(), predicates))
        };
        let patterns = (0..query.pattern_count()).map(pattern).collect::<Result<Vec<_>, Error>>()?;
        if patterns.is_empty() {
            return Err(self.error(0, "the query has no pattern".into()));
        }
        Ok(Compiled { patterns, query })
    }

    fn member_at(&self, mut offset: usize) -> (&SiteFile, usize) {
        let (last, others) = self.members.split_last().expect("a batch is made for a site");
        for member in others {
            let Some(rest) = offset.checked_sub(member.source.len() + 1) else { return (member, offset) };
            offset = rest;
        }
        (last, offset.min(last.source.len()))
    }

    fn error(&self, offset: usize, problem: String) -> Error {
        let (member, offset) = self.member_at(offset);
        Error::BadQuery { file: member.path.clone(), line: line_number(&member.source, offset), problem }
    }
}

fn predicates(query: &Query, pattern: usize) -> Result<Vec<Predicate>, String> {
    let site = query.capture_index_for_name(SITE).map(|index| query.capture_quantifiers(pattern)[index as usize]);
    if site != Some(CaptureQuantifier::One) {
        return Err("each pattern must capture one @site; is a predicate outside its pattern's parentheses?".into());
    }
    if !query.property_predicates(pattern).is_empty() {
        return Err("#is? and #is-not? have no meaning here".into());
    }
    query.general_predicates(pattern).iter().map(Predicate::parse).collect()
}

fn describe(error: &QueryError) -> String {
    match error.kind {
        QueryErrorKind::NodeType => format!("the grammar has no node {}", error.message),
        QueryErrorKind::Field => format!("the grammar has no field {}", error.message),
        QueryErrorKind::Capture => format!("there is no capture {}", error.message),
        QueryErrorKind::Structure => "no syntax tree can have this structure".into(),
        QueryErrorKind::Syntax => "invalid query syntax".into(),
        QueryErrorKind::Predicate | QueryErrorKind::Language => error.message.clone(),
    }
}
