//! A report's figures, to hold against the truth and against each other.

use serde::Deserialize;
use serde_json::Value;

/// A figure as a reader of the JSON sees it.
#[derive(Debug, Clone, Deserialize)]
pub struct Figure {
    pub count: i64,
    pub low: i64,
    pub high: Option<i64>,
    pub rate_source: String,
    pub method: String,
}

impl Figure {
    #[track_caller]
    pub fn of(value: &Value) -> Self {
        match Self::deserialize(value) {
            Ok(figure) => figure,
            Err(error) => panic!("not a figure ({error}): {value}"),
        }
    }

    pub fn is_measured(&self) -> bool {
        self.rate_source == "measured"
    }

    pub fn holds(&self, truth: i64) -> bool {
        self.low <= truth && self.high.is_none_or(|high| truth <= high)
    }

    pub fn is_within_a_bit_of(&self, truth: i64) -> bool {
        q_error(self.count as f64, truth) <= 2.0
    }
}

/// The factor by which an estimate misses, either way. Zero counts as one row.
pub fn q_error(estimate: f64, truth: i64) -> f64 {
    let ratio = estimate.max(1.0) / (truth as f64).max(1.0);
    ratio.max(1.0 / ratio)
}

/// The items of a list in a report.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The positions of a pair's two constraints.
pub fn members(pair: &Value) -> [usize; 2] {
    ["a", "b"].map(|key| pair[key].as_u64().expect("a pair names its constraints") as usize)
}

/// Asserts what must be true of any report, whatever the data.
#[track_caller]
pub fn assert_coherent(report: &Value) {
    let (singles, pairs) = (items(&report["constraints"]), items(&report["pairs"]));
    let all = [&report["pool"], &report["joint"]].into_iter().chain(singles).chain(pairs);
    for figure in all.filter(|figure| !figure["count"].is_null()).map(Figure::of) {
        assert!(figure.holds(figure.count), "outside its own interval: {figure:?}");
        assert!(figure.count > 0 || figure.is_measured(), "an inexact zero: {figure:?}");
        let is_point = figure.high == Some(figure.low);
        assert!(is_point || !figure.is_measured(), "measured, with an interval: {figure:?}");
    }
    let at_most = |part: &Value, whole: &Value| {
        if let (Some(fewer), Some(more)) = (part["count"].as_i64(), whole["count"].as_i64()) {
            assert!(fewer <= more, "a part exceeds its whole:\n{part}\n{whole}");
        }
    };
    for single in singles {
        at_most(single, &report["pool"]);
        at_most(&report["joint"], single);
    }
    for pair in pairs {
        at_most(&report["joint"], pair);
        members(pair).iter().for_each(|&member| at_most(pair, &singles[member]));
    }
}
