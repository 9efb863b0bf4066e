//! The action's level, and specifics that can be followed as they stand.

use serde_json::{Value, json};

use super::{flights, ledger, united};
use crate::support::{Db, Engine, Outcome, items, process, request};

/// Runs the command that ends the specific which holds `words`.
#[track_caller]
fn follow(db: &Db, report: &Value, words: &str, more: &[&str]) -> Outcome {
    let mut steps = items(&report["action"]["specifics"]).iter().filter_map(Value::as_str);
    let step = steps.find(|step| step.contains(words));
    let step = step.unwrap_or_else(|| panic!("no {words} in {:#}", report["action"]));
    let (_, command) = step.split_once(": headcount ").unwrap();
    let arguments = shlex::split(&command.replace("$DATABASE_URL", &db.url())).unwrap();
    Outcome::of(process().args(arguments).args(more)).success()
}

#[test]
fn the_confidence_decides_the_level_at_its_thresholds() {
    let db = flights(Engine::Sqlite);
    for (evidence, fit, level) in [
        (1, 3, "do-not-execute"),
        (1, 4, "proceed-with-safeguards"),
        (4, 4, "proceed-with-safeguards"),
        (4, 5, "execute-with-monitoring"),
    ] {
        let request = united(json!({"scorecard": {"evidence": evidence, "fit": fit}}));
        let action = &ledger(&db, &request, &[])["action"];
        assert_eq!(action["level"], level);
        assert!(action["specifics"].to_string().contains("headcount measure"), "{action}");
    }
}

#[test]
fn a_finding_holds_the_action_back_whatever_the_confidence() {
    for engine in Engine::ALL {
        let db = flights(engine);
        for (predicate, level, mention) in [
            ("n > 0", "execute-with-monitoring", "3,000"),
            ("carrier = 'AA'", "proceed-with-safeguards", "zero-match"),
            ("carrier = 'ua'", "do-not-execute", "912 rows"),
        ] {
            let report = ledger(&db, &request("flights", &[predicate], json!({})), &[]);
            assert_eq!(report["scorecard"]["confidence"], 0.9);
            assert_eq!(report["action"]["level"], level);
            assert!(report["action"].to_string().contains(mention), "{}", report["action"]);
        }
    }
}

#[test]
fn an_expectation_that_did_not_hold_holds_the_action_back() {
    for engine in Engine::ALL {
        let db = flights(engine);
        for (least, method, outcome, level) in [
            (900, "auto", "pass", "execute-with-monitoring"),
            (1000, "auto", "fail", "do-not-execute"),
            (900, "planner", "inconclusive", "proceed-with-safeguards"),
        ] {
            let marks = json!({"evidence": 5, "fragility": 1, "fit": 5});
            let request = united(json!({"expect": {"joint": {"min": least}}, "scorecard": marks}));
            let file = db.write("asked.json", request.to_string());
            let sql = "select * from flights where carrier = 'UA'";
            let args = ["--json", "--method", method, "--request", &file, "--sql", sql];
            let audited = db.run("audit", &args).success().json();
            for report in [ledger(&db, &request, &["--method", method]), audited] {
                let (expectation, action) = (&report["expectations"][0], &report["action"]);
                assert_eq!([&expectation["outcome"], &action["level"]], [outcome, level]);
                let is_named =
                    action.to_string().contains(expectation["expected"].as_str().unwrap());
                assert_eq!(is_named, outcome != "pass", "{action}");
            }
        }
    }
}

#[test]
fn a_high_consequence_waits_for_the_exact_count_that_its_command_gets() {
    for engine in Engine::ALL {
        let db = flights(engine);
        let rest = json!({"consequence": "high", "scorecard": {"evidence": 5, "fit": 5}});
        let awkward = ["carrier = 'UA'", "-n < 0 and origin <> '$HOME \"x\" `y`'"];
        let request = request("flights", &awkward, rest);
        let guessed = ledger(&db, &request, &["--method", "planner"]);
        assert_eq!(guessed["action"]["level"], "do-not-execute");
        assert!(guessed["action"].to_string().contains("ANALYZE"), "{}", guessed["action"]);

        let exact = follow(&db, &guessed, "--method exact", &["--json"]).json();
        assert_eq!(exact["joint"]["count"], 912);
        assert_eq!(ledger(&db, &request, &[])["action"]["level"], "execute-with-monitoring");
    }
}

#[test]
fn a_rate_that_was_not_counted_never_clears_a_high_consequence() {
    let mut request = united(json!({"consequence": "high"}));
    let unchecked =
        json!({"type": "verified", "description": "Full", "estimated_survival_rate": 0.5});
    request["constraints"].as_array_mut().unwrap().push(unchecked);
    let action = &ledger(&flights(Engine::Sqlite), &request, &[])["action"];
    assert_eq!(action["level"], "do-not-execute");
    assert!(action.to_string().contains("give it a `where`"), "{action}");
}

