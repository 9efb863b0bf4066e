//! What moved between two reports, apart from what is within noise.

use serde::Serialize;

use crate::analysis::check::{
    Change, Movement, Observed, Span, counterparts, phrase, same_joint, side_by_side,
};
use crate::formats::render::{self, Cell, Column, Format, Notice, Page, Style, Table, Tone};
use crate::model::{Figure, Finding, Report, Source, words};

/// A comparison of two reports. It tells a move from noise as a [`Baseline`](crate::analysis::check::Baseline) does.
#[derive(Debug, Clone, Serialize)]
pub struct Diff {
    before: Source,
    after: Source,
    changes: Vec<Compared>,
    /// The descriptions of the constraints that only one of the two has.
    constraints_added: Vec<String>,
    constraints_removed: Vec<String>,
    findings_added: Vec<Finding>,
    findings_removed: Vec<Finding>,
}

#[derive(Debug, Clone, Serialize)]
struct Compared {
    figure: Quantity,
    description: String,
    verdict: Movement,
    /// Null in JSON for a rise from zero.
    ratio: f64,
    before: Side,
    after: Side,
    #[serde(skip)]
    in_words: String,
}

/// What is compared: the pool by its size, and constraints and the joint by their rates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Quantity {
    Pool,
    Constraint,
    Joint,
    Fidelity,
}

#[derive(Debug, Clone, Copy, Serialize)]
struct Side {
    #[serde(flatten)]
    span: Span,
    rows: Option<Figure>,
}

impl Diff {
    /// Compares two reports. Constraints are matched by their SQL, or else by their descriptions.
    pub fn between(before: &Report, after: &Report) -> Self {
        let matched = counterparts(after, before);
        let mut changes = Vec::new();
        let mut compare = |figure, description: &str, a: Option<Observed>, b: Option<Observed>| {
            changes.extend(a.zip(b).map(|(a, b)| Compared::new(figure, description, a, b)));
        };

        let pool = |report: &Report| Some(Observed::count(report.pool));
        compare(Quantity::Pool, "Pool", pool(before), pool(after));
        for (constraint, earlier) in after.constraints.iter().zip(&matched) {
            let earlier = earlier.and_then(|at| before.constraints.get(at));
            let was = earlier.and_then(|earlier| Observed::rate(earlier, before.pool));
            let is = Observed::rate(constraint, after.pool);
            compare(Quantity::Constraint, &constraint.description, was, is);
        }
        let joint = Observed::joint_rate;
        let same = same_joint(after, before, &matched);
        let name = if same { "Joint" } else { "Joint, of other constraints" };
        compare(Quantity::Joint, name, joint(before), joint(after));
        let fidelity = Observed::fidelity;
        compare(Quantity::Fidelity, "Fidelity", fidelity(before), fidelity(after));

        let added = after.constraints.iter().zip(&matched).filter(|(_, at)| at.is_none());
        let removed = before.constraints.iter().enumerate();
        let removed = removed.filter(|(at, _)| !matched.contains(&Some(*at)));
        Self {
            before: before.source.clone(),
            after: after.source.clone(),
            changes,
            constraints_added: added.map(|(it, _)| it.description.clone()).collect(),
            constraints_removed: removed.map(|(_, it)| it.description.clone()).collect(),
            findings_added: findings_only_in(after, before),
            findings_removed: findings_only_in(before, after),
        }
    }

