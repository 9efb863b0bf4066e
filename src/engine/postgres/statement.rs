//! The SQL of a probe.
//!
//! Each row's truth values are packed into whole numbers, two bits for a predicate, and the server
//! groups by them. `OFFSET 0` keeps the planner from merging one level into another.

use super::batch::Batch;
use super::facets;
use super::lottery::{entrants, winners};
use super::pages::Pages;
use super::read_limit::ReadLimit;
use super::statement_parts::{FEW_ROWS, MANY_ROWS, MANY_ROWS_ALIAS, SPANS_ALIAS};
use super::table::Table;
use crate::engine::probe::{Probe, Reach};
use crate::model::set::Set;

/// How many predicates one `int8` holds.
const PER_WORD: usize = 31;
const TRUE: i64 = 1;
const NULL: i64 = 2;

pub(super) fn words(probe: &Probe<'_>) -> usize {
    probe.conditions().len().div_ceil(PER_WORD)
}

/// The predicates that were true, and those that were NULL.
pub(super) fn unpack(conditions: Set, words: &[i64]) -> (Set, Set) {
    let (mut meets, mut nulls) = (Set::EMPTY, Set::EMPTY);
    for (slot, position) in conditions.iter().enumerate() {
        match words.get(slot / PER_WORD).map(|word| (word >> (slot % PER_WORD * 2)) & 3) {
            Some(TRUE) => meets = meets | Set::of(position),
            Some(NULL) => nulls = nulls | Set::of(position),
            _ => {}
        }
    }
    (meets, nulls)
}

fn pack(probe: &Probe<'_>, limit: &ReadLimit) -> Vec<String> {
    let predicates: Vec<_> =
        probe.expressions.among(probe.conditions()).map(|(_, sql)| sql).collect();
    let word = |(word, predicates): (usize, &[&crate::sql::Predicate])| {
        let bits = predicates.iter().enumerate().map(|(slot, predicate)| {
            let (yes, null) = (TRUE << (slot * 2), NULL << (slot * 2));
            // AND makes it a condition. NOT would let the server swap `<` for `>=`, and NaN meets neither.
            let truth = format!("({} AND true)", limit.inside(&predicate.sql()));
            format!("CASE {truth} WHEN false THEN 0 WHEN true THEN {yes} ELSE {null} END")
        });
        format!("0::int8 + {} AS headcount_{word}", bits.collect::<Vec<_>>().join(" + "))
    };
    predicates.chunks(PER_WORD).enumerate().map(word).collect()
}

/// A test of the packed words, that a row meets all of `set`.
fn packed_test(probe: &Probe<'_>, set: Set) -> String {
    let mut masks = vec![0; words(probe)];
    for (slot, _) in probe.conditions().iter().enumerate().filter(|(_, at)| set.has(*at)) {
        masks[slot / PER_WORD] |= TRUE << (slot % PER_WORD * 2);
    }
    let tests = masks.iter().enumerate().filter(|(_, mask)| **mask != 0);
    let tests: Vec<_> =
        tests.map(|(at, mask)| format!("headcount_{at} & {mask} = {mask}")).collect();
    if tests.is_empty() { "true".to_owned() } else { tests.join(" AND ") }
}

