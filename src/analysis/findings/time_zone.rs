//! `time-zone`: a count that depends on a zone which nobody named.

use sqlparser::ast::Expr;

use super::dates::Written;
use super::{Case, Test};
use crate::model::{Column, Finding, FindingCode, Level, Need, words};
use crate::sql::syntax::{contains, typed_string};

/// What reads the clock in the session's zone.
const LOCAL_CLOCKS: [&str; 3] = ["current_date", "localtime", "localtimestamp"];

/// What reads the clock as an instant, which a column with no zone must be converted to meet.
const CLOCKS: [&str; 2] = ["now", "current_timestamp"];

pub(super) fn find(case: &Case) -> Option<Finding> {
    let tests = case.tests().filter(|_| case.answers.caveats().zone_assumed);
    let affected: Vec<_> = tests.filter(|test| depends(case, test)).map(|t| t.constraint).collect();
    let names: Vec<_> = affected.iter().map(|constraint| case.name(*constraint)).collect();
    names.first()?;
    let finding = Finding::new(
        FindingCode::TimeZone,
        Level::Note,
        format!("No time zone was given, so {} took the server's.", words::list(&names)),
        "If the dates are meant in another zone, add --timezone, such as Europe/Paris.",
    );
    Some(finding.about(affected).needing(Need::TimeZone))
}

fn depends(case: &Case, test: &Test) -> bool {
    let mentions_any = |names: &[&str]| names.iter().any(|name| test.predicate.mentions(name));
    if mentions_any(&LOCAL_CLOCKS) {
        return true;
    }
    // AT TIME ZONE names its own.
    if test.predicate.mentions("zone") {
        return false;
    }
    let mut columns = case.setting.columns_of(test);
    if !case.setting.columns_of(test).any(is_instant) {
        let is_local =
            |c: &Column| c.declared_type == "date" || c.declared_type.starts_with("time");
        return mentions_any(&CLOCKS) && columns.any(is_local);
    }
    let has_instant =
        |expr: &Expr| contains(expr, |inner| case.setting.column(inner).is_some_and(is_instant));
    let is_local = |expr: &Expr| match expr {
        Expr::Cast { .. } | Expr::Extract { .. } | Expr::Function(_) if has_instant(expr) => true,
        _ => typed_string(expr).and_then(Written::read).is_some_and(|date| !date.has_zone()),
    };
    test.predicate.tree().is_none_or(|tree| contains(tree, is_local))
}

fn is_instant(column: &Column) -> bool {
    column.declared_type.ends_with(" with time zone")
}
