//! One line on a terminal's standard error, for work that takes longer than a second.

use std::io::{IsTerminal, Write, stderr};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use headcount::{Observer, Progress};
use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Quicker work would only make the line flicker.
const DELAY: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(100);

static BAR: OnceLock<ProgressBar> = OnceLock::new();

/// Whether the line counts items, such as a batch's queries, and so ignores each one's bytes.
static COUNTS_ITEMS: AtomicBool = AtomicBool::new(false);

/// Starts the clock, and returns the listener that feeds the line.
pub(super) fn start() -> Observer {
    if stderr().is_terminal() {
        BAR.get_or_init(|| {
            let bar = ProgressBar::hidden().with_style(style(false)).with_message("Working");
            let waiting = bar.clone();
            let _ = std::thread::Builder::new().spawn(move || {
                std::thread::sleep(DELAY);
                if !waiting.is_finished() {
                    waiting.set_draw_target(ProgressDrawTarget::stderr());
                    waiting.enable_steady_tick(REDRAW);
                }
            });
            bar
        });
    }
    Observer::new(update)
}

pub(super) fn update(progress: Progress) {
    match progress {
        Progress::ExactPass { bytes: Some(bytes), .. } => {
            tell(&format!("An exact pass will read about {}. Ctrl-C stops it.", HumanBytes(bytes)));
        }
        Progress::ExactPass { .. } => {
            tell(
                "An exact pass will read every row; how much that is isn't known. Ctrl-C stops it.",
            );
        }
        Progress::Read { bytes, of, .. } if !COUNTS_ITEMS.load(Ordering::Relaxed) => {
            show(format!("Read {}", HumanBytes(bytes)), bytes, of);
        }
        Progress::Judged { calls, of, .. } => count("Judged", calls, Some(of)),
        _ => {}
    }
}

/// Shows how many items are done, as in "Judged 12 of 40".
pub(super) fn count(verb: &str, done: u64, of: Option<u64>) {
    COUNTS_ITEMS.store(true, Ordering::Relaxed);
    let total = of.map(|of| format!(" of {of}")).unwrap_or_default();
    show(format!("{verb} {done}{total}"), done, of);
}

fn show(message: String, done: u64, of: Option<u64>) {
    let Some(bar) = BAR.get() else { return };
    bar.set_style(style(of.is_some()));
    bar.set_length(of.unwrap_or(done));
    bar.set_position(done);
    bar.set_message(message);
}

fn style(has_end: bool) -> ProgressStyle {
    let template =
        if has_end { "{spinner} {msg} [{bar:24}] {elapsed}" } else { "{spinner} {msg} {elapsed}" };
    let style = ProgressStyle::with_template(template);
    style.unwrap_or_else(|_| ProgressStyle::default_spinner()).progress_chars("=> ")
}

/// Writes whole lines to standard error, as they are.
pub(super) fn tell(text: &str) {
    // There is nowhere left to report a failure.
    let _ = write_lines(stderr(), text);
}

/// Takes the progress line off the screen while it writes.
pub(super) fn write_lines(mut stream: impl Write, text: &str) -> std::io::Result<()> {
    let mut write = || {
        stream.write_all(text.as_bytes())?;
        if !text.is_empty() && !text.ends_with('\n') {
            stream.write_all(b"\n")?;
        }
        stream.flush()
    };
    match BAR.get() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Removes the line for good.
pub(super) fn clear() {
    if let Some(bar) = BAR.get() {
        bar.finish_and_clear();
    }
}
