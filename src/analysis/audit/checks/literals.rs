//! The strings and bounds that hide inside a larger test, each as a test of its own.

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use super::disguise::Disguise;
use crate::analysis::audit::query::*;
use crate::sql::DialectRef;
use crate::sql::syntax::{bare, string, typed_string};

/// A longer list of values was not typed by hand.
const LONGEST_LIST: usize = 64;
/// Each takes a place in a survey.
const MOST_LITERALS: usize = 12;

/// A test of its own for each string whose fault would not show in its filter's findings: one of a
/// list, one side of an OR, or one in a CASE.
pub(super) fn literals(block: &Block, source: &Source) -> Vec<Filter> {
    let filters = block.row_filters().map(|filter| &filter.expr);
    let whole: Vec<_> = filters.clone().flat_map(conjuncts).collect();
    let on = block.sources.iter().filter_map(Source::outer_conditions).flatten();
    // A condition on the joined side alone has a block of its own.
    let ties = on.filter(|one| sources_of(*one) != only(&source.alias) || !source.is_outer());
    let conditions: Vec<_> = filters.chain(&block.links).chain(ties).collect();
    let shown = block.measures.iter().chain(&block.outputs).map(|output| &output.expr);
    let values = shown.chain(block.group_keys()).map(|value| vec![value]);
    let is_hidden = |test: &Expr| !whole.contains(&test) || hides_its_values(test);
    let mut found = Vec::new();
    for together in [conditions].into_iter().chain(values) {
        let tests: Vec<_> = together.iter().flat_map(|expr| collect(*expr, is_hidden)).collect();
        for test in spelt_once(&tests, source) {
            if found.len() < MOST_LITERALS && !found.contains(&test) {
                found.push(test);
            }
        }
    }
    found.into_iter().map(Filter::of).collect()
}

/// A test of its own for each bound in a CASE or a FILTER, on a column that may not hold what it
/// seems to.
pub(super) fn bounds(block: &Block, source: &Source, dialect: DialectRef) -> Vec<Filter> {
    use BinaryOperator::{And, Gt, GtEq, Lt, LtEq, Or};
    let may_mislead = |value: &Expr| {
        let declared = block.declared_type(value).unwrap_or_default();
        block.column(value).is_some_and(|(owner, _)| owner.alias == source.alias)
            && (!Disguise::of(block, value, dialect).is_empty()
                || dialect.not_a_number(&print(value), &declared).is_some())
    };
    let is_bound = |test: &Expr| match test {
        Expr::BinaryOp { left: subject, op: Gt | GtEq | Lt | LtEq, right: bound }
        | Expr::Between { expr: subject, low: bound, .. } => {
            matches!(**bound, Expr::Value(_)) && may_mislead(subject) && columns_of(test).len() == 1
        }
        _ => false,
    };
    let is_compound = |test: &Expr| matches!(test, Expr::BinaryOp { op: And | Or, .. });
    let values = block.measures.iter().chain(&block.outputs).map(|output| &output.expr);
    // Another test of the column may keep its odd values out.
    let filtered: Vec<_> = block.row_filters().flat_map(Filter::columns).collect();
    let tests = values.filter(|value| !has_subquery(value)).flat_map(|value| {
        let others = collect(value, |part| is_test(part) && !is_bound(part) && !is_compound(part));
        let guarded = [columns_of(&others), filtered.clone()].concat();
        let is_bare = move |test: &Expr| columns_of(test).iter().all(|one| !guarded.contains(one));
        collect(value, is_bound).into_iter().filter(is_bare)
    });
    unrepeated(tests).into_iter().take(MOST_LITERALS).map(Filter::of).collect()
}

/// Whoever tests for 'paid' and 'PAID' together knows that one of them may match nothing.
fn spelt_once(tests: &[Expr], source: &Source) -> Vec<Expr> {
    let all = tests.iter().map(Literal::all_in).filter(|list| list.len() <= LONGEST_LIST).flatten();
    let own = all.filter(|one| {
        sources_of(one.subject) == only(&source.alias) && !has_aggregate(one.subject)
    });
    let own: Vec<_> = own.filter(|one| !has_window(one.subject)).take(LONGEST_LIST).collect();
    let has_variant = |one: &Literal| {
        own.iter().any(|other| {
            let [own, theirs] = [one, other].map(|each| each.text.trim().to_lowercase());
            other.subject == one.subject && other.text != one.text && own == theirs
        })
    };
    own.iter().filter(|one| !has_variant(one)).map(|one| one.test.clone()).collect()
}

/// Whether a test would still keep rows if a value in it were misspelt.
fn hides_its_values(test: &Expr) -> bool {
    match test {
        Expr::In { target: InTarget::List(values), negated, .. } => *negated || values.len() > 1,
        Expr::Like { negated, .. } => *negated,
        Expr::BinaryOp { op, .. } => *op == BinaryOperator::NotEq,
        _ => matches!(test, Expr::AnyOp { .. } | Expr::AllOp { .. } | Expr::IsDistinctFrom(..)),
    }
}

/// A string, and the positive test of it alone.
struct Literal<'a> {
    subject: &'a Expr,
    text: &'a str,
    test: Expr,
}

impl<'a> Literal<'a> {
    fn all_in(test: &'a Expr) -> Vec<Self> {
        use BinaryOperator::{Eq, LtEq, NotEq};
        let (subject, op, values): (&Expr, _, Vec<&Expr>) = match test {
            Expr::BinaryOp { left, op: Eq | NotEq, right } if string(left).is_some() => {
                (right, Eq, vec![left])
            }
            Expr::BinaryOp { left, op: Eq | NotEq, right }
            | Expr::IsDistinctFrom(left, right)
            | Expr::IsNotDistinctFrom(left, right) => (left, Eq, vec![right]),
            Expr::In { expr, target: InTarget::List(list), .. } => {
                (expr, Eq, list.iter().collect())
            }
            Expr::AnyOp { left, compare_op: Eq, right, .. }
            | Expr::AllOp { left, compare_op: NotEq, right } => {
                let Expr::Array(array) = bare(right) else { return Vec::new() };
                (left, Eq, array.elem.iter().collect())
            }
            Expr::Case { operand: Some(operand), conditions, .. } => {
                (operand, Eq, conditions.iter().map(|when| &when.condition).collect())
            }
            // The end of a range may be a date that cuts its last day short.
            Expr::BinaryOp { left: expr, op: LtEq, right: high }
            | Expr::Between { expr, high, negated: false, .. } => (expr, LtEq, vec![high]),
            Expr::Like { expr, pattern, .. } => {
                let mut test = test.clone();
                if let Expr::Like { negated, .. } = &mut test {
                    *negated = false;
                }
                return Vec::from_iter(string(pattern).map(|text| Self {
                    subject: expr,
                    text,
                    test,
                }));
            }
            _ => return Vec::new(),
        };
        let each = values.into_iter().filter_map(|value| {
            let test = binary(subject.clone(), op.clone(), value.clone());
            Some(Self { subject, text: typed_string(value)?, test })
        });
        each.collect()
    }
}
