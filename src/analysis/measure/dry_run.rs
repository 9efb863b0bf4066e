//! What a run would do, with all that findings and planning add to it.

use super::variants::Variants;
use super::{Extras, ask, setting};
use crate::count::survey::Run;
use crate::model::{Plan, Request, Result};

/// To plan a statement, a server may read each index's header and the way to its two ends.
const PLANNING_BYTES_PER_INDEX: u64 = 128 << 10;

/// What `measure_in` would do.
pub(crate) async fn plan_in(
    run: &mut Run<'_>,
    request: &Request,
    extras: &Extras<'_>,
) -> Result<Plan> {
    let (subject, layout, mut question) = ask(run, request, extras).await?;
    let (predicates, share) = (question.predicates.clone(), question.share);
    let setting = setting(run, &subject, &layout, &predicates);
    let twins = Variants::prepare(run, &subject, &setting, &mut question).await?;
    // What is kept back for twins may be read too.
    question.share = share;
    let mut plan = run.plan(&subject, &question).await?;
    let planning = PLANNING_BYTES_PER_INDEX * subject.indexes().len() as u64;
    plan.max_bytes = plan.max_bytes.map(|rows| {
        // A real run also reads what this one has, such as the catalog.
        let besides = run.cost().bytes_read + if rows > 0 { planning } else { 0 };
        rows.saturating_add(besides).min(rows.max(run.options().max_read))
    });
    Ok(twins.add_follow_up(plan, run.options()))
}
