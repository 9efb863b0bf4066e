//! How constraints go together: the lift of each pair, and the correlations of a judged sample.

use super::Format;
use super::Tone;
use super::bits::{number, signed};
use super::page::{Notice, Page};
use super::table::{Cell, Column, Table};
use crate::model::{Correlation, Pair, RateSource, Report, words};

/// Five constraints make ten pairs. Past that only the strongest are listed.
const MOST_PAIRS: usize = 10;
/// The columns of a matrix that fit on a narrow page.
const MATRIX_COLUMNS: usize = 7;

/// The pairs as a table: all of a few, in order, or the strongest of many.
pub(super) fn add_pairs(page: &mut Page, report: &Report, format: Format) {
    // In a terminal, two names must fit on two lines of a cell.
    let longest = if format == Format::Table { 30 } else { 90 };
    let mut pairs: Vec<&Pair> = report.pairs.iter().collect();
    if pairs.len() > MOST_PAIRS {
        pairs.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
        pairs.truncate(MOST_PAIRS);
    }
    let mut table = Table::new([
        Column::number("#"),
        Column::text("Pair"),
        Column::number("Rows"),
        Column::number("Lift"),
        Column::number("Bits"),
    ]);
    let lacks_a_lift = pairs.iter().any(|pair| pair.lift.is_none());
    for pair in pairs {
        let [a, b] = [pair.a, pair.b].map(|at| words::shorten(description(report, at), longest));
        table.row([
            Cell::new(Tone::Faint, format!("{}+{}", number(pair.a).text, number(pair.b).text)),
            format!("{a} + {b}").into(),
            pair.figure.get().map_or_else(|| words::UNKNOWN.into(), Cell::figure),
            lift(pair),
            signed(pair.adjustment_bits).into(),
        ]);
    }
    page.table(table);
    let mut key = "Lift is 1 for independent constraints, and more where they overlap.".to_owned();
    if report.pairs.len() > MOST_PAIRS {
        let all = words::whole(report.pairs.len() as u64);
        key = format!("The {MOST_PAIRS} strongest of {all} pairs. {key}");
    }
    if lacks_a_lift {
        key += " It needs rows that were seen, so the planner and an empty sample give none.";
    }
    page.text(Tone::Faint, key);
}

/// How far from independent a pair surely is, in bits, so that noise doesn't lead the list.
fn strength(pair: &Pair) -> f64 {
    match (pair.figure.get(), pair.lift_range.or(pair.lift.map(|lift| [lift; 2]))) {
        (Some(figure), _) if figure.count() == 0 => f64::INFINITY,
        (_, Some([low, high])) => 1f64.max(low).min(high).log2().abs(),
        (_, None) => -1.0,
    }
}

/// "2.2×", or "~2.2×" over its range.
pub(super) fn lift(pair: &Pair) -> Cell {
    let Some(lift) = pair.lift.filter(|lift| lift.is_finite()) else {
        return Cell::new(Tone::Faint, words::UNKNOWN);
    };
    let text = format!("{}×", words::rough(lift));
    match pair.lift_range {
        Some([low, high]) if low < high => {
            Cell::from(format!("~{text}")).note(words::range(low, high))
        }
        _ if pair.figure.rate_source() == Some(RateSource::Measured) => text.into(),
        _ => format!("~{text}").into(),
    }
}

/// The matrix, cut into tables that each fit the page.
pub(super) fn add_correlation(page: &mut Page, correlation: &Correlation) {
    page.heading("Correlation in the judged sample");
    let numbered: Vec<_> = correlation.constraints.iter().enumerate().collect();
    for columns in numbered.chunks(MATRIX_COLUMNS) {
        let names = columns.iter().map(|(_, position)| Column::number(number(**position).text));
        let mut table = Table::new([Column::number("#")].into_iter().chain(names));
        for (position, row) in correlation.constraints.iter().zip(&correlation.matrix) {
            let cells =
                columns.iter().map(|(at, _)| signed(row.get(*at).copied().flatten()).into());
            table.row([number(*position)].into_iter().chain(cells));
        }
        page.table(table);
    }
    page.text(Tone::Faint, "Pearson's r; n/a where a constraint never varies in the sample.");
}

/// The matrix as one sentence, on its strongest pair.
pub(super) fn strongest_correlation(report: &Report) -> Option<Notice> {
    let Correlation { constraints, matrix } = report.correlation.as_ref()?;
    let below_diagonal = constraints.iter().zip(matrix).enumerate().flat_map(|(at, (b, row))| {
        constraints.iter().zip(row).take(at).filter_map(move |(a, r)| Some((*a, *b, (*r)?)))
    });
    let (a, b, r) = below_diagonal.max_by(|one, other| one.2.abs().total_cmp(&other.2.abs()))?;
    let [a, b] = [a, b].map(|position| words::quoted(description(report, position)));
    let text =
        format!("The strongest in the judged sample is {}, of {a} and {b}.", signed(Some(r)));
    Some(Notice::new(Tone::Note, "correlation", text))
}

pub(super) fn description(report: &Report, position: usize) -> &str {
    report.constraints.get(position).map_or("", |constraint| &constraint.description)
}
