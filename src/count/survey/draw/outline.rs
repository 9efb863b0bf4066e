//! What a draw would do, for a dry run.

use super::{ATTEMPT_SHARE, Draw, Run, Survey, step};
use crate::count::plan::Ladder;
use crate::engine::probe::{Lottery, Probe, Reach};
use crate::model::{Method, Plan, PlanStep, Result, Strategy, words};

impl Run<'_> {
    /// What `draw` would do, in steps whose descriptions start with `task`. Reads no rows.
    pub(crate) async fn plan_draw(&mut self, draw: &Draw, task: &str) -> Result<Plan> {
        let (lottery, question) = (draw.lottery(self.options.seed), draw.question());
        let mut survey = Survey::prepare(self, &draw.subject, &question).await?;
        survey.refuse_failures()?;
        let ways = survey.ways_to_draw(&lottery).await?;
        let max_bytes = match ways.as_slice() {
            [] => Some(0),
            [only] if only.method == Method::Scan => only.max_bytes,
            _ => Some(survey.bytes_left()),
        };
        let mut steps = ways;
        for (position, step) in steps.iter_mut().enumerate() {
            let lead = if position == 0 { task } else { "Or else draw them" };
            step.description = format!("{lead}, {}", step.description);
        }
        if steps.is_empty() {
            let description = "Draw nothing: the budget allows no fair draw".to_owned();
            steps.push(PlanStep {
                method: Method::Planner,
                description,
                statement: None,
                max_bytes,
            });
        }
        Ok(Plan {
            source: draw.subject.source.clone(),
            pool: survey.answers().pool(),
            steps,
            max_bytes,
        })
    }
}

impl Survey<'_> {
    /// The attempts, in the order in which a draw makes them.
    async fn ways_to_draw(&mut self, lottery: &Lottery<'_>) -> Result<Vec<PlanStep>> {
        let left = Some(self.bytes_left());
        if self.options.strategy == Strategy::Exact {
            let mut ladder = Ladder::new(&self.subject, self.forecast(), self.options);
            let reach = self.next_stretch(&mut ladder).map_or(Reach::Whole, |step| step.reach);
            let way = self.way(Method::Scan, "in an exact pass", reach, None, lottery);
            return Ok(vec![PlanStep { max_bytes: self.subject.size.bytes, ..way }]);
        }
        let mut ways = Vec::new();
        if !self.must_sample() {
            if self.scan_bytes().is_some() {
                return Ok(vec![self.way(
                    Method::Scan,
                    "in one pass",
                    Reach::Whole,
                    left,
                    lottery,
                )]);
            }
            let bytes = self.share_of_bytes(ATTEMPT_SHARE);
            for given in self.ways_to(lottery.among) {
                let (method, how) = match self.path(given).await? {
                    Some(path) if path.entry_bytes.is_some() => {
                        (Method::Index, "through an index, if it leads to few pages")
                    }
                    Some(path) if path.fixed_bytes <= bytes => {
                        (Method::Scan, "from the part of the table that can hold them")
                    }
                    _ => continue,
                };
                ways.push(self.way(method, how, Reach::Through(given), Some(bytes), lottery));
            }
        }
        if self.walker(lottery.among).await?.is_some() {
            let description = "by following keys from random pages".to_owned();
            ways.push(PlanStep {
                method: Method::Sample,
                description,
                statement: None,
                max_bytes: left,
            });
        }
        if self.may_scan_blind() {
            let how = "in one pass, if that ends within the budget";
            ways.push(self.way(Method::Scan, how, Reach::Whole, left, lottery));
        }
        if let Some(picks) = self.picks(0, lottery.seed) {
            let how =
                format!("at up to {}", words::plural(picks.units.len() as u64, "random place"));
            ways.push(self.way(Method::Sample, &how, Reach::Units(picks), left, lottery));
        }
        Ok(ways)
    }

    fn way(
        &self,
        method: Method,
        how: &str,
        reach: Reach,
        max_bytes: Option<u64>,
        lottery: &Lottery<'_>,
    ) -> PlanStep {
        let lottery = self.funded(lottery, &reach, max_bytes);
        let probe = self.probe(&step(reach, self.live(), max_bytes));
        let statement =
            self.engine.statement(&self.subject, &Probe { lottery: Some(&lottery), ..probe });
        PlanStep { method, description: how.to_owned(), statement, max_bytes }
    }
}
