//! headcount, as a whole process.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::results::{Answer, Results};
use super::sales::{PREDICATES, Sales, figures};
use crate::support::{
    Figure, Outcome, assert_coherent, items, members, metered, peak_memory, process, wheres,
};

pub struct Ours {
    pub results: Results,
    /// What each request read, as counted from outside.
    pub bytes: Vec<u64>,
    /// The furthest that a reported `bytes_read` was from that, as a share of it.
    pub misreported: f64,
    pub memory: u64,
}

fn arguments(sales: &Sales, request: &[usize], seed: usize, more: &[&str]) -> Vec<String> {
    let predicates: Vec<_> = request.iter().map(|&at| PREDICATES[at]).collect();
    let (url, seed) = (sales.db.url(), seed.to_string());
    let common = ["measure", "--json", "--db", &url, "--from", "sales", "--seed", &seed];
    [&common[..], &wheres(&predicates), more].concat().into_iter().map(str::to_owned).collect()
}

pub fn time(sales: &Sales, request: &[usize], seed: usize, more: &[&str]) -> Duration {
    let args = arguments(sales, request, seed, more);
    let start = Instant::now();
    Outcome::of(process().args(args)).success();
    start.elapsed()
}

/// A report's singles, pairs and joint, each with its predicates.
pub fn figures_of(request: &[usize], report: &Value) -> Vec<(Vec<usize>, Figure)> {
    let mut pairs: Vec<_> = items(&report["pairs"]).iter().collect();
    pairs.sort_by_key(|pair| members(pair));
    let given = items(&report["constraints"]).iter().chain(pairs).chain([&report["joint"]]);
    figures(request).into_iter().zip(given.map(Figure::of)).collect()
}

/// Each request has a seed of its own, so that one lucky sample doesn't answer them all.
pub fn run(sales: &Sales, requests: &[Vec<usize>], more: &[&str]) -> Ours {
    let mut ours = Ours { results: Results::default(), bytes: vec![], misreported: 0.0, memory: 0 };
    let mut meter = sales.db.session();
    for (seed, request) in requests.iter().enumerate() {
        let args = arguments(sales, request, seed, more);
        let args: Vec<_> = args.iter().map(String::as_str).collect();
        let (outcome, bytes) = metered(&mut meter, &args);
        let report = outcome.success().json();
        assert_coherent(&report);
        let reported = report["cost"]["bytes_read"].as_f64().unwrap();
        ours.misreported = ours.misreported.max((reported / bytes as f64 - 1.0).abs());
        ours.bytes.push(bytes);
        ours.results.times.push(time(sales, request, seed, more));
        ours.memory = ours.memory.max(peak_memory(&args).1);

        for (predicates, figure) in figures_of(request, &report) {
            let truth = sales.truth(&predicates);
            assert!(!figure.is_measured() || figure.count == truth, "an overclaim: {args:?}");
            let answer =
                Answer { truth, count: figure.count as f64, holds: Some(figure.holds(truth)) };
            ours.results.add(predicates.len(), answer);
        }
    }
    ours.results.bytes = ours.bytes.iter().sum::<u64>() as f64 / requests.len() as f64;
    ours
}
