//! Words that make a statement do more than read: writes, locks, and some built-in functions.
//!
//! The engine also refuses whatever the database declares volatile. These lists add the functions
//! that are declared harmless and are not, and give the worst of the others a plain reason.

use super::Dialect;
use super::lexer::Kind;
use super::reads::table_positions;
use super::source::Source;
use crate::model::{ErrorCode, Result};

/// What the functions do, and their names. A `*` at the end stands for any ending.
type Denied = &'static [(&'static str, &'static str)];

const POSTGRES: Denied = &[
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

const SQLITE: Denied = &[
    ("loads code", "load_extension fts3_tokenizer"),
    ("opens files", "readfile writefile fsdir zipfile"),
    ("changes the database", "pragma_optimize pragma_wal_checkpoint pragma_incremental_vacuum"),
];

/// `UPDATE ONLY db.schema.table * AS alias SET` is the longest way to SET.
const FARTHEST_SET: usize = 10;

pub(super) fn refuse(source: &Source) -> Result<()> {
    let denied = if source.dialect == Dialect::Postgres { POSTGRES } else { SQLITE };
    let denied: Vec<(&str, &str)> = denied
        .iter()
        .flat_map(|(effect, names)| names.split_whitespace().map(|name| (name, *effect)))
        .collect();
    let tables = table_positions(source);
    for at in source.positions() {
        let call = || call(source, at, &called_name(source, at, &tables)?, &denied);
        if let Some((message, help)) = clause(source, at).or_else(call) {
            return Err(source.error(at, ErrorCode::RefusedSql, message, help));
        }
    }
    Ok(())
}

fn clause(source: &Source, at: usize) -> Option<(String, &'static str)> {
    let keyword = || source.spelling(at).to_ascii_uppercase();
    let before = at.wrapping_sub(1);
    if writes(source, at) {
        let help = "headcount only reads. Give the SELECT that finds the same rows.";
        Some((format!("The SQL holds {}, which changes data.", keyword()), help))
    } else if source.is(at, "into") {
        Some(("The SQL holds SELECT INTO, which creates a table.".into(), "Leave out the INTO."))
    } else if source.is(at, "for") && source.is_any(at + 1, &["update", "share", "no", "key"]) {
        let mode = (at + 1..at + 4).find(|at| source.is_any(*at, &["update", "share"]))?;
        let clause = (at..=mode).map(|at| source.spelling(at)).collect::<Vec<_>>().join(" ");
        let message = format!("The SQL holds {}, which locks rows.", clause.to_ascii_uppercase());
        Some((message, "Leave it out: the same rows are counted without it."))
    } else if source.is(at, "uescape") && source.kind(before) == Some(Kind::QuotedName) {
        let message = "The SQL holds a name with UESCAPE, which can't be checked.";
        Some((message.into(), "Write the name out, or escape it with backslashes."))
    } else {
        None
    }
}

/// Whether a statement that writes begins here. Postgres allows its keyword as a column's name.
fn writes(source: &Source, at: usize) -> bool {
    let may_begin = at == 0 || matches!(source.kind(at - 1), Some(Kind::Open | Kind::Close));
    let among_next = |tokens, keyword| (1..=tokens).any(|ahead| source.is(at + ahead, keyword));
    may_begin
        && (source.is(at, "delete") && among_next(1, "from")
            || source.is_any(at, &["insert", "merge", "replace"]) && among_next(3, "into")
            || source.is(at, "update") && among_next(FARTHEST_SET, "set"))
}

/// The name of the function that the token may call, in lower case.
fn called_name(source: &Source, at: usize, tables: &[usize]) -> Option<String> {
    // In Postgres `x.f` calls `f(x)`. In SQLite a function in a table's place needs no brackets,
    // and a string may name it.
    let may_call = matches!(source.spelling(at + 1), "(" | ".")
        || source.kind(at.wrapping_sub(1)) == Some(Kind::Dot)
        || tables.binary_search(&at).is_ok();
    let name = || source.name(at).unwrap_or_else(|| source.spelling(at).replace('\'', ""));
    may_call.then(|| name().to_ascii_lowercase())
}

fn call(
    source: &Source,
    at: usize,
    name: &str,
    denied: &[(&str, &str)],
) -> Option<(String, &'static str)> {
    let (_, effect) = denied.iter().find(|(pattern, _)| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == *pattern,
    })?;
    let message = format!("The SQL calls {}, which {effect}.", source.shown(at));
    Some((message, "Leave it out: SQL that is counted may have no side effects."))
}
