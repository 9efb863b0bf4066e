//! A stand-in for a coordinator, on loopback, whose replies a test can spoil.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Outcome, process};

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// The lines of its head, in lower case.
    pub head: String,
    /// The statement that it hands in or follows.
    pub sql: String,
    /// 0 hands the statement in, 1 fetches its rows and 2 its end.
    pub page: usize,
    /// How many like it came before.
    pub repeats: usize,
}

impl Request {
    pub fn is_count(&self, page: usize) -> bool {
        self.method == "GET" && self.sql.starts_with("SELECT headcount_unit") && self.page == page
    }
}

/// Gives the bytes to send in place of the usual reply, or `None` to send that.
type Spoiler = dyn Fn(&Request, Value) -> Option<String> + Send;

pub struct Mock {
    pub port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

pub fn http(status: &str, headers: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n{body}",
        body.len()
    )
}

pub fn ok(reply: &Value) -> String {
    http(
        "200 OK",
        "X-Trino-Started-Transaction-Id: one\r\n"
            .repeat(usize::from(reply["updateType"].is_string()))
            .as_str(),
        &reply.to_string(),
    )
}

pub fn failure(name: &str, kind: &str, message: &str) -> String {
    let error = json!({"errorName": name, "errorType": kind, "message": message});
    ok(&json!({"stats": {"state": "FAILED", "physicalInputBytes": 77}, "error": error}))
}

impl Mock {
    /// It has one table, `t`, of ten rows, of which three meet any predicate.
    pub fn start(spoiler: impl Fn(&Request, Value) -> Option<String> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = Arc::clone(&mock.requests);
        std::thread::spawn(move || {
            let mut statements = Vec::new();
            for stream in listener.incoming().flatten() {
                serve(stream, &mut statements, &requests, &spoiler);
            }
        });
        mock
    }

    pub fn url(&self) -> String {
        format!("trino://ann@127.0.0.1:{}/lake/shop", self.port)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn measure(&self, more: &[&str]) -> Outcome {
        let args = ["measure", "--json", "--db", &self.url(), "--from", "t", "--where", "n > 7"];
        Outcome::of(process().args(args).args(more))
    }
}

fn serve(
    stream: TcpStream,
    statements: &mut Vec<String>,
    log: &Mutex<Vec<Request>>,
    spoiler: &Spoiler,
) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    // A TLS handshake has no end of line to wait for.
    reader.fill_buf().ok()?.first().filter(|first| first.is_ascii_uppercase())?;
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;

    let (method, rest) = head.split_once(' ')?;
    let mut path = rest.split(' ').next()?.split('/').filter_map(|part| part.parse::<usize>().ok());
    let (id, page) = path.next().zip(path.next()).unwrap_or_else(|| {
        statements.push(body);
        (statements.len() - 1, 0)
    });
    let (method, sql) = (method.to_uppercase(), statements.get(id)?.clone());
    let mut log = log.lock().unwrap();
    let repeats =
        log.iter().filter(|it| (&it.method, &it.sql, it.page) == (&method, &sql, page)).count();
    let request = Request { method, head, sql, page, repeats };
    log.push(request.clone());

    let mut reply = if page == 1 { result(&request.sql) } else { json!({}) };
    reply["stats"] = json!({"state": if page < 2 { "RUNNING" } else { "FINISHED" }});
    if page < 2 {
        // As a coordinator behind a proxy names itself: by a port on which nothing listens here.
        reply["nextUri"] =
            format!("http://127.0.0.1:0/v1/statement/executing/{id}/{}", page + 1).into();
    }
    let usual =
        if request.method == "DELETE" { http("204 No Content", "", "") } else { ok(&reply) };
    (&stream).write_all(spoiler(&request, reply).unwrap_or(usual).as_bytes()).ok()
}

fn result(sql: &str) -> Value {
    let estimates = json!([{"outputRowCount": 10.0, "outputSizeInBytes": 90.0}]);
    let scan =
        json!({"name": "TableScan", "descriptor": {"table": "lake:0"}, "estimates": estimates});
    let table =
        json!({"table": {"catalog": "lake", "schemaTable": {"schema": "shop", "table": "t"}}});
    let starts = |start: &str| sql.starts_with(start);
    match sql {
        _ if starts("SELECT current_user") => json!({"data": [["ann", "UTC"]]}),
        _ if starts("START") => json!({"updateType": "START TRANSACTION"}),
        _ if starts("SELECT *") => json!({"columns": [{"name": "n", "type": "bigint"}]}),
        _ if starts("EXPLAIN (TYPE LOGICAL") => json!({"data": [[scan.to_string()]]}),
        _ if starts("EXPLAIN (TYPE IO") => {
            json!({"data": [[json!({"inputTableColumnInfos": [table]}).to_string()]]})
        }
        _ if starts("SELECT headcount_unit") => json!({"data": [[1, 1, 3, null], [1, 0, 7, null]]}),
        _ => json!({}),
    }
}
