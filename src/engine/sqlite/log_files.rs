//! The `-wal` and `-shm` files beside a database in WAL mode. They exist while it is in use. Its first
//! reader makes them, and one that may not write to the database leaves them behind.

use std::path::Path;

/// Whether opening this log would make a file that the database's writers can't write to.
#[cfg(unix)]
pub(super) fn would_block_writers(log: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    use rustix::process::{getegid, geteuid};

    const GROUP_MAY_WRITE: u32 = 0o020;
    let Some(database) = log.to_str().and_then(|log| log.strip_suffix("-wal")) else {
        return true;
    };
    // They get the database's permissions, and root also gives them its owner.
    let would_be_alike = |file: std::fs::Metadata| {
        let same_group = file.gid() == getegid().as_raw() || file.mode() & GROUP_MAY_WRITE == 0;
        geteuid().is_root() || (file.uid() == geteuid().as_raw() && same_group)
    };
    // SQLite holds its shared lock by now, so no writer can remove them after this look.
    let both_exist = log.exists() && Path::new(&format!("{database}-shm")).exists();
    !both_exist && !std::fs::metadata(database).is_ok_and(would_be_alike)
}

/// Elsewhere a new file takes its permissions from its folder.
#[cfg(not(unix))]
pub(super) fn would_block_writers(_: &Path) -> bool {
    false
}
