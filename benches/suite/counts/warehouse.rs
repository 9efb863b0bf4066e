//! The sales as Iceberg tables on Trino, with a budget of a tenth of what an exact pass reads.

use std::time::{Duration, Instant};

use super::results::{Answer, MIB, Results, percentile};
use super::sales::{PREDICATES, Sales, Shape, conjunction, rows_from};
use crate::support::{Cluster, Db, Outcome, physical_bytes, process, wheres};

const ROWS: u64 = 10_000_000;
const REQUESTS: usize = 60;
/// For the two tables that differ in size.
const FEWER_REQUESTS: usize = 20;
/// An exact pass is timed on this many.
const RIVALS: usize = 3;
/// Makes files of about 10,000 rows, which are small enough to be read whole.
const WRITING: &str = "iceberg.target_max_file_size=400kB";

pub fn run() {
    let [sales, tenth] = [("sales", ROWS), ("tenth", ROWS / 10)].map(|(schema, rows)| {
        Sales::on(Db::on_trino(schema, ""), rows, Shape::Plain, |db| fill(db, rows))
    });
    partition(&sales.db);
    println!("| Table | Budget | {} | Most read | Exact pass | Faster |", Results::HEADINGS);
    println!("|{}", " --- |".repeat(10));
    let is_on_a_partition =
        |at: &usize| ["day", "region"].iter().any(|key| PREDICATES[*at].starts_with(key));
    let mut filtered = sales.requests(4 * REQUESTS);
    filtered.retain(|request| request.iter().any(is_on_a_partition));
    filtered.truncate(REQUESTS);
    let (all, fewer) = (sales.requests(REQUESTS), tenth.requests(FEWER_REQUESTS));
    let bytes = |table: &str| {
        sales.db.count(&format!("select sum(file_size_in_bytes) from \"{table}$files\"")) as u64
    };
    Trial { sales: &sales, table: "sales", budget: bytes("sales") / 10 }.show(&all);
    let budget = bytes("partitioned") / 10;
    Trial { sales: &sales, table: "partitioned", budget }.show(&filtered);
    for one in [&tenth, &sales] {
        Trial { sales: one, table: "sales", budget: bytes("sales") / 20 }.show(&fewer);
    }
}

/// A table that a running cluster already has is kept.
fn fill(db: &Db, rows: u64) {
    let numbers = format!(
        "(select high * 10000 + low as n from unnest(sequence(0, {})) h(high), \
         unnest(sequence(1, 10000)) l(low)) numbers",
        rows / 10_000 - 1
    );
    let rows = rows_from(numbers, rows, Shape::Plain, ("", ", md5(to_big_endian_64(n))"));
    let columns = "customer, day, region, store, product, channel, refund, receipt";
    let sql = format!("create table if not exists sales({columns}) as {rows}");
    Cluster::shared().query_with(db.name(), WRITING, &sql).unwrap();
}

/// One file for each of 500 partitions. It is written in fifths, to fit the server's memory.
fn partition(db: &Db) {
    db.execute(
        "create table if not exists partitioned \
         with (partitioning = array['truncate(day, 40)', 'region']) as table sales with no data",
    );
    for fifth in db.count("select count(*) from partitioned") * 5 / ROWS as i64..5 {
        let days = format!("day >= {} and day < {}", fifth * 200, fifth * 200 + 200);
        db.execute(&format!("insert into partitioned select * from sales where {days}"));
    }
}

struct Trial<'a> {
    sales: &'a Sales,
    table: &'a str,
    budget: u64,
}

impl Trial<'_> {
    fn show(&self, requests: &[Vec<usize>]) {
        let (mut results, mut most, mut ratios, mut passes) =
            (Results::default(), 0_u64, Vec::new(), Vec::new());
        for (seed, request) in requests.iter().enumerate() {
            let (time, bytes) = self.ask(request, seed, &mut results);
            results.times.push(time);
            results.bytes += bytes as f64 / requests.len() as f64;
            most = most.max(bytes);
            if seed < RIVALS {
                passes.push(self.exact_pass(request).as_secs_f64());
                ratios.push((passes[seed] / time.as_secs_f64()).ln());
            }
        }
        let size =
            format!("select count(*), sum(file_size_in_bytes) from \"{}$files\"", self.table);
        let size = self.sales.db.session().rows(&size).remove(0);
        println!(
            "| {}, {}M rows, {} files, {:.0} MiB | {:.1} MiB | {} | {:.0}% | {:.1} s | {:.1}× |",
            self.table,
            self.sales.rows / 1_000_000,
            size[0],
            size[1].parse::<f64>().unwrap() / MIB,
            self.budget as f64 / MIB,
            results.cells(),
            100.0 * most as f64 / self.budget as f64,
            percentile(passes.into_iter(), 0.5),
            (ratios.iter().sum::<f64>() / ratios.len() as f64).exp(),
        );
    }

    fn ask(&self, request: &[usize], seed: usize, results: &mut Results) -> (Duration, u64) {
        let predicates: Vec<_> = request.iter().map(|&at| PREDICATES[at]).collect();
        let (url, seed, budget) =
            (self.sales.db.url(), seed.to_string(), format!("{}B", self.budget));
        let flags = [
            "measure",
            "--json",
            "--db",
            &url,
            "--from",
            self.table,
            "--seed",
            &seed,
            "--max-read",
            &budget,
        ];
        let args = [&flags[..], &wheres(&predicates)].concat();
        let ((outcome, time), queries) = Cluster::shared().watch(self.sales.db.name(), || {
            let start = Instant::now();
            (Outcome::of(process().args(args)), start.elapsed())
        });
        let report = outcome.success().json();
        for (predicates, figure) in super::ours::figures_of(request, &report) {
            let truth = self.sales.truth(&predicates);
            assert!(!figure.is_measured() || figure.count == truth, "an overclaim: {request:?}");
            let answer =
                Answer { truth, count: figure.count as f64, holds: Some(figure.holds(truth)) };
            results.add(predicates.len(), answer);
        }
        (time, physical_bytes(&queries))
    }

    /// One statement that takes every count.
    fn exact_pass(&self, request: &[usize]) -> Duration {
        let counts = super::sales::figures(request).into_iter();
        let counts: Vec<_> =
            counts.map(|figure| format!("count_if({})", conjunction(&figure))).collect();
        let start = Instant::now();
        self.sales.db.execute(&format!(
            "select count(*), {} from {}",
            counts.join(", "),
            self.table
        ));
        start.elapsed()
    }
}
