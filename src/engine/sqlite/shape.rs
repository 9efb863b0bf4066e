//! A relation's columns and indexes, and what they prove.

use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Column as _, Executor, SqlSafeStr, Statement, TypeInfo};

use super::catalog::get;
use super::ffi;
use super::session::{Session, query};
use crate::model::{Column, Index, Result};

/// The collation that compares bytes, and tells more values apart than any other.
const BINARY: &str = "BINARY";

const COLUMNS: &str =
    "SELECT name, lower(type), \"notnull\", pk FROM pragma_table_xinfo(?) WHERE hidden <> 1";
const INDEXES: &str = "SELECT i.name, i.\"unique\", i.partial, i.origin = 'pk', c.name, c.key, \
    c.cid, c.desc, upper(c.coll) FROM pragma_index_list(?) i, pragma_index_xinfo(i.name) c \
    ORDER BY i.seq DESC, c.seqno";

#[derive(Default)]
pub(super) struct Shape {
    pub(super) columns: Vec<Column>,
    /// Each column's, in upper case. Only a stored table has them.
    collations: Vec<String>,
    pub(super) indexes: Vec<Index>,
    pub(super) primary_key: Vec<String>,
    /// It is stored by its primary key, and whether that is in ascending order of bytes.
    pub(super) without_rowid: Option<bool>,
    /// The keys that are unique under the collations by which a query compares their columns.
    pub(super) unique_keys: Vec<Vec<String>>,
    /// The first columns of each full index, as far as it serves a plain `=` on them.
    pub(super) lookup_keys: Vec<Vec<String>>,
}

/// What SQLite makes of a value before it stores or compares it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Affinity {
    Numeric,
    Real,
    Text,
    Blob,
}

impl Affinity {
    /// The rules of <https://sqlite.org/datatype3.html>, for a declared type in lower case.
    pub(super) fn of(declared_type: &str) -> Self {
        let has = |parts: &[&str]| parts.iter().any(|part| declared_type.contains(part));
        match () {
            () if has(&["int"]) => Self::Numeric,
            () if has(&["char", "clob", "text"]) => Self::Text,
            () if has(&["blob"]) || declared_type.is_empty() => Self::Blob,
            () if has(&["real", "floa", "doub"]) => Self::Real,
            () => Self::Numeric,
        }
    }
}

