//! A total over a UNION ALL, as a total over each of its branches.

use sqlparser::ast::Expr;

use super::binding::Output;
use super::block::Block;
use super::filter::Filter;
use super::tree::*;

impl Block {
    /// Each branch of its only source, filtered, grouped and summed up as the block does the whole.
    pub(in crate::analysis::audit) fn over_each_branch(&self) -> Vec<Self> {
        let ([source], Some(keys)) = (&self.sources[..], &self.keys) else { return Vec::new() };
        if !source.subquery.is_appended || !self.row_filters().all(Filter::is_simple) {
            return Vec::new();
        }
        let is_plain =
            |one: &&Self| one.is_plain() && one.outputs.len() == source.table.columns.len();
        let names = source.binding(&source.alias).columns;
        let each = source.subquery.branches.iter().filter(is_plain).map(|branch| {
            let inside = |expr: &Expr| {
                substituted(expr, |column| {
                    let mut pairs = names.iter().zip(&branch.outputs);
                    pairs.find(|(own, _)| own.expr == *column).map(|(_, one)| one.expr.clone())
                })
            };
            let measure = |one: &Output| Output { name: one.name.clone(), expr: inside(&one.expr) };
            let mut block = branch.clone();
            block.filters.extend(self.row_filters().map(|one| branch.filter(inside(&one.expr))));
            block.keys = Some(keys.iter().map(inside).filter(|key| !is_fixed(key)).collect());
            block.measures = self.measures.iter().map(measure).collect();
            block
        });
        each.collect()
    }
}
