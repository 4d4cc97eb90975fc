//! A query as tree-sitter compiles it.

use tree_sitter::{
    CaptureQuantifier, Node, Query, QueryCursor, QueryError, QueryErrorKind, QueryPredicate, QueryPredicateArg,
    StreamingIterator,
};

use super::predicate::{Argument, Captures, Predicate};
use super::{Document, Error, Grammar, SITE, SiteFile, line_number};

pub struct Compiled {
    query: Query,
    /// By pattern index.
    predicates: Vec<Vec<Predicate>>,
    /// A wildcard matches comments too, which is meant only by a query that names them.
    names_comments: bool,
}

impl Compiled {
    pub fn new(SiteFile { path, source, .. }: &SiteFile, grammar: Grammar) -> Result<Self, Error> {
        let fault = |line, problem| Error::BadQuery { file: path.clone(), line, problem };
        let query = Query::new(&grammar.language(), source).map_err(|error| fault(error.row + 1, describe(&error)))?;
        let of_pattern = |index| {
            predicates(&query, index)
                .map_err(|problem| fault(line_number(source, query.start_byte_for_pattern(index)), problem))
        };
        let predicates = (0..query.pattern_count()).map(of_pattern).collect::<Result<Vec<_>, _>>()?;
        if predicates.is_empty() {
            return Err(fault(1, "the query has no pattern".into()));
        }
        Ok(Self { query, predicates, names_comments: source.contains("(comment") })
    }

    pub fn matches<'a>(&'a self, root: Node<'a>, document: &Document) -> Vec<Captures<'a>> {
        let (names, mut cursor, mut all) = (self.query.capture_names(), QueryCursor::new(), vec![]);
        let mut matches = cursor.matches(&self.query, root, document.text.as_bytes());
        while let Some(found) = matches.next() {
            let captures: Captures = found.captures().iter().map(|it| (names[it.index as usize], it.node)).collect();
            if captures.iter().all(|(_, node)| self.names_comments || !node.is_extra())
                && self.predicates[found.pattern_index]
                    .iter()
                    .all(|predicate| predicate.holds(&captures, root, document))
            {
                all.push(captures);
            }
        }
        all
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
    let argument = |written: &QueryPredicateArg| match written {
        QueryPredicateArg::Capture(index) => Argument::Capture(query.capture_names()[*index as usize].into()),
        QueryPredicateArg::String(word) => Argument::Text(word.to_string()),
    };
    let parse = |it: &QueryPredicate| Predicate::parse(&it.operator, &Vec::from_iter(it.args.iter().map(argument)));
    query.general_predicates(pattern).iter().map(parse).collect()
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
