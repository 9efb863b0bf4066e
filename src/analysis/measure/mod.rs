//! A request becomes a question for the survey, and the answers become a report.

mod layout;
mod pairs;
mod report;
mod rescore;
mod variants;

pub(crate) use layout::Layout;
pub(crate) use report::require_rates;
pub(crate) use rescore::rescore;

use crate::analysis::findings::{self, Case, Setting, Test, Variant};
use crate::analysis::further::{self, Further, Scene};
use crate::count::follow_up::Counter;
use crate::count::survey::{Answers, OpenRelation, Question, Run};
use crate::model::set::Set;
use crate::model::{Error, ErrorCode, FindingCode, Plan, Report, Request, Result};
use crate::sql::{Predicate, Relation};
use variants::Variants;

/// How many of a caller's conditions join a request's survey. The rest wait for a follow-up.
const MOST_EXTRAS: usize = 16;

/// To plan a statement, a server may read each index's header and the way to its two ends.
const PLANNING_BYTES_PER_INDEX: u64 = 128 << 10;

/// Says after each look which sets still need evidence, given the report so far. None means stop.
pub(crate) type StoppingRule<'a> = &'a (dyn Fn(&Report, &Answers) -> Vec<Set> + Sync);

/// What a caller adds to a request's survey.
#[derive(Default)]
pub(crate) struct Extras<'a> {
    /// Counted in the same pass and to the same precision, but absent from the report.
    pub(crate) counter: Option<Counter>,
    /// The share of the bytes that are left which may be spent; all of them by default.
    pub(crate) share: Option<f64>,
    /// Replaces the rule that stops at the precision.
    pub(crate) until: Option<StoppingRule<'a>>,
}

/// A report, and what it was made from.
pub(crate) struct Measurement {
    pub(crate) report: Report,
    pub(crate) question: Question,
    pub(crate) answers: Answers,
    pub(crate) layout: Layout,
}

/// Measures a request within a run that the caller began, and will finish.
pub(crate) async fn measure_in(
    run: &mut Run<'_>,
    request: &Request,
    extras: Extras<'_>,
) -> Result<Measurement> {
    let (subject, layout, mut question) = ask(run, request, &extras).await?;
    let (predicates, from) = (question.predicates.clone(), from(request)?);
    let setting = setting(run, &subject, &layout, &predicates);
    let relation = Relation::parse(from, run.dialect())?;
    let (scene, share) = (Scene { relation, subject: &subject, setting: &setting }, question.share);
    let further = Further::prepare(run, request, &scene, &mut question).await?;
    let mut variants = Variants::prepare(run, (from, &subject), &setting, &mut question).await?;

    let figures = |answers: &Answers| {
        report::build(request, &layout, answers, subject.source(), setting.options.seed)
    };
    let with_findings = |report: Report, answers: &Answers, variants: &[Variant]| {
        let case = Case { setting: &setting, report: &report, answers, variants };
        let (findings, untested) = (findings::find(&case), findings::untested(&case));
        Report { findings, untested, ..report }
    };
    let finer = |answers: &Answers| further.open(&scene, answers);
    let answers = match extras.until {
        Some(until) => {
            let open = |answers: &Answers| {
                let report =
                    with_findings(figures(answers), answers, &variants.so_far(&question, answers));
                until(&report, answers)
            };
            run.survey_facets(&subject, &question, Some(&open), &finer).await?
        }
        None => run.survey_facets(&subject, &question, None, &finer).await?,
    };
    let mut report = figures(&answers);
    let failures = further.answer(run, &scene, (&question, &answers), &mut report).await?;
    let nearest = further::find_nearest(run, &scene, &answers, share).await?;
    if extras.until.is_some() {
        variants.hurry();
    }
    variants.count(run, &setting, (&report, &question, &answers)).await?;
    let mut report = Report { cost: run.cost(), ..with_findings(report, &answers, &variants.all) };
    report.findings.splice(0..0, failures);
    for (constraint, nearest) in nearest {
        let mut own = report.findings.iter_mut().filter(|one| one.constraints == [constraint]);
        if let Some(finding) =
            own.find(|one| matches!(one.code, FindingCode::ZeroMatch | FindingCode::NoHits))
        {
            finding.nearest = Some(nearest);
        }
    }
    Ok(Measurement { report, question, answers, layout })
}

