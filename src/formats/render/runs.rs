//! Recorded runs and their trend, for a reader.

use super::{Cell, Column, Format, Page, Style, Table, Tone, json};
use crate::formats::phrase;
use crate::model::{RecordedRun, Runs, Trend, TrendStep, words};

impl Runs {
    /// The list as text that ends in a newline. The JSON is an array of [`RecordedRun`].
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => json(&self.runs),
            Format::Brief if !self.runs.is_empty() => {
                self.runs.iter().map(|run| words::plain(&run.sentence()) + "\n").collect()
            }
            _ => self.page(format).render(format, style),
        }
    }

    fn page(&self, format: Format) -> Page {
        let mut table = Table::new([
            Column::number("Run"),
            Column::label("Time (UTC)"),
            Column::text("Request"),
            Column::number("Joint"),
            Column::number("Fidelity"),
            Column::label("Check"),
        ]);
        for run in &self.runs {
            table.row([
                run.id.to_string().into(),
                run.minute().into(),
                Cell::from(run.title()).note(words::shorten(&run.summary, SHOWN)),
                run.joint.map_or(words::UNKNOWN.into(), Cell::figure),
                run.fidelity_score.map_or(words::UNKNOWN.to_owned(), words::whole_percent).into(),
                run.outcome.map(|it| Cell::new(it, it.as_str())).unwrap_or_default(),
            ]);
        }
        let mut page = Page::titled_as_html("Recorded runs", format);
        page.table(table);
        if self.runs.is_empty() {
            page.text(Tone::Plain, "No runs match. A run is kept only when it is given --record.");
        }
        page
    }
}

/// The columns of a title or a summary that a listing shows.
const SHOWN: usize = 48;

impl RecordedRun {
    fn title(&self) -> String {
        words::shorten(self.label.as_ref().unwrap_or(&self.relation), SHOWN)
    }

    /// "2026-03-01 09:30".
    fn minute(&self) -> String {
        self.time.chars().take("YYYY-MM-DD HH:MM".len()).collect::<String>().replace('T', " ")
    }

    fn joint_in_words(&self) -> String {
        self.joint.map_or("no joint count".to_owned(), phrase::rows)
    }

    fn sentence(&self) -> String {
        let joint = self.joint_in_words();
        let outcome = self.outcome.map(|it| format!(", {}", it.as_str())).unwrap_or_default();
        format!("Run {}, {} UTC, {}: {joint}{outcome}.", self.id, self.minute(), self.title())
    }
}

impl Trend {
    /// The trend as text that ends in a newline. The JSON is an array of runs, each with a `ratio`
    /// and a `verdict`.
    pub fn render(&self, format: Format, style: Style) -> String {
        match (format, self.steps.last()) {
            (Format::Json, _) => json(&self.steps),
            (_, None) => Runs::default().render(format, style),
            (Format::Brief, _) => self.steps.iter().map(TrendStep::line).collect(),
            (_, Some(latest)) => self.page(&latest.run).render(format, style),
        }
    }

    fn page(&self, latest: &RecordedRun) -> Page {
        let mut table = Table::new([
            Column::number("Run"),
            Column::label("Time (UTC)"),
            Column::number("Pool"),
            Column::number("Joint"),
            Column::text("Change"),
        ]);
        for step in &self.steps {
            let TrendStep { run, verdict, .. } = step;
            table.row([
                run.id.to_string().into(),
                run.minute().into(),
                Cell::figure(run.pool),
                run.joint.map_or(words::UNKNOWN.into(), Cell::figure),
                verdict.map(|verdict| Cell::new(verdict, step.in_words())).unwrap_or_default(),
            ]);
        }
        // A file's name says enough, where its whole path would fill the line.
        let database = latest.database.rsplit(std::path::is_separator).next().unwrap_or_default();
        let title = format!("{} in {database}", latest.title());
        let mut page = Page::new(title, &latest.summary);
        page.table(table);
        page
    }
}

impl TrendStep {
    fn in_words(&self) -> String {
        self.change.map_or("nothing to compare with".to_owned(), phrase::change)
    }

    fn line(&self) -> String {
        let joint = self.run.joint_in_words();
        format!("Run {}, {} UTC: {joint}, {}.\n", self.run.id, self.run.minute(), self.in_words())
    }
}
