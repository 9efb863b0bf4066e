//! Random databases, requests and budgets, with each answer checked by a second route: figures
//! against the engine's plain `count(*)`, and bytes against what the engine or the kernel counted.
//!
//! `HEADCOUNT_RUNS=5000 cargo test --test suite differential -- --nocapture` is the long form.
//! Each database has a seed, and `HEADCOUNT_SEED` gives the first.

mod dice;
mod request;
mod schema;

use std::collections::HashMap;

use serde_json::Value;

use self::dice::Dice;
use self::request::{AMPLE, Question, Request};
use crate::support::{Db, Engine, Figure, Outcome, Session, assert_coherent, claims, metered};

const QUICK_RUNS: u64 = 100;
/// Making a database takes as long as several runs.
const RUNS_PER_DATABASE: u64 = 20;
/// A statement is stopped at a row, and not at a byte.
const MOST_OF_LIMIT: f64 = 1.1;
/// Figures of one run miss together, so this is well under the 95% that each one promises.
const LEAST_COVERAGE: f64 = 0.9;

#[derive(Debug, Default)]
struct Totals {
    runs: u64,
    measured: u64,
    logical_bounds: u64,
    sampled: u64,
    sampled_that_held: u64,
    /// The largest share of its budget that a run read.
    most_of_budget: f64,
}

/// A run, and the bytes that it really read.
struct Run {
    request: Request,
    outcome: Outcome,
    bytes: u64,
    /// What a dry run said that it would read at most.
    promised: Option<u64>,
}

struct Trial<'a> {
    db: &'a Db,
    session: Session,
    /// What the process reads as it starts.
    idle_bytes: u64,
    counted: HashMap<String, i64>,
    totals: &'a mut Totals,
}

impl Trial<'_> {
    fn run(&mut self, request: Request, with_dry_run: bool) -> Run {
        let (args, url) = (request.args(), self.db.url());
        let mut args: Vec<_> = args.iter().map(String::as_str).collect();
        let promised = with_dry_run.then(|| {
            let plan = self.db.run(args[0], &[&args[1..], &["--dry-run"]].concat());
            serde_json::from_str::<Value>(&plan.stdout).ok()?["max_bytes"].as_u64()
        });
        args.extend(["--db", &url]);
        let (outcome, bytes) = metered(&mut self.session, &args);
        let bytes = bytes.saturating_sub(self.idle_bytes);
        Run { request, outcome, bytes, promised: promised.flatten() }
    }

    fn faults(&mut self, run: &Run) -> Vec<String> {
        self.totals.runs += 1;
        if run.outcome.code != 0 {
            return vec![format!("it failed: {:?}", run.outcome)];
        }
        let mut faults = self.excess_bytes(run);
        faults.extend(self.wrong_figures(&run.request, &run.outcome.json()));
        faults
    }

    fn excess_bytes(&mut self, Run { request, bytes, promised, .. }: &Run) -> Vec<String> {
        let budget = Some(request.budget).filter(|_| request.method != "exact");
        let is_past = budget.iter().chain(promised).any(|most| bytes > most);
        let least = if is_past { self.to_plan(request) } else { 0 };
        let budget = budget.map(|most| most.max(least));
        let share = budget.map_or(0.0, |budget| *bytes as f64 / budget as f64);
        self.totals.most_of_budget = self.totals.most_of_budget.max(share);
        let excess = |(name, limit): (&str, Option<u64>)| {
            let limit = limit.filter(|limit| *bytes as f64 > *limit as f64 * MOST_OF_LIMIT)?;
            Some(format!("it read {bytes} bytes, and {name} {limit}"))
        };
        // A promise of next to nothing leaves out the odd page of the catalog or of an index.
        let promised = promised.map(|bytes| bytes.max(64 << 10).max(least));
        let limits = [("its budget is", budget), ("its dry run promised", promised)];
        limits.into_iter().filter_map(excess).collect()
    }

    /// What Postgres touches just to plan the pool, and the user's own query. It reads the first
    /// page of every index for that, so no budget can be kept below it.
    fn to_plan(&self, request: &Request) -> u64 {
        if self.db.engine() != Engine::Postgres {
            return 0;
        }
        let (pool, query) = match &request.question {
            Question::Audit { query } => ("t", query.clone()),
            Question::Measure { from, predicates } => {
                (&**from, format!("select from {from} where ({})", predicates.join(") and (")))
            }
        };
        let mut session = self.db.session();
        session.execute(&format!("begin; explain select from {pool}; explain {query}"));
        let touched = "select coalesce(sum(pg_stat_get_xact_blocks_fetched(oid)), 0) * 8192 \
                       from pg_class where oid >= 16384";
        session.count(touched) as u64
    }

    fn wrong_figures(&mut self, request: &Request, report: &Value) -> Vec<String> {
        assert_coherent(report);
        if report["joint"].is_null() {
            return vec![format!("it has no joint: {}", report["findings"])];
        }
        let figures: Vec<_> = match &request.question {
            Question::Audit { query } => {
                vec![(format!("({query}) q"), Figure::of(&report["joint"]))]
            }
            Question::Measure { from, .. } => claims(report)
                .into_iter()
                .map(|claim| (format!("{from} where {}", claim.condition), claim.figure))
                .collect(),
        };
        // A figure may take an end of its interval from another that was sampled.
        let has_sample = report.to_string().contains(r#""method":"sample""#);
        let must_be_exact =
            request.method == "exact" || (request.method == "auto" && request.budget == AMPLE);
        let mut faults = Vec::new();
        for (rows, figure) in figures {
            let sql = format!("select count(*) from {rows}");
            let truth =
                *self.counted.entry(sql.clone()).or_insert_with(|| self.session.count(&sql));
            let is_right = if figure.is_measured() {
                self.totals.measured += 1;
                figure.count == truth
            } else if has_sample {
                self.totals.sampled += 1;
                self.totals.sampled_that_held += u64::from(figure.holds(truth));
                !must_be_exact
            } else {
                self.totals.logical_bounds += 1;
                figure.holds(truth) && !must_be_exact
            };
            if !is_right {
                faults.push(format!("{figure:?}, but {truth} for {}", sql.replace('\n', " ")));
            }
        }
        faults
    }
}

