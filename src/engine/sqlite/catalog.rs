//! What the schema says: a relation's columns, indexes and statistics.

use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Column as _, Executor, Row, SqlSafeStr, Statement, TypeInfo};

use super::session::{Fault, Session, query};
use super::tree::Tree;
use crate::model::{Column, Index, Result, TableSummary};
use crate::sql::quote_name;

/// Opening a table reads no more than this share of the budget.
pub(super) const MAPPING_SHARE: u64 = 32;
/// A listing weighs this many tables that have no statistics.
const MOST_TABLES_WEIGHED: usize = 200;

/// A row of `sqlite_schema`.
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) kind: &'static str,
    pub(super) root: u32,
    pub(super) sql: String,
}

/// A relation's columns and indexes.
#[derive(Default)]
pub(super) struct Shape {
    pub(super) columns: Vec<Column>,
    pub(super) indexes: Vec<Index>,
    pub(super) primary_key: Vec<String>,
    /// It is stored by its primary key, and whether that is in ascending order of bytes.
    pub(super) without_rowid: Option<bool>,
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

    pub(super) async fn shape(&mut self, name: &str) -> Result<Shape> {
        let sql = "SELECT name, lower(type), \"notnull\", pk FROM pragma_table_xinfo(?) WHERE hidden <> 1";
        let mut rows = self.catalog(query(sql).bind(name.to_owned())).await?;
        let column = |row: &SqliteRow| Column {
            name: get(row, 0),
            declared_type: get(row, 1),
            not_null: get(row, 2),
        };
        let mut shape = Shape { columns: rows.iter().map(column).collect(), ..Shape::default() };
        rows.retain(|row| get::<i64>(row, 3) > 0);
        rows.sort_by_key(|row| get::<i64>(row, 3));
        shape.primary_key = rows.iter().map(|row| get(row, 0)).collect();

        let sql = "SELECT i.name, i.\"unique\", i.partial, i.origin = 'pk', c.name, c.key, c.cid, \
            c.desc OR c.coll <> 'BINARY' FROM pragma_index_list(?) i, pragma_index_xinfo(i.name) c \
            ORDER BY i.seq DESC, c.seqno";
        let rows = self.catalog(query(sql).bind(name.to_owned())).await?;
        let mut has_primary_index = false;
        for rows in rows.chunk_by(|a, b| get::<&str>(a, 0) == get::<&str>(b, 0)) {
            let (keys, first) = (rows.iter().filter(|row| get(row, 5)), &rows[0]);
            let columns =
                keys.clone().map(|row| Some(get::<String>(row, 4)).filter(|name| !name.is_empty()));
            let (name, unique, partial) = (get(first, 0), get(first, 1), get(first, 2));
            shape.indexes.push(Index { name, columns: columns.collect(), unique, partial });
            has_primary_index |= get::<bool>(first, 3);
            if get(first, 3) && rows.iter().all(|row| get::<i64>(row, 6) != -1) {
                shape.without_rowid = Some(!keys.clone().any(|row| get(row, 7)));
            }
        }
        // Only an INTEGER PRIMARY KEY, which is the rowid, has no index of its own.
        if let ([key], false) = (&shape.primary_key[..], has_primary_index) {
            let (name, columns) = ("rowid".to_owned(), vec![Some(key.clone())]);
            shape.indexes.insert(0, Index { name, columns, unique: true, partial: false });
            shape
                .columns
                .iter_mut()
                .filter(|column| column.name == *key)
                .for_each(|key| key.not_null = true);
        }
        Ok(shape)
    }

    pub(super) async fn shape_of_select(&mut self, from: &str) -> Result<Shape> {
        let sql = AssertSqlSafe(format!("SELECT * FROM {from}")).into_sql_str();
        let statement =
            self.connection.prepare(sql).await.map_err(|error| self.fault(&error).explain())?;
        let column = |column: &sqlx::sqlite::SqliteColumn| {
            let declared = column.type_info();
            let declared_type =
                if declared.is_null() { String::new() } else { declared.name().to_lowercase() };
            Column { name: column.name().to_owned(), declared_type, not_null: false }
        };
        let columns = statement.columns().iter().map(column).collect();
        // sqlx keeps what it prepares, and would give these columns after the schema has changed.
        sqlx::Connection::clear_cached_statements(&mut self.connection)
            .await
            .map_err(|error| self.failure(&error))?;
        Ok(Shape { columns, ..Shape::default() })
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

    pub(super) async fn tree(
        &mut self,
        root: u32,
        key_columns: usize,
        tables: usize,
    ) -> Result<Option<Tree>> {
        let bytes = self.account.options.max_read / MAPPING_SHARE / tables.max(1) as u64;
        let allowance = bytes / self.pager.page_bytes.max(1);
        self.limit(None, None);
        self.with_pages(key_columns, |read| Tree::map(root, allowance, read)).await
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
