//! `date-format`, for dates that are stored as text and meet a computed date or another column's.

use sqlparser::ast::{BinaryOperator, Expr};

use super::operands::calls;
use super::variant::Purpose;
use super::{Case, Setting, Test};
use crate::model::{Finding, FindingCode, Level, words};
use crate::sql::syntax::{leaves, print, unnegated};
use crate::sql::{Dates, Predicate};

const GIVES_DATE: &str = "current_date current_timestamp date datetime";
const STARTS_WITH_DATE: &str = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*";

pub(super) fn of(case: &Case, test: &Test) -> Option<Finding> {
    case.variants_of(test).find_map(|variant| {
        let Purpose::Misordered { sides: [a, b] } = &variant.purpose else { return None };
        let rows = variant.seen()?;
        let message = format!(
            "{} and {} write their dates in different forms, and are compared as text. In {} that \
             is not how the times compare.",
            words::quoted(a),
            words::quoted(b),
            words::rows(rows),
        );
        let help = "Bring both sides to one form with datetime(...). A Unix time needs \
                    datetime(..., 'unixepoch').";
        Some(Finding::new(FindingCode::DateFormat, Level::Warning, message, help).counting(rows))
    })
}

pub(super) fn variants(setting: &Setting, predicate: &Predicate) -> Vec<(Purpose, String)> {
    use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq};
    let is_text = setting.dialect.rules().dates == Dates::Text;
    let parts = leaves(predicate).into_iter().filter(|_| is_text).map(unnegated);
    let compared = parts.flat_map(|part| match part {
        Expr::BinaryOp { left, op: op @ (Eq | Lt | LtEq | Gt | GtEq), right } => {
            vec![(left, op, right)]
        }
        Expr::Between { expr, low, high, .. } => vec![(expr, &GtEq, low), (expr, &LtEq, high)],
        _ => Vec::new(),
    });
    compared.filter_map(|(a, op, b)| variants_of(setting, a, op, b)).flatten().collect()
}

fn variants_of(
    setting: &Setting,
    a: &Expr,
    op: &BinaryOperator,
    b: &Expr,
) -> Option<[(Purpose, String); 2]> {
    let may_be_dates = match (setting.column(a), setting.column(b)) {
        (Some(a), Some(b)) => *op != BinaryOperator::Eq && !(a.is_numeric() && b.is_numeric()),
        (Some(_), None) => calls(b, GIVES_DATE),
        (None, Some(_)) => calls(a, GIVES_DATE),
        (None, None) => false,
    };
    let sides = may_be_dates.then(|| [print(a), print(b)])?;
    let [a, b] = &sides;
    let [is_a, is_b] = [a, b].map(|side| setting.dialect.glob(side, STARTS_WITH_DATE));
    let [has_a, has_b] = [a, b].map(|side| setting.dialect.glob(side, "*[0-9]*"));
    // The eleventh character parts a date from its time. A bare date sorts rightly among times.
    let unlike = format!(
        "CASE WHEN {is_a} AND {is_b} \
         THEN min(length({a}), length({b})) > 10 AND substr({a}, 11, 1) <> substr({b}, 11, 1) \
         ELSE ({is_a} OR {is_b}) AND {has_a} AND {has_b} END"
    );
    let as_times = format!("julianday({a}, 'auto') {op} julianday({b}, 'auto')");
    let misordered = format!("{unlike} AND ({a} {op} {b}) IS NOT ({as_times})");
    Some([
        (Purpose::Misordered { sides: sides.clone() }, misordered),
        (Purpose::UnlikeForms { sides }, unlike),
    ])
}
