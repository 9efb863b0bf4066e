//! Who is shown values from the rows, and where they are kept.

use headcount::{Constraint, Database, Options, Request};
use serde_json::json;

use super::small;
use crate::support::{Agent, Engine, Outcome, items, process, request};

/// No request below names it, and every answer that shows values has it.
const VALUE: &str = "basic";

#[test]
fn an_agent_gets_values_only_if_the_operator_allows() {
    for engine in Engine::ALL {
        let db = small(engine);
        let calls = [
            ("measure", request("customers", &[], json!({"by": "tier", "distinct": "tier"}))),
            ("measure", request("customers", &["tier = 'gold'"], json!({"target": 1400}))),
            ("measure", request("customers", &["tier = 'x'"], json!({}))),
            ("audit", json!({"sql": "select * from customers where tier = 'x'"})),
            ("audit", json!({"sql": "select * from customers", "request": {"by": "tier"}})),
        ];
        let (mut closed, mut open) =
            (Agent::start(&db.url(), &[]), Agent::start(&db.url(), &["--show-values"]));
        for (tool, call) in &calls {
            assert!(!closed.call(tool, call.clone()).to_string().contains(VALUE), "{call}");
            assert!(open.call(tool, call.clone()).to_string().contains(VALUE), "{call}");
        }
        let counted = closed.call("measure", calls[0].1.clone());
        assert_eq!(counted["distinct"]["count"], 3);
        assert!(counted["next"].to_string().contains("shows no values"), "{counted}");
        let dropped = closed.call("measure", calls[1].1.clone());
        assert_eq!(dropped["adjustments"][0]["joint"]["count"], 2000);
    }
}

#[test]
fn an_agents_breakdown_is_never_cut_short() {
    let db = small(Engine::Sqlite);
    let call = request(
        "orders",
        &["total > 1", "store < 45", "id > 9"],
        json!({"by": "pad || pad || store"}),
    );
    let answer = Agent::start(&db.url(), &["--show-values"]).call("measure", call);
    assert_eq!(items(&answer["breakdown"]).len(), 20);
    assert!(
        items(&answer["breakdown"]).iter().all(|one| one["value"].as_str().unwrap().len() > 120)
    );
}

#[test]
fn the_history_keeps_values_only_when_asked() {
    let db = small(Engine::Sqlite);
    let asked = [
        "--from",
        "customers",
        "--where",
        "tier = 'gold'",
        "--by",
        "upper(tier)",
        "--target",
        "1400",
    ];
    for (flag, is_kept) in [("--record", false), ("--record-values", true)] {
        let file = db.folder().join(flag.trim_start_matches('-')).display().to_string();
        for request in [&asked[..], &["--from", "customers", "--where", "tier = 'x'"]] {
            let shown =
                db.run("measure", &[request, &[flag, "--history", &file]].concat()).success();
            assert!(shown.stdout.contains(VALUE));
        }
        let stored = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert_eq!((stored.contains(VALUE), stored.contains("GOLD")), (is_kept, is_kept));
        let again = Outcome::of(process().args(["history", "1", "--history", &file])).success();
        assert_eq!(again.stdout.contains("those are hidden"), !is_kept, "{}", again.stdout);
    }
}

#[tokio::test]
async fn the_library_and_the_command_line_can_hide_them() {
    let db = tokio::task::spawn_blocking(|| small(Engine::Sqlite)).await.unwrap();
    let mut request = Request::new("customers").with(Constraint::verified("tier = 'gold'"));
    (request.by, request.distinct, request.target) =
        (Some("tier".into()), Some("name".into()), Some(1400));
    let (mut database, mut options) =
        (Database::connect(&db.url()).await.unwrap(), Options::default());
    let report = database.measure(&request, &options).await.unwrap();
    assert_eq!(report.breakdown.unwrap()[0].value, "gold");
    assert_eq!(
        report.adjustments.unwrap()[0].predicate.as_deref(),
        Some("tier IN ('gold', 'basic')")
    );

    options.hide_values = true;
    let report = database.measure(&request, &options).await.unwrap();
    assert!(report.values_hidden && report.breakdown.is_none());
    assert_eq!(report.distinct.unwrap().count(), 200);
    assert!(report.adjustments.unwrap().iter().all(|one| one.predicate.is_none()));

    let file = db.write(
        "request.yaml",
        "{from: customers, by: tier, target: 9, constraints: [{where: \"tier <> 'x'\"}]}",
    );
    assert!(db.measure(&[&file]).to_string().contains(VALUE));
    assert!(!db.measure(&[&file, "--hide-values"]).to_string().contains(VALUE));
}

#[test]
fn the_history_keeps_no_value_that_a_finding_quotes() {
    let db = small(Engine::Postgres);
    let failing = "('<' || tier)::int";
    let (test, cells) =
        (format!("{failing} > 0"), "n\n".to_owned() + &"1\n".repeat(99) + "<plus\n");
    let claim = serde_json::json!({"text": "None", "tag": "fact", "where": test, "count": 0});
    let request = serde_json::json!({"from": "customers", "constraints": [], "claims": [claim]});
    let request = db.write("request.json", request.to_string());
    let query = format!(
        "select sum(c.id) from customers c join orders o on o.customer = c.id where {test}"
    );
    let (cells, file) = (db.write("t.csv", &cells), db.folder().join("history"));
    for (command, asked) in [
        ("measure", &["--from", "customers", "--where", "true", "--by", failing][..]),
        ("measure", &["--from", "customers", "--where", &test]),
        ("measure", &[&request, "--ledger"]),
        ("audit", &["--sql", &query]),
        ("measure", &["--db", &cells, "--where", "n > 0"]),
    ] {
        let flags = ["--json", "--timeout=120s", "--record", "--history", file.to_str().unwrap()];
        let shown = db.run(command, &[asked, &flags].concat());
        let stored = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        let quotes_one = |text: &str| text.contains("<basic") || text.contains("<plus");
        assert_eq!((quotes_one(&shown.stdout), quotes_one(&stored)), (true, false), "{asked:?}");
        assert!(stored.contains("failed on some row") && !stored.contains("invalid input syntax"));
    }
}
