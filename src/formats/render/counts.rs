//! The table of a report's counts, and how each is known.

use super::Tone;
use super::bits::number;
use super::name;
use super::page::Page;
use super::table::{Cell, Column, Table};
use crate::model::{
    Among, ConstraintReport, ConstraintType, Figure, Method, RateSource, Report, RowsBehind, words,
};

const ROWS_COLUMN: usize = 2;
/// A short table has this many constraints at most, so that it fits a screen with the findings.
const SHORT_TABLE: usize = 10;
/// And about two lines of each one's words.
const SHORT_NAME: usize = 70;

/// The pool, the verified constraints and their joint, the injected ones, and the inferred. A
/// short table leaves out the SQL and the intervals, and the limits that its summary names.
pub(super) fn add_counts(page: &mut Page, report: &Report, is_short: bool) {
    let shown = if is_short { SHORT_TABLE } else { usize::MAX };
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
        for (position, constraint) in report.constraints.iter().enumerate().take(shown) {
            if constraint.kind == kind && !(is_short && constraint.limit.is_some()) {
                table.row(constraint_row(position, constraint, report.pool, is_short));
            }
        }
    };
    table.row(total("Pool", report.pool, None));
    add_kind(&mut table, ConstraintType::Verified);
    let (counted, unchecked) = counted_and_unchecked(report);
    if let Some(joint) = report.joint.filter(|_| counted > 1) {
        // The joint's rate takes in the guesses for unchecked constraints, and its count doesn't.
        table.row(match unchecked {
            0 => total("Joint: all verified", joint, report.fidelity.verified_joint_survival_rate),
            _ => total("Joint: all counted", joint, None),
        });
    }
    add_kind(&mut table, ConstraintType::Injected);
    if let Some(delivered) = delivered(report).filter(|_| !is_short) {
        table.row(total("Delivered", delivered, None));
    }
    add_kind(&mut table, ConstraintType::Inferred);
    if is_short {
        table
            .rows
            .iter_mut()
            .flat_map(|row| &mut row[ROWS_COLUMN..])
            .for_each(|cell| cell.note.clear());
    }
    let has_interval = table.rows.iter().any(|row| !row[ROWS_COLUMN].note.is_empty());
    page.heading("Counts");
    page.table(table);
    if let Some(rest @ 1..) = report.constraints.len().checked_sub(shown) {
        page.text(Tone::Faint, format!("And {}.", words::plural(rest as u64, "more constraint")));
    }
    if let Some(behind) = report.audited.as_ref().and_then(|audited| audited.rows_behind.as_ref()) {
        add_rows_behind(page, behind, shown);
    }
    if has_interval {
        page.text(Tone::Faint, "~ is not exact. The range of a sampled count is its 95% interval.");
    }
}

/// The rows of which an audited query's groups are made, and those that each condition keeps.
fn add_rows_behind(page: &mut Page, behind: &RowsBehind, shown: usize) {
    let mut table = Table::new([
        Column::text("Condition"),
        Column::number("Rows"),
        Column::number("Rate"),
        Column::label("Known"),
    ]);
    let mut add = |name: Cell, rows: Figure| {
        let label = Some(rows.rate_source().min(behind.pool.rate_source()));
        let rate = rate_cell(rows.count() as f64 / behind.pool.count().max(1) as f64, label);
        let known = known(Some(rows.rate_source()), Some(rows.method()));
        table.row([name, Cell::figure(rows), rate, known]);
    };
    add(Cell::new(Tone::Strong, words::list(&behind.tables)), behind.pool);
    for condition in behind.conditions.iter().take(shown) {
        add(
            words::shorten(&words::plain(&condition.description), SHORT_NAME).into(),
            condition.rows,
        );
    }
    if behind.conditions.len() > 1 {
        add(Cell::new(Tone::Strong, "Every condition"), behind.joint);
    }
    page.heading("Rows behind the groups");
    page.table(table);
}

/// How many verified constraints have a `where`, and so are in the joint count, and how many don't.
pub(super) fn counted_and_unchecked(report: &Report) -> (usize, usize) {
    let verified = report.constraints.iter().filter(|c| c.kind == ConstraintType::Verified);
    let counted = verified.clone().filter(|c| c.predicate.is_some()).count();
    (counted, verified.count() - counted)
}

/// The delivered rows, unless they are just the joint again.
pub(super) fn delivered(report: &Report) -> Option<Figure> {
    let numbers = |figure: Figure| (figure.count(), figure.low(), figure.high());
    report.delivered.filter(|delivered| Some(numbers(*delivered)) != report.joint.map(numbers))
}

fn constraint_row(
    position: usize,
    constraint: &ConstraintReport,
    pool: Figure,
    is_short: bool,
) -> [Cell; 5] {
    let mut name = described(&constraint.description, constraint.kind);
    if is_short {
        name.text = words::shorten(&words::plain(&name.text), SHORT_NAME);
    } else if let Some(sql) =
        constraint.predicate.as_ref().filter(|sql| **sql != constraint.description)
    {
        name = name.sql_note(sql);
    }
    if let Some(proxy) = constraint.gap_of {
        name = name.note(format!("among the rows of its proxy, #{}", number(proxy).text));
    } else if constraint.judged.as_ref().is_some_and(|sample| sample.among == Among::Survivors) {
        name = name.note("among the matching rows");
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
    let is_exact = label == Some(RateSource::Measured) || share == 0.0;
    if is_exact || percent.starts_with('>') { percent.into() } else { format!("~{percent}").into() }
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
        Method::Scan => "from a partial scan",
        Method::Index => "from an index",
        Method::Sample => "from a sample",
        Method::Planner => "by the planner",
        Method::Catalog => "from the catalog",
        Method::Derived => "from other counts",
        Method::Guess => "by a guess",
    }
}
