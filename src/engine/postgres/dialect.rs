//! Postgres's SQL, as it is read with `standard_conforming_strings` on, which every run sets.

use crate::sql::quoted::{block_comment, closed, line_comment, name, string};
use crate::sql::token::{Kind, Lexed, is_space, opens_comment, run};
use crate::sql::{Databases, Dates, Denied, Dialect, Rules, quote_text};

const DENIED: Denied = &[
    (
        "runs a query of its own, outside the budget",
        "table_to_xml* schema_to_xml* database_to_xml* query_to_xml* cursor_to_xml* ts_stat \
         ts_rewrite crosstab crosstab2 crosstab3 crosstab4 connectby xpath_table",
    ),
    ("reaches another server", "dblink dblink_*"),
    ("uses up a transaction ID", "txid_current pg_current_xact_id"),
    ("makes the server wait", "pg_sleep*"),
    ("takes or frees a lock", "pg_advisory_* pg_try_advisory_*"),
    ("acts on other sessions", "pg_cancel_backend pg_terminate_backend pg_notify"),
    (
        "changes data",
        "nextval setval lo_creat lo_create lo_from_bytea lo_put lo_truncate lo_unlink lowrite",
    ),
    (
        "opens the server's files",
        "pg_read_file pg_read_binary_file pg_stat_file pg_ls_* pg_file_write pg_file_rename \
         pg_file_unlink lo_import lo_export",
    ),
    (
        "changes the server's state",
        "set_config pg_reload_conf pg_rotate_logfile pg_promote pg_switch_wal pg_stat_reset* \
         pg_stat_statements_reset pg_logical_* pg_create_* pg_drop_replication_slot \
         pg_replication_slot_advance pg_backup_* pg_start_backup pg_stop_backup pg_wal_replay_*",
    ),
];

const OPERATOR_CHARACTERS: &str = "+-*/<>=~!@#%^&|`?";
const LINE_ENDS: [char; 2] = ['\n', '\r'];

#[derive(Debug)]
pub(crate) struct PostgresSql;

impl Dialect for PostgresSql {
    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect {
        &sqlparser::dialect::PostgreSqlDialect {}
    }

    fn rules(&self) -> &'static Rules {
        &Rules {
            names_ignore_case: false,
            databases: Databases::Own,
            only_schema: None,
            builtin_schema: Some("pg_catalog"),
            before_table: &["only", "lateral"],
            in_takes_table: false,
            ctes_see_all: false,
            commas_are_joins: false,
            names_calls: true,
            function_column: None,
            row_address: &["tableoid", "ctid"],
            tests_are_integers: false,
            wide_sums_are_integers: false,
            hashes_subqueries: true,
            ties_having: true,
            null_leads: (false, true),
            dates: Dates::Typed,
            number_type: "numeric",
            short_floats: &["real", "float4"],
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
            [b'-', b'-', ..] => line_comment(rest, &LINE_ENDS),
            [b'/', b'*', ..] => block_comment(rest, true),
            [b'\'', ..] => string(continued(rest, 0, false)),
            [b'e' | b'E', b'\'', ..] => string(continued(rest, 1, true)),
            [b'b' | b'B' | b'n' | b'N' | b'x' | b'X', b'\'', ..] => {
                string(continued(rest, 1, false))
            }
            [b'u' | b'U', b'&', b'\'', ..] => string(continued(rest, 2, false)),
            [b'u' | b'U', b'&', b'"', ..] => name(closed(rest, 2, false)),
            [b'$', ..] => {
                let tag = dollar_tag(rest)?;
                string(rest[tag.len()..].find(tag).map(|at| at + 2 * tag.len()))
            }
            [b':', b':' | b'=', ..] => Ok((Kind::Operator, 2)),
            [b':', ..] => Ok((Kind::Colon, 1)),
            _ => Ok((Kind::Operator, operators(rest)?)),
        })
    }

    /// `n<-1` is `n < -1`: a standard operator gives up the signs at its end.
    fn first_operator(&self, run: &str) -> usize {
        match run.chars().all(|character| "+-*/<>=".contains(character)) {
            true => run.trim_end_matches(['+', '-']).len().max(1),
            false => run.len(),
        }
    }

    fn has_time_of_day(&self, value: &str, declared_type: Option<&str>) -> Option<String> {
        declared_type?
            .starts_with("timestamp")
            .then(|| format!("{value} <> date_trunc('day', {value})"))
    }

    /// The digits are few enough for a numeric, and "C" is a collation that patterns work under.
    fn is_number(&self, value: &str) -> String {
        let number = "^ *[+-]?([0-9]{1,99}([.][0-9]{0,99})?|[.][0-9]{1,99}) *$";
        format!("CAST({value} AS text) COLLATE \"C\" ~ '{number}'")
    }

    fn not_a_number(&self, value: &str, declared_type: &str) -> Option<String> {
        let name = declared_type.split('(').next().filter(|_| !declared_type.ends_with(']'))?;
        matches!(name, "numeric" | "real" | "double precision")
            .then(|| format!("({value}) = 'NaN'"))
    }

    fn glob(&self, value: &str, pattern: &str) -> String {
        let pattern = pattern.replace('.', "[.]").replace('+', "[+]").replace('*', ".*");
        format!("({value}) COLLATE \"C\" ~ {}", quote_text(&format!("^{pattern}$")))
    }

    /// Arrays compare their NULLs as equal, and can be hashed.
    fn among_with_nulls(&self, own: &[String], theirs: &[String], select: &str) -> String {
        let [own, theirs] = [own, theirs].map(|keys| {
            keys.iter().map(|key| format!("ARRAY[{key}]")).collect::<Vec<_>>().join(", ")
        });
        format!("({own}) IN (SELECT {theirs} FROM ({select}) AS kept)")
    }
}

fn operators(rest: &str) -> Option<usize> {
    let ends = |(at, character): &(usize, char)| {
        !OPERATOR_CHARACTERS.contains(*character) || opens_comment(&rest[*at..])
    };
    Some(rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)).filter(|at| *at > 0)
}

/// Postgres joins strings that a line break parts, and reads the later ones as it did the first.
fn continued(rest: &str, mut open: usize, backslashes: bool) -> Option<usize> {
    loop {
        let end = closed(rest, open, backslashes)?;
        open = end + run(&rest[end..], is_space);
        while rest[open..].starts_with("--") {
            open += run(&rest[open..], |character| !LINE_ENDS.contains(&character));
            open += run(&rest[open..], is_space);
        }
        if !(rest[open..].starts_with('\'') && rest[end..open].contains(['\n', '\r'])) {
            return Some(end);
        }
    }
}

/// `$$` or `$name$`.
fn dollar_tag(rest: &str) -> Option<&str> {
    let name = &rest[1..];
    let length = run(name, |c| c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii());
    let numbered = name.starts_with(|first: char| first.is_ascii_digit());
    (name[length..].starts_with('$') && !numbered).then(|| &rest[..length + 2])
}
