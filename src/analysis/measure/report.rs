//! From a survey's answers to the figures of a report.

use super::layout::Layout;
use super::pairs;
use super::rescore::{rescore, share};
use crate::count::survey::Answers;
use crate::model::set::Set;
use crate::model::{
    Constraint, ConstraintReport, ConstraintType, Cost, Error, ErrorCode, Fidelity, Figure,
    MaybeFigure, Method, Rate, RateSource, Report, Request, Result, Source, words,
};

/// Refuses a request that could get no score for want of a guess.
pub(crate) fn require_rates(request: &Request) -> Result<()> {
    for constraint in &request.constraints {
        let is_guessed = constraint.predicate.is_none()
            && constraint.effective_type() != ConstraintType::Injected;
        let (name, key) = match &constraint.proxy_for {
            Some(idea) if constraint.proxy_fit.is_none() => (idea.clone(), "a `proxy_fit`"),
            _ if is_guessed && constraint.estimated_survival_rate.is_none() => {
                (description(constraint), "a `where` to count, or an `estimated_survival_rate`")
            }
            _ => continue,
        };
        return Err(Error::new(
            ErrorCode::BadRequest,
            format!("{} has no rate.", words::quoted(&name)),
            format!(
                "Give it {key}: a number from 0 to 1, or near-unique, very-selective, moderate or \
                 broad."
            ),
        ));
    }
    Ok(())
}

/// The scored report, as yet without findings or cost.
pub(super) fn build(
    request: &Request,
    layout: &Layout,
    answers: &Answers,
    source: &Source,
    seed: u64,
) -> Report {
    let pool = answers.pool();
    let own = request.constraints.iter().zip(&layout.positions);
    let own = own.map(|(constraint, position)| {
        let stated = stated(constraint, pool);
        match *position {
            Some(position) => counted(stated, position, layout.verified, answers),
            None => stated,
        }
    });
    let gaps = request.constraints.iter().enumerate().filter_map(|(at, one)| gap(at, one, pool));
    let pairs = pairs::all(layout, answers);
    let limit = request.constraints.iter().filter_map(|constraint| constraint.limit).min();
    let limited = |rows: Figure| limit.map_or(rows, |limit| rows.map(|count| count.min(limit)));
    let mut report = Report {
        schema_version: Report::SCHEMA_VERSION,
        label: request.label.clone(),
        source: source.clone(),
        findings: Vec::new(),
        untested: Vec::new(),
        fidelity: Fidelity::default(),
        fidelity_range: None,
        pool,
        joint: answers.count(layout.verified),
        delivered: answers.count(layout.delivered).map(limited),
        constraints: own.chain(gaps).collect(),
        residual_bits: pairs::residual_bits(layout, answers, &pairs),
        pairs,
        by: None,
        breakdown: None,
        breakdown_rest: None,
        distinct_of: None,
        distinct: None,
        target: None,
        adjustments: None,
        values_hidden: false,
        expectations: Vec::new(),
        fetch: answers.fetch(),
        cost: Cost::default(),
        seed,
        correlation: None,
        audited: None,
        cascades: None,
        silenced: Vec::new(),
        trust: None,
        branches: Vec::new(),
    };
    rescore(&mut report);
    report
}

/// A constraint as the caller gave it.
fn stated(constraint: &Constraint, pool: Figure) -> ConstraintReport {
    let rate = constraint.estimated_survival_rate;
    ConstraintReport {
        predicate: constraint.predicate.clone(),
        limit: constraint.limit,
        order_by: constraint.order_by.clone(),
        ..guessed(description(constraint), constraint.effective_type(), rate, pool)
    }
}

/// Counts replace whatever rate the caller gave.
fn counted(
    stated: ConstraintReport,
    position: usize,
    verified: Set,
    answers: &Answers,
) -> ConstraintReport {
    let figure = answers.count(Set::of(position));
    ConstraintReport {
        estimated_survival_rate: figure.and_then(|figure| share(figure, answers.pool())),
        figure: figure.into(),
        null_rows: answers.null_rows(position, Set::EMPTY),
        without: answers.count(verified.without(position)),
        cumulative: verified
            .has(position)
            .then(|| answers.count(verified & (0..=position).collect()))
            .flatten(),
        ..stated
    }
}

/// The judgment that lies between a proxy's SQL and its idea.
fn gap(at: usize, proxy: &Constraint, pool: Figure) -> Option<ConstraintReport> {
    let gap = guessed(proxy.proxy_for.clone()?, ConstraintType::Inferred, proxy.proxy_fit, pool);
    Some(ConstraintReport { gap_of: Some(at), ..gap })
}

/// A caller's rate is a guess here, whatever the caller calls it.
fn guessed(
    description: String,
    kind: ConstraintType,
    rate: Option<Rate>,
    pool: Figure,
) -> ConstraintReport {
    let label = |_| MaybeFigure::uncounted(RateSource::Estimated, Method::Guess);
    ConstraintReport {
        description,
        kind,
        predicate: None,
        estimated_survival_rate: rate.map(|rate| rate.share(Some(pool.count() as f64))),
        bits: None,
        figure: rate.map(label).unwrap_or_default(),
        null_rows: None,
        without: None,
        cumulative: None,
        limit: None,
        order_by: None,
        gap_of: None,
        judged: None,
    }
}

fn description(constraint: &Constraint) -> String {
    let of_limit = |limit| match &constraint.order_by {
        Some(order) => format!("Only the first {}, by {order}", words::whole(limit)),
        None => format!("Only the first {}", words::whole(limit)),
    };
    let given = constraint.description.as_ref().filter(|text| !text.trim().is_empty());
    let given = given.or(constraint.predicate.as_ref());
    given.cloned().or(constraint.limit.map(of_limit)).unwrap_or_default()
}
