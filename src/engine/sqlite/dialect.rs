//! SQLite's SQL.

use crate::sql::quoted::{block_comment, closed, line_comment, name, string};
use crate::sql::token::{Flaw, Kind, Lexed, is_letter, run};
use crate::sql::{Databases, Dates, Denied, Dialect, Rules, quote_text};

const DENIED: Denied = &[
    ("loads code", "load_extension fts3_tokenizer"),
    ("opens files", "readfile writefile fsdir zipfile"),
    ("changes the database", "pragma_optimize pragma_wal_checkpoint pragma_incremental_vacuum"),
];

const OPERATORS: [&str; 21] = [
    "->>", "->", "==", "<=", "<>", "<<", ">=", ">>", "!=", "||", "+", "-", "*", "/", "%", "=", "<",
    ">", "&", "|", "~",
];

#[derive(Debug)]
pub(crate) struct SqliteSql;

impl Dialect for SqliteSql {
    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect {
        &sqlparser::dialect::SQLiteDialect {}
    }

    fn rules(&self) -> &'static Rules {
        &Rules {
            names_ignore_case: true,
            databases: Databases::Unnamed,
            // No other database is ever attached.
            only_schema: Some("main"),
            builtin_schema: None,
            before_table: &[],
            in_takes_table: true,
            ctes_see_all: true,
            commas_are_joins: true,
            names_calls: false,
            function_column: Some("value"),
            row_address: &["_rowid_"],
            tests_are_integers: true,
            wide_sums_are_integers: true,
            hashes_subqueries: false,
            ties_having: true,
            null_leads: (true, false),
            dates: Dates::Text,
            number_type: "numeric",
            short_floats: &[],
            calls_without_brackets: true,
            has_remote_functions: false,
        }
    }

    fn denied_functions(&self) -> Denied {
        DENIED
    }

    fn refresh_statistics(&self, table: &str) -> Option<String> {
        Some(format!("ANALYZE {table};"))
    }

    fn token(&self, rest: &str) -> Option<Lexed> {
        Some(match rest.as_bytes() {
            [b'-', b'-', ..] => line_comment(rest, &['\n']),
            [b'/', b'*', ..] => block_comment(rest, false),
            [b'`', ..] => name(closed(rest, 0, false)),
            [b'[', ..] => name(rest.find(']').map(|at| at + 1)),
            [b'\'', ..] => string(closed(rest, 0, false)),
            [b'x' | b'X', b'\'', ..] => string(closed(rest, 1, false)),
            [b':', b':', ..] => Err(Flaw::Stray),
            [b'?' | b':' | b'@' | b'#', ..] => Ok((Kind::Marker, 1 + run(&rest[1..], is_letter))),
            _ => Ok((
                Kind::Operator,
                OPERATORS.iter().find(|known| rest.starts_with(**known))?.len(),
            )),
        })
    }

    fn first_operator(&self, run: &str) -> usize {
        run.len()
    }

    fn has_time_of_day(&self, value: &str, _: Option<&str>) -> Option<String> {
        Some(format!("({value}) GLOB '????-??-???*'"))
    }

    /// The comparison turns text into a number only if all of it spells one.
    fn is_number(&self, value: &str) -> String {
        format!("CAST({value} AS numeric) = ({value})")
    }

    fn not_a_number(&self, value: &str, declared_type: &str) -> Option<String> {
        let is_text = ["char", "clob", "text"].iter().any(|part| declared_type.contains(part));
        let test =
            format!("(typeof({value}) IN ('text', 'blob') AND NOT {})", self.is_number(value));
        (!is_text).then_some(test)
    }

    fn glob(&self, value: &str, pattern: &str) -> String {
        format!("({value}) GLOB {}", quote_text(pattern))
    }

    /// Only a row with a NULL takes the slow way, which runs the SELECT again.
    fn among_with_nulls(&self, own: &[String], theirs: &[String], select: &str) -> String {
        let any_null: Vec<_> = own.iter().map(|key| format!("{key} IS NULL")).collect();
        let pairs = own.iter().zip(theirs);
        let same: Vec<_> =
            pairs.map(|(a, b)| format!("kept.{b} IS NOT DISTINCT FROM {a}")).collect();
        format!(
            "CASE WHEN {} THEN EXISTS (SELECT 1 FROM ({select}) AS kept WHERE {}) \
             ELSE (({}) IN ({select})) IS TRUE END",
            any_null.join(" OR "),
            same.join(" AND "),
            own.join(", "),
        )
    }
}
