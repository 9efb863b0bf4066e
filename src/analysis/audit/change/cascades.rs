//! Counts the rows that foreign keys would take along, set to NULL, or refuse to orphan.

use super::key_graph::{KeyGraph, Link};
use super::reached::Reached;
use crate::analysis::findings::is_none;
use crate::count::follow_up::{Counter, Uncounted, attempt, is_from_rows};
use crate::count::survey::{OpenRelation, Run};
use crate::engine::probe::{Enforcement, ForeignKey, KeyAction};
use crate::model::{Cascade, Figure, Finding, FindingCode, Level, Result, StatementKind, words};
use crate::sql::statement::Change;
use crate::sql::{Relation, TableName, quote_name};

/// An interval within a factor of two is not worth a second way of counting.
const NARROW_BITS: f64 = 1.0;
/// A list may spend all that it is given and show nothing, so the lookups keep the other half.
const LIST_SHARE: f64 = 0.5;

type Counted = Result<Figure, Uncounted>;

/// The keys of one table that do the same: all that cascade, or one that doesn't.
type Keys<'a> = Vec<&'a Link>;

/// The tables on which a change's keys would be counted.
pub(in crate::analysis::audit) async fn tables_reached(
    run: &mut Run<'_>,
    change: &Change,
) -> Result<Vec<String>> {
    Ok(KeyGraph::of(run, change).await?.tables().into_iter().map(label).collect())
}

pub(in crate::analysis::audit) async fn count_cascades(
    run: &mut Run<'_>,
    change: &Change,
) -> Result<(Vec<Cascade>, Vec<Finding>)> {
    let graph = KeyGraph::of(run, change).await?;
    let tables = graph.tables();
    let mut opened: Vec<(&TableName, OpenRelation)> = Vec::new();
    for table in &tables {
        let relation = Relation::parse(&table.sql(), run.dialect())?;
        opened.extend(attempt(run.open(&relation).await)?.ok().map(|subject| (*table, subject)));
    }
    let doubt = Doubt::of(&graph, change, &opened);
    let (mut cascades, mut findings) = (Vec::new(), Vec::new());
    let groups: Vec<_> = tables.iter().map(|table| grouped(&graph, table)).collect();
    let mut left: usize = groups.iter().map(Vec::len).sum();
    for (table, groups) in tables.iter().zip(&groups) {
        for keys in groups {
            let rows =
                count(run, (&graph, change, &opened), (keys, groups), 1.0 / left as f64).await?;
            left -= 1;
            let Some(link) = keys.first() else { continue };
            let rows = rows.map(|rows| doubt.widen(rows));
            let always_enforced =
                keys.iter().all(|link| link.key.enforcement != Enforcement::Optional);
            match rows
                .clone()
                .and_then(|rows| is_from_rows(rows).then_some(rows).ok_or(Uncounted::Unread))
            {
                Ok(rows) => findings.extend(left_behind(link, rows, change.kind)),
                Err(reason) => findings.push(unchecked(&link.key, &reason)),
            }
            if link.effect.is_some() {
                cascades.push(Cascade {
                    table: label(table),
                    figure: rows.ok().into(),
                    always_enforced,
                });
            }
        }
    }
    findings.extend(graph.is_partial.then(|| {
        let message = "Some foreign keys were not followed, so more rows may go or change.";
        let help = "They are in tables that may not be read here, or too many levels away.";
        Finding::new(FindingCode::Unchecked, Level::Note, message, help)
    }));
    Ok((cascades, findings))
}

fn grouped<'a>(graph: &'a KeyGraph, table: &TableName) -> Vec<Keys<'a>> {
    let mut groups: Vec<Keys<'a>> = Vec::new();
    for link in graph.links.iter().filter(|link| link.key.child == *table) {
        let is_alike =
            |other: &&Link| other.key == link.key || other.effect.and(link.effect).is_some();
        match groups.iter_mut().find(|group| group.iter().any(is_alike)) {
            Some(group) => group.push(link),
            None => groups.push(vec![link]),
        }
    }
    groups
}

