//! SQL to audit, and where it came from.

use std::collections::BTreeMap;
use std::sync::Arc;

/// A file of statements, one statement, or a compiled dbt model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SqlFile {
    pub(crate) name: Option<String>,
    pub(crate) text: String,
    pub(crate) model: Option<Model>,
    pub(crate) layout: Layout,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Layout {
    Script,
    Statement,
    /// It has no SQL to audit, for this reason.
    Skipped(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Model {
    pub(crate) name: String,
    /// The line of its template from which each line of the text came.
    pub(crate) lines: Vec<usize>,
    /// The SQL of each model of the project, by the name with which the others refer to it.
    pub(crate) project: Arc<BTreeMap<String, String>>,
    /// Those whose SQL was put in the text, in place of their names.
    pub(crate) inlined: Vec<String>,
}

impl SqlFile {
    /// Any number of statements, and commands for psql or sqlite3. `name` is the file's path.
    pub fn new(name: Option<&str>, text: impl Into<String>) -> Self {
        Self {
            name: name.map(str::to_owned),
            text: text.into(),
            model: None,
            layout: Layout::Script,
        }
    }

    /// Exactly one statement, which is an error if it has nothing to count.
    pub fn statement(text: impl Into<String>) -> Self {
        Self { layout: Layout::Statement, ..Self::new(None, text) }
    }

    /// The path under which it is reported.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Reports it under another path.
    pub fn rename(&mut self, name: impl Into<String>) {
        self.name = Some(name.into());
    }

    /// The line of the file for a line of the text.
    pub(crate) fn source_line(&self, line: usize) -> usize {
        let Some(Model { lines, .. }) = &self.model else { return line };
        lines.get(line - 1).or(lines.last()).copied().unwrap_or(1)
    }
}
