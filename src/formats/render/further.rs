//! The answers to the questions that follow a count.

use super::bits::number;
use super::chart::{Chart, Step};
use super::counts::{known, rate_cell};
use super::page::{Notice, Page};
use super::pairs::description;
use super::table::{Bar, Cell, Column, Table};
use super::{Format, Tone};
use crate::formats::phrase::{self, value};
use crate::model::further::{NEAR, ON_TARGET, miss};
use crate::model::{Adjustment, Figure, Report, words};

/// With fewer survivors than this, the reader will ask which constraint to loosen.
const FEW_ROWS: u64 = 100;
/// How many values or constraints a sentence names.
const MOST_NAMED: usize = 5;
const LONGEST_HEADING: usize = 60;
const LONGEST_SQL: usize = 400;
const HIDDEN: &str = "would show values from the rows, and those are hidden";

/// A sentence for each answer. Only a brief has those that a table gives better.
pub(super) fn notices(report: &Report, format: Format) -> Vec<Notice> {
    let is_brief = format == Format::Brief;
    let by = report.by.as_ref().filter(|_| is_brief || report.breakdown.is_none());
    let sentences = [
        ("distinct", distinct(report)),
        ("by", by.and_then(|by| breakdown(report, by))),
        ("without", without(report).filter(|_| is_brief)),
        ("target", report.target.and_then(|rows| target(report, rows))),
    ];
    let notice =
        |(label, text): (&str, Option<String>)| Some(Notice::new(Tone::Strong, label, text?));
    sentences.into_iter().filter_map(notice).collect()
}

pub(super) fn add_tables(page: &mut Page, report: &Report, format: Format) {
    add_without(page, report);
    add_asked(page, report, format);
}

/// Only the tables that the request asked for.
pub(super) fn add_asked(page: &mut Page, report: &Report, format: Format) {
    add_adjustments(page, report);
    add_breakdown(page, report, format);
}

fn distinct(report: &Report) -> Option<String> {
    let (of, values) = report.distinct_of.as_ref().zip(report.distinct)?;
    let noun = if values.count() == 1 { "value" } else { "different values" };
    let how = match values.is_measured() {
        true => "measured".to_owned(),
        false => format!("{}: {}", values.rate_source().as_str(), words::interval(values)),
    };
    let (of, count) = (words::quoted(of), words::count(values));
    Some(format!("{of} has {count} {noun} among the matching rows ({how})."))
}

fn breakdown(report: &Report, by: &str) -> Option<String> {
    let by = words::quoted(by);
    let Some(all) = &report.breakdown else {
        return report.values_hidden.then(|| format!("A breakdown by {by} {HIDDEN}."));
    };
    let named = all.iter().take(MOST_NAMED);
    let named: Vec<_> =
        named.map(|it| format!("{} has {}", value(&it.value), phrase::rows(it.figure))).collect();
    let rest = match report.breakdown_rest {
        _ if all.len() > MOST_NAMED => " There are more values.",
        Some(rest) if rest.count() > 0 && !all.is_empty() => {
            " There may be values that were not seen."
        }
        _ => "",
    };
    Some(match named.is_empty() {
        true => format!("No value of {by} was seen among the matching rows."),
        false => format!("Of {by}, {}.{rest}", words::list(&named)),
    })
}

/// The joint without each verified constraint, when few rows survive several of them.
fn left_without(report: &Report) -> Vec<(usize, Figure)> {
    let is_few = report.joint.is_some_and(|joint| joint.count() < FEW_ROWS || joint.low() == 0);
    let each = report.in_joint().filter_map(|at| Some((at, report.constraints[at].without?)));
    let each: Vec<_> = each.collect();
    let frees =
        |(_, rows): &(usize, Figure)| Some(rows.count()) > report.joint.map(|it| it.count());
    let is_wanted =
        is_few && each.len() > 1 && (report.pool.count() >= FEW_ROWS || each.iter().any(frees));
    if is_wanted { each } else { Vec::new() }
}

fn without(report: &Report) -> Option<String> {
    let mut each = left_without(report);
    each.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.count()));
    let one = |(at, rows): (usize, Figure)| {
        format!("{}, {}", words::quoted(description(report, at)), phrase::rows(rows))
    };
    let named: Vec<_> = each.into_iter().take(MOST_NAMED).map(one).collect();
    (!named.is_empty()).then(|| named.join("; without ") + ".")
}

fn add_without(page: &mut Page, report: &Report) {
    let columns = [
        Column::number("#"),
        Column::text("Without"),
        Column::number("Joint"),
        Column::label("Known"),
    ];
    let mut table = Table::new(columns);
    for (at, rows) in left_without(report) {
        table.row([number(at), description(report, at).into(), Cell::figure(rows), label(rows)]);
    }
    if !table.rows.is_empty() {
        page.heading("The joint without each constraint");
        page.table(table);
    }
}

