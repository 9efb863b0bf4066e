//! `--target`, `--by` and `--distinct`: how often they are right, and what they add to a run's time.
//!
//! `HEADCOUNT_ROWS=3` sets the table's size in millions of rows.

use std::time::Instant;

use serde_json::Value;

use crate::counts::millions;
use crate::counts::results::percentile;
use crate::counts::sales::{PREDICATES, Sales, Shape, conjunction};
use crate::support::{Engine, Figure, Outcome, Session, items, process, q_error, wheres};

const REQUESTS: usize = 60;
const TARGETS: [i64; 4] = [500, 5_000, 50_000, 200];
const COLUMNS: [&str; 4] = ["region", "channel", "store", "product"];
/// How many values a change may add to a list.
const MOST_ADDED: usize = 20;
/// Each time is the least of this many runs.
const TIMINGS: usize = 3;

#[derive(Default)]
struct Score {
    /// Whether each figure was within 2×, and whether each interval held.
    close: Vec<bool>,
    held: Vec<bool>,
    /// Each run's time over that of the same request without the option.
    times: Vec<f64>,
}

pub fn run() {
    let rows = millions("HEADCOUNT_ROWS").map_or(10_000_000, |sizes| sizes[0]);
    println!("{REQUESTS} requests on {} million rows.\n", rows as f64 / 1e6);
    println!(
        "| Engine | Option | Figures | Within 2× | Intervals that hold | Time, median | Time, p90 |"
    );
    println!("|{}", " --- |".repeat(7));
    for engine in Engine::ALL {
        let sales = Sales::new(engine, rows, Shape::Plain);
        let [mut target, mut by, mut distinct] = <[Score; 3]>::default();
        let mut session = sales.db.session();
        for (seed, request) in sales.requests(REQUESTS).iter().enumerate() {
            let (_, plain) = measure(&sales, request, seed, &[]);
            let ask = |score: &mut Score, option: [&str; 2]| {
                let (report, seconds) = measure(&sales, request, seed, &option);
                score.times.push(seconds / plain);
                report
            };
            let is_far = |rows: &i64| q_error(*rows as f64, sales.truth(request)) > 2.0;
            let wanted = TARGETS.into_iter().cycle().skip(seed).find(is_far).unwrap();
            let report = ask(&mut target, ["--target", &wanted.to_string()]);
            judge_target(&mut session, request, wanted, &report, &mut target);

            let column = COLUMNS[seed % COLUMNS.len()];
            let sql = format!(
                "select {column}, count(*) from sales where {} group by 1",
                conjunction(request)
            );
            let truth = numbers(&mut session, &sql);
            judge_breakdown(&truth, &ask(&mut by, ["--by", column]), &mut by);
            let figure = Figure::of(&ask(&mut distinct, ["--distinct", column])["distinct"]);
            distinct.close.push(figure.is_within_a_bit_of(truth.len() as i64));
            distinct.held.push(figure.holds(truth.len() as i64));
        }
        for (option, score) in [("--target", target), ("--by", by), ("--distinct", distinct)] {
            let share =
                |all: &[bool]| all.iter().filter(|it| **it).count() * 100 / all.len().max(1);
            let [median, most] = [0.5, 0.9].map(|at| percentile(score.times.iter().copied(), at));
            let (figures, close, held) =
                (score.close.len(), share(&score.close), share(&score.held));
            println!(
                "| {} | `{option}` | {figures} | {close}% | {held}% | {median:.2}× | {most:.2}× |",
                engine.name()
            );
        }
    }
}

fn measure(sales: &Sales, request: &[usize], seed: usize, more: &[&str]) -> (Value, f64) {
    let predicates: Vec<_> = request.iter().map(|&at| PREDICATES[at]).collect();
    let (url, seed) = (sales.db.url(), seed.to_string());
    let common = ["measure", "--json", "--db", &url, "--from", "sales", "--seed", &seed];
    let args = [&common[..], &wheres(&predicates), more].concat();
    let timed = (0..TIMINGS).map(|_| {
        let start = Instant::now();
        let outcome = Outcome::of(process().args(&args)).success();
        (outcome, start.elapsed().as_secs_f64())
    });
    let (outcome, seconds) = timed.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    (outcome.json(), seconds)
}

