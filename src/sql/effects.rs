//! Words that make a statement do more than read: writes, locks, and some built-in functions.
//!
//! The engine also refuses whatever the database declares volatile. Each dialect adds the functions
//! that are declared harmless and are not, and gives the worst of the others a plain reason.

use super::reads::table_positions;
use super::source::Source;
use super::token::Kind;
use crate::model::{ErrorCode, Result};

/// `UPDATE ONLY db.schema.table * AS alias SET` is the longest way to SET.
const FARTHEST_SET: usize = 10;

pub(super) fn refuse(source: &Source) -> Result<()> {
    let denied: Vec<(&str, &str)> = source
        .dialect
        .denied_functions()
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
    } else if is_remote_call(source, at) {
        let message = format!(
            "The SQL calls {}, which can pass text to another system, where nothing checks it.",
            if source.is(at, "table") { "a table function".to_owned() } else { source.shown(at) }
        );
        Some((message, "Name the table itself, and use built-in functions without a schema."))
    } else if source.is(at, "uescape") && source.kind(before) == Some(Kind::QuotedName) {
        let message = "The SQL holds a name with UESCAPE, which can't be checked.";
        Some((message.into(), "Write the name out, or escape it with backslashes."))
    } else {
        None
    }
}

fn is_remote_call(source: &Source, at: usize) -> bool {
    let is_qualified = source.kind(at.wrapping_sub(1)) == Some(Kind::Dot);
    source.dialect.rules().has_remote_functions
        && source.spelling(at + 1) == "("
        && (source.is(at, "table") || is_qualified)
}

/// Whether a statement that writes begins here. Its keyword may also be a column's name.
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
    // In some engines `x.f` calls `f(x)`. In others a function in a table's place needs no
    // brackets, and a string may name it.
    let may_call_bare = source.spelling(at + 1) == "."
        || source.kind(at.wrapping_sub(1)) == Some(Kind::Dot)
        || tables.binary_search(&at).is_ok();
    let may_call = source.spelling(at + 1) == "("
        || may_call_bare && source.dialect.rules().calls_without_brackets;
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
