//! Arguments in, exit code out.

mod audit;
mod check;
mod completions;
mod demo;
mod diff;
mod history;
mod judge;
mod mcp;
mod measure;
mod record;
mod sample;
mod schema;
mod score;
mod spread;

pub(crate) fn main() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
