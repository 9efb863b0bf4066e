//! `--record` and `--history`.

use std::path::PathBuf;

use headcount::{History, Report, Result};

use super::output::{tell, warn};

/// Which history file a command uses.
#[derive(clap::Args)]
#[command(next_help_heading = "History", about = None, long_about = None)]
pub(super) struct HistoryArgs {
    /// The history file [default: HEADCOUNT_HISTORY, then headcount/history.db in your data folder]
    #[arg(long, value_name = "PATH")]
    history: Option<PathBuf>,
}

impl HistoryArgs {
    pub(super) fn history(&self) -> Result<History> {
        let from_environment = || std::env::var_os("HEADCOUNT_HISTORY").filter(|it| !it.is_empty());
        let path = self.history.clone().or_else(|| from_environment().map(PathBuf::from));
        path.map_or_else(History::for_user, |path| Ok(History::new(path)))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "History", about = None, long_about = None)]
pub(super) struct RecordArgs {
    /// Keep the report, for `history` and `diff`
    #[arg(long)]
    record: bool,
    /// Keep it with the values that it shows from the rows, which --record leaves out
    #[arg(long)]
    record_values: bool,

    #[command(flatten)]
    file: HistoryArgs,
}

impl RecordArgs {
    /// Records the report if that was asked for. Call it after printing: a failure is only a warning.
    pub(super) async fn keep(&self, report: &Report) {
        if !self.record && !self.record_values {
            static WARNED: std::sync::Once = std::sync::Once::new();
            if self.file.history.is_some() {
                WARNED.call_once(|| warn("Nothing was recorded: --history needs --record."));
            }
            return;
        }
        outlive_a_size_limit();
        let history = self.file.history();
        let history =
            if self.record_values { history.map(History::keeping_values) } else { history };
        match async { history?.record(report).await }.await {
            Ok(id) => tell(&format!("Recorded as run {id}.")),
            Err(error) => warn(&format!("The report was not recorded. {error} {}", error.help)),
        }
    }
}

/// A write past `ulimit -f` would end the process, and lose a check's exit status. With a listener
/// for the signal it fails as on a full disk.
fn outlive_a_size_limit() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        const SIGXFSZ: i32 = 25;
        let _ = signal(SignalKind::from_raw(SIGXFSZ));
    }
}
