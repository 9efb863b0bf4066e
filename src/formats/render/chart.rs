//! The shapes that the HTML page can draw.

use serde::Serialize;

use super::table::Cell;

#[derive(Debug, Serialize)]
#[serde(tag = "shape", rename_all = "kebab-case")]
pub(super) enum Chart {
    Headline { tiles: Vec<(&'static str, Cell)> },
    Funnel { steps: Vec<Step> },
    Bars { steps: Vec<Step> },
    Split { verified: String, inferred: String, verified_share: f64 },
    HeatMap { columns: Vec<Axis>, rows: Vec<HeatRow> },
}

/// A bar of a chart. Lengths are percentages of the longest.
#[derive(Debug, Serialize)]
pub(super) struct Step {
    pub(super) name: String,
    pub(super) rows: Cell,
    pub(super) length: f64,
    pub(super) low: f64,
    pub(super) high: f64,
}

#[derive(Debug, Serialize)]
pub(super) struct Axis {
    pub(super) number: String,
    pub(super) name: String,
}

#[derive(Debug, Serialize)]
pub(super) struct HeatRow {
    pub(super) axis: Axis,
    pub(super) squares: Vec<Option<Square>>,
}

#[derive(Debug, Serialize)]
pub(super) struct Square {
    pub(super) text: String,
    pub(super) title: String,
    /// From -3, for a pair that repels, to 3, for one that overlaps. `None` without a lift.
    pub(super) heat: Option<i8>,
    pub(super) exact: bool,
}
