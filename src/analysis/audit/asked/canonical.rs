//! One spelling for the many ways to write a condition.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator as Op, DataType, Expr, InTarget, UnaryOperator, Value};

use crate::analysis::audit::query::*;
use crate::sql::syntax::{self, bare, typed_string, verbatim};
use crate::sql::walk;

/// Atoms are compared in pairs and joined into trees, which a longer list would make too deep.
const LONGEST_SPLIT_LIST: usize = 32;

/// The simplest conditions whose conjunction is this one.
pub(super) fn atoms(condition: &Expr) -> Vec<Expr> {
    let compare = |subject: &Expr, op, value: &Expr| binary(subject.clone(), op, value.clone());
    let split = |part: &Expr| match part {
        Expr::Between { expr, negated: false, low, high } => {
            vec![compare(expr, Op::GtEq, low), compare(expr, Op::LtEq, high)]
        }
        Expr::In { expr, target: InTarget::List(values), negated: true, .. }
            if values.len() <= LONGEST_SPLIT_LIST =>
        {
            values.iter().map(|value| compare(expr, Op::NotEq, value)).collect()
        }
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => {
            negation(expr).map_or_else(|| vec![part.clone()], |negation| atoms(&negation))
        }
        _ => vec![part.clone()],
    };
    conjuncts(condition).into_iter().flat_map(split).collect()
}

/// The conditions whose disjunction is this one.
pub(super) fn alternatives(condition: &Expr) -> Vec<Expr> {
    let split = |part: &Expr| match part {
        Expr::In { expr, target: InTarget::List(values), negated: false, .. } => {
            values.iter().map(|value| binary((**expr).clone(), Op::Eq, value.clone())).collect()
        }
        _ => vec![part.clone()],
    };
    syntax::split(Some(condition), &[Op::Or]).into_iter().flat_map(split).collect()
}

/// What NOT makes of a simple test, without the NOT.
pub(super) fn negation(test: &Expr) -> Option<Expr> {
    let mut test = bare(test).clone();
    match &mut test {
        Expr::BinaryOp { op, .. } => {
            let pairs = [(Op::Eq, Op::NotEq), (Op::Lt, Op::GtEq), (Op::Gt, Op::LtEq)];
            let mut both_ways =
                pairs.into_iter().flat_map(|(a, b)| [(a.clone(), b.clone()), (b, a)]);
            *op = both_ways.find(|(own, _)| own == op)?.1;
        }
        Expr::In { negated, .. }
        | Expr::Like { negated, .. }
        | Expr::ILike { negated, .. }
        | Expr::Between { negated, .. }
        | Expr::Exists { negated, .. } => *negated = !*negated,
        Expr::IsNull(value) => return Some(Expr::IsNotNull(value.clone())),
        Expr::IsNotNull(value) => return Some(Expr::IsNull(value.clone())),
        _ => return None,
    }
    Some(test)
}

/// A comparison with its fixed side on the right.
pub(super) fn oriented(test: &Expr) -> Option<(&Expr, Op, &Expr)> {
    let Expr::BinaryOp { left, op, right } = bare(test) else { return None };
    let mirrored = match op {
        Op::Eq | Op::NotEq => op.clone(),
        Op::Lt => Op::Gt,
        Op::Gt => Op::Lt,
        Op::LtEq => Op::GtEq,
        Op::GtEq => Op::LtEq,
        _ => return None,
    };
    Some(match is_fixed(left) && !is_fixed(right) {
        true => (bare(right), mirrored, bare(left)),
        false => (bare(left), op.clone(), bare(right)),
    })
}

/// Spells the conditions of one block, with tables in place of aliases.
pub(super) struct Speller<'a>(pub(super) &'a Block);

