//! Ctrl-C and SIGTERM, which must stop the server's statement before the process ends.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use headcount::Cancel;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::progress;

/// What a shell reports for a process that SIGINT or SIGTERM ended.
const INTERRUPTED: u8 = 130;
const TERMINATED: u8 = 143;

/// Enough to cancel a statement on a distant server, and short enough to wait for.
const GRACE: Duration = Duration::from_secs(3);

static STATUS: OnceLock<u8> = OnceLock::new();

/// The switch that the first signal throws. A second signal ends the process at once.
pub(super) fn switch() -> Cancel {
    static SWITCH: OnceLock<Cancel> = OnceLock::new();
    let listen = || {
        let switch = Cancel::default();
        // Without a listener a signal ends the process, and the server's timeout the statement.
        let _ = listen(switch.clone());
        switch
    };
    SWITCH.get_or_init(listen).clone()
}

/// The exit status of a cancelled run.
pub(super) fn status() -> u8 {
    STATUS.get().copied().unwrap_or(INTERRUPTED)
}

/// Listens on a thread of its own, since the main one may be blocked on a pipe.
fn listen(switch: Cancel) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut signals = {
        let _inside = runtime.enter();
        Signals::new()?
    };
    std::thread::Builder::new().spawn(move || {
        runtime.block_on(async {
            let _ = STATUS.set(signals.next().await);
            switch.cancel();
            let _ = tokio::time::timeout(GRACE, signals.next()).await;
        });
        progress::clear();
        std::process::exit(status().into())
    })?;
    Ok(())
}

struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    fn new() -> io::Result<Self> {
        let interrupt = signal(SignalKind::interrupt())?;
        Ok(Self { interrupt, terminate: signal(SignalKind::terminate())? })
    }

    /// Waits for a signal, and gives the exit status that stands for it.
    async fn next(&mut self) -> u8 {
        tokio::select! {
            _ = self.interrupt.recv() => INTERRUPTED,
            _ = self.terminate.recv() => TERMINATED,
        }
    }
}
