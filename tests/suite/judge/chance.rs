//! Seeded simulations: draws are fair, and a judged rate's interval holds.

use std::time::Duration;

use headcount::{Constraint, Database, Judgments, Options, Rate, Request, Sampling, Strategy};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const ROWS: u64 = 30_000;
/// An eighth of [`ordered`], or less.
const TIGHT: u64 = 512 << 10;
const PARTS: usize = 5;
/// A fair draw strays further than this many standard errors once in several thousand times.
const STRAY: f64 = 4.0;

/// A table stored in the order of `n`, made to fool a careless draw: its first third has wide rows
/// and so few to a page, and its last third has gaps between its keys.
pub(super) fn ordered(engine: Engine) -> Db {
    let (wide, third) = ("x".repeat(350), ROWS / 3);
    let setup = format!(
        "create table t (id integer primary key, n integer, flag integer, padding text);
         insert into t
         select case when n > 2 * {third} then 7 * n else n end, n,
                case when n % 300 = 0 or n between 25001 and 25100 then 1 else 0 end,
                case when n <= {third} then '{wide}' else '' end
         from {};
         create index t_by_flag on t (flag);
         analyze",
        series(ROWS)
    );
    Db::new(engine, &setup)
}

fn request(predicate: &str) -> Request {
    let mut request = Request::default();
    request.from = Some("t".to_owned());
    request.constraints =
        vec![Constraint::verified(predicate), Constraint::inferred("good", Rate::Share(0.5))];
    request
}

fn options(seed: u64, max_read: u64) -> Options {
    let mut options = Options::default();
    (options.seed, options.max_read) = (seed, max_read);
    options.timeout = Some(Duration::from_secs(120));
    options
}

async fn draw(
    database: &mut Database,
    request: &Request,
    rows: usize,
    options: &Options,
) -> Vec<Row> {
    let mut sampling = Sampling::default();
    (sampling.rows, sampling.columns) = (Some(rows), vec!["n".to_owned()]);
    json_lines(&database.sample(request, &sampling, options).await.unwrap().to_json_lines())
}

fn n(row: &Row) -> u64 {
    row["n"].as_u64().unwrap()
}

/// Holds each fifth of the table's share of the drawn rows against its share of the survivors.
async fn assert_fair(db: &Db, predicate: &str, rows: usize, max_read: u64, seeds: u64) {
    let mut database = Database::connect(&db.url()).await.unwrap();
    let mut draws = Vec::new();
    for seed in 0..seeds {
        let drawn = draw(&mut database, &request(predicate), rows, &options(seed, max_read)).await;
        draws.push(drawn.iter().map(n).collect::<Vec<_>>());
    }
    let all = draws.iter().map(Vec::len).sum::<usize>() as f64;
    let count =
        |also: &str| db.count(&format!("select count(*) from t where ({predicate}) {also}"));
    let size = ROWS / PARTS as u64;
    for part in (0..ROWS).step_by(size as usize).map(|start| start + 1..=start + size) {
        let within = format!("and n between {} and {}", part.start(), part.end());
        let expected = count(&within) as f64 / count("") as f64;
        // Rows of one draw may share pages, so the error is taken between draws.
        let excess = draws.iter().map(|draw| {
            draw.iter().filter(|n| part.contains(n)).count() as f64 - expected * draw.len() as f64
        });
        let gap = excess.clone().sum::<f64>() / all;
        let error = excess.map(|excess| excess * excess).sum::<f64>().sqrt() / all;
        let case =
            format!("{:?}, {predicate}, rows {part:?}: {expected} {gap:+} ± {error}", db.engine());
        assert!(error < 0.03, "too few rows to tell: {case}");
        assert!(gap.abs() <= STRAY * error, "unfair: {case}");
    }
}

#[tokio::test]
async fn a_draw_is_fair_on_an_ordered_table() {
    for db in Engine::ALL.map(ordered) {
        assert_fair(&db, "n > 0", 100, 32 << 20, 25).await;
        assert_fair(&db, "n > 0", 100, TIGHT, 100).await;
    }
}

#[tokio::test]
async fn a_draw_is_fair_for_rare_survivors() {
    // They are twice as common in the second half of the table.
    let unindexed = "n % 200 = 0 or (n > 15000 and n % 200 = 100)";
    for db in Engine::ALL.map(ordered) {
        assert_fair(&db, unindexed, 40, 32 << 20, 25).await;
        assert_fair(&db, unindexed, 10, TIGHT, 150).await;
        // Half of these lie side by side, on a page or two, and the budget reaches their index.
        assert_fair(&db, "flag = 1", 20, 6 * TIGHT, 50).await;
    }
}

#[tokio::test]
async fn the_interval_holds_for_a_noisy_judge_and_rows_that_resemble_their_neighbours() {
    const TRIALS: u64 = 150;
    const FLIP: f64 = 0.1;
    // Two standard errors below 95% of the trials.
    const LEAST_HELD: u64 = 138;
    let is_good = |n: u64| (n - 1) / 500 % 10 < 3;
    let truth = 0.3 * (1.0 - FLIP) + 0.7 * FLIP;
    let request = request("n % 2 = 0");
    for db in Engine::ALL.map(ordered) {
        let mut database = Database::connect(&db.url()).await.unwrap();
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let (mut held, mut width, mut square_error) = (0, 0.0, 0.0);
        for seed in 0..TRIALS {
            let mut options = options(seed, TIGHT);
            let mut rows = draw(&mut database, &request, 100, &options).await;
            for row in &mut rows {
                row["label"] = (is_good(n(row)) != random.random_bool(FLIP)).into();
            }
            let labels = Judgments::parse(&as_json_lines(&rows), None).unwrap();
            options.strategy = Strategy::Planner;
            let sampling = Sampling::default();
            let report = database.measure_with_judgments(&request, &labels, &sampling, &options);
            let judged = report.await.unwrap().constraints.remove(1).judged.unwrap();
            held += u64::from((judged.rate_low..=judged.rate_high).contains(&truth));
            width += (judged.rate_high - judged.rate_low) / TRIALS as f64;
            square_error += (judged.rate - truth).powi(2) / TRIALS as f64;
        }
        // An interval that knew the true error would be this wide. 0 to 1 would hold too.
        let needed = 2.0 * 1.96 * square_error.sqrt();
        let outcome = format!("{held} of {TRIALS} held, {width:.2} wide for {needed:.2}");
        println!("{:?}: {outcome}", db.engine());
        assert!(held >= LEAST_HELD && width < 1.5 * needed, "{:?}: {outcome}", db.engine());
    }
}
