//! Each place at which a query keeps the first rows of an order.

use sqlparser::ast::{Expr, OrderByExpr};

use crate::analysis::audit::query::*;

/// A cut, and the rows among which it picks.
pub(super) struct Ranking<'a> {
    pub(super) block: &'a Block,
    pub(super) cut: Cut,
    pub(super) ranked: Ranked,
    /// What the query takes from a row that is kept. Rows that agree in it may stand for each other.
    pub(super) shown: Vec<Expr>,
    /// The limit or the filter, as the query words it.
    pub(super) text: String,
    /// It picks among the rows of the block's result, as a limit does.
    pub(super) is_limit: bool,
}

impl<'a> Ranking<'a> {
    pub(super) fn all(block: &'a Block) -> Vec<Self> {
        let outputs = block.outputs.iter().map(|output| output.expr.clone());
        let outputs: Vec<_> = outputs.collect();
        let of_filters =
            block.filters.iter().filter_map(|one| Self::of_filter(block, one, &outputs));
        let of_subqueries = block.conditions().filter_map(|test| Self::of_subquery(block, test));
        let of_values = outputs.iter().flat_map(windows_in).filter_map(|call| {
            let (cut, taken) = Cut::of_first_value(&call)?;
            Some(Self::new(
                block,
                cut,
                block.ranked_by(&call)?,
                std::slice::from_ref(taken),
                print(&call),
            ))
        });
        let is_plain = |one: &Self| {
            let (cut, mut keys) = (&one.cut, one.cut.sort.iter());
            cut.kept > 0 && !cut.sort.is_empty() && !keys.any(|term| has_window(&term.expr))
        };
        let all =
            of_filters.chain(of_subqueries).chain(of_values).chain(Self::of_limit(block, &outputs));
        all.filter(|one| is_plain(one) && !one.block.is_correlated()).collect()
    }

    /// `used` is what the query makes of the rows that are kept.
    pub(super) fn new(
        block: &'a Block,
        cut: Cut,
        ranked: Ranked,
        used: &[Expr],
        text: String,
    ) -> Self {
        let shown = match ranked.are_groups {
            true if block.summarised => Vec::new(),
            true => used.iter().filter(|one| !has_window(one) && !is_fixed(one)).cloned().collect(),
            false => unrepeated(used.iter().flat_map(columns_of)),
        };
        Self { block, cut, ranked, shown, text, is_limit: false }
    }

    /// One that picks among the rows of the block's result.
    pub(super) fn of_result(
        block: &'a Block,
        cut: Cut,
        used: &[Expr],
        text: String,
    ) -> Option<Self> {
        let ranked = Ranked { rows: block.result()?, are_groups: block.keys.is_some() };
        Some(Self { is_limit: true, ..Self::new(block, cut, ranked, used, text) })
    }

    fn of_limit(block: &'a Block, outputs: &[Expr]) -> Option<Self> {
        let limit = block.limit.as_ref().filter(|limit| !limit.idle)?;
        let (partition, sort) = (block.ties.clone(), block.sort.clone());
        let cut = Cut {
            partition,
            sort,
            skipped: limit.offset(),
            kept: limit.rows()?,
            splits_ties: true,
        };
        Self::of_result(block, cut, outputs, limit.text())
    }

    fn of_filter(block: &'a Block, filter: &Filter, outputs: &[Expr]) -> Option<Self> {
        let (cut, ranked) = (filter.cut.clone()?, block.ranked_for(filter)?);
        let keys = if ranked.are_groups { &[] } else { block.group_keys() };
        let mut ranking =
            Self::new(block, cut, ranked, &[outputs, keys].concat(), filter.text.clone());
        if !ranking.ranked.are_groups {
            // Tables that are joined after the window are not among its rows.
            let sorted = sources_of(&ranking.cut.sort);
            ranking.shown.retain(|column| sources_of(column).is_subset(&sorted));
        }
        Some(ranking)
    }

    /// A test of the rank that a subquery gives its rows, where that subquery stays whole.
    fn of_subquery(block: &'a Block, test: &Expr) -> Option<Self> {
        let [rank] = &columns_of(test)[..] else { return None };
        let [(inner, call)] = block.definitions(rank)[..] else { return None };
        let cut = Cut::of_test(&substituted(test, |_| Some(call.clone())))?;
        let outputs = block.outputs.iter().map(|output| &output.expr);
        let used = outputs.chain(block.group_keys()).flat_map(columns_of);
        let used = used.filter(|column| sources_of(column) == sources_of(rank));
        let used = used.filter_map(|column| Some(block.definitions(&column).first()?.1.clone()));
        let ranked = inner.ranked_by(call).filter(|_| inner.limit.is_none())?;
        Some(Self::new(inner, cut, ranked, &used.collect::<Vec<_>>(), print(test)))
    }

    /// "OVER (...)", for the partition and these further keys of it.
    pub(super) fn over(&self, further: &[Expr], sort: &[OrderByExpr]) -> String {
        let keys = listed(self.cut.partition.iter().chain(further));
        let clauses = [("PARTITION BY", keys), ("ORDER BY", sorted_by(sort))];
        let clauses = clauses.iter().filter(|(_, list)| !list.is_empty());
        let clauses: Vec<_> = clauses.map(|(words, list)| format!("{words} {list}")).collect();
        format!("OVER ({})", clauses.join(" "))
    }

    /// The SQL at which a finding on one term of its order points.
    pub(super) fn place(&self, term: &OrderByExpr) -> String {
        match self.block.order.as_ref().filter(|_| self.is_limit) {
            Some(written) => format!("ORDER BY {written}"),
            None if self.cut.sort.len() == 1 => print(term),
            None => self.text.clone(),
        }
    }

    /// Whether each of the joined rows has these values, and ranks as its row of the result does.
    pub(super) fn can_be_drawn(&self, values: &[Expr]) -> bool {
        self.is_limit
            && self.cut.partition.is_empty()
            && self.block.group_filters().next().is_none()
            && !values.iter().any(has_aggregate)
    }

    /// Whether keys show that no two of its rows agree in these values.
    pub(super) fn tells_apart(&self, values: &[Expr]) -> bool {
        let mut by_them = self.block.clone();
        by_them.keys = Some(values.to_vec());
        let fixed = by_them.sources.iter().filter(|source| by_them.is_grouped_by(source));
        let fixed = fixed.flat_map(|one| by_them.singles(&one.alias, values, Grounds::Filters));
        let fixed: Aliases = fixed.map(|(alias, _)| alias).collect();
        let is_fixed = |key: &Expr| by_them.is_group_key(key) || sources_of(key).is_subset(&fixed);
        match self.ranked.are_groups {
            true => self.block.group_keys().iter().all(is_fixed),
            false => fixed == self.block.aliases(),
        }
    }
}