fn target(report: &Report, rows: u64) -> Option<String> {
    let (joint, all) = report.joint.zip(report.adjustments.as_ref())?;
    let (goal, off) = (words::plural(rows, "row"), miss(joint.count() as f64, rows));
    let hidden = match report.values_hidden {
        true => format!(" New bounds and lists {HIDDEN}."),
        false => String::new(),
    };
    let first =
        all.first().map(|first| (first.near, change(report, first), phrase::rows(first.joint)));
    Some(match first {
        Some((true, change, joint)) => format!("For about {goal}, {change}: that gives {joint}."),
        _ if joint.low() > 0 && off <= ON_TARGET => {
            format!("The joint is already close to {goal}.")
        }
        _ if joint.low() > 0 && off <= NEAR => {
            format!(
                "The joint is within 2× of {goal}, and no single change was found that is.{hidden}"
            )
        }
        Some((_, change, joint)) => format!(
            "No single change was found that comes within 2× of {goal}. The nearest is to {change}: \
             that gives {joint}.{hidden}"
        ),
        None => format!("No single change was found that moves the joint towards {goal}.{hidden}"),
    })
}

fn change(report: &Report, adjustment: &Adjustment) -> String {
    let name = words::quoted(description(report, adjustment.constraint));
    match &adjustment.predicate {
        Some(sql) => format!("change {name} to `{}`", words::shorten(sql, LONGEST_SQL)),
        None => format!("drop {name}"),
    }
}

fn add_adjustments(page: &mut Page, report: &Report) {
    let Some((rows, all)) = report.target.zip(report.adjustments.as_ref()) else { return };
    let columns = [
        Column::number("#"),
        Column::text("Change to"),
        Column::number("Joint"),
        Column::label("Known"),
    ];
    let mut table = Table::new(columns);
    for one in all {
        let change = match &one.predicate {
            Some(sql) => sql.into(),
            None => Cell::new(
                Tone::Warning,
                format!("drop {}", words::quoted(description(report, one.constraint))),
            ),
        };
        table.row([number(one.constraint), change, Cell::figure(one.joint), label(one.joint)]);
    }
    if let Some(first) = all.first() {
        let goal = words::plural(rows, "row");
        page.heading(match first.near {
            true => format!("Single changes that give about {goal}"),
            false => format!("How near each constraint gets to {goal}"),
        });
        page.table(table);
    }
}

fn add_breakdown(page: &mut Page, report: &Report, format: Format) {
    let (Some(by), Some(listed), Some(joint)) = (&report.by, &report.breakdown, report.joint)
    else {
        return;
    };
    let mut all: Vec<_> = listed.iter().map(|one| (value(&one.value), one.figure)).collect();
    let rest = report.breakdown_rest.filter(|rest| rest.count() > 0);
    all.extend(rest.map(|rest| {
        let name =
            if rest.is_measured() { "All other values" } else { "Other values, seen or not" };
        (name.to_owned(), rest)
    }));
    page.heading(format!("The matching rows by {}", words::shorten(by, LONGEST_HEADING)));
    let most = all.iter().map(|(_, rows)| rows.count()).max().unwrap_or(0).max(1) as f64;
    match all.is_empty() {
        true => page.text(Tone::Plain, "There are none."),
        false if format == Format::Html => page.chart(bars(all, most)),
        false => {
            let columns = [
                Column::text("Value"),
                Column::number("Rows"),
                Column::label("Share"),
                Column::label("Known"),
            ];
            let mut table = Table::new(columns);
            for (name, rows) in all {
                let source = rows.rate_source().min(joint.rate_source());
                let share = (rows.count() as f64 / joint.count().max(1) as f64).min(1.0);
                let bar =
                    Some(Bar { share: rows.count() as f64 / most, solid: rows.is_measured() });
                let share = Cell { bar, ..rate_cell(share, Some(source)) };
                let share = if is_unseen(rows) { Cell::default() } else { share };
                table.row([name.into(), seen(rows), share, label(rows)]);
            }
            page.table(table);
        }
    }
}

fn bars(all: Vec<(String, Figure)>, most: f64) -> Chart {
    /// An interval may reach this far past the longest bar before it is cut off.
    const HEADROOM: f64 = 1.5;
    let highs = all.iter().filter_map(|(_, rows)| rows.high());
    let end = (highs.max().unwrap_or(0) as f64).clamp(most, most * HEADROOM);
    let length = |rows: u64| ((rows as f64 / end).min(1.0) * 1000.0).round() / 10.0;
    let step = |(name, rows): (String, Figure)| Step {
        name,
        rows: seen(rows),
        length: length(rows.count()),
        low: length(rows.low()),
        high: length(rows.high().unwrap_or(u64::MAX)),
    };
    Chart::Bars { steps: all.into_iter().map(step).collect() }
}

/// "~1" would say that there is a row.
fn seen(rows: Figure) -> Cell {
    let cell = Cell::figure(rows);
    if is_unseen(rows) { Cell { text: "none seen".to_owned(), ..cell } } else { cell }
}

fn is_unseen(rows: Figure) -> bool {
    (rows.low(), rows.count()) == (0, 1)
}

fn label(rows: Figure) -> Cell {
    known(Some(rows.rate_source()), Some(rows.method()))
}
