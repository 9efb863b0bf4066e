//! The server, driven by the official Python client.

use std::process::Command;

use super::shop;
use crate::support::{Engine, Outcome, binary};

#[test]
#[ignore = "needs python3 with the package mcp; .ci/run runs it"]
fn the_official_python_client_can_use_every_tool() {
    for engine in Engine::ALL {
        let db = shop(engine);
        let mut python = Command::new("python3");
        python.args(["-c", include_str!("client.py")]).arg(binary()).arg(db.url());
        Outcome::of(&mut python).success();
    }
}
