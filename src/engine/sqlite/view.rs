//! The stored tables behind a view or a SELECT.

use sqlparser::tokenizer::{Token, Tokenizer};

use super::bases::Bases;
use super::catalog::{Entry, MAPPING_SHARE, Shape};
use super::dialect::SqliteSql;
use super::session::{Fault, Session, query};
use crate::model::Result;
use crate::sql::{Dialect, SampleableSelect, Select, quote_name};

/// Mapping takes a few pages of each table however small its allowance is, so a UNION ALL of many is
/// given up once they have taken one part in this many of the budget.
const UNION_SHARE: u64 = 4;

impl Session {
    /// The largest tables that any of these lenses is a lens on.
    pub(super) async fn bases_through(
        &mut self,
        mut lenses: Vec<SampleableSelect>,
    ) -> Result<Option<Bases>> {
        let most_bytes = self.account.bytes + self.account.options.max_read / UNION_SHARE;
        let mut best: Option<Bases> = None;
        for _ in 0..SampleableSelect::MOST_TRIED {
            let Some(lens) = lenses.pop() else { break };
            let Some(tables) = self.tables_of(&lens).await? else { continue };
            let inner = |(entry, shape): &(Entry, Shape)| {
                (entry.root == 0).then(|| lenses_of_view(entry, shape))
            };
            let views: Vec<_> = tables.iter().map(inner).collect();
            if views.iter().any(Option::is_some) {
                lenses.extend(lens.through(&views));
            } else if self.can_look_through(&lens, &tables).await? {
                let mut each = Vec::new();
                for (entry, shape) in &tables {
                    if tables.len() == 1 || self.account.bytes < most_bytes {
                        each.extend(self.base(entry, shape, tables.len()).await?);
                    }
                }
                let sizes: Vec<_> = each.iter().map(|base| base.tree.units()).collect();
                let is_fair = sizes.len() == tables.len() && lens.shows_every_branch(&sizes, false);
                let bases = Bases { each, lens: Some(lens) };
                let least = best.as_ref().map_or(0, Bases::units);
                if is_fair && bases.units() >= least {
                    best = Some(bases);
                }
            }
        }
        Ok(best)
    }

    async fn tables_of(&mut self, lens: &SampleableSelect) -> Result<Option<Vec<(Entry, Shape)>>> {
        let mut tables = Vec::new();
        for base in lens.bases() {
            let Some(entry) = self.entry(&base.name).await? else { return Ok(None) };
            let shape = self.shape(&entry.name).await?;
            tables.push((entry, shape));
        }
        Ok(Some(tables))
    }

    /// Not when the view names a rowid, which a subquery doesn't have, or when it gives a row for no
    /// rows, as an aggregate would.
    async fn can_look_through(
        &mut self,
        lens: &SampleableSelect,
        tables: &[(Entry, Shape)],
    ) -> Result<bool> {
        let names = tables.iter().map(|(entry, _)| quote_name(&entry.name));
        let sql =
            format!("SELECT 1 FROM {} LIMIT 1", lens.over(names.map(|name| nothing_of(&name))));
        let outcome = if lens.may_aggregate {
            let most_bytes = self.account.options.max_read / MAPPING_SHARE;
            self.limit(Some(most_bytes), self.account.catalog_deadline());
            self.run(query(sql)).await.map(|rows| rows.is_empty())
        } else {
            self.ask(query(format!("EXPLAIN QUERY PLAN {sql}"))).await.map(|_| true)
        };
        match outcome {
            Err(Fault::Refused(_)) => Ok(false),
            Err(Fault::Spent(_)) if lens.may_aggregate => Ok(false),
            outcome => outcome.map_err(Fault::explain),
        }
    }
}

/// A parenthesised SELECT with a table's columns, and no rows.
pub(super) fn nothing_of(quoted_name: &str) -> String {
    format!("(SELECT * FROM {quoted_name} WHERE 0)")
}

pub(super) fn lenses_of_view(view: &Entry, shape: &Shape) -> Vec<SampleableSelect> {
    let select = definition(view).and_then(|text| Select::parse(text, &SqliteSql).ok());
    let columns: Vec<_> = shape.columns.iter().map(|column| column.name.clone()).collect();
    let lenses = select.map_or_else(Vec::new, |select| SampleableSelect::all(&select, &SqliteSql));
    lenses.iter().map(|lens| lens.renamed(&columns)).collect()
}

/// The SELECT of a CREATE VIEW, which follows its first AS.
fn definition(view: &Entry) -> Option<&str> {
    let tokens = Tokenizer::new(SqliteSql.grammar(), &view.sql).tokenize_with_location().ok()?;
    let is_as = |token: &Token| matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("as"));
    let end = tokens.iter().find(|token| is_as(&token.token))?.span.end;
    view.sql.get(SampleableSelect::offset(&view.sql, end)?..).filter(|_| view.kind == "view")
}
