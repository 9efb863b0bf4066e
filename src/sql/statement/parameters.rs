//! Writes each parameter's value in its place, as a literal that can be nothing but that value.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use serde_json::Value;

use super::rewritten::Rewritten;
use crate::model::error::nearest;
use crate::model::{Error, ErrorCode, Param, Result, words};
use crate::sql::markers::marker;
use crate::sql::reads::table_positions;
use crate::sql::source::{Source, shown};
use crate::sql::token::{Kind, is_letter};
use crate::sql::{DialectRef, quote_text};

/// What a name may begin with, in the SQL or in the caller's list.
const SIGILS: [char; 4] = [':', '$', '@', '?'];
/// Keywords that end the list of an ORDER BY or a GROUP BY.
const AFTER_A_LIST: [&str; 5] = ["select", "having", "window", "limit", "returning"];
const EQUALITIES: [&str; 4] = ["=", "==", "<>", "!="];
/// Keeps a long value, used many times, from filling memory before the guard's own limit applies.
const LONGEST_BOUND: usize = 4 << 20;

/// How a number is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Numbers<'a> {
    #[default]
    Bare,
    /// In quotes, for an engine that gives a quoted value the type of what it meets.
    Quoted,
    /// In quotes where it is compared with one of these columns, given in comparable form.
    QuotedBeside(&'a [String]),
}

/// A parameter in the text.
struct Use {
    name: String,
    span: Range<usize>,
    /// Its first token.
    at: usize,
    /// It begins an item of an ORDER BY or a GROUP BY, where a bare number is a column's position.
    is_key: bool,
}

/// The text with its values written in. A template's markers stay, for the guard to refuse.
pub(crate) fn bind(
    text: &str,
    params: &BTreeMap<String, Param>,
    numbers: Numbers<'_>,
    dialect: DialectRef,
) -> Result<Rewritten> {
    let source = Source::pasted(text, dialect, None)?;
    let (text, uses) = (&source.text, uses(&source));
    let values: BTreeMap<&str, &Param> =
        params.iter().map(|(name, value)| (name.trim_start_matches(SIGILS), value)).collect();
    require_values(&source, &uses, &values)?;
    let tables: HashSet<_> = table_positions(&source).into_iter().collect();
    // The drivers that take `%(name)s` read `%%` as one sign.
    let doubles_percent = uses.iter().any(|one| text[one.span.clone()].starts_with('%'));
    let (mut bound, mut copied) = (Rewritten::default(), 0);
    let copy = |bound: &mut Rewritten, mut span: Range<usize>| {
        while let Some(at) = text[span.clone()].find("%%").filter(|_| doubles_percent) {
            bound.copy(text, span.start..span.start + at + 1);
            span.start += at + 2;
        }
        bound.copy(text, span);
    };
    for one in &uses {
        let Some(param) = values.get(&*one.name) else { continue };
        let (before, after) = (&text[..one.span.start], &text[one.span.end..]);
        let is_list = param.value().is_array() && source.is(one.at.wrapping_sub(1), "in");
        if tables.contains(&one.at) && !is_list || before.ends_with('.') || after.starts_with('.') {
            let message = format!("{} stands for a name.", shown(&text[one.span.clone()]));
            let help = "A parameter is always a value. Write the name in, or a list as IN (:name).";
            return Err(Error::new(ErrorCode::BadSql, message, help).at(
                None,
                text,
                one.span.clone(),
            ));
        }
        let gap = |touches: bool| if touches { " " } else { "" };
        let joins = |next: char| is_letter(next) || "'&".contains(next);
        let literal = literal(&source, one, param, numbers)?;
        let (left, right) = (gap(before.ends_with(joins)), gap(after.starts_with(joins)));
        copy(&mut bound, copied..one.span.start);
        bound.add(&format!("{left}{literal}{right}"), one.span.clone());
        copied = one.span.end;
        if bound.text.len() > LONGEST_BOUND {
            break;
        }
    }
    copy(&mut bound, copied..text.len());
    Ok(bound)
}

