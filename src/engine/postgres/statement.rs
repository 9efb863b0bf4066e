//! The SQL of a probe.
//!
//! Each row's truth values are packed into whole numbers, two bits for a predicate, and the server
//! groups by them. `OFFSET 0` keeps the planner from merging one level into another.

use super::batch::Batch;
use super::pages::Pages;
use super::read_limit::ReadLimit;
use super::table::Table;
use crate::engine::probe::{Lottery, Probe, Reach};
use crate::model::set::Set;
use crate::sql::quote_name;

/// How many predicates one `int8` holds.
const PER_WORD: usize = 31;
const TRUE: i64 = 1;
const NULL: i64 = 2;

/// True for every row, yet expected of hardly any. Planned for one row, a correlated subquery or a
/// join looks its key up, and doesn't read its table.
const FEW_ROWS: &str = "nullif(clock_timestamp() IS NULL, false) IS NULL";
/// One row that is expected to be a thousand. Planned for many rows, a subquery is read once.
const MANY_ROWS: &str = "generate_series(1, (SELECT 1)) AS headcount_many";

/// The server moves a row's longest values out of line until it is about this short.
const LONGEST_ROW: usize = 2000;
/// What a value out of line takes to read: its chunks with their headers, and the way to the first.
const CHUNK_OVERHEAD: f64 = 1.1;
const LOOKUP_BYTES: u64 = 32 << 10;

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

fn pack(probe: &Probe<'_>) -> Vec<String> {
    let predicates: Vec<_> =
        probe.expressions.among(probe.conditions()).map(|(_, sql)| sql).collect();
    let word = |(word, predicates): (usize, &[&crate::sql::Predicate])| {
        let bits = predicates.iter().enumerate().map(|(slot, predicate)| {
            let (yes, null) = (TRUE << (slot * 2), NULL << (slot * 2));
            format!(
                "CASE NOT {} WHEN true THEN 0 WHEN false THEN {yes} ELSE {null} END",
                predicate.sql()
            )
        });
        format!("0::int8 + {} AS headcount_{word}", bits.collect::<Vec<_>>().join(" + "))
    };
    predicates.chunks(PER_WORD).enumerate().map(word).collect()
}

