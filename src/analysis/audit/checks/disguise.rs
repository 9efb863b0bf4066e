//! Values that don't compare as they look.

use sqlparser::ast::Expr;

use crate::analysis::audit::query::*;
use crate::model::{Column, Finding, FindingCode, Level};
use crate::sql::{Dates, DialectRef};

const ISO_DATE: &str = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]";

/// Text that stands for something with an order of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Disguise {
    Digits,
    Date,
}

impl Disguise {
    /// Those that the value's type allows.
    pub(super) fn of(block: &Block, value: &Expr, dialect: DialectRef) -> Vec<Self> {
        let Some(declared_type) = block.declared_type(value) else { return Vec::new() };
        let is_time = declared_type.contains("date") || declared_type.contains("time");
        let column = Column { declared_type, ..Column::default() };
        if column.declared_type.is_empty() || column.is_text() {
            vec![Self::Digits, Self::Date]
        } else {
            Vec::from_iter((is_time && dialect.rules().dates == Dates::Text).then_some(Self::Date))
        }
    }

    /// A cheap test for a value that may be out of its place.
    pub(super) fn test(self, value: &Expr, dialect: DialectRef) -> String {
        let own = print(&enclosed(value.clone()));
        match self {
            Self::Digits => dialect.is_number(&own),
            Self::Date => {
                format!(
                    "{} OR {}",
                    dialect.glob(&own, &format!("{ISO_DATE}T*")),
                    ends_in_year(&own, dialect)
                )
            }
        }
    }

    /// A value that is equal where the two mean the same. NULL for any other text.
    pub(super) fn meaning(self, value: &Expr, dialect: DialectRef) -> String {
        let value = print(&enclosed(value.clone()));
        match self {
            Self::Digits => {
                let (is_number, number) = (dialect.is_number(&value), dialect.rules().number_type);
                format!("CASE WHEN {is_number} THEN CAST({value} AS {number}) END")
            }
            Self::Date => format!(
                "CASE WHEN {} THEN replace(replace({value}, 'T', ' '), ' 00:00:00', '') END",
                dialect.glob(&value, &format!("{ISO_DATE}*"))
            ),
        }
    }

    /// A value that sorts as they are meant to. Which of 03/04 is the month can't be told, so such
    /// a date goes by its year alone.
    pub(super) fn order(self, value: &Expr, dialect: DialectRef) -> String {
        let (meaning, value) = (self.meaning(value, dialect), print(&enclosed(value.clone())));
        match self {
            Self::Digits => meaning,
            Self::Date => format!(
                "CASE WHEN {} THEN substr({value}, length({value}) - 3) ELSE {meaning} END",
                ends_in_year(&value, dialect)
            ),
        }
    }

    pub(super) fn finding(self, subject: &str, effect: &str) -> Finding {
        let (code, what, help) = match self {
            Self::Digits => (
                FindingCode::NumberAsText,
                "digits",
                "As text, '9' is above '10', and '07' is not 7. Cast it to a number.",
            ),
            Self::Date => (
                FindingCode::DateFormat,
                "dates",
                "Only dates in one form, with the year first, compare rightly as text. Bring them \
                 all to such a form.",
            ),
        };
        let message = format!("{subject} compares {what} as text, and so {effect}.");
        Finding::new(code, Level::Warning, message, help)
    }
}

fn ends_in_year(value: &str, dialect: DialectRef) -> String {
    let forms = ['/', '.', '-'].map(|mark| format!("[0-9]*{mark}*[0-9]{mark}[12][0-9][0-9][0-9]"));
    format!("({})", forms.map(|form| dialect.glob(value, &form)).join(" OR "))
}
