//! Asking for the values of an expression.
//!
//! A survey tallies them with its own counts, at no cost in bytes. Where its engine can't, or it
//! has to walk, they come from rows that are drawn afterwards.

use std::collections::HashSet;

use super::{Answers, Draw, OpenRelation, Question, Run};
use crate::count::estimate::Values;
use crate::engine::probe::{Datum, Facet};
use crate::model::set::Set;
use crate::model::{Column, Result};
use crate::sql::syntax::column_name;
use crate::sql::{DialectRef, Predicate, Relation};

/// Enough for a value with a hundredth of the rows to be known within a fifth.
const ROWS_DRAWN: usize = 10_000;
/// A walk may look each one's value up.
const ROWS_WALKED_TO: usize = 2_000;
/// A walk declines SQL with a name that could be one of its own.
const DRAWN_COLUMN: &str = "listed_value";

/// An expression whose values a question asks for.
#[derive(Debug, Clone)]
pub(crate) struct Listed {
    expression: Predicate,
    /// The position of its facet, unless the question had no room for one.
    position: Option<usize>,
    /// The database tells its values apart by their spelling.
    is_bytewise: bool,
}

impl Listed {
    /// The set to keep open for as long as more of its values on these rows are wanted.
    pub(crate) fn on(&self, rows: Set) -> Set {
        rows | Set::from_iter(self.position)
    }

    /// What the survey itself saw of them. See [`Answers::values`].
    pub(crate) fn tallied(&self, answers: &Answers, among: Set, mark: Set) -> Option<Values> {
        answers.values(self.position?, among, mark)
    }

    /// Whether the database takes no two of these values as equal, as a collation might.
    pub(crate) fn tells_apart(&self, values: &Values) -> bool {
        let mut skeletons = HashSet::new();
        values.entries().iter().all(|entry| match &entry.value {
            // JSON may spell one number in several ways.
            Datum::Other(text, _) => self.is_bytewise && !text.starts_with(['[', '{']),
            Datum::Text(text) if !self.is_bytewise => {
                let letters = text.bytes().filter(u8::is_ascii_alphanumeric);
                let skeleton: Vec<_> = letters.map(|letter| letter.to_ascii_lowercase()).collect();
                let is_a_duration = text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                    && ["day", "mon", "year"].iter().any(|unit| text.contains(unit));
                text.is_ascii() && !is_a_duration && skeletons.insert(skeleton)
            }
            _ => true,
        })
    }

    /// The error that it raised on some row.
    pub(crate) fn failure<'a>(&self, answers: &'a Answers) -> Option<&'a str> {
        let mut failures = answers.caveats().failures.iter();
        failures.find(|(at, _)| Some(*at) == self.position).map(|(_, message)| message.as_str())
    }
}

impl Question {
    /// Asks for an expression's values on the rows that meet `among`.
    pub(crate) fn list(
        &mut self,
        expression: &Predicate,
        among: Set,
        (subject, dialect): (&OpenRelation, DialectRef),
    ) -> Result<Listed> {
        let is_bytewise = is_bytewise(expression, subject);
        // In `WHERE d <> 0 GROUP BY n / d`, the condition is what keeps the expression from failing.
        let columns = subject.columns().iter().filter(|column| expression.mentions(&column.name));
        let guards =
            among.iter().filter_map(|position| self.predicates.get(position)).filter(|one| {
                !one.has_subquery() && columns.clone().any(|column| one.mentions(&column.name))
            });
        let guards: Vec<_> = guards.map(Predicate::sql).collect();
        let expression = match expression.is_plain() || guards.is_empty() {
            true => expression.clone(),
            false => {
                let sql =
                    format!("CASE WHEN {} THEN {} END", guards.join(" AND "), expression.sql());
                Predicate::parse(&sql, dialect)?
            }
        };
        let sql = expression.sql();
        let position =
            self.push(Predicate::parse(&format!("({sql} IS NULL) IS NOT NULL"), dialect)?);
        self.facets.extend(position.map(|position| Facet { position, sql, among }));
        Ok(Listed { expression, position, is_bytewise })
    }

