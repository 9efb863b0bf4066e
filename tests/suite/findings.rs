//! Each finding, beside the look-alikes that must stay silent.

mod dates;
mod matches;
mod nulls;
mod pairs;
mod sources;
mod values;

use serde_json::Value;

use crate::support::{Db, Engine, finding_codes, series};

const ROWS: u64 = 24_000;

/// About a quarter of the table.
const SMALL_BUDGET: &str = "1MiB";

/// A table `t` of 50 days' rows in order of time, whose counts follow from `n`.
fn table(engine: Engine) -> Db {
    let (at, day) = match engine {
        Engine::Postgres => {
            ("timestamp '2024-01-01' + n * interval '3 minutes'", "cast(at as date)")
        }
        Engine::Sqlite => ("datetime(1704067200 + n * 180, 'unixepoch')", "date(at)"),
    };
    let setup = format!(
        "create table t as
         select n, at, {day} as on_day,
                n % 10 as ten, n % 10 as ten_again, n % 7 as seven, n % 1000 as tag,
                case n % 3 when 0 then 'Oslo' when 1 then ' Lima' end as city,
                case when n > 18000 then n % 2 else 0 end as late,
                case when n % 5 = 0 then 'not json' else '{{}}' end as doc,
                '{padding}' as padding
         from (select n, {at} as at from {series}) timed;
         create index t_by_tag on t (tag);
         analyze",
        padding = "x".repeat(100),
        series = series(ROWS),
    );
    Db::new(engine, &setup)
}

/// One engine, and a budget that the table fits or exceeds.
struct Setting<'a> {
    db: &'a Db,
    is_sampled: bool,
}

/// Runs a test on both engines, below the budget and above it.
fn everywhere(test: impl Fn(&Setting)) {
    for engine in Engine::ALL {
        let db = table(engine);
        for is_sampled in [false, true] {
            println!("on {engine:?}, sampled: {is_sampled}");
            test(&Setting { db: &db, is_sampled });
        }
    }
}

impl Setting<'_> {
    #[track_caller]
    fn run(&self, args: &[&str]) -> Value {
        let budget: &[&str] = if self.is_sampled { &["--max-read", SMALL_BUDGET] } else { &[] };
        self.db.measure(&[&["--from", "t"], budget, args].concat())
    }

    #[track_caller]
    fn measure(&self, predicates: &[&str]) -> Value {
        self.run(&predicates.iter().flat_map(|sql| ["--where", sql]).collect::<Vec<_>>())
    }

    #[track_caller]
    fn request(&self, yaml: &str) -> Value {
        self.run(&[&self.db.write("request.yaml", yaml)])
    }

    #[track_caller]
    fn raises(&self, code: &str, predicates: &[&str]) -> Value {
        finding(&self.measure(predicates), code)
    }

    #[track_caller]
    fn is_silent(&self, code: &str, predicates: &[&str]) {
        assert_lacks(&self.measure(predicates), code);
    }

    /// Asserts that a finding counts these rows: exactly, or else within a factor of two.
    #[track_caller]
    fn assert_counts(&self, finding: &Value, truth: u64) {
        let count = finding["rows"]["count"].as_u64().unwrap_or_default();
        if self.is_sampled && finding["rows"]["rate_source"] != "measured" {
            assert!((truth / 2..=truth * 2).contains(&count), "not near {truth}: {finding:#}");
        } else {
            assert_eq!(count, truth, "{finding:#}");
        }
    }
}

#[track_caller]
fn finding(report: &Value, code: &str) -> Value {
    let at = finding_codes(report).iter().position(|found| *found == code);
    let Some(at) = at else { panic!("no {code} in {:#}", report["findings"]) };
    report["findings"][at].clone()
}

#[track_caller]
fn assert_lacks(report: &Value, code: &str) {
    assert!(!finding_codes(report).contains(&code), "{code} in {:#}", report["findings"]);
}

/// Asserts that the message or the help holds the text.
#[track_caller]
fn assert_says(finding: &Value, text: &str) {
    let holds = |key: &str| finding[key].as_str().is_some_and(|words| words.contains(text));
    assert!(holds("message") || holds("help"), "no {text:?} in {finding:#}");
}

#[test]
fn a_sound_request_draws_nothing_but_a_word_on_the_budget() {
    everywhere(|at| {
        let report = at.measure(&["city = 'Oslo'", "seven < 4", "ten between 2 and 8"]);
        let codes = finding_codes(&report);
        assert!(codes.iter().all(|code| at.is_sampled && *code == "budget-spent"), "{codes:?}");
    });
}

#[test]
fn the_gravest_comes_first() {
    everywhere(|at| {
        let report = at.measure(&["n > 5", "n < 20000", "city <> 'Oslo'", "doc = 'NOT JSON'"]);
        let findings = report["findings"].as_array().unwrap();
        let rank =
            |one: &Value| ["error", "warning", "note"].iter().position(|l| one["level"] == *l);
        assert_eq!(findings[0]["level"], "error");
        // A brief has no help, so the message alone must say why it is so grave.
        assert!(findings[0]["message"].as_str().unwrap().contains("another case"));
        assert_eq!(findings[findings.len() - 1]["level"], "note");
        assert!(findings.is_sorted_by_key(rank), "{findings:#?}");
    });
}
