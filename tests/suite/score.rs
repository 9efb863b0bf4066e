//! `headcount score`, alone, merged, and fed by `measure`.

use serde_json::{Value, json};

use crate::support::{Db, Engine, Folder, Outcome, headcount, process, series};

fn score(input: impl ToString, args: &[&str]) -> Outcome {
    headcount().arg("score").args(args).write_stdin(input.to_string()).output().unwrap().into()
}

fn constraint(kind: &str, rate: impl Into<Value>) -> Value {
    json!({
        "description": kind, "type": kind,
        "estimated_survival_rate": rate.into(), "rate_source": "estimated",
    })
}

/// The vectors write some zeros as `0` and some as `0.0`.
fn as_floats(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.iter().map(as_floats).collect(),
        Value::Object(keys) => keys.iter().map(|(key, item)| (key, as_floats(item))).collect(),
        other => other.clone(),
    }
}

#[test]
fn every_vector_gives_its_result_and_so_does_that_result() {
    let vectors = include_str!("../../fixtures/score-vectors.jsonl").lines();
    assert_eq!(vectors.clone().count(), 30);
    for line in vectors {
        let vector: Value = serde_json::from_str(line).unwrap();
        for input in [&vector["input"], &vector["expected"]] {
            let result = score(input, &["--json"]).success().json();
            assert_eq!(as_floats(&result), as_floats(&vector["expected"]), "{}", vector["name"]);
        }
    }
}

#[test]
fn flags_win_over_the_file() {
    let input = json!({
        "pool_size": 16, "verified_joint_survival_rate": 0.5,
        "constraints": [constraint("verified", 0.25)],
    });
    let args = ["--json", "--pool-size", "1.024e3", "--joint-count", "1"];
    let result = score(input, &args).success().json();
    assert_eq!((&result["pool_size"], &result["verified_bits"]), (&json!(1024), &json!(10.0)));
}

#[test]
fn rates_may_be_words_and_other_keys_pass_through() {
    let mut rates = ["very-selective", "Moderate", "broad", "near-unique", "30%"]
        .map(|rate| constraint("inferred", rate));
    rates[0]["ticket"] = json!({"id": [7]});
    let result = score(json!(rates), &["--json", "--pool-size", "1e6"]).success().json();
    for (position, rate) in [0.01, 0.1, 0.4, 1e-4, 0.3].into_iter().enumerate() {
        assert_eq!(result["constraints"][position]["estimated_survival_rate"], rate);
    }
    assert_eq!(result["constraints"][0]["ticket"], json!({"id": [7]}));
}

#[test]
fn impossible_input_is_refused_with_its_cause() {
    let (verified, inferred) = ([constraint("verified", 0.5)], [constraint("inferred", 0.5)]);
    let (count, rate) = ("verified_joint_count", "verified_joint_survival_rate");
    let mut unknown_source = verified.clone();
    unknown_source[0]["rate_source"] = json!("mesured");
    for (input, says) in [
        (json!({"pool_size": 1, "constraints": verified}), "greater than 1"),
        (json!({count: 1, "constraints": verified}), "needs the pool"),
        (json!({"pool_size": 9, count: 1, "constraints": inferred}), "no verified constraint"),
        (json!({"pool_size": 9, count: 1, rate: 0.1, "constraints": verified}), "both"),
        (json!({"pool_size": 9, count: 10, "constraints": verified}), "from 0 to the pool's 9"),
        (json!([{"type": "verified"}]), "`estimated_survival_rate` is missing"),
        (json!([constraint("verified", 1.5)]), "not a rate"),
        (json!([constraint("guessed", 0.5)]), "unknown value `guessed`"),
        (json!(unknown_source), "unknown value `mesured`"),
        (json!({"error": {"code": "bad-sql"}}), "an error in place of a report"),
    ] {
        let error = &score(&input, &["--json"]).exits(2).json()["error"];
        assert!(error["message"].as_str().unwrap().contains(says), "{input}: {error}");
    }
    assert!(score(json!(verified), &["--pool-size", "-5"]).exits(2).stderr.contains("greater"));
}