/// The statement for one batch. Its columns are the unit and the packed words, and then either the
/// rows, the value's sum and the facets' values, or a lot, a key and the columns that were drawn.
pub(super) fn build(table: &Table, probe: &Probe<'_>, batch: &Batch, limit: &ReadLimit) -> String {
    let mut inner = pack(probe, limit);
    let mut keys: Vec<_> = (0..inner.len()).map(|word| format!("headcount_{word}")).collect();
    let unit = unit_of(batch);
    let mut outputs = [vec![unit.clone()], keys.clone()].concat();
    if let Some(lottery) = probe.lottery {
        inner.extend(entrants(table, lottery, &unit));
        let rows = for_each_span(batch, rows(table, probe, batch, limit, &inner));
        let value_bytes =
            lottery.value_bytes.map(|bytes| bytes / table.batches(probe).len().max(1) as u64);
        // The winners are read from a subquery, outside which the spans have no name.
        if !batch.spans.is_empty() {
            outputs[0] = "headcount_unit".to_owned();
        }
        return winners(table, lottery, value_bytes, outputs, &rows);
    }

    let mut sum = "NULL::float8";
    if let Some((_, value)) = probe.value() {
        inner.push(format!("{}::float8 AS headcount_value", limit.inside(&value.sql())));
        keys.push("headcount_value IS NULL".to_owned());
        sum = "sum(headcount_value)";
    }
    outputs.extend(["count(*)", sum].map(str::to_owned));
    inner.extend(facets::carried(probe, limit));
    for key in facets::keys(probe, |set| packed_test(probe, set)) {
        outputs.push(key.clone());
        keys.push(key);
    }
    let grouping =
        if keys.is_empty() { String::new() } else { format!(" GROUP BY {}", keys.join(", ")) };
    let rows = rows(table, probe, batch, limit, &inner);
    let tally = format!("SELECT {} FROM {rows}{grouping}", outputs.join(", "));
    if batch.spans.is_empty() {
        return tally;
    }
    // Grouping each span by itself spares every row a pass through the join.
    let tallies = for_each_span(batch, format!("({tally}) AS headcount_tally"));
    format!("SELECT headcount_tally.* FROM {tallies}")
}

/// The same for a listing. Its columns are the unit, the packed words and the values as text.
pub(super) fn listing(
    table: &Table,
    probe: &Probe<'_>,
    batch: &Batch,
    limit: &ReadLimit,
    values: &[String],
) -> String {
    let unit = unit_of(batch);
    // A value that is only passed on would be fetched from out of line unseen by the plan.
    let values = values.iter().map(|value| format!("(\n{value}\n)::text || ''"));
    let outputs: Vec<_> = [unit].into_iter().chain(pack(probe, limit)).chain(values).collect();
    format!(
        "SELECT headcount_rows.* FROM {}",
        for_each_span(batch, rows(table, probe, batch, limit, &outputs))
    )
}

/// A span's columns go by its name, since a table may have columns that are called the same.
fn unit_of(batch: &Batch) -> String {
    if batch.spans.is_empty() { "0::int8".into() } else { format!("{SPANS_ALIAS}.headcount_unit") }
}

fn for_each_span(batch: &Batch, item: String) -> String {
    if batch.spans.is_empty() {
        return item;
    }
    format!(
        "unnest($1::tid[], $2::tid[], $3, $4, $5) AS {SPANS_ALIAS}(headcount_from, headcount_to, \
         headcount_part, headcount_luck, headcount_unit), LATERAL {item}"
    )
}

/// The FROM item that gives `outputs` for each row that is reached, in one span if there are any.
fn rows(
    table: &Table,
    probe: &Probe<'_>,
    batch: &Batch,
    limit: &ReadLimit,
    outputs: &[String],
) -> String {
    let mut conditions = limit.conditions();
    let subqueries = probe.forecast.has_subquery(probe.tested);
    let few_rows = || vec![FEW_ROWS.to_owned(); if probe.forecast.follows_keys { 4 } else { 0 }];
    let mut from = match (&table.pages, limit) {
        (Some(pages), _) if !batch.spans.is_empty() && pages.is_whole => {
            conditions.extend(within(pages, probe));
            format!("{}{}", table.from, sampled(pages, 0))
        }
        (Some(pages), _) if !batch.spans.is_empty() => {
            // A join whose keys find nothing gives no row to the read limit above it.
            let mut guards = few_rows();
            if probe.forecast.base.row_bytes.is_some() || limit.reaches_inside() {
                guards.extend(limit.conditions());
            }
            gathered(table, pages, probe, batch, &guards, limit)
        }
        (_, ReadLimit::Rows(most)) if probe.reach.given().is_empty() => {
            let columns = table.entry.select_list();
            format!("(SELECT {columns} FROM {} LIMIT {most}) AS {}", table.from, table.alias)
        }
        // Inside a join, a bare name no longer finds a row's address.
        _ if !system_columns(table, probe).is_empty() => table.from.clone(),
        _ => limit.inside(&format!("FROM {}", table.from)).replacen("FROM ", "", 1),
    };
    if let Reach::Through(given) = probe.reach {
        conditions.push(limit.inside(&probe.expressions.conjunction(given)));
    }
    conditions.extend(probe.filter().map(|filter| limit.inside(&filter)));
    if (subqueries || table.entry.row_security) && probe.forecast.follows_keys {
        conditions.extend(few_rows());
    } else if subqueries {
        from = format!("{from}, {MANY_ROWS} AS {MANY_ROWS_ALIAS}");
    }

    let fence = if let ReadLimit::Rows(most) = limit {
        format!("LIMIT {most}")
    } else {
        "OFFSET 0".to_owned()
    };
    let (outputs, clause) = (outputs.join(", "), clause(&conditions));
    format!("(SELECT {outputs} FROM {from}{clause} {fence}) AS headcount_rows")
}