    /// Adds a predicate and gives its position, if there is room.
    pub(crate) fn push(&mut self, predicate: Predicate) -> Option<usize> {
        let position = self.predicates.len();
        let fits = position + usize::from(self.value.is_some()) < Set::CAPACITY;
        self.predicates.extend(fits.then_some(predicate));
        fits.then_some(position)
    }
}

/// Whether it reads only a table's own columns, whose types and collations have no two spellings
/// of one value.
fn is_bytewise(expression: &Predicate, subject: &OpenRelation) -> bool {
    const FOLDING: [&str; 3] = ["citext", "interval", "bpchar"];
    const PLAIN: [&str; 5] = ["date", "time", "bool", "uuid", "json"];
    let is_plain = |column: &Column| {
        let is = |kinds: &[&str]| kinds.iter().any(|kind| column.declared_type.contains(kind));
        let mut foldings = subject.proven.foldings.iter();
        let is_known = column.is_text() || column.is_numeric() || column.declared_type.is_empty();
        (is_known || is(&PLAIN))
            && !is(&FOLDING)
            && !foldings.any(|(name, way)| *name == column.name && way != "number")
    };
    let mut columns = subject.columns().iter().filter(|column| expression.mentions(&column.name));
    subject.kind.ends_with("table")
        && !expression.has_subquery()
        && !FOLDING.iter().chain(&["collate"]).any(|word| expression.mentions(word))
        && columns.all(is_plain)
}

impl Run<'_> {
    /// Whether a survey is all but sure to tally its facets, so that no bytes need be kept back.
    pub(crate) fn will_tally(&self, subject: &OpenRelation, question: &Question) -> bool {
        let fits = subject.size.bytes.is_some_and(|it| it <= self.engine.account().bytes_left());
        let spans =
            (subject.narrowed && !fits) || question.predicates.iter().any(Predicate::has_subquery);
        self.engine.tallies_facets() && !spans
    }

    /// The values on rows that are drawn for it, with this share of the bytes that are left. `None`
    /// if none can be.
    pub(crate) async fn draw_values(
        &mut self,
        (relation, question, answers): (&Relation, &Question, &Answers),
        listed: &Listed,
        (among, mark): (Set, Set),
        share: f64,
    ) -> Result<Option<Values>> {
        let Some(all) = answers.count(among | mark).and(answers.count(among)) else {
            return Ok(None);
        };
        let (mut subject, dialect) = (self.open(relation).await?, self.dialect());
        let named = listed.expression.tree().and_then(column_name).map(|it| dialect.comparable(it));
        let mut columns = subject.columns().iter().map(|column| column.name.clone());
        let column = columns.find(|name| Some(dialect.comparable(name)) == named);
        if column.is_none() {
            let (sql, from, alias) =
                (listed.expression.sql(), relation.item(), relation.own_name());
            let select = format!("(SELECT *, {sql} AS {DRAWN_COLUMN} FROM {from}) AS {alias}");
            subject = self.open(&Relation::parse(&select, dialect)?).await?;
        }
        let tested = among | mark;
        let renumbered = |set: Set| -> Set {
            tested.iter().enumerate().filter(|(_, at)| set.has(*at)).map(|(new, _)| new).collect()
        };
        let column = column.unwrap_or_else(|| DRAWN_COLUMN.to_owned());
        let draw = Draw {
            predicates: tested
                .iter()
                .filter_map(|at| question.predicates.get(at).cloned())
                .collect(),
            among: renumbered(among),
            columns: vec![column.clone()],
            n: if subject.narrowed { ROWS_WALKED_TO } else { ROWS_DRAWN },
            subject,
        };
        let drawn = self.draw_within(&draw, share).await?;
        let is_whole = drawn.exhaustive && drawn.rows.len() < draw.n;
        let rows = drawn.rows.into_iter().map(|mut row| {
            let value = row.columns.remove(&column).map_or(Datum::Null, Datum::from);
            (value, row.meets.includes(renumbered(mark)), row.cluster)
        });
        let rows: Vec<_> = rows.collect();
        Ok((is_whole || !rows.is_empty()).then(|| Values::drawn(&rows, all, is_whole)))
    }
}
