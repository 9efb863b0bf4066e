//! Refuses SQL that is short as written, and huge once its names are written out.
//!
//! An engine puts a copy of a CTE or a view wherever it is named, and a copy of a column's expression
//! wherever that is used. It does so before it can be stopped, and an audit does the same.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::DialectRef;
use super::reads::row_source_positions;
use super::source::Source;
use super::token::Kind;
use crate::model::{Error, ErrorCode, Result};

/// Planning a run's statements takes about a second at this size.
const MOST_TOKENS: f64 = 250_000.0;
/// Long text that names a CTE a few times over is no runaway.
const MOST_GROWTH: f64 = 100.0;
/// Names are followed this far, to spare the stack. Whatever doubles has passed the limit by then.
const DEEPEST: usize = 250;

/// Words that end a SELECT's list of outputs.
const AFTER_OUTPUTS: [&str; 5] = ["where", "union", "intersect", "except", "order"];

/// The SELECT of the view with this name, as the dialect compares names.
pub(crate) type Views<'a> = &'a HashMap<String, String>;

pub(super) fn refuse(source: &Source, views: Views<'_>) -> Result<()> {
    if views.is_empty() && !source.positions().any(|at| source.opens_query(at)) {
        return Ok(());
    }
    let mut scales =
        Scales { views, of_views: HashMap::new(), written: 0.0, heaviest: 0.0, depth: 0 };
    let tokens = scales.text(source).tokens.max(scales.heaviest);
    if tokens <= MOST_TOKENS.max(scales.written * MOST_GROWTH) {
        return Ok(());
    }
    Err(Error::new(
        ErrorCode::LimitExceeded,
        "The SQL multiplies at each level: with every CTE, subquery and view written out where it \
         is used, it passes the limit of 250,000 tokens.",
        "Use each level, and each column that it computes, only once in the next. Or keep a middle \
         level in a table.",
    ))
}

/// The same for SQL that passed the guard, now that the views behind its names are known.
pub(crate) fn refuse_through_views(
    text: &str,
    dialect: DialectRef,
    views: Views<'_>,
) -> Result<()> {
    refuse(&Source::exact(text, dialect)?, views)
}

/// A query's size in tokens, once it is written out.
#[derive(Default, Clone)]
struct Weight {
    tokens: f64,
    /// Its outputs in order, each with its name if it has one.
    outputs: Vec<(Option<String>, f64)>,
    /// The computed columns that it gives, those that `*` passes on among them.
    columns: HashMap<String, f64>,
}

impl Weight {
    /// Its outputs under the names of a list.
    fn renamed(&self, names: &[String]) -> Vec<(String, f64)> {
        names.iter().cloned().zip(self.outputs.iter().map(|(_, weight)| *weight)).collect()
    }
}

struct Scales<'a> {
    views: Views<'a>,
    of_views: HashMap<String, Rc<Weight>>,
    /// The tokens of the text and of its views, each taken once.
    written: f64,
    /// The largest output so far.
    heaviest: f64,
    depth: usize,
}

struct Cte {
    body: usize,
    column_names: Vec<String>,
    is_materialized: bool,
}

/// One text, as it is being weighed.
struct Text<'a> {
    source: &'a Source,
    /// The position of each bracket's partner, by the opening one's.
    closes: HashMap<usize, usize>,
    row_sources: HashSet<usize>,
    /// The CTEs that may be named, the innermost WITH last.
    scopes: Vec<HashMap<String, Rc<Cte>>>,
    of_ctes: HashMap<usize, Rc<Weight>>,
}

impl Text<'_> {
    fn key(&self, at: usize) -> Option<String> {
        self.source.name(at).map(|name| self.source.dialect.comparable(&name))
    }

    fn inside(&self, open: usize) -> Range<usize> {
        open + 1..self.closes.get(&open).copied().unwrap_or(open + 1)
    }

    /// The names between the brackets that open here, if they hold nothing else.
    fn names_in(&self, open: usize) -> Vec<String> {
        let names = self.inside(open).step_by(2).map(|at| self.key(at));
        names.collect::<Option<_>>().filter(|_| !self.source.opens_query(open)).unwrap_or_default()
    }

    /// The CTEs with which a query begins, in order, and the position after them.
    fn ctes(&self, mut at: usize) -> (Vec<(String, Rc<Cte>)>, usize) {
        let (source, mut ctes) = (self.source, Vec::new());
        while source.is(at, "with") || (!ctes.is_empty() && source.kind(at) == Some(Kind::Comma)) {
            at += 1 + usize::from(source.is(at + 1, "recursive") && !source.is(at + 2, "as"));
            let (name, listed) = (self.key(at).unwrap_or_default(), self.inside(at + 1));
            let word_as = if listed.is_empty() { at + 1 } else { listed.end + 1 };
            let Some(body) = (word_as..word_as + 4).find(|at| source.spelling(*at) == "(") else {
                break;
            };
            let column_names = self.names_in(at + 1);
            ctes.push((
                name,
                Rc::new(Cte { body, column_names, is_materialized: body == word_as + 2 }),
            ));
            at = self.inside(body).end + 1;
        }
        (ctes, at)
    }
}

