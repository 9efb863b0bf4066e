//! One request, and what must be true of its outcome.

use std::fmt;
use std::time::Instant;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{
    Claim, Db, Outcome, assert_coherent, assert_within_budget, claims, finding_codes, items,
    metered, process, wheres,
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    from: Option<String>,
    #[serde(rename = "where")]
    predicates: Vec<String>,
    role: Option<String>,
    flags: Vec<String>,
    except: Option<String>,

    counts: Vec<i64>,
    joint: Option<i64>,
    pool: Option<i64>,
    exact: Option<bool>,
    first: Option<Quality>,
    needs_ranges: bool,
    failed: Vec<usize>,
    findings: Vec<String>,
    no_findings: Vec<String>,

    exit: i32,
    says: String,
    still: Option<String>,
    seconds: Option<u64>,

    /// What is measured in the database's place.
    #[serde(skip)]
    pub(super) export: Option<String>,
}

/// How good a figure must be.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Quality {
    Measured,
    /// Within a bit of the truth, and no guess.
    Close,
    /// Its interval holds the truth.
    Bounded,
    /// It must admit to being a guess.
    Estimated,
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} {}", self.relation(), self.predicates, self.flags.join(" "))
    }
}

impl Question {
    /// A question in the fixtures' form.
    pub fn parse(text: &str) -> Self {
        toml::from_str(text).unwrap()
    }

    pub fn is_for(&self, engine: &str) -> bool {
        !self.except.iter().flat_map(|names| names.split(' ')).any(|name| name == engine)
    }

    fn relation(&self) -> &str {
        self.from.as_deref().unwrap_or("t")
    }

    fn flag(&self, name: &str) -> Option<&str> {
        self.flags.iter().skip_while(|flag| *flag != name).nth(1).map(String::as_str)
    }

    fn budget(&self) -> Option<u64> {
        let mebibytes = self.flag("--max-read")?.strip_suffix("MiB").expect("budgets are in MiB");
        Some(mebibytes.parse::<u64>().unwrap() << 20)
    }

    /// Returns how many runs it took.
    pub fn check(&self, db: &Db) -> u64 {
        // A 95% interval misses now and then, so what chance can spoil must hold for two seeds in
        // three. Everything else is asserted on every run.
        let misses = self.attempt(db, &[]);
        if misses.is_empty() {
            return 1;
        }
        let again = ["101", "102"].map(|seed| self.attempt(db, &["--seed", seed])).concat();
        assert!(again.is_empty(), "{}", [misses, again].concat().join("\n"));
        3
    }

    /// Runs it once, and returns the figures that miss.
    fn attempt(&self, db: &Db, seed: &[&str]) -> Vec<String> {
        let outcome = self.run(db, seed).exits(self.exit);
        if let Some(query) = &self.still {
            assert_eq!(db.count(query), 1, "{query}");
        }
        let report = outcome.json();
        let words = report[if self.exit == 0 { "findings" } else { "error" }].to_string();
        assert!(words.contains(&self.says), "no `{}` in {words}", self.says);
        if self.exit != 0 {
            return Vec::new();
        }

        assert_coherent(&report);
        let codes = finding_codes(&report);
        let raised = |code: &String| codes.contains(&code.as_str());
        assert!(self.findings.iter().all(raised), "not all of {:?} in {words}", self.findings);
        assert!(!self.no_findings.iter().any(raised), "one of {:?} in {words}", self.no_findings);
        let constraints = items(&report["constraints"]).iter().enumerate();
        let null = constraints.filter(|(_, figure)| figure["count"].is_null()).map(|(at, _)| at);
        assert_eq!(null.collect::<Vec<_>>(), self.failed, "the predicates that failed: {words}");
        self.misses(db, &report)
    }

    fn run(&self, db: &Db, seed: &[&str]) -> Outcome {
        let url = self.role.as_ref().map_or_else(|| db.url(), |role| db.url_as(role));
        let url = self.export.clone().unwrap_or(url);
        let mut args = vec!["measure", "--json", "--db", &url, "--from", self.relation()];
        args.extend(wheres(&self.predicates));
        args.extend(self.flags.iter().map(String::as_str).chain(seed.iter().copied()));
        if self.flag("--timeout").is_none() {
            args.extend(["--timeout", "120s"]);
        }
        let Some(budget) = self.budget() else {
            let start = Instant::now();
            let outcome = Outcome::of(process().args(args));
            let took = start.elapsed();
            assert!(self.seconds.is_none_or(|most| took.as_secs() < most), "it took {took:?}");
            return outcome;
        };
        let (outcome, bytes) = metered(&mut db.session(), &args);
        assert_within_budget(bytes, budget);
        outcome
    }

    /// The truth as the case gives it.
    fn stated(&self, claim: &Claim) -> Option<i64> {
        match claim.name.strip_prefix("constraint ") {
            Some(position) => self.counts.get(position.parse::<usize>().unwrap()).copied(),
            None if claim.name == "joint" => self.joint,
            None => self.pool.filter(|_| claim.name == "pool"),
        }
    }

    fn quality(&self, db: &Db, claim: &Claim) -> Quality {
        if self.needs_ranges && db.server().version() < 14 {
            return Quality::Bounded;
        }
        let exact = self.exact.unwrap_or(self.budget().is_none() && self.first.is_none());
        let sampled = self.budget().map(|_| Quality::Close);
        let first = self.first.or(sampled).filter(|_| claim.name == "constraint 0");
        if exact { Quality::Measured } else { first.unwrap_or(Quality::Bounded) }
    }

    fn misses(&self, db: &Db, report: &Value) -> Vec<String> {
        let mut session = db.session();
        if let Some(role) = &self.role {
            session.execute(&format!("set role {role}"));
        }
        // Before version 16, a SELECT in FROM needs a name.
        let alias = if self.relation().ends_with(')') { " as pool" } else { "" };
        let from = format!("{}{alias}", self.relation());
        let mut misses = Vec::new();
        for claim in claims(report) {
            let counted = || self.counts.is_empty().then(|| claim.truth(&mut session, &from));
            let Some(truth) = self.stated(&claim).or_else(counted) else { continue };
            claim.assert_honest(truth);
            let (figure, quality) = (&claim.figure, self.quality(db, &claim));
            let is_guess = figure.rate_source == "estimated";
            let good_enough = match quality {
                Quality::Measured => figure.is_measured(),
                Quality::Close => figure.is_within_a_bit_of(truth) && !is_guess,
                Quality::Bounded => true,
                Quality::Estimated => is_guess,
            };
            if !(good_enough && figure.holds(truth)) {
                misses.push(format!("{}: {truth}, {quality:?}, is not {figure:?}", claim.name));
            }
        }
        misses
    }
}
