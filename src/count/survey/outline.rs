//! What a survey would do, for a dry run.

use super::steps::Survey;
use crate::count::plan::{Ladder, Purpose, Step};
use crate::engine::probe::Reach;
use crate::model::set::Set;
use crate::model::{Method, Plan, PlanStep, Result, Strategy, words};

impl Survey<'_> {
    pub(super) async fn outline(mut self) -> Result<Plan> {
        let (subject, forecast) = (self.subject.clone(), self.forecast().clone());
        let mut ladder = Ladder::new(&subject, &forecast, self.options);
        let answers = self.answers();
        let open = self.open(&answers, None);
        let now = self.situation(&answers, &open, true);
        let (pool, left) = (answers.pool(), self.bytes_left() + self.engine.account().reserve());

        if ladder.may_need_a_walk(&now) {
            ladder.is_beside_a_walk = self.walker(self.focus()).await?.is_some();
        }
        let first = self.next(&mut ladder, &now).await?;
        if ladder.is_beside_a_walk {
            let walk = PlanStep {
                method: Method::Sample,
                description: "Sample pages of the tables, and follow their keys to the others"
                    .to_owned(),
                statement: None,
                max_bytes: Some(left),
            };
            let steps = first.iter().map(|scan| self.describe(scan)).chain([walk]).collect();
            return Ok(Plan {
                source: self.subject.source.clone(),
                pool,
                steps,
                max_bytes: Some(left),
            });
        }
        let mut steps =
            vec![first.as_ref().map_or_else(from_statistics, |step| self.describe(step))];
        let mut max_bytes = steps[0].max_bytes;
        let may_be_stopped = |step: &Step| step.bytes.is_some() && step.bytes == max_bytes;
        if first
            .as_ref()
            .is_some_and(|step| matches!(step.reach, Reach::Whole) && may_be_stopped(step))
        {
            // A sample then takes what is left.
            max_bytes = Some(left);
        }
        if let Some(first) =
            first.filter(|step| !matches!(step.reach, Reach::Whole | Reach::Stretch(_)))
        {
            if self.options.strategy == Strategy::Auto {
                steps.extend(self.by_index(&first).await?);
            }
            steps.extend(self.subject.frame.map(|_| PlanStep {
                method: Method::Sample,
                description:
                    "Sample more places for the figures that are still too wide".to_owned(),
                statement: None,
                max_bytes: Some(left.saturating_sub(max_bytes.unwrap_or(0))),
            }));
            max_bytes = Some(left);
        }
        Ok(Plan { source: self.subject.source.clone(), pool, steps, max_bytes })
    }

    /// The paths that a later step may take, if the first look finds their rows few.
    async fn by_index(&mut self, first: &Step) -> Result<Vec<PlanStep>> {
        let mut steps = Vec::new();
        let indexed = first.tested & self.forecast().those(|outlook| outlook.indexed);
        for given in (indexed - first.reach.given()).iter().map(Set::of) {
            let left = self.bytes_left();
            let method = match self.path(given).await? {
                Some(path) if path.entry_bytes.is_some() => Method::Index,
                Some(path) if path.fixed_bytes <= left => Method::Scan,
                _ => continue,
            };
            let step = Step {
                reach: Reach::Through(given),
                bytes: Some(left),
                purpose: Purpose::Census(method),
                ..first.clone()
            };
            let step = self.describe(&step);
            steps.push(PlanStep {
                description: format!("{}, if they are few", step.description),
                ..step
            });
        }
        Ok(steps)
    }

    fn describe(&self, step: &Step) -> PlanStep {
        let (size, pass) = (self.subject.size.bytes, self.pass_bytes());
        let (method, description, pages) = match (&step.reach, &step.purpose) {
            (Reach::Units(picks), purpose) => {
                let pages = self.subject.frame.map(|frame| frame.bytes(picks.units.len() as u64));
                let description = match purpose {
                    Purpose::Pilot => "Test a few rows, to learn what one costs".to_owned(),
                    _ => format!(
                        "Sample {} spread over the table",
                        words::plural(picks.units.len() as u64, "place")
                    ),
                };
                (Method::Sample, description, pages.filter(|_| self.reads_only_pages(step.tested)))
            }
            (Reach::Through(given), Purpose::Census(method)) => {
                let texts: Vec<_> = self
                    .expressions()
                    .among(*given)
                    .map(|(_, sql)| format!("`{}`", sql.text()))
                    .collect();
                let rows = if texts.is_empty() {
                    "of the pool".to_owned()
                } else {
                    format!("that meet {}", words::list(&texts))
                };
                (*method, format!("Count the rows {rows}"), None)
            }
            (Reach::Stretch(_), _) => {
                (Method::Scan, "Count every row, in short statements".to_owned(), pass)
            }
            _ if size.zip(step.bytes).is_some_and(|(size, most)| size <= most)
                || step.bytes.is_none() =>
            {
                (Method::Scan, "Count every row in one pass".to_owned(), pass)
            }
            _ => (
                Method::Scan,
                "Count rows from the start, until the budget is spent".to_owned(),
                None,
            ),
        };
        let statement = self.engine.statement(&self.subject, &self.probe(step));
        PlanStep {
            method,
            description,
            statement,
            max_bytes: pages.into_iter().chain(step.bytes).min(),
        }
    }
}

fn from_statistics() -> PlanStep {
    let description = "Take every figure from statistics, and read no rows".to_owned();
    PlanStep { method: Method::Planner, description, statement: None, max_bytes: Some(0) }
}
