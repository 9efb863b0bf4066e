//! Having the server check a user's SQL without running it.

use super::super::advice::{self, Mistake};
use super::super::missing;
use super::explain::EXPLAIN;
use super::fault::{self, Fault};
use super::plan::Node;
use super::query::{Query, query};
use super::reader::Reader;
use super::steering::Steering;
use super::table::Table;
use crate::engine::probe::OpenRelation;
use crate::model::{Column, Error, ErrorCode, Result};
use crate::sql::Predicate;

/// Postgres inlines such a CTE unless something in it is volatile, so its scan gives that away.
const PROBE: &str = "headcount_probe";

/// What an expression is used as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Condition,
    /// A condition whose share of the rows the planner is not to work out.
    Unweighed,
    Number,
    Any,
}

pub(super) enum Vetted {
    /// It may run.
    Planned(Box<Node>),
    /// Planning it raised this error.
    Raises(String),
    /// Its names and types are right, but the budget doesn't allow it to be planned.
    Unplanned,
}

/// A SELECT that holds a user's text, as a statement that reveals whether it is volatile.
pub(super) struct Trial<'a> {
    sql: String,
    text: &'a str,
    /// Where the text starts in the statement.
    start: usize,
}

impl<'a> Trial<'a> {
    pub(super) fn new(before: &str, text: &'a str, after: &str) -> Self {
        let before = format!("{EXPLAIN}WITH {PROBE} AS NOT MATERIALIZED ({before}");
        let sql = format!("{before}{text}{after}) SELECT 1 FROM {PROBE}");
        Self { sql, text, start: before.len() }
    }

    /// That of an expression over a FROM item.
    pub(super) fn of(from: &str, expression: &'a Predicate, role: Role) -> Self {
        // In WHERE, an aggregate, a window or a function that returns rows is an error.
        let after = match role {
            Role::Condition => "\n)",
            Role::Unweighed => "\nAND true) IS NOT NULL",
            Role::Number => "\n)::float8 IS NOT NULL",
            Role::Any => "\n) IS NOT NULL",
        };
        Self::new(&format!("SELECT 1 FROM {from} WHERE (\n"), expression.text(), after)
    }

    pub(super) fn query(&self) -> Query {
        query(&self.sql)
    }

    /// The bytes of the user's text that an error points at.
    fn place(&self, fault: &Fault) -> Option<std::ops::Range<usize>> {
        let Fault::Server(error) = fault else { return None };
        let (at, _) = self.sql.char_indices().nth(fault::position(error)?)?;
        Some(missing::name_at(self.text, at.saturating_sub(self.start)))
    }
}

/// By the code and the server's function that raised it, as a message may be in any language.
fn mistake(fault: &Fault) -> Option<Mistake> {
    let Fault::Server(error) = fault else { return None };
    match (fault.code(), error.routine()?) {
        ("42601", "scanner_yyerror") => Some(Mistake::Syntax),
        ("42803", "check_agglevels_and_constraints") | ("42P20", "transformWindowFuncCall") => {
            Some(Mistake::ManyRows)
        }
        ("42804", "coerce_to_boolean") => Some(Mistake::NotACondition),
        ("22P02" | "22007", _) => Some(Mistake::UnreadableValue),
        ("42883", "op_error") => Some(Mistake::UnlikeTypes),
        _ => None,
    }
}

pub(super) fn is_volatile(plan: &Node) -> bool {
    plan.nodes().iter().any(|node| node.cte.as_deref() == Some(PROBE))
}

pub(super) fn volatile(what: &str, text: &str) -> Error {
    Error::new(
        ErrorCode::RefusedSql,
        format!("{what} calls a volatile function."),
        "A volatile function may have side effects, or answer differently each time. If it only \
         reads, declare it STABLE.",
    )
    .at(None, text, 0..text.len())
}

impl Reader {
    pub(super) async fn try_out(&mut self, trial: &Trial<'_>) -> Result<Node, Fault> {
        self.plan(trial.query(), Steering::NONE).await
    }

