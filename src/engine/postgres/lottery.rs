//! The SQL that draws rows by lot.

use super::table::Table;
use crate::engine::probe::Lottery;
use crate::sql::quote_name;

/// The server moves a row's longest values out of line until it is about this short.
const LONGEST_ROW: usize = 2000;
/// What a value out of line takes to read: its chunks with their headers, and the way to the first.
const CHUNK_OVERHEAD: f64 = 1.1;
const LOOKUP_BYTES: u64 = 32 << 10;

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
pub(super) fn entrants(table: &Table, lottery: &Lottery<'_>, unit: &str) -> Vec<String> {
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
pub(super) fn winners(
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
