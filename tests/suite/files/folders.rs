//! Folders: their tables, their partitions, and joins between their files.

use super::export::Table;
use super::{Desk, assert_exact, assert_says, shop, table};
use crate::support::{Figure, items};

#[test]
fn files_in_any_formats_can_be_joined() {
    let db = shop(1500);
    let pools = [
        "(select o.*, country from orders o join customers c on c.id = o.customer_id)",
        "(select o.*, country from orders o left join customers c on c.id = o.customer_id + 0.0)",
        "(select o.*, c.id, country from customers c full join orders o on o.customer_id = cast(c.id as text) and o.total < 9)",
        "(select o.*, country from orders o, customers c where o.zip = c.id and o.id < c.id * 9)",
        "(select a.*, 'DE' as country from orders a join orders b using (placed, customer_id))",
        "(select customer_id, country, sum(total) as total from orders join customers c on c.id = customer_id group by 1, 2)",
    ];
    let predicates = [
        "country = 'DE'",
        "total > 100",
        "exists (select 1 from customers d where d.country = lower(pool.country) collate nocase and d.id = customer_id)",
    ];
    for (orders, customers) in [("csv", "jsonl"), ("parquet", "xlsx"), ("jsonl.gz", "parquet")] {
        let desk = Desk::new();
        desk.write(&format!("shop/orders.{orders}"), table(&db, "orders").bytes(orders));
        desk.write(
            &format!("shop/customers.{customers}"),
            table(&db, "customers").bytes(customers),
        );
        for from in pools {
            assert_exact(
                &desk.measure("shop", &predicates, &["--from", from]),
                &db,
                &format!("{from} as pool"),
            );
        }
        assert_says(&desk.error("shop", "true", &[], 2), &["names no table"]);
        assert_says(&desk.error("shop", "true", &["--from", "order_s"], 2), &["`orders`"]);
    }
}

#[test]
fn folders_with_a_key_and_a_value_are_columns() {
    let orders = table(&shop(600), "orders");
    for ending in ["csv", "parquet"] {
        let desk = Desk::new();
        let folders = [
            "year=2023/city=K%C3%B6ln",
            "year=2024/city=Oslo",
            "year=2024/city=__HIVE_DEFAULT_PARTITION__",
        ];
        for (folder, rows) in folders.iter().zip([0..100, 100..300, 300..600]) {
            let part = Table { names: orders.names.clone(), rows: orders.rows[rows].to_vec() };
            desk.write(&format!("lake/orders/{folder}/part-0.{ending}"), part.bytes(ending));
        }
        desk.write("lake/orders/_SUCCESS", "");
        desk.write(&format!("lake/orders/year=2023/.part-0.{ending}"), "junk");
        let predicates = ["year > 2023", "city = 'Köln' and id <= 100", "city is null"];
        assert_eq!(desk.counts("lake/orders", &predicates, &[]), [600, 500, 100, 300]);
        assert_eq!(desk.counts("lake", &predicates, &["--from", "orders"]), [600, 500, 100, 300]);
    }
}

#[test]
fn a_partition_that_fits_the_budget_is_counted_exactly() {
    let (orders, desk) = (table(&shop(2000), "orders").bytes("csv"), Desk::new());
    (1..=28).for_each(|day| drop(desk.write(&format!("log/day=2024-02-{day:02}/a.csv"), &orders)));
    let report = desk.measure("log", &["day = '2024-02-09'", "id <= 10"], &["--max-read", "1MiB"]);
    for (figure, truth) in [(&items(&report["constraints"])[0], 2000), (&report["joint"], 10)] {
        assert!(Figure::of(figure).is_measured() && figure["count"] == truth, "{figure}");
    }
    assert!(!Figure::of(&report["pool"]).is_measured());
}

#[test]
fn the_files_of_a_table_are_matched_by_their_columns() {
    let desk = Desk::with("all/sales/2023.csv", "id,total\n1,5\n2,15\n");
    desk.write("all/sales/2024.csv", "Total;ID;note\n25,5;3;new\n");
    desk.write("all/mixed/a.csv", "id,total\n1,5\n");
    desk.write("all/mixed/b.csv", "name,city\nAnn,Oslo\n");
    desk.write("all/t.csv", "id\n1\n");
    desk.write("all/t.jsonl", "{\"id\":1}\n{\"id\":2}\n");
    let predicates = ["total > 10", "note is null", "id = 3"];
    assert_eq!(desk.counts("all", &predicates, &["--from", "sales"]), [3, 2, 2, 1]);
    assert_eq!(desk.counts("all/sales", &predicates, &[]), [3, 2, 2, 1]);
    assert_eq!(desk.counts("all/sales", &["true"], &["--from", "\"2023\""])[0], 2);
    assert_eq!(desk.counts("all", &["true"], &["--from", "t_jsonl"])[0], 2);
    assert_says(&desk.error("all", "true", &["--from", "mixed"], 3), &["other columns", "b.csv"]);
    desk.write("none/readme.md", "");
    assert_says(&desk.error("none", "true", &[], 3), &["no file of data"]);
}
