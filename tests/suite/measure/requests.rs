//! The kinds of constraint, and the ways to give them.

use serde_json::{Value, json};

use super::{assert_holds, assert_scores_alike, measure, on_both};
use crate::support::{Db, Outcome, headcount};

#[track_caller]
fn from_file(db: &Db, constraints: Value) -> Value {
    let request = json!({"from": "t", "constraints": constraints});
    db.measure(&[&db.write("request.json", request.to_string())])
}

#[test]
fn flags_json_yaml_and_standard_input_give_one_report() {
    on_both(|db| {
        let timeless = |mut report: Value| {
            report["cost"].take();
            report["source"]["time"].take();
            report
        };
        let flags = ["--inferred", "x = y, roughly=0.3", "--injected", "A floor"];
        let expected = timeless(measure(db, &["a = 1"], &flags));
        let constraints = json!([
            {"where": "a = 1"},
            {"description": "x = y, roughly", "estimated_survival_rate": 0.3},
            {"description": "A floor", "type": "injected"},
        ]);
        assert_eq!(timeless(from_file(db, constraints)), expected);

        let yaml = "from: t\nconstraints:\n- where: a = 1\n\
                    - {description: 'x = y, roughly', estimated_survival_rate: 0.3}\n\
                    - {description: A floor, type: injected}\n";
        assert_eq!(timeless(db.measure(&[&db.write("request.yaml", yaml)])), expected);
        let mut piped = headcount();
        piped.args(["measure", "-", "--json", "--timeout=120s"]).env("DATABASE_URL", db.url());
        let piped = Outcome::from(piped.write_stdin(yaml).output().unwrap());
        assert_eq!(timeless(piped.success().json()), expected);
    });
}

#[test]
fn flags_add_to_a_file_and_win_over_it() {
    on_both(|db| {
        let file = db.write("request.yaml", "from: missing\nconstraints: [{where: a = 1}]");
        let report = measure(db, &["b = 1", "-n < 0"], &[&file]);
        assert_holds(
            &report,
            json!({
                "/source/relation": "t", "/joint/count": 256, "/constraints/0/where": "a = 1",
                "/constraints/1/where": "b = 1", "/constraints/2/where": "-n < 0",
            }),
        );
    });
}

#[test]
fn a_rate_may_be_a_word() {
    on_both(|db| {
        let words = ["a=broad", "b=moderate", "c=very-selective", "d=near-unique"];
        let flags: Vec<_> = words.iter().flat_map(|word| ["--inferred", word]).collect();
        let report = measure(db, &[], &flags);
        for (at, rate) in [0.4, 0.1, 0.01, 0.1 / 32.0].into_iter().enumerate() {
            let guess = json!({
                "/estimated_survival_rate": rate, "/rate_source": "estimated", "/method": "guess",
            });
            assert_holds(&report["constraints"][at], guess);
        }
        assert_holds(&report, json!({"/fidelity_score": 0.0, "/joint/count": 1024}));
        assert_scores_alike(&report);
    });
}

#[test]
fn a_proxy_is_a_verified_constraint_and_an_inferred_gap() {
    on_both(|db| {
        let proxy = json!({"where": "a = 1", "proxy_for": "odd", "proxy_fit": 0.25});
        let report = from_file(db, json!([proxy, {"where": "b = 1"}]));
        assert_holds(
            &report,
            json!({
                "/constraints/0/type": "verified", "/constraints/1/where": "b = 1",
                "/constraints/2/type": "inferred", "/constraints/2/description": "odd",
                "/constraints/2/gap_of": 0, "/constraints/2/bits": 2.0, "/fidelity_score": 0.5,
            }),
        );
        assert_scores_alike(&report);
    });
}

#[test]
fn injected_filters_narrow_what_is_delivered_and_never_the_joint_or_the_score() {
    on_both(|db| {
        let with_limit = |limit: u64| {
            let constraints = json!([
                {"where": "a = 1"},
                {"where": "b = 1", "type": "injected"},
                {"limit": limit, "order_by": "n desc"},
                {"description": "nice", "estimated_survival_rate": 0.5},
            ]);
            from_file(db, constraints)
        };
        for (limit, delivered) in [(30, 30), (300, 256)] {
            let report = with_limit(limit);
            assert_holds(
                &report,
                json!({
                    "/joint/count": 512, "/constraints/1/count": 512, "/pairs": [],
                    "/delivered/count": delivered, "/delivered/rate_source": "measured",
                    "/num_injected_constraints": 2, "/fidelity_score": 0.5,
                }),
            );
            assert_scores_alike(&report);
        }
    });
}

#[test]
fn a_callers_rate_is_recounted_or_else_called_a_guess() {
    on_both(|db| {
        let claimed = json!({"estimated_survival_rate": 0.125, "rate_source": "measured"});
        let [mut counted, mut unchecked] = [claimed.clone(), claimed];
        counted["where"] = json!("a = 1");
        unchecked["description"] = json!("Paid");
        unchecked["type"] = json!("verified");
        let report = from_file(db, json!([counted, unchecked]));
        assert_holds(
            &report,
            json!({
                "/constraints/0/estimated_survival_rate": 0.5,
                "/constraints/1/rate_source": "estimated", "/joint/count": 512,
                "/verified_bits": 4.0, "/verified_rate_basis": "joint-approximated",
            }),
        );
        assert_scores_alike(&report);
    });
}
