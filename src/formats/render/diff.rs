//! What moved between two reports, for a reader.

use super::{Cell, Column, Format, Notice, Page, Style, Table, Tone, json};
use crate::formats::phrase;
use crate::formats::rounding::side_by_side;
use crate::model::{Compared, Diff, Finding, Movement, Side, Subject, words};

impl Diff {
    /// The comparison as text that ends in a newline.
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => json(self),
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
    /// Before and after, rounded for a reader.
    fn shown(&self) -> [Side; 2] {
        let [before, after] = side_by_side([self.before.span, self.after.span]);
        [Side { span: before, ..self.before }, Side { span: after, ..self.after }]
    }

    fn cells(&self) -> [Cell; 4] {
        let [before, after] = self.shown().map(|Side { span, rows }| {
            let [value, low, high] = [span.value, span.low, span.high].map(phrase::percentage);
            match (self.figure, rows) {
                (Subject::Pool, Some(rows)) => Cell::figure(rows),
                _ if span.is_point() => {
                    Cell::from(value).note(rows.map(words::rows).unwrap_or_default())
                }
                _ => Cell::new(Tone::Approximated, format!("~{value}"))
                    .note(format!("{low} to {high}")),
            }
        });
        [
            self.description.as_str().into(),
            before,
            after,
            Cell::new(self.verdict, phrase::change(self.change)),
        ]
    }

    fn line(&self) -> String {
        let [before, after] = self.shown().map(|Side { span, rows }| match (self.figure, rows) {
            (Subject::Pool, Some(rows)) => words::rows(rows),
            _ if span.is_point() => phrase::percentage(span.value),
            _ if span.low == 0.0 => format!("at most {}", phrase::percentage(span.high)),
            _ => format!("about {}", phrase::percentage(span.value)),
        });
        let name = words::shorten(&self.description, LONGEST_NAME);
        format!("{name} moved from {before} to {after} ({}).", phrase::change(self.change))
    }
}
