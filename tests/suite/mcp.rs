//! `headcount mcp`, as an agent and an operator meet it.

mod ceilings;
mod privacy;
mod python;
mod survival;
mod tools;

use serde_json::{Value, json};

use crate::support::{Db, Engine, request, series};

/// 1,000 orders, and 100 customers.
fn shop(engine: Engine) -> Db {
    let setup = format!(
        "create table orders (id integer primary key, customer integer, status text, total integer);
         insert into orders select n, n % 100 + 1,
             case when n % 10 = 0 then null when n % 4 = 1 then 'open' else 'paid' end, n % 50
         from {};
         create index orders_by_customer on orders (customer);
         create table customers (id integer primary key, country text);
         insert into customers select n, case when n <= 30 then 'DE' else 'US' end from {};
         analyze;",
        series(1000),
        series(100),
    );
    Db::new(engine, &setup)
}

/// A call of which `total < 5` lets 100 orders through.
fn cheap_orders() -> Value {
    request("orders", &["total < 5"], json!({}))
}
