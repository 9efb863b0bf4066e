//! The JSON Schemas, held against real requests and real output.

use jsonschema::Validator;
use serde_json::{Value, json};

use crate::formats::reports;
use crate::support::{Db, Engine, Outcome, process, series};

const REQUEST: &str = "
label: Everything that a request can hold
from: t
constraints:
  - {description: Low, where: i <= 50, expect: {rate: {min: 0.01}, count: {max: 50}}}
  - {where: i % 2 = 0, proxy_for: tidy, proxy_fit: 0.6}
  - {description: Lucky, type: inferred, estimated_survival_rate: moderate}
  - {description: Not seven, type: injected, where: i <> 7}
  - {type: injected, limit: 3, order_by: i desc}
consequence: high
claims:
  - {text: Half match, tag: fact, count: 50}
  - {text: It takes a day, tag: fact, zone: timeline, basis: the last one did}
expect: {joint: {min: 1}, fidelity: {min: 0.1}, no_findings: [null-loss]}
";

fn schema(subject: &str) -> Validator {
    let schema = Outcome::of(process().args(["schema", subject])).success().json();
    jsonschema::meta::validate(&schema).unwrap();
    jsonschema::validator_for(&schema).unwrap()
}

#[track_caller]
fn assert_valid(schema: &Validator, value: &Value) {
    let faults =
        schema.iter_errors(value).map(|fault| format!("{}: {fault}", fault.instance_path()));
    assert_eq!(faults.collect::<Vec<_>>(), Vec::<String>::new(), "{value:#}");
}

#[test]
fn the_request_schema_agrees_with_the_parser() {
    let schema = schema("request");
    assert_valid(&schema, &serde_saphyr::from_str(REQUEST).unwrap());
    headcount::Request::parse(REQUEST, None).unwrap();
    for wrong in [
        json!({"form": "t"}),
        json!({"constraints": [{"wher": "i > 1"}]}),
        json!({"constraints": [{"description": "Lucky", "estimated_survival_rate": "often"}]}),
        json!({"constraints": [{"description": "Lucky", "estimated_survival_rate": 1.5}]}),
        json!({"expect": {"no_findings": ["nul-loss"]}}),
    ] {
        assert!(!schema.is_valid(&wrong), "{wrong}");
        assert!(headcount::Request::from_json(wrong).is_err());
    }
}

#[test]
fn real_reports_follow_the_report_schema() {
    let schema = schema("report");
    for engine in Engine::ALL {
        let db =
            Db::new(engine, &format!("create table t as select n as i from {};", series(1_000)));
        let request = db.write("request.yaml", REQUEST);
        let union = "select i from t where i < 9 union select i from t where i > 990";
        for report in [
            db.measure(&[&request, "--ledger"]),
            db.measure(&[&request, "--method", "planner"]),
            db.measure(&[&request, "--method", "sample"]),
            db.measure(&["--from", "(select i from t where i < 0)", "--where", "i > 1"]),
            db.run("audit", &["--json", "--timeout=120s", "--sql", union]).success().json(),
        ] {
            assert_valid(&schema, &report);
        }
    }
}

#[test]
fn the_report_schema_holds_the_rarer_parts_and_refuses_a_broken_report() {
    let schema = schema("report");
    assert_valid(&schema, &json!(reports::failed()));
    let report = json!(reports::complete());
    assert_valid(&schema, &report);
    for (place, wrong) in [
        ("/pool/count", json!(1.5)),
        ("/constraints/0/rate_source", json!("exact")),
        ("/branches/0/joint", json!({"count": 1})),
        ("/ledger/0/tag", json!("hunch")),
    ] {
        let mut broken = report.clone();
        *broken.pointer_mut(place).unwrap() = wrong;
        assert!(!schema.is_valid(&broken), "{place}");
    }
}
