//! One condition that narrows a block.

use sqlparser::ast::{BinaryOperator, Expr};

use super::sort::Cut;
use super::tree::*;
use crate::sql::syntax::{bare, verbatim};

/// When a filter applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::analysis::audit) enum Stage {
    Row,
    /// To each group, as HAVING does.
    Group,
    /// To each group, once window functions have run over the groups.
    Late,
}

#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct Filter {
    pub(in crate::analysis::audit) expr: Expr,
    /// As the query words it.
    pub(in crate::analysis::audit) text: String,
    pub(in crate::analysis::audit) stage: Stage,
    /// The rows over which its window functions run, at the row stage.
    pub(super) window: Option<Window>,
    /// Nobody asked for it.
    pub(in crate::analysis::audit) injected: bool,
    /// It stands for DISTINCT ON, and says whether an order picks the row that is kept.
    pub(in crate::analysis::audit) first_of_each: Option<bool>,
    /// The first rows of its window, if those are what it keeps.
    pub(in crate::analysis::audit) cut: Option<Cut>,
}

/// The rows that a window function sees, and how to find one of them again.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Window {
    pub(super) identity: Vec<Expr>,
    pub(super) aliases: Aliases,
    /// "FROM ... WHERE ...".
    pub(super) rows: String,
}

impl Filter {
    pub(in crate::analysis::audit) fn new(expr: Expr, text: String, stage: Stage) -> Self {
        Self { expr, text, stage, window: None, injected: false, first_of_each: None, cut: None }
    }

    /// A filter on rows that describes itself.
    pub(in crate::analysis::audit) fn of(expr: Expr) -> Self {
        let text = print(&expr);
        Self::new(expr, text, Stage::Row)
    }

    /// The filter that keeps the groups of more than one row.
    pub(in crate::analysis::audit) fn several() -> Self {
        Self::new(verbatim("count(*) > 1".to_owned()), String::new(), Stage::Group)
    }

    /// The columns that a row must have for it to be tested.
    pub(in crate::analysis::audit) fn columns(&self) -> Vec<Expr> {
        self.window
            .as_ref()
            .map_or_else(|| columns_of(&self.expr), |over| columns_of(&over.identity))
    }

    pub(in crate::analysis::audit) fn sources(&self) -> Aliases {
        sources_of(&self.columns())
    }

    pub(in crate::analysis::audit) fn is_local_to(&self, alias: &str) -> bool {
        self.window.is_none() && self.sources() == only(alias)
    }

    /// Whether it is a test of one row's values, and reads no other.
    pub(in crate::analysis::audit) fn is_simple(&self) -> bool {
        self.window.is_none() && !has_subquery(&self.expr)
    }

    pub(in crate::analysis::audit) fn sql(&self, naming: Naming) -> String {
        let Some(Window { identity, rows, .. }) = &self.window else {
            return print_with(&self.expr, naming);
        };
        let own: Vec<_> = identity.iter().map(|column| print_with(column, naming)).collect();
        format!("{} IN ({})", tuple(&own), kept_by_window(identity, &self.expr, rows))
    }

    /// Its SQL, as it may stand beside an AND.
    pub(in crate::analysis::audit) fn operand(&self) -> String {
        if self.window.is_some() { self.sql(&qualified) } else { operand(&self.expr) }
    }
}

/// Makes one filter of the two ends of each range.
pub(in crate::analysis::audit) fn ranges(filters: Vec<Filter>) -> Vec<Filter> {
    let (mut joined, mut open): (Vec<Filter>, Vec<(usize, String, bool)>) = Default::default();
    for filter in filters {
        let end = end(&filter.expr).filter(|_| filter.first_of_each.is_none());
        let partner = open.iter().position(|(at, subject, is_upper)| {
            let is_alike = |one: &Filter| one.stage == filter.stage && one.window == filter.window;
            end == Some((subject.clone(), !is_upper)) && joined.get(*at).is_some_and(is_alike)
        });
        match partner.and_then(|partner| joined.get_mut(open.remove(partner).0)) {
            Some(first) => {
                first.expr = binary(first.expr.clone(), BinaryOperator::And, filter.expr);
                first.text = format!("{} AND {}", first.text, filter.text);
            }
            None => {
                open.extend(end.map(|(subject, is_upper)| (joined.len(), subject, is_upper)));
                joined.push(filter);
            }
        }
    }
    joined
}

/// What a comparison bounds, and whether from above.
fn end(expr: &Expr) -> Option<(String, bool)> {
    let Expr::BinaryOp { left, op, right } = bare(expr) else { return None };
    let is_less = match op {
        BinaryOperator::Lt | BinaryOperator::LtEq => true,
        BinaryOperator::Gt | BinaryOperator::GtEq => false,
        _ => return None,
    };
    match (is_fixed(left), is_fixed(right)) {
        (false, true) => Some((print(bare(left)), is_less)),
        (true, false) => Some((print(bare(right)), !is_less)),
        _ => None,
    }
}