/// What `measure_in` would do.
pub(crate) async fn plan_in(
    run: &mut Run<'_>,
    request: &Request,
    extras: &Extras<'_>,
) -> Result<Plan> {
    let (subject, layout, mut question) = ask(run, request, extras).await?;
    let (predicates, share) = (question.predicates.clone(), question.share);
    let setting = setting(run, &subject, &layout, &predicates);
    let relation = Relation::parse(from(request)?, run.dialect())?;
    let scene = Scene { relation, subject: &subject, setting: &setting };
    let further = Further::prepare(run, request, &scene, &mut question).await?;
    let variants =
        Variants::prepare(run, (from(request)?, &subject), &setting, &mut question).await?;
    // What is kept back for variants may be read too.
    question.share = share;
    let mut plan = run.plan(&subject, &question).await?;
    let planning = PLANNING_BYTES_PER_INDEX * subject.indexes().len() as u64;
    plan.max_bytes = plan.max_bytes.map(|rows| {
        // A real run also reads what this one has, such as the catalog.
        let besides = run.cost().bytes_read + if rows > 0 { planning } else { 0 };
        let is_limited = run.options().strategy != crate::model::Strategy::Exact;
        let most = if is_limited { rows.max(run.options().max_read) } else { u64::MAX };
        rows.saturating_add(besides).min(most)
    });
    further.add_to_plan(&question, &mut plan, run.options());
    further::plan_nearest(&scene, &mut plan);
    Ok(variants.add_follow_up(plan, run.options()))
}

fn setting<'a>(
    run: &Run<'_>,
    subject: &'a OpenRelation,
    layout: &Layout,
    predicates: &'a [Predicate],
) -> Setting<'a> {
    let tests = layout.counted().zip(predicates);
    let tests =
        tests.map(|((constraint, position), predicate)| Test { constraint, position, predicate });
    Setting {
        tests: tests.collect(),
        verified: layout.verified,
        columns: subject.columns(),
        indexes: subject.indexes(),
        dialect: run.dialect(),
        options: run.options().clone(),
    }
}

/// Vets a request's SQL, looks its pool up, and words the question. It reads no rows.
pub(crate) async fn ask(
    run: &mut Run<'_>,
    request: &Request,
    extras: &Extras<'_>,
) -> Result<(OpenRelation, Layout, Question)> {
    request.validate()?;
    let dialect = run.dialect();
    let relation = Relation::parse(from(request)?, dialect)?;
    let texts = request.constraints.iter().filter_map(|constraint| constraint.predicate.as_deref());
    let predicates: Vec<_> =
        texts.map(|text| Predicate::parse(text, dialect)).collect::<Result<_>>()?;
    if predicates.len() > Set::CAPACITY {
        return Err(Error::new(
            ErrorCode::LimitExceeded,
            format!("One run can count {} conditions, not {}.", Set::CAPACITY, predicates.len()),
            "Split the request.",
        ));
    }

    let layout = Layout::of(request);
    let mut question = Question::new(predicates, layout.wanted().collect());
    if let Some(counter) = &extras.counter {
        let joined = counter.join(&mut question, MOST_EXTRAS, dialect);
        question.wanted.extend(joined);
    }
    question.wanted.sort_unstable();
    question.wanted.dedup();
    question.fetch = Some(layout.delivered);
    question.share = extras.share.unwrap_or(question.share);
    Ok((run.open(&relation).await?, layout, question))
}

fn from(request: &Request) -> Result<&str> {
    request.from.as_deref().ok_or_else(|| {
        Error::new(
            ErrorCode::BadRequest,
            "The request names no table.",
            "Give it a `from`, or --from: a table, a view, or a SELECT in parentheses.",
        )
    })
}
