//! The SQL of a probe, and the tallies in its result.
//!
//! The inner SELECT packs each row's truths into words, two bits to a condition, and the outer one
//! groups by them.

use serde_json::Value;

use super::facets;
use super::reply::{Row, number};
use super::table::Table;
use super::units::Batch;
use crate::engine::probe::{Group, Probe};
use crate::model::set::Set;

const PER_WORD: usize = 31;
const TRUE: u64 = 1;
const NULL: u64 = 2;

/// The names of the unit's number and the packed words, which lead every row of a result.
pub(super) fn keys(probe: &Probe<'_>) -> Vec<String> {
    let words =
        (0..probe.conditions().len().div_ceil(PER_WORD)).map(|at| format!("headcount_{at}"));
    std::iter::once("headcount_unit".to_owned()).chain(words).collect()
}

/// The rows that a probe reaches, in parentheses, with the [`keys`] and with `more` outputs.
pub(super) fn rows(
    table: &Table,
    probe: &Probe<'_>,
    batch: Option<&Batch>,
    more: Vec<String>,
) -> String {
    let conditions: Vec<_> = probe.expressions.among(probe.conditions()).collect();
    let words = conditions.chunks(PER_WORD).map(|conditions| {
        let terms = conditions.iter().zip((0_u32..).step_by(2)).map(|((_, sql), shift)| {
            let (yes, null) = (TRUE << shift, NULL << shift);
            format!(
                "CASE {} WHEN true THEN BIGINT '{yes}' WHEN false THEN 0 ELSE {null} END",
                sql.sql()
            )
        });
        terms.collect::<Vec<_>>().join(" + ")
    });
    let unit = batch.map_or("1", |batch| &batch.number).to_owned();
    let outputs = std::iter::once(unit).chain(words).zip(keys(probe));
    let outputs: Vec<_> =
        outputs.map(|(sql, name)| format!("{sql} AS {name}")).chain(more).collect();

    let from = batch.and(table.units.as_ref()).map_or(&table.from, |units| &units.from);
    let given = probe.reach.given();
    let given = (!given.is_empty()).then(|| probe.expressions.conjunction(given));
    let tests =
        batch.map(|batch| batch.test.clone()).into_iter().chain(given).chain(probe.filter());
    let tests = tests.reduce(|all, test| format!("{all} AND {test}"));
    let tests = tests.map(|tests| format!(" WHERE {tests}")).unwrap_or_default();
    format!("(SELECT {} FROM {from}{tests})", outputs.join(", "))
}

/// A test of the packed words, that a row meets all of `set`.
fn packed_test(probe: &Probe<'_>, set: Set) -> String {
    let slots = probe.conditions().iter().enumerate().filter(|(_, position)| set.has(*position));
    let tests = slots.map(|(slot, _)| {
        format!("bitwise_and(headcount_{}, {}) > 0", slot / PER_WORD, TRUE << (slot % PER_WORD * 2))
    });
    tests.reduce(|all, test| format!("{all} AND {test}")).unwrap_or_else(|| "true".to_owned())
}

/// After the [`keys`], its columns are the rows, the value's sum, and those of any facets.
pub(super) fn tally(table: &Table, probe: &Probe<'_>, batch: Option<&Batch>) -> String {
    let (mut keys, mut more) = (keys(probe), Vec::new());
    let mut outputs = [keys.join(", "), "count(*)".to_owned(), "NULL".to_owned()];
    if let Some((_, value)) = probe.value() {
        more.push(format!("CAST({} AS double) AS headcount_value", value.sql()));
        more.push(format!("{} IS NULL AS headcount_is_null", value.sql()));
        keys.push("headcount_is_null".to_owned());
        outputs[2] = "sum(headcount_value)".to_owned();
    }
    more.extend(facets::carried(probe));
    let (outputs, keys, rows) =
        (outputs.join(", "), keys.join(", "), rows(table, probe, batch, more));
    let tests: Vec<_> = probe.facets().map(|facet| packed_test(probe, facet.among)).collect();
    facets::grouping(&tests, &outputs, &rows, &keys)
        .unwrap_or_else(|| format!("SELECT {outputs} FROM {rows} GROUP BY {keys}"))
}

/// The [`keys`] of one row of a result: its place in the batch, and what its rows meet and lack.
pub(super) fn decode_keys<'a>(
    probe: &Probe<'_>,
    row: &'a Row,
) -> Option<(usize, Group, &'a [Value])> {
    let (unit, rest) = row.split_first()?;
    let (words, rest) = rest.split_at_checked(probe.conditions().len().div_ceil(PER_WORD))?;
    let mut group = Group { meets: probe.given(), ..Group::default() };
    for (slot, position) in probe.conditions().iter().enumerate() {
        match (words[slot / PER_WORD].as_u64()? >> (slot % PER_WORD * 2)) & (TRUE | NULL) {
            TRUE => group.meets = group.meets | Set::of(position),
            NULL => group.nulls = group.nulls | Set::of(position),
            _ => {}
        }
    }
    Some((unit.as_u64()?.checked_sub(1)? as usize, group, rest))
}

/// Adds the rows and the sum to a group, and returns the columns that follow them.
pub(super) fn decode_totals<'a>(
    probe: &Probe<'_>,
    group: &mut Group,
    rest: &'a [Value],
) -> Option<&'a [Value]> {
    let [rows, sum, rest @ ..] = rest else { return None };
    group.rows = rows.as_u64()?;
    match (Set::from_iter(probe.value().map(|(position, _)| position)), number(sum)) {
        (value, Some(sum)) => (group.meets, group.sum) = (group.meets | value, sum),
        (value, None) => group.nulls = group.nulls | value,
    }
    Some(rest)
}
