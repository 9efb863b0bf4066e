//! What the schema says: its tables and views, and their sizes.

use std::collections::HashMap;

use sqlparser::tokenizer::{Token, Tokenizer};
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::dialect::SqliteSql;
use super::session::{Fault, Session, query};
use super::tree::Tree;
use crate::model::{Result, TableSummary};
use crate::sql::{Dialect, DialectRef, SampleableSelect, quote_name};

/// Opening a table reads no more than this share of the budget.
pub(super) const MAPPING_SHARE: u64 = 32;
/// However small the budget, a run may map its tables until it has read this much, so that it has
/// their sizes to report.
const LEAST_MAPPING_BYTES: u64 = 64 << 10;
/// A listing weighs this many tables that have no statistics.
const MOST_TABLES_WEIGHED: usize = 200;

/// A row of `sqlite_schema`.
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) kind: &'static str,
    pub(super) root: u32,
    pub(super) sql: String,
}

impl Entry {
    /// The SELECT of a CREATE VIEW, which follows its first AS.
    pub(super) fn definition(&self) -> Option<&str> {
        let tokens =
            Tokenizer::new(SqliteSql.grammar(), &self.sql).tokenize_with_location().ok()?;
        let is_as = |token: &Token| matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("as"));
        let end = tokens.iter().find(|token| is_as(&token.token))?.span.end;
        self.sql.get(SampleableSelect::offset(&self.sql, end)?..).filter(|_| self.kind == "view")
    }
}

pub(super) fn get<'r, T: Default + sqlx::Decode<'r, sqlx::Sqlite>>(
    row: &'r SqliteRow,
    index: usize,
) -> T {
    row.try_get_unchecked::<Option<T>, _>(index).ok().flatten().unwrap_or_default()
}

const ENTRIES: &str =
    "SELECT name, type, rootpage, sql FROM sqlite_schema WHERE type IN ('table', 'view')";

fn entry(row: &SqliteRow) -> Entry {
    let root: u32 = get(row, 2);
    let kind = match (get::<&str>(row, 1), root) {
        ("view", _) => "view",
        (_, 0) => "virtual table",
        _ => "table",
    };
    Entry { name: get(row, 0), kind, root, sql: get(row, 3) }
}

impl Session {
    pub(super) async fn entry(&mut self, name: &str) -> Result<Option<Entry>> {
        let sql = query(format!("{ENTRIES} AND name = ? COLLATE NOCASE")).bind(name.to_owned());
        Ok(self.catalog(sql).await?.first().map(entry))
    }

    /// Each view's SELECT, by its name.
    pub(super) async fn view_definitions(&mut self) -> Result<HashMap<String, String>> {
        let rows = self.catalog(query(format!("{ENTRIES} AND type = 'view'"))).await?;
        let dialect: DialectRef = &SqliteSql;
        let named =
            |view: Entry| Some((dialect.comparable(&view.name), view.definition()?.to_owned()));
        Ok(rows.iter().map(entry).filter_map(named).collect())
    }

    /// The rows that ANALYZE counted. A partial index's entry counts only its own.
    pub(super) async fn analysed_rows(&mut self, name: &str) -> Result<Option<f64>> {
        let sql = "SELECT CAST(stat AS integer) FROM sqlite_stat1 WHERE tbl = ?1 AND (idx IS NULL \
            OR idx NOT IN (SELECT name FROM pragma_index_list(?1) WHERE partial)) LIMIT 1";
        match self.ask(query(sql).bind(name.to_owned())).await {
            Ok(rows) => Ok(rows.first().map(|row| get::<i64>(row, 0) as f64)),
            Err(Fault::Refused(_)) => Ok(None),
            Err(fault) => Err(fault.explain()),
        }
    }

    /// Has SQLite plan the rest of the run as if the file had no statistics. It has no setting for
    /// that, but goes without them if it can't read them as it loads the schema.
    pub(super) async fn drop_statistics(&mut self) -> Result<()> {
        let Some(entry) = self.entry("sqlite_stat1").await?.filter(|_| !self.is_altered) else {
            return Ok(());
        };
        self.is_altered = true;
        self.catalog(query("PRAGMA writable_schema = RESET; PRAGMA shrink_memory")).await?;
        self.state.meter().unreadable_offset = self.pager.place(entry.root).map(|(_, at)| at);
        let reloaded = self.catalog(query("SELECT 1 FROM sqlite_schema LIMIT 1")).await;
        self.state.meter().unreadable_offset = None;
        reloaded.map(drop)
    }

    pub(super) async fn tree(
        &mut self,
        root: u32,
        key_columns: usize,
        tables: usize,
    ) -> Result<Option<Tree>> {
        let bytes = self.budget().unwrap_or(u64::MAX) / MAPPING_SHARE / tables.max(1) as u64;
        let allowance = bytes / self.pager.page_bytes.max(1);
        let most = self.budget().map(|budget| budget.max(LEAST_MAPPING_BYTES));
        self.limit(most.map(|most| most.saturating_sub(self.account.bytes)), None);
        let tree = self.with_pages(key_columns, |read| Tree::map(root, allowance, read)).await?;
        Ok(tree.filter(|_| self.state.meter().spent.is_none()))
    }

    /// Runs `work` with a way to read pages.
    pub(super) async fn with_pages<T>(
        &mut self,
        key_columns: usize,
        work: impl FnOnce(super::tree::ReadPage<'_>) -> T,
    ) -> Result<T> {
        let pager = &mut self.pager;
        let locked = self.connection.lock_handle().await;
        let done = locked
            .map(|mut handle| work(&mut |number| pager.page(&mut handle, number, key_columns)));
        self.charge();
        done.map_err(|error| self.failure(&error))
    }

    pub(super) async fn table_names(&mut self) -> Result<Vec<(Entry, TableSummary)>> {
        let sql = format!("{ENTRIES} AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name");
        let summary = |entry: Entry| {
            let is_bare = entry.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && !entry.name.starts_with(|c: char| c.is_ascii_digit());
            let name = if is_bare { entry.name.clone() } else { quote_name(&entry.name) };
            let summary = TableSummary { name, kind: entry.kind.to_owned(), rows: None };
            (entry, summary)
        };
        Ok(self.catalog(query(sql)).await?.iter().map(entry).map(summary).collect())
    }

    pub(super) async fn tables(&mut self) -> Result<Vec<TableSummary>> {
        let mut tables = self.table_names().await?;
        for (entry, summary) in
            tables.iter_mut().filter(|(entry, _)| entry.root > 0).take(MOST_TABLES_WEIGHED)
        {
            let mut rows = self.analysed_rows(&entry.name).await?;
            if rows.is_none() && self.account.bytes < self.account.options.max_read / 2 {
                rows = self.tree(entry.root, 0, 1).await?.map(|tree| tree.rows());
            }
            summary.rows = rows.map(|rows| rows.round() as u64);
        }
        Ok(tables.into_iter().map(|(_, summary)| summary).collect())
    }
}
