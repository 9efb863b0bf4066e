//! Plans and catalogs in the shapes that extensions give them, none of which may prove anything.

use serde_json::{Value, json};

use super::bound::Premises;
use super::plan::Node;
use super::plan_cost::PlanCost;
use super::read_bound::ReadBound;
use super::stored::{Store, Stored};

const PAGE: u64 = 8192;

/// Each table's name, its pages, and whether it is a heap.
fn store(tables: &[(&str, u64, bool)]) -> Store {
    let mut store = Store::default();
    for (oid, (name, pages, heap)) in tables.iter().enumerate() {
        let table =
            json!({"oid": oid, "schema": "s", "name": name, "bytes": pages * PAGE, "heap": heap});
        let table: Stored = serde_json::from_value(table).unwrap();
        store.tables.insert(table.name(), table);
    }
    store
}

fn node(kind: &str, table: Option<&str>, children: &[Value]) -> Value {
    json!({"Node Type": kind, "Schema": table.map(|_| "s"), "Relation Name": table, "Alias": table,
           "Parent Relationship": "Member", "Plan Rows": 1000, "Plans": children})
}

/// Whether its rows are known to lie on its tables' pages, its price, and its bound.
fn judge(plan: Value, store: &Store) -> (bool, f64, f64) {
    let plan: Node = serde_json::from_value(plan).unwrap();
    let cost = PlanCost { store, page_bytes: PAGE as f64, with_unplanned: false };
    let bound = ReadBound::new(&plan, store, PAGE, Premises::default()).of_plan();
    (store.knows_rows_of(&plan), cost.bytes(&plan), bound.unstoppable())
}

const NOTHING_PROVEN: (bool, f64, f64) = (false, f64::INFINITY, f64::INFINITY);

#[test]
fn a_distributed_table_is_not_the_empty_shell_that_stands_for_it() {
    let mut plan = node("Custom Scan", None, &[]);
    plan["Custom Plan Provider"] = json!("Citus Adaptive");
    let remote = node("Seq Scan", Some("events_102008"), &[]);
    plan["Distributed Query"] =
        json!({"Job": {"Task Count": 32, "Tasks": [{"Remote Plan": [[{"Plan": remote}]]}]}});
    assert_eq!(judge(plan, &store(&[("events", 0, true)])), NOTHING_PROVEN);
}

#[test]
fn one_compressed_chunk_leaves_nothing_proven_of_a_hypertable() {
    let store = store(&[("chunk_1", 0, true), ("compressed_1", 3, true), ("chunk_2", 50, true)]);
    let plain = node("Seq Scan", Some("chunk_2"), &[]);
    let compressed =
        node("Custom Scan", Some("chunk_1"), &[node("Seq Scan", Some("compressed_1"), &[])]);
    assert_eq!(judge(node("Append", None, &[compressed, plain.clone()]), &store), NOTHING_PROVEN);
    let bytes = (50 * PAGE) as f64;
    assert_eq!(judge(node("Append", None, &[plain]), &store), (true, bytes, bytes));
}

#[test]
fn a_plain_scan_of_another_access_method_proves_nothing() {
    let store = store(&[("columnar", 2, false)]);
    assert_eq!(judge(node("Seq Scan", Some("columnar"), &[]), &store), NOTHING_PROVEN);
}

#[test]
fn an_unknown_node_in_a_subquery_has_no_price() {
    let mut subquery = node("A Node Of The Future", None, &[]);
    subquery["Parent Relationship"] = json!("InitPlan");
    let judged = judge(node("Seq Scan", Some("t"), &[subquery]), &store(&[("t", 5, true)]));
    assert_eq!(judged, (true, f64::INFINITY, f64::INFINITY));
}
