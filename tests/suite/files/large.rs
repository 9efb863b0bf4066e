//! Files that don't fit the budget.

use std::sync::{Arc, Mutex};

use headcount::{Constraint, Database, Observer, Options, Progress, Request, Strategy};
use serde_json::{Value, json};

use super::export::Table;
use super::{Desk, assert_exact, shop, table};
use crate::support::{
    Db, Figure, assert_coherent, assert_within_budget, claims, finding_codes, metered, wheres,
};

const BUDGET: u64 = 512 << 10;
const PREDICATES: [&str; 3] =
    ["total > 300", "placed < '2024-06-01'", "note is null or id % 5 = 0"];

/// A report, whose run the kernel must have seen keep to the budget.
fn within_budget(db: &Db, target: &std::path::Path, predicates: &[&str], flags: &[&str]) -> Value {
    let start = [
        "measure",
        "--json",
        "--timeout",
        "120s",
        "--max-read",
        "512KiB",
        "--db",
        target.to_str().unwrap(),
    ];
    let (outcome, bytes) =
        metered(&mut db.session(), &[&start[..], &wheres(predicates), flags].concat());
    assert_within_budget(bytes, BUDGET);
    let report = outcome.success().json();
    assert_coherent(&report);
    report
}

/// How many intervals miss, and how many there are.
fn misses(report: &Value, db: &Db, from: &str) -> (usize, usize) {
    let (mut session, claims) = (db.session(), claims(report));
    let is_missed = |claim: &&crate::support::Claim| {
        let truth = claim.truth(&mut session, from);
        claim.assert_honest(truth);
        assert_ne!(claim.figure.rate_source, "estimated", "{claim:?}");
        assert!(truth < 5000 || claim.figure.is_within_a_bit_of(truth), "{truth}: {claim:?}");
        !claim.figure.holds(truth)
    };
    (claims.iter().filter(is_missed).count(), claims.len())
}

#[test]
fn a_large_file_is_sampled_within_the_budget_and_streamed_on_request() {
    let (db, desk) = (shop(50_000), Desk::new());
    let (orders, mut missed, mut all) = (table(&db, "orders"), 0, 0);
    for ending in ["csv", "jsonl", "parquet"] {
        let path = desk.write(&format!("orders.{ending}"), orders.bytes(ending));
        for seed in ["1", "2", "3"] {
            let report = within_budget(&db, &path, &PREDICATES, &["--seed", seed]);
            assert_eq!(report["constraints"][0]["method"], "sample");
            assert_eq!(Figure::of(&report["pool"]).is_measured(), ending == "parquet");
            let (own, figures) = misses(&report, &db, "orders");
            (missed, all) = (missed + own, all + figures);
        }
        let exact = desk.measure(
            path.to_str().unwrap(),
            &PREDICATES,
            &["--max-read", "1KiB", "--method", "exact"],
        );
        assert_exact(&exact, &db, "orders");

        let args = [
            "sample",
            "--db",
            path.to_str().unwrap(),
            "--max-read",
            "512KiB",
            "-n",
            "50",
            "--where",
            "total > 300",
        ];
        let drawn = desk
            .run(&[&args[..], &["--timeout", "120s", "--columns", "id,total,zip"]].concat())
            .success()
            .stdout;
        let is_a_survivor = |line: &&str| {
            let row: Value = serde_json::from_str(line).unwrap();
            let own = &orders.rows[row["id"].as_u64().unwrap() as usize - 1];
            row["total"].as_f64() > Some(300.0) && row["zip"] == own[3]
        };
        assert_eq!(drawn.lines().filter(is_a_survivor).count(), 50, "{ending}");
    }
    assert!(missed * 20 <= all, "{missed} of {all} intervals miss");
}

#[test]
fn a_large_file_is_sampled_through_a_join_to_a_small_one() {
    let db = shop(50_000);
    let from = "(select o.*, country from orders o join customers c on c.id = o.customer_id)";
    for ending in ["csv", "parquet"] {
        let desk = Desk::with("customers.csv", table(&db, "customers").bytes("csv"));
        desk.write(&format!("orders.{ending}"), table(&db, "orders").bytes(ending));
        let subquery = "customer_id in (select id from customers where country = 'DE')";
        for (from, predicate) in [(from, "country = 'DE'"), ("orders", subquery)] {
            let report =
                within_budget(&db, desk.0.path(), &[predicate, "total > 100"], &["--from", from]);
            assert_eq!(report["joint"]["method"], "sample");
            assert_eq!(misses(&report, &db, from).0, 0, "{report}");
        }
    }
}

#[test]
fn the_groups_of_a_large_text_are_counted_from_a_sample() {
    let db = shop(50_000);
    let desk = Desk::with("orders.csv", table(&db, "orders").bytes("csv"));
    let from = "(select customer_id, count(*) as n from orders group by customer_id)";
    let path = desk.0.path().join("orders.csv");
    let joint =
        Figure::of(&within_budget(&db, &path, &["customer_id < 100"], &["--from", from])["joint"]);
    assert!(
        joint.method == "sample" && joint.holds(100) && joint.is_within_a_bit_of(100),
        "{joint:?}"
    );
}

