//! A caller's claims, held against the data and against their own words.

use serde_json::{Value, json};

use super::{column, flights, ledger, united};
use crate::support::{Engine, big, finding_codes, items, request};

/// The claim's tag, and the level of the finding that contradicts it, if one does.
#[track_caller]
fn verdict<'a>(report: &'a Value, claim: &Value) -> (&'a str, Option<&'a str>) {
    let text = claim["text"].as_str().unwrap();
    let entry = items(&report["ledger"]).iter().find(|entry| entry["text"] == text).unwrap();
    assert_eq!(entry["risk"].is_null(), entry["tag"] == "fact", "{entry}");
    let inflation = items(&report["inflation"]).iter().find(|line| line["text"] == text);
    let went_down = claim["tag"].is_string() && claim["tag"] != entry["tag"];
    assert_eq!(
        inflation.map(|line| (&line["from"], &line["to"])),
        went_down.then_some((&claim["tag"], &entry["tag"])),
    );
    let about = |finding: &&Value| {
        finding["code"] == "claim-contradicted"
            && finding["message"].as_str().unwrap().contains(&format!("\"{text}\""))
    };
    let level = items(&report["findings"]).iter().find(about).and_then(|f| f["level"].as_str());
    (entry["tag"].as_str().unwrap(), level)
}

fn fact(text: &str, mut rest: Value) -> Value {
    (rest["text"], rest["tag"]) = (text.into(), "fact".into());
    rest
}

const STANDS: (&str, Option<&str>) = ("fact", None);
const FALLS: (&str, Option<&str>) = ("guess", Some("error"));

#[test]
fn a_number_is_checked_to_the_precision_in_which_it_was_stated() {
    let newark = "origin = 'EWR'";
    let cases = [
        (fact("912 match", json!({"count": 912})), STANDS),
        (fact("913 match", json!({"count": 913})), FALLS),
        (fact("About 900 match", json!({"count": 900})), STANDS),
        (fact("Exactly 900 match", json!({"count": 900})), FALLS),
        (fact("About 800 match", json!({"count": 800})), FALLS),
        (fact("Over 800 match", json!({"count": 800})), STANDS),
        (fact("304 left Newark", json!({"count": 304, "where": newark})), STANDS),
        (fact("1,000 left Newark", json!({"count": 1000, "where": newark})), STANDS),
        (fact("1,000 of them left Newark", json!({"count": 1000, "where": newark})), FALLS),
        (fact("304 in all", json!({"count": 304, "where": newark, "among": "pool"})), FALLS),
        (fact("A third left Newark", json!({"share": 0.33, "where": newark})), STANDS),
        (fact("33.0% left Newark", json!({"share": 0.33, "where": newark})), FALLS),
        (fact("All are late", json!({"share": 1, "where": "n > 1"})), FALLS),
        (fact("They average 3 hours", json!({"mean": 180, "of": "delay"})), STANDS),
        (fact("They average 181.5", json!({"mean": 181.5, "of": "delay"})), STANDS),
        (fact("They average 181.2", json!({"mean": 181.2, "of": "delay"})), FALLS),
        (fact("The mean number", json!({"mean": 456.5, "of": "n"})), STANDS),
        (fact("The first ten", json!({"mean": 5.5, "of": "n", "where": "n <= 10"})), STANDS),
        (fact("The mean of none", json!({"mean": 5, "of": "n", "where": "n < 0"})), FALLS),
        (json!({"text": "Perhaps 912", "tag": "guess", "count": 912}), ("guess", None)),
        (json!({"text": "Untagged", "count": 912}), STANDS),
    ];
    let claims: Vec<_> = cases.iter().map(|(claim, _)| claim).collect();
    for engine in Engine::ALL {
        let db = flights(engine);
        let request = united(json!({"claims": claims}));
        let measured = ledger(&db, &request, &[]);
        let sql = "select * from flights f where f.carrier = 'UA'";
        let args = ["--json", "--timeout", "120s", "--sql", sql, "--request", "request.json"];
        for report in [measured, db.run("audit", &args).success().json()] {
            for (claim, expected) in &cases {
                assert_eq!(verdict(&report, claim), *expected, "{claim}: {:#}", report["ledger"]);
            }
            assert_eq!(report["action"]["level"], "do-not-execute");
        }
    }
}

