//! The `headcount` command.

mod cli;
mod mcp;
mod values;

fn main() -> std::process::ExitCode {
    cli::main()
}
