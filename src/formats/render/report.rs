//! The parts of a report, in the order in which they are read.

use super::Tone;
use super::bits::{self, Term};
use super::page::{Block, Notice, Page};
use super::{Format, Style, charts, counts, further, json, pairs, short_audit, summary, trust};
use crate::formats::phrase;
use crate::model::{Access, Expectation, Fetch, Finding, Report, Source, words};

/// The most of a relation's text that a title holds: it may be a whole SELECT.
const LONGEST_TITLE: usize = 160;
/// The most of an audited query that a terminal or a comment repeats.
const LONGEST_QUERY: usize = 4_000;

impl Report {
    /// The report as text that ends in a newline.
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => json(self),
            Format::Brief => brief(self),
            Format::Table | Format::Markdown if self.audited.is_some() && !style.verbose => {
                // The pool may be a SELECT of the audit's own making.
                let mut page =
                    Page::new(self.label.as_deref().unwrap_or("Audit"), place(&self.source));
                short_audit::add(&mut page, self, format);
                page.render(format, style)
            }
            _ => {
                let mut page = titled(self.label.as_deref(), &self.source);
                add_report(&mut page, self, format);
                add_cost(&mut page, self, format == Format::Html || style.verbose);
                page.render(format, style)
            }
        }
    }
}

/// An empty page that says what was counted, and where.
pub(super) fn titled(label: Option<&str>, source: &Source) -> Page {
    let relation = words::shorten(&source.relation, LONGEST_TITLE);
    match label {
        Some(label) => Page::new(
            words::shorten(label, LONGEST_TITLE),
            format!("{relation} · {}", place(source)),
        ),
        None => Page::new(relation, place(source)),
    }
}

/// Where and when rows were counted.
fn place(source: &Source) -> String {
    let parts = [
        Some(format!("{} {}", source.engine, source.database)),
        source.role.as_ref().map(|role| format!("role {role}")),
        source.time_zone.as_ref().map(|zone| format!("time zone {zone}")),
        Some(source.time.clone()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn add_report(page: &mut Page, report: &Report, format: Format) {
    if !report.findings.is_empty() {
        page.heading("Findings");
        page.notices(report.findings.iter().map(Notice::from));
    }
    page.heading("Result");
    page.chart(charts::headline(report));
    page.notices(summary::of_report(report, format));
    if !report.expectations.is_empty() {
        page.heading("Expectations");
        page.notices(report.expectations.iter().map(Notice::from));
    }
    if let Some(audited) = &report.audited {
        page.heading("Query");
        page.sql(words::shorten(
            &audited.sql,
            if format == Format::Html { usize::MAX } else { LONGEST_QUERY },
        ));
        page.text(Tone::Plain, &audited.pool_reason);
        page.notices(short_audit::matches(audited));
    }
    add_figures(page, report, format);
    if let Some(trust) = &report.trust {
        trust::add(page, trust);
    }
    for (position, branch) in report.branches.iter().enumerate() {
        page.blocks.push(Block::Part(branch_title(position, branch)));
        add_report(page, branch, format);
    }
}

fn add_figures(page: &mut Page, report: &Report, format: Format) {
    if format == Format::Html {
        page.heading("From the pool to the survivors");
        page.chart(charts::funnel(report));
    }
    counts::add_counts(page, report, false);
    further::add_tables(page, report, format);
    bits::add(page, &Term::all(&report.constraints), &report.fidelity, report.residual_bits);
    if report.pairs.iter().any(|pair| pair.figure.get().is_some()) {
        page.heading("Pairs");
        page.chart(charts::heat_map(report));
        pairs::add_pairs(page, report, format);
    }
    if let Some(correlation) = &report.correlation {
        pairs::add_correlation(page, correlation);
    }
}

fn add_cost(page: &mut Page, report: &Report, with_statements: bool) {
    let cost = &report.cost;
    let own = format!(
        "{} read by {} in {} ms, with seed {}.",
        words::bytes(cost.bytes_read),
        words::plural(cost.statements, "statement"),
        words::whole(cost.milliseconds),
        report.seed
    );
    // After a branch, a plain heading would read as the branch's own.
    let heading = if report.branches.is_empty() { Block::Heading } else { Block::Part };
    page.blocks.push(heading("Cost".to_owned()));
    page.notices(report.fetch.map(fetch).into_iter().chain([Notice::new(
        Tone::Faint,
        "this run",
        own,
    )]));
    if with_statements && !cost.sql.is_empty() {
        page.heading("Statements that read rows");
        cost.sql.iter().for_each(|sql| page.statement(sql));
    }
}

fn fetch(fetch: Fetch) -> Notice {
    let access = match fetch.access {
        Access::Index => "use an index",
        Access::Scan => "scan a whole table",
    };
    let sized = |verb, bytes: Option<u64>| match bytes? {
        0 => Some(format!("{verb} nothing")),
        bytes => Some(format!("{verb} about {}", words::bytes(bytes))),
    };
    let steps = [
        Some(access.to_owned()),
        sized("read", fetch.bytes_scanned),
        sized("return", fetch.bytes_returned),
    ];
    let steps = words::list(&steps.into_iter().flatten().collect::<Vec<_>>());
    Notice::new(Tone::Faint, "fetch", format!("Getting the matching rows would {steps}."))
}

/// A brief has no lesser lines.
fn in_one_line(expectation: &Expectation) -> Notice {
    let Expectation { expected, found, outcome, .. } = expectation;
    Notice::new(*outcome, outcome.as_str(), format!("{expected}; found: {found}"))
}

fn with_its_values(finding: &Finding) -> Notice {
    let mut notice = Notice::from(finding);
    if let Some((name, values)) = finding.nearest.as_ref().map(phrase::nearest) {
        notice.text += &format!(" The {name} seen: {values}.");
    }
    notice
}

fn branch_title(position: usize, branch: &Report) -> String {
    let name = branch.label.as_ref().unwrap_or(&branch.source.relation);
    format!("Branch {}: {}", position + 1, words::shorten(name, LONGEST_TITLE))
}

fn brief(report: &Report) -> String {
    let (findings, remark) = summary::main_findings(report);
    let mut notices: Vec<_> = findings.into_iter().map(with_its_values).chain(remark).collect();
    notices.extend(summary::of_report(report, Format::Brief));
    notices.extend(pairs::strongest_correlation(report));
    notices
        .extend(report.audited.iter().map(|of| Notice::new(Tone::Plain, "pool", &of.pool_reason)));
    let behind = report.audited.iter().flat_map(|audited| &audited.rows_behind);
    notices.extend(behind.map(|behind| {
        let (kept, all) = (words::count(behind.joint), words::rows(behind.pool));
        let text = format!("The groups hold {kept} of {all} of {}.", behind.tables.join(" with "));
        Notice::new(Tone::Plain, "behind", text)
    }));
    notices.extend(report.trust.iter().flat_map(trust::in_brief));
    notices.extend(report.expectations.iter().map(in_one_line));
    let branches = report.branches.iter().enumerate().map(|(position, branch)| {
        format!("\n{}\n{}", words::plain(&branch_title(position, branch)), brief(branch))
    });
    [summary::brief(notices)].into_iter().chain(branches).collect()
}