#[test]
fn a_sample_makes_an_inference_at_best() {
    for engine in Engine::ALL {
        let db = big(engine);
        let args = ["--max-read", "1MiB"];
        let plain = ledger(&db, &request("big", &["n % 4 = 0"], json!({})), &args);
        assert_eq!(column(&plain["ledger"], "tag")[1..], ["inference"; 2]);
        assert_eq!(plain["scorecard"]["fit"]["mark"], 4);

        let high = plain["joint"]["high"].as_u64().unwrap();
        let cases = [
            (fact("The truth", json!({"count": 5000})), ("inference", None)),
            (fact("Near", json!({"count": (high * 3 / 2) | 1})), ("guess", Some("warning"))),
            (fact("Far", json!({"count": high * 3})), FALLS),
            (fact("Half", json!({"share": 0.5, "where": "n % 8 = 0"})), ("inference", None)),
            (fact("The mean", json!({"mean": 4, "of": "n % 12"})), ("inference", None)),
            (fact("A far mean", json!({"mean": 44, "of": "n % 12"})), FALLS),
        ];
        let claims: Vec<_> = cases.iter().map(|(claim, _)| claim).collect();
        let report = ledger(&db, &request("big", &["n % 4 = 0"], json!({"claims": claims})), &args);
        for (claim, expected) in &cases {
            assert_eq!(verdict(&report, claim), *expected, "{claim}: {:#}", report["ledger"]);
        }
        assert!(report["cost"]["bytes_read"].as_u64().unwrap() <= 1 << 20);
    }
}

#[test]
fn words_earn_what_their_basis_and_their_zone_allow() {
    let source = "the vendor's documentation";
    let cases = [
        (json!({}), "guess"),
        (json!({"basis": "a hunch"}), "guess"),
        (json!({"basis": "it doubled last year, so it will again"}), "inference"),
        (json!({"basis": source}), "fact"),
        (json!({"basis": source, "zone": "compatibility"}), "inference"),
        (json!({"zone": "compatibility"}), "guess"),
        (json!({"basis": source, "zone": "timeline"}), "guess"),
        (json!({"basis": "measured last time", "zone": "team-capacity"}), "guess"),
        (json!({"basis": source, "zone": "performance"}), "guess"),
        (json!({"basis": "a benchmark on staging", "zone": "performance"}), "fact"),
        (json!({"basis": "nobody has measured it", "zone": "performance"}), "guess"),
        (json!({"basis": "a study of 400 users", "zone": "user-behaviour"}), "fact"),
        (json!({"count": 912, "zone": "user-behaviour"}), "fact"),
    ];
    let claims: Vec<_> =
        cases.iter().map(|(rest, _)| fact(&rest.to_string(), rest.clone())).collect();
    let report = ledger(&flights(Engine::Sqlite), &united(json!({"claims": claims})), &[]);
    for (claim, (_, tag)) in claims.iter().zip(&cases) {
        assert_eq!(verdict(&report, claim), (*tag, None), "{claim}");
    }
    let sourced = items(&report["ledger"]).iter().find(|entry| entry["text"] == claims[3]["text"]);
    assert!(sourced.unwrap()["basis"].to_string().contains("not checked here"));
}

#[test]
fn a_rate_that_the_caller_calls_measured_is_counted_again() {
    for engine in Engine::ALL {
        let db = flights(engine);
        for (mut constraint, inflated, contradicted) in [
            (json!({"where": "carrier = 'UA'", "estimated_survival_rate": 0.304}), false, false),
            (json!({"where": "carrier = 'UA'", "estimated_survival_rate": 0.12}), true, true),
            (json!({"description": "Scenic", "estimated_survival_rate": 0.12}), true, false),
        ] {
            constraint["rate_source"] = "measured".into();
            let report = ledger(&db, &json!({"from": "flights", "constraints": [constraint]}), &[]);
            assert_eq!(column(&report["inflation"], "to"), ["guess"].repeat(inflated.into()));
            assert_eq!(finding_codes(&report).contains(&"claim-contradicted"), contradicted);
        }
    }
}

#[test]
fn a_claim_that_cannot_be_checked_spoils_nothing_else() {
    for (engine, failing) in [(Engine::Postgres, "origin::int"), (Engine::Sqlite, "json(origin)")] {
        let db = flights(engine);
        for claim in [
            fact("Some", json!({"count": 5, "where": format!("{failing} > 0")})),
            fact("Some", json!({"mean": 5, "of": failing})),
        ] {
            let report = ledger(&db, &united(json!({"claims": [claim]})), &[]);
            assert_eq!(verdict(&report, &claim), ("guess", None), "{:#}", report["ledger"]);
            assert_eq!(report["joint"]["count"], 912);
        }
    }
}

#[test]
fn the_sql_of_a_claim_is_vetted_like_a_constraint() {
    for engine in Engine::ALL {
        let db = flights(engine);
        for (claim, code) in [
            (json!({"count": 1, "where": "true; drop table flights"}), "refused-sql"),
            (json!({"mean": 1, "of": "random()"}), "refused-sql"),
            (json!({"mean": 1, "of": "dealy"}), "unknown-column"),
        ] {
            let request = united(json!({"claims": [fact("Some", claim)]}));
            let file = db.write("request.json", request.to_string());
            assert_eq!(
                db.run("measure", &[&file, "--json"]).exits(2).json()["error"]["code"],
                code
            );
        }
    }
}

#[test]
fn more_claims_than_one_pass_holds_are_all_checked() {
    let first =
        |n| fact(&format!("The first {n}"), json!({"count": n, "where": format!("n <= {n}")}));
    let claims: Vec<_> = (1..=40).map(first).collect();
    let report = ledger(&flights(Engine::Sqlite), &united(json!({"claims": claims})), &[]);
    assert!(claims.iter().all(|claim| verdict(&report, claim) == STANDS));
}

