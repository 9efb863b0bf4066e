//! How far to trust a report: its ledger, the inflation audit, the scorecard and the action.
//!
//! Only `claims` reads the database. The rest is a function of the request and the report.

mod action;
mod basis;
mod claims;
mod command;
mod entry;
mod figures;
mod reading;
mod riders;
mod scorecard;
mod stated;
mod verdict;

pub(crate) use riders::riders;

use crate::Result;
use crate::measure::Measurement;
use crate::model::{Claimant, Inflation, LedgerEntry, Options, Report, Request, Trust};
use crate::survey::Run;

/// Holds the request's claims against the data, and fills `report.trust` for an audit or under
/// [`Options::ledger`]. The action heeds the findings, so this comes after all of them.
pub(crate) async fn assess(
    run: &mut Run<'_>,
    request: &Request,
    measurement: &mut Measurement,
) -> Result<()> {
    let mut verdicts = claims::check(run, request, measurement).await?;
    let report = &mut measurement.report;
    verdicts.extend(verdict::on_rates(request, report));
    let mut entries = Vec::new();
    for verdict in verdicts {
        report.findings.extend(verdict.finding);
        entries.push(verdict.entry);
    }
    crate::findings::sort(&mut report.findings);
    report.cost = run.cost();
    if run.options().ledger || report.audited.is_some() {
        report.trust = Some(trust(request, run.options(), report, entries));
    }
    Ok(())
}

/// Brings `report.trust`, if there is one, up to date with the report's rates and findings. The
/// verdicts on the caller's claims stand.
pub(crate) fn reassess(request: &Request, options: &Options, report: &mut Report) {
    if let Some(Trust { mut ledger, .. }) = report.trust.take() {
        ledger.retain(|entry| entry.claimant == Claimant::Caller);
        report.trust = Some(trust(request, options, report, ledger));
    }
}

/// Fills `report.trust` for a report that no single survey made. It checks no claims.
pub(crate) fn appraise(request: &Request, options: &Options, report: &mut Report) {
    report.trust = Some(trust(request, options, report, Vec::new()));
}

fn trust(request: &Request, options: &Options, report: &Report, claims: Vec<LedgerEntry>) -> Trust {
    let mut ledger = figures::entries(request, report);
    ledger.extend(claims);
    let inflation = ledger.iter().filter_map(inflation).collect();
    let scorecard = scorecard::score(report, &ledger, request.scorecard.unwrap_or_default());
    let action = action::decide(request, options, report, &ledger, &scorecard);
    Trust { ledger, inflation, scorecard, action }
}

fn inflation(entry: &LedgerEntry) -> Option<Inflation> {
    let from = entry.stated.filter(|stated| *stated > entry.tag)?;
    Some(Inflation { text: entry.text.clone(), from, to: entry.tag, reason: entry.basis.clone() })
}
