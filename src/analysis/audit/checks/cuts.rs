//! What goes wrong among the first rows of an order: a NULL leads it, or its end splits a tie.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::Value;
use sqlparser::ast::Expr;

use super::ranking::Ranking;
use super::rows::Rows;
use super::suspicion::Suspicion;
use super::witness::{DrawnValues, Witness, at_least, compare};
use crate::analysis::audit::pool::{CostModel, Pool};
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::syntax::verbatim;

/// The best value of a draw is seldom the table's, unless rows from this many places have it.
const FEWEST_CLUSTERS: usize = 5;

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let each = Ranking::all(block).into_iter().flat_map(|ranking| {
        let found = [ranking.null_first(costs), ranking.tie()].into_iter().flatten();
        found.map(|one| one.about(&ranking.text).routine()).collect::<Vec<_>>()
    });
    each.collect()
}

impl Ranking<'_> {
    /// Whether it picks among the joined rows themselves, of which a sample can be taken.
    fn is_of_rows(&self) -> bool {
        self.is_limit && !self.ranked.are_groups
    }

    fn null_first(&self, costs: CostModel) -> Option<Suspicion> {
        let first = self.cut.sort.first().filter(|term| term.options.nulls_first.is_none())?;
        let (rising, falling) = costs.dialect.rules().null_leads;
        let leads = if is_descending(first) { falling } else { rising };
        if !leads || !self.block.may_be_null(&first.expr) {
            return None;
        }
        let (order, text, skipped) = (quoted(&print(first)), quoted(&self.text), self.cut.skipped);
        let finding = move |rows: Figure| {
            Finding::new(
                FindingCode::NullLoss,
                Level::Warning,
                format!(
                    "{order} puts {} with NULL first, so {text} keeps NULL before any value.",
                    words::rows(rows)
                ),
                "Add NULLS LAST, or leave those rows out with IS NOT NULL. If they are wanted, write NULLS FIRST.",
            )
        };
        let (key, all) = (print(&enclosed(first.expr.clone())), self.over(&[], &[]));
        // A NULL does harm only where it takes the place of a value.
        let items = format!(
            "{key} IS NULL AS is_null, count({key}) {all} AS known, count(*) {all} AS size {}",
            self.ranked.rows
        );
        let test = format!(
            "is_null AND known > 0 AND size > {} AND size - known > {skipped}",
            self.cut.end()
        );
        let by_sample = self.rows_with_null(&first.expr, costs).map(|proof| {
            let finding = finding.clone();
            Suspicion::weighing(proof, Vec::new(), move |rows, _| {
                (rows.low() > skipped).then(|| finding(rows))
            })
        });
        let whole = Suspicion::new(Rows::selected(&items, &test), finding);
        let suspicion = match by_sample {
            Some(by_sample) if !costs.is_small && self.is_of_rows() => by_sample,
            by_sample => whole.or_else(by_sample),
        };
        Some(suspicion.at(self.place(first)))
    }

    /// Those that have NULL for a value, in a form of which a sample can be taken.
    fn rows_with_null(&self, value: &Expr, costs: CostModel) -> Option<Rows> {
        let (block, test) = (self.block, is_null_test(value));
        if self.can_be_drawn(std::slice::from_ref(value)) {
            return Some(Rows::within(block, &[test], costs));
        }
        let is_of_all_groups =
            self.is_limit && self.ranked.are_groups && self.cut.partition.is_empty();
        is_of_all_groups.then(|| {
            let (pool, _) = Pool::of(block, None, &[], costs);
            let is_null = Filter::new(test, String::new(), Stage::Group);
            let filters: Vec<_> = block.filters.iter().chain([&is_null]).collect();
            Rows::of(&pool, pool.conditions(&filters))
        })
    }

    fn tie(&self) -> Option<Suspicion> {
        let keys: Vec<_> = self.cut.sort.iter().map(|term| term.expr.clone()).collect();
        let decided = [&self.cut.partition[..], &keys].concat();
        let mut shown = self.cut.splits_ties.then(|| self.shown.clone())?;
        shown.retain(|value| !decided.contains(value));
        if shown.is_empty() || self.tells_apart(&decided) {
            return None;
        }
        // Not every type can be compared, but each has a text.
        let texts =
            shown.iter().map(|value| verbatim(format!("CAST({} AS varchar)", print(value))));
        let alike: Vec<_> = keys.iter().cloned().chain(texts).collect();
        let items = format!(
            "rank() {} AS place, count(*) {} AS tied, count(*) {} AS alike {}",
            self.over(&[], &self.cut.sort),
            self.over(&keys, &[]),
            self.over(&alike, &[]),
            self.ranked.rows
        );
        let splits = |at: u64| format!("(place <= {at} AND place + tied - 1 > {at})");
        let test = format!(
            "alike < tied AND ({} OR {})",
            splits(self.cut.skipped),
            splits(self.cut.end())
        );
        let (order, text) = (quoted(&sorted_by(&self.cut.sort)), quoted(&self.text));
        let finding = move |rows: Figure, which: &str| {
            Finding::new(
                FindingCode::Truncated,
                Level::Warning,
                format!(
                    "{text} cuts through a tie: {} rank alike by {order}{which}, and nothing decides between them.",
                    words::rows(rows)
                ),
                "The same query may keep other rows next time. Add a key to the order, or keep the whole tie with rank().",
            )
        };
        let witness = self.tie_in_a_draw(shown, finding.clone());
        let whole = Suspicion::new(Rows::selected(&items, &test), move |rows| finding(rows, ""));
        Some(Suspicion { witness, ..whole.at(self.text.clone()) })
    }

    /// Many drawn rows rank first, and they are more different rows of the result than are kept.
    fn tie_in_a_draw(
        &self,
        shown: Vec<Expr>,
        finding: impl Fn(Figure, &str) -> Finding + Send + Sync + 'static,
    ) -> Option<Witness> {
        let (sort, end) = (self.cut.sort.clone(), self.cut.end());
        let keys = sort.iter().map(|term| term.expr.clone());
        let values: Vec<_> = keys.chain(self.block.keys.clone().unwrap_or(shown)).collect();
        let judge = move |rows: &[DrawnValues]| {
            let order = |a: &&DrawnValues, b: &&DrawnValues| {
                let each = sort.iter().zip(a.values.iter().zip(&b.values));
                let mut each =
                    each.map(
                        |(term, (a, b))| {
                            if is_descending(term) { compare(b, a) } else { compare(a, b) }
                        },
                    );
                each.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
            };
            let known =
                rows.iter().filter(|row| !row.values.iter().take(sort.len()).any(Value::is_null));
            let best = known.clone().min_by(order)?;
            let tied = known.filter(|row| order(row, &best).is_eq());
            let clusters: HashSet<_> = tied.clone().map(|row| row.cluster).collect();
            let different: HashSet<_> = tied.map(|row| &row.values).collect();
            let rows = at_least(different.len());
            let is_tie = clusters.len() >= FEWEST_CLUSTERS && rows.count() > end;
            is_tie.then(|| finding(rows, " at the top of a sample").counting(rows))
        };
        self.can_be_drawn(&values).then(|| Witness::new([(self.block, values)], judge))
    }
}