impl Scales<'_> {
    fn text(&mut self, source: &Source) -> Weight {
        let (mut closes, mut open) = (HashMap::new(), Vec::new());
        for at in source.positions() {
            match source.kind(at) {
                Some(Kind::Open) => open.push(at),
                Some(Kind::Close) => closes.extend(open.pop().map(|open| (open, at))),
                _ => {}
            }
        }
        self.written += source.tokens.len() as f64;
        let row_sources = row_source_positions(source).into_iter().map(|(at, _)| at).collect();
        let mut text =
            Text { source, closes, row_sources, scopes: Vec::new(), of_ctes: HashMap::new() };
        self.query(&mut text, source.positions(), HashMap::new())
    }

    /// `inputs` are the columns from outside that it may use.
    fn query(
        &mut self,
        text: &mut Text<'_>,
        range: Range<usize>,
        mut inputs: HashMap<String, f64>,
    ) -> Weight {
        if self.depth == DEEPEST {
            return Weight::default();
        }
        self.depth += 1;
        let (ctes, mut at) = text.ctes(range.start);
        text.scopes.push(ctes.iter().cloned().collect());
        // In order, so that a long chain takes no stack.
        ctes.iter().for_each(|(_, cte)| drop(self.cte(text, cte)));

        let (mut weight, body) = (Weight::default(), at..range.end);
        while at < range.end {
            weight.tokens += 1.0;
            let rows = if text.source.opens_query(at) {
                let sees_others = text.source.is(at.wrapping_sub(1), "lateral");
                let inside = text.inside(at);
                at = inside.end;
                Some(Rc::new(self.query(
                    text,
                    inside,
                    if sees_others { inputs.clone() } else { HashMap::new() },
                )))
            } else {
                text.row_sources.contains(&at).then(|| self.named(text, at)).flatten()
            };
            at += 1;
            if let Some(rows) = rows {
                weight.tokens += rows.tokens;
                inputs.extend(rows.columns.iter().map(|(name, weight)| (name.clone(), *weight)));
                let alias = at + usize::from(text.source.is(at, "as"));
                inputs.extend(rows.renamed(&text.names_in(alias + 1)));
            }
        }
        weight.outputs = outputs(text, body, &inputs);
        self.heaviest = weight.outputs.iter().fold(self.heaviest, |most, (_, own)| most.max(*own));
        // Not even GROUP BY ends the copying, as conditions are pushed down through it.
        inputs.extend(weight.outputs.iter().filter_map(|(name, own)| Some((name.clone()?, *own))));
        inputs.retain(|_, weight| *weight > 1.0);
        weight.columns = inputs;
        text.scopes.pop();
        self.depth -= 1;
        weight
    }

    /// The CTE or the view whose name begins here.
    fn named(&mut self, text: &mut Text<'_>, at: usize) -> Option<Rc<Weight>> {
        let end = text.source.dotted_name(at)?.1;
        let name = text.key(end - 1)?;
        let cte = text.scopes.iter().rev().find_map(|scope| scope.get(&name));
        if let Some(cte) = cte.filter(|_| end == at + 1).cloned() {
            return Some(self.cte(text, &cte));
        }
        if !self.of_views.contains_key(&name) {
            let source = Source::exact(self.views.get(&name)?, text.source.dialect).ok()?;
            self.of_views.insert(name.clone(), Rc::default());
            let weight = Rc::new(self.text(&source));
            self.of_views.insert(name.clone(), weight);
        }
        self.of_views.get(&name).cloned()
    }

    fn cte(&mut self, text: &mut Text<'_>, cte: &Cte) -> Rc<Weight> {
        if let Some(weight) = text.of_ctes.get(&cte.body) {
            return Rc::clone(weight);
        }
        // Inside itself, it is no copy.
        text.of_ctes.insert(cte.body, Rc::default());
        let mut weight = self.query(text, text.inside(cte.body), HashMap::new());
        weight.columns.extend(weight.renamed(&cte.column_names));
        if cte.is_materialized {
            weight.columns.clear();
        }
        let weight = Rc::new(weight);
        text.of_ctes.insert(cte.body, Rc::clone(&weight));
        weight
    }
}

/// The name and the weight of each output, from a query's tokens and the columns that it reads.
fn outputs(
    text: &Text<'_>,
    body: Range<usize>,
    inputs: &HashMap<String, f64>,
) -> Vec<(Option<String>, f64)> {
    let source = text.source;
    let (mut outputs, mut output, mut depth) = (Vec::new(), None::<Vec<usize>>, 0_usize);
    let weigh = |output: &[usize]| {
        let (name, expression) = match output {
            [.., before, _] if source.kind(*before) == Some(Kind::Operator) => (None, output),
            [.., before, last] if source.kind(*before) == Some(Kind::Dot) => {
                (text.key(*last), output)
            }
            [only] => (text.key(*only), output),
            [expression @ .., alias] if text.key(*alias).is_some() => {
                (text.key(*alias), expression)
            }
            _ => (None, output),
        };
        let weight = |at: &usize| text.key(*at).and_then(|name| inputs.get(&name).copied());
        (name, expression.iter().map(|at| weight(at).unwrap_or(1.0)).sum())
    };
    for at in body {
        let is_comma = source.kind(at) == Some(Kind::Comma);
        if depth == 0 && source.is_any(at, &["select", "values"]) {
            output = Some(Vec::new());
        } else if depth == 0
            && (is_comma || source.is_from(at) || source.is_any(at, &AFTER_OUTPUTS))
        {
            outputs.extend(output.as_deref().map(weigh));
            output = output.filter(|_| is_comma).map(|_| Vec::new());
        } else if let Some(output) = &mut output {
            output.push(at);
        }
        depth += usize::from(source.kind(at) == Some(Kind::Open));
        depth = depth.saturating_sub(usize::from(source.kind(at) == Some(Kind::Close)));
    }
    outputs.extend(output.as_deref().map(weigh));
    outputs
}
