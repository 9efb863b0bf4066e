//! What one connection keeps of the catalog from run to run.

use serde_json::json;

use crate::support::{Agent, Db, Folder, Server};

#[test]
fn the_catalog_is_kept_until_a_transaction_ends() {
    // On the shared server, other tests' transactions end all the time.
    let server = Server::start(Folder::new(), "log_statement = all");
    let db = Db::on(&server, "create table t as select 1 as n");
    let mut agent = Agent::start(&db.url(), &[]);
    let mut describe = || agent.call("describe", json!({"table": "t"})).to_string();
    let lookups = || server.log().matches("WITH RECURSIVE heirs").count();

    assert_eq!(describe(), describe());
    assert_eq!(lookups(), 1);
    db.execute("alter table t add column added int");
    assert!(describe().contains("added"));
    assert_eq!(lookups(), 2);
}
