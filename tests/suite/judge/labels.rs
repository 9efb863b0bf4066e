//! `measure --judgments`.

use serde_json::json;

use super::*;

/// A sample in which the tickets whose id 8 divides are labelled yes.
pub(super) fn labelled(db: &Db, args: &[&str]) -> Vec<Row> {
    let mut rows = sample(db, args);
    for row in &mut rows {
        row["label"] = if id(row).is_multiple_of(8) { "yes" } else { "no" }.into();
    }
    rows
}

#[test]
fn labels_replace_the_guess_and_the_score_and_the_ledger_follow() {
    for db in Engine::ALL.map(tickets) {
        let report = measure_with(&db, as_json_lines(&labelled(&db, &[])), &["--ledger"]);
        let constraint = &report["constraints"][1];
        // Every survivor was judged, and it is still not a measurement.
        assert_eq!(constraint["rate_source"], "approximated");
        assert_near(&constraint["estimated_survival_rate"], 0.25);
        let judged = judged(&report);
        assert_eq!(
            (&judged["rows_judged"], &judged["out_of"]["count"]),
            (&json!(100), &json!(100))
        );
        assert_eq!(judged["unlabeled"], 0);
        // Clopper and Pearson's interval for 25 of 100.
        assert_near(&judged["rate_low"], 0.1688);
        assert_near(&judged["rate_high"], 0.3466);
        // One verified bit beside 2 inferred ones, or 2.567 and 1.529 at the interval's ends.
        assert_near(&report["fidelity_score"], 0.333);
        assert_eq!(report["fidelity_range"], json!([0.28, 0.395]));
        let mut ledger = report["ledger"].as_array().unwrap().iter();
        let entry = ledger.find(|entry| entry["text"].as_str().unwrap().contains("sounds urgent"));
        assert_eq!(entry.unwrap()["tag"], "inference");
    }
}

#[test]
fn every_format_says_how_many_rows_were_judged() {
    let db = tickets(Engine::Sqlite);
    let mut rows = labelled(&db, &["-n", "40"]);
    rows[0]["label"] = Value::Null;
    db.write("labels", as_json_lines(&rows));
    for format in ["table", "brief", "markdown", "html"] {
        let shown = run(&db, "measure", &["--judgments", "labels", "--format", format]).success();
        assert_says(&shown.stdout, "39 of 100 rows");
        assert_says(&shown.stdout, "1 answer held no label");
    }
}

#[test]
fn stray_rows_and_labels_are_named_with_their_lines_and_are_never_a_no() {
    let db = tickets(Engine::Sqlite);
    let mut rows = sample(&db, &["-n", "10"]);
    rows.iter_mut().for_each(|row| row["label"] = "yes".into());
    rows[2]["label"] = "no idea".into();
    let (same, mut opposite, mut unknown) = (rows[0].clone(), rows[1].clone(), rows[3].clone());
    opposite["label"] = "no".into();
    (unknown["row"], unknown["label"]) = ("999".into(), "no".into());
    rows.extend([same, opposite, unknown]);

    let report = measure_with(&db, as_json_lines(&rows), &[]);
    assert_near(&judged(&report)["rate"], 1.0);
    assert_eq!(judged(&report)["rows_judged"], 8);
    assert_eq!(judged(&report)["unlabeled"], 2);
    for expected in ["line 11", "as on line 1)", "line 12", "as on line 2)", "line 13 (`999`)"] {
        assert_says(&messages(&report, "stray-row"), expected);
    }
    assert_says(&messages(&report, "unlabeled"), "line 3 (`no idea` is outside the set)");
}

#[test]
fn no_yes_at_all_is_not_a_rate_of_zero() {
    let db = tickets(Engine::Sqlite);
    let mut rows = sample(&db, &["-n", "20"]);
    rows.iter_mut().for_each(|row| row["label"] = "no".into());
    let report = measure_with(&db, as_json_lines(&rows), &[]);
    assert!(judged(&report)["rate"].as_f64().unwrap() > 0.0);
    assert_near(&judged(&report)["rate_high"], 1.0 - 0.025_f64.powf(1.0 / 20.0));
    assert_says(&messages(&report, "no-hits"), "None of the 20 judged rows");
}

#[test]
fn labels_outlive_a_change_to_the_table() {
    for db in Engine::ALL.map(tickets) {
        let file = as_json_lines(&labelled(&db, &[]));
        db.execute("delete from tickets where id < 100");
        assert_near(&judged(&measure_with(&db, file, &[]))["rate"], 0.25);
    }
}

#[test]
fn keys_and_labels_alone_are_enough() {
    for db in Engine::ALL.map(tickets) {
        for among in ["survivors", "pool"] {
            let mut rows = labelled(&db, &["-n", "40", "--among", among]);
            let whole = measure_with(&db, as_json_lines(&rows), &[]);
            rows.iter_mut().for_each(|row| row.retain(|name, _| name == "row" || name == "label"));
            assert_eq!(judged(&measure_with(&db, as_json_lines(&rows), &[])), judged(&whole));
        }
    }
}

/// The keys and labels as a person would type them, under a heading of their choice.
fn by_hand<'a>(heading: &str, rows: impl IntoIterator<Item = &'a Row>) -> String {
    let lines = rows.into_iter().map(|row| format!("{},{}\n", row["row"], row["label"]));
    format!("row,{heading}\n{}", lines.collect::<String>())
}

#[test]
fn a_file_written_by_hand_may_name_its_label_column_otherwise() {
    let db = tickets(Engine::Sqlite);
    let rows = labelled(&db, &[]);
    for heading in ["Verdict", "answer", "judgment", "Sounds urgent"] {
        assert_near(&judged(&measure_with(&db, by_hand(heading, &rows), &[]))["rate"], 0.25);
    }
}

