//! Every command works on every format.

use serde_json::json;

use super::export::workbook;
use super::{Desk, FORMATS, assert_exact, assert_says, shop, table};
use crate::support::{Agent, finding_codes, items};

const PREDICATES: [&str; 5] = [
    "total > 100",
    "zip like '01%' or zip = '00013'",
    "placed between '2024-01-03' and '2024-01-09'",
    "note <> 'Grüße, \"3\" & more'",
    "total > (select avg(total) from orders where id % 2 = 0)",
];

#[test]
fn every_format_gives_the_counts_that_the_database_does() {
    let (db, desk) = (shop(1500), Desk::new());
    let orders = table(&db, "orders");
    for ending in FORMATS {
        let name = format!("orders.{ending}");
        desk.write(&name, orders.bytes(ending));
        for method in ["auto", "exact"] {
            let report = desk.measure(&name, &PREDICATES, &["--method", method]);
            assert_exact(&report, &db, "orders");
            assert_eq!(
                (&report["source"]["engine"], &report["source"]["relation"]),
                (&json!("files"), &json!("orders"))
            );
            assert!(
                !finding_codes(&report)
                    .iter()
                    .any(|code| code.starts_with("file") || code.starts_with("misfit"))
            );
        }
    }
    assert_eq!(
        std::fs::read_dir(desk.0.path()).unwrap().count(),
        FORMATS.len(),
        "nothing is written"
    );
}

#[test]
fn an_audit_finds_on_files_what_it_finds_in_the_database() {
    let (db, desk) = (shop(1500), Desk::new());
    desk.write("exports/orders.csv", table(&db, "orders").bytes("csv"));
    desk.write("exports/customers.parquet", table(&db, "customers").bytes("parquet"));
    let queries = [
        "select count(*) from orders o join customers c on c.id = o.customer_id where c.country = 'de'",
        "select o.id from orders o left join customers c on c.id = o.customer_id where c.country <> 'US'",
        "select count(c.id) from customers c join orders o on o.customer_id = c.id where o.total > 50",
        "select zip, count(*) from orders where note not like '%3%' group by zip having count(*) > 0 limit 5",
        "delete from orders where customer_id not in (select id from customers)",
    ];
    for sql in queries {
        let args = ["--json", "--timeout", "120s", "--sql", sql];
        let truth = db.run("audit", &args).success().json();
        let report =
            desk.run(&[&["audit", "--db", "exports/"], &args[..]].concat()).success().json();
        assert_eq!(finding_codes(&report), finding_codes(&truth), "{sql}");
        assert_eq!(
            (&report["joint"], &report["pool"]["count"]),
            (&truth["joint"], &truth["pool"]["count"]),
            "{sql}"
        );
    }
}

#[test]
fn a_check_and_a_judged_sample_need_no_from() {
    let db = shop(300);
    for ending in ["csv", "jsonl", "parquet", "xlsx"] {
        let name = format!("my orders.{ending}");
        let desk = Desk::with(&name, table(&db, "orders").bytes(ending));
        for (least, exit) in [(100, 0), (101, 1)] {
            desk.write(
                "c.yaml",
                format!("constraints: [{{where: id <= 100}}]\nexpect: {{joint: {{min: {least}}}}}"),
            );
            desk.run(&["check", "c.yaml", "--db", &name]).exits(exit);
        }

        let request = ["--db", &name, "--where", "id <= 40", "--inferred", "odd=0.1"];
        let drawn = desk
            .run(&[&["sample", "-n", "40", "--columns", "id,zip"], &request[..]].concat())
            .success();
        let label = |line: &str| {
            let mut row: serde_json::Value = serde_json::from_str(line).unwrap();
            assert_eq!(row["zip"], format!("{:05}", row["id"].as_i64().unwrap() * 13));
            row["label"] = (row["id"].as_i64().unwrap() % 2 == 1).into();
            format!("{row}\n")
        };
        desk.write("labels.jsonl", drawn.stdout.lines().map(label).collect::<String>());
        let judged = desk
            .run(&[&["measure", "--json", "--judgments", "labels.jsonl"], &request[..]].concat());
        assert_eq!(
            judged.success().json()["constraints"][1]["estimated_survival_rate"],
            0.5,
            "{ending}"
        );
    }
}

