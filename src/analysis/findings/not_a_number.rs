//! `not-a-number`: text or NaN among numbers, which passes a bound that no reading of it would.

use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, Expr};

use super::operands::{calls, is_numeral, operands};
use super::variant::Purpose;
use super::{Case, Setting, Test};
use crate::model::{Finding, FindingCode, Level, words};
use crate::sql::syntax::{column_name, contains, print, string, verbatim};
use crate::sql::{Predicate, not_true, walk};

/// Functions that hand such a value on, or make a number of it without a word.
const HANDS_ON: &str = "abs coalesce ifnull round";

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let of = |test: &Test| {
        case.variants_of(test).find_map(|variant| {
            let Purpose::NotANumber { columns, test: sql } = &variant.purpose else { return None };
            let rows = variant.seen()?;
            let message = format!(
                "{} keeps {} only because {} holds no number there. Text and NaN rank above every \
                 number.",
                case.name(test.constraint),
                words::rows(rows),
                words::quoted(columns),
            );
            let help = format!("Store such values as NULL, or add AND NOT ({sql}).");
            let finding = Finding::new(FindingCode::NotANumber, Level::Warning, message, help);
            Some(finding.about([test.constraint]).counting(rows))
        })
    };
    case.tests().filter_map(of).collect()
}

/// The rows that the predicate keeps, and would not if its bounds met NULL in place of such values.
pub(super) fn variant(setting: &Setting, predicate: &Predicate) -> Option<(Purpose, String)> {
    let mut tree = predicate.tree().filter(|_| !predicate.has_subquery())?.clone();
    let mut found: Vec<(String, String)> = Vec::new();
    let _ = walk::visit_expressions_mut(&mut tree, |expr| {
        if let Some((sides, true)) = operands(expr) {
            blank(setting, sides, &mut found);
        }
        ControlFlow::<()>::Continue(())
    });
    found.sort();
    found.dedup();
    let (columns, tests): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let (columns, test) = (columns.join(" or "), tests.join(" OR "));
    let sql = format!("({test}) AND {} AND {}", predicate.sql(), not_true(&print(&tree)));
    (!tests.is_empty()).then_some((Purpose::NotANumber { columns, test }, sql))
}

/// Makes NULL of such values in a comparison of numbers, and notes each column with its test.
fn blank(setting: &Setting, sides: Vec<&mut Expr>, found: &mut Vec<(String, String)>) {
    let is_word = |expr: &Expr| {
        string(expr)
            .is_some_and(|text| text.parse::<f64>().is_err() || text.contains(char::is_alphabetic))
    };
    if sides.iter().any(|side| contains(side, is_word) || !is_arithmetic(side)) {
        return;
    }
    let has_numeral = sides.iter().any(|side| is_numeral(side));
    for side in sides {
        let _ = walk::visit_expressions_mut(side, |expr| {
            let column = setting.column(expr).filter(|it| has_numeral || it.is_numeric());
            if let Some(column) =
                column.filter(|it| !it.is_checked && !matches!(expr, Expr::Nested(_)))
            {
                let value = print(&*expr);
                if let Some(test) = setting.dialect.not_a_number(&value, &column.declared_type) {
                    *expr = verbatim(format!("CASE WHEN {test} THEN NULL ELSE {value} END"));
                    found.push((value, test));
                }
            }
            ControlFlow::<()>::Continue(())
        });
    }
}

fn is_arithmetic(side: &Expr) -> bool {
    use BinaryOperator::{Divide, Minus, Multiply, Plus};
    !contains(side, |part| match part {
        Expr::Nested(_) | Expr::Value(_) | Expr::UnaryOp { .. } => false,
        Expr::BinaryOp { op, .. } => !matches!(op, Plus | Minus | Multiply | Divide),
        _ => column_name(part).is_none() && !calls(part, HANDS_ON),
    })
}