#[test]
fn a_file_written_by_hand_may_leave_rows_out_but_not_add_any() {
    let db = tickets(Engine::Sqlite);
    let rows = labelled(&db, &["-n", "200", "--among", "pool"]);
    let report = measure_with(&db, by_hand("label", rows.iter().step_by(2)), &[]);
    assert_eq!(judged(&report)["rows_judged"], 100);
    assert_eq!(messages(&report, "stray-row"), "");

    // A draw of 40, and a survivor that it didn't hold.
    let rows = labelled(&db, &[]);
    let report = measure_with(&db, by_hand("label", rows[..40].iter().chain([&rows[70]])), &[]);
    assert_eq!(judged(&report)["rows_judged"], 40);
    assert_says(&messages(&report, "stray-row"), "line 42");
}

#[test]
fn a_pool_sample_without_stamps_is_known_when_the_budget_allows_one_draw() {
    let db = super::chance::ordered(Engine::Sqlite);
    let request = ["--from", "t", "--where", "n % 2 = 0", "--inferred", "good"];
    let request = [&request[..], &["--max-read", "512KiB", "--timeout", "120s"]].concat();
    let drawn = db.run("sample", &[&request[..], &["--among", "pool"]].concat()).success();
    let mut rows = json_lines(&drawn.stdout);
    for row in &mut rows {
        row.remove("draw");
        row["label"] = "yes".into();
    }
    db.write("labels", as_json_lines(&rows));
    let args = [&request[..], &["--json", "--judgments", "labels"]].concat();
    let report = db.run("measure", &args).success().json();
    assert_eq!(judged(&report)["among"], "pool");
    assert_eq!(judged(&report)["rows_judged"], 100);
}

#[test]
fn a_count_rests_on_its_own_statement_and_not_on_the_draw() {
    let db = tickets(Engine::Sqlite);
    let report = measure_with(&db, by_hand("label", &labelled(&db, &[])), &["--ledger"]);
    let ledger = report["ledger"].to_string();
    assert!(ledger.contains("headcount_tally") && !ledger.contains("headcount_lot"), "{ledger}");
}

#[test]
fn a_file_that_proves_nothing_about_this_request_is_refused() {
    let db = tickets(Engine::Sqlite);
    let narrower = as_json_lines(&labelled(&db, &["-n", "40", "--where", "id < 120"]));
    let mixed = [labelled(&db, &["-n", "5"]), labelled(&db, &["-n", "9", "--among", "pool"])];
    for (file, cause) in [
        (narrower, "another --from or --where"),
        (as_json_lines(&mixed.concat()), "a file of its own"),
        (as_json_lines(&sample(&db, &[])), "No row of labels has a label"),
        ("row,draw,verdict\n2,,yes\n".to_owned(), "no `label` column"),
        ("row,is polite\n2,yes\n".to_owned(), "another question: `is polite`"),
        (String::new(), "no rows"),
    ] {
        db.write("labels", file);
        assert_says(&run(&db, "measure", &["--judgments", "labels"]).exits(2).stderr, cause);
    }
}

#[test]
fn a_pool_sample_gives_the_correlations_and_advises_a_merger() {
    let more = ["--inferred", "sounds alarmed=0.5", "--inferred", "is polite=0.5"];
    for db in Engine::ALL.map(tickets) {
        let mut rows = sample(&db, &[&more[..], &["--among", "pool", "-n", "200"]].concat());
        for row in &mut rows {
            for (question, step) in [("sounds urgent", 8), ("sounds alarmed", 4), ("is polite", 5)]
            {
                row[&format!("label: {question}")] = id(row).is_multiple_of(step).into();
            }
        }
        let report = measure_with(&db, as_json_lines(&rows), &more);
        assert_eq!(judged(&report)["out_of"]["count"], 200);
        // Where a share p lies within a share q, r² is p(1 - q) / q(1 - p).
        let matrix = json!([
            [1.0, 0.378, 0.577, 0.0],
            [0.378, 1.0, 0.655, 0.0],
            [0.577, 0.655, 1.0, 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ]);
        assert_eq!(report["correlation"], json!({"constraints": [0, 1, 2, 3], "matrix": matrix}));
        let advice = messages(&report, "overlap");
        assert_eq!(advice.lines().count(), 1, "{advice}");
        assert_says(&advice, "`sounds urgent` and `sounds alarmed` overlap");
    }
}

#[test]
fn a_proxys_gap_is_judged_on_the_rows_that_match_it_and_needs_no_guess() {
    let db = tickets(Engine::Sqlite);
    let proxy = json!({"where": "state = 'open'", "proxy_for": "needs work"});
    db.write("request", json!({"from": "tickets", "constraints": [proxy]}).to_string());
    let draw = ["request", "--among", "pool", "-n", "200", "--timeout", "120s"];
    let mut rows = json_lines(&db.run("sample", &draw).success().stdout);
    rows.iter_mut().for_each(|row| row["label"] = (id(row) % 8 < 2).into());
    db.write("labels", as_json_lines(&rows));
    let report = db.measure(&["request", "--judgments", "labels"]);
    assert_near(&judged(&report)["rate"], 0.25);
    assert_eq!(judged(&report)["rows_judged"], 100);

    rows.retain(|row| id(row) % 2 == 1);
    db.write("labels", as_json_lines(&rows));
    let refusal = db.run("measure", &["request", "--judgments", "labels", "--timeout", "120s"]);
    assert_says(&refusal.exits(2).stderr, "answers `needs work`, and it has no rate");
}