#[test]
fn doubtful_input_is_scored_with_a_warning() {
    for (input, says) in [
        (json!([{"type": "verified", "estimated_survival_rate": 0.5}]), "No `rate_source`"),
        (json!({"pool_sise": 9, "constraints": [constraint("verified", 0.5)]}), "`pool_sise`"),
        (json!([]), "no constraints"),
    ] {
        let outcome = score(input, &["--json"]).success();
        assert_eq!(outcome.json()["fidelity_score"], 1.0);
        assert!(outcome.stderr.contains(says), "{}", outcome.stderr);
    }
}

#[test]
fn a_finding_that_may_have_raised_a_reports_score_is_not_lost() {
    let db = Db::new(Engine::Sqlite, "create table t as select 'a' as s union select 'b'");
    let warned = |sql| score(db.measure(&["--from", "t", "--where", sql]), &[]).success().stderr;
    assert!(warned("s = 'c'").contains("matches no row"));
    assert_eq!(warned("s = 'a'"), "");
}

#[test]
fn no_constraints_make_no_empty_sections() {
    let shown = score("[]", &[]).success().stdout;
    assert!(shown.ends_with("constraint to score.\n"), "{shown}");
}

#[test]
fn merging_sums_the_bits_of_reports_and_bridge() {
    let folder = Folder::new();
    let save = |name, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    let report = |input: Value| score(input, &["--json"]).success().stdout;
    save(
        "orders.json",
        report(json!([constraint("verified", 0.125), constraint("injected", 0.5)])),
    );
    save(
        "b.json",
        report(json!({"label": "Tickets", "constraints": [constraint("inferred", 0.5)]})),
    );
    save(
        "bridge.json",
        json!([constraint("inferred", 1e-9), constraint("injected", 1)]).to_string(),
    );
    let merge = |args: &[&str]| {
        Outcome::of(process().current_dir(folder.path()).args(["score", "--merge"]).args(args))
    };

    let merged = merge(&["orders.json", "b.json", "--bridge", "bridge.json", "--json"]).json();
    let keys = ["composite", "verified_bits", "inferred_bits", "total_bits", "fidelity_score"];
    assert_eq!(json!(keys.map(|key| &merged[key])), json!([true, 3.0, 21.0, 24.0, 0.125]));
    assert_eq!(
        merged["sub_questions"][0],
        json!({
            "label": "orders", "fidelity_score": 1.0, "verified_bits": 3.0, "inferred_bits": 0.0,
            "verified_rate_basis": "summed", "num_injected_constraints": 1,
        })
    );
    assert_eq!(merged["sub_questions"][1]["label"], "Tickets");
    assert_eq!(merged["bridge_constraints"][0]["bits"], 20.0);
    assert_eq!(merged["injected_descriptions"], json!(["[orders] injected", "injected"]));
    assert!(merged["note"].as_str().unwrap().contains("No joint count spans databases"));

    let brief = merge(&["orders.json", "b.json", "--brief"]).success().stdout;
    assert!(brief.contains("75%") && brief.contains("[orders] injected"), "{brief}");
    assert!(brief.contains("judgment: the inferred part of \"Tickets\""), "{brief}");
    assert!(merge(&["orders.json", "bridge.json"]).exits(2).stderr.contains("not a report"));
    score("[]", &["--bridge", "bridge.json"]).exits(2);
}

#[test]
fn a_report_scores_as_it_was_measured() {
    for engine in Engine::ALL {
        let setup = format!("create table t as select n, n % 7 as m from {}", series(200_000));
        let db = Db::new(engine, &format!("{setup}; create table nobody(n int, m int)"));
        let constraints = [
            "--where",
            "n % 3 = 0",
            "--where",
            "m < 2",
            "--inferred",
            "odd=0.3",
            "--injected",
            "top",
        ];
        for (args, basis) in [
            (&["--from", "t"][..], Some("joint-measured")),
            (&["--from", "t", "--max-read", "512KiB"], Some("joint-approximated")),
            (&["--from", "t", "--method", "planner"], None),
            (&["--from", "nobody"], None),
        ] {
            let report = db.measure(&[args, &constraints].concat());
            assert!(basis.is_none_or(|basis| report["verified_rate_basis"] == basis), "{report}");
            let scored = score(&report, &["--json"]).success().json();
            for (key, value) in scored.as_object().unwrap() {
                assert!(key == "constraints" || report[key] == *value, "{args:?} {key}: {report}");
            }
        }
    }
}
