//! What would settle a figure that stayed wide: an index, or a larger budget.

use sqlparser::ast::Expr;

use super::{Case, Test};
use crate::model::set::Set;
use crate::model::{Remedy, words};
use crate::sql::spell_name;
use crate::sql::syntax::{Order, comparisons, conjuncts};

/// What visiting a row by an index takes at most, on the engines that have indexes.
const PAGE_BYTES: f64 = 8192.0;
/// An interval's width is itself uncertain, so the budget is this much past what it implies.
const OVERSHOOT: f64 = 1.5;
/// A scan needs this much more than its table's size, for the catalog and for planning.
const SCAN_MARGIN: (f64, f64) = (1.15, (1 << 20) as f64);
/// What a run reads at most before it turns to an index.
const FIRST_LOOK_BYTES: f64 = 3.0 * MIB;
const MIB: f64 = (1 << 20) as f64;

/// The remedy for the rows of `set`, and the same as the subject of "... would settle it".
pub(super) fn of(case: &Case, set: Set) -> (Remedy, String) {
    let remedy = Remedy { index: index(case, set), max_read: budget(case, set) };
    let columns: Vec<_> = remedy.index.iter().map(|name| spell_name(name)).collect();
    let exact = match case.answers.caveats().exact_bytes {
        Some(bytes) => format!("--method exact (which reads about {})", words::bytes(bytes)),
        None => "--method exact".to_owned(),
    };
    let ways = [
        (!columns.is_empty()).then(|| format!("an index on ({})", columns.join(", "))),
        remedy.max_read.map(|bytes| format!("--max-read {}MiB", bytes >> 20)),
    ];
    let ways: Vec<_> = ways.into_iter().flatten().collect();
    let ways = if ways.is_empty() { "a larger --max-read".to_owned() } else { ways.join(", ") };
    (remedy, format!("{ways} or {exact}"))
}

/// The fewest columns by which few enough rows would be left to visit.
fn index(case: &Case, set: Set) -> Vec<String> {
    let tests = case.tests().filter(|test| set.has(test.position));
    let mut keys: Vec<_> = tests.filter_map(|test| Some((test, key(case, test)?))).collect();
    keys.sort_by_key(|(test, _)| case.answers.figure(Set::of(test.position)).count());
    // An index is followed by equal values, and then by one range.
    let rarest = Vec::from_iter(keys.first().copied());
    let equal = keys.iter().copied().filter(|(_, (_, is_equal))| *is_equal);
    let range = keys.iter().copied().find(|(_, (_, is_equal))| !is_equal);
    let together: Vec<_> = equal.chain(range).collect();

    let candidates = [&rarest[..]].into_iter().chain((2..=together.len()).map(|n| &together[..n]));
    for keys in candidates.filter(|keys| !keys.is_empty() && case.answers.caveats().takes_indexes) {
        let given: Set = keys.iter().map(|(test, _)| test.position).collect();
        let visits = case.answers.figure(given).count() as f64 * PAGE_BYTES;
        let mut columns: Vec<String> = Vec::new();
        for (_, (name, _)) in keys {
            columns
                .extend((!columns.iter().any(|known| known == name)).then(|| (*name).to_owned()));
        }
        let exists = case.setting.indexes.iter().any(|index| {
            let first = index.columns.iter().take(columns.len()).flatten();
            first.filter(|name| columns.contains(name)).count() == columns.len()
        });
        if !exists && (given == set || visits * 2.0 <= case.setting.options.max_read as f64) {
            return columns;
        }
    }
    Vec::new()
}

/// The one column by which a plain index would find a test's rows, and whether by its values.
fn key<'a>(case: &'a Case, test: &Test) -> Option<(&'a str, bool)> {
    let of_part = |part: &Expr| match part {
        Expr::IsNull(tested) => Some((case.setting.column(tested)?, true)),
        Expr::Between { negated: true, .. } => None,
        _ => {
            let first =
                comparisons(part).into_iter().next().filter(|it| it.order != Order::Unequal)?;
            Some((case.setting.column(first.subject)?, first.order == Order::Equal))
        }
    };
    let parts: Vec<_> =
        conjuncts(test.predicate).into_iter().map(of_part).collect::<Option<_>>()?;
    let (column, is_equal) = *parts.first()?;
    parts.iter().all(|(other, _)| other.name == column.name).then_some((&column.name, is_equal))
}

/// The least that would do: for a scan, for an index, or for a sample, whose interval narrows with
/// the root of the bytes.
fn budget(case: &Case, set: Set) -> Option<u64> {
    let (options, caveats) = (&case.setting.options, case.answers.caveats());
    let rows = case.answers.figure(set);
    let paths = caveats.path_budgets.iter().filter(|(given, _)| set.includes(*given));
    let paths = paths.map(|(_, bytes)| *bytes as f64 + FIRST_LOOK_BYTES);
    let paths = paths.filter(|bytes| *bytes > options.max_read as f64);
    let scan = caveats.exact_bytes.map(|bytes| bytes as f64 * SCAN_MARGIN.0 + SCAN_MARGIN.1);
    let growth = (rows.width_bits() / options.precision).powi(2).max(1.0) * OVERSHOOT;
    let can_grow = rows.low() > 0 && !caveats.unsampled && growth.is_finite();
    let sample = can_grow.then_some(options.max_read as f64 * growth);
    let bytes = scan.into_iter().chain(sample).chain(paths).reduce(f64::min)?;
    let mebibytes = words::significant((bytes / MIB).ceil(), words::ROUGH_DIGITS, f64::ceil);
    Some((mebibytes * MIB) as u64).filter(|bytes| *bytes > options.max_read)
}
