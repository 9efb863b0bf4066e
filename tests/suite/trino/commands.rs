//! Each command, on a table that fits its budget and on one that doesn't.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{lake, schema, series};
use crate::support::{Agent, Cluster, Db, Figure, items, physical_bytes, request};

fn small() -> String {
    format!(
        "create table t as select n, n % 4 = 0 as fourth, cast(n / 4e0 as decimal(6, 2)) as price, \
         nullif(n % 3, 2) as kind, array[n] as list, date '2024-05-01' as day from {}",
        series(400)
    )
}

fn drawn(db: &Db, args: &[&str]) -> Vec<Value> {
    let outcome = db.run("sample", &[args, &["--timeout", "120s"]].concat()).success();
    outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "needs Trino"]
fn describe_check_and_mcp() {
    let (db, _hold) = schema(&format!("{}; create view \"a view\" as select n from t", small()));
    let tables = db.run("describe", &["--json"]).success().stdout;
    assert!(tables.contains(r#"\"a view\""#), "{tables}");
    let misspelt = db.run("describe", &["--db", &format!("{}_x", db.url())]).exits(2);
    assert!(misspelt.stderr.contains("does not exist"), "{}", misspelt.stderr);
    let table = db.run("describe", &["t", "--json"]).success().json();
    assert_eq!(
        (&table["rows"], &table["columns"][2]["type"]),
        (&json!(400), &json!("decimal(6, 2)"))
    );
    assert_eq!(table["columns"][3]["distinct"]["count"], 2);

    for (most, status) in [(100, 0), (99, 1)] {
        let expect = json!({"expect": {"joint": {"max": most}}});
        let file = db.write("check.json", request("t", &["fourth"], expect).to_string());
        db.run("check", &[&file]).exits(status);
    }

    let mut agent = Agent::start(&db.url(), &["--tables", "t"]);
    let whole_name = format!("iceberg.{}.t", db.name());
    assert_eq!(
        agent.call("measure", request(&whole_name, &["fourth"], json!({})))["joint"]["count"],
        100
    );
    let elsewhere = request(&format!("hive.{}.t", db.name()), &["fourth"], json!({}));
    assert_eq!(agent.error("measure", elsewhere)["code"], "table-not-allowed");
    let failing =
        agent.call("measure", request("t", &["cast(cast(day as varchar) as int) = 1"], json!({})));
    assert!(!failing.to_string().contains("2024-05"), "{failing}");
    assert_eq!(items(&agent.call("describe", json!({}))["tables"]).len(), 1);
}

#[test]
#[ignore = "needs Trino"]
fn a_dry_run_reads_only_the_listing() {
    let (db, _hold) = schema("");
    let args =
        ["--from", lake(), "--where", "d < 3", "--max-read", "1536KiB", "--dry-run", "--json"];
    let (outcome, queries) = Cluster::shared().watch(db.name(), || db.run("measure", &args));
    let plan = outcome.success().json();
    assert_eq!(plan["steps"][0]["method"], "sample");
    assert!(plan["steps"][0]["statement"].as_str().unwrap().contains("\"$path\" IN"));
    assert!(physical_bytes(&queries) < 64 << 10);
}

#[test]
#[ignore = "needs Trino"]
fn values_are_tallied_with_the_counts() {
    let (db, _hold) = schema(&small());
    let report =
        db.measure(&["--from", "t", "--where", "n <= 10", "--by", "kind", "--distinct", "price"]);
    let listed =
        items(&report["breakdown"]).iter().map(|one| format!("{} {}", one["value"], one["count"]));
    assert_eq!(
        listed.collect::<HashSet<_>>(),
        HashSet::from(["1 4", "0 3", "null 3"].map(String::from))
    );
    assert_eq!(report["distinct"]["count"], 10);
    let args = ["--from", lake(), "--where", "d < 2", "--by", "d", "--max-read", "1536KiB"];
    let first = Figure::of(&db.measure(&args)["breakdown"][0]);
    assert!(
        first.holds(20_000) && first.is_within_a_bit_of(20_000) && !first.is_measured(),
        "{first:?}"
    );
}

#[test]
#[ignore = "needs Trino"]
fn rows_are_drawn_by_the_seed_and_with_equal_chances() {
    let (db, _hold) = schema(&small());
    let run = |seed| drawn(&db, &["--from", "t", "--where", "n > 200", "-n", "20", "--seed", seed]);
    let [first, again, other] = ["1", "1", "2"].map(run);
    assert!(first.len() == 20 && first == again && first[0]["n"] != other[0]["n"]);
    let n = first[0]["n"].as_f64().unwrap();
    assert!(n > 200.0 && first[0]["price"].as_f64() == Some(n / 4.0), "{}", first[0]);

    // Rows that look alike are still drawn one by one.
    let alike =
        drawn(&db, &["--from", "t", "--where", "n > 0", "-n", "200", "--columns", "fourth"]);
    let keys: HashSet<_> = alike.iter().map(|row| row["row"].to_string()).collect();
    let fourths = alike.iter().filter(|row| row["fourth"] == true).count();
    assert!(keys.len() == 200 && (35..=65).contains(&fourths), "{fourths} of {}", keys.len());

    // The later half of the rows lies in the largest 18 files of 60.
    let args =
        ["--from", lake(), "--where", "d = 1", "-n", "500", "--columns", "n", "--max-read", "3MiB"];
    let rows = drawn(&db, &args);
    let later = rows.iter().filter(|row| row["n"].as_u64().unwrap() > 100_000).count();
    assert!(rows.len() == 500 && (150..=350).contains(&later), "{later} of {}", rows.len());
}
