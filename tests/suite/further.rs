//! The questions that follow a count, each held against the engine's own answer.

mod advice;
mod breakdown;
mod describe;
mod distinct;
mod nearest;
mod privacy;
mod target;

use serde_json::Value;

use crate::support::{Db, Engine, series, wheres};

/// Far less than `large` takes, so that it is sampled.
const TIGHT: [&str; 2] = ["--max-read", "3MiB"];

/// Orders in the order of their days, 50 to a day, and 2,000 customers in four tiers. The countries
/// are skewed, and NULL in one order of 16.
fn shop(engine: Engine, orders: u64) -> Db {
    let (day, real) = match engine {
        Engine::Postgres => ("date '2020-01-01' + n / 50", "numeric(8, 2)"),
        Engine::Sqlite => ("date('2020-01-01', '+' || (n / 50) || ' days')", "real"),
    };
    let setup = format!(
        "create table orders (id integer primary key, customer integer not null, country text,
             store integer, total {real}, placed date, pad text);
         insert into orders
         select n, x % 2000 + 1,
             case when y % 16 < 8 then 'US' when y % 16 < 12 then 'DE' when y % 16 < 14 then 'FR'
                 when y % 16 < 15 then 'O''Z' end,
             (y / 16 % 100) * (y / 16 % 100) / 200, (x / 7 % 50000) / 100.0, {day}, '{pad}'
         from (select n, x, (x * x + n) % 2147483587 as y from (
             select n, (w * w + n) % 2147483629 as x from (
                 select n, n * 2654435761 % 2147483647 as w from {rows}) a) b) c;
         create table customers (id integer primary key, tier text, name text);
         insert into customers
         select n, case when n % 10 < 6 then 'basic' when n % 10 < 9 then 'plus' else 'gold' end,
             'Customer ' || n
         from {customers};
         analyze;",
        pad = "x".repeat(60),
        rows = series(orders),
        customers = series(2000),
    );
    Db::new(engine, &setup)
}

fn small(engine: Engine) -> Db {
    shop(engine, 4000)
}

/// About 12 MiB.
fn large(engine: Engine) -> Db {
    shop(engine, 100_000)
}

const JOINED: &str =
    "(select o.*, c.tier from orders o join customers c on c.id = o.customer) as sold";

#[track_caller]
fn ask(db: &Db, from: &str, predicates: &[&str], more: &[&str]) -> Value {
    db.measure(&[&["--from", from], &wheres(predicates)[..], more].concat())
}

fn all_of(predicates: &[&str]) -> String {
    predicates.iter().fold("1 = 1".to_owned(), |all, one| format!("{all} and ({one})"))
}
