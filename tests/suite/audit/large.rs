//! Tables that are larger than the budget.

use serde_json::{Value, json};

use super::shop::{audit_all, cases, shop};
use crate::support::{Db, Engine, finding_codes, series};

const ORDERS: u64 = 120_000;
/// Under the size of `orders` on either engine.
const BUDGET: u64 = 6 << 20;

/// Cases of the fixture whose faults are common enough for a sample to show.
const CASES: [&str; 13] = [
    "plain filters",
    "the parent first",
    "CTEs that build on each other",
    "by the data",
    "a sum over its children",
    "WHERE undoes a left join",
    "a negative test",
    "NOT IN over a NULL",
    "a share of all the rows",
    "a limit with no order",
    "a filter is dropped",
    "a filter is injected",
    "a literal",
];

#[test]
fn faults_are_found_and_joins_are_sampled_inside_the_budget() {
    for engine in Engine::ALL {
        let db = shop(engine, ORDERS);
        let cases: Vec<_> =
            cases(engine).into_iter().filter(|c| CASES.contains(&&*c.name)).collect();
        assert_eq!(cases.len(), CASES.len());
        let lines = cases.iter().map(|case| case.line());
        let reports = audit_all(&db, lines, &["--max-read", &BUDGET.to_string()]);
        for (case, report) in cases.iter().zip(&reports) {
            let context = format!("{engine:?}, {}: {}", case.name, report["findings"]);
            assert!(report["cost"]["bytes_read"].as_u64().unwrap() <= BUDGET, "{context}");
            assert!(
                case.finds.keys().all(|code| finding_codes(report).contains(&&**code)),
                "{context}"
            );
            let are_notes =
                report["findings"].as_array().unwrap().iter().all(|f| f["level"] == "note");
            assert_eq!(are_notes, case.finds.is_empty(), "{context}");

            let plain = format!("select count(*) from ({}) plain", case.sql);
            let truth = db.count(case.rows.as_ref().unwrap_or(&plain)) as f64;
            let count = report["delivered"]["count"].as_f64().unwrap();
            // No sample can show that there are no rows.
            assert!(
                (count / truth).log2().abs() < 1.0 || truth == 0.0,
                "{context}: {count} for {truth}"
            );
        }
    }
}

#[test]
fn a_near_miss_is_counted_through_an_index_and_rare_predicates_never_match_by_a_sample() {
    for engine in Engine::ALL {
        let db = shop(engine, ORDERS);
        let line = |sql: &str, asked: &str| {
            let sql = format!("select * from orders where {sql}");
            json!({"sql": sql, "request": {"constraints": [{"where": asked}]}})
        };
        let lines = [line("id >= 30000", "id > 30002"), line("id % 9000 = 0", "0 = id % 9000 + 0")];
        let reports = audit_all(&db, lines, &["--max-read", &BUDGET.to_string()]);
        let dropped = &reports[0]["findings"][0];
        assert_eq!(dropped["code"], "dropped-filter");
        assert_eq!(
            [&dropped["rows"]["count"], &dropped["rows"]["rate_source"]],
            [&json!(3), &json!("measured")]
        );
        assert_eq!(reports[1]["audited"]["matches"], Value::Null);
        assert!(finding_codes(&reports[1]).contains(&"dropped-filter"));
    }
}

/// No index leads from a product to its lines, so only their number can show that it repeats.
#[test]
fn a_small_table_that_a_large_one_repeats_is_found_without_an_index() {
    for engine in Engine::ALL {
        let db = shop(engine, ORDERS);
        let line = |amount: &str| {
            let join = "products p join order_items i on i.product_id = p.id";
            json!({"sql": format!("select sum({amount}) from {join}")})
        };
        let reports = audit_all(&db, ["p.price", "i.quantity"].map(line), &["--max-read", "2MiB"]);
        assert_eq!(finding_codes(&reports[0]).first(), Some(&"fan-out"), "{}", reports[0]);
        assert!(!finding_codes(&reports[1]).contains(&"fan-out"), "{}", reports[1]);
    }
}

/// An index whose order is not the table's touches a page for each row, and so passes the budget.
#[test]
fn small_tables_with_scattered_keys_are_counted_exactly() {
    let db = Db::new(
        Engine::Postgres,
        "create table orders as select n as id, n * 7919 % 1800 as customer_id, n % 2 as paid
           from generate_series(1, 12000) n;
         create table items as
           select n as id, 1 + n * 7919 % 11000 as order_id, n % 45 as product_id
           from generate_series(1, 30000) n;
         create table products as select n as id from generate_series(1, 50) n;
         alter table orders add primary key (id); alter table products add primary key (id);
         create index on orders (customer_id); create index on items (order_id); analyze",
    );
    let queries = [
        "select count(*) from orders o join items i on i.order_id = o.id where o.paid = 1",
        "select count(p.id) from products p join items i on i.product_id = p.id",
        "select * from (select id, row_number() over (partition by customer_id order by id) as n
         from orders) t where n = 1",
    ];
    let reports = audit_all(&db, queries.map(|sql| json!({"sql": sql})), &[]);
    for (report, joint) in reports.iter().zip([5_500, 44, 1_800]) {
        assert_eq!(report["joint"]["rate_source"], "measured", "{report}");
        assert_eq!(report["joint"]["count"], joint);
    }
    for report in &reports[..2] {
        assert_eq!(finding_codes(report).first(), Some(&"fan-out"), "{report}");
    }
}

/// A parent with no children has no total, and that sorts first on one side or the other.
#[test]
fn a_null_total_at_the_top_of_a_sort_is_found_by_a_sample() {
    for (engine, order) in [(Engine::Postgres, "desc"), (Engine::Sqlite, "asc")] {
        let (padding, rows) = ("x".repeat(200), series(30_000));
        let db = Db::new(
            engine,
            &format!(
                "create table buyer (id integer primary key, pad text);
                 create table sale (id integer primary key, buyer_id integer, total int, pad text);
                 insert into buyer select n, '{padding}' from {rows};
                 insert into sale select id, id, id, pad from buyer where id % 7 > 1;
                 create index by_buyer on sale (buyer_id); analyze;"
            ),
        );
        let line = |total: &str| {
            let rows = "buyer b left join sale s on s.buyer_id = b.id group by b.id";
            json!({"sql": format!("select b.id, {total} from {rows} order by 2 {order} limit 3")})
        };
        let lines = ["sum(s.total)", "coalesce(sum(s.total), 0)"].map(line);
        let reports = audit_all(&db, lines, &["--max-read", "6MiB"]);
        assert!(finding_codes(&reports[0]).contains(&"null-loss"), "{}", reports[0]["findings"]);
        assert!(!finding_codes(&reports[1]).contains(&"null-loss"), "{}", reports[1]["findings"]);
    }
}
