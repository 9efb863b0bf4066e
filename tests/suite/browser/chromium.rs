//! Headless Chromium, driven over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Chromium reads commands from descriptor 3 and answers on 4.
const ON_A_PIPE: &str = r#"exec "$@" --remote-debugging-pipe 3<&0 4>&1 </dev/null >/dev/null"#;
const QUIET: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update --hide-scrollbars";

/// A browser with one tab.
pub struct Chromium {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Chromium {
    /// Starts `$CHROMIUM`, or the `chromium` on the path.
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut process = Command::new("sh")
            .args(["-c", ON_A_PIPE, "sh"])
            .arg(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args(QUIET.split_whitespace())
            .arg(format!("--user-data-dir={}", profile.path().display()))
            // It refuses to start as root with its sandbox.
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { process, answers, session: None, calls: 0, events: vec![], _profile: profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.setLifecycleEventsEnabled", json!({"enabled": true}));
        browser
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        let pipe = self.process.stdin.as_mut().unwrap();
        pipe.write_all(format!("{call}\0").as_bytes()).expect("`chromium` is installed");
        loop {
            let mut message = self.next_message();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// Opens a file, and returns everything that the browser told of while it loaded.
    pub fn open(&mut self, file: &Path) -> Vec<Value> {
        self.events.clear();
        let url = url::Url::from_file_path(file).unwrap();
        let loader = self.call("Page.navigate", json!({"url": url.as_str()}))["loaderId"].take();
        // The blank page's own load may be told late.
        let is_loaded = |event: &Value| {
            event["params"]["name"] == "load" && event["params"]["loaderId"] == loader
        };
        while !self.events.iter().any(is_loaded) {
            let event = self.next_message();
            self.events.push(event);
        }
        std::mem::take(&mut self.events)
    }

    /// The value of a JavaScript expression on the open page.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let mut answer =
            self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}));
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// Makes a call that answers with a picture or a PDF, and saves that.
    pub fn save(&mut self, method: &str, parameters: Value, file: &Path) {
        let encoded = self.call(method, parameters)["data"].take();
        let mut base64 = assert_cmd::Command::new("base64");
        let decoded = base64.arg("-d").write_stdin(encoded.as_str().unwrap()).output().unwrap();
        std::fs::write(file, decoded.stdout).unwrap();
    }

    fn next_message(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.answers.read_until(0, &mut bytes).unwrap();
        bytes.pop().expect("`chromium` is installed, and is still running");
        serde_json::from_slice(&bytes).unwrap()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Waiting closes the pipe, at which Chromium exits.
        let _ = self.process.wait();
    }
}