/// The rows of one table that a group of its keys leads to.
///
/// It lists the parents first, in a SELECT of those rows alone, which an index on the child can
/// count exactly. If the budget can't pay for the list, a sample of the table looks its parents up.
async fn count(
    run: &mut Run<'_>,
    (graph, change, opened): (&KeyGraph, &Change, &[(&TableName, OpenRelation)]),
    (keys, all): (&Keys<'_>, &[Keys<'_>]),
    share: f64,
) -> Result<Counted> {
    let Some(table) = keys.first().map(|link| &link.key.child) else {
        return Ok(Err(Uncounted::Unread));
    };
    let lists_anything = run.dialect().rules().hashes_subqueries;
    let cascades = |keys: &Keys<'_>| keys.iter().any(|link| link.effect.is_some());
    // A table that can be counted exactly need not make do with an equal share.
    let fits = opened.iter().any(|(name, subject)| *name == table && run.would_scan(subject));
    let mut best = Err(Uncounted::Unread);
    for lists in [true, false] {
        let looks_up =
            |key: &ForeignKey| !(lists && (lists_anything || is_of_integers(key, opened)));
        let mut reached = Reached::new(graph, change, &looks_up);
        let mut conditions = vec![reached.through(keys).map(|sql| format!("({sql})"))];
        conditions.extend(reached.is_untouched(table).map(Some));
        // A row that goes too is neither left behind nor in the way.
        if let Some(others) = all.iter().find(|others| cascades(others) && !cascades(keys)) {
            conditions.push(reached.through(others).map(|sql| format!("({sql}) IS NOT TRUE")));
        }
        let Some(conditions) = conditions.into_iter().collect::<Option<Vec<_>>>() else { break };
        let (relation, condition) = (reached.relation(table), conditions.join(" AND "));
        let (mut counter, conditions) = match lists {
            true => (
                Counter::on(format!("(SELECT 1 AS one FROM {relation} WHERE {condition})")),
                vec![],
            ),
            false => (Counter::on(relation), vec![condition]),
        };
        let ticket = counter.want(&conditions);
        let share = if lists { LIST_SHARE * if fits { 1.0 } else { share } } else { share };
        let rows = counter.count(run, share).await?.estimate(ticket);
        if best.is_err() || width(&rows) < width(&best) {
            best = rows;
        }
        if width(&best) <= NARROW_BITS {
            break;
        }
    }
    Ok(best)
}

fn width(rows: &Counted) -> f64 {
    rows.iter().find(|rows| is_from_rows(**rows)).map_or(f64::INFINITY, Figure::width_bits)
}

/// Integers have no collation, so it doesn't matter on which side of IN they stand.
fn is_of_integers(key: &ForeignKey, opened: &[(&TableName, OpenRelation)]) -> bool {
    let child = opened.iter().filter(|(table, _)| **table == key.child);
    let mut columns = child.flat_map(|(_, subject)| subject.columns());
    columns
        .all(|column| !key.columns.contains(&column.name) || column.declared_type.contains("int"))
}

/// The ways in which the rows that were counted may differ from those that the keys would reach.
struct Doubt {
    may_be_fewer: bool,
    may_be_more: bool,
}

impl Doubt {
    fn of(graph: &KeyGraph, change: &Change, opened: &[(&TableName, OpenRelation)]) -> Self {
        let may_keep_value = |link: &Link| {
            change.assignments.get(link.cause).is_some_and(|assignment| assignment.value.is_none())
        };
        Self {
            may_be_fewer: change.is_limited()
                || graph.links.iter().any(|link| link.key.has_heirs || may_keep_value(link)),
            // A key's action takes no notice of policies.
            may_be_more: graph.is_partial || opened.iter().any(|(_, subject)| subject.row_security),
        }
    }

    fn widen(&self, rows: Figure) -> Figure {
        if !self.may_be_more && (!self.may_be_fewer || is_none(rows)) {
            return rows;
        }
        let low = if self.may_be_fewer { 0 } else { rows.low() };
        let high = rows.high().filter(|_| !self.may_be_more);
        Figure::inexact(rows.count(), low, high, rows.rate_source(), rows.method())
    }
}

/// The finding on a key that doesn't cascade.
fn left_behind(link: &Link, rows: Figure, kind: StatementKind) -> Option<Finding> {
    if rows.low() == 0 {
        return None;
    }
    let (key, statement) = (&link.key, kind.keyword());
    let verb = if kind == StatementKind::Delete { "removes" } else { "changes" };
    let fact = format!(
        "In {}, {} refers to a row of {} that the {statement} {verb}.",
        words::rows(rows),
        spelt(key),
        label(&key.parent),
    );
    let set_to = |value| {
        let help = "Those rows stay, and no longer say what they referred to.";
        (FindingCode::SetNull, Level::Note, format!("It would be set to {value}."), help)
    };
    let (code, level, outcome, help) = match link.action {
        KeyAction::Cascade => return None,
        KeyAction::SetNull => set_to("NULL"),
        KeyAction::SetDefault => set_to("its default"),
        KeyAction::NoAction | KeyAction::Restrict => {
            let outcome = match key.enforcement {
                Enforcement::Optional => {
                    "The statement would fail, or with foreign keys off, leave orphans."
                }
                _ => "The statement would fail.",
            };
            let help = "Delete or update those rows first, or leave their parents out.";
            (FindingCode::KeyConflict, Level::Warning, outcome.to_owned(), help)
        }
    };
    Some(Finding::new(code, level, format!("{fact} {outcome}"), help).counting(rows))
}

fn unchecked(key: &ForeignKey, reason: &Uncounted) -> Finding {
    let message =
        format!("The rows that {} leads to were not counted. {}", spelt(key), reason.cause());
    Finding::new(FindingCode::Unchecked, Level::Note, message, reason.help())
}

/// "sale.buyer_id", "line (order_id, shop_id)".
fn spelt(key: &ForeignKey) -> String {
    match &key.columns[..] {
        [only] => format!("{}.{only}", label(&key.child)),
        all => format!("{} ({})", label(&key.child), all.join(", ")),
    }
}

fn label(table: &TableName) -> String {
    let part =
        |name: &String| if name.contains(['.', '"']) { quote_name(name) } else { name.clone() };
    table.schema.iter().chain([&table.name]).map(part).collect::<Vec<_>>().join(".")
}
