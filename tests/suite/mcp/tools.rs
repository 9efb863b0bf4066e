//! The three tools, their sizes, and expectations.

use serde_json::{Value, json};

use super::{cheap_orders, shop};
use crate::support::{Agent, Engine, big, finding_codes, request};

/// The length of `value` as a client writes it that puts a space after commas and colons.
fn characters(value: &Value) -> usize {
    let commas = |items: usize| items.max(1) * 2;
    match value {
        Value::Array(items) => commas(items.len()) + items.iter().map(characters).sum::<usize>(),
        Value::Object(keys) => {
            let entries = keys.iter().map(|(key, value)| key.len() + 4 + characters(value));
            commas(keys.len()) + entries.sum::<usize>()
        }
        _ => value.to_string().chars().count(),
    }
}

#[test]
fn three_read_only_tools_fit_in_6000_characters() {
    let db = shop(Engine::Sqlite);
    let listed = Agent::start(&db.url(), &["--show-values"]).request("tools/list", json!({}));
    let tools = &listed["result"]["tools"];
    assert!(characters(tools) <= 6000, "{}", characters(tools));
    let tools = tools.as_array().unwrap();
    let names: Vec<_> = tools.iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["describe", "measure", "audit"]);
    for tool in tools {
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
        assert!(jsonschema::meta::is_valid(&tool["inputSchema"]), "{tool}");
    }
}

/// The schema is written by hand, so a key could drift from those of a request.
#[test]
fn every_key_that_the_schema_offers_is_known() {
    fn arguments(schema: &Value) -> Vec<Value> {
        if let Some(keys) = schema["properties"].as_object() {
            let under = |(key, schema): (&String, _)| -> Vec<_> {
                arguments(schema).into_iter().map(|value| json!({key: value})).collect()
            };
            return keys.iter().flat_map(under).collect();
        }
        match (schema.get("items"), schema["enum"].as_array()) {
            (Some(item), _) => arguments(item).into_iter().map(|value| json!([value])).collect(),
            (_, Some(choices)) => choices.clone(),
            _ if schema["type"] == "string" => vec![json!("orders")],
            _ => vec![json!(1)],
        }
    }
    let db = shop(Engine::Sqlite);
    let mut agent = Agent::start(&db.url(), &[]);
    let listed = agent.request("tools/list", json!({}));
    let unknown = agent.error("measure", json!({"claims": [{"colour": 1}]}));
    assert!(unknown["message"].to_string().contains("unknown"), "{unknown}");
    for call in arguments(&listed["result"]["tools"][1]["inputSchema"]) {
        let error = agent.try_call("measure", call.clone()).err().unwrap_or_default();
        assert!(!error["message"].to_string().contains("unknown"), "{call}: {error}");
    }
}

#[test]
fn describe_gives_tables_columns_and_indexes() {
    for engine in Engine::ALL {
        let db = shop(engine);
        let mut agent = Agent::start(&db.url(), &[]);
        let customers = json!({"name": "customers", "kind": "table", "rows": 100});
        let orders = json!({"name": "orders", "kind": "table", "rows": 1000});
        assert_eq!(agent.call("describe", json!({}))["tables"], json!([customers, orders]));
        assert_eq!(agent.call("describe", json!({"containing": "ORD"}))["tables"], json!([orders]));

        let table = agent.call("describe", json!({"table": "orders"}));
        let status = ["name", "type", "not_null"].map(|key| &table["columns"][2][key]);
        assert_eq!(json!(status), json!(["status", "text", false]));
        let mut indexes = table["indexes"].as_array().unwrap().iter();
        assert!(indexes.any(|index| index["columns"] == json!(["customer"])), "{table}");
    }
}

#[test]
fn measure_gives_the_figures_of_the_command_line() {
    for engine in Engine::ALL {
        let db = shop(engine);
        let call = request("orders", &["status <> 'open'", "total < 5"], json!({}));
        let result = Agent::start(&db.url(), &[]).call("measure", call.clone());
        let report = db.measure(&[&db.write("request.json", call.to_string())]);
        let truth = db.count("select count(*) from orders where status <> 'open' and total < 5");
        assert_eq!(result["joint"]["count"], truth);
        for key in [
            "/pool",
            "/joint",
            "/fidelity_score",
            "/verified_bits",
            "/pairs/0/lift",
            "/constraints/0/null_rows",
            "/constraints/1/without",
        ] {
            assert_eq!(result.pointer(key).unwrap(), report.pointer(key).unwrap(), "{key}");
        }
        assert_eq!(finding_codes(&result), finding_codes(&report));
        assert!(finding_codes(&result).contains(&"null-loss"));
    }
}

#[test]
fn audit_holds_a_query_against_what_was_asked() {
    for engine in Engine::ALL {
        let db = shop(engine);
        let mut agent = Agent::start(&db.url(), &[]);
        let sql = "select id from orders where total < 5";
        let result = agent.call("audit", json!({"sql": sql}));
        assert_eq!(result["joint"]["count"], 100);
        assert_eq!(result["action"]["level"], "execute-with-monitoring");

        let asked = json!({"constraints": [{"where": "total < 5"}, {"where": "status = 'paid'"}]});
        let result = agent.call("audit", json!({"sql": sql, "request": asked}));
        assert!(finding_codes(&result).contains(&"dropped-filter"), "{result}");
        assert_eq!(result["action"]["level"], "do-not-execute");
    }
}

