//! What a draw would do, for a dry run.

use super::allowance::Allowance;
use super::measure::DRAW_SHARE;
use super::sample::prepare;
use super::sample_spec::SampleSpec;
use super::{Judge, Sampling};
use crate::analysis::inquiry;
use crate::count::survey::Connection;
use crate::model::{Options, Plan, Request, Result, Strategy, words};

pub(crate) async fn plan_sample(
    connection: &mut Connection,
    request: &Request,
    sampling: &Sampling,
    options: &Options,
) -> Result<Plan> {
    plan_draw(connection, request, sampling, options, "").await
}

pub(crate) async fn plan_with_judge(
    connection: &mut Connection,
    request: &Request,
    judge: &Judge,
    sampling: &Sampling,
    options: &Options,
) -> Result<Plan> {
    let questions = SampleSpec::to_judge(request)?.questions().len();
    judge.validate()?;
    let calls = sampling.checked_rows(options)? as u64 * (questions * judge.runs) as u64;
    let purpose = format!(" for up to {} of the judge", words::plural(calls, "call"));
    let for_draw = Allowance::of(options).left(DRAW_SHARE);
    let draw = plan_draw(connection, request, sampling, &for_draw, &purpose).await?;
    let counts = inquiry::plan(connection, request, options).await?;
    let budget = if options.strategy == Strategy::Exact { u64::MAX } else { options.max_read };
    let both = counts.max_bytes.zip(draw.max_bytes);
    let max_bytes = both.map(|(counts, draw)| counts.saturating_add(draw).min(budget));
    Ok(Plan { steps: [draw.steps, counts.steps].concat(), max_bytes, ..counts })
}

async fn plan_draw(
    connection: &mut Connection,
    request: &Request,
    sampling: &Sampling,
    options: &Options,
    purpose: &str,
) -> Result<Plan> {
    let (spec, wanted) = (SampleSpec::of(request)?, sampling.checked_rows(options)?);
    let rows = words::plural(wanted as u64, "random row");
    let among = sampling.among.unwrap_or_default().as_str();
    let task = format!("Draw {rows} from the {among}{purpose}");
    let mut run = connection.begin(options).await?;
    let outcome = async {
        let draw = prepare(&mut run, request, &spec, sampling, wanted).await?;
        run.plan_draw(&draw, &task).await
    }
    .await;
    run.finish(outcome).await
}
