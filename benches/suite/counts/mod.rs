//! Accuracy, coverage, bytes, time and memory, beside the other ways to count.
//!
//! `HEADCOUNT_ROWS=0.5,5` sets the sizes in millions of rows, and `HEADCOUNT_SQLITE_ROWS` those on
//! SQLite. The other shapes of table grow with the first size.

mod ours;
pub mod results;
mod rivals;
pub mod sales;
pub mod warehouse;

use self::results::{MIB, Results, percentile};
use self::sales::{Sales, Shape};
use crate::support::Engine;

const REQUESTS: usize = 60;
/// An exact pass takes about as long whatever it counts, so it gets only the first few.
const EXACT_REQUESTS: usize = 5;
/// The runs of 5 and of 20 predicates.
const WIDTH_RUNS: usize = 9;

pub fn run() {
    let postgres = millions("HEADCOUNT_ROWS").unwrap_or(vec![1_000_000, 10_000_000, 100_000_000]);
    let sqlite =
        millions("HEADCOUNT_SQLITE_ROWS").unwrap_or(postgres.iter().copied().take(2).collect());
    if cfg!(debug_assertions) {
        println!("This build is not optimised, so SQLite's exact counts are unfairly slow.\n");
    }
    println!("{REQUESTS} requests of 3 to 5 predicates, with the table in the system's cache.\n");
    heading(&format!("Table | Method | {}", Results::HEADINGS));
    let mut costs = Vec::new();
    for (engine, sizes) in [(Engine::Postgres, &postgres), (Engine::Sqlite, &sqlite)] {
        let mut previous = None;
        for &rows in sizes {
            costs.push(compare(&Sales::new(engine, rows, Shape::Plain), &mut previous));
        }
    }

    heading(
        "Table | Faster than one pass | Time, bytes against the size before | 5 predicates | \
         20 predicates | Most read | `bytes_read` is off by at most | Memory",
    );
    println!("{}", costs.join("\n"));

    heading(&format!("Table | Shape | {}", Results::HEADINGS));
    for engine in Engine::ALL {
        shapes(engine, postgres[0]);
    }
}

/// The sizes that a variable gives.
pub fn millions(variable: &str) -> Option<Vec<u64>> {
    let rows = |text: &str| (text.trim().parse::<f64>().expect("sizes are numbers") * 1e6) as u64;
    Some(std::env::var(variable).ok()?.split(',').map(rows).collect())
}

fn heading(cells: &str) {
    println!("\n| {cells} |\n|{}", " --- |".repeat(cells.split('|').count()));
}

fn name(sales: &Sales) -> String {
    let (rows, size) = (sales.rows as f64 / 1e6, sales.bytes() as f64 / MIB);
    format!("{}, {rows}M rows, {size:.0} MiB", sales.db.engine().name())
}

/// Prints a line for each method, and returns headcount's line in the table of costs.
fn compare(sales: &Sales, previous: &mut Option<(f64, f64)>) -> String {
    let (name, requests) = (name(sales), sales.requests(REQUESTS));
    let show =
        |method: &str, results: &Results| println!("| {name} | {method} | {} |", results.cells());
    let ours = ours::run(sales, &requests, &[]);
    show("headcount", &ours.results);
    if sales.db.engine() == Engine::Postgres {
        show("`EXPLAIN`", &rivals::explain(sales, &requests));
        show("`TABLESAMPLE`, same bytes", &rivals::tablesample(sales, &requests, &ours.bytes));
    }
    let few = &requests[..EXACT_REQUESTS];
    show("A count for each predicate", &rivals::count_each(sales, few));
    let pass = rivals::one_pass(sales, few);
    show("One exact pass", &pass);

    let (seconds, bytes) = (ours.results.seconds(), ours.results.bytes);
    let growth = previous.replace((seconds, bytes));
    let growth =
        growth.map(|before| format!("{:.2}×, {:.2}×", seconds / before.0, bytes / before.1));
    let [five, twenty] = [5, 20].map(|width| {
        let request: Vec<_> = (0..width).collect();
        let times = (0..WIDTH_RUNS).map(|seed| ours::time(sales, &request, seed, &[]));
        percentile(times.map(|time| time.as_secs_f64() * 1e3), 0.5)
    });
    format!(
        "| {name} | {:.1}× | {} | {five:.0} ms | {twenty:.0} ms, {:.1}× | {:.1} MiB | {:.1}% | {:.0} MiB |",
        pass.seconds() / seconds,
        growth.as_deref().unwrap_or("-"),
        twenty / five,
        ours.bytes.iter().copied().max().unwrap_or(0) as f64 / MIB,
        ours.misreported * 100.0,
        ours.memory as f64 / MIB,
    )
}

fn shapes(engine: Engine, base_rows: u64) {
    let rows_in_20_mib = if engine == Engine::Postgres { 473_000 } else { 940_000 };
    for (label, shape, rows, more) in [
        ("Ordered by region and store", Shape::Ordered, base_rows * 3, &[][..]),
        ("Wide rows", Shape::Wide, base_rows / 4, &[]),
        ("Each request asks for a pocket", Shape::Pocket, base_rows * 3, &[]),
        ("`--max-read 2MiB`", Shape::Plain, rows_in_20_mib, &["--max-read", "2MiB"]),
    ] {
        let sales = Sales::new(engine, rows, shape);
        let ours = ours::run(&sales, &sales.requests(REQUESTS), more);
        println!("| {} | {label} | {} |", name(&sales), ours.results.cells());
    }
}