impl Speller<'_> {
    pub(super) fn atoms(&self, condition: &Expr) -> Vec<String> {
        atoms(condition).iter().map(|atom| self.condition(atom)).collect()
    }

    fn condition(&self, test: &Expr) -> String {
        let sorted = |parts: &[Expr], joiner: &str| {
            let mut parts: Vec<_> = parts.iter().map(|part| self.condition(part)).collect();
            parts.sort();
            parts.dedup();
            if let [one] = &parts[..] { one.clone() } else { format!("({})", parts.join(joiner)) }
        };
        let (all, any) = (atoms(test), alternatives(test));
        match bare(test) {
            plain if all != [plain.clone()] => sorted(&all, " and "),
            plain if any != [plain.clone()] => sorted(&any, " or "),
            Expr::IsTrue(value) => self.condition(value),
            Expr::IsFalse(value) | Expr::UnaryOp { op: UnaryOperator::Not, expr: value } => {
                format!("not {}", self.condition(value))
            }
            plain => self.comparison(plain).unwrap_or_else(|| self.value(plain)),
        }
    }

    fn comparison(&self, test: &Expr) -> Option<String> {
        let (subject, op, value) = oriented(test)?;
        let (left, right) = (self.value(subject), self.value(value));
        let is_whole = left.starts_with("count(")
            || self.0.column(subject).is_some_and(|(_, column)| column.width.is_some());
        let whole = without_zeros(&right).parse::<i64>().ok().map(i128::from).filter(|_| is_whole);
        Some(match (&op, whole, right.as_str()) {
            (Op::Gt, Some(number), _) => format!("{left} >= {}", number + 1),
            (Op::Lt, Some(number), _) => format!("{left} <= {}", number - 1),
            (Op::Eq, _, "true") => left,
            (Op::Eq, _, "false") => format!("not {left}"),
            _ if is_fixed(value) => format!("{left} {op} {}", without_zeros(&right)),
            (Op::Gt, ..) => format!("{right} < {left}"),
            (Op::GtEq, ..) => format!("{right} <= {left}"),
            (Op::Eq | Op::NotEq, ..) if right < left => format!("{right} {op} {left}"),
            _ => format!("{left} {op} {right}"),
        })
    }

    pub(super) fn value(&self, expr: &Expr) -> String {
        match bare(expr) {
            Expr::BinaryOp { left, op, right } => {
                let mut sides = [self.value(left), self.value(right)];
                if matches!(op, Op::Plus | Op::Multiply) {
                    sides.sort();
                }
                format!("({} {op} {})", sides[0], sides[1])
            }
            plain => {
                let mut plain = plain.clone();
                let _ = walk::visit_expressions_mut(&mut plain, |inner| {
                    if let Some(simpler) = simplest(inner).or_else(|| self.first_equal(inner)) {
                        *inner = simpler;
                    }
                    ControlFlow::<()>::Continue(())
                });
                lower_case(&self.0.without_aliases(&plain)).replace("count(1)", "count(*)")
            }
        }
    }

    /// The one column that stands for all those which inner joins make equal to this one.
    fn first_equal(&self, column: &Expr) -> Option<Expr> {
        as_column(column)?;
        let pairs = self.0.links.iter().flat_map(equated);
        let pairs: Vec<_> = pairs.filter(|(_, equal)| as_column(equal).is_some()).collect();
        let mut equals = vec![column];
        while let Some((_, equal)) =
            pairs.iter().find(|(a, b)| equals.contains(a) && !equals.contains(b))
        {
            equals.push(equal);
        }
        equals.into_iter().min_by_key(|equal| self.0.without_aliases(equal)).cloned()
    }

    /// What a filter compares with constants, and whether it asks for inequality. Two filters with
    /// the same shape differ only in literals or bounds.
    pub(super) fn shape(&self, condition: &Expr) -> String {
        let leaves = atoms(condition).into_iter().flat_map(|atom| alternatives(&atom));
        let leaves: Vec<_> = leaves.flat_map(|leaf| atoms(&leaf)).collect();
        let mut shapes: Vec<_> = leaves.iter().map(|leaf| self.leaf_shape(leaf)).collect();
        shapes.sort();
        shapes.dedup();
        shapes.join(", ")
    }

    fn leaf_shape(&self, leaf: &Expr) -> String {
        if let Some((subject, op, _)) = oriented(leaf).filter(|(.., value)| is_fixed(value)) {
            return format!("{} {}", self.value(subject), if op == Op::NotEq { "<>" } else { "~" });
        }
        let mut blanked = leaf.clone();
        let _ = walk::visit_expressions_mut(&mut blanked, |inner| {
            match inner {
                Expr::Value(_) | Expr::TypedString(_) => *inner = verbatim("?".to_owned()),
                Expr::BinaryOp { op: op @ Op::LtEq, .. } => *op = Op::Lt,
                Expr::BinaryOp { op: op @ Op::GtEq, .. } => *op = Op::Gt,
                _ => {}
            }
            ControlFlow::<()>::Continue(())
        });
        self.condition(&blanked)
    }
}

/// `'2024-01-01'` for `DATE '2024-01-01'`, and `x` for `(x)`.
fn simplest(expr: &Expr) -> Option<Expr> {
    let is_dated = |text: &&str, data_type: &DataType| match data_type {
        DataType::Date => !text.contains(':'),
        other => matches!(other, DataType::Timestamp(..)),
    };
    let text = match expr {
        Expr::Nested(inner) if as_column(inner).is_some() => return Some((**inner).clone()),
        Expr::TypedString(typed) => typed_string(expr).filter(|t| is_dated(t, &typed.data_type)),
        Expr::Cast { data_type, .. } => typed_string(expr).filter(|text| is_dated(text, data_type)),
        _ => None,
    };
    Some(Expr::value(Value::SingleQuotedString(text?.to_owned())))
}

/// "100" for "100.00".
fn without_zeros(value: &str) -> &str {
    let is_decimal = value.contains('.') && value.bytes().all(|b| b"-.0123456789".contains(&b));
    if is_decimal { value.trim_end_matches('0').trim_end_matches('.') } else { value }
}

/// Printed SQL, in lower case outside its quotes.
fn lower_case(sql: &str) -> String {
    let mut quote = None;
    let letters = sql.chars().map(|letter| {
        match quote {
            None if matches!(letter, '\'' | '"' | '$') => quote = Some(letter),
            None => return letter.to_ascii_lowercase(),
            Some(open) if open == letter && open != '$' => quote = None,
            Some(_) => {}
        }
        letter
    });
    letters.collect()
}