type Verdict = (&'static str, Option<&'static str>);

/// Neither confirmed nor contradicted.
const OPEN: (&str, Option<&str>) = ("guess", None);

#[track_caller]
fn assert_verdicts(cases: &[(&str, Value, Verdict)]) {
    let claims: Vec<_> = cases.iter().map(|(text, rest, _)| fact(text, rest.clone())).collect();
    let report = ledger(&flights(Engine::Sqlite), &united(json!({"claims": claims})), &[]);
    let pairs = claims.iter().zip(cases);
    let wrong = pairs.filter(|(claim, (.., expected))| verdict(&report, claim) != *expected);
    let wrong: Vec<_> =
        wrong.map(|(claim, _)| (claim.to_string(), verdict(&report, claim))).collect();
    assert_eq!(wrong, []);
}

#[test]
fn bounds_say_what_is_claimed() {
    let newark = "origin = 'EWR'";
    assert_verdicts(&[
        ("At least 900 match", json!({"at_least": 900}), STANDS),
        ("900 or more match", json!({"at_least": 900}), STANDS),
        ("The count exceeds 900", json!({"at_least": 900}), STANDS),
        ("Plenty match", json!({"at_least": 912}), STANDS),
        ("The result is not empty", json!({"at_least": 1}), STANDS),
        ("Lots match", json!({"at_least": 913}), FALLS),
        ("There are not over 1,000", json!({"at_most": 1000}), STANDS),
        ("There are not over 100", json!({"at_most": 100}), FALLS),
        ("Between 900 and 950 match", json!({"at_least": 900, "at_most": 950}), STANDS),
        ("At least 900, and no more than 950", json!({"at_least": 900, "at_most": 950}), STANDS),
        ("Over 30% left Newark", json!({"at_least": 0.3, "where": newark}), STANDS),
        ("Most left Newark", json!({"at_least": 0.5, "where": newark}), FALLS),
        ("They average over 3 hours", json!({"at_least": 180, "of": "delay"}), STANDS),
        ("They are hardly late", json!({"at_most": 5, "of": "delay"}), FALLS),
        ("Fewer than 100 match", json!({"at_least": 100}), OPEN),
        ("There are not over 200", json!({"at_least": 200}), OPEN),
        ("Exactly 100 match", json!({"at_least": 100}), OPEN),
        ("Over 5,000 match", json!({"at_least": 100}), OPEN),
    ]);
}

#[test]
fn words_that_may_say_otherwise_are_not_confirmed() {
    let elsewhere = "origin <> 'EWR'";
    assert_verdicts(&[
        ("United does not have over 100 flights", json!({"count": 100}), OPEN),
        ("It doesn’t have more than 100", json!({"count": 100}), OPEN),
        ("It never had at least 100", json!({"count": 100}), OPEN),
        ("No greater than 100 match", json!({"count": 100}), OPEN),
        ("It is false that over 100 match", json!({"count": 100}), OPEN),
        ("Over 100 match? Hardly", json!({"count": 100}), OPEN),
        ("There are not 912", json!({"count": 912}), OPEN),
        ("912 is not the number", json!({"count": 912}), OPEN),
        ("912 flights are not United's", json!({"count": 912}), OPEN),
        ("The count exceeds 912", json!({"count": 912}), OPEN),
        ("The count is < 912", json!({"count": 912}), OPEN),
        ("It has 912 more than Delta", json!({"count": 912}), OPEN),
        ("5,000 match", json!({"count": 912}), OPEN),
        ("Half left Newark", json!({"share": 0.33, "where": "origin = 'EWR'"}), OPEN),
        ("Not all are late", json!({"share": 1, "where": "delay > 0"}), OPEN),
        ("They average 500", json!({"mean": 181.5, "of": "delay"}), OPEN),
        ("500 or more match", json!({"count": 500}), OPEN),
        ("500 or fewer match", json!({"count": 500}), FALLS),
        ("No fewer than 900 match", json!({"count": 900}), STANDS),
        ("912 or more match", json!({"count": 912}), STANDS),
        ("About 900 match in Q1", json!({"count": 912}), STANDS),
        ("608 did not leave Newark", json!({"count": 608, "where": elsewhere}), STANDS),
        ("Flights with no stop at Newark: 608", json!({"count": 608, "where": elsewhere}), STANDS),
        ("None of the 912 is early", json!({"count": 0, "where": "delay < -5"}), STANDS),
    ]);
}

#[test]
fn bounds_that_no_number_meets_are_refused() {
    for claim in [
        json!({"at_least": 5, "at_most": 4}),
        json!({"count": 3, "at_least": 4}),
        json!({"at_least": -1}),
        json!({"at_least": 0.5}),
    ] {
        let request = united(json!({"claims": [fact("Some", claim)]}));
        let error = headcount::Request::from_json(request).unwrap_err();
        assert!(error.message.contains("at_least"), "{error}");
    }
}
