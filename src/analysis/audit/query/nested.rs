//! Subqueries that stay whole. Each becomes a block of its own, to be checked on its own.

use sqlparser::ast::{
    BinaryOperator, Expr, InTarget, Query, SetExpr, SetOperator, SetQuantifier, UnaryOperator,
};

use super::block::{Block, Role, Source, Usage};
use super::filter::{Filter, ranges};
use super::limit::Limit;
use super::lower::Lowerer;
use super::tree::*;
use crate::sql::syntax::{bare, contains, find_in};

/// Each block may cost several surveys, and no query that a person reads has more.
const MOST_NESTED: usize = 24;

/// The SELECTs of a set operation, each after the operator that brings it in. Any other query is
/// its own only branch.
pub(in crate::analysis::audit) fn branches(query: &Query) -> Vec<(Option<SetOperator>, Query)> {
    let alone = |body: &SetExpr| {
        let (body, order_by, limit_clause, fetch) = (Box::new(body.clone()), None, None, None);
        branches(&Query { body, order_by, limit_clause, fetch, ..query.clone() })
    };
    match &*query.body {
        SetExpr::SetOperation { left, op, right, .. } if query.with.is_none() => {
            let right = alone(right).into_iter().map(|(own, branch)| match (op, own) {
                (SetOperator::Union, Some(own)) => (Some(own), branch),
                _ => (Some(*op), branch),
            });
            alone(left).into_iter().chain(right).collect()
        }
        SetExpr::Query(inner) if Limit::of(inner).is_none() && branches(inner).len() > 1 => {
            branches(inner)
        }
        _ => vec![(None, query.clone())],
    }
}

/// How many of a query's first branches a UNION, and no other operator, makes one set of.
pub(super) fn united(body: &SetExpr) -> usize {
    fn leaves(body: &SetExpr) -> Option<usize> {
        match body {
            SetExpr::SetOperation { left, op: SetOperator::Union, right, .. } => {
                Some(leaves(left)? + leaves(right)?)
            }
            SetExpr::SetOperation { .. } => None,
            SetExpr::Query(inner) if Limit::of(inner).is_none() => leaves(&inner.body),
            _ => Some(1),
        }
    }
    match body {
        SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, .. } => {
            match set_quantifier {
                SetQuantifier::All => united(left),
                _ => leaves(body).unwrap_or(0),
            }
        }
        SetExpr::Query(inner) => united(&inner.body),
        _ => 0,
    }
}

/// Whether a query gives every row of each of several branches.
pub(super) fn is_appended(query: &Query) -> bool {
    let all = branches(query);
    all.len() > 1
        && all.iter().all(|(operator, _)| matches!(operator, None | Some(SetOperator::Union)))
        && united(&query.body) == 0
        && Limit::of(query).is_none()
}

impl Lowerer<'_> {
    /// The subquery's block, if it `fits`. Otherwise the attempt leaves no trace.
    pub(super) fn try_block(
        &mut self,
        query: &Query,
        fits: impl Fn(&Block) -> bool,
    ) -> Option<Block> {
        // Each level of subqueries may try those below it several times.
        self.attempts_left = self.attempts_left.checked_sub(1)?;
        let before = (self.taken.clone(), self.nested.len(), self.opaque.len());
        let block = self.block(query).ok().filter(fits);
        if block.is_none() {
            self.taken = before.0;
            self.nested.truncate(before.1);
            self.opaque.truncate(before.2);
        }
        block
    }

    /// Adds a subquery's branches to the nested blocks, and returns them if it has them all.
    pub(super) fn nest(&mut self, query: &Query) -> Vec<Block> {
        let (branches, mut blocks) = (branches(query), Vec::new());
        for (_, branch) in &branches {
            if self.nested.len() >= MOST_NESTED || self.attempts_left == 0 {
                self.opaque.push("more subqueries than are checked");
                return Vec::new();
            }
            self.attempts_left -= 1;
            let taken = self.taken.clone();
            match self.block(branch) {
                Ok(block) => {
                    let block = self.finish(uncorrelated(block));
                    self.nested.push(block.clone());
                    blocks.push(block);
                }
                Err("VALUES") => {}
                Err(what) => self.opaque.push(what),
            }
            self.taken = taken;
        }
        if blocks.len() == branches.len() { blocks } else { Vec::new() }
    }

    /// Gives a role to the blocks from `first` on. One that only gives a value keeps that.
    pub(super) fn cast(&mut self, first: usize, role: &Role) {
        let blocks = self.nested.iter_mut().skip(first).filter(|block| block.role != Role::Value);
        blocks.for_each(|block| block.role = role.clone());
    }

    pub(super) fn nest_subqueries(&mut self, block: &Block) {
        let tests = block.filters.iter().map(|one| (&one.expr, Role::Test(one.text.clone())));
        let values = block.outputs.iter().map(|output| (&output.expr, Role::Value));
        for (expr, role) in tests.chain(values) {
            for mut query in subqueries(expr) {
                let is_tested =
                    |e: &Expr| matches!(e, Expr::Exists { subquery, .. } if **subquery == query);
                let excludes = contains(expr, |test| excluded(test) == Some(&query));
                let usage = match find_in(expr, |test| member(test, &query)) {
                    Some(value) => Usage::Membership(Box::new(value)),
                    None if !contains(expr, is_tested) => Usage::Value,
                    None if role == Role::Value || block.sources.is_empty() => Usage::Rows,
                    None => Usage::Existence,
                };
                if contains(expr, is_tested) {
                    query.limit_clause = None;
                }
                let first = self.nested.len();
                if self.nest(&query).len() == 1
                    && let Some(own) = self.nested.last_mut()
                {
                    (own.excludes, own.usage) = (excludes, usage);
                }
                self.cast(first, &role);
            }
        }
    }

    /// The conditions in a left join's ON that narrow its own side.
    pub(super) fn nest_outer_conditions(&mut self, source: &Source, mut on: Vec<Filter>) {
        on.retain(|filter| filter.is_local_to(&source.alias));
        if !on.is_empty() && source.needs.is_empty() {
            let role = Role::Source(source.alias.clone());
            let (filters, outputs) = (ranges(on), Vec::new());
            self.nested.push(Block { filters, outputs, role, ..Block::of(source.clone()) });
        }
    }
}

/// The block without the conditions that name the rows of an outer query.
fn uncorrelated(mut block: Block) -> Block {
    let own = block.aliases();
    let links = block.links.extract_if(.., |link| !sources_of(link).is_subset(&own));
    let filters = block.filters.extract_if(.., |filter| !filter.sources().is_subset(&own));
    block.correlations = links.chain(filters.map(|filter| filter.expr)).collect();
    block
}

/// The value that a test looks for among those of this subquery.
fn member(test: &Expr, query: &Query) -> Option<Expr> {
    match test {
        Expr::In { expr, target: InTarget::Subquery(values), .. } if **values == *query => {
            Some(bare(expr).clone())
        }
        _ => None,
    }
}

/// The subquery of a NOT IN, in any of its spellings.
fn excluded(test: &Expr) -> Option<&Query> {
    let (test, has_not) = match test {
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => (bare(expr), true),
        _ => (test, false),
    };
    match test {
        Expr::In { target: InTarget::Subquery(values), negated, .. } if *negated != has_not => {
            Some(values)
        }
        Expr::AllOp { compare_op: BinaryOperator::NotEq, right, .. } if !has_not => {
            if let Expr::Subquery(values) = bare(right) {
                Some(values)
            } else {
                None
            }
        }
        _ => None,
    }
}
