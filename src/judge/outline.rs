//! What a draw would do, for a dry run.

use super::brief::Brief;
use super::measure::DRAW_SHARE;
use super::{Judge, Sampling};
use crate::{Database, Method, Options, Plan, PlanStep, Request, Result, Strategy, words};

impl Database {
    /// What [`Database::sample`] would do. It reads no rows.
    pub async fn plan_sample(
        &mut self,
        request: &Request,
        sampling: &Sampling,
        options: &Options,
    ) -> Result<Plan> {
        let plan = self.plan(request, options).await?;
        let draw = draw_step(&plan, sampling, options, 1.0)?;
        Ok(Plan { max_bytes: draw.max_bytes, steps: vec![draw], ..plan })
    }

    /// What [`Database::measure_with_judge`] would do. It reads no rows, and calls no judge.
    pub async fn plan_with_judge(
        &mut self,
        request: &Request,
        judge: &Judge,
        sampling: &Sampling,
        options: &Options,
    ) -> Result<Plan> {
        let questions = Brief::to_judge(request)?.questions().len();
        judge.validate()?;
        let mut plan = self.plan(request, options).await?;
        let mut draw = draw_step(&plan, sampling, options, DRAW_SHARE)?;
        let calls = sampling.checked_rows(options)? as u64 * (questions * judge.runs) as u64;
        draw.description += &format!(", for up to {} of the judge", words::plural(calls, "call"));
        let budget = if options.strategy == Strategy::Exact { u64::MAX } else { options.max_read };
        let both = plan.max_bytes.zip(draw.max_bytes);
        plan.max_bytes = both.map(|(counts, draw)| counts.saturating_add(draw).min(budget));
        plan.steps.insert(0, draw);
        Ok(plan)
    }
}

/// A draw that may spend this share of the budget, on the pool that `counts` is the plan for.
fn draw_step(
    counts: &Plan,
    sampling: &Sampling,
    options: &Options,
    share: f64,
) -> Result<PlanStep> {
    let rows = words::plural(sampling.checked_rows(options)? as u64, "random row");
    let among = sampling.among.unwrap_or_default().as_str();
    let (method, max_bytes) = match options.strategy {
        Strategy::Exact => (Method::Scan, counts.max_bytes),
        _ => (Method::Sample, Some((options.max_read as f64 * share) as u64)),
    };
    let description = format!("Draw {rows} from the {among}");
    Ok(PlanStep { method, description, statement: None, max_bytes })
}
