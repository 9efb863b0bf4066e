//! Sampling a SELECT by the files or partitions of one of its tables.
//!
//! The SELECT is given further outputs, which carry each row's file out of it. A test on those
//! outside then reaches the table's scan, as the plan must confirm.

use sqlparser::ast::{JoinOperator, SetExpr, TableFactor};

use super::dialect::TrinoSql;
use crate::sql::{SampleableSelect, Select, TableName, quote_name};

/// A table of the outermost FROM, to one row of which each row of the result belongs.
pub(super) struct Carrier {
    pub(super) table: TableName,
    /// The name by which the SELECT knows it, in quotes.
    alias: String,
    /// Where the SELECT's outputs begin.
    outputs: usize,
}

impl Carrier {
    pub(super) fn all(select: &Select) -> Vec<Self> {
        let Some(SetExpr::Select(body)) = select.tree().map(|query| &*query.body) else {
            return Vec::new();
        };
        let outputs = SampleableSelect::offset(select.text(), body.select_token.0.span.end);
        let mut factors = Vec::new();
        for tables in &body.from {
            factors.push(&tables.relation);
            for join in &tables.joins {
                match join.join_operator {
                    JoinOperator::Join(_) | JoinOperator::Inner(_) | JoinOperator::CrossJoin(_) => {
                        factors.push(&join.relation)
                    }
                    JoinOperator::Left(_) | JoinOperator::LeftOuter(_) => {}
                    _ => return Vec::new(),
                }
            }
        }
        let ways = SampleableSelect::all(select, &TrinoSql);
        let carrier = |factor: &TableFactor| {
            let TableFactor::Table { name, alias, .. } = factor else { return None };
            let parts = name.0.iter().map(|part| Some(part.as_ident()?.value.clone()));
            let parts: Vec<_> = parts.collect::<Option<_>>()?;
            let mut bases = ways.iter().flat_map(SampleableSelect::bases);
            let table = bases.find(|base| base.parts().eq(&parts))?.clone();
            let alias = quote_name(alias.as_ref().map_or(&table.name, |alias| &alias.name.value));
            Some(Self { table, alias, outputs: outputs? })
        };
        factors.into_iter().filter_map(carrier).collect()
    }

    /// The SELECT in parentheses with these columns of the table too, and their names outside it.
    pub(super) fn carrying(&self, select: &Select, keys: &[String]) -> (String, Vec<String>) {
        let names: Vec<_> = (0..keys.len()).map(|at| format!("headcount_key_{at}")).collect();
        let added =
            keys.iter().zip(&names).map(|(key, name)| format!(" {}.{key} AS {name},", self.alias));
        let (before, after) = select.text().split_at(self.outputs);
        (format!("(\n{before}{} {after}\n)", added.collect::<String>()), names)
    }
}