fn clause(conditions: &[String]) -> String {
    if conditions.is_empty() {
        String::new()
    } else {
        format!(" WHERE {}", conditions.join(" AND "))
    }
}

/// A span's rows from whichever partition it lies in, through the SELECT, under the table's name.
fn gathered(
    table: &Table,
    pages: &Pages,
    probe: &Probe<'_>,
    batch: &Batch,
    guards: &[String],
    limit: &ReadLimit,
) -> String {
    let systems = system_columns(table, probe);
    let branch = |base: usize, position: usize| {
        let part = pages.parts.get(position).filter(|part| part.base == base)?;
        let mut columns = [&[pages.columns.get(base)?.as_str()], &systems[..]].concat();
        columns.retain(|column| !column.is_empty());
        let mut conditions = vec![format!("{SPANS_ALIAS}.headcount_part = {position}")];
        conditions.extend(part.condition.iter().chain(guards).cloned().chain(within(pages, probe)));
        let (from, sample) = (&part.from, sampled(pages, position));
        Some(format!("SELECT {} FROM {from}{sample}{}", columns.join(", "), clause(&conditions)))
    };
    let rows = |base: usize| {
        let branches: Vec<_> = batch.parts.iter().filter_map(|&at| branch(base, at)).collect();
        (!branches.is_empty()).then(|| format!("({} OFFSET 0)", branches.join(" UNION ALL ")))
    };
    let Some(select) = &pages.select else {
        return format!("{} AS {}", rows(0).unwrap_or_default(), table.alias);
    };
    // A call holds each sample's place while the other tables get their conditions.
    let place = |base: usize| format!("headcount_sample_{base}()");
    let mut seen = limit.inside(&select.over((0..).map(place)));
    for (base, name) in select.bases().enumerate() {
        seen = seen.replacen(
            &place(base),
            &rows(base).unwrap_or_else(|| pages.nothing_of(base, name)),
            1,
        );
    }
    format!("{seen} AS {}", table.alias)
}

/// The parts of a row's address that a probe may name.
fn system_columns(table: &Table, probe: &Probe<'_>) -> Vec<&'static str> {
    let is_named = |name: &&str| {
        let mut tested = probe.expressions.among(probe.tested);
        probe.lottery.is_some() || tested.any(|(_, expression)| expression.mentions(name))
    };
    ["ctid", "tableoid"].into_iter().filter(|_| table.entry.addressed).filter(is_named).collect()
}

/// Partitions that shared a seed would all draw the same page numbers.
fn sampled(pages: &Pages, part: usize) -> String {
    if pages.scatter.is_none() {
        return String::new();
    }
    let percent = 100.0 / pages.units() as f64;
    format!(" TABLESAMPLE SYSTEM ({percent}) REPEATABLE ({SPANS_ALIAS}.headcount_luck + {part})")
}

/// The conditions that keep a scan to its span.
fn within(pages: &Pages, probe: &Probe<'_>) -> Vec<String> {
    let mut conditions = Vec::new();
    if pages.scatter.is_none() {
        conditions.push(format!(
            "ctid >= {SPANS_ALIAS}.headcount_from AND ctid < {SPANS_ALIAS}.headcount_to"
        ));
    }
    if let Reach::Units(picks) = &probe.reach
        && picks.thin > 1
        && !pages.thins_by_ranges()
    {
        conditions.push(format!(
            "((ctid::text::point)[1]::int8 + {SPANS_ALIAS}.headcount_luck) % {} = 0",
            picks.thin
        ));
    }
    conditions
}
