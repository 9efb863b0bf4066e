//! A Trino cluster on loopback, which `scripts/trino` starts, and a plain client for it.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Daemon, Folder, free_port};

/// Two JVMs that start at once take minutes on a busy machine.
const STARTING_TIME: Duration = Duration::from_secs(400);

pub struct Cluster {
    pub port: u16,
    // Declared before the folders, so that they stop before those go.
    worker: Mutex<Option<Node>>,
    _coordinator: Option<Node>,
    folder: Folder,
    /// Held for writing by a test that breaks the cluster.
    health: RwLock<()>,
}

struct Node {
    daemon: Daemon,
    _folder: Folder,
}

impl Node {
    fn start(role: &str, cluster: &Path, port: u16) -> Self {
        let usual = || Path::new(env!("CARGO_MANIFEST_DIR")).join("target/trino-434");
        let home = std::env::var_os("HEADCOUNT_TRINO_HOME").map_or_else(usual, PathBuf::from);
        assert!(home.join("opt").exists(), "this needs `scripts/trino install`");
        let folder = Folder::new();
        let script = folder.write("trino", include_str!("../../../scripts/trino"));
        let (home, port) = (format!("HEADCOUNT_TRINO_HOME={}", home.display()), port.to_string());
        let args = [
            home.as_str(),
            "bash",
            script.to_str().unwrap(),
            role,
            cluster.to_str().unwrap(),
            &port,
        ];
        Self { daemon: Daemon::start(&folder, Path::new("env"), &args, "KILL"), _folder: folder }
    }

    fn wait_for(&self, line: &str) {
        patiently(|| self.daemon.log().contains(line), || self.daemon.log());
    }
}

fn patiently(mut happened: impl FnMut() -> bool, log: impl Fn() -> String) {
    let start = Instant::now();
    while !happened() {
        let log = log();
        let may_start = start.elapsed() < STARTING_TIME && !log.contains("\nERROR: ");
        assert!(may_start, "Trino did not start:\n{log}");
        std::thread::sleep(Duration::from_millis(500));
    }
}

impl Cluster {
    /// A coordinator and one worker. `HEADCOUNT_TRINO` names the folder of a running one instead.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
            let (worker, health) = Default::default();
            if let Some(running) = std::env::var_os("HEADCOUNT_TRINO") {
                let folder = Folder::kept(Path::new(&running));
                let port = std::fs::read_to_string(folder.path().join("port")).unwrap();
                let port = port.trim().parse().unwrap();
                return Cluster { port, worker, _coordinator: None, folder, health };
            }
            // The next port serves TLS.
            let has_next = |port: &u16| TcpListener::bind(("127.0.0.1", port + 1)).is_ok();
            let port = std::iter::repeat_with(free_port).find(has_next).unwrap();
            let folder = Folder::new();
            let coordinator = Node::start("coordinator", folder.path(), port);
            coordinator.wait_for("= SERVER STARTED =");
            let cluster = Cluster { port, worker, _coordinator: Some(coordinator), folder, health };
            cluster.have_a_worker();
            cluster
        });
        &SHARED
    }

    /// Starts one if there is none, and waits until it is the only one that the coordinator knows.
    pub fn have_a_worker(&self) {
        if self.worker.lock().unwrap().is_some() {
            return;
        }
        let port = free_port();
        let worker = Node::start("worker", self.folder.path(), port);
        worker.wait_for("= SERVER STARTED =");
        let workers =
            "select http_uri from system.runtime.nodes where state = 'active' and not coordinator";
        let own = [[format!("http://127.0.0.1:{port}")]];
        let has_joined = || self.query("", workers).is_ok_and(|rows| rows == own);
        patiently(has_joined, || worker.daemon.log());
        *self.worker.lock().unwrap() = Some(worker);
    }

    pub fn kill_worker(&self) {
        *self.worker.lock().unwrap() = None;
    }

    pub fn share(&self) -> RwLockReadGuard<'_, ()> {
        self.health.read().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    pub fn take_over(&self) -> RwLockWriteGuard<'_, ()> {
        self.health.write().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// `password`, `token` or `certificate.pem`.
    pub fn credential(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The rows that `sql` returns in a schema of the Iceberg catalog, as text. NULL is empty.
    pub fn query(&self, schema: &str, sql: &str) -> Result<Vec<Vec<String>>, String> {
        self.query_with(schema, "", sql)
    }

    /// The same, under session properties.
    pub fn query_with(
        &self,
        schema: &str,
        properties: &str,
        sql: &str,
    ) -> Result<Vec<Vec<String>>, String> {
        let headers = format!(
            "X-Trino-Catalog: iceberg\r\nX-Trino-Schema: {schema}\r\nX-Trino-Session: {properties}\r\n"
        );
        let (mut reply, mut rows) = (self.http("POST /v1/statement", &headers, sql), Vec::new());
        loop {
            if let Some(message) = reply["error"]["message"].as_str() {
                return Err(message.to_owned());
            }
            let text = |value: &Value| match value {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            let data = super::items(&reply["data"]).iter();
            rows.extend(data.map(|row| super::items(row).iter().map(text).collect::<Vec<_>>()));
            let Some(next) = reply["nextUri"].as_str() else { return Ok(rows) };
            reply = self.http(&format!("GET {}", &next[next.find("/v1/").unwrap()..]), "", "");
        }
    }

    /// What the coordinator remembers of the last minute's queries by headcount in a schema.
    pub fn history(&self, schema: &str) -> HashMap<String, Value> {
        let Value::Array(all) = self.http("GET /v1/query", "", "") else { panic!("no list") };
        let is_own = |query: &Value| {
            query["session"]["source"] == "headcount" && query["session"]["schema"] == schema
        };
        all.into_iter().filter(is_own).map(|query| (query["queryId"].to_string(), query)).collect()
    }

    /// Does some work, and returns the queries that headcount sent meanwhile.
    pub fn watch<T>(&self, schema: &str, work: impl FnOnce() -> T) -> (T, Vec<Value>) {
        let (before, outcome) = (self.history(schema), work());
        let after = self.history(schema).into_iter().filter(|(id, _)| !before.contains_key(id));
        (outcome, after.map(|(_, query)| query).collect())
    }

    fn http(&self, request: &str, headers: &str, body: &str) -> Value {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).expect("Trino listens");
        let length = body.len();
        let head = format!("{request} HTTP/1.0\r\nX-Trino-User: tests\r\n{headers}");
        stream
            .write_all(format!("{head}Content-Length: {length}\r\n\r\n{body}").as_bytes())
            .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let json =
            reply.split_once("\r\n\r\n").and_then(|(_, json)| serde_json::from_str(json).ok());
        json.unwrap_or_else(|| panic!("{request} gave:\n{reply}"))
    }
}

/// The physical bytes of some queries, by the coordinator's own record.
pub fn physical_bytes(queries: &[Value]) -> u64 {
    let bytes = |query: &Value| {
        let size = query["queryStats"]["physicalInputDataSize"].as_str().unwrap();
        size.strip_suffix('B').unwrap().parse::<u64>().unwrap()
    };
    queries.iter().map(bytes).sum()
}
