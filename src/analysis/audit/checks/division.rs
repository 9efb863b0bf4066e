//! `integer-division`: the types alone show it, so it needs no count.

use crate::analysis::audit::query::Quotient;
use crate::model::words::quoted;
use crate::model::{Finding, FindingCode, Level};

pub(in crate::analysis::audit) fn integer_division(quotient: &Quotient) -> Finding {
    let (level, help) = match quotient.may_be_meant {
        true => (
            Level::Note,
            "Unless it is meant to be rounded down, write 100.0 for 100, or the like.",
        ),
        false => (
            Level::Warning,
            "Multiply by 1.0 before dividing. A cast or a factor after it comes too late.",
        ),
    };
    let message =
        format!("{} divides integers, and so drops the fraction.", quoted(&quotient.text));
    Finding::new(FindingCode::IntegerDivision, level, message, help)
}
