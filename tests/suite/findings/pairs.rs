//! How two constraints stand to each other.

use serde_json::json;

use super::{assert_lacks, assert_says, everywhere, finding};
use crate::support::{Db, Engine, series};

#[test]
fn a_pair_far_from_independent_overlaps() {
    everywhere(|at| {
        let report = at.measure(&["seven < 3", "ten = 3", "ten_again = 3"]);
        let found = finding(&report, "overlap");
        assert_eq!((&found["level"], &found["constraints"]), (&json!("note"), &json!([1, 2])));
        assert_says(&found, "same thing");
        assert_lacks(&report, "drift");

        let repelling = at.raises("overlap", &["ten < 5", "ten_again > 3"]);
        assert_says(&repelling, "pull against");
        at.is_silent("overlap", &["ten = 3", "seven = 3", "city = 'Oslo'"]);
        at.is_silent("overlap", &["ten < 8", "ten_again < 8"]);
    });
}

#[test]
fn neither_a_coincidence_nor_the_planner_shows_an_overlap() {
    for engine in Engine::ALL {
        let setup = format!("create table t as select n, n as m from {}; analyze", series(100));
        let db = Db::new(engine, &setup);
        let one_shared_row = ["--from", "t", "--where", "n <= 5", "--where", "m between 5 and 9"];
        let report = db.measure(&one_shared_row);
        assert_eq!(report["pairs"][0]["lift"], 4.0);
        assert_lacks(&report, "overlap");

        let same_rows = ["--from", "t", "--where", "n <= 20", "--where", "m <= 20"];
        finding(&db.measure(&same_rows), "overlap");
        let planned = db.measure(&[&same_rows[..], &["--method", "planner"]].concat());
        assert_eq!(planned["pairs"][0]["lift"], json!(null));
        assert_lacks(&planned, "overlap");
    }
}

#[test]
fn an_overlap_with_a_time_filter_is_drift() {
    everywhere(|at| {
        for period in ["at >= '2024-02-08'", "on_day >= '2024-02-08'"] {
            let report = at.measure(&[period, "late = 1"]);
            assert_eq!(finding(&report, "drift")["constraints"], json!([0, 1]));
            assert_lacks(&report, "overlap");
        }
        at.is_silent("drift", &["at >= '2024-02-08'", "seven = 1"]);
        at.is_silent("drift", &["n > 18000", "late = 1"]);
    });
}

#[test]
fn two_ends_of_a_range_are_noted_and_are_no_overlap() {
    everywhere(|at| {
        let report = at.measure(&["ten >= 4", "seven = 1", "4 >= TEN"]);
        assert_eq!(finding(&report, "split-range")["constraints"], json!([0, 2]));
        assert_lacks(&report, "overlap");

        at.is_silent("split-range", &["ten >= 4 and ten <= 6"]);
        at.is_silent("split-range", &["ten >= 4", "ten > 6"]);
        at.is_silent("split-range", &["ten >= 4", "seven <= 5"]);
        at.is_silent("split-range", &["ten >= 4", "ten < 6 or seven = 1"]);
    });
}
