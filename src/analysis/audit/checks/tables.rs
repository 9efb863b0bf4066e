//! The findings that `measure` raises, for the conditions that the report's own survey doesn't see
//! bare: those on joined tables, in subqueries, in lists and in aggregates.

use sqlparser::ast::{BinaryOperator, Expr};

use super::literals::{bounds, literals};
use crate::analysis::audit::pool::{CostModel, Pool};
use crate::analysis::audit::query::*;
use crate::analysis::findings::is_date;
use crate::analysis::measure::{Extras, measure_in};
use crate::count::follow_up::{Uncounted, affordable, attempt, is_from_rows};
use crate::count::survey::Run;
use crate::model::{Constraint, Finding, FindingCode, Level, Report, Request, Result};
use crate::sql::syntax::{contains, string};

/// A request that is measured only for its findings.
pub(super) struct TableCheck {
    pub(super) request: Request,
    /// How many of its first constraints the report has checked already.
    known: usize,
    /// How many of its constraints are whole filters. Each of the others is one value of some list.
    filters: usize,
    /// For each constraint, the text of the filter that it comes from.
    origins: Vec<String>,
    /// The limit from which the others come.
    limit: String,
    /// It could only find that a filter matches nothing, which one row of the answer disproves.
    pub(super) is_passed_by_any_row: bool,
}

/// `pool` is the report's, when this is the report's block.
pub(super) fn all(block: &Block, pool: Option<&Pool>, costs: CostModel) -> Vec<TableCheck> {
    let surveyed = pool.and_then(Pool::source).map(|source| &source.alias);
    // What every aggregate asks of a text is as good as a WHERE. A count of bad numbers or of NULLs
    // is rightly zero.
    let mut shared = block.shared_requirements();
    shared.retain(|test| contains(test, |part| string(part).is_some()));
    let mut narrowed = block.clone();
    narrowed.filters.extend(shared.into_iter().map(Filter::of));
    let sources = block.sources.iter().filter(|source| source.needs.is_empty());
    let of_sources = sources.filter_map(|source| {
        // A test that is true of a padded row may rightly match no stored one.
        let is_padded = |column: &Expr| sources_of(column).contains(&source.alias);
        let applies = |one: &&Filter| !source.is_outer() || rejects_null(&one.expr, &is_padded);
        let own = block.filters_on(&source.alias).filter(applies).count();
        let mut filters: Vec<_> =
            narrowed.filters_on(&source.alias).filter(applies).cloned().collect();
        let (is_surveyed, is_narrowed) = (surveyed == Some(&source.alias), filters.len() > own);
        filters.retain(|_| is_narrowed || !is_surveyed);
        let whole = filters.len();
        filters.extend(literals(&narrowed, source));
        let mut bounds = bounds(&narrowed, source, costs.dialect);
        bounds.retain(|bound| filters.iter().all(|known| known.expr != bound.expr));
        filters.extend(bounds);
        let is_passed_by_any_row = pool.is_some()
            && !(source.is_outer() || is_narrowed)
            && filters.len() == whole
            && filters.iter().all(|filter| can_only_miss(block, &filter.expr));
        let pool = Pool::of_source(&Block::of(source.clone()), &source.alias, costs);
        let parts = pool.parts(&filters.iter().collect::<Vec<_>>());
        let constraints = parts.iter().map(|part| Constraint {
            description: Some(part.description.clone()),
            ..Constraint::verified(&part.sql)
        });
        let request = constraints.fold(Request::new(pool.relation()), Request::with);
        let origins = filters.into_iter().map(|filter| filter.text).collect();
        (!parts.is_empty()).then_some(TableCheck {
            request,
            known: if is_surveyed && is_narrowed { own } else { 0 },
            filters: whole,
            origins,
            limit: String::new(),
            is_passed_by_any_row,
        })
    });
    of_sources.chain(pool.is_none().then(|| inner_limit(block, costs)).flatten()).collect()
}

/// Whether a filter is a positive test that has nothing to do with dates.
fn can_only_miss(block: &Block, filter: &Expr) -> bool {
    use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq};
    let is_literal =
        |value: &Expr| matches!(value, Expr::Value(_)) && !string(value).is_some_and(is_date);
    let is_integer = |subject| block.column(subject).is_some_and(|(_, own)| own.width.is_some());
    conjuncts(filter).into_iter().all(|test| match test {
        Expr::BinaryOp { op: Eq, right, .. } => is_literal(right),
        Expr::BinaryOp { left: subject, op: Lt | LtEq | Gt | GtEq, .. }
        | Expr::Between { expr: subject, negated: false, .. } => is_integer(subject),
        _ => as_column(test).is_some(),
    })
}

/// A subquery's limit, which `truncated` holds against the subquery's own rows.
fn inner_limit(block: &Block, costs: CostModel) -> Option<TableCheck> {
    let limit = block.limit.as_ref().filter(|limit| !limit.idle && !block.is_correlated())?;
    // One row that an order picks is a lookup, such as "the latest".
    if limit.rows()? == 1 && block.order.is_some() && !matches!(block.role, Role::Source(_)) {
        return None;
    }
    let pool = Pool::of(block, None, &[], costs).0;
    let filters = pool.conditions(&block.filters.iter().collect::<Vec<_>>());
    let constraints = filters.into_iter().map(Constraint::verified);
    let constraints = constraints.chain(limit_constraint(limit, block.order.clone()));
    let request = constraints.fold(Request::new(pool.relation()), Request::with);
    Some(TableCheck {
        request,
        known: 0,
        filters: 0,
        origins: Vec::new(),
        limit: limit.text(),
        is_passed_by_any_row: false,
    })
}

impl TableCheck {
    /// Its findings, each with the text of its filter.
    pub(super) async fn run(
        &self,
        run: &mut Run<'_>,
        share: f64,
    ) -> Result<Result<Vec<(Finding, String)>, Uncounted>> {
        use FindingCode::*;
        // Only the filters bear on each other; a listed value is injected so as to stay apart.
        let mut request = self.request.clone();
        for constraint in request.constraints.iter_mut().take(self.origins.len()).skip(self.filters)
        {
            constraint.kind = Some(crate::model::ConstraintType::Injected);
        }
        let Some(share) = affordable(run, share) else { return Ok(Err(Uncounted::Unread)) };
        let extras = Extras { share: Some(share), ..Extras::default() };
        let measured = attempt(measure_in(run, &request, extras).await)?;
        let was_read = |report: &Report| {
            report.constraints.iter().filter_map(|one| one.figure.get()).all(is_from_rows)
        };
        let report = match measured {
            Ok(measured) if was_read(&measured.report) => measured.report,
            other => return Ok(Err(other.err().unwrap_or(Uncounted::Unread))),
        };
        let kept = report.findings.into_iter().filter_map(|finding| {
            let position = *finding.constraints.first().filter(|at| **at >= self.known)?;
            let counts = match finding.code {
                Truncated => true,
                ZeroMatch | NoHits if position >= self.filters => {
                    finding.level == Level::Error && position < self.origins.len()
                }
                LastDay | DateFormat | NumberAsText | NotANumber => position < self.origins.len(),
                ZeroMatch | NoHits | NullLoss | TimeZone => position < self.filters,
                _ => false,
            };
            counts.then(|| (finding, self.origins.get(position).unwrap_or(&self.limit).clone()))
        });
        Ok(Ok(kept.collect()))
    }
}
