//! A page of the manual: its links, and the commands in its `console` blocks.

use std::ops::Range;
use std::path::{Path, PathBuf};

pub struct Page {
    pub path: PathBuf,
    pub lines: Vec<String>,
}

/// A command after a `$ ` prompt.
pub struct Step {
    pub command: String,
    /// The page's lines that show its output.
    pub shown: Range<usize>,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let entries = [root, &root.join("docs")].map(|folder| folder.read_dir().unwrap());
        let mut paths: Vec<_> = entries.into_iter().flatten().map(|e| e.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
        paths.sort();
        paths.into_iter().map(Self::read).collect()
    }

    pub fn read(path: PathBuf) -> Self {
        let text = std::fs::read_to_string(&path).unwrap_or_else(|_| panic!("no {path:?}"));
        Self { lines: text.lines().map(str::to_owned).collect(), path }
    }

    pub fn steps(&self) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::new();
        let mut lines = self.lines.iter().enumerate();
        while let Some((_, fence)) = lines.find(|(_, line)| line.ends_with("```console")) {
            assert!(fence.starts_with('`'), "{:?} indents a console block", self.path);
            let fence = fence.trim_end_matches("console");
            let mut prompted = false;
            while let Some((mut at, line)) = lines.next().filter(|(_, line)| *line != fence) {
                let Some(mut command) = line.strip_prefix("$ ").map(str::to_owned) else {
                    assert!(prompted, "{:?}:{} follows no command", self.path, at + 1);
                    steps.last_mut().unwrap().shown.end = at + 1;
                    continue;
                };
                while is_unfinished(&command) {
                    let (next, line) = lines.next().expect("the command ends");
                    (at, command) = (next, format!("{command}\n{line}"));
                }
                prompted = true;
                steps.push(Step { command, shown: at + 1..at + 1 });
            }
        }
        steps
    }

    /// The targets of the links, outside code.
    pub fn links(&self) -> Vec<String> {
        let prose: String = self.prose().flat_map(|line| line.split('`').step_by(2)).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split_once(')'));
        targets.map(|(target, _)| target.to_owned()).collect()
    }

    /// The fragments that GitHub gives to the headings.
    pub fn anchors(&self) -> Vec<String> {
        let headings = self.prose().filter(|line| line.starts_with('#'));
        let anchor = |heading: &str| {
            let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
        };
        headings.map(anchor).collect()
    }

    fn prose(&self) -> impl Iterator<Item = &str> {
        let parts = self.lines.split(|line| line.trim_start().starts_with("```"));
        parts.step_by(2).flatten().map(String::as_str)
    }
}

fn is_unfinished(command: &str) -> bool {
    match command.split_once("<<'EOF'").or(command.split_once("<<EOF")) {
        Some(_) => !command.ends_with("\nEOF"),
        None => command.ends_with(['\\', '|']) || shlex::split(command).is_none(),
    }
}
