//! How an error reaches the user, and the exit status that it earns.

use std::process::ExitCode;

use clap::error::ErrorKind;
use headcount::{Error, ErrorCode, Format, Result, Style};

use super::interrupt;
use super::output::{error_style, print, style, tell};

const FAILED: u8 = 1;
const WRONG_INPUT: u8 = 2;
const DATABASE_FAILED: u8 = 3;

/// Prints the error, and as the result too when JSON was asked for.
pub(super) fn report(mut error: Error) -> ExitCode {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    for secret in arguments.iter().filter_map(|argument| connection_with_password(argument)) {
        error.message = error.message.replace(secret, "<a connection string>");
        error.help = error.help.replace(secret, "<a connection string>");
        // With a quote in it, it is likelier SQL that tests a column, and the place is wanted.
        error.place.take_if(|place| place.text.contains(secret) && !secret.contains('\''));
    }
    tell(&error.render(Format::Table, error_style()));
    if asks_for_json(&arguments) {
        let _ = print(&error.render(Format::Json, Style::default()));
    }
    ExitCode::from(status(&error))
}

/// The exit status for several results. One that could not be had outranks one that failed, as the
/// set is then incomplete.
pub(super) fn exit<'a>(errors: impl IntoIterator<Item = &'a Error>, has_failed: bool) -> ExitCode {
    let broken = errors.into_iter().map(status).min();
    broken.or(has_failed.then_some(FAILED)).map_or(ExitCode::SUCCESS, ExitCode::from)
}

fn status(error: &Error) -> u8 {
    match error.code {
        ErrorCode::Cancelled => interrupt::status(),
        code if code.is_database() => DATABASE_FAILED,
        _ => WRONG_INPUT,
    }
}

/// Prints the help or the version, or else turns clap's complaint into an error like any other.
pub(super) fn of_usage(usage: &clap::Error) -> Result<ExitCode> {
    let styled = usage.render();
    let text =
        |style: Style| if style.color { styled.ansi().to_string() } else { styled.to_string() };
    match usage.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => {
            print(&text(style())).map(|()| ExitCode::SUCCESS)
        }
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            tell(&text(error_style()));
            Ok(ExitCode::from(WRONG_INPUT))
        }
        _ => Err(bad_option(&styled.to_string())),
    }
}

/// clap writes paragraphs: the fault, perhaps tips, the usage, and a pointer to `--help`.
fn bad_option(complaint: &str) -> Error {
    let fault = complaint.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let fault = fault.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    let tips = complaint.lines().filter_map(|line| line.trim().strip_prefix("tip: "));
    let mut help: Vec<String> = tips.filter(|tip| tip.contains("similar")).map(sentence).collect();
    help.push("Add --help to see the options, with an example.".to_owned());
    Error::new(ErrorCode::BadOption, sentence(&fault), help.join(" "))
}

fn sentence(text: &str) -> String {
    let mut letters = text.trim_end_matches('.').chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(letters).chain(['.']).collect()
}

/// Read from the raw arguments, since those that clap rejects must be answered in JSON too.
fn asks_for_json(arguments: &[String]) -> bool {
    arguments.iter().any(|argument| argument == "--json" || argument == "--format=json")
        || arguments.windows(2).any(|pair| pair == ["--format", "json"])
}

/// A connection string in the wrong place would be quoted back as a bad value or a missing file.
fn connection_with_password(argument: &str) -> Option<&str> {
    let value = match argument.split_once('=') {
        Some((option, value)) if option.starts_with("--") => value,
        _ => argument,
    };
    let login = value.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
    let in_url = login.is_some_and(|(login, _)| login.contains(':'));
    (in_url || value.replace(' ', "").contains("password=")).then_some(value)
}
