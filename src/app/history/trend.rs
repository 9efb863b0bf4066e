//! One request's joint count from run to run.

use serde::Serialize;

use super::{RecordedRun, Runs};
use crate::analysis::check::{Change, Movement, Observed, phrase};
use crate::formats::render::{self, Cell, Column, Format, Page, Style, Table};
use crate::model::words;

/// The runs of one request, the oldest first, each compared with the one before it.
#[derive(Debug, Clone)]
pub struct Trend {
    steps: Vec<Step>,
}

#[derive(Debug, Clone, Serialize)]
struct Step {
    #[serde(flatten)]
    run: RecordedRun,
    /// The joint count over the one before.
    ratio: Option<f64>,
    verdict: Option<Movement>,
    #[serde(skip)]
    in_words: String,
}

impl Trend {
    /// The trend of runs that [`RunFilter::same_request_as`](super::RunFilter::same_request_as)
    /// selected.
    pub fn new(runs: Runs) -> Self {
        let mut last: Option<Observed> = None;
        let step = |run: RecordedRun| {
            let now = run.joint.map(Observed::count);
            let change = last.zip(now).map(|(before, now)| Change::between(before, now));
            last = now.or(last);
            Step {
                run,
                ratio: change.map(|change| change.ratio.value),
                verdict: change.map(|change| change.movement),
                in_words: change.map_or("nothing to compare with".to_owned(), phrase::change),
            }
        };
        Self { steps: runs.runs.into_iter().rev().map(step).collect() }
    }

    /// The trend as text that ends in a newline. The JSON is an array of runs, each with a `ratio`
    /// and a `verdict`.
    pub fn render(&self, format: Format, style: Style) -> String {
        match (format, self.steps.last()) {
            (Format::Json, _) => render::json(&self.steps),
            (_, None) => Runs::default().render(format, style),
            (Format::Brief, _) => self.steps.iter().map(Step::line).collect(),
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
            let Step { run, verdict, .. } = step;
            table.row([
                run.id.to_string().into(),
                run.minute().into(),
                Cell::figure(run.pool),
                run.joint.map_or(words::UNKNOWN.into(), Cell::figure),
                verdict.map(|verdict| Cell::new(verdict, &step.in_words)).unwrap_or_default(),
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

impl Step {
    fn line(&self) -> String {
        let joint = self.run.joint_in_words();
        format!("Run {}, {} UTC: {joint}, {}.\n", self.run.id, self.run.minute(), self.in_words)
    }
}
