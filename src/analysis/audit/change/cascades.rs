//! Counts the rows that foreign keys would take along, set to NULL, or refuse to orphan.

use super::key_graph::{KeyGraph, Link};
use super::ways::{Keys, Ways};
use crate::analysis::findings::is_none;
use crate::count::follow_up::{Uncounted, attempt, is_from_rows};
use crate::count::survey::{OpenRelation, Run};
use crate::engine::probe::{Enforcement, ForeignKey, KeyAction};
use crate::model::{Cascade, Figure, Finding, FindingCode, Level, Result, StatementKind, words};
use crate::sql::statement::Change;
use crate::sql::{DialectRef, Relation, TableName, quote_name};

/// What the keys to a changed table would do.
#[derive(Default)]
pub(in crate::analysis::audit) struct Consequences {
    pub(in crate::analysis::audit) cascades: Vec<Cascade>,
    pub(in crate::analysis::audit) findings: Vec<Finding>,
    /// The counts neither show nor rule out rows that a key would leave behind.
    pub(in crate::analysis::audit) is_open: bool,
}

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
    touched: Option<Figure>,
) -> Result<Consequences> {
    let graph = KeyGraph::of(run, change).await?;
    let tables = graph.tables();
    let mut opened: Vec<(&TableName, OpenRelation)> = Vec::new();
    for table in &tables {
        let relation = Relation::parse(&table.sql(), run.dialect())?;
        opened.extend(attempt(run.open(&relation).await)?.ok().map(|subject| (*table, subject)));
    }
    let doubt = Doubt::of(&graph, change, &opened);
    let (mut cascades, mut findings, mut is_open) = (Vec::new(), Vec::new(), doubt.may_be_more);
    let groups: Vec<_> = tables.iter().map(|table| grouped(&graph, table)).collect();
    let mut left: usize = groups.iter().map(Vec::len).sum();
    let ways = Ways { graph: &graph, change, touched, opened: &opened };
    for (table, groups) in tables.iter().zip(&groups) {
        for keys in groups {
            let Some(link) = keys.first() else { continue };
            // A row that goes too is neither left behind nor in the way.
            let cascading = groups.iter().find(|others| {
                link.effect.is_none() && others.iter().any(|one| one.effect.is_some())
            });
            let rows = ways.count(run, (keys, cascading), 1.0 / left as f64).await?;
            left -= 1;
            is_open |= link.effect.is_none()
                && !rows.as_ref().is_ok_and(|rows| is_none(*rows) || doubt.widen(*rows).low() > 0);
            findings.extend(match &rows {
                Ok(rows) if is_from_rows(*rows) => {
                    left_behind(link, doubt.widen(*rows), change, run.dialect())
                }
                Ok(_) => Some(unchecked(&link.key, &Uncounted::Unread)),
                Err(reason) => Some(unchecked(&link.key, reason)),
            });
            cascades.extend(link.effect.map(|_| Cascade {
                table: label(table),
                figure: rows.ok().map(|rows| doubt.widen(rows)).into(),
                always_enforced:
                    keys.iter().all(|link| link.key.enforcement != Enforcement::Optional),
            }));
        }
    }
    findings.extend(graph.is_partial.then(|| {
        let message = "Some foreign keys were not followed, so more rows may go or change.";
        let help = "They are in tables that may not be read here, or too many levels away.";
        Finding::new(FindingCode::Unchecked, Level::Note, message, help)
    }));
    Ok(Consequences { cascades, findings, is_open })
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
fn left_behind(link: &Link, rows: Figure, change: &Change, dialect: DialectRef) -> Option<Finding> {
    if rows.low() == 0 {
        return None;
    }
    let (key, statement) = (&link.key, change.kind.keyword());
    let verb = if change.kind == StatementKind::Delete { "removes" } else { "changes" };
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
        _ if change.changed_before.contains(&dialect.comparable(&key.child.name)) => {
            let outcome = "An earlier statement may have dealt with those.".to_owned();
            (FindingCode::KeyConflict, Level::Note, outcome, "Check that it leaves none of them.")
        }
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
    table.parts().map(part).collect::<Vec<_>>().join(".")
}
