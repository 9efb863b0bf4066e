//! The SQL of a probe.

use super::bases::{Base, Bases, Order};
use super::feed::{StandIn, UNIT};
use super::ffi::{LOT, TALLY};
use super::open::Table;
use super::page::{Key, Value};
use super::session::Query;
use super::tree::Span;
use super::view::nothing_of;
use crate::engine::probe::{Expressions, Listing, Lottery, Probe, Reach};
use crate::model::set::Set;
use crate::sql::{Predicate, quote_name};

/// The rows that one statement reads.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// The relation as the user named it.
    Named,
    /// Ranges of rowids, each with its scale and its luck, as a JSON array in `?1`.
    Ranges(&'a Base),
    /// One span of a table. `?1` is the unit, `?2` its scale and `?3` its luck, and the keys follow.
    Span(&'a Base, &'a Span),
    StandIn(&'a StandIn),
}

/// A probe's statement, for a reader who has no use for the parameters.
pub(super) fn outline(table: &Table, probe: &Probe<'_>) -> String {
    let some_key = || Some(Key::Rowid(0));
    let span = Span { from: some_key(), to: some_key() };
    let source = match (&probe.reach, table.bases.as_ref().and_then(|bases| bases.each.first())) {
        (Reach::Units(_), Some(base)) if table.rowid().is_some() => Source::Ranges(base),
        (Reach::Units(_) | Reach::Stretch(_), Some(base)) => Source::Span(base, &span),
        _ => Source::Named,
    };
    let all = table.conditions.as_values(probe);
    let expressions = Expressions { all: &all, ..probe.expressions };
    build(table, &Probe { expressions, ..probe.clone() }, None, source)
}

pub(super) fn build(
    table: &Table,
    probe: &Probe<'_>,
    listing: Option<Listing<'_>>,
    source: Source<'_>,
) -> String {
    let [unit, scale, luck] = match source {
        Source::Named => ["0", "1", "0"],
        Source::Ranges(_) => ["headcount_unit", "headcount_scale", "headcount_luck"],
        Source::Span(..) => ["?1", "?2", "?3"],
        Source::StandIn(rows) => [if rows.turns.is_some() { "?1" } else { UNIT }, "1", "0"],
    };
    let mut conditions = Vec::new();
    let from = match source {
        Source::Ranges(base) => {
            conditions.push(between(
                base,
                true,
                true,
                &mut ["headcount_from", "headcount_to"].map(String::from).into_iter(),
            ));
            format!(
                "(SELECT key AS headcount_unit, value ->> 0 AS headcount_from, value ->> 1 AS \
                 headcount_to, value ->> 2 AS headcount_scale, value ->> 3 AS headcount_luck FROM \
                 json_each(?1)) CROSS JOIN {} NOT INDEXED",
                table.from
            )
        }
        Source::Span(base, span) => {
            let range = between(
                base,
                span.from.is_some(),
                span.to.is_some(),
                &mut (4..).map(|number| format!("?{number}")),
            );
            match &table.bases {
                Some(Bases { each, select: Some(select) }) => {
                    // One table may stand in two branches.
                    let rows = |other: &Base| {
                        if std::ptr::eq(other, base) {
                            format!("(SELECT * FROM {} NOT INDEXED WHERE {range})", base.name)
                        } else {
                            nothing_of(&other.name)
                        }
                    };
                    format!("{} AS {}", select.over(each.iter().map(rows)), table.alias)
                }
                _ => {
                    conditions.push(range);
                    format!("{} NOT INDEXED", table.from)
                }
            }
        }
        Source::Named => table.from.clone(),
        Source::StandIn(StandIn { rows, .. }) => format!("{rows} AS {}", table.alias),
    };
    match &probe.reach {
        Reach::Through(given) => conditions.push(probe.expressions.conjunction(*given)),
        Reach::Units(picks) if picks.thin > 1 => {
            let row =
                table.rowid().map_or("NULL".to_owned(), |rowid| format!("{}.{rowid}", table.alias));
            conditions.push(thinned(&row, luck, picks.thin));
        }
        _ => {}
    }
    conditions.extend(probe.filter());
    let (among, listed) = listing.map_or((Set::EMPTY, &[][..]), |rows| (rows.among, rows.values));
    let among = among - probe.given();
    if !among.is_empty() {
        conditions.push(format!("CASE WHEN {} THEN 1 END", probe.expressions.conjunction(among)));
    }
    let clause = if conditions.is_empty() {
        String::new()
    } else {
        format!(" WHERE {}", conditions.join(" AND "))
    };
    match probe.lottery {
        None => format!("SELECT {} FROM {from}{clause}", tally(probe, unit, listed)),
        Some(lottery) => {
            let outputs = entrants(table, probe, lottery, unit, scale);
            format!("SELECT {outputs} FROM {from}{clause} ORDER BY 1 LIMIT {}", lottery.n)
        }
    }
}

/// Takes one row in `thin`. Rowids may all be even, so it goes by their lots.
fn thinned(rowid: &str, luck: &str, thin: u64) -> String {
    format!("(CAST({LOT}({rowid}) * 4294967296 AS integer) + {luck}) % {thin} = 0")
}

/// The condition for a span. A leaf ends with the rowid that its parent holds, and a plain range
/// would read the next leaf to learn that it is over.
fn between(
    base: &Base,
    from: bool,
    to: bool,
    parameters: &mut dyn Iterator<Item = String>,
) -> String {
    let mut next = || parameters.next().unwrap_or_default();
    match &base.order {
        Order::Rowid(rowid) => {
            let (first, last) = (next(), next());
            format!(
                "(({rowid} >= {first} AND {rowid} < {last}) OR ({rowid} = {last} AND {first} <= {last}))"
            )
        }
        Order::Columns(columns) => {
            let ends = [(from, ">="), (to, "<")].into_iter().filter(|(bounded, _)| *bounded);
            // The key is stored in the order of its bytes, however its columns are collated.
            let ends = ends.map(|(_, sign)| {
                let key: Vec<_> = columns.iter().map(|_| next() + " COLLATE BINARY").collect();
                format!("({}) {sign} ({})", columns.join(", "), key.join(", "))
            });
            std::iter::once("1".to_owned()).chain(ends).collect::<Vec<_>>().join(" AND ")
        }
        Order::Other => "1".to_owned(),
    }
}

/// A span's first and last rowid. The first is the greater when it is empty.
pub(super) fn rowids(span: &Span) -> (i64, i64) {
    let last = if let Some(Key::Rowid(last)) = span.to { last } else { i64::MAX };
    match span.from {
        Some(Key::Rowid(i64::MAX)) => (1, 0),
        Some(Key::Rowid(before)) => (before + 1, last),
        _ => (i64::MIN, last),
    }
}

/// Supplies a span's keys.
pub(super) fn bind(query: Query, base: &Base, span: &Span) -> Query {
    if let Order::Rowid(_) = base.order {
        let (first, last) = rowids(span);
        return query.bind(first).bind(last);
    }
    let values = span.from.iter().chain(&span.to).flat_map(|key| match key {
        Key::Columns(values) => &values[..],
        Key::Rowid(_) => &[],
    });
    values.cloned().fold(query, |query, value| match value {
        Value::Integer(number) => query.bind(number),
        Value::Text(text) => query.bind(text),
        Value::Blob(bytes) => query.bind(bytes),
    })
}

fn tally(probe: &Probe<'_>, unit: &str, listed: &[String]) -> String {
    let value = probe.value().map_or("NULL".to_owned(), |(_, value)| value.sql());
    let conditions = probe.expressions.among(probe.conditions()).map(|(_, sql)| sql.sql());
    let facets = probe.facets().map(|facet| facet.sql.clone());
    let arguments = [unit.to_owned(), value].into_iter().chain(conditions).chain(facets);
    format!("{TALLY}({})", arguments.chain(listed.iter().cloned()).collect::<Vec<_>>().join(", "))
}

/// The columns that name a row, or all of them when they must be hashed instead.
pub(super) fn key_columns(table: &Table) -> (Vec<String>, bool) {
    let shape = &table.shape;
    match (&shape.primary_key[..], table.rowid()) {
        ([], Some(rowid)) => (vec![rowid.to_owned()], false),
        ([], None) => (shape.columns.iter().map(|column| quote_name(&column.name)).collect(), true),
        (key, _) => (key.iter().map(|name| quote_name(name)).collect(), false),
    }
}

/// A row's lot, its unit, a digit for each condition, its key's columns, and those drawn. A row
/// that stands for more others had less chance to be read, which its lot makes up for.
fn entrants(
    table: &Table,
    probe: &Probe<'_>,
    lottery: &Lottery<'_>,
    unit: &str,
    scale: &str,
) -> String {
    let digit = |(_, condition): (usize, &Predicate)| {
        format!(" || CASE WHEN {} THEN 1 ELSE 0 END", condition.sql())
    };
    let digits: String = probe.expressions.among(probe.conditions()).map(digit).collect();
    let lot = format!("{LOT}({}) / {scale}", table.rowid().unwrap_or("NULL"));
    let columns =
        key_columns(table).0.into_iter().chain(lottery.columns.iter().map(|name| quote_name(name)));
    [lot, unit.to_owned(), format!("''{digits}")]
        .into_iter()
        .chain(columns)
        .collect::<Vec<_>>()
        .join(", ")
}
