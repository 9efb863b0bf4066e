//! From a WHERE or an ON to equalities between nodes, and conditions.

use sqlparser::ast::{BinaryOperator, Expr};

use super::parts::Graph;
use super::scope::Scope;
use super::term::Term;
use crate::sql::syntax::{bare, split};

pub(super) fn add_conditions(
    clause: Option<&Expr>,
    scope: &Scope,
    graph: &mut Graph,
) -> Option<()> {
    for part in split(clause, &[BinaryOperator::And]) {
        match equality(part, scope) {
            Some([left, right]) => equate(left, right, graph),
            None => {
                let term = scope.bind(part)?;
                if term.nodes().len() > 1 {
                    add_implied(part, &term, scope, graph);
                }
                graph.conditions.push(term);
            }
        }
    }
    Some(())
}

fn equality<'a>(part: &Expr, scope: &'a Scope) -> Option<[&'a Term; 2]> {
    let Expr::BinaryOp { left, op: BinaryOperator::Eq, right } = bare(part) else { return None };
    Some([&scope.find(left)?.1.term, &scope.find(right)?.1.term])
}

pub(super) fn equate(left: &Term, right: &Term, graph: &mut Graph) {
    match (&left.column, &right.column) {
        (Some(a), Some(b)) if a.node != b.node => graph.equalities.push([a.clone(), b.clone()]),
        _ => {
            let term = Term::of(&format!("{} = {}", left.sql, right.sql));
            graph.conditions.push(Term { reads: left.reads + right.reads, ..term });
        }
    }
}

/// What an OR over several nodes implies, and is cheaper to test: the equalities that each of its
/// branches has, and for each node what one branch or another asks of that alone.
fn add_implied(part: &Expr, whole: &Term, scope: &Scope, graph: &mut Graph) {
    let branches = split(Some(part), &[BinaryOperator::Or]).into_iter();
    let branches: Vec<_> = branches.map(|one| split(Some(one), &[BinaryOperator::And])).collect();
    let [first, _, ..] = &branches[..] else { return };
    let shared = first.iter().filter(|part| branches.iter().all(|branch| branch.contains(part)));
    for [left, right] in shared.filter_map(|part| equality(part, scope)) {
        equate(left, right, graph);
    }
    let bound = |branch: &Vec<&Expr>| branch.iter().filter_map(|part| scope.bind(part)).collect();
    let branches: Vec<Vec<Term>> = branches.iter().map(bound).collect();
    for node in whole.nodes().iter() {
        let is_own = |term: &&Term| term.reads == 0 && term.nodes().iter().eq([node]);
        let of_branch = |branch: &Vec<Term>| {
            let own: Vec<_> = branch.iter().filter(is_own).map(|term| &*term.sql).collect();
            (!own.is_empty()).then(|| own.join(" AND "))
        };
        let each: Option<Vec<_>> = branches.iter().map(of_branch).collect();
        graph.conditions.extend(each.map(|each| Term::of(&each.join(" OR "))));
    }
}
