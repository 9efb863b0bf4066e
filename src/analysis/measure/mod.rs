//! A request becomes a question for the survey, and the answers become a report.

mod dry_run;
mod layout;
mod pairs;
mod report;
mod rescore;
mod variants;

pub(crate) use dry_run::plan_in;
pub(crate) use layout::Layout;
pub(crate) use report::require_rates;
pub(crate) use rescore::rescore;

use crate::analysis::findings::{self, Case, Setting, Test, Variant};
use crate::count::survey::{Answers, OpenRelation, Question, Run};
use crate::model::set::Set;
use crate::model::{Error, ErrorCode, Report, Request, Result};
use crate::sql::{Predicate, Relation};
use variants::Variants;
pub(crate) use variants::optional;

/// Says after each look which sets still need evidence, given the report so far. None means stop.
pub(crate) type StoppingRule<'a> = &'a (dyn Fn(&Report, &Answers) -> Vec<Set> + Sync);

/// What a caller adds to a request's survey. `Layout::of(request)` gives the positions for sets.
#[derive(Default)]
pub(crate) struct Extras<'a> {
    /// Counted in the same pass, and absent from the report.
    pub(crate) predicates: Vec<Predicate>,
    /// Further sets whose precision decides how much is read.
    pub(crate) wanted: Vec<Set>,
    /// A numeric expression to sum.
    pub(crate) value: Option<Predicate>,
    /// The share of the bytes that are left which may be spent; all of them by default.
    pub(crate) share: Option<f64>,
    /// Replaces the rule that stops at the precision.
    pub(crate) until: Option<StoppingRule<'a>>,
}

/// A report, and what it was made from.
pub(crate) struct Measurement {
    pub(crate) report: Report,
    pub(crate) subject: OpenRelation,
    pub(crate) answers: Answers,
    pub(crate) layout: Layout,
    /// The request's predicates and then the extras, by position.
    pub(crate) predicates: Vec<Predicate>,
    /// The expression that was summed.
    pub(crate) value: Option<Predicate>,
}

/// Measures a request within a run that the caller began, and will finish.
pub(crate) async fn measure_in(
    run: &mut Run<'_>,
    request: &Request,
    extras: Extras<'_>,
) -> Result<Measurement> {
    let (subject, layout, mut question) = ask(run, request, &extras).await?;
    let predicates = question.predicates.clone();
    let setting = setting(run, &subject, &layout, &predicates);
    let mut twins = Variants::prepare(run, &subject, &setting, &mut question).await?;

    let figures = |answers: &Answers| {
        report::build(request, &layout, answers, subject.source(), setting.options.seed)
    };
    let with_findings = |report: Report, answers: &Answers, twins: &[Variant]| {
        let findings = findings::find(&Case { setting: &setting, report: &report, answers, twins });
        Report { findings, ..report }
    };
    let answers = match extras.until {
        Some(until) => {
            let open = |answers: &Answers| {
                let report = with_findings(figures(answers), answers, &twins.so_far(answers));
                until(&report, answers)
            };
            run.survey_until(&subject, &question, &open).await?
        }
        None => run.survey(&subject, &question).await?,
    };
    let report = figures(&answers);
    if extras.until.is_some() {
        twins.hurry();
    }
    twins.count(run, &subject, &setting, (&report, &answers)).await?;
    let report = Report { cost: run.cost(), ..with_findings(report, &answers, &twins.all) };
    Ok(Measurement { report, subject, answers, layout, predicates, value: question.value })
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
    let from = request.from.as_deref().ok_or_else(|| {
        Error::new(
            ErrorCode::BadRequest,
            "The request names no table.",
            "Give it a `from`: a table, a view, or a SELECT in parentheses.",
        )
    })?;
    let dialect = run.dialect();
    let relation = Relation::parse(from, dialect)?;
    let texts = request.constraints.iter().filter_map(|constraint| constraint.predicate.as_deref());
    let mut predicates: Vec<_> =
        texts.map(|text| Predicate::parse(text, dialect)).collect::<Result<_>>()?;
    predicates.extend(extras.predicates.iter().cloned());
    if predicates.len() > Set::CAPACITY {
        return Err(Error::new(
            ErrorCode::LimitExceeded,
            format!("One run can count {} conditions, not {}.", Set::CAPACITY, predicates.len()),
            "Split the request, or give it fewer claims.",
        ));
    }

    let layout = Layout::of(request);
    let mut wanted: Vec<Set> = layout.wanted().chain(extras.wanted.iter().copied()).collect();
    wanted.sort_unstable();
    wanted.dedup();
    let mut question = Question::new(predicates, wanted);
    question.value.clone_from(&extras.value);
    question.fetch = Some(layout.delivered);
    question.share = extras.share.unwrap_or(question.share);
    Ok((run.open(&relation).await?, layout, question))
}
