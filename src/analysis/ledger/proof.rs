//! The statement behind an exact figure.

use crate::analysis::measure::Measurement;
use crate::count::estimate::Census;
use crate::model::set::Set;
use crate::model::{Figure, Method, words};

/// How much of a statement a basis shows. `cost.sql` has the rest.
const STATEMENT_COLUMNS: usize = 1000;

/// One of a report's figures.
#[derive(Clone, Copy)]
pub(super) enum Rows {
    Pool,
    Constraint(usize),
    Joint,
    Delivered,
}

/// The basis of an exact figure, as far as `measurement` tells it.
pub(super) fn basis(measurement: Option<&Measurement>, rows: Rows, figure: Figure) -> String {
    let how = match figure.method() {
        Method::Derived => "Follows from exact counts",
        Method::Index => "Counted through an index",
        _ => "Counted exactly",
    };
    match measurement.and_then(|measurement| census(measurement, rows)) {
        Some(census) => {
            let statement = words::shorten(&words::plain(&census.statement), STATEMENT_COLUMNS);
            format!("{how}: {statement}")
        }
        None => format!("{how}. `cost.sql` holds the statements that read rows."),
    }
}

fn census(measurement: &Measurement, rows: Rows) -> Option<&Census> {
    let Measurement { layout, answers, .. } = measurement;
    let set = match rows {
        Rows::Pool => Set::EMPTY,
        Rows::Constraint(at) => Set::of(layout.position(at)?),
        Rows::Joint => layout.verified,
        Rows::Delivered => layout.delivered,
    };
    // One that tested only a part of the set proves it too, by finding no row.
    let censuses = answers.evidence().censuses.iter();
    let covering = censuses.filter(|census| census.complete && set.includes(census.given));
    covering.min_by_key(|census| !census.tested.includes(set))
}
