//! The audits of many statements, for people, programs and CI systems.

use serde::Serialize;

use super::{Format, Notice, Page, Style, Tone, change, json, name};
use crate::formats::ci::{self, Case, Status, Suite};
use crate::model::{AuditEntry, Audits, Error, Finding, Level, Plan, Report, Verdict, words};

/// A statement's entry in the JSON: where it stands, and then its report's keys.
#[derive(Serialize)]
struct Entry<'a> {
    file: Option<&'a str>,
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    inlined: &'a [String],
    opening: &'a str,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Error>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finding_lines: Option<&'a [usize]>,
    #[serde(flatten)]
    report: Option<&'a Report>,
    #[serde(flatten)]
    plan: Option<&'a Plan>,
}

impl Audits {
    /// The results as text that ends in a newline. The JSON is a list with an entry a statement.
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => {
                json(&self.entries.iter().map(|one| self.entry(one)).collect::<Vec<_>>())
            }
            Format::Brief => self.brief(),
            Format::Html => self.page(format).render(format, style),
            _ => self.in_full(format, style) + &self.page(format).render(format, style),
        }
    }

    /// JUnit XML, with a suite for each file and a case for each statement, or each of its faults.
    pub fn to_junit(&self) -> String {
        ci::junit(&self.suites())
    }

    /// Workflow commands that make GitHub Actions annotate the lines of the faults.
    pub fn to_github(&self) -> String {
        ci::github(&self.suites()) + &self.summary() + "\n"
    }

    fn entry<'a>(&self, entry: &'a AuditEntry) -> Entry<'a> {
        let plain = Entry {
            file: entry.file.as_deref(),
            line: entry.line,
            model: entry.model.as_deref(),
            inlined: &entry.inlined,
            opening: &entry.opening,
            outcome: if self.fails(entry) { "fail" } else { "pass" },
            reason: None,
            error: None,
            finding_lines: None,
            report: None,
            plan: None,
        };
        match &entry.verdict {
            Verdict::Report(report) => {
                Entry { finding_lines: Some(&entry.lines), report: Some(report), ..plain }
            }
            Verdict::Plan(plan) => Entry { outcome: "planned", plan: Some(plan), ..plain },
            Verdict::Skipped(reason) => Entry { outcome: "skipped", reason: Some(reason), ..plain },
            Verdict::Failed(error) => Entry { outcome: "error", error: Some(error), ..plain },
        }
    }

    fn files(&self) -> impl Iterator<Item = &[AuditEntry]> {
        self.entries.chunk_by(|a, b| a.file == b.file)
    }

    /// Each plan, and each report if they are wanted too.
    fn in_full(&self, format: Format, style: Style) -> String {
        let full = |entry: &AuditEntry| {
            let text = match &entry.verdict {
                Verdict::Report(report) if style.verbose => report.render(format, style),
                Verdict::Plan(plan) => plan.render(format, style),
                _ => return None,
            };
            let mut title = Page::default();
            title.heading(entry.place(entry.line));
            Some(format!("{}\n{text}\n", title.render(format, style)))
        };
        self.entries.iter().filter_map(full).collect()
    }

    fn page(&self, format: Format) -> Page {
        let mut page = Page::titled_as_html("Audits", format);
        page.notices(self.entries.iter().flat_map(|entry| self.notices(entry)));
        let is_bad = self.has_failed() || self.errors().next().is_some();
        page.text(if is_bad { Tone::Bad } else { Tone::Plain }, self.summary());
        page
    }

    fn notices(&self, entry: &AuditEntry) -> Vec<Notice> {
        let start = format!("{}: {}", entry.place(entry.line), entry.title());
        let report = match &entry.verdict {
            Verdict::Report(report) => report,
            Verdict::Plan(_) => return vec![Notice::new(Tone::Plain, "planned", start)],
            Verdict::Skipped(reason) => {
                return vec![Notice::new(Tone::Faint, "skipped", start).detail("why", reason)];
            }
            Verdict::Failed(error) => {
                let text = format!("{}: {error}", entry.place(entry.error_line()));
                return vec![Notice::new(Tone::Bad, "not audited", text).help(&error.help)];
            }
        };
        let tone = report.trust.as_ref().map_or(Tone::Plain, |trust| trust.action.level.into());
        let own = Notice::new(tone, "audited", start)
            .detail("result", &result(report))
            .detail("not built, so read from their SQL", &words::list(&entry.inlined));
        let faults = self.faults(entry).map(|(finding, line)| {
            let text = format!("{}: {}", entry.place(line), stated(finding));
            Notice::new(finding.level, finding.level.as_str(), text).help(&finding.help)
        });
        [own]
            .into_iter()
            .chain(faults)
            .chain(report.silenced.iter().map(change::silenced))
            .collect()
    }

    /// A line for each fault, as compilers write them, and the summary.
    fn brief(&self) -> String {
        let mut lines = Vec::new();
        for entry in &self.entries {
            if let Verdict::Failed(error) = &entry.verdict {
                lines.push(format!("{}: not audited: {error}", entry.place(entry.error_line())));
            }
            lines.extend(self.faults(entry).map(|(finding, line)| {
                format!("{}: {}: {}", entry.place(line), finding.level.as_str(), stated(finding))
            }));
        }
        lines.push(self.summary());
        lines.iter().map(|line| words::plain(line) + "\n").collect()
    }

    /// The findings that a list has room for.
    fn faults<'a>(&'a self, entry: &'a AuditEntry) -> impl Iterator<Item = (&'a Finding, usize)> {
        entry
            .findings()
            .filter(|(finding, _)| finding.level > Level::Note || self.is_grave(finding))
    }

    /// "Audited 3 statements: 1 error and 2 warnings. Skipped 4."
    fn summary(&self) -> String {
        let findings = || self.reports().flat_map(|report| &report.findings);
        let level =
            |level: Level| (findings().filter(|one| one.level == level).count(), level.as_str());
        let silenced =
            (self.reports().map(|report| report.silenced.len()).sum(), "silenced finding");
        let found = [level(Level::Error), level(Level::Warning), silenced].into_iter();
        let found: Vec<_> = found
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| words::plural(count as u64, noun))
            .collect();
        let (audited, planned, broken) =
            (self.reports().count(), self.plans().count(), self.errors().count());
        let mut summary = match (planned, words::plural((audited + planned) as u64, "statement")) {
            (1.., all) => format!("Planned {all}."),
            (0, _) if audited == 0 => "Audited no statement.".to_owned(),
            (0, all) if found.is_empty() => format!("Audited {all}, with no error or warning."),
            (0, all) => format!("Audited {all}: {}.", words::list(&found)),
        };
        let failed = self.entries.iter().filter(|entry| self.fails(entry)).count();
        let skipped = self.len() - audited - planned - broken;
        for (count, what) in
            [(failed, "failed"), (skipped, "skipped"), (broken, "could not be audited")]
        {
            summary.extend((count > 0).then(|| format!(" {} {what}.", words::whole(count as u64))));
        }
        summary
    }

    fn suites(&self) -> Vec<Suite> {
        let suite = |entries: &[AuditEntry]| {
            let file = entries.first().and_then(|entry| entry.file.clone());
            let reports = entries.iter().filter_map(AuditEntry::report);
            Suite {
                name: file.clone().unwrap_or_else(|| "sql".to_owned()),
                file,
                milliseconds: reports.map(|report| report.cost.milliseconds).sum(),
                cases: entries.iter().flat_map(|entry| self.cases(entry)).collect(),
            }
        };
        self.files().map(suite).collect()
    }

    fn cases(&self, entry: &AuditEntry) -> Vec<Case> {
        let case = |status, line, title: &str, message: String, help: &str| Case {
            name: format!("line {line}: {}", entry.title()),
            line,
            status,
            title: title.to_owned(),
            details: format!("{message} {help}"),
            message,
        };
        let whole = |status, message: String| vec![case(status, entry.line, "", message, "")];
        let fault = |(finding, line): (&Finding, usize)| {
            // With no threshold, an error must still not look like a pass.
            let fails = self.is_grave(finding) || finding.level == Level::Error;
            let (status, code) =
                (if fails { Status::Fail } else { Status::Warning }, finding.code.as_str());
            let case = case(status, line, code, finding.message.clone(), &finding.help);
            Case { name: format!("{} [{code}]", case.name), ..case }
        };
        match &entry.verdict {
            Verdict::Report(_) if self.faults(entry).next().is_some() => {
                self.faults(entry).map(fault).collect()
            }
            Verdict::Report(report) => whole(Status::Pass, result(report)),
            Verdict::Plan(_) => whole(Status::Skipped, "It was only planned.".to_owned()),
            Verdict::Skipped(reason) => whole(Status::Skipped, reason.clone()),
            Verdict::Failed(error) => {
                vec![case(
                    Status::Error,
                    entry.error_line(),
                    "Not audited",
                    error.message.clone(),
                    &error.help,
                )]
            }
        }
    }
}

impl AuditEntry {
    fn title(&self) -> &str {
        self.model.as_ref().unwrap_or(&self.opening)
    }

    fn error_line(&self) -> usize {
        self.lines.first().copied().unwrap_or(self.line)
    }
}

fn stated(finding: &Finding) -> String {
    format!("{} [{}]", finding.message, finding.code.as_str())
}

/// "would delete 10 rows; execute-with-monitoring".
fn result(report: &Report) -> String {
    let kept = report
        .delivered
        .map(|rows| format!("keeps {} of {}", words::count(rows), words::rows(report.pool)));
    let action = report.trust.as_ref().map(|trust| name(trust.action.level));
    change::in_short(report).or(kept).into_iter().chain(action).collect::<Vec<_>>().join("; ")
}