fn uses(source: &Source) -> Vec<Use> {
    let (mut uses, mut highest) = (Vec::<Use>::new(), 0_usize);
    // For each open bracket, whether a list of keys is being read in it.
    let (mut in_keys, mut outer) = (false, Vec::new());
    for at in source.positions() {
        match source.kind(at) {
            Some(Kind::Open) => outer.push(std::mem::take(&mut in_keys)),
            Some(Kind::Close) => in_keys = outer.pop().unwrap_or_default(),
            _ => in_keys = source.is(at, "by") || in_keys && !source.is_any(at, &AFTER_A_LIST),
        }
        let is_new =
            |span: &Range<usize>| uses.last().is_none_or(|last| last.span.end <= span.start);
        let Some(span) = marker(source, at).filter(is_new) else { continue };
        let name = match &source.text[span.clone()] {
            template if template.contains(['{', '}']) => break,
            "?" | "%s" | "%d" => highest.saturating_add(1).to_string(),
            named => match named.strip_prefix("%(") {
                Some(rest) => rest.split(')').next().unwrap_or_default().to_owned(),
                None => named.trim_start_matches(SIGILS).trim_matches('\'').to_owned(),
            },
        };
        highest = highest.max(name.parse().unwrap_or(0));
        let before = at.wrapping_sub(1);
        let is_key = in_keys && (source.is(before, "by") || source.spelling(before) == ",");
        uses.push(Use { name, span, at, is_key });
    }
    uses
}

fn require_values(source: &Source, uses: &[Use], values: &BTreeMap<&str, &Param>) -> Result<()> {
    /// More names than this are no help in a message.
    const MOST_NAMED: usize = 10;
    let mut seen = HashSet::new();
    let lacks = |one: &&Use| !values.contains_key(&*one.name) && seen.insert(one.name.clone());
    let missing: Vec<_> = uses.iter().filter(lacks).take(MOST_NAMED).collect();
    let Some(first) = missing.first() else { return Ok(()) };
    let named = |one: &&Use| match &source.text[one.span.clone()] {
        written if written.contains(&one.name) => shown(written),
        written => format!("{} number {}", shown(written), one.name),
    };
    let names = words::list(&missing.iter().map(named).collect::<Vec<_>>());
    let what = if missing.len() == 1 { "a parameter" } else { "parameters" };
    let unused = values.keys().copied().filter(|name| uses.iter().all(|one| one.name != *name));
    let close = nearest(&first.name, unused.filter(|name| name.parse::<usize>().is_err()));
    let help = match close {
        Some(close) => format!("A value was given for {}. Is that a misspelling?", shown(close)),
        None => {
            format!("Give it with --param {}=VALUE, or under `param` in the request.", first.name)
        }
    };
    let message = format!("The SQL has {what} with no value: {names}.");
    Err(Error::new(ErrorCode::BadSql, message, help).at(None, &source.text, first.span.clone()))
}

fn literal(source: &Source, one: &Use, param: &Param, numbers: Numbers<'_>) -> Result<String> {
    let before = one.at.wrapping_sub(1);
    let meets_text = match numbers {
        Numbers::Bare => false,
        Numbers::Quoted => !source.is_any(before, &["limit", "offset"]),
        Numbers::QuotedBeside(columns) => {
            let column = source
                .name(before.wrapping_sub(1))
                .filter(|_| EQUALITIES.contains(&source.spelling(before)));
            column.is_some_and(|name| columns.contains(&source.dialect.comparable(&name)))
        }
    };
    // psql's `:'name'` asks for quotes.
    let is_quoted = meets_text || source.text[one.span.clone()].ends_with('\'');
    let scalar = |value: &Value, spelling: Option<&str>| {
        let spelling = || spelling.map_or_else(|| value.to_string(), str::to_owned);
        match value {
            Value::Null => "NULL".to_owned(),
            Value::String(text) => quote_text(text),
            Value::Number(_) | Value::Bool(_) if !is_quoted => match spelling() {
                // A sign could join the operator before it, or begin a comment.
                signed if signed.starts_with('-') => format!("({signed})"),
                key if one.is_key && value.is_number() => format!("({key} + 0)"),
                plain => plain,
            },
            _ => quote_text(&spelling()),
        }
    };
    let Value::Array(items) = param.value() else {
        return Ok(scalar(param.value(), param.spelling()));
    };
    let listed = items.iter().map(|item| scalar(item, None)).collect::<Vec<_>>().join(", ");
    match source.spelling(before) {
        _ if source.is(before, "in") => Ok(format!("({listed})")),
        "(" if source.is(before.wrapping_sub(1), "in") => Ok(listed),
        "(" if source.is_any(before.wrapping_sub(1), &["any", "all"]) => {
            Ok(format!("ARRAY[{listed}]"))
        }
        _ => Err(Error::new(
            ErrorCode::BadSql,
            format!(
                "{} is a list, where one value belongs.",
                shown(&source.text[one.span.clone()])
            ),
            "A list can follow IN, ANY or ALL.",
        )
        .at(None, &source.text, one.span.clone())),
    }
}
