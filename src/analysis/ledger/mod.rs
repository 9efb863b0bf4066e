//! How far to trust a report: its ledger, the inflation audit, the scorecard and the action.
//!
//! Only `claims` reads the database. The rest is a function of the request and the report.

mod action;
mod basis;
mod claimed_range;
mod claims;
mod command;
mod entry;
mod figures;
mod proof;
mod prose;
mod reading;
mod scorecard;
mod verdict;

pub(crate) use claims::claims_counter;

use crate::analysis::measure::Measurement;
use crate::count::survey::Run;
use crate::model::{
    Claim, Claimant, FindingCode, Inflation, LedgerEntry, Options, Report, Request, Result, Tag,
    Trust,
};
use crate::sql::DialectRef;

/// Holds the request's claims and expectations against the data, and fills `report.trust` for an
/// audit or under [`Options::ledger`]. The action heeds the findings, so this comes after them.
pub(crate) async fn assess(
    run: &mut Run<'_>,
    request: &Request,
    measurement: &mut Measurement,
) -> Result<()> {
    assess_as_written(run, request, &request.claims, measurement).await
}

/// The same for a request whose claims were rewritten in the terms of its pool. The ledger quotes
/// those that the caller wrote.
pub(crate) async fn assess_as_written(
    run: &mut Run<'_>,
    request: &Request,
    written: &[Claim],
    measurement: &mut Measurement,
) -> Result<()> {
    let mut verdicts = claims::check(run, request, written, measurement).await?;
    let report = &mut measurement.report;
    verdicts.extend(verdict::on_rates(request, report));
    let mut entries = Vec::new();
    if verdicts.iter().any(|verdict| verdict.is_open) {
        report.untested.push(FindingCode::ClaimContradicted);
    }
    for verdict in verdicts {
        report.findings.extend(verdict.finding);
        entries.push(verdict.entry);
    }
    report.cost = run.cost();
    report.findings.extend(run.remarks());
    let caveats = measurement.answers.caveats();
    report.findings.extend(crate::analysis::findings::over_budget(
        run.options(),
        &report.cost,
        caveats,
    ));
    crate::analysis::findings::sort(&mut report.findings);
    report.expectations = crate::analysis::check::expectations(request, report);
    if run.options().ledger || report.audited.is_some() {
        let mut ledger = figures::entries(request, &measurement.report, Some(measurement));
        ledger.extend(entries);
        measurement.report.trust =
            Some(trust(request, run.options(), run.dialect(), &measurement.report, ledger));
    }
    Ok(())
}

/// Brings `report.trust`, if there is one, up to date with the report's rates, findings and
/// expectations. The verdicts on the caller's claims stand, as does the basis of each fact.
pub(crate) fn reassess(
    request: &Request,
    options: &Options,
    dialect: DialectRef,
    report: &mut Report,
) {
    let Some(Trust { ledger: earlier, .. }) = report.trust.take() else { return };
    let mut ledger = figures::entries(request, report, None);
    for fact in ledger.iter_mut().filter(|entry| entry.tag == Tag::Fact) {
        if let Some(same) = earlier.iter().find(|entry| entry.text == fact.text) {
            fact.basis.clone_from(&same.basis);
        }
    }
    ledger.extend(earlier.into_iter().filter(|entry| entry.claimant == Claimant::Caller));
    report.trust = Some(trust(request, options, dialect, report, ledger));
}

fn trust(
    request: &Request,
    options: &Options,
    dialect: DialectRef,
    report: &Report,
    ledger: Vec<LedgerEntry>,
) -> Trust {
    let inflation = ledger.iter().filter_map(inflation).collect();
    let scorecard = scorecard::score(report, &ledger, request.scorecard.unwrap_or_default());
    let action = action::decide(request, options, dialect, report, &ledger, &scorecard);
    Trust { ledger, inflation, scorecard, action }
}

fn inflation(entry: &LedgerEntry) -> Option<Inflation> {
    let from = entry.stated.filter(|stated| *stated > entry.tag)?;
    Some(Inflation { text: entry.text.clone(), from, to: entry.tag, reason: entry.basis.clone() })
}
