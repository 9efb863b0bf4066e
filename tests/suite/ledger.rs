//! The ledger, the inflation audit, the scorecard and the action.

mod action;
mod claims;
mod commands;

use serde_json::{Value, json};

use crate::support::{Db, Engine, big, items, request, series};

/// 912 of 3,000 flights are `UA`. A third of those left `EWR`, and their delay averages 181.5.
fn flights(engine: Engine) -> Db {
    let setup = format!(
        "create table flights as
         select n, case when n <= 912 then 'UA' else 'DL' end as carrier,
                case when n % 3 = 0 then 'EWR' else 'JFK' end as origin,
                case when n > 912 then 0 else 180 + n % 4 end as delay
         from {}; analyze;",
        series(3000),
    );
    Db::new(engine, &setup)
}

fn united(rest: Value) -> Value {
    request("flights", &["carrier = 'UA'"], rest)
}

#[track_caller]
fn ledger(db: &Db, request: &Value, args: &[&str]) -> Value {
    db.measure(&[&[&db.write("request.json", request.to_string()), "--ledger"], args].concat())
}

/// Evidence, fragility and fit.
fn marks(report: &Value) -> [u64; 3] {
    ["evidence", "fragility", "fit"].map(|name| report["scorecard"][name]["mark"].as_u64().unwrap())
}

fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    items(list).iter().map(|item| item[key].as_str().unwrap()).collect()
}

#[test]
fn an_exact_count_is_a_fact_whose_basis_is_the_statement() {
    for engine in Engine::ALL {
        let db = flights(engine);
        let report = ledger(&db, &united(json!({})), &[]);
        assert_eq!(column(&report["ledger"], "tag"), ["fact"; 3]);
        for entry in items(&report["ledger"]) {
            let basis = entry["basis"].as_str().unwrap();
            assert!(basis.contains("SELECT") && basis.contains("carrier = 'UA'"), "{basis}");
            assert!(entry["risk"].is_null());
        }
        assert_eq!((marks(&report), &report["scorecard"]["confidence"]), ([5, 1, 5], &json!(0.9)));
        assert_eq!(report["action"]["level"], "execute-with-monitoring");
        assert!(report["action"]["specifics"].to_string().contains("expect: 912."));
        assert!(db.measure(&["--from", "flights"]).get("ledger").is_none());
    }
}

#[test]
fn a_count_through_an_index_is_not_credited_to_the_sample() {
    for engine in Engine::ALL {
        let db = big(engine);
        db.execute("create index big_by_n on big (n); analyze;");
        let request = request("big", &["n % 2 = 0", "n between 11 and 20"], json!({}));
        let report = ledger(&db, &request, &["--max-read", "1MiB"]);
        assert_eq!(column(&report["ledger"], "tag")[1..], ["inference", "fact", "fact"]);
        for basis in &column(&report["ledger"], "basis")[2..] {
            let (_, filter) = basis.split_once(" WHERE ").unwrap();
            assert!(filter.contains("n between 11 and 20") && !basis.contains("luck"), "{basis}");
        }
    }
}

#[test]
fn judgment_is_a_guess_that_weighs_by_its_bits() {
    let db = flights(Engine::Sqlite);
    // The facts weigh 1 + 2 × 1.72 bits, and the guess 3.32 or 9.97.
    for (rate, evidence) in [(0.1, 3), (0.001, 2)] {
        let report = ledger(&db, &united(json!({})), &["--inferred", &format!("Scenic={rate}")]);
        let guess = &report["ledger"][2];
        assert!(guess["tag"] == "guess" && guess["risk"].is_string(), "{guess}");
        assert!(guess["text"].as_str().unwrap().starts_with("A guess"), "{guess}");
        assert_eq!(marks(&report), [evidence, 2, 5]);
        assert_eq!(report["action"]["level"], "proceed-with-safeguards");
    }
}

#[test]
fn each_kind_of_assumption_adds_to_the_fragility_once() {
    let db = flights(Engine::Sqlite);
    let judgment = json!({"description": "Scenic", "estimated_survival_rate": 0.5});
    let mut request = united(json!({}));
    for (constraint, fragility) in [
        (json!({"type": "injected", "where": "n > 5"}), 1),
        (judgment.clone(), 2),
        (judgment, 2),
        (json!({"where": "delay > 180", "proxy_for": "ruined", "proxy_fit": 0.5}), 3),
        (json!({"type": "injected", "description": "Only the popular ones"}), 4),
        (json!({"type": "verified", "description": "Full", "estimated_survival_rate": 0.5}), 5),
    ] {
        request["constraints"].as_array_mut().unwrap().push(constraint);
        assert_eq!(marks(&ledger(&db, &request, &[]))[1], fragility, "{request}");
    }
}

#[test]
fn a_mark_that_the_caller_sets_is_said_to_be_set() {
    let db = flights(Engine::Sqlite);
    let set = json!({"scorecard": {"evidence": 1, "fragility": 5, "fit": 2}});
    let report = ledger(&db, &united(set), &[]);
    assert_eq!((marks(&report), &report["scorecard"]["confidence"]), ([1, 5, 2], &json!(0.0)));
    assert!(report["scorecard"]["fit"]["reason"].to_string().contains("Set by the caller"));
}

#[test]
fn every_format_shows_the_marks_the_action_and_what_was_inflated() {
    let db = flights(Engine::Sqlite);
    let claims = json!({"claims": [{"text": "Everybody loves it", "tag": "fact"}]});
    let file = db.write("request.json", united(claims).to_string());
    for format in ["table", "brief", "markdown", "html"] {
        let output = db.run("measure", &[&file, "--ledger", "--format", format]).success().stdout;
        let output = output.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        for word in ["evidence", "fragility", "fit", "monitoring", "everybody loves it"] {
            assert!(output.contains(word), "{format} lacks {word}:\n{output}");
        }
    }
}
