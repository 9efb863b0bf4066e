//! Rows that a negative test drops for being NULL.

use serde_json::json;

use super::{ROWS, assert_says, everywhere};
use crate::support::finding_codes;

#[test]
fn every_kind_of_negative_test_loses_the_nulls() {
    everywhere(|at| {
        for sql in [
            "city <> 'Oslo'",
            "city != 'Oslo'",
            "not city = 'Oslo'",
            "city not in ('Oslo', 'Rome')",
            "city not like 'O%'",
            "city not between 'A' and 'P'",
            "n > 0 and (city <> 'Oslo')",
        ] {
            let found = at.raises("null-loss", &[sql]);
            assert_eq!((&found["level"], &found["constraints"]), (&json!("warning"), &json!([0])));
            at.assert_counts(&found, ROWS / 3);
        }
        assert_says(&at.raises("null-loss", &["city <> 'Oslo'"]), "OR city IS NULL");
    });
}

#[test]
fn two_negative_tests_of_one_column_do_not_excuse_each_other() {
    everywhere(|at| {
        let report = at.measure(&["city <> 'Oslo'", "city <> 'Rome'"]);
        let losses = finding_codes(&report).into_iter().filter(|code| *code == "null-loss");
        assert_eq!(losses.count(), 2);
    });
}

#[test]
fn a_null_among_the_values_of_not_in_is_named() {
    everywhere(|at| {
        assert_says(&at.raises("null-loss", &["ten not in (1, null)"]), "NULL in its NOT IN list");
        let subquery = "ten not in (select 1 union all select null)";
        assert_says(&at.raises("null-loss", &[subquery]), "NOT EXISTS");
    });
}

#[test]
fn nulls_that_are_kept_or_dropped_on_purpose_are_no_loss() {
    everywhere(|at| {
        let look_alikes: [&[&str]; 8] = [
            &["ten <> 1"],
            &["city = 'Oslo'"],
            &["city <> 'Oslo' or city is null"],
            &["city <> 'Oslo' and city is not null"],
            &["city is distinct from 'Oslo'"],
            &["coalesce(city, '') <> 'Oslo'"],
            &["city > 'A' and ten <> 1"],
            &["city <> 'Oslo'", "city is not null"],
        ];
        for predicates in look_alikes {
            at.is_silent("null-loss", predicates);
        }
    });
}