#[test]
fn an_agent_sees_the_types_that_were_chosen() {
    let text = "id,total,zip,day,at,paid,note\n1,2.5,01067,31.01.2024,2024-01-31T10:00Z,TRUE,x\n";
    let desk = Desk::new();
    let mut agent = Agent::start(desk.write("orders.csv", text).to_str().unwrap(), &[]);
    assert_eq!(
        agent.call("describe", json!({}))["tables"],
        json!([{"name": "orders", "kind": "table", "rows": 1}])
    );
    let described = agent.call("describe", json!({"table": "orders"}));
    let types: Vec<_> =
        items(&described["columns"]).iter().map(|it| it["type"].as_str().unwrap()).collect();
    assert_eq!(types, ["integer", "real", "text", "date", "timestamp", "boolean", "text"]);

    // Each call sees the file as it is then.
    desk.write("orders.csv", "id\n1\n2\n3\n");
    let report =
        agent.call("measure", json!({"from": "orders", "constraints": [{"where": "id > 1"}]}));
    assert_eq!(report["joint"]["count"], 2);
}

#[test]
fn further_questions_get_the_answers_that_the_database_gives() {
    let db = shop(1500);
    let flags =
        ["--by", "note", "--distinct", "customer_id", "--target", "100", "--from", "orders"];
    let truth = db.measure(&[&flags[..], &["--where", "total > 100"]].concat());
    for ending in ["csv", "parquet"] {
        let name = format!("orders.{ending}");
        let desk = Desk::with(&name, table(&db, "orders").bytes(ending));
        let report = desk.measure(&name, &["total > 100"], &flags);
        for key in ["breakdown", "distinct", "adjustments"] {
            assert!(!truth[key].is_null(), "{key}");
            assert_eq!(report[key], truth[key], "{key} of {name}");
        }
    }
}

#[test]
fn each_sheet_is_a_table() {
    let db = shop(300);
    let book =
        workbook(&[("Orders", &table(&db, "orders")), ("Our customers", &table(&db, "customers"))]);
    let desk = Desk::with("books/shop.xlsx", book);
    assert_says(
        &desk.error("books/shop.xlsx", "id > 1", &[], 2),
        &["2 sheets", "--from", "\"Our customers\""],
    );
    let german = "customer_id in (select id from customers where country = 'DE')";
    let truth = [300, db.count(&format!("select count(*) from orders where {german}"))];
    let alone = german.replace("customers", "\"Our customers\"");
    assert_eq!(desk.counts("books/shop.xlsx", &[&alone], &["--from", "orders"]), truth);
    let in_a_folder = german.replace("customers", "\"shop_Our customers\"");
    assert_eq!(desk.counts("books", &[&in_a_folder], &["--from", "shop_orders"]), truth);
}

#[test]
fn sql_reaches_no_other_file() {
    let desk = Desk::with("orders.csv", "id\n1\n");
    desk.write("secrets.csv", "id\n1\n");
    for from in [
        "secrets",
        "\"secrets.csv\"",
        "\"./secrets\"",
        "(select * from read_csv('secrets.csv'))",
        "headcount_part_0",
    ] {
        desk.error("orders.csv", "id = 1", &["--from", from], 2);
    }
    for predicate in ["readfile('secrets.csv') is null", "id in (select id from secrets)"] {
        desk.error("orders.csv", predicate, &[], 2);
    }
}

#[test]
fn a_suggested_command_reads_the_file_in_the_same_way() {
    let desk = Desk::with("t.csv", "day\n03/04/2024\n05/04/2024\n");
    let flags = ["--date-order", "dmy", "--ledger", "--inferred", "a holiday=0.01"];
    assert_says(
        &desk.measure("t.csv", &["day < '2024-04-04'"], &flags)["action"].to_string(),
        &["--date-order"],
    );
}
