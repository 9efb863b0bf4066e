//! A report's tables: the counts, the pairs, and the correlations of a judged sample.

use super::bits::{number, signed};
use super::name;
use super::page::{Cell, Column, Page, Table, Tone};
use crate::model::{
    ConstraintReport, ConstraintType, Correlation, Figure, Method, Pair, RateSource, Report,
};
use crate::words;

/// Five constraints make ten pairs. Past that only the strongest are listed.
const MOST_PAIRS: usize = 10;
/// The columns of a matrix that fit on a narrow page.
const MATRIX_COLUMNS: usize = 7;

/// The pool, the verified constraints and their joint, the injected ones, and the inferred.
pub(super) fn add_counts(page: &mut Page, report: &Report) {
    let mut table = Table::new([
        Column::number("#"),
        Column::text("Constraint"),
        Column::number("Rows"),
        Column::number("Rate"),
        Column::label("Known"),
    ]);
    let total = |name: &str, figure: Figure, rate: Option<f64>| {
        let label = Some(figure.rate_source().min(report.pool.rate_source()));
        let known = known(Some(figure.rate_source()), Some(figure.method()));
        let rate = rate.map(|share| rate_cell(share, label)).unwrap_or_default();
        [Cell::default(), Cell::new(Tone::Strong, name), Cell::figure(figure), rate, known]
    };
    let add_kind = |table: &mut Table, kind| {
        for (position, constraint) in report.constraints.iter().enumerate() {
            if constraint.kind == kind {
                table.row(constraint_row(position, constraint, report.pool));
            }
        }
    };
    table.row(total("Pool", report.pool, None));
    add_kind(&mut table, ConstraintType::Verified);
    if let Some(joint) = report.joint.filter(|_| report.fidelity.num_verified_constraints > 1) {
        table.row(total(
            "Joint: all verified",
            joint,
            report.fidelity.verified_joint_survival_rate,
        ));
    }
    add_kind(&mut table, ConstraintType::Injected);
    if let Some(delivered) = delivered(report) {
        table.row(total("Delivered", delivered, None));
    }
    add_kind(&mut table, ConstraintType::Inferred);
    page.heading("Counts");
    page.table(table);
}

/// The delivered rows, unless they are just the joint again.
pub(super) fn delivered(report: &Report) -> Option<Figure> {
    let numbers = |figure: Figure| (figure.count(), figure.low(), figure.high());
    report.delivered.filter(|delivered| Some(numbers(*delivered)) != report.joint.map(numbers))
}

fn constraint_row(position: usize, constraint: &ConstraintReport, pool: Figure) -> [Cell; 5] {
    let mut name = described(&constraint.description, constraint.kind);
    if let Some(sql) = constraint.predicate.as_ref().filter(|sql| **sql != constraint.description) {
        name = name.sql_note(sql);
    }
    let (label, method) = (constraint.figure.rate_source(), constraint.figure.method());
    let figure = constraint.figure.get();
    let known = match (figure, constraint.estimated_survival_rate) {
        (None, None) if constraint.limit.is_some() => Cell::new(Tone::Faint, "a limit"),
        (None, None) if constraint.predicate.is_some() => Cell::new(Tone::Bad, "no count"),
        (None, None) => Cell::new(Tone::Faint, "not counted"),
        _ => known(label, method),
    };
    let label = label.map(|label| label.min(pool.rate_source()));
    let rate = constraint.estimated_survival_rate.map(|share| rate_cell(share, label));
    let rows = figure.map(Cell::figure).unwrap_or_default();
    [number(position), name, rows, rate.unwrap_or_default(), known]
}

/// A description, behind its type unless that is `verified`.
pub(super) fn described(description: &str, kind: ConstraintType) -> Cell {
    match kind {
        ConstraintType::Verified => description.into(),
        other => format!("({}) {description}", name(other)).into(),
    }
}

pub(super) fn rate_cell(share: f64, label: Option<RateSource>) -> Cell {
    let percent = words::percent(share);
    let is_exact = label == Some(RateSource::Measured) || percent.starts_with('>');
    if is_exact { percent.into() } else { format!("~{percent}").into() }
}

/// A label, with a mark that is the fuller the more certain it is, and the method.
pub(super) fn known(label: Option<RateSource>, method: Option<Method>) -> Cell {
    let Some(label) = label else { return Cell::new(Tone::Faint, "unlabeled") };
    let cell = |mark| Cell::new(label, format!("{mark} {}", label.as_str()));
    let origin = method.map(origin).unwrap_or_default();
    match (label, method) {
        (RateSource::Measured, Some(method)) => {
            Cell::new(label, format!("● measured, {}", method.as_str()))
        }
        (RateSource::Measured, None) => cell('●'),
        (RateSource::Approximated, _) => cell('◐').note(origin),
        (RateSource::Estimated, _) => cell('○').note(origin),
    }
}

/// Where an inexact figure came from.
pub(super) fn origin(method: Method) -> &'static str {
    match method {
        Method::Scan => "from a part scan",
        Method::Index => "from an index",
        Method::Sample => "from a sample",
        Method::Planner => "by the planner",
        Method::Catalog => "from the catalog",
        Method::Derived => "derived",
        Method::Guess => "a guess",
    }
}

/// The pairs as a table: all of a few, in order, or the strongest of many.
pub(super) fn add_pairs(page: &mut Page, report: &Report) {
    /// Two names fit on two lines of a cell.
    const LONGEST_NAME: usize = 30;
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
    for pair in pairs {
        let [a, b] = [pair.a, pair.b].map(|position| {
            let description = report.constraints.get(position).map_or("", |c| &c.description);
            words::shorten(description, LONGEST_NAME)
        });
        table.row([
            Cell::new(Tone::Faint, format!("{}+{}", number(pair.a).text, number(pair.b).text)),
            format!("{a} + {b}").into(),
            pair.figure.get().map_or_else(|| words::UNKNOWN.into(), Cell::figure),
            lift(pair),
            signed(pair.adjustment_bits).into(),
        ]);
    }
    page.table(table);
    let listed = match report.pairs.len() {
        all if all > MOST_PAIRS => {
            format!("The {MOST_PAIRS} strongest of {} pairs. ", words::whole(all as u64))
        }
        _ => String::new(),
    };
    page.text(
        Tone::Faint,
        listed + "Lift is 1 for independent constraints, and more where they overlap.",
    );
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