    /// The comparison as text that ends in a newline.
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => render::json(self),
            Format::Brief => self.brief(),
            _ => self.page(format).render(format, style),
        }
    }

    fn with_verdict(&self, verdict: Movement) -> impl Iterator<Item = &Compared> {
        self.changes.iter().filter(move |change| change.verdict == verdict)
    }

    fn page(&self, format: Format) -> Page {
        let mut page = Page::titled_as_html("What moved", format);
        page.notices([("before", &self.before), ("after", &self.after)].map(|(side, source)| {
            let relation = words::shorten(&source.relation, LONGEST_NAME);
            let text = format!("{relation} in {}, {}", source.database, source.time);
            Notice::new(Tone::Faint, side, text)
        }));
        if self.with_verdict(Movement::Moved).next().is_none() {
            page.text(Tone::Good, NOTHING_MOVED);
        }
        for (verdict, heading) in [
            (Movement::Moved, "Moved"),
            (Movement::WithinNoise, "Within noise"),
            (Movement::Same, "Unchanged"),
            (Movement::Unknown, "Unknown, as a run took no sample"),
        ] {
            if self.with_verdict(verdict).next().is_none() {
                continue;
            }
            page.heading(heading);
            let numbers = ["Before", "After"].into_iter();
            let numbers = numbers.chain((verdict == Movement::Moved).then_some("Change"));
            let columns = [Column::text("Figure")].into_iter().chain(numbers.map(Column::number));
            let mut table = Table::new(columns);
            self.with_verdict(verdict).for_each(|change| table.row(change.cells()));
            page.table(table);
        }
        page.notices(self.others().map(|(label, text)| Notice::new(Tone::Note, label, text)));
        page
    }

    /// The differences that are not numbers.
    fn others(&self) -> impl Iterator<Item = (&'static str, String)> {
        let constraint = |it: &String| format!("constraint: {}", words::shorten(it, LONGEST_NAME));
        let finding = |it: &Finding| format!("finding: {} [{}]", it.message, it.code.as_str());
        let added = self.constraints_added.iter().map(constraint);
        let added = added.chain(self.findings_added.iter().map(finding));
        let removed = self.constraints_removed.iter().map(constraint);
        let removed = removed.chain(self.findings_removed.iter().map(finding));
        added.map(|text| ("new", text)).chain(removed.map(|text| ("gone", text)))
    }

    fn brief(&self) -> String {
        let mut lines: Vec<String> =
            self.with_verdict(Movement::Moved).map(Compared::line).collect();
        if lines.is_empty() {
            lines.push(NOTHING_MOVED.to_owned());
        }
        let unknown = self.with_verdict(Movement::Unknown).count() as u64;
        if unknown > 0 {
            let figures = words::plural(unknown, "figure");
            lines.push(format!("{figures} can't be compared, as a run took no sample."));
        }
        lines.extend(self.others().map(|(label, text)| format!("{label} {text}")));
        lines.iter().map(|line| words::plain(line) + "\n").collect()
    }
}

const NOTHING_MOVED: &str = "No figure is known to have changed.";

/// Enough of a description or a SELECT to know it by.
const LONGEST_NAME: usize = 80;

impl Compared {
    fn new(figure: Quantity, description: &str, before: Observed, after: Observed) -> Self {
        let side = |Observed { span, rows, .. }: Observed| Side { span, rows };
        let change = Change::between(before, after);
        Self {
            figure,
            description: description.to_owned(),
            verdict: change.movement,
            ratio: change.ratio.value,
            before: side(before),
            after: side(after),
            in_words: phrase::change(change),
        }
    }

    /// Before and after, rounded for a reader.
    fn shown(&self) -> [Side; 2] {
        let [before, after] = side_by_side([self.before.span, self.after.span]);
        [Side { span: before, ..self.before }, Side { span: after, ..self.after }]
    }

    fn cells(&self) -> [Cell; 4] {
        let [before, after] = self.shown().map(|Side { span, rows }| {
            let [value, low, high] = [span.value, span.low, span.high].map(phrase::percentage);
            match (self.figure, rows) {
                (Quantity::Pool, Some(rows)) => Cell::figure(rows),
                _ if span.is_point() => {
                    Cell::from(value).note(rows.map(words::rows).unwrap_or_default())
                }
                _ => Cell::new(Tone::Approximated, format!("~{value}"))
                    .note(format!("{low} to {high}")),
            }
        });
        [self.description.as_str().into(), before, after, Cell::new(self.verdict, &self.in_words)]
    }

    fn line(&self) -> String {
        let [before, after] = self.shown().map(|Side { span, rows }| match (self.figure, rows) {
            (Quantity::Pool, Some(rows)) => words::rows(rows),
            _ if span.is_point() => phrase::percentage(span.value),
            _ if span.low == 0.0 => format!("at most {}", phrase::percentage(span.high)),
            _ => format!("about {}", phrase::percentage(span.value)),
        });
        let name = words::shorten(&self.description, LONGEST_NAME);
        format!("{name} moved from {before} to {after} ({}).", self.in_words)
    }
}

/// The findings of `report` whose code `other` lacks for the same constraints.
fn findings_only_in(report: &Report, other: &Report) -> Vec<Finding> {
    let matched = counterparts(report, other);
    let is_shared = |finding: &Finding| {
        let there = |at: &usize| matched.get(*at).copied().flatten();
        other.findings.iter().any(|theirs| {
            let is_named =
                |at: &usize| there(at).is_some_and(|at| theirs.constraints.contains(&at));
            theirs.code == finding.code && finding.constraints.iter().all(is_named)
        })
    };
    report.findings.iter().filter(|finding| !is_shared(finding)).cloned().collect()
}
