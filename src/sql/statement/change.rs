//! A DELETE or an UPDATE, and the SELECT of the rows that it would touch.

use std::collections::BTreeSet;
use std::ops::Range;

use super::assignment::{Assignment, assignments};
use super::clauses::Clauses;
use super::rewritten::Rewritten;
use crate::model::{ErrorCode, Result, StatementKind};
use crate::sql::TableName;
use crate::sql::source::Source;

/// What may follow the table, and so is no alias.
const AFTER_TABLE: [&str; 8] =
    ["set", "using", "where", "returning", "order", "limit", "indexed", "not"];
/// The clauses that may follow FROM or USING, in their order.
const LAST_CLAUSES: [&str; 4] = ["where", "returning", "order", "limit"];
/// A SELECT would take these, and a change would not.
const ONLY_IN_A_QUERY: [&str; 5] = ["group", "having", "union", "intersect", "except"];
/// Joins that would take in the changed table too, where a comma binds as tightly as JOIN.
const REACHING_JOINS: [&str; 4] = ["using", "natural", "right", "full"];

#[derive(Debug, Clone)]
pub(crate) struct Change {
    pub(crate) kind: StatementKind,
    pub(crate) table: TableName,
    /// The name by which the statement knows its table, as it is written.
    pub(crate) alias: String,
    pub(crate) assignments: Vec<Assignment>,
    /// The bytes from its first word to its table.
    pub(crate) head: Range<usize>,
    /// The names in the earlier statements of its file that remove or change something.
    pub(crate) changed_before: BTreeSet<String>,
    /// The names in its WHERE, unless they are qualified by another table's.
    tested: BTreeSet<String>,
    text: String,
    // The bytes of each clause without its keyword. One that is left out is empty.
    with: Range<usize>,
    target: Range<usize>,
    /// The alias, or the last part of the table's name.
    name: Range<usize>,
    others: Range<usize>,
    condition: Range<usize>,
    /// ORDER BY and LIMIT, with their keywords.
    cut: Range<usize>,
    /// Its other tables mean the same after a comma.
    can_join: bool,
}

/// Some rows of one table, as the parts of a SELECT.
#[derive(Debug, Clone)]
pub(crate) struct Rows {
    pub(crate) with: String,
    pub(crate) from: String,
    pub(crate) condition: String,
}

impl Rows {
    pub(crate) fn select(&self, list: &str) -> String {
        let Self { with, from, condition } = self;
        let from = if from.is_empty() { String::new() } else { format!(" FROM {from}") };
        format!("{with} SELECT {list}{from} WHERE {condition}").trim_start().to_owned()
    }

    pub(crate) fn and(self, condition: &str) -> Self {
        Self { condition: format!("({}) AND {condition}", self.condition), ..self }
    }
}

impl Change {
    pub(super) fn parse(source: &Source, with: Range<usize>, body: Range<usize>) -> Result<Self> {
        let all = Clauses::of(source, body.clone());
        let is_delete = source.is(body.start, "delete");
        let start = match (is_delete, body.start + 1) {
            (true, from) if source.is(from, "from") => from + 1,
            (true, from) => return Err(all.expected("FROM", from)),
            (false, or) => or + if source.is(or, "or") { 2 } else { 0 },
        };
        let (table, alias, target_end) = target(&all, start)?;
        refuse_shadow(source, &with, &table)?;
        let mut at = target_end;
        at += if source.is(at, "indexed") { 3 } else { 2 * usize::from(source.is(at, "not")) };
        let mut clause = |is_here: &dyn Fn(usize) -> bool, ends: &dyn Fn(usize) -> bool| {
            if at >= body.end || !is_here(at) {
                return Ok(at..at);
            }
            let inside = at + 1..all.find(at + 1, ends);
            at = inside.end;
            if inside.is_empty() {
                Err(all.expected("the rest of the clause", at))
            } else {
                Ok(inside)
            }
        };
        let is = |keyword| move |at| source.is(at, keyword);
        let is_last = |at| source.is_any(at, &LAST_CLAUSES) || source.is_any(at, &ONLY_IN_A_QUERY);
        let set = clause(&|at| !is_delete && source.is(at, "set"), &|at| {
            source.is_from(at) || is_last(at)
        })?;
        if !is_delete && set.is_empty() {
            return Err(all.expected("SET", set.start));
        }
        let others = clause(&is(if is_delete { "using" } else { "from" }), &is_last)?;
        let condition = clause(&is("where"), &is_last)?;
        clause(&is("returning"), &is_last)?;
        if at < body.end && !source.is_any(at, &["order", "limit"]) {
            return Err(all.expected("WHERE or the end", at));
        }
        let cut = at.min(body.end)..all.find_any(at, &["returning"]);
        let reaches = all.outside(others.start).take_while(|at| *at < others.end);
        let reaches = reaches.into_iter().any(|at| source.is_any(at, &REACHING_JOINS));
        Ok(Self {
            kind: if is_delete { StatementKind::Delete } else { StatementKind::Update },
            table,
            alias: source.spelling(alias).to_owned(),
            assignments: assignments(&Clauses::of(source, set))?,
            head: all.bytes(&(body.start..target_end)),
            changed_before: BTreeSet::new(),
            tested: tested(source, condition.clone(), alias),
            text: source.text.clone(),
            with: all.bytes(&with),
            target: all.bytes(&(start..target_end)),
            name: source.span(alias),
            others: all.bytes(&others),
            condition: all.bytes(&condition),
            cut: all.bytes(&cut),
            can_join: !(reaches && source.dialect.rules().commas_are_joins),
        })
    }