#[test]
fn a_result_for_five_constraints_fits_in_3000_characters() {
    let plain = ["total < 40", "status = 'paid'", "id > 100", "customer < 90", "id % 7 > 0"];
    let faulty = ["status = 'PAID'", "status <> 'open'", "total < 0", "id > 0", "id < 5000"];
    let wordy = faulty.map(|sql| {
        json!({
            "where": sql,
            "description": "A long \"description\" of it. ".repeat(40),
            "proxy_for": "an idea ".repeat(40),
            "proxy_fit": 0.3,
            "expect": {"count": {"max": 1}, "rate": {"min": 0.5, "max": 0.6}},
        })
    });
    let claims = json!([
        {"text": "About 900 orders match", "tag": "fact", "count": 900},
        {"text": "They average 20", "tag": "fact", "mean": 20, "of": "total"},
    ]);
    let audit = |predicates: [&str; 5]| json!({"sql": format!("select * from orders where {}", predicates.join(" and "))});
    for engine in Engine::ALL {
        let db = shop(engine);
        let mut agent = Agent::start(&db.url(), &[]);
        for (tool, call) in [
            ("measure", request("orders", &plain, json!({}))),
            ("measure", request("orders", &plain, json!({"method": "planner"}))),
            ("measure", request("orders", &faulty, json!({"expect": {"joint": {"min": 1}}}))),
            ("measure", request("orders", &faulty, json!({"claims": claims}))),
            ("measure", json!({"from": "orders", "constraints": wordy})),
            ("audit", audit(plain)),
            ("audit", audit(faulty)),
        ] {
            let result = agent.call(tool, call);
            assert!(characters(&result) <= 3000, "{}: {result:#}", characters(&result));
            assert!(result["joint"]["rate_source"].is_string(), "{result}");
            assert_ne!(result["ledger"], json!([]), "{result}");
            assert!(result["constraints"][3]["count"].is_u64(), "{result}");
        }
    }
}

#[test]
fn an_expectation_passes_fails_or_says_what_to_do_next() {
    for engine in Engine::ALL {
        let db = big(engine);
        let mut agent = Agent::start(&db.url(), &["--max-read", "1MiB"]);
        let mut at_most = |max: u64, mut rest: Value| {
            rest["expect"] = json!({"joint": {"max": max}});
            agent.call("measure", request("big", &["n % 7 = 0"], rest))
        };
        let passed = at_most(10_000, json!({}));
        assert_eq!(passed["outcome"], "pass");
        assert_eq!(passed["fetch"]["access"], "scan");
        assert!(passed["fetch"]["bytes_scanned"].as_u64() > Some(4 << 20), "{passed}");
        assert_eq!(at_most(500, json!({}))["outcome"], "fail");

        // The very count: no sample can tell it from one more.
        let open = at_most(20_000 / 7, json!({}));
        assert_eq!(open["outcome"], "inconclusive");
        assert!(open["next"].to_string().contains("ask the operator"), "{open}");
        assert!(!open.to_string().contains("--"), "{open}");
        let open = at_most(20_000 / 7, json!({"max_read": 300_000}));
        assert!(open["next"].to_string().contains("without `max_read`"), "{open}");
    }
}

#[test]
fn a_request_may_come_wrapped_or_as_text() {
    let db = shop(Engine::Sqlite);
    let mut agent = Agent::start(&db.url(), &[]);
    let request = cheap_orders();
    for call in [
        json!({"request": request}),
        json!({"request": request.to_string()}),
        json!({"from": "orders", "constraints": request["constraints"].to_string()}),
        json!({"request": request, "precision": "0.5", "max_read": "99999", "method": "Auto"}),
    ] {
        assert_eq!(agent.call("measure", call)["joint"]["count"], 100);
    }
}

#[test]
fn a_joint_that_no_row_backs_is_not_to_be_given_as_a_count() {
    let db = big(Engine::Sqlite);
    let mut agent = Agent::start(&db.url(), &["--max-read", "1MiB"]);
    let result = agent.call("measure", request("big", &["n % 7 = 8"], json!({})));
    assert!(result["next"].to_string().contains("may be zero"), "{result}");
}

#[test]
fn advice_is_a_call_that_the_tool_accepts() {
    for engine in Engine::ALL {
        let db = big(engine);
        let mut agent = Agent::start(&db.url(), &[]);
        let stakes = json!({"consequence": "high"});
        let sql = "select n from big where n % 7 = 0";
        for (tool, mut arguments) in [
            ("measure", request("big", &["n % 7 = 0"], stakes.clone())),
            ("audit", json!({"sql": sql, "request": stakes})),
        ] {
            arguments["method"] = "planner".into();
            let guessed = agent.call(tool, arguments);
            assert_eq!(guessed["action"]["because"], "uncertainty");
            let text = guessed.to_string();
            assert!(!text.contains("--") && !text.contains("headcount "), "{text}");

            let call = &guessed["next_call"];
            let counted = agent.call(call["tool"].as_str().unwrap(), call["arguments"].clone());
            assert_eq!(counted["joint"]["count"], 20_000 / 7);
            assert_eq!(counted["action"]["level"], "execute-with-monitoring");
        }
    }
}
