//! The findings that `measure` raises, for the conditions that the report's own survey doesn't see
//! bare: those on joined tables, in subqueries, in lists and in aggregates.

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use crate::audit::counter::{affordable, is_from_rows};
use crate::audit::draft::limit_constraint;
use crate::audit::pool::{Pool, Terrain};
use crate::audit::query::*;
use crate::findings::syntax::string;
use crate::measure::{Extras, measure_in, optional};
use crate::survey::Run;
use crate::{Constraint, Finding, FindingCode, Level, Report, Request, Result};

/// A longer list of values was not typed by hand.
const LONGEST_LIST: usize = 64;
/// Each takes a place in a survey.
const MOST_LITERALS: usize = 12;

/// A request that is measured only for its findings.
pub(super) struct TableCheck {
    pub(super) request: Request,
    /// How many of its constraints are whole filters. Each of the others is one value of some list.
    filters: usize,
    /// For each constraint, the text of the filter that it comes from.
    origins: Vec<String>,
}

/// `pool` is the report's, when this is the report's block.
pub(super) fn all(block: &Block, pool: Option<&Pool>, terrain: Terrain) -> Vec<TableCheck> {
    let surveyed = pool.and_then(Pool::source).map(|source| &source.alias);
    let sources = block.sources.iter().filter(|source| source.needs.is_empty());
    let of_sources = sources.filter_map(|source| {
        let mut filters: Vec<_> = block.filters_on(&source.alias).cloned().collect();
        // A test that is true of a padded row may rightly match no stored one.
        let is_padded = |column: &Expr| sources_of(column).contains(&source.alias);
        filters.retain(|filter| !source.is_outer() || rejects_null(&filter.expr, &is_padded));
        filters.retain(|_| surveyed != Some(&source.alias));
        let whole = filters.len();
        filters.extend(literals(block, source));
        let pool = Pool::of_source(&Block::of(source.clone()), &source.alias, terrain);
        let parts = pool.parts(&filters.iter().collect::<Vec<_>>());
        let constraints = parts.iter().map(|part| Constraint {
            description: Some(part.description.clone()),
            ..Constraint::verified(&part.sql)
        });
        let request = constraints.fold(Request::new(pool.relation()), Request::with);
        let origins = filters.into_iter().map(|filter| filter.text).collect();
        (!parts.is_empty()).then_some(TableCheck { request, filters: whole, origins })
    });
    of_sources.chain(pool.is_none().then(|| inner_limit(block, terrain)).flatten()).collect()
}

/// A subquery's limit, which `truncated` holds against the subquery's own rows.
fn inner_limit(block: &Block, terrain: Terrain) -> Option<TableCheck> {
    let limit = block.limit.as_ref().filter(|limit| !limit.idle && !block.correlated)?;
    // One row that an order picks is a lookup, such as "the latest".
    if limit.rows()? == 1 && block.order.is_some() && !matches!(block.role, Role::Source(_)) {
        return None;
    }
    let pool = Pool::of(block, None, &[], terrain).0;
    let filters = pool.conditions(&block.filters.iter().collect::<Vec<_>>());
    let constraints = filters.into_iter().map(Constraint::verified);
    let constraints = constraints.chain(limit_constraint(limit, block.order.clone()));
    let request = constraints.fold(Request::new(pool.relation()), Request::with);
    Some(TableCheck { request, filters: 0, origins: Vec::new() })
}

/// `column = 'value'` for each string whose misspelling would not show in its filter's count.
fn literals(block: &Block, source: &Source) -> Vec<Filter> {
    let filters = block.row_filters().map(|filter| &filter.expr);
    let whole: Vec<_> = filters.clone().collect();
    let tests = filters.chain(block.measures.iter().map(|output| &output.expr));
    let tests = tests
        .flat_map(|test| collect(test, |inner| !whole.contains(&inner) || !is_one_value(inner)));
    let mut found: Vec<(Expr, Expr)> = Vec::new();
    for test in tests {
        for pair in
            Some(compared(&test)).filter(|list| list.len() <= LONGEST_LIST).into_iter().flatten()
        {
            let is_own = sources_of(&pair.0) == only(&source.alias) && !has_aggregate(&pair.0);
            if is_own
                && string(&pair.1).is_some()
                && found.len() < LONGEST_LIST
                && !found.contains(&pair)
            {
                found.push(pair);
            }
        }
    }
    // Whoever lists 'paid' and 'PAID' knows that one of them may match nothing.
    let folded = |(subject, value): &(Expr, Expr)| {
        (print(subject), string(value).map(|v| v.trim().to_lowercase()))
    };
    let is_alone = |pair: &&(Expr, Expr)| {
        found.iter().filter(|other| folded(other) == folded(pair)).count() == 1
    };
    let alone = found.iter().filter(is_alone).take(MOST_LITERALS).cloned();
    alone.map(|(subject, value)| Filter::of(binary(subject, BinaryOperator::Eq, value))).collect()
}

fn is_one_value(test: &Expr) -> bool {
    match test {
        Expr::In { target: InTarget::List(values), negated, .. } => values.len() == 1 && !negated,
        _ => !equated(test).is_empty(),
    }
}

/// What a test compares for equality.
fn compared(test: &Expr) -> Vec<(Expr, Expr)> {
    let each = |subject: &Expr, values: Vec<&Expr>| {
        values.into_iter().map(|value| (subject.clone(), value.clone())).collect()
    };
    match test {
        Expr::BinaryOp { left, op: BinaryOperator::Eq | BinaryOperator::NotEq, right } => {
            if string(left).is_some() { each(right, vec![left]) } else { each(left, vec![right]) }
        }
        Expr::In { expr, target: InTarget::List(values), .. } => {
            each(expr, values.iter().collect())
        }
        Expr::Case { operand: Some(operand), conditions, .. } => {
            each(operand, conditions.iter().map(|when| &when.condition).collect())
        }
        _ => Vec::new(),
    }
}

impl TableCheck {
    /// Its findings, each with the text of its filter. `None` if no row could be read for them.
    pub(super) async fn run(
        &self,
        run: &mut Run<'_>,
        share: f64,
    ) -> Result<Option<Vec<(Finding, String)>>> {
        use FindingCode::*;
        // Only the filters bear on each other; a listed value is injected so as to stay apart.
        let mut request = self.request.clone();
        for constraint in request.constraints.iter_mut().take(self.origins.len()).skip(self.filters)
        {
            constraint.kind = Some(crate::ConstraintType::Injected);
        }
        let Some(share) = affordable(run, share) else { return Ok(None) };
        let extras = Extras { share: Some(share), ..Extras::default() };
        let measured = optional(measure_in(run, &request, extras).await)?;
        let was_read = |report: &Report| {
            report.constraints.iter().filter_map(|one| one.figure.get()).all(is_from_rows)
        };
        let Some(report) = measured.map(|measured| measured.report).filter(was_read) else {
            return Ok(None);
        };
        let kept = report.findings.into_iter().filter_map(|finding| {
            let position = *finding.constraints.first()?;
            let counts = match finding.code {
                Truncated => true,
                ZeroMatch | NoHits if position >= self.filters => {
                    finding.level == Level::Error && position < self.origins.len()
                }
                ZeroMatch | NoHits | NullLoss | LastDay | DateFormat | TimeZone => {
                    position < self.filters
                }
                _ => false,
            };
            counts.then(|| (finding, self.origins.get(position).cloned().unwrap_or_default()))
        });
        Ok(Some(kept.collect()))
    }
}