/// The statement for one batch. Its columns are the unit and the packed words, and then either the
/// rows and the value's sum, or a lot, a key and the columns that were drawn.
pub(super) fn build(table: &Table, probe: &Probe<'_>, batch: &Batch, limit: &ReadLimit) -> String {
    let mut inner = pack(probe);
    let mut keys: Vec<_> = (0..inner.len()).map(|word| format!("headcount_{word}")).collect();
    let unit = if batch.spans.is_empty() { "0::int8" } else { "headcount_unit" };
    let mut outputs = [&[unit.to_owned()], &keys[..]].concat();
    if let Some(lottery) = probe.lottery {
        inner.extend(entrants(table, lottery, unit));
        let rows = for_each_span(batch, rows(table, probe, batch, limit, &inner));
        let value_bytes =
            lottery.value_bytes.map(|bytes| bytes / table.batches(probe).len().max(1) as u64);
        return winners(table, lottery, value_bytes, outputs, &rows);
    }

    let mut sum = "NULL::float8";
    if let Some((_, value)) = probe.value() {
        inner.push(format!("{}::float8 AS headcount_value", value.sql()));
        keys.push("headcount_value IS NULL".to_owned());
        sum = "sum(headcount_value)";
    }
    outputs.extend(["count(*)", sum].map(str::to_owned));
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

fn for_each_span(batch: &Batch, item: String) -> String {
    if batch.spans.is_empty() {
        return item;
    }
    format!(
        "unnest($1::tid[], $2::tid[], $3, $4, $5) AS headcount_spans(headcount_from, headcount_to, \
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
            if probe.forecast.base.row_bytes.is_some() {
                guards.extend(limit.conditions());
            }
            gathered(table, pages, probe, batch, &guards)
        }
        (_, ReadLimit::Rows(most)) if probe.reach.given().is_empty() => {
            let columns = table.entry.select_list();
            format!("(SELECT {columns} FROM {} LIMIT {most}) AS {}", table.from, table.alias)
        }
        _ => table.from.clone(),
    };
    if let Reach::Through(given) = probe.reach {
        conditions.push(probe.expressions.conjunction(given));
    }
    conditions.extend(probe.filter());
    if (subqueries || table.entry.row_security) && probe.forecast.follows_keys {
        conditions.extend(few_rows());
    } else if subqueries {
        from = format!("{from}, {MANY_ROWS}");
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
) -> String {
    let mut systems = Vec::new();
    for system in ["ctid", "tableoid"].into_iter().filter(|_| table.entry.addressed) {
        let mut tested = probe.expressions.among(probe.tested);
        if probe.lottery.is_some() || tested.any(|(_, expression)| expression.mentions(system)) {
            systems.push(system);
        }
    }
    let branch = |base: usize, position: usize| {
        let part = pages.parts.get(position).filter(|part| part.base == base)?;
        let mut columns = [&[pages.columns.get(base)?.as_str()], &systems[..]].concat();
        columns.retain(|column| !column.is_empty());
        let mut conditions = vec![format!("headcount_part = {position}")];
        conditions.extend(part.condition.iter().chain(guards).cloned().chain(within(pages, probe)));
        let (from, sample) = (&part.from, sampled(pages, position));
        Some(format!("SELECT {} FROM {from}{sample}{}", columns.join(", "), clause(&conditions)))
    };
    let rows = |base: usize| {
        let branches: Vec<_> = batch.parts.iter().filter_map(|&at| branch(base, at)).collect();
        (!branches.is_empty()).then(|| format!("({} OFFSET 0)", branches.join(" UNION ALL ")))
    };
    let seen = match &pages.select {
        Some(select) => select.over(
            select
                .bases()
                .enumerate()
                .map(|(base, name)| rows(base).unwrap_or_else(|| pages.nothing_of(base, name))),
        ),
        None => rows(0).unwrap_or_default(),
    };
    format!("{seen} AS {}", table.alias)
}

/// Partitions that shared a seed would all draw the same page numbers.
fn sampled(pages: &Pages, part: usize) -> String {
    if pages.scatter.is_none() {
        return String::new();
    }
    let percent = 100.0 / pages.units() as f64;
    format!(" TABLESAMPLE SYSTEM ({percent}) REPEATABLE (headcount_luck + {part})")
}

/// The conditions that keep a scan to its span.
fn within(pages: &Pages, probe: &Probe<'_>) -> Vec<String> {
    let mut conditions = Vec::new();
    if pages.scatter.is_none() {
        conditions.push("ctid >= headcount_from AND ctid < headcount_to".to_owned());
    }
    if let Reach::Units(picks) = &probe.reach
        && picks.thin > 1
        && !pages.thins_by_ranges()
    {
        conditions
            .push(format!("((ctid::text::point)[1]::int8 + headcount_luck) % {} = 0", picks.thin));
    }
    conditions
}

/// The columns that name a row, or all of them when they must be hashed instead.
fn key_columns(table: &Table) -> (Vec<String>, bool) {
    let quoted = |names: Vec<String>| names.iter().map(|name| quote_name(name)).collect();
    match table.entry.primary_key() {
        Some(key) => (quoted(key), false),
        None if !table.entry.addressed => {
            (quoted(table.entry.readable().map(|column| column.name.clone()).collect()), true)
        }
        None if table.leaves.len() > 1 => (vec!["tableoid::regclass".into(), "ctid".into()], false),
        None => (vec!["ctid".into()], false),
    }
}

/// What each row carries into the draw: its lot, its key, and its columns as they are stored.
fn entrants(table: &Table, lottery: &Lottery<'_>, unit: &str) -> Vec<String> {
    let seed = lottery.seed as i64;
    let lot = match (table.entry.addressed, table.leaves.len()) {
        (true, 1) => format!("hashtextextended(ctid::text, {seed})"),
        (true, _) => format!("hashtextextended(tableoid::regclass::text || ctid::text, {seed})"),
        (false, _) => format!("hashtextextended({unit} || ':' || row_number() OVER (), {seed})"),
    };
    let keys = key_columns(table).0.into_iter().enumerate();
    let keys = keys.map(|(at, key)| format!("{key} AS headcount_key_{at}"));
    let columns = lottery.columns.iter().enumerate();
    let columns =
        columns.map(|(at, name)| format!("{} AS headcount_column_{at}", quote_name(name)));
    std::iter::once(format!("{lot} AS headcount_lot")).chain(keys).chain(columns).collect()
}

/// Only the winners' values are turned into JSON, since that may read them from out of line. Those
/// that would take more than `value_bytes` have a null key and no values.
fn winners(
    table: &Table,
    lottery: &Lottery<'_>,
    value_bytes: Option<u64>,
    leading: Vec<String>,
    rows: &str,
) -> String {
    let (keys, hashed) = key_columns(table);
    let keys: Vec<_> = (0..keys.len()).map(|at| format!("headcount_key_{at}")).collect();
    let key = match keys.join(", ") {
        keys if hashed => format!("to_hex(hashtextextended(ROW({keys})::text, 0))"),
        keys => format!("concat_ws(':', {keys})"),
    };
    let columns =
        (0..lottery.columns.len()).map(|at| format!("to_json(headcount_column_{at})::text"));
    let mut values: Vec<_> = std::iter::once(key).chain(columns).collect();
    let mut winners = format!("SELECT * FROM {rows} ORDER BY headcount_lot LIMIT {}", lottery.n);
    let hashed_keys = if hashed { keys } else { Vec::new() };
    if let Some((cost, most)) = out_of_line_cost(table, lottery, hashed_keys).zip(value_bytes) {
        winners = format!(
            "SELECT *, sum({cost}) OVER (ORDER BY headcount_lot) <= {most} AS headcount_fits \
             FROM ({winners}) AS headcount_drawn"
        );
        for value in &mut values {
            *value = format!("CASE WHEN headcount_fits THEN {value} END");
        }
    }
    let outputs = [leading, vec!["headcount_lot".to_owned()], values].concat().join(", ");
    format!("SELECT {outputs} FROM ({winners}) AS headcount_winners")
}

/// About the most that reading a winner's values takes, if any may be kept out of line.
/// `pg_column_size` doesn't fetch them.
fn out_of_line_cost(table: &Table, lottery: &Lottery<'_>, keys: Vec<String>) -> Option<String> {
    let is_stored = table.entry.is_stored();
    let is_toasted = table.leaves.iter().any(|leaf| leaf.toast_bytes > 0);
    let may_be_out = |name: &String| {
        let mut columns = table.entry.columns.iter();
        !is_stored || columns.any(|column| column.toastable && column.name == *name)
    };
    let drawn = lottery.columns.iter().enumerate().filter(|(_, name)| may_be_out(name));
    let values = drawn.map(|(at, _)| format!("headcount_column_{at}")).chain(keys);
    let toastable = table.entry.columns.iter().filter(|column| may_be_out(&column.name));
    let inline = LONGEST_ROW / toastable.count().max(1);
    let cost = |value: String| {
        let size = format!("pg_column_size({value})");
        format!(
            "CASE WHEN {size} > {inline} THEN {size} * {CHUNK_OVERHEAD} + {LOOKUP_BYTES} \
             ELSE 0 END"
        )
    };
    let costs: Vec<_> = values.map(cost).collect();
    (is_toasted && !costs.is_empty()).then(|| costs.join(" + "))
}