/// Makes one database and tries requests on it. Returns how many of them went wrong.
fn try_database(engine: Engine, seed: u64, totals: &mut Totals) -> usize {
    let mut dice = Dice::new(seed);
    let schema = schema::schema(engine, &mut dice);
    let db = Db::new(engine, &schema);
    let mut session = db.session();
    let idle_bytes = metered(&mut session, &["--version"]).1;
    let mut trial = Trial { db: &db, session, idle_bytes, counted: HashMap::new(), totals };
    // All the runs come first: counting the truth would add to the engine's statistics, and clear
    // dead rows away.
    let run = |_| {
        let (request, by_chance) = (Request::new(engine, &mut dice), dice.one_in(5));
        let with_dry_run = by_chance || request.method == "exact";
        trial.run(request, with_dry_run)
    };
    let runs: Vec<_> = (0..RUNS_PER_DATABASE).map(run).collect();
    let mut wrong = 0;
    for run in runs {
        let faults = trial.faults(&run);
        if !faults.is_empty() {
            if wrong == 0 {
                eprintln!("\nHEADCOUNT_SEED={seed} on {}:\n{schema}", engine.name());
            }
            let command = shlex::try_join(run.request.args().iter().map(String::as_str)).unwrap();
            eprintln!("WRONG (seed {seed}): headcount {command}\n    {}", faults.join("\n    "));
            wrong += 1;
        }
    }
    wrong
}

fn figures_and_bytes_hold(engine: Engine) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (runs, first) = (setting("HEADCOUNT_RUNS", QUICK_RUNS), setting("HEADCOUNT_SEED", 0));
    let mut totals = Totals::default();
    let seeds = first..first + runs.div_ceil(RUNS_PER_DATABASE);
    let wrong: usize = seeds.map(|seed| try_database(engine, seed, &mut totals)).sum();
    eprintln!("{}: {wrong} wrong, {totals:?}", engine.name());
    assert_eq!(wrong, 0, "runs went wrong, as shown above");
    if runs >= QUICK_RUNS {
        assert!(totals.measured > 0 && totals.sampled > 0 && totals.logical_bounds > 0);
        assert!(totals.sampled_that_held as f64 >= LEAST_COVERAGE * totals.sampled as f64);
    }
}

#[test]
fn figures_and_bytes_hold_on_postgres() {
    figures_and_bytes_hold(Engine::Postgres);
}

#[test]
fn figures_and_bytes_hold_on_sqlite() {
    figures_and_bytes_hold(Engine::Sqlite);
}
