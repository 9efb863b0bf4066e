//! `headcount completions`.

use std::process::ExitCode;

use clap_complete::Shell;
use headcount::Result;

use super::print;

const EXAMPLES: &str = "\
Examples:
  source <(headcount completions bash)
  headcount completions zsh > ~/.zfunc/_headcount
  headcount completions fish > ~/.config/fish/completions/headcount.fish";

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(super) fn run(args: Args, mut root: clap::Command) -> Result<ExitCode> {
    // clap_complete panics when a write fails, so it is given memory and not a pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut root, "headcount", &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}
