//! Servers and folders that never outlive this process, however it ends.
//!
//! Statics aren't dropped and a killed process runs no code, so the cleaning is left to a shell
//! that waits on a pipe from us. The system closes that pipe when we end.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

/// The user and group that run servers when we are root, since Postgres and PgBouncer refuse to.
static STAND_IN: LazyLock<Option<(u32, u32)>> = LazyLock::new(|| {
    let id = |args: &[&str]| -> u32 {
        let output = Command::new("id").args(args).output().expect("`id` runs");
        String::from_utf8_lossy(&output.stdout).trim().parse().expect("`id` prints a number")
    };
    (id(&["-u"]) == 0).then(|| (id(&["-u", "nobody"]), id(&["-g", "nobody"])))
});

/// Makes `command` run as the user who owns the servers, with none of our `PG*` variables.
pub fn unprivileged(command: &mut Command) -> &mut Command {
    if let Some((user, group)) = *STAND_IN {
        command.uid(user).gid(group);
    }
    isolated(command).current_dir("/")
}

/// Keeps the developer's own settings from reaching `command`.
pub(super) fn isolated(command: &mut Command) -> &mut Command {
    let kept = ["PATH", "TMPDIR", "LD_LIBRARY_PATH", "LLVM_PROFILE_FILE"];
    command.env_clear().envs(kept.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
}

/// Gives a file or folder to the user who owns the servers.
pub fn hand_over(path: &Path) {
    if let Some((user, group)) = *STAND_IN {
        chown(path, Some(user), Some(group)).expect("root can give a file away");
    }
}

/// A loopback port that nothing listens on just now.
pub fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port is free");
    listener.local_addr().expect("a bound socket has an address").port()
}

/// A shell that acts when its standard input closes.
struct Watcher(Child);

impl Watcher {
    fn spawn(shell: &mut Command) -> Self {
        // In a group of its own, Ctrl-C at the terminal doesn't end it before its work is done.
        Self(shell.process_group(0).stdin(Stdio::piped()).spawn().expect("`sh` runs"))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // Waiting closes its standard input first.
        let _ = self.0.wait();
    }
}

/// A temporary folder that servers can write to.
pub struct Folder {
    path: PathBuf,
    _watcher: Option<Watcher>,
}

impl Folder {
    pub fn new() -> Self {
        // A server that is still stopping may write to the folder as it is being removed.
        const REMOVE: &str = r#"read -r _
            while [ -e "$1/running" ] && kill -0 "$(cat "$1/running")"; do sleep 0.05; done
            rm -rf "$1""#;
        let path = tempfile::Builder::new().prefix("headcount-").tempdir().unwrap().keep();
        hand_over(&path);
        let mut shell = Command::new("sh");
        shell.args(["-c", REMOVE, "sh"]).arg(&path).stdout(Stdio::null()).stderr(Stdio::null());
        Self { _watcher: Some(Watcher::spawn(&mut shell)), path }
    }

    /// A folder that stays afterwards.
    pub fn kept(path: &Path) -> Self {
        fs::create_dir_all(path).expect("the folder can be made");
        hand_over(path);
        Self { path: path.canonicalize().unwrap(), _watcher: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file that only its owner may read, as key and password files must be.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        hand_over(&path);
        path
    }
}

/// A server process. There may be one in each folder.
pub struct Daemon {
    log: PathBuf,
    _watcher: Watcher,
}

impl Daemon {
    /// Starts `program`, which gets `signal` when this value is dropped or this process ends.
    pub fn start(folder: &Folder, program: &Path, args: &[&str], signal: &str) -> Self {
        const SUPERVISE: &str = r#"running=$1/running signal=$2; shift 2
            "$@" </dev/null & server=$!
            echo $$ >"$running"
            read -r _
            kill -s "$signal" "$server"; wait "$server"; rm -f "$running""#;
        let log = folder.path().join("log");
        let file = File::create(&log).expect("the log can be written");
        let mut shell = Command::new("sh");
        shell.args(["-c", SUPERVISE, "sh"]).arg(folder.path()).arg(signal).arg(program).args(args);
        unprivileged(&mut shell).stdout(file.try_clone().unwrap()).stderr(file);
        Self { log, _watcher: Watcher::spawn(&mut shell) }
    }

    /// All that the server has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }
}
