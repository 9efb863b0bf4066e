//! What any SQL must be before it may stand between parentheses in a statement.

use std::collections::HashMap;

use super::effects;
use super::expansion;
use super::markers;
use super::source::Source;
use super::token::Kind;
use crate::model::{ErrorCode, Result};

/// Query builders wrap each term of a chain in brackets, so this is well above what people type.
const DEEPEST_NESTING: usize = 200;

/// Refuses text that could leave its parentheses, lacks a value, does more than read, or would be
/// too large to plan.
pub(super) fn vet(source: &Source) -> Result<()> {
    well_formed(source)?;
    effects::refuse(source)?;
    expansion::refuse(source, &HashMap::new())
}

/// The same, for a statement that is only taken apart, and so may do anything.
pub(super) fn well_formed(source: &Source) -> Result<()> {
    one_statement(source)?;
    markers::refuse(source)?;
    balanced(source)
}

fn one_statement(source: &Source) -> Result<()> {
    match source.positions().find(|at| source.kind(*at) == Some(Kind::Semicolon)) {
        None => Ok(()),
        Some(at) => Err(source.error(
            at,
            ErrorCode::RefusedSql,
            "The SQL holds a second statement, after a semicolon.",
            "Give one condition or one SELECT, with nothing after it.",
        )),
    }
}

fn balanced(source: &Source) -> Result<()> {
    let unpaired = |at, problem| {
        let message = format!("The SQL has a {} that {problem}.", source.shown(at));
        Err(source.error(at, ErrorCode::BadSql, message, "Make the brackets pair up."))
    };
    let mut open = Vec::new();
    for at in source.positions() {
        match source.kind(at) {
            Some(Kind::Open) if open.len() == DEEPEST_NESTING => {
                let message =
                    format!("The SQL nests deeper than the limit of {DEEPEST_NESTING} brackets.");
                let help = "A chain of ANDs or of ORs needs no brackets. Leave them out.";
                return Err(source.error(at, ErrorCode::LimitExceeded, message, help));
            }
            Some(Kind::Open) => open.push(at),
            Some(Kind::Close) => {
                let opener = open.pop().map(|opener| source.spelling(opener));
                if !matches!((opener, source.spelling(at)), (Some("("), ")") | (Some("["), "]")) {
                    return unpaired(at, "closes nothing");
                }
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |at| unpaired(at, "is never closed"))
}
