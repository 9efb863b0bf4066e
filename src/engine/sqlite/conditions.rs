//! Making a predicate mean, as a value, what it means in a plain WHERE.
//!
//! A probe tests its predicates as values. WHERE differs in three ways: it hands conditions to a
//! virtual table, which may read them as it likes; it stops at the first term that settles an AND or
//! an OR; and it builds an index for an EXISTS that has none.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::catalog::get;
use super::dialect::SqliteSql;
use super::query_plan::virtual_requests;
use super::session::{Fault, Session, query};
use crate::engine::probe::{Group, Probe, Reach};
use crate::model::set::Set;
use crate::model::{Column, Error, ErrorCode, Result};
use crate::sql::{Predicate, quote_name};

const SEARCH_IN_A_VIEW: &str = "a full-text search can't be counted through a view or a SELECT; \
    give the full-text table to --from, or put the search in the SELECT";
const NEEDS_THE_SEARCH: &str = "it has a value only beside the full-text search; join the two \
    with AND in one predicate, or put the search in a SELECT in --from";

/// What is known of the predicates that have been asked about one relation.
pub(super) struct Conditions {
    /// The FROM item.
    from: String,
    alias: String,
    /// The name of a column that tells all its rows apart.
    rowid: Option<&'static str>,
    columns: Vec<String>,
    is_virtual: bool,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// By the predicate's text. Most have none.
    treatments: HashMap<String, Treatment>,
    /// A row has raised an error, perhaps in a term that WHERE would not have reached.
    stop_early: bool,
}

enum Treatment {
    /// A full-text search, which has no meaning outside WHERE.
    Search,
    /// A virtual table would be handed it, so a count is checked against the plain one.
    Checked,
    /// The same in other words, which suit a pass over all the rows.
    Indexed(String),
}

impl Conditions {
    pub(super) fn new(
        from: &str,
        alias: &str,
        rowid: Option<&'static str>,
        columns: &[Column],
        is_virtual: bool,
    ) -> Self {
        let (from, alias) = (from.to_owned(), alias.to_owned());
        let columns = columns.iter().map(|column| column.name.clone()).collect();
        Self { from, alias, rowid, columns, is_virtual, known: Mutex::default() }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A value that is true on the rows that a plain WHERE gives, and false on the others.
    fn among_matches(&self, key: &str, condition: &str) -> String {
        format!("({key} IN (SELECT {key} FROM {} WHERE {condition}))", self.from)
    }

    /// A value that is never NULL, and is the same for two rows only if the predicate is.
    fn key_for(&self, predicate: &Predicate) -> String {
        if let Some(rowid) = self.rowid {
            return rowid.to_owned();
        }
        // `quote` keeps a value's type and all a float's digits, and `hex` what follows a NUL.
        let spelt = |name: &String| format!(" || quote({0}) || hex({0}) || ','", quote_name(name));
        let read = self.columns.iter().filter(|name| predicate.mentions(name));
        format!("(''{})", read.map(spelt).collect::<String>())
    }

    /// The probe's expressions, each in the form in which it is to be tested.
    pub(super) fn as_values(&self, probe: &Probe<'_>) -> Vec<Predicate> {
        let known = self.known();
        let as_value = |(position, predicate): (usize, &Predicate)| {
            let is_in_where =
                probe.reach.given().has(position) || probe.expressions.value == Some(position);
            let text = match known.treatments.get(predicate.text()) {
                _ if is_in_where => None,
                Some(Treatment::Search) => Some(self.among_matches("rowid", &predicate.sql())),
                Some(Treatment::Indexed(text)) if matches!(probe.reach, Reach::Whole) => {
                    Some(text.clone())
                }
                _ if known.stop_early && has_terms(predicate) => {
                    Some(format!("CASE WHEN {0} THEN 1 WHEN NOT {0} THEN 0 END", predicate.sql()))
                }
                _ => None,
            };
            let rewritten = text.and_then(|text| Predicate::parse(&text, &SqliteSql).ok());
            rewritten.unwrap_or_else(|| predicate.clone())
        };
        probe.expressions.all.iter().enumerate().map(as_value).collect()
    }

    /// Whether a probe that raised an error is worth another try, in forms that stop as early as
    /// WHERE does. They test most rows twice, so they are not the first choice.
    pub(super) fn try_stopping_early(&self, probe: &Probe<'_>) -> bool {
        probe.expressions.among(probe.tested).any(|(_, predicate)| has_terms(predicate))
            && !std::mem::replace(&mut self.known().stop_early, true)
    }
}

fn has_terms(predicate: &Predicate) -> bool {
    ["and", "or", "between"].iter().any(|word| predicate.mentions(word))
}

impl Session {
    /// Finds how each predicate must be tested. Returns those that can't be, with the reason.
    pub(super) async fn examine(
        &mut self,
        conditions: &Conditions,
        predicates: &[Predicate],
        reads_virtual_table: bool,
    ) -> Result<Vec<(usize, &'static str)>> {
        let (mut untestable, mut searches) = (Vec::new(), Set::EMPTY);
        for (position, predicate) in predicates.iter().enumerate() {
            let treatment = match reads_virtual_table {
                true => self.treatment_by_virtual_table(conditions, predicate).await?,
                false => self.with_indexed_exists(conditions, predicate).await?,
            };
            match treatment {
                Some(Treatment::Search) if !conditions.is_virtual => {
                    untestable.push((position, SEARCH_IN_A_VIEW));
                }
                Some(treatment) => {
                    if matches!(treatment, Treatment::Search) {
                        searches = searches | Set::of(position);
                    }
                    conditions.known().treatments.insert(predicate.text().to_owned(), treatment);
                }
                None => {}
            }
        }
        if !searches.is_empty() {
            // This lacks the hidden columns, through which `rank` and `bm25` see the search.
            let Conditions { from, alias, .. } = conditions;
            let names = ["rowid", "_rowid_", "oid", "docid"].map(|name| format!("rowid AS {name}"));
            let plain = format!("(SELECT *, {} FROM {from}) AS {alias}", names.join(", "));
            for (position, predicate) in predicates.iter().enumerate() {
                if !searches.has(position)
                    && self.steps(&plain, "1", &predicate.sql()).await?.is_none()
                {
                    untestable.push((position, NEEDS_THE_SEARCH));
                }
            }
        }
        Ok(untestable)
    }