#[test]
fn judgment_comes_with_the_command_that_draws_rows_to_judge() {
    for engine in Engine::ALL {
        let db = flights(engine);
        let report = ledger(&db, &united(json!({})), &["--inferred", "Scenic=0.1"]);
        let rows = follow(&db, &report, "judged", &[]).stdout;
        assert_eq!(rows.lines().filter(|row| row.contains("\"UA\"")).count(), 100);
    }
}

#[test]
fn an_audit_that_counted_too_little_says_that_it_found_no_fault() {
    let groups = "select carrier, count(*) from flights group by 1 having count(*) > 1";
    let shares = groups.replace("> 1", "/ count(n) > 0.5");
    for engine in Engine::ALL {
        let db = flights(engine);
        let audit = |sql| {
            db.run("audit", &["--json", "--method", "planner", "--sql", sql]).success().json()
        };
        let report = audit(groups);
        assert_eq!(report["action"]["level"], "do-not-execute");
        assert_eq!(
            report["action"]["specifics"][0],
            "Nothing was found wrong, but too little was counted to vouch for the query."
        );
        let exact = follow(&db, &report, "Finish the counts", &["--json"]).json();
        assert_eq!(exact["action"]["level"], "execute-with-monitoring");
        assert!(!audit(&shares)["action"].to_string().contains("Nothing was"));
    }
}

#[test]
fn the_commands_of_an_audit_run_too() {
    let joined = "select a.n from flights a join flights b on b.n = a.n + 1 where b.carrier = 'UA'";
    let both = "select n from flights where n < 10 union all select n from flights where n > 2990";
    for engine in Engine::ALL {
        let db = flights(engine);
        db.execute("create unique index flights_by_n on flights (n)");
        for sql in [joined, both] {
            let args = ["--json", "--method", "planner", "--sql", sql];
            let report = db.run("audit", &args).success().json();
            let exact = follow(&db, &report, "--method exact", &["--json"]).json();
            assert_eq!(
                exact["joint"]["count"],
                db.count(&format!("select count(*) from ({sql}) q"))
            );
        }
    }
}

#[test]
fn the_command_of_an_audit_keeps_the_pool_that_was_named() {
    let db = Db::new(
        Engine::Sqlite,
        "create table shops (id integer primary key); insert into shops values (1), (2);
         create table sales (id integer primary key, shop integer);
         insert into sales values (1, 1), (2, 1), (3, 1)",
    );
    let joined = "select s.id, a.id from shops s join sales a on a.shop = s.id";
    let pools = |report: &Value| {
        let branches = report["branches"].as_array().into_iter().flatten();
        branches.chain([report]).map(|one| one["pool"]["count"].clone()).collect::<Vec<_>>()
    };
    for sql in [joined.to_owned(), format!("{joined} union all {joined}")] {
        let report =
            db.run("audit", &["--json", "--from", "shops", "--sql", &sql]).success().json();
        let again = follow(&db, &report, "count again", &["--json"]).json();
        assert_eq!(pools(&report)[0], 2);
        assert_eq!(pools(&again), pools(&report));
    }
}

#[test]
fn a_command_for_a_server_says_where_its_address_goes() {
    for engine in Engine::ALL {
        let args = ["--from", "flights", "--where", "n > 5", "--ledger", "--brief"];
        let brief = flights(engine).run("measure", &args).success().stdout;
        let says = brief.contains("with DATABASE_URL set to this database: headcount measure");
        assert_eq!(says, engine == Engine::Postgres, "{brief}");
    }
}

#[test]
fn the_action_says_whether_a_fault_or_doubt_holds_it_back() {
    let db = flights(Engine::Sqlite);
    for (predicate, method, level, because) in [
        ("carrier = 'ua'", "auto", "do-not-execute", json!("fault")),
        ("carrier = 'AA'", "auto", "proceed-with-safeguards", json!("fault")),
        ("carrier = 'UA'", "planner", "do-not-execute", json!("uncertainty")),
        ("carrier = 'UA'", "auto", "execute-with-monitoring", Value::Null),
    ] {
        let request = request("flights", &[predicate], json!({}));
        let action = &ledger(&db, &request, &["--method", method])["action"];
        assert_eq!((&action["level"], &action["because"]), (&json!(level), &because));
    }
}

#[test]
fn a_full_score_beside_a_guessed_count_says_so() {
    let db = flights(Engine::Sqlite);
    for (method, words) in [("planner", "only a guess"), ("auto", "The results can be checked")] {
        let args = ["--from", "flights", "--where", "n % 7 = 0", "--brief", "--method", method];
        let brief = db.run("measure", &args).success().stdout;
        let line = brief.lines().find(|line| line.starts_with("Fidelity: 100%")).unwrap();
        assert!(line.contains(words), "{line}");
    }
}