#[test]
fn the_stretches_of_a_text_hold_each_record_once_wherever_its_cells_break_lines() {
    let cell = |n: usize| match n % 5 {
        0 => json!(format!("one\ntwo, \"{n}\"\n\nthree")),
        1 => json!("ends with a break\n"),
        2 => json!(format!("{}\r\n,,\n\"", "long ".repeat(n % 90))),
        _ => json!("plain"),
    };
    for place in 0..3 {
        let row = |n: usize| {
            let mut row = vec![json!(n), json!("x")];
            row.insert(place, cell(n));
            row
        };
        let mut names = vec!["n".to_owned(), "x".to_owned()];
        names.insert(place, "text".to_owned());
        let desk = Desk::with(
            "t.csv",
            Table { names, rows: (1..=12_000).map(row).collect() }.bytes("csv"),
        );
        // A sample that reads every unit has no chance left in it.
        let report = desk.measure(
            "t.csv",
            &["n % 5 = 0 and x = 'x'"],
            &["--method", "sample", "--precision", "0"],
        );
        assert_eq!(
            (&report["pool"]["count"], &report["joint"]["count"]),
            (&json!(12_000), &json!(2400)),
            "{place}"
        );
    }
}

#[test]
fn only_the_named_columns_of_parquet_are_read_and_only_the_row_groups_that_can_match() {
    let (db, desk) = (shop(50_000), Desk::new());
    let path = desk.write("orders.parquet", table(&db, "orders").parquet(2000, 1000));
    assert!(path.metadata().unwrap().len() > 5 * BUDGET);
    assert_exact(&within_budget(&db, &path, &["total > 300"], &[]), &db, "orders");
    let rare = [
        "id between 30500 and 30510",
        "id in (1, 2000)",
        "id < 2001",
        "49999.5 < id",
        "placed = '2024-05-05'",
        "id < -1",
    ];
    for rare in rare {
        let report = within_budget(&db, &path, &[rare, "total > 100 and note <> zip"], &[]);
        let truth = db.count(&format!(
            "select count(*) from orders where ({rare}) and total > 100 and note <> zip"
        ));
        assert_eq!(
            (&report["joint"]["count"], &report["joint"]["rate_source"]),
            (&json!(truth), &json!("measured")),
            "{rare}"
        );
    }

    let names = (0..100).map(|column| format!("c{column}")).collect();
    let wide = Table { names, rows: (0..10_000).map(|n| vec![json!(n); 100]).collect() };
    let report =
        within_budget(&db, &desk.write("wide.parquet", wide.bytes("parquet")), &["c98 < 10"], &[]);
    assert_eq!(
        (&report["joint"]["count"], &report["joint"]["rate_source"]),
        (&json!(10), &json!("measured"))
    );
}

#[test]
fn a_large_gzip_gets_a_weaker_label_and_a_folder_of_them_is_sampled() {
    let (db, desk) = (shop(90_000), Desk::new());
    let orders = table(&db, "orders");
    let path = desk.write("orders.jsonl.gz", orders.bytes("jsonl.gz"));
    let report = within_budget(&db, &path, &["total > 300"], &[]);
    let (joint, truth) =
        (Figure::of(&report["joint"]), db.count("select count(*) from orders where total > 300"));
    assert!(
        joint.rate_source == "estimated" && joint.holds(truth) && joint.is_within_a_bit_of(truth),
        "{joint:?}"
    );
    assert!(joint.low > 0 && finding_codes(&report).contains(&"budget-spent"));
    assert_eq!(
        desk.counts("orders.jsonl.gz", &["total > 300"], &["--method", "exact"]),
        [90_000, truth]
    );

    for (number, rows) in orders.rows.chunks(900).enumerate() {
        let part = Table { names: orders.names.clone(), rows: rows.to_vec() };
        desk.write(&format!("parts/{number}.csv.gz"), part.bytes("csv.gz"));
    }
    let report = within_budget(&db, &desk.0.path().join("parts"), &["total > 300"], &[]);
    assert_eq!(
        (misses(&report, &db, "orders").0, &report["joint"]["method"]),
        (0, &json!("sample"))
    );
}

#[test]
fn a_dry_run_reads_little_of_a_file_that_would_fit() {
    let (db, desk) = (shop(50_000), Desk::new());
    let path = desk.write("orders.csv", table(&db, "orders").bytes("csv"));
    let args =
        ["measure", "--json", "--dry-run", "--db", path.to_str().unwrap(), "--where", "total > 1"];
    let (outcome, bytes) = metered(&mut db.session(), &args);
    let size = path.metadata().unwrap().len();
    assert!(bytes < size / 8, "it read {bytes} of {size} bytes");
    assert_eq!(outcome.success().json()["steps"][0]["max_bytes"], size);
}

#[tokio::test]
async fn an_exact_pass_tells_its_progress() {
    let desk = Desk::new();
    let path = desk
        .write("t.csv", "n,pad\n".to_owned() + &format!("1,{}\n", "x".repeat(4000)).repeat(12_000));
    let (mut request, mut options, told) =
        (Request::default(), Options::default(), Arc::new(Mutex::new(Vec::new())));
    request.constraints.push(Constraint::verified("n = 1"));
    let heard = Arc::clone(&told);
    options.strategy = Strategy::Exact;
    options.observer = Observer::new(move |progress| {
        if let Progress::Read { bytes, of: Some(of), .. } = progress {
            heard.lock().unwrap().push(bytes as f64 / of as f64);
        }
    });
    let mut database = Database::connect(path.to_str().unwrap()).await.unwrap();
    database.measure(&request, &options).await.unwrap();
    let told = told.lock().unwrap();
    assert!(
        told.len() > 8 && told.is_sorted() && told[0] < 0.2 && told[told.len() - 1] < 1.05,
        "{told:?}"
    );
}
