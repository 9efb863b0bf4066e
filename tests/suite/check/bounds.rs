//! Each kind of expectation, and how intervals decide it.

use super::{SAMPLED, bytes_read, first_help, jobs, joint, outcomes, report};
use crate::support::{Db, Engine, series};

/// Half the rows are even, a quarter are fours, and the score is 2 / (2 + 2).
fn every_kind(bounds: [&str; 7]) -> String {
    let [count, rate, pool, joint, lift, fidelity, finding] = bounds;
    format!(
        "from: t
constraints:
  - {{where: n % 2 = 0, expect: {{count: {{{count}}}}}}}
  - {{where: n % 4 = 0, expect: {{rate: {{{rate}}}}}}}
  - {{description: pretty, estimated_survival_rate: 0.25}}
expect:
  pool: {{{pool}}}
  joint: {{{joint}}}
  lift: [{{a: 1, b: 0, {lift}}}]
  fidelity: {{{fidelity}}}
  no_findings: [{finding}]"
    )
}

#[test]
fn exact_figures_pass_on_their_bounds_and_fail_just_past_them() {
    let on = ["min: 50", "max: 0.25", "min: 100", "max: 25", "min: 2", "min: 0.5", "null-loss"];
    let past = ["min: 51", "max: 0.24", "max: 99", "max: 24", "max: 1.9", "min: 0.51", "redundant"];
    for engine in Engine::ALL {
        let db = Db::new(engine, &format!("create table t as select n from {}", series(100)));
        assert_eq!(outcomes(&report(&db, &every_kind(on), &[], 0)), ["pass"; 7]);
        assert_eq!(outcomes(&report(&db, &every_kind(past), &[], 1)), ["fail"; 7]);

        // Other commands report the outcome, and exit with 0 whatever it is.
        assert_eq!(outcomes(&db.measure(&["request.yaml"])), ["fail"; 7]);
    }
}

#[test]
fn a_sample_decides_what_its_interval_clears_and_no_more() {
    for engine in Engine::ALL {
        let db = jobs(engine);
        let done = db.count("select count(*) from jobs where state = 'done'");
        let at_most = |most: i64| joint("state = 'done'", &format!("{{max: {most}}}"));
        let clear = report(&db, &at_most(done * 3), &SAMPLED, 0);
        assert_eq!(clear["joint"]["rate_source"], "approximated");
        report(&db, &at_most(done / 3), &SAMPLED, 1);

        let close = report(&db, &at_most(done + 10), &SAMPLED, 4);
        assert_eq!(outcomes(&close), ["inconclusive"]);
        assert!(bytes_read(&close) <= 1 << 20, "{close}");
        assert!(bytes_read(&clear) < bytes_read(&close), "a clear check stops early");

        let advice = first_help(&close).split("--max-read ").nth(1).unwrap();
        let budget = advice.split([' ', ',']).next().unwrap();
        report(&db, &at_most(done + 10), &["--max-read", budget], 0);

        let and_a_failure = at_most(done + 10) + "  pool: {max: 10}";
        let both = report(&db, &and_a_failure, &SAMPLED, 1);
        assert_eq!(outcomes(&both), ["fail", "inconclusive"]);
    }
}

#[test]
fn weak_evidence_passes_nothing() {
    for engine in Engine::ALL {
        let db = jobs(engine);
        let request = |expect: &str| {
            format!("from: jobs\nconstraints: [where: owner <> 'bob']\nexpect: {{{expect}}}")
        };
        report(&db, &request("rate_source: approximated"), &SAMPLED, 0);
        report(&db, &request("rate_source: measured"), &SAMPLED, 1);
        report(&db, &request("rate_source: measured"), &[], 0);

        report(&db, &request("no_findings: [null-loss]"), &SAMPLED, 1);
        for expect in ["no_findings: [null-loss]", "joint: {min: 1}"] {
            report(&db, &request(expect), &["--method", "planner"], 4);
        }

        let guess = "from: jobs\nconstraints:
          - {description: dull, estimated_survival_rate: 0.5, expect: {rate: {min: 0.1}}}";
        assert!(first_help(&report(&db, guess, &[], 4)).contains("`where`"));
    }
}

#[test]
fn a_finding_that_takes_exact_counts_is_ruled_out_only_by_a_row_that_was_seen() {
    for engine in Engine::ALL {
        let db = jobs(engine);
        for (code, constraints, sampled, exact) in [
            ("always-true", "where: filled = 1", 4, 1),
            ("always-true", "where: die >= 100", 0, 0),
            ("redundant", "where: die < 5000, where: die < 9000", 4, 1),
            ("redundant", "where: die < 5000, where: die >= 100", 0, 0),
        ] {
            let expect = format!("{{no_findings: [{code}]}}");
            let request = format!("from: jobs\nconstraints: [{constraints}]\nexpect: {expect}");
            report(&db, &request, &SAMPLED, sampled);
            report(&db, &request, &[], exact);
        }
    }
}

#[test]
fn a_predicate_that_raises_an_error_fails_its_expectation() {
    for (engine, raises) in [(Engine::Postgres, "cast(s as int) = 1"), (Engine::Sqlite, "json(s)")]
    {
        let db =
            Db::new(engine, "create table jobs (s text); insert into jobs values ('{'), ('1')");
        let failed = report(&db, &joint(raises, "{max: 5}"), &[], 1);
        assert!(first_help(&failed).contains("predicate-failed"), "{failed}");
    }
}

#[test]
fn a_joint_that_leaves_a_verified_constraint_out_is_only_a_ceiling() {
    let db = Db::new(Engine::Sqlite, &format!("create table t as select n from {}", series(100)));
    let constraints =
        "[where: n <= 10, {description: paid, type: verified, estimated_survival_rate: 0.5}]";
    for (bounds, status) in [("min: 1", 4), ("min: 11", 1), ("max: 10", 0), ("max: 9", 4)] {
        let request =
            format!("from: t\nconstraints: {constraints}\nexpect: {{joint: {{{bounds}}}}}");
        report(&db, &request, &[], status);
    }
}
