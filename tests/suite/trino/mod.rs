//! Trino. All but `protocol` need `scripts/trino install`, and start a coordinator and a worker.

mod audits;
mod cases;
mod commands;
mod endings;
mod ladder;
mod logins;
mod mock;
mod protocol;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, RwLockReadGuard};

use crate::support::{Cluster, Db};

/// A new schema, and a hold on the cluster that keeps other tests from breaking it.
#[track_caller]
fn schema(setup: &str) -> (Db, RwLockReadGuard<'static, ()>) {
    let hold = Cluster::shared().share();
    (unheld_schema(setup), hold)
}

/// `$schema` in the set-up stands for its name.
#[track_caller]
fn unheld_schema(setup: &str) -> Db {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let name = format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
    Db::on_trino(&name, &setup.replace("$schema", &name))
}

/// A FROM item whose column `n` runs from 1 to `rows`.
fn series(rows: u64) -> String {
    let thousands = rows / 1000;
    format!(
        "(select cast(high * 1000 + low as integer) as n from unnest(sequence(0, {thousands})) h(high), \
         unnest(sequence(1, 1000)) l(low) where high * 1000 + low <= {rows}) series"
    )
}

/// The rows of the lake: `part` is 0 to 59, and the later parts have many more rows.
fn events() -> String {
    format!(
        "select n, n % 10 as d, md5(to_big_endian_64(n)) as pad, \
         cast(floor(sqrt((n - 1) / 200000e0) * 60) as integer) as part from {}",
        series(200_000)
    )
}

/// An Iceberg table of about 4 MiB in 60 files, which no test changes.
fn lake() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| {
        let sql =
            format!("create table events with (partitioning = array['part']) as {}", events());
        format!("{}.events", unheld_schema(&sql).name())
    });
    &NAME
}
