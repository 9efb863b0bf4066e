//! `headcount man`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use headcount::{Error, ErrorCode, Result};

use super::print;

const EXAMPLES: &str = "\
Examples:
  headcount man measure | man -l -
  headcount man --dir ~/.local/share/man/man1";

/// Print a man page, or write them all to a folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The command whose page to print [default: the page of headcount itself]
    command: Option<String>,

    /// Write every page to this folder, which is made if it is missing
    #[arg(long, value_name = "FOLDER", conflicts_with = "command")]
    dir: Option<PathBuf>,
}

pub(super) fn run(args: Args, root: Command) -> Result<ExitCode> {
    let mut root = root.disable_help_subcommand(true);
    root.build();
    match (&args.dir, &args.command) {
        (Some(folder), _) => write_all(&root, folder).map_err(|error| {
            Error::new(
                ErrorCode::FileAccess,
                format!("The pages could not be written to {}: {error}.", folder.display()),
                "Name a folder that you may write to.",
            )
        })?,
        (None, Some(name)) => print(&page(named(&root, name)?))?,
        (None, None) => print(&page(&root))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn named<'a>(root: &'a Command, name: &str) -> Result<&'a Command> {
    root.find_subcommand(name).ok_or_else(|| {
        let names: Vec<_> = root.get_subcommands().map(Command::get_name).collect();
        Error::new(
            ErrorCode::BadOption,
            format!("There is no command `{name}`."),
            format!("The commands are {}.", names.join(", ")),
        )
    })
}

fn write_all(root: &Command, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    root.get_subcommands().chain([root]).try_for_each(|command| {
        fs::write(folder.join(Man::new(command.clone()).get_filename()), page(command))
    })
}

/// clap_mangen would run the examples together as prose, so they are laid out here.
fn page(command: &Command) -> String {
    let mut usual = Vec::new();
    let source = concat!("headcount ", env!("CARGO_PKG_VERSION"));
    let man = Man::new(command.clone().after_help(None)).source(source);
    // Writing to memory can't fail.
    let _ = man.render(&mut usual);
    let mut closing = Roff::new();
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    for line in help.lines() {
        match (line.strip_prefix("  "), line.strip_suffix(':')) {
            (Some(example), _) => closing.control("nf", []).text([roman(example)]),
            (None, Some(heading)) => closing.control("SH", [heading.to_uppercase().as_str()]),
            (None, None) => closing.control("fi", []).text([roman(line)]),
        };
    }
    String::from_utf8_lossy(&usual).into_owned() + &closing.render()
}
