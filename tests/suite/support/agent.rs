//! An MCP client for `headcount mcp`: JSON-RPC, a message to a line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{PATIENCE, process};

/// A server of one's own, and an open session with it.
pub struct Agent {
    server: Child,
    lines: Receiver<String>,
    last_id: u64,
}

impl Agent {
    /// Unless `args` set a timeout it is a long one, so that a busy machine changes no figure.
    pub fn start(db: &str, args: &[&str]) -> Self {
        let mut command = process();
        command.args(["mcp", "--db", db, "--timeout", "120s"]).args(args);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).all(|l| sender.send(l).is_ok())
        });

        let mut agent = Self { server, lines, last_id: 0 };
        let client = json!({"name": "tests", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        agent.request("initialize", hello);
        agent.notify("notifications/initialized", json!({}));
        agent
    }

    pub fn pid(&self) -> u32 {
        self.server.id()
    }

    pub fn write_line(&mut self, line: &str) {
        let input = self.server.stdin.as_mut().expect("the session is open");
        input.write_all(format!("{line}\n").as_bytes()).expect("the server is alive");
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write_line(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let message =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.write_line(&message.to_string());
        self.last_id
    }

    /// The server's next message. Anything else on its standard output fails the test.
    #[track_caller]
    pub fn receive(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).expect("the server answers");
        serde_json::from_str(&line).expect("the server writes only JSON")
    }

    /// The whole response to a request.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        loop {
            let message = self.receive();
            if message["id"] == id {
                return message;
            }
        }
    }

    /// A tool's structured content, or the error that it holds.
    #[track_caller]
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let (result, content) = (&response["result"], &response["result"]["structuredContent"]);
        assert!(content.is_object(), "not a tool's result: {response}");
        assert_eq!(result["content"], json!([{"type": "text", "text": content.to_string()}]));
        if result["isError"] == true { Err(content["error"].clone()) } else { Ok(content.clone()) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        match self.try_call(tool, arguments.clone()) {
            Ok(content) => content,
            Err(error) => panic!("{tool} {arguments}\nfailed: {error}"),
        }
    }

    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value) -> Value {
        match self.try_call(tool, arguments.clone()) {
            Ok(content) => panic!("{tool} {arguments}\nshould fail, and gave {content}"),
            Err(error) => error,
        }
    }

    /// Ends the session as a client does, and returns the server's exit status.
    pub fn hang_up(mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

/// The arguments of `measure` for some verified constraints, and `rest` besides.
pub fn request(from: &str, predicates: &[&str], mut rest: Value) -> Value {
    rest["from"] = from.into();
    rest["constraints"] = predicates.iter().map(|sql| json!({"where": sql})).collect();
    rest
}
