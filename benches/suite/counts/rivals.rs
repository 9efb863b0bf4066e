//! What one would do without headcount. Each rival gets an open connection, the server's default
//! settings, and so its parallel workers.

use std::time::Instant;

use serde_json::Value;

use super::results::{Answer, Results};
use super::sales::{Sales, conjunction, figures};
use crate::support::{Engine, Session, buffers_touched};

/// The normal quantile of a 95% interval.
const Z: f64 = 1.96;

/// A count, and its interval if it has one.
type Estimate = (f64, Option<(f64, f64)>);

/// Gives each request's number and figures to `answer`, which may leave a figure out.
fn race(
    sales: &Sales,
    requests: &[Vec<usize>],
    answer: impl Fn(&mut Session, usize, &[Vec<usize>]) -> Vec<Option<Estimate>>,
) -> Results {
    let before = bytes_so_far(sales);
    let (mut results, mut session) = (Results::default(), sales.db.session());
    for (number, request) in requests.iter().enumerate() {
        let figures = figures(request);
        let start = Instant::now();
        let estimates = answer(&mut session, number, &figures);
        results.times.push(start.elapsed());
        for (predicates, estimate) in figures.iter().zip(estimates) {
            let Some((count, interval)) = estimate else { continue };
            let truth = sales.truth(predicates);
            let holds = interval.map(|(low, high)| (low..=high).contains(&(truth as f64)));
            results.add(predicates.len(), Answer { truth, count, holds });
        }
    }
    drop(session);
    results.bytes = (bytes_so_far(sales) - before) as f64 / requests.len() as f64;
    results
}

fn bytes_so_far(sales: &Sales) -> u64 {
    if sales.db.engine() == Engine::Postgres {
        return buffers_touched(&mut sales.db.session());
    }
    // SQLite runs in this process.
    let account = std::fs::read_to_string("/proc/self/io").expect("this needs Linux's /proc");
    account.lines().find_map(|line| line.strip_prefix("rchar: ")?.parse().ok()).unwrap()
}

fn counts(session: &mut Session, figures: &[Vec<usize>], from: &str) -> Vec<f64> {
    let count = |figure: &Vec<usize>| format!("count(*) filter (where {})", conjunction(figure));
    let list = figures.iter().map(count).collect::<Vec<_>>().join(", ");
    let rows = session.rows(&format!("select {list} from {from}"));
    rows[0].iter().map(|count| count.parse().unwrap()).collect()
}

fn exact(count: f64) -> Option<Estimate> {
    Some((count, Some((count, count))))
}

pub fn explain(sales: &Sales, requests: &[Vec<usize>]) -> Results {
    race(sales, requests, |session, _, figures| {
        let estimate = |figure: &Vec<usize>| {
            let sql =
                format!("explain (format json) select from sales where {}", conjunction(figure));
            let plan: Value = serde_json::from_str(&session.text(&sql)).unwrap();
            Some((plan[0]["Plan"]["Plan Rows"].as_f64()?, None))
        };
        figures.iter().map(estimate).collect()
    })
}

/// A sample of as many `bytes` as headcount read for each request, with the textbook's interval
/// for a count (Wilson's), which takes rows to be independent.
pub fn tablesample(sales: &Sales, requests: &[Vec<usize>], bytes: &[u64]) -> Results {
    let table_bytes = sales.bytes() as f64;
    race(sales, requests, |session, number, figures| {
        let share = (bytes[number] as f64 / table_bytes).min(1.0);
        let from = format!("sales tablesample system ({}) repeatable ({number})", share * 100.0);
        let estimate = |hits: f64| {
            let (centre, reach) = (hits + Z * Z / 2.0, Z * (hits + Z * Z / 4.0).sqrt());
            Some((hits / share, Some(((centre - reach) / share, (centre + reach) / share))))
        };
        counts(session, figures, &from).into_iter().map(estimate).collect()
    })
}

/// A statement for each predicate and one for the joint. It leaves the pairs out.
pub fn count_each(sales: &Sales, requests: &[Vec<usize>]) -> Results {
    race(sales, requests, |session, _, figures| {
        let count = |figure: &Vec<usize>| {
            let sql = format!("select count(*) from sales where {}", conjunction(figure));
            if figure.len() == 2 { None } else { exact(session.count(&sql) as f64) }
        };
        figures.iter().map(count).collect()
    })
}

pub fn one_pass(sales: &Sales, requests: &[Vec<usize>]) -> Results {
    race(sales, requests, |session, _, figures| {
        counts(session, figures, "sales").into_iter().map(exact).collect()
    })
}
