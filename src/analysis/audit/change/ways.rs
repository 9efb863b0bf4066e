//! The ways to count the rows that keys lead to, the most exact first.

use super::key_graph::{KeyGraph, Link};
use super::reached::{Parents, Reached};
use crate::count::follow_up::{Counter, Uncounted, is_from_rows};
use crate::count::survey::{OpenRelation, Run};
use crate::engine::probe::ForeignKey;
use crate::model::{Figure, Result};
use crate::sql::statement::Change;
use crate::sql::{TableName, not_true};

/// An interval within a factor of two is not worth another way of counting.
const NARROW_BITS: f64 = 1.0;
/// A list may spend all that it is given and show nothing, so the later ways keep the other half.
const LIST_SHARE: f64 = 0.5;
/// Each parent costs an index a few pages, so the default budget would not follow more than these.
const MOST_SOUGHT: u64 = 1_000;

pub(super) type Counted = Result<Figure, Uncounted>;

/// The keys of one table that do the same: all that cascade, or one that doesn't.
pub(super) type Keys<'a> = Vec<&'a Link>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// A SELECT of those rows alone, which an index on the key can count exactly.
    Seek,
    /// The table or a sample of it, against a list of the parents.
    List,
    /// The same, looking each row's parent up, which reads no parent table whole.
    LookUp,
}

pub(super) struct Ways<'a> {
    pub(super) graph: &'a KeyGraph,
    pub(super) change: &'a Change,
    /// The statement's own rows.
    pub(super) touched: Option<Figure>,
    /// The tables that hold a key, where they can be read.
    pub(super) opened: &'a [(&'a TableName, OpenRelation)],
}

impl Ways<'_> {
    /// The rows that `keys` lead to, less those that are among the table's `cascading` ones.
    pub(super) async fn count(
        &self,
        run: &mut Run<'_>,
        (keys, cascading): (&Keys<'_>, Option<&Keys<'_>>),
        share: f64,
    ) -> Result<Counted> {
        let mut best = Err(Uncounted::Unread);
        let Some(table) = keys.first().map(|link| &link.key.child) else { return Ok(best) };
        let fits = self.subject(table).is_some_and(|subject| run.would_scan(subject));
        let are_few =
            self.touched.is_some_and(|rows| rows.high().is_some_and(|most| most <= MOST_SOUGHT));
        let hashes = run.dialect().rules().hashes_subqueries;
        let is_plain = |key: &ForeignKey| hashes || self.is_of_integers(key);
        for way in
            [Way::Seek, Way::List, Way::LookUp].into_iter().skip(usize::from(fits || !are_few))
        {
            let parents = if way == Way::LookUp { Parents::LookedUp } else { Parents::Listed };
            let mut reached = Reached::new(self.graph, self.change, parents, &is_plain);
            let mut conditions = vec![reached.through(keys).map(|sql| format!("({sql})"))];
            conditions.extend(reached.is_untouched(table).map(Some));
            conditions.extend(cascading.map(|keys| Some(not_true(&reached.through(keys)?))));
            let Some(conditions) = conditions.into_iter().collect::<Option<Vec<_>>>() else {
                break;
            };
            let (relation, condition) = (reached.relation(table), conditions.join(" AND "));
            let (relation, conditions) = match way {
                Way::Seek => {
                    (format!("(SELECT 1 AS one FROM {relation} WHERE {condition})"), vec![])
                }
                Way::List | Way::LookUp => (relation, vec![condition]),
            };
            let share = match way {
                // A table that can be counted exactly need not make do with an equal share.
                Way::List if fits => LIST_SHARE,
                Way::Seek | Way::List => LIST_SHARE * share,
                Way::LookUp => share,
            };
            let mut counter = Counter::on(relation);
            let ticket = counter.want(&conditions);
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

    fn subject(&self, table: &TableName) -> Option<&OpenRelation> {
        self.opened.iter().find(|(name, _)| *name == table).map(|(_, subject)| subject)
    }

    /// Integers have no collation, so it doesn't matter on which side of IN they stand.
    fn is_of_integers(&self, key: &ForeignKey) -> bool {
        let mut columns = self.subject(&key.child).into_iter().flat_map(OpenRelation::columns);
        columns.all(|column| {
            !key.columns.contains(&column.name) || column.declared_type.contains("int")
        })
    }
}

fn width(rows: &Counted) -> f64 {
    rows.iter().find(|rows| is_from_rows(**rows)).map_or(f64::INFINITY, Figure::width_bits)
}
