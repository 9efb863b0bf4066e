//! One call of the user's judge. The row goes to its standard input and nowhere else.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::model::words;

/// Room for a model that reasons at length. More is a judge that has run away.
const LONGEST_RESPONSE: usize = 1 << 20;

/// The end of the judge's standard error, where a stack trace has its cause.
const KEPT_COMPLAINT: usize = 2048;

/// How long output may still arrive after the judge has ended. Only a process that it left behind,
/// such as a model server, keeps the pipes open for longer.
const WAIT_FOR_OUTPUT: Duration = Duration::from_millis(500);

/// Why a call gave no response.
#[derive(Debug, Clone)]
pub(super) struct Failure {
    /// It completes "The judge".
    pub(super) reason: String,
    /// The end of its standard error.
    pub(super) complaint: String,
}

/// Runs `command` in the shell, and returns what it printed. Dropping the future ends the judge.
pub(super) async fn call(command: &str, input: &str, limit: Duration) -> Result<String, Failure> {
    let (mut response, mut complaint) = (Vec::new(), Vec::new());
    let exchange = converse(command, input, &mut response, &mut complaint);
    let outcome = tokio::time::timeout(limit, exchange).await;
    let response = String::from_utf8_lossy(&response).trim().to_owned();
    let reason = match outcome {
        Ok(Ok(status)) if !status.success() => format!("failed ({status})"),
        Ok(Ok(_)) if response.is_empty() => "said nothing".to_owned(),
        Ok(Ok(_)) => return Ok(response),
        Ok(Err(error)) if error.kind() == io::ErrorKind::FileTooLarge => {
            format!("printed more than {}", words::bytes(LONGEST_RESPONSE as u64))
        }
        Ok(Err(error)) => format!("could not be run ({error})"),
        Err(_) => format!("timed out after {}", humantime::format_duration(limit)),
    };
    Err(Failure { reason, complaint: String::from_utf8_lossy(&complaint).trim().to_owned() })
}

async fn converse(
    command: &str,
    input: &str,
    response: &mut Vec<u8>,
    complaint: &mut Vec<u8>,
) -> io::Result<ExitStatus> {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(command).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut judge = Group(shell.spawn()?);
    let pipes = (judge.0.stdin.take(), judge.0.stdout.take(), judge.0.stderr.take());
    let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let send = async move {
        // A judge may answer without reading all of its input.
        let _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let read_output = drain(stdout, |chunk| {
        response.extend_from_slice(chunk);
        response.len() <= LONGEST_RESPONSE
    });
    let read_errors = drain(stderr, |chunk| {
        complaint.extend_from_slice(chunk);
        complaint.drain(..complaint.len().saturating_sub(KEPT_COMPLAINT));
        true
    });
    let mut exchange = std::pin::pin!(async { tokio::try_join!(send, read_output, read_errors) });
    tokio::select! {
        outcome = &mut exchange => {
            outcome?;
            judge.0.wait().await
        }
        status = judge.0.wait() => {
            tokio::time::timeout(WAIT_FOR_OUTPUT, exchange).await.ok().transpose()?;
            status
        }
    }
}

/// Reads a pipe to its end, or until `keep` has had too much.
async fn drain(
    mut pipe: impl AsyncRead + Unpin,
    mut keep: impl FnMut(&[u8]) -> bool,
) -> io::Result<()> {
    let mut chunk = Vec::with_capacity(8 << 10);
    while pipe.read_buf(&mut chunk).await? > 0 {
        if !keep(&chunk) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        chunk.clear();
        // A flood must not starve the timer that ends it.
        tokio::task::yield_now().await;
    }
    Ok(())
}

/// A judge, and the processes that it starts. Unless it has ended, dropping it kills them all.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // A child that was waited for has no id, so this is never somebody else's group.
        let leader = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        if let Some(leader) = leader {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}