    /// Has names and types checked without a plan, after which no row may be read.
    pub(super) async fn check_only(&mut self, trial: &Trial<'_>) -> Result<(), Fault> {
        self.store.has_unvetted = true;
        self.reserve_all_if_unvetted();
        // A CTE that nothing reads is checked, and not planned.
        let unread = query(trial.sql.trim_end_matches(&format!(" FROM {PROBE}")));
        self.session.json::<serde::de::IgnoredAny>(unread, Steering::NONE).await.map(drop)
    }

    /// Whether a policy hides rows from a SELECT that is known to plan. Its plan can't tell: a
    /// policy may be a parent's, bind a view's owner and not this role, or remove a scan outright.
    pub(super) async fn meets_a_policy(&mut self, select: &str) -> Result<bool> {
        if self.store.has_policies.is_none() {
            let sql = "SELECT to_json(EXISTS (SELECT FROM pg_class WHERE relrowsecurity))";
            self.store.has_policies = self.session.definitions(query(sql)).await?.pop();
        }
        if self.store.has_policies == Some(false) {
            return Ok(false);
        }
        // With this off, a statement fails where a policy would apply.
        let (off, plan) = ("SET LOCAL row_security TO off", query(format!("{EXPLAIN}{select}")));
        match self.session.json_under::<serde::de::IgnoredAny>(off, plan).await {
            Err(fault) if fault.code() == fault::NOT_PERMITTED => Ok(true),
            outcome => self.unless_refused(outcome).map(|_| false),
        }
    }

    /// The same for the tables that an expression's subqueries read.
    pub(super) async fn looks_through_a_policy(
        &mut self,
        table: &Table,
        expression: &Predicate,
    ) -> Result<bool> {
        if !expression.has_subquery() {
            return Ok(false);
        }
        let (from, text) = (&table.from, expression.text());
        self.meets_a_policy(&format!("SELECT 1 FROM {from} WHERE (\n{text}\n) IS NOT NULL")).await
    }

    /// Says what is wrong with the user's text, and where.
    pub(super) async fn blame(
        &mut self,
        trial: &Trial<'_>,
        fault: Fault,
        known: &[Column],
    ) -> Error {
        let place = trial.place(&fault);
        let written = place.clone().and_then(|place| trial.text.get(place)).unwrap_or_default();
        let name = written.replace('"', "");
        let no_from_item =
            matches!(&fault, Fault::Server(error) if error.routine() == Some("errorMissingRTE"));
        let mistake = mistake(&fault);
        let error = match fault.code() {
            "42703" if !name.is_empty() => missing::column(&name, trial.text, known),
            "42P01" | "3F000" if !name.is_empty() && !no_from_item => {
                missing::table(&name, &self.tables().await.unwrap_or_default())
            }
            _ => fault.explain(&self.session.account),
        };
        advice::point(error, mistake, trial.text, place)
    }

    pub(super) async fn vet(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expression: &Predicate,
        role: Role,
    ) -> Result<Vetted> {
        let real = Trial::of(&table.from, expression, role);
        if !self.can_plan() {
            return match self.check_only(&real).await {
                Ok(()) => Ok(Vetted::Unplanned),
                Err(fault) => Err(self.blame(&real, fault, &subject.columns).await),
            };
        }
        let plan = match self.try_out(&real).await {
            Ok(plan) => plan,
            Err(fault) => {
                return match fault.raised(&self.session.account) {
                    Some(message) => Ok(Vetted::Raises(message)),
                    None => Err(self.blame(&real, fault, &subject.columns).await),
                };
            }
        };
        let volatile_itself = match &table.stand_in {
            Some(stand_in) => {
                let planned = self.try_out(&Trial::of(stand_in, expression, role)).await;
                self.unless_refused(planned)?.is_none_or(|plan| is_volatile(&plan))
            }
            None => is_volatile(&plan),
        };
        if volatile_itself || expression.mentions(PROBE) {
            return Err(volatile("The expression", expression.text()));
        }
        Ok(Vetted::Planned(Box::new(plan)))
    }
}
