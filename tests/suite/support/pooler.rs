//! PgBouncer in transaction mode, in front of a test server.

use std::path::Path;

use super::{Daemon, Folder, Server, free_port, wait_until};

pub struct Pooler {
    // Declared first, so that it stops before its folder goes.
    _daemon: Daemon,
    _folder: Folder,
    port: u16,
}

impl Pooler {
    /// Clients take turns on `connections` connections for each database and role.
    pub fn start(server: &Server, connections: usize) -> Self {
        let (folder, port) = (Folder::new(), free_port());
        let users = folder.write("users", "\"postgres\" \"\"\n\"reader\" \"\"\n");
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\n\
             listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = trust\nauth_file = {}\n\
             pool_mode = transaction\nserver_round_robin = 1\ndefault_pool_size = {connections}\n",
            server.port(),
            users.display(),
        );
        let settings = folder.write("pgbouncer.ini", settings);
        // Debian installs it off an ordinary user's PATH.
        let debian = Path::new("/usr/sbin/pgbouncer");
        let program = if debian.exists() { debian } else { Path::new("pgbouncer") };
        let daemon = Daemon::start(&folder, program, &[settings.to_str().unwrap()], "KILL");
        wait_until("PgBouncer starts", || {
            let log = daemon.log();
            assert!(!log.contains("not found"), "this needs `apt-get install pgbouncer`");
            assert!(!log.contains("FATAL"), "PgBouncer said:\n{log}");
            log.contains("process up")
        });
        Self { _daemon: daemon, _folder: folder, port }
    }

    pub fn url(&self, role: &str, database: &str) -> String {
        format!("postgres://{role}@127.0.0.1:{}/{database}", self.port)
    }
}
