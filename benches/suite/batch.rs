//! A benchmark.

pub fn run() {}