    async fn treatment_by_virtual_table(
        &mut self,
        conditions: &Conditions,
        predicate: &Predicate,
    ) -> Result<Option<Treatment>> {
        let as_value =
            self.steps(&conditions.from, &predicate.sql(), "1").await?.unwrap_or_default();
        let in_where =
            self.steps(&conditions.from, "1", &predicate.sql()).await?.unwrap_or_default();
        let (as_value, in_where) = (virtual_requests(&as_value), virtual_requests(&in_where));
        // FTS5 marks a search with an M, and also takes `=` for one.
        let searches = |requests: &[&str]| requests.concat().matches('M').count();
        let is_search = searches(&in_where) > searches(&as_value)
            || (conditions.is_virtual && predicate.mentions("match"));
        let treatment = if is_search { Treatment::Search } else { Treatment::Checked };
        Ok((as_value != in_where).then_some(treatment))
    }

    /// As a value, an EXISTS with no index scans its table for each row.
    async fn with_indexed_exists(
        &mut self,
        conditions: &Conditions,
        predicate: &Predicate,
    ) -> Result<Option<Treatment>> {
        let mut text = predicate.text().to_owned();
        for span in predicate.exists_tests().into_iter().rev() {
            let test = &predicate.text()[span.clone()];
            let steps = self.steps(&conditions.from, "1", test).await?.unwrap_or_default();
            if steps.iter().any(|line| line.contains(" EXISTS USING AUTOMATIC ")) {
                text.replace_range(
                    span,
                    &conditions.among_matches(&conditions.key_for(predicate), test),
                );
            }
        }
        Ok((text != predicate.text()).then_some(Treatment::Indexed(text)))
    }

    /// Holds the tallies of all the rows against a plain count, wherever a virtual table has a say.
    pub(super) async fn check_against_where(
        &mut self,
        conditions: &Conditions,
        probe: &Probe<'_>,
        groups: &[Group],
    ) -> Result<(), Fault> {
        for (position, predicate) in probe.expressions.among(probe.conditions()) {
            let has_a_say = matches!(
                conditions.known().treatments.get(predicate.text()),
                Some(Treatment::Search | Treatment::Checked)
            );
            if !has_a_say {
                continue;
            }
            let sql = format!("SELECT count(*) FROM {} WHERE {}", conditions.from, predicate.sql());
            let counted: u64 = self.run(query(sql)).await?.first().map_or(0, |row| get(row, 0));
            let meeting = groups.iter().filter(|group| group.meets.has(position));
            if counted != meeting.map(|group| group.rows).sum::<u64>() {
                return Err(Fault::Fatal(not_a_filter(predicate.text())));
            }
        }
        Ok(())
    }
}

fn not_a_filter(text: &str) -> Error {
    let message = "For this condition a virtual table gives other rows than those of its own that \
                   meet it.";
    let help = "If it is an argument, put it in a SELECT in --from. A full-text index that is \
                behind its content needs its `rebuild` command.";
    Error::new(ErrorCode::RefusedSql, message, help).at(None, text, 0..text.len())
}