    pub(crate) fn has_where(&self) -> bool {
        !self.condition.is_empty()
    }

    /// Whether its WHERE may name a column of its table, given in comparable form.
    pub(crate) fn may_test(&self, column: &str) -> bool {
        self.tested.contains(column)
    }

    pub(crate) fn has_other_tables(&self) -> bool {
        !self.others.is_empty()
    }

    pub(crate) fn is_limited(&self) -> bool {
        !self.cut.is_empty()
    }

    /// The table as a FROM item.
    pub(crate) fn target(&self) -> &str {
        &self.text[self.target.clone()]
    }

    /// The SELECT of its rows, with its other tables joined. A row may then come more than once.
    pub(crate) fn joined(&self) -> Rewritten {
        self.select(if self.can_join { (", ", "") } else { Self::AS_A_TEST })
    }

    /// The SELECT that gives each of its rows once.
    pub(crate) fn unjoined(&self) -> Rewritten {
        self.select(Self::AS_A_TEST)
    }

    const AS_A_TEST: (&str, &str) = (" WHERE EXISTS (SELECT 1 FROM ", ")");

    /// The other tables and the condition go between `open` and `close`.
    fn select(&self, (open, close): (&str, &str)) -> Rewritten {
        let mut select = Rewritten::default();
        let mut add = |before: &str, clause: &Range<usize>, after: &str| {
            if !clause.is_empty() {
                select.add(before, clause.start..clause.start);
                select.copy(&self.text, clause.clone());
                select.add(after, clause.end..clause.end);
            }
        };
        let close = if self.has_other_tables() { close } else { "" };
        add("", &self.with, " ");
        add("SELECT ", &self.name, ".*");
        add(" FROM ", &self.target, "");
        add(open, &self.others, if self.has_where() { "" } else { close });
        add(" WHERE ", &self.condition, close);
        add(" ", &self.cut, "");
        select
    }

    /// The rows of its other tables that meet a row of its own, before any limit.
    pub(crate) fn partners(&self) -> Rows {
        let text = |clause: &Range<usize>| self.text[clause.clone()].to_owned();
        let condition = if self.has_where() { text(&self.condition) } else { "1 = 1".to_owned() };
        Rows { with: text(&self.with), from: text(&self.others), condition }
    }

    /// A test that a row of its table has such partners.
    pub(crate) fn test(partners: &Rows) -> String {
        match partners.with.is_empty() && partners.from.is_empty() {
            true => format!("({})", partners.condition),
            false => format!("EXISTS ({})", partners.select("1")),
        }
    }

    /// The rows of its table that have such partners, some perhaps more than once.
    pub(crate) fn rows(&self, partners: Rows) -> Rows {
        let from = self.target().to_owned();
        match (self.has_other_tables(), self.can_join) {
            (false, _) => Rows { from, ..partners },
            (true, true) => Rows { from: format!("{from}, {}", partners.from), ..partners },
            (true, false) => Rows { with: String::new(), from, condition: Self::test(&partners) },
        }
    }
}

/// The table, the position of the name by which it is known, and the position after both.
fn target(all: &Clauses<'_>, start: usize) -> Result<(TableName, usize, usize)> {
    let source = all.source;
    let first = start + usize::from(source.is_any(start, source.dialect.rules().before_table));
    let named = source.dotted_name(first).filter(|_| !source.is_any(first, &AFTER_TABLE));
    let named =
        named.and_then(|(parts, end)| Some((TableName::from_parts(parts, source.dialect)?, end)));
    let (table, end) = named.ok_or_else(|| all.expected("a table's name", first))?;
    let after = end + usize::from(source.spelling(end) == "*");
    let alias = after + usize::from(source.is(after, "as"));
    Ok(match source.name(alias).is_some() && !source.is_any(alias, &AFTER_TABLE) {
        true => (table, alias, alias + 1),
        false => (table, end - 1, after),
    })
}

fn tested(source: &Source, condition: Range<usize>, alias: usize) -> BTreeSet<String> {
    let name = |at: usize| Some(source.dialect.comparable(&source.name(at)?));
    let is_own = |at: &usize| source.spelling(at - 1) != "." || name(at - 2) == name(alias);
    condition.filter(is_own).filter_map(name).collect()
}

/// The statement would change the table, and its SELECT would read the CTE.
fn refuse_shadow(source: &Source, with: &Range<usize>, table: &TableName) -> Result<()> {
    let own = source.dialect.comparable(&table.name);
    let first = 1 + usize::from(source.is(1, "recursive"));
    let ctes =
        Clauses::of(source, first..with.end).items().into_iter().filter(|cte| !cte.is_empty());
    let is_same =
        |at: &usize| source.name(*at).is_some_and(|name| source.dialect.comparable(&name) == own);
    match ctes.map(|cte| cte.start).find(is_same).filter(|_| table.schema.is_none()) {
        Some(at) => Err(source.error(
            at,
            ErrorCode::RefusedSql,
            format!("The CTE {} has the name of the table that is changed.", source.shown(at)),
            "Rename the CTE, or give the table with its schema.",
        )),
        None => Ok(()),
    }
}
