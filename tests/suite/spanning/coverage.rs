//! Over many seeds, do the intervals hold as often as they claim, and are the counts close?
//! `HEADCOUNT_SEEDS` sets how many.

use crate::support::{
    Engine, SPANNING, Skew, assert_coherent, assert_within_budget, claims, visits, wheres,
};

const VISITS: u64 = 100_000;
const BUDGET: u64 = 6 << 20;

#[derive(Debug, Default)]
struct Share(u32, u32);

impl Share {
    fn add(&mut self, is_so: bool) {
        *self = Self(self.0 + u32::from(is_so), self.1 + 1);
    }

    fn value(&self) -> f64 {
        f64::from(self.0) / f64::from(self.1)
    }
}

fn simulate(engine: Engine, skew: Skew) {
    let seeds = std::env::var("HEADCOUNT_SEEDS").map_or(5, |seeds| seeds.parse().unwrap());
    let db = visits(engine, VISITS, skew);
    let mut session = db.session();
    let (mut held, mut joints_held, mut close) =
        (Share::default(), Share::default(), Share::default());
    for question in &SPANNING {
        let (mut truths, mut own) = (std::collections::HashMap::new(), Share::default());
        for seed in 0..seeds {
            let (seed, budget) = (seed.to_string(), BUDGET.to_string());
            let flags = ["--from", question.from, "--seed", &seed, "--max-read", &budget];
            let report = db.measure(&[&flags[..], &wheres(question.predicates)].concat());
            assert_coherent(&report);
            assert_within_budget(report["cost"]["bytes_read"].as_u64().unwrap(), BUDGET);
            for claim in claims(&report) {
                let known = truths.entry(claim.condition.clone());
                let truth = *known.or_insert_with(|| claim.truth(&mut session, question.from));
                claim.assert_honest(truth);
                assert_ne!(claim.figure.rate_source, "estimated", "{} {claim:?}", question.from);
                let (holds, is_close) =
                    (claim.figure.holds(truth), claim.figure.is_within_a_bit_of(truth));
                held.add(holds);
                own.add(holds);
                if claim.name == "joint" {
                    joints_held.add(holds);
                    close.add(is_close);
                }
                if !holds || (claim.name == "joint" && !is_close) {
                    println!("{}, seed {seed}: {truth}, but {claim:?}", question.kind);
                }
            }
        }
        assert!(own.value() >= 0.8, "{own:?} hold for {} {:?}", question.from, question.predicates);
    }
    println!(
        "{} {skew:?}: hold {held:?}, joints hold {joints_held:?}, within 2x {close:?}",
        engine.name()
    );
    assert!(held.value() >= 0.95 && joints_held.value() >= 0.95 && close.value() >= 0.9);
}

#[test]
fn uniform_keys() {
    Engine::ALL.into_iter().for_each(|engine| simulate(engine, Skew::Uniform));
}

#[test]
fn zipf_keys() {
    Engine::ALL.into_iter().for_each(|engine| simulate(engine, Skew::Zipf));
}

#[test]
fn one_hot_key() {
    Engine::ALL.into_iter().for_each(|engine| simulate(engine, Skew::OneHot));
}