impl Shape {
    pub(super) fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name.eq_ignore_ascii_case(name))
    }

    fn collation(&self, name: &str) -> Option<&str> {
        let position = self.columns.iter().position(|column| column.name == name)?;
        self.collations.get(position).map(String::as_str)
    }

    /// The columns that `=` compares as they are stored, each with its family of types.
    pub(super) fn comparable_columns(&self) -> Vec<(String, &'static str)> {
        let family = |column: &Column| match Affinity::of(&column.declared_type) {
            // Its affinity depends on whether the table is STRICT.
            _ if column.declared_type == "any" => None,
            Affinity::Numeric | Affinity::Real => Some("number"),
            Affinity::Text => Some("text"),
            Affinity::Blob => Some("blob"),
        };
        let bytewise = |column: &&Column| self.collation(&column.name) == Some(BINARY);
        let columns = self.columns.iter().filter(bytewise);
        columns.filter_map(|column| Some((column.name.clone(), family(column)?))).collect()
    }

    /// Each column's collation unless it compares bytes, and whether it reads text as a number.
    pub(super) fn foldings(&self) -> Vec<(String, String)> {
        let of_column = |column: &Column| {
            let is_numeric =
                matches!(Affinity::of(&column.declared_type), Affinity::Numeric | Affinity::Real);
            let collation = self.collation(&column.name).filter(|name| *name != BINARY);
            let foldings = collation.into_iter().chain(is_numeric.then_some("number"));
            foldings.map(|folding| (column.name.clone(), folding.to_owned())).collect::<Vec<_>>()
        };
        self.columns.iter().flat_map(of_column).collect()
    }

    /// Takes in the rows of `INDEXES` that describe one index.
    fn add_index(&mut self, rows: &[SqliteRow]) {
        let Some(first) = rows.first() else { return };
        let keys: Vec<_> = rows.iter().filter(|row| get(row, 5)).collect();
        let name_of =
            |row: &&SqliteRow| Some(get::<String>(row, 4)).filter(|name| !name.is_empty());
        let (name, unique, partial) = (get(first, 0), get(first, 1), get(first, 2));
        let index = Index {
            name,
            columns: keys.iter().map(name_of).collect(),
            unique,
            partial,
            method: None,
        };

        let own_collation = |row: &SqliteRow| self.collation(get(row, 4));
        let is_alike = |row: &&&SqliteRow| own_collation(row) == Some(get(row, 8));
        let binds = |row: &&SqliteRow| is_alike(&row) || own_collation(row) == Some(BINARY);
        let is_key = unique && !partial && keys.iter().all(binds);
        let served: Vec<_> = keys.iter().take_while(is_alike).filter_map(name_of).collect();
        self.unique_keys.extend(is_key.then(|| keys.iter().filter_map(name_of).collect()));
        self.lookup_keys.extend((!partial && !served.is_empty()).then_some(served));
        if get(first, 3) && rows.iter().all(|row| get::<i64>(row, 6) != -1) {
            let is_bytewise =
                |row: &&SqliteRow| !get::<bool>(row, 7) && get::<&str>(row, 8) == BINARY;
            self.without_rowid = Some(keys.iter().all(is_bytewise));
        }
        self.indexes.push(index);
    }

    fn add_rowid_key(&mut self, key: String) {
        self.columns.iter_mut().filter(|column| column.name == key).for_each(|c| c.not_null = true);
        let (name, columns) = ("rowid".to_owned(), vec![Some(key.clone())]);
        self.indexes.insert(0, Index { name, columns, unique: true, partial: false, method: None });
        self.unique_keys.insert(0, vec![key.clone()]);
        self.lookup_keys.insert(0, vec![key]);
    }
}

impl Session {
    /// What a view or a virtual table declares of its columns is not enforced.
    pub(super) async fn shape(&mut self, name: &str, is_stored: bool) -> Result<Shape> {
        let mut rows = self.catalog(query(COLUMNS).bind(name.to_owned())).await?;
        let column = |row: &SqliteRow| Column {
            name: get(row, 0),
            declared_type: get(row, 1),
            not_null: is_stored && get(row, 2),
            ..Column::default()
        };
        let mut shape = Shape { columns: rows.iter().map(column).collect(), ..Shape::default() };
        if !is_stored {
            return Ok(shape);
        }
        rows.retain(|row| get::<i64>(row, 3) > 0);
        rows.sort_by_key(|row| get::<i64>(row, 3));
        shape.primary_key = rows.iter().map(|row| get(row, 0)).collect();
        let collations = self.connection.lock_handle().await.map(|mut handle| {
            let of = |column: &Column| ffi::collation(&mut handle, name, &column.name);
            shape.columns.iter().map(of).map(Option::unwrap_or_default).collect()
        });
        shape.collations = collations.map_err(|error| self.failure(&error))?;

        let rows = self.catalog(query(INDEXES).bind(name.to_owned())).await?;
        for index in rows.chunk_by(|a, b| get::<&str>(a, 0) == get::<&str>(b, 0)) {
            shape.add_index(index);
        }
        // Only an INTEGER PRIMARY KEY, which is the rowid, has no index of its own.
        if let ([key], false) = (&shape.primary_key[..], rows.iter().any(|row| get(row, 3))) {
            shape.add_rowid_key(key.clone());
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
            Column { name: column.name().to_owned(), declared_type, ..Column::default() }
        };
        let columns = statement.columns().iter().map(column).collect();
        // sqlx keeps what it prepares, and would give these columns after the schema has changed.
        sqlx::Connection::clear_cached_statements(&mut *self.connection)
            .await
            .map_err(|error| self.failure(&error))?;
        Ok(Shape { columns, ..Shape::default() })
    }
}
