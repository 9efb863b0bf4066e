//! Trino's SQL.

use super::grammar::Grammar;
use crate::sql::quoted::{block_comment, closed, line_comment, string};
use crate::sql::token::{Kind, Lexed};
use crate::sql::{Databases, Dates, Denied, Dialect, Rules, quote_text};

/// The functions that the server declares not to be deterministic.
pub(super) const VOLATILE: &str = "rand random shuffle uuid";

const DENIED: Denied = &[
    ("is volatile: it answers differently each time", VOLATILE),
    ("ends the query with an error", "fail"),
    ("calls a service outside the cluster", "ai_*"),
];

/// The longer come first. Trino has no `::`, but its own error says so best.
const OPERATORS: [&str; 18] = [
    "<=", ">=", "<>", "!=", "||", "->", "=>", "::", "<", ">", "=", "+", "-", "*", "/", "%", "|",
    "^",
];

#[derive(Debug)]
pub(super) struct TrinoSql;

impl Dialect for TrinoSql {
    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect {
        &Grammar
    }

    fn rules(&self) -> &'static Rules {
        &Rules {
            names_ignore_case: true,
            databases: Databases::Many,
            only_schema: None,
            builtin_schema: None,
            before_table: &["lateral"],
            in_takes_table: false,
            ctes_see_all: false,
            commas_are_joins: false,
            names_calls: false,
            function_column: None,
            row_address: &[],
            tests_are_integers: false,
            wide_sums_are_integers: true,
            hashes_subqueries: true,
            ties_having: false,
            null_leads: (false, false),
            dates: Dates::Typed,
            number_type: "double",
            short_floats: &["real"],
            calls_without_brackets: false,
            has_remote_functions: true,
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
            [b'-', b'-', ..] => line_comment(rest, &['\n', '\r']),
            [b'/', b'*', ..] => block_comment(rest, false),
            [b'\'', ..] => string(closed(rest, 0, false)),
            [b'x' | b'X', b'\'', ..] => string(closed(rest, 1, false)),
            [b'u' | b'U', b'&', b'\'', ..] => string(closed(rest, 2, false)),
            [b'?', ..] => Ok((Kind::Marker, 1)),
            [b':', ..] if !rest.starts_with("::") => Ok((Kind::Colon, 1)),
            _ => Ok((
                Kind::Operator,
                OPERATORS.iter().find(|known| rest.starts_with(**known))?.len(),
            )),
        })
    }

    fn first_operator(&self, run: &str) -> usize {
        run.len()
    }

    fn has_time_of_day(&self, value: &str, declared_type: Option<&str>) -> Option<String> {
        declared_type?
            .starts_with("timestamp")
            .then(|| format!("{value} <> date_trunc('day', {value})"))
    }

    /// A double's own text has an exponent.
    fn is_number(&self, value: &str) -> String {
        let number = "\\A *[+-]?([0-9]+([.][0-9]*)?|[.][0-9]+)(E-?[0-9]{1,2})? *\\z";
        format!("regexp_like(CAST({value} AS varchar), '{number}')")
    }

    /// Every comparison with NaN is false.
    fn not_a_number(&self, _: &str, _: &str) -> Option<String> {
        None
    }

    fn glob(&self, value: &str, pattern: &str) -> String {
        let pattern = pattern.replace('.', "[.]").replace('+', "[+]").replace('*', ".*");
        format!("regexp_like({value}, {})", quote_text(&format!("(?s)\\A{pattern}\\z")))
    }

    /// By their texts, as a join on IS NOT DISTINCT FROM would compare every pair of rows.
    fn among_with_nulls(&self, own: &[String], theirs: &[String], select: &str) -> String {
        let [own, theirs] = [own, theirs].map(|keys| {
            let texts =
                keys.iter().map(|key| format!("coalesce('=' || CAST({key} AS varchar), '')"));
            texts.collect::<Vec<_>>().join(", ")
        });
        format!("({own}) IN (SELECT {theirs} FROM ({select}) AS kept)")
    }
}
