//! The output options of the commands that a CI system runs.

use clap::ValueEnum;
use headcount::Format;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
#[group(multiple = false)]
pub(super) struct CiOutputArgs {
    /// Print JSON: one report, or a list of them for several inputs or a folder
    #[arg(long)]
    json: bool,

    /// Print a few plain sentences; of several results, only what needs a look
    #[arg(long)]
    brief: bool,

    /// The form of the result [default: table]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Form>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Form {
    Table,
    Brief,
    Json,
    Markdown,
    Html,
    Junit,
    Github,
}

impl CiOutputArgs {
    pub(super) fn form(&self) -> Form {
        match (self.json, self.brief) {
            (true, _) => Form::Json,
            (_, true) => Form::Brief,
            _ => self.format.unwrap_or(Form::Table),
        }
    }
}

impl Form {
    pub(super) fn format(self) -> Format {
        match self {
            Self::Table | Self::Junit | Self::Github => Format::Table,
            Self::Brief => Format::Brief,
            Self::Json => Format::Json,
            Self::Markdown => Format::Markdown,
            Self::Html => Format::Html,
        }
    }
}
