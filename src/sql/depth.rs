//! Keeps syntax trees shallow enough to clone, compare and drop on any thread.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, Query, SetExpr, TableFactor, Value, VisitMut, VisitorMut,
};

use super::walk;

/// Cloning a level takes up to 16 KiB of stack in a debug build, and a thread has 2 MiB.
pub(super) const DEEPEST_TREE: usize = 64;
/// A chain is balanced once it is this long. Balanced, the longest is about half as deep.
const LONGEST_CHAIN: usize = 32;

/// Balances long chains of AND or OR, and says whether the tree is then shallow enough.
pub(super) fn make_shallow(tree: &mut impl VisitMut) -> bool {
    walk::visit_mut(tree, &mut Leveller::default()).is_continue()
}

#[derive(Default)]
struct Leveller {
    depth: usize,
}

impl Leveller {
    fn descend(&mut self, levels: usize) -> ControlFlow<()> {
        self.depth += levels;
        if self.depth > DEEPEST_TREE { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn ascend(&mut self, levels: usize) -> ControlFlow<()> {
        self.depth -= levels;
        ControlFlow::Continue(())
    }
}

impl VisitorMut for Leveller {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        balance(expr);
        self.descend(1)
    }

    fn post_visit_expr(&mut self, _: &mut Expr) -> ControlFlow<()> {
        self.ascend(1)
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        self.descend(levels(&query.body))
    }

    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        self.ascend(levels(&query.body))
    }

    fn pre_visit_table_factor(&mut self, _: &mut TableFactor) -> ControlFlow<()> {
        self.descend(1)
    }

    fn post_visit_table_factor(&mut self, _: &mut TableFactor) -> ControlFlow<()> {
        self.ascend(1)
    }
}

/// How deep the UNIONs of a query go.
fn levels(body: &SetExpr) -> usize {
    let (mut deepest, mut pending) = (0, vec![(body, 1)]);
    while let Some((body, depth)) = pending.pop() {
        deepest = deepest.max(depth);
        if let SetExpr::SetOperation { left, right, .. } = body {
            pending.extend([(&**left, depth + 1), (&**right, depth + 1)]);
        }
    }
    deepest
}

/// Regroups `((a OR b) OR c) OR d` as `(a OR b) OR (c OR d)`, which means and prints the same.
fn balance(expr: &mut Expr) {
    let Expr::BinaryOp { op: joiner @ (BinaryOperator::And | BinaryOperator::Or), .. } = &*expr
    else {
        return;
    };
    let joiner = joiner.clone();
    let chain = std::iter::successors(Some(&*expr), |link| match link {
        Expr::BinaryOp { left, op, .. } if *op == joiner => Some(left),
        _ => None,
    });
    if chain.take(LONGEST_CHAIN).count() < LONGEST_CHAIN {
        return;
    }
    let (mut rest, mut terms) = (std::mem::replace(expr, Expr::value(Value::Null)), Vec::new());
    loop {
        match rest {
            Expr::BinaryOp { left, op, right } if op == joiner => {
                terms.push(right);
                rest = *left;
            }
            first => break terms.push(Box::new(first)),
        }
    }
    let mut terms: VecDeque<_> = terms.into_iter().rev().collect();
    while terms.len() > 1 {
        let odd = terms.len() % 2;
        for _ in 0..terms.len() / 2 {
            if let Some((left, right)) = terms.pop_front().zip(terms.pop_front()) {
                terms.push_back(Box::new(Expr::BinaryOp { left, op: joiner.clone(), right }));
            }
        }
        terms.rotate_left(odd);
    }
    if let Some(top) = terms.pop_front() {
        *expr = *top;
    }
}
