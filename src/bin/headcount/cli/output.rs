//! Results to standard output, and everything else to standard error.

use std::io::{ErrorKind, stderr, stdout};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use headcount::{Error, ErrorCode, Format, Result, Style};
use terminal_size::{Height, Width, terminal_size_of};

pub(super) use super::progress::tell;
use super::progress::write_lines;

/// Below this no table fits, and above it lines of prose are hard to follow.
const WIDTHS: (usize, usize) = (40, 100);

static CLOSED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputArgs {
    /// Print JSON; an error is then printed as JSON too
    #[arg(long, group = "form")]
    json: bool,

    /// Print a few plain sentences
    #[arg(long, group = "form")]
    brief: bool,

    /// The form of the result [default: table]
    #[arg(long, group = "form", value_parser = formats(), ignore_case = true)]
    format: Option<Format>,

    /// Show all of an audit, and the statements that read rows
    #[arg(long)]
    verbose: bool,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    let names = PossibleValuesParser::new(["table", "brief", "json", "markdown", "html"]);
    names.map(|name| match name.to_ascii_lowercase().as_str() {
        "brief" => Format::Brief,
        "json" => Format::Json,
        "markdown" => Format::Markdown,
        "html" => Format::Html,
        _ => Format::Table,
    })
}

impl OutputArgs {
    pub(super) fn format(&self) -> Format {
        match (self.json, self.brief) {
            (true, _) => Format::Json,
            (_, true) => Format::Brief,
            _ => self.format.unwrap_or(Format::Table),
        }
    }

    /// Prints a result in the chosen format, in the style that standard output can show.
    pub(super) fn show(&self, render: impl FnOnce(Format, Style) -> String) -> Result<()> {
        let mut style = style();
        style.verbose = self.verbose;
        print(&render(self.format(), style))
    }
}

/// The colour and the width that suit standard output.
pub(super) fn style() -> Style {
    style_of(AutoStream::choice(&stdout()), terminal_size_of(stdout()))
}

/// The same for standard error.
pub(super) fn error_style() -> Style {
    style_of(AutoStream::choice(&stderr()), terminal_size_of(stderr()))
}

fn style_of(color: ColorChoice, size: Option<(Width, Height)>) -> Style {
    let mut style = Style::default();
    style.color = color != ColorChoice::Never;
    if let Some((Width(width), _)) = size {
        style.width = usize::from(width).clamp(WIDTHS.0, WIDTHS.1);
    }
    style
}

/// Writes whole lines to standard output. A reader that has left, such as `head`, is no error.
pub(super) fn print(text: &str) -> Result<()> {
    match write_lines(stdout(), text) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        outcome => outcome.map_err(|error| {
            Error::new(
                ErrorCode::FileAccess,
                format!("The result could not be written: {error}."),
                "Check where standard output goes, and that there is room.",
            )
        }),
    }
}

/// Whether the reader of standard output has left, so that a stream of results can stop.
pub(super) fn is_closed() -> bool {
    CLOSED.load(Ordering::Relaxed)
}

/// Writes a warning to standard error. It may quote a user's text.
pub(super) fn warn(message: &str) {
    let visible = message.chars().map(|letter| match letter.is_control() {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    });
    tell(&format!("warning: {}", visible.collect::<String>()));
}
