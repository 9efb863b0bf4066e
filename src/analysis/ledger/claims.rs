//! Finding the count, share or mean that each claim is about.

use super::claimed_range::Stated;
use super::figures::{is_sampled, unchecked};
use super::reading::Reading;
use super::verdict::{Check, Found, Verdict, on_claim};
use crate::analysis::measure::Measurement;
use crate::count::follow_up::{Counter, Counts, Ticket, Uncounted};
use crate::count::survey::Run;
use crate::model::words::quoted;
use crate::model::{Among, Claim, ConstraintType, ErrorCode, Quantity, Report, Request, Result};
use crate::sql::{DialectRef, Predicate};

/// Words by which a claim says that it counts among the survivors.
const OF_THE_SURVIVORS: [&str; 3] = ["of them", "of these", "of those"];

/// Rows that a claim may be about.
struct Meaning {
    among: Among,
    /// Before the claim's own `where`.
    whole: Ticket,
    part: Ticket,
}

/// What a request's claims need counted. Its survey can do that, with no second pass.
pub(crate) fn claims_counter(request: &Request, dialect: DialectRef) -> Result<Counter> {
    Ok(meanings(request, dialect)?.0)
}

/// The counter, and what each claim may mean.
fn meanings(request: &Request, dialect: DialectRef) -> Result<(Counter, Vec<Vec<Meaning>>)> {
    let vetted = |sql: &String| Predicate::parse(sql, dialect).map(|sql| sql.text().to_owned());
    let mut counter = Counter::on(request.from.clone().unwrap_or_default());
    let mut all = Vec::new();
    if request.claims.is_empty() {
        return Ok((counter, all));
    }
    let verified = request.constraints.iter();
    let verified = verified.filter(|one| one.effective_type() == ConstraintType::Verified);
    let survivors = verified.filter_map(|one| one.predicate.as_ref()).map(vetted);
    let survivors: Vec<String> = survivors.collect::<Result<_>>()?;
    for claim in &request.claims {
        let condition = claim.predicate.as_ref().map(vetted).transpose()?;
        let value = claim.of.as_ref().map(vetted).transpose()?;
        let text = claim.text.to_lowercase();
        let either = matches!(claim.number(), Some((Quantity::Count, _)))
            && condition.is_some()
            && !survivors.is_empty()
            && !OF_THE_SURVIVORS.iter().any(|words| text.contains(words));
        let among = match claim.among {
            None if either => vec![Among::Survivors, Among::Pool],
            among => vec![among.unwrap_or(Among::Survivors)],
        };
        let meaning = |among| {
            let whole: &[String] = if among == Among::Survivors { &survivors } else { &[] };
            let part = counter.want_mean(&[whole, condition.as_slice()].concat(), value.clone());
            Meaning { among, whole: counter.want(whole), part }
        };
        all.push(among.into_iter().map(meaning).collect());
    }
    Ok((counter, all))
}

/// The verdict on each of the request's claims, in order.
pub(super) async fn check(
    run: &mut Run<'_>,
    request: &Request,
    written: &[Claim],
    measurement: &Measurement,
) -> Result<Vec<Verdict>> {
    let Measurement { report, question, answers, .. } = measurement;
    let (counter, meanings) = meanings(request, run.dialect())?;
    let counts = counter.count_rest(run, counter.answered_by(question, answers), 1.0).await?;
    let data = Data { counts, report, hides_values: run.options().hide_values };
    let verdicts = written.iter().zip(&meanings).map(|(claim, meanings)| {
        data.require_valid(meanings)?;
        let check =
            |stated: Stated| Check { found: data.find(stated.quantity, claim, meanings), stated };
        let conditions = request.constraints.iter().map(|one| &one.predicate);
        let sql: Vec<_> = conditions.chain([&claim.predicate]).flatten().cloned().collect();
        Ok(on_claim(claim, Stated::of(claim, &sql.join(" ")).map(check)))
    });
    verdicts.collect()
}

struct Data<'a> {
    counts: Counts,
    report: &'a Report,
    hides_values: bool,
}

impl Data<'_> {
    /// A claim's SQL is the caller's, so a fault in it is an error. But an audit chooses its own
    /// pool, which may lack a column that the claim names.
    fn require_valid(&self, meanings: &[Meaning]) -> Result<()> {
        for meaning in meanings {
            if let Err(Uncounted::Rejected(error)) = self.counts.estimate(meaning.part) {
                let is_misfit = matches!(error.code, ErrorCode::UnknownColumn | ErrorCode::BadSql);
                if !is_misfit || self.report.audited.is_none() {
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    fn find(&self, quantity: Quantity, claim: &Claim, meanings: &[Meaning]) -> Found {
        if claim.among != Some(Among::Pool) && unchecked(self.report).next().is_some() {
            let why = "A verified constraint has no `where`, so the survivors are not known.";
            return Found::Unchecked(why.to_owned());
        }
        let readings = meanings.iter().map(|meaning| self.read(quantity, claim, meaning));
        readings.collect::<Result<_, _>>().map_or_else(|instead| instead, Found::Readings)
    }

    fn read(&self, quantity: Quantity, claim: &Claim, meaning: &Meaning) -> Result<Reading, Found> {
        let rows = match meaning.among {
            Among::Survivors => "the survivors",
            Among::Pool => "the pool's rows",
        };
        let what = match &claim.predicate {
            Some(condition) => format!("{rows} that meet {}", quoted(condition)),
            None => rows.to_owned(),
        };
        let count =
            |ticket| self.counts.estimate(ticket).map_err(|why| Found::Unchecked(why.cause()));
        let part = count(meaning.part)?;
        let sampled = is_sampled(self.report, part);
        match (quantity, &claim.of) {
            (Quantity::Count, _) => Ok(Reading::count(part, sampled, &what)),
            (Quantity::Mean, Some(value)) => match self.counts.mean(meaning.part) {
                Some(mean) => {
                    let what = format!("{} over {what}", quoted(value));
                    Ok(Reading::mean(mean, self.hides_values, &what))
                }
                None if part.count() == 0 => Err(Found::Nothing),
                None => {
                    Err(Found::Unchecked("No row that was read has a value for it.".to_owned()))
                }
            },
            _ => Reading::share(part, count(meaning.whole)?, sampled, &what).ok_or(Found::Nothing),
        }
    }
}
