//! `audit --dbt`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Db, Engine, Outcome, finding_codes, series};

fn shop(engine: Engine) -> Db {
    Db::new(
        engine,
        &format!(
            "create table buyer (id integer primary key, credit int);
             create table sale (id integer primary key, buyer_id int references buyer, total int);
             insert into buyer select n, n from {}; insert into sale select n, 1 + n % 20, n from {};",
            series(20),
            series(200)
        ),
    )
}

fn audit(db: &Db, args: &[&str]) -> Outcome {
    db.run("audit", &[&["--timeout", "120s", "--dbt"], args].concat())
}

fn outcomes(entries: &Value) -> Value {
    entries.as_array().unwrap().iter().map(|one| json!([one["model"], one["outcome"]])).collect()
}

#[test]
#[ignore = "needs dbt, from the package dbt-postgres; .ci/run runs it"]
fn a_project_is_audited_through_the_manifest_that_dbt_wrote() {
    let db = shop(Engine::Postgres);
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/dbt");
    Outcome::of(Command::new("cp").args(["-R", fixture, "shop"]).current_dir(db.folder()))
        .success();
    let dbt = |command: &str| {
        let mut dbt = Command::new("dbt");
        dbt.arg(command).current_dir(db.folder().join("shop"));
        dbt.env("SHOP_PORT", db.server().port().to_string()).env("SHOP_DATABASE", db.name());
        Outcome::of(&mut dbt).success();
    };
    dbt("parse");
    assert!(audit(&db, &["shop"]).exits(2).stderr.contains("dbt compile"));

    dbt("compile");
    let entries = audit(&db, &["shop", "--fail-on", "error", "--json"]).exits(1).json();
    let expected =
        json!([["big_sales", "pass"], ["credit", "fail"], ["buyers", "pass"], ["sales", "pass"]]);
    assert_eq!(outcomes(&entries), expected);
    assert_eq!(
        [&entries[0]["joint"]["count"], &entries[0]["joint"]["rate_source"]],
        [&json!(50), &json!("measured")]
    );
    assert_eq!(finding_codes(&entries[1])[0], "fan-out");
    let github =
        audit(&db, &["shop/target/manifest.json", "--select", "tag:money", "--format", "github"]);
    let github = github.success().stdout;
    assert!(
        github.starts_with("::error file=shop/models/marts/credit.sql,line=7,title=fan-out"),
        "{github}"
    );

    // Once a model is built, it is read as it stands.
    dbt("run");
    assert_eq!(
        outcomes(&audit(&db, &["shop", "--fail-on", "error", "--json"]).exits(1).json()),
        expected
    );
}

#[test]
fn models_are_chosen_by_name_tag_or_path_and_the_rest_are_accounted_for() {
    let db = shop(Engine::Sqlite);
    let model = |name: &str, package: &str, more: Value| {
        let mut node = json!({
            "resource_type": "model", "name": name, "package_name": package,
            "original_file_path": format!("models/{name}/{name}.sql"), "database": "live", "schema": "main",
            "compiled_code": "select * from \"live\".\"main\".\"sale\"",
        });
        node.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        node
    };
    let nodes = json!({
        "1": model("all_sales", "shop", json!({"tags": ["daily"]})),
        "2": model("fresh", "shop", json!({"compiled_code": null})),
        "3": model("learnt", "shop", json!({"language": "python"})),
        "4": model("theirs", "package", json!({})),
        "5": model("a_test", "shop", json!({"resource_type": "test"})),
    });
    fs::create_dir(db.folder().join("target")).unwrap();
    db.write(
        "target/manifest.json",
        json!({"metadata": {"project_name": "shop"}, "nodes": nodes}).to_string(),
    );
    let chosen = |flags: &[&str]| {
        outcomes(&audit(&db, &[&[".", "--json"], flags].concat()).success().json())
    };
    assert_eq!(
        chosen(&[]),
        json!([["all_sales", "pass"], ["fresh", "skipped"], ["learnt", "skipped"]])
    );
    assert_eq!(
        chosen(&["--select", "tag:daily", "models/theirs"]),
        json!([["all_sales", "pass"], ["theirs", "pass"]])
    );
    for (name, help) in [("all_sale", "`all_sales`"), ("fresh", "dbt compile")] {
        assert!(audit(&db, &[".", "--select", name]).exits(2).stderr.contains(help));
    }
    assert!(
        audit(&db, &[&db.write("other.json", "{}")]).exits(2).stderr.contains("not a manifest")
    );
}
