//! The strings that hide inside a larger test, each as a test of its own.

use sqlparser::ast::{BinaryOperator, Expr, InTarget};

use crate::audit::query::*;
use crate::findings::syntax::{bare, string, typed_string};

/// A longer list of values was not typed by hand.
const LONGEST_LIST: usize = 64;
/// Each takes a place in a survey.
const MOST_LITERALS: usize = 12;

/// A test of its own for each string whose fault would not show in its filter's findings: one of a
/// list, one side of an OR, or one in a CASE.
pub(super) fn literals(block: &Block, source: &Source) -> Vec<Filter> {
    let filters = block.row_filters().map(|filter| &filter.expr);
    let whole: Vec<_> = filters.clone().flat_map(conjuncts).collect();
    let all = filters.chain(block.measures.iter().map(|output| &output.expr));
    let is_hidden = |test: &Expr| !whole.contains(&test) || hides_its_values(test);
    let tests: Vec<_> = all.flat_map(|expr| collect(expr, is_hidden)).collect();
    let mut found: Vec<Literal> = Vec::new();
    for one in tests.iter().map(Literal::all_in).filter(|list| list.len() <= LONGEST_LIST).flatten()
    {
        let is_own = sources_of(one.subject) == only(&source.alias) && !has_aggregate(one.subject);
        if is_own && found.len() < LONGEST_LIST && found.iter().all(|known| known.test != one.test)
        {
            found.push(one);
        }
    }
    // Whoever lists 'paid' and 'PAID' knows that one of them may match nothing.
    let has_variant = |one: &Literal| {
        found.iter().any(|other| {
            let [own, theirs] = [one, other].map(|each| each.text.trim().to_lowercase());
            other.subject == one.subject && other.text != one.text && own == theirs
        })
    };
    let alone = found.iter().filter(|one| !has_variant(one)).take(MOST_LITERALS);
    alone.map(|one| Filter::of(one.test.clone())).collect()
}

/// Whether a test would still keep rows if a value in it were misspelt.
fn hides_its_values(test: &Expr) -> bool {
    match test {
        Expr::In { target: InTarget::List(values), negated, .. } => *negated || values.len() > 1,
        Expr::Like { negated, .. } => *negated,
        Expr::BinaryOp { op, .. } => *op == BinaryOperator::NotEq,
        _ => matches!(test, Expr::AnyOp { .. } | Expr::AllOp { .. }),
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
            Expr::BinaryOp { left, op: Eq | NotEq, right } => (left, Eq, vec![right]),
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
