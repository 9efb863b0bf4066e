//! What the tests and benchmarks share: throwaway databases, and a way to run the binary on them.

#![allow(dead_code, unused_imports, reason = "the tests and the benchmarks each use a part")]

mod agent;
mod binary;
mod cluster;
mod daemon;
mod db;
mod figure;
mod meter;
mod pooler;
mod server;
mod session;
mod truth;
mod visits;

use std::time::{Duration, Instant};

pub use agent::{Agent, request};
pub use binary::{Outcome, binary, finding_codes, headcount, peak_memory, process};
pub use cluster::{Cluster, physical_bytes};
pub use daemon::{Daemon, Folder, free_port, hand_over, unprivileged};
pub use db::{Db, Engine, big, events, series};
pub use figure::{Figure, assert_coherent, items, members, q_error};
pub use meter::{assert_within_budget, buffers_touched, metered};
pub use pooler::Pooler;
pub use server::{Server, postgres_tool};
pub use session::Session;
pub use truth::{Claim, claims, wheres};
pub use visits::{SPANNING, Skew, Spanning, visits};

/// Far longer than anything should take, so that a busy machine fails no test.
const PATIENCE: Duration = Duration::from_secs(120);

/// Waits for something that another process will bring about.
#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
