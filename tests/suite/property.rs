//! Seeded tables and predicates, NULLs included: whatever is called `measured` equals `count(*)`.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Db, Engine, assert_coherent, claims, series, wheres};

/// `HEADCOUNT_TABLES` asks for more.
const TABLES: u64 = 12;
const REQUESTS_PER_TABLE: usize = 8;
/// Figures of one run miss together, so this is well under the 95% that each one promises.
const LEAST_COVERAGE: f64 = 0.9;

const NUMBERS: [&str; 3] = ["a", "b", "c"];

struct Dice(ChaCha8Rng);

impl Dice {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    /// A small number for row `n`: cyclic, scattered, in runs, skewed, or in one pocket.
    fn column(&mut self) -> String {
        let size = self.pick(&[2, 7, 40, 1000]);
        let value = match self.0.random_range(0..5) {
            0 => format!("n % {size}"),
            1 => format!("n * 7919 % 10007 % {size}"),
            2 => format!("n / {}", 20_000 / size),
            3 => format!("{size} / (1 + n * 31 % 997)"),
            _ => format!("case when n between {size} and {} then 1 else 0 end", size + 30),
        };
        match self.pick(&[0, 0, 1, 3, 3, 50, 50]) {
            0 => value,
            every => format!("case when n % {every} <> 0 then {value} end"),
        }
    }

    fn table(&mut self) -> String {
        let rows = series(self.pick(&[0, 1, 60, 3_000, 8_000, 8_000, 20_000, 20_000]));
        let [a, b, c, s] = [(); 4].map(|()| self.column());
        let pad = "x".repeat(self.pick(&[0, 60, 200]));
        let mut statements = vec![
            "create table t(n int, a int, b int, c int, s text, pad text)".to_owned(),
            format!("insert into t select n, {a}, {b}, {c}, 'v' || ({s}), '{pad}' from {rows}"),
            "create table other(a int); insert into other values (1), (3), (3)".to_owned(),
            format!("create view v as select * from t where {}", self.predicate(0)),
        ];
        for optional in [
            "create index by_n on t(n)",
            "create index by_a on t(a)",
            "create index by_b_and_c on t(b, c)",
            "create index by_some_s on t(s) where a = 1",
            "analyze",
            "delete from t where n % 1000 < 300",
            "update t set a = b where n % 7 = 0",
            "insert into other values (null)",
            "vacuum",
        ] {
            statements.extend(self.0.random_bool(0.5).then(|| optional.to_owned()));
        }
        statements.join(";\n")
    }

    fn predicate(&mut self, depth: u32) -> String {
        let (x, y) = (self.pick(&NUMBERS), self.pick(&NUMBERS));
        let (value, row) = (self.pick(&[0, 1, 1, 2, 3, 6, 39, 500]), self.pick(&[1, 50, 2_900]));
        let compare = self.pick(&["=", "=", "=", "<>", "<", ">="]);
        match self.0.random_range(0..if depth == 0 { 11 } else { 15 }) {
            0..=2 => format!("{x} {compare} {value}"),
            3 => format!("{x} {compare} {y}"),
            4 => format!("{x} is {}null", self.pick(&["", "not "])),
            5 => format!(
                "{x} {}in ({value}, {})",
                self.pick(&["", "not "]),
                self.pick(&["5", "null"])
            ),
            6 => format!("n between {row} and {}", row + value),
            7 => format!("s {compare} 'v{value}'"),
            8 => format!("s like 'v{value}%'"),
            9 => format!("coalesce({x}, 0) + {y} {compare} {value}"),
            10 => format!("{x} {}in (select a from other)", self.pick(&["", "not "])),
            11 => format!("not ({})", self.predicate(depth - 1)),
            12 => format!("exists (select 1 from other o where o.a = n % 5 + {value})"),
            _ => {
                let (left, right) = (self.predicate(depth - 1), self.predicate(depth - 1));
                format!("{left} {} {right}", self.pick(&["and", "or"]))
            }
        }
    }
}

fn measured_means_exact(engine: Engine) {
    let tables = std::env::var("HEADCOUNT_TABLES").map_or(TABLES, |more| more.parse().unwrap());
    let (mut measured_above_budget, mut inexact, mut held) = (0, 0, 0);
    for seed in 0..tables {
        let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed));
        let setup = dice.table();
        let db = Db::new(engine, &setup);
        let mut session = db.session();
        for _ in 0..REQUESTS_PER_TABLE {
            let predicates: Vec<_> =
                (0..dice.pick(&[1, 2, 3, 4])).map(|_| dice.predicate(2)).collect();
            let from = dice.pick(&["t", "t", "t", "v"]);
            let (budget, method) = dice.pick(&[
                ("1GiB", "auto"),
                ("512KiB", "auto"),
                ("512KiB", "auto"),
                ("128KiB", "auto"),
                ("512KiB", "sample"),
                ("512KiB", "planner"),
                ("128KiB", "exact"),
            ]);
            let options = ["--from", from, "--max-read", budget, "--method", method];
            let args = [&options[..], &wheres(&predicates)].concat();
            let context = format!("table {seed}:\n{setup}\n{args:?}");
            let _shown_on_failure = Context(&context);

            let report = db.measure(&args);
            assert_coherent(&report);
            assert!(!report["joint"].is_null());
            let claims = claims(&report);
            let all_measured = claims.iter().all(|claim| claim.figure.is_measured());
            assert!(all_measured || (budget != "1GiB" && method != "exact"), "{claims:#?}");
            for claim in claims {
                let (figure, truth) = (&claim.figure, claim.truth(&mut session, from));
                claim.assert_honest(truth);
                // Only a sample's interval may miss. The others are what logic gives.
                assert!(method != "planner" || figure.holds(truth), "not {truth}: {claim:#?}");
                measured_above_budget += u32::from(figure.is_measured() && !all_measured);
                inexact += u32::from(!figure.is_measured());
                held += u32::from(!figure.is_measured() && figure.holds(truth));
            }
        }
    }
    assert!(measured_above_budget > 0 && inexact > 100, "too few runs were above their budget");
    assert!(f64::from(held) >= LEAST_COVERAGE * f64::from(inexact), "{held} of {inexact} held");
}

struct Context<'a>(&'a str);

impl Drop for Context<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0);
        }
    }
}

#[test]
fn measured_means_exact_on_postgres() {
    measured_means_exact(Engine::Postgres);
}

#[test]
fn measured_means_exact_on_sqlite() {
    measured_means_exact(Engine::Sqlite);
}
