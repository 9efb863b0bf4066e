//! Finding the count, share or mean that each claim is about.

use super::claim_predicates::{Vetted, extras, vet};
use super::claimed_range::{Quantity, Stated};
use super::figures::{is_sampled, unchecked};
use super::reading::Reading;
use super::verdict::{Check, Found, Verdict, on_claim};
use crate::analysis::measure::Measurement;
use crate::count::survey::{Answers, Question, Run};
use crate::model::set::Set;
use crate::model::words::quoted;
use crate::model::{Among, Claim, ErrorCode, Report, Request, Result};
use crate::sql::Predicate;

/// Words by which a claim says that it counts among the survivors.
const OF_THE_SURVIVORS: [&str; 3] = ["of them", "of these", "of those"];

/// The verdict on each of the request's claims, in order.
pub(super) async fn check(
    run: &mut Run<'_>,
    request: &Request,
    written: &[Claim],
    measurement: &Measurement,
) -> Result<Vec<Verdict>> {
    let mut claims = vet(request, run.dialect())?;
    claims.iter_mut().zip(written).for_each(|(vetted, written)| vetted.claim = written);
    if claims.is_empty() {
        return Ok(Vec::new());
    }
    let mut surveys = vec![Survey {
        predicates: measurement.predicates.clone(),
        value: measurement.value.clone(),
        survivors: measurement.layout.verified,
        answers: measurement.answers.clone(),
    }];

    // An audit chooses its own pool, and the caller's claim may name a column that it lacks.
    let mut rejections = Vec::new();
    for claim in &mut claims {
        let mut rejection = None;
        if !surveys.iter().any(|survey| survey.covers(claim)) {
            let sql: Vec<_> = claim.condition.iter().chain(&claim.value).cloned().collect();
            if let Err(error) = run.vet(&measurement.subject, &sql).await {
                let misfit = matches!(error.code, ErrorCode::UnknownColumn | ErrorCode::BadSql);
                if !misfit || measurement.report.audited.is_none() {
                    return Err(error);
                }
                (claim.condition, claim.value, rejection) = (None, None, Some(error.message));
            }
        }
        rejections.push(rejection);
    }

    let hide_values = run.options().hide_values;
    let mut verdicts = Vec::new();
    for (position, (claim, rejection)) in claims.iter().zip(rejections).enumerate() {
        if !surveys.iter().any(|survey| survey.covers(claim)) {
            surveys.push(follow_up(run, measurement, &claims[position..]).await?);
        }
        let survey = surveys.iter().find(|survey| survey.covers(claim));
        let check = number(claim.claim).map(|stated| {
            let found = match (survey, &rejection) {
                (Some(survey), None) => {
                    survey.find(stated.quantity, claim, &measurement.report, hide_values)
                }
                _ => Found::Unchecked(rejection.clone().unwrap_or_default()),
            };
            Check { stated, found }
        });
        verdicts.push(on_claim(claim.claim, check));
    }
    Ok(verdicts)
}

fn number(claim: &Claim) -> Option<Stated> {
    [(Quantity::Count, claim.count), (Quantity::Share, claim.share), (Quantity::Mean, claim.mean)]
        .into_iter()
        .find_map(|(quantity, value)| Some(Stated::read(quantity, value?, &claim.text)))
}

/// A further survey, for the first of `claims` and as many of the others as fit.
async fn follow_up(
    run: &mut Run<'_>,
    measurement: &Measurement,
    claims: &[Vetted<'_>],
) -> Result<Survey> {
    let verified = measurement.layout.verified.iter();
    let mut predicates: Vec<Predicate> =
        verified.filter_map(|position| measurement.predicates.get(position).cloned()).collect();
    let survivors = (0..predicates.len()).collect();
    let mut riders = extras(claims, survivors, predicates.len());
    predicates.append(&mut riders.predicates);
    riders.wanted.push(survivors);
    let mut question = Question::new(predicates, riders.wanted);
    question.value = riders.value;
    let answers = run.survey(&measurement.subject, &question).await?;
    Ok(Survey { predicates: question.predicates, value: question.value, survivors, answers })
}

/// What one survey counted.
struct Survey {
    predicates: Vec<Predicate>,
    value: Option<Predicate>,
    survivors: Set,
    answers: Answers,
}

/// Rows that a claim can be about, before its own `where`.
#[derive(Clone, Copy)]
struct Rows {
    set: Set,
    name: &'static str,
}

const POOL: Rows = Rows { set: Set::EMPTY, name: "the pool's rows" };

impl Survey {
    fn covers(&self, claim: &Vetted<'_>) -> bool {
        let summed = self.value.as_ref().map(Predicate::text);
        claim.value.as_ref().is_none_or(|value| summed == Some(value.text()))
            && (claim.condition.is_none() || !self.condition(claim).is_empty())
    }

    /// The claim's own `where`, or the empty set.
    fn condition(&self, claim: &Vetted<'_>) -> Set {
        let text = claim.condition.as_ref().map(Predicate::text);
        self.predicates.iter().position(|one| Some(one.text()) == text).into_iter().collect()
    }

    fn find(&self, quantity: Quantity, claim: &Vetted<'_>, report: &Report, hide: bool) -> Found {
        let survivors = Rows { set: self.survivors, name: "the survivors" };
        let text = claim.claim.text.to_lowercase();
        let either = quantity == Quantity::Count
            && claim.condition.is_some()
            && !self.survivors.is_empty()
            && !OF_THE_SURVIVORS.iter().any(|words| text.contains(words));
        let meanings = match claim.claim.among {
            Some(Among::Pool) => vec![POOL],
            _ if unchecked(report).next().is_some() => {
                let why = "A verified constraint has no `where`, so the survivors are not known.";
                return Found::Unchecked(why.to_owned());
            }
            None if either => vec![survivors, POOL],
            _ => vec![survivors],
        };
        let readings =
            meanings.into_iter().map(|rows| self.read(quantity, claim, rows, report, hide));
        readings.collect::<Result<_, _>>().map_or_else(|instead| instead, Found::Readings)
    }

    fn read(
        &self,
        quantity: Quantity,
        claim: &Vetted<'_>,
        rows: Rows,
        report: &Report,
        hide: bool,
    ) -> Result<Reading, Found> {
        let set = rows.set | self.condition(claim);
        let what = match &claim.claim.predicate {
            Some(condition) => format!("{} that meet {}", rows.name, quoted(condition)),
            None => rows.name.to_owned(),
        };
        let count = |set| self.answers.count(set).ok_or_else(|| self.failure(set));
        let part = count(set)?;
        let sampled = is_sampled(report, part);
        match (quantity, &claim.claim.of) {
            (Quantity::Count, _) => Ok(Reading::count(part, sampled, &what)),
            (Quantity::Mean, Some(value)) => match self.answers.mean(set) {
                Some(mean) => {
                    Ok(Reading::mean(mean, hide, &format!("{} over {what}", quoted(value))))
                }
                None if part.count() == 0 => Err(Found::Nothing),
                None => {
                    Err(Found::Unchecked("No row that was read has a value for it.".to_owned()))
                }
            },
            _ => Reading::share(part, count(rows.set)?, sampled, &what).ok_or(Found::Nothing),
        }
    }

    fn failure(&self, set: Set) -> Found {
        let failures = &self.answers.caveats().failures;
        let said = failures.iter().find(|(position, _)| set.has(*position));
        let said = said.map(|(_, message)| message.as_str()).unwrap_or_default();
        Found::Unchecked(format!("A predicate that it needs failed: {said}"))
    }
}
