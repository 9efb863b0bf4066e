//! Constraints that match nothing, or everything, or that fail.

use serde_json::json;

use super::{ROWS, Setting, assert_lacks, assert_says, everywhere, finding};
use crate::support::{Db, Engine};

/// What a constraint with no match and no index draws.
fn nothing_found(at: &Setting) -> &'static str {
    if at.is_sampled { "no-hits" } else { "zero-match" }
}

#[test]
fn only_an_exact_zero_is_a_zero_match() {
    everywhere(|at| {
        let report = at.measure(&["seven = 1", "city = 'Rome'"]);
        let found = finding(&report, nothing_found(at));
        assert_eq!(found["constraints"], json!([1]));
        assert_eq!(found["level"], if at.is_sampled { "note" } else { "warning" });
        if at.is_sampled {
            assert_lacks(&report, "zero-match");
            assert_lacks(&report, "unsatisfiable");
            assert_eq!(report["constraints"][1]["low"], 0);
            assert_ne!(report["constraints"][1]["count"], 0);
        } else {
            assert_lacks(&report, "no-hits");
        }

        assert_eq!(at.raises("zero-match", &["tag = 1000"])["level"], "warning");
        let rare = at.measure(&["tag = 999"]);
        assert_lacks(&rare, "zero-match");
        assert_lacks(&rare, "no-hits");
    });
}

#[test]
fn a_miss_by_case_or_spaces_is_an_error_that_counts_the_rows() {
    everywhere(|at| {
        for sql in ["city = 'oslo'", "city = 'Lima'", "'Oslo ' = city", "city in ('OSLO', 'Rome')"]
        {
            let found = at.raises(nothing_found(at), &[sql]);
            assert_eq!(found["level"], "error", "{sql}");
            at.assert_counts(&found, ROWS / 3);
            assert_says(&found, if at.is_sampled { "match about" } else { "match 8,000 rows" });
        }
        assert_eq!(at.raises(nothing_found(at), &["city like 'Li%'"])["level"], "error");

        let for_another_reason = at.raises(nothing_found(at), &["city = 'oslo' and seven = 9"]);
        assert_ne!(for_another_reason["level"], "error");
        at.is_silent(nothing_found(at), &["city in ('Oslo', 'lima')"]);
    });
}

#[test]
fn case_is_ignored_beyond_ascii_too() {
    for engine in Engine::ALL {
        let rows = "('Émile'), ('МОСКВА'), ('O''Hare')";
        let db = Db::new(engine, &format!("create table t (s text); insert into t values {rows}"));
        let level = |sql| {
            finding(&db.measure(&["--from", "t", "--where", sql]), "zero-match")["level"].take()
        };
        for sql in ["s = 'émile'", "s in ('Москва', 'ß')", "s = 'o''hare'"] {
            assert_eq!(level(sql), "error", "{sql} on {engine:?}");
        }
        assert_eq!(level("s = 'emile'"), "warning");
    }
}

#[test]
fn a_sample_with_no_survivor_says_so_and_proves_nothing() {
    everywhere(|at| {
        let report = at.measure(&["ten = 1", "ten_again = 2"]);
        if at.is_sampled {
            assert_eq!(finding(&report, "no-hits")["constraints"], json!([0, 1]));
            assert_lacks(&report, "unsatisfiable");
        } else {
            finding(&report, "unsatisfiable");
            assert_lacks(&report, "no-hits");
        }
        at.is_silent("no-hits", &["ten = 1", "ten_again = 1"]);
    });
}

#[test]
fn a_comparison_with_null_is_explained() {
    everywhere(|at| {
        assert_says(&at.raises(nothing_found(at), &["city = null"]), "IS NULL");
        at.is_silent(nothing_found(at), &["city is null"]);
    });
}

#[test]
fn an_empty_joint_names_the_constraint_that_frees_the_most() {
    everywhere(|at| {
        // Every row of tag 7 has ten = 7.
        let found = at.raises("unsatisfiable", &["seven < 5", "tag = 7", "ten = 3"]);
        assert_eq!((&found["level"], &found["constraints"]), (&json!("warning"), &json!([1])));
        let freed = at.db.count("select count(*) from t where seven < 5 and ten = 3");
        at.assert_counts(&found, freed as u64);

        let hopeless = at.raises("unsatisfiable", &["tag = -1", "tag = -2"]);
        assert_says(&hopeless, "dropping any one would not");
        at.is_silent("unsatisfiable", &["tag = 7", "ten = 7"]);
    });
}

#[test]
fn only_exact_counts_show_that_a_constraint_removes_nothing() {
    everywhere(|at| {
        let report = at.measure(&["seven < 7", "ten = 1"]);
        if at.is_sampled {
            assert_lacks(&report, "always-true");
        } else {
            assert_eq!(finding(&report, "always-true")["constraints"], json!([0]));
        }
        assert_lacks(&report, "redundant");
        at.is_silent("always-true", &["n + 0 <> 12345"]);
    });
}

#[test]
fn a_constraint_that_the_others_imply_is_redundant() {
    everywhere(|at| {
        let found = at.raises("redundant", &["tag = 7", "ten > 5"]);
        assert_eq!((&found["level"], &found["constraints"]), (&json!("note"), &json!([1])));
        at.is_silent("redundant", &["tag = 7", "n + 0 <> 7"]);
        at.is_silent("redundant", &["tag = 7", "ten = 3", "seven = 1"]);
    });
}

#[test]
fn a_predicate_that_fails_takes_only_its_own_figures_with_it() {
    everywhere(|at| {
        let (failing, guarded) = match at.db.engine() {
            Engine::Postgres => ("70 / seven > 20", "case when seven > 0 then 70 / seven > 20 end"),
            Engine::Sqlite => {
                ("doc ->> 'k' is null", "iif(json_valid(doc), doc ->> 'k', 1) is null")
            }
        };
        let report = at.measure(&["ten < 5", failing, "city = 'Oslo'"]);
        let found = finding(&report, "predicate-failed");
        assert_eq!((&found["level"], &found["constraints"]), (&json!("error"), &json!([1])));
        for lost in ["/joint", "/fidelity_score", "/constraints/1/count", "/pairs/0/count"] {
            assert_eq!(report.pointer(lost), Some(&json!(null)), "{lost}");
        }
        at.assert_counts(&json!({"rows": report["constraints"][0]}), ROWS / 2);
        at.assert_counts(&json!({"rows": report["pairs"][1]}), ROWS / 6);
        at.is_silent("predicate-failed", &[guarded]);
    });
}

#[test]
fn a_verified_constraint_with_no_sql_is_unchecked() {
    everywhere(|at| {
        let request = |kind| {
            at.request(&format!(
                "constraints: [{{where: ten = 1}}, \
                 {{description: Paid, type: {kind}, estimated_survival_rate: 0.5}}]"
            ))
        };
        let found = finding(&request("verified"), "unchecked");
        assert_eq!((&found["level"], &found["constraints"]), (&json!("warning"), &json!([1])));
        assert_lacks(&request("inferred"), "unchecked");
    });
}

#[test]
fn a_limit_that_cuts_is_a_warning_unless_an_order_decides() {
    everywhere(|at| {
        let request = |keys| at.request(&format!("constraints: [{{where: tag = 7}}, {{{keys}}}]"));
        let unordered = finding(&request("limit: 10"), "truncated");
        assert_eq!(unordered["level"], "warning");
        assert_says(&unordered, "10 of 24 matching rows");
        assert_eq!(finding(&request("limit: 10, order_by: n"), "truncated")["level"], "note");
        assert_lacks(&request("limit: 24"), "truncated");
    });
}
