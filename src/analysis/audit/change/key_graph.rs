//! Where foreign keys lead from a change, through every level. It reads only the catalog.

use crate::count::follow_up::attempt;
use crate::count::survey::Run;
use crate::engine::probe::{Enforcement, ForeignKey, ForeignKeys, KeyAction};
use crate::model::{Result, StatementKind};
use crate::sql::TableName;
use crate::sql::statement::Change;

/// Each takes a look at the catalog and a count, so more would not fit any usual timeout.
const MOST_EFFECTS: usize = 200;

/// Some rows of a table are deleted, or get a new value in one column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Effect {
    pub(super) table: TableName,
    pub(super) column: Option<String>,
}

/// A key that refers to the rows of an effect.
#[derive(Debug, Clone)]
pub(super) struct Link {
    pub(super) key: ForeignKey,
    pub(super) action: KeyAction,
    pub(super) cause: usize,
    /// What follows for the rows that refer to them, if the key cascades.
    pub(super) effect: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct KeyGraph {
    /// The statement's own come first: one, or one for each of its assignments.
    pub(super) effects: Vec<Effect>,
    pub(super) own: usize,
    pub(super) links: Vec<Link>,
    /// Some keys were not followed.
    pub(super) is_partial: bool,
}

impl KeyGraph {
    pub(super) async fn of(run: &mut Run<'_>, change: &Change) -> Result<Self> {
        let (mut graph, dialect) = (Self::default(), run.dialect());
        let keys = graph.keys_to(run, &change.table).await?;
        let Some(table) = keys.first().map(|key| key.parent.clone()) else { return Ok(graph) };
        let columns: Vec<_> = match change.kind {
            StatementKind::Delete => vec![None],
            _ => {
                change.assignments.iter().map(|one| Some(dialect.comparable(&one.column))).collect()
            }
        };
        graph.own = columns.len();
        graph
            .effects
            .extend(columns.into_iter().map(|column| Effect { table: table.clone(), column }));
        let (mut known, mut cause) = (vec![(table, keys)], 0);
        while let Some(Effect { table, column }) = graph.effects.get(cause).cloned() {
            if cause >= graph.own + MOST_EFFECTS {
                graph.is_partial = true;
                break;
            }
            if known.iter().all(|(name, _)| *name != table) {
                known.push((table.clone(), graph.keys_to(run, &table).await?));
            }
            for key in known.iter().filter(|(name, _)| *name == table).flat_map(|(_, keys)| keys) {
                let mut pairs = key.referenced.iter().zip(&key.columns);
                let pair = pairs.find(|(theirs, _)| Some(dialect.comparable(theirs)) == column);
                match (&column, pair) {
                    (None, _) => graph.link(key, key.on_delete, cause, None),
                    (_, Some((_, own))) => {
                        graph.link(key, key.on_update, cause, Some(dialect.comparable(own)));
                    }
                    _ => {}
                }
            }
            cause += 1;
        }
        Ok(graph)
    }

    async fn keys_to(&mut self, run: &mut Run<'_>, table: &TableName) -> Result<Vec<ForeignKey>> {
        let keys = attempt(run.foreign_keys(table).await)?;
        self.is_partial |= !keys.as_ref().is_ok_and(|keys| !keys.has_hidden);
        let ForeignKeys { mut incoming, .. } = keys.unwrap_or_default();
        incoming.retain(|key| key.enforcement != Enforcement::Off);
        Ok(incoming)
    }

    fn link(&mut self, key: &ForeignKey, action: KeyAction, cause: usize, column: Option<String>) {
        let effect = (action == KeyAction::Cascade).then(|| {
            let effect = Effect { table: key.child.clone(), column };
            self.effects.iter().position(|known| *known == effect).unwrap_or_else(|| {
                self.effects.push(effect);
                self.effects.len() - 1
            })
        });
        self.links.push(Link { key: key.clone(), action, cause, effect });
    }

    /// The tables that hold a key, the nearest first.
    pub(super) fn tables(&self) -> Vec<&TableName> {
        let mut tables = Vec::new();
        for table in self.links.iter().map(|link| &link.key.child) {
            tables.extend((!tables.contains(&table)).then_some(table));
        }
        tables
    }

    pub(super) fn is_own_table(&self, table: &TableName) -> bool {
        self.effects.first().is_some_and(|own| own.table == *table)
    }

    /// The effects that follow from this one and also lead to it. Most have none.
    pub(super) fn circle(&self, effect: usize) -> Vec<usize> {
        let steps = || self.links.iter().filter_map(|link| Some((link.cause, link.effect?)));
        let before = reachable(effect, &steps().map(|(from, to)| (to, from)).collect::<Vec<_>>());
        let mut circle = reachable(effect, &steps().collect::<Vec<_>>());
        circle.retain(|other| before.contains(other));
        circle.sort_unstable();
        circle
    }
}

/// What one step or more lead to.
fn reachable(start: usize, steps: &[(usize, usize)]) -> Vec<usize> {
    let (mut found, mut open) = (Vec::new(), vec![start]);
    while let Some(at) = open.pop() {
        for (_, to) in steps.iter().filter(|(from, _)| *from == at) {
            if !found.contains(to) {
                found.push(*to);
                open.push(*to);
            }
        }
    }
    found
}