fn numbers(session: &mut Session, sql: &str) -> Vec<Vec<i64>> {
    let parse = |row: &Vec<String>| row.iter().map(|cell| cell.parse().unwrap()).collect();
    session.rows(sql).iter().map(parse).collect()
}

/// A value counts towards "within 2×" if it has a twentieth of the survivors.
fn judge_breakdown(truth: &[Vec<i64>], report: &Value, score: &mut Score) {
    let all: i64 = truth.iter().map(|row| row[1]).sum();
    let mut rest = all;
    let listed = items(&report["breakdown"]);
    for row in truth {
        let figure = listed.iter().find(|one| one["value"] == row[0]).map(Figure::of);
        score.held.extend(figure.as_ref().map(|figure| figure.holds(row[1])));
        rest -= figure.as_ref().map_or(0, |_| row[1]);
        if row[1] * 20 >= all {
            score.close.push(figure.is_some_and(|figure| figure.is_within_a_bit_of(row[1])));
        }
    }
    score.held.push(Figure::of(&report["breakdown_rest"]).holds(rest));
}

/// A request counts if its first proposal lands, or if a search of the true counts finds a change
/// that would have.
fn judge_target(
    session: &mut Session,
    request: &[usize],
    target: i64,
    report: &Value,
    score: &mut Score,
) {
    let others = |at: usize| conjunction(&[&request[..at], &request[at + 1..]].concat());
    let mut has_landed = false;
    if let Some(first) = items(&report["adjustments"]).first() {
        let others = others(first["constraint"].as_u64().unwrap() as usize);
        let own = first["where"].as_str().unwrap_or("1 = 1");
        let truth =
            session.count(&format!("select count(*) from sales where {others} and ({own})"));
        score.held.push(Figure::of(&first["joint"]).holds(truth));
        has_landed = truth > 0 && q_error(truth as f64, target) <= 2.0;
    }
    if has_landed
        || (0..request.len())
            .any(|at| can_land(session, PREDICATES[request[at]], &others(at), target))
    {
        score.close.push(has_landed);
    }
}

/// Whether dropping a predicate, moving one of its ends or editing its list comes within 2×.
fn can_land(session: &mut Session, predicate: &str, others: &str, target: i64) -> bool {
    let is_near = |rows: i64| rows > 0 && q_error(rows as f64, target) <= 2.0;
    if is_near(session.count(&format!("select count(*) from sales where {others}"))) {
        return true;
    }
    let operators = [" between ", " in ", " <> ", " = ", " >", " <"];
    let split = operators.into_iter().find_map(|it| Some((predicate.split_once(it)?.0, it.trim())));
    let Some((subject, operator)) = split else { return false };
    let values = numbers(
        session,
        &format!(
            "select {subject}, count(*), max(case when {predicate} then 1 else 0 end) from sales
         where {others} and {subject} is not null group by 1 order by 1"
        ),
    );
    let sum = |part: &[Vec<i64>]| part.iter().map(|row| row[1]).sum::<i64>();
    let passing = || (0..values.len()).filter(|at| values[*at][2] == 1);
    let (first, last) = (passing().min().unwrap(), passing().max().unwrap());
    let by_low = (0..=last).any(|low| is_near(sum(&values[low..=last])));
    let by_high = (first..values.len()).any(|high| is_near(sum(&values[first..=high])));
    match operator {
        ">" => by_low,
        "<" => by_high,
        "between" => by_low || by_high,
        _ => {
            let mut rows: i64 = passing().map(|at| values[at][1]).sum();
            let is_up = rows < target;
            let movable = values.iter().filter(|row| (row[2] == 0) == is_up);
            let mut changes: Vec<_> =
                movable.map(|row| if is_up { row[1] } else { -row[1] }).collect();
            changes.sort_by_key(|change| -change.abs());
            let mut moved = 0;
            for change in changes {
                let is_too_far = !is_near(rows + change) && (rows + change > target) == is_up;
                if !is_too_far && moved < MOST_ADDED && !is_near(rows) {
                    (rows, moved) = (rows + change, moved + 1);
                }
            }
            is_near(rows)
        }
    }
}
