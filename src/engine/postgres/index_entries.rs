//! Counting an index's entries, dead ones too, before a search visits their pages.
//!
//! A dead row reaches no condition, so no read limit can stop a search that finds only those. But
//! a bitmap of `a OR b` is filled for `a` before `b`'s key is worked out, and only then is a page
//! visited. So that key can look at how many entries `a` had, and stop the statement.

use super::bound::Premises;
use super::fault::Fault;
use super::index_search::IndexSearch;
use super::plan::Node;
use super::query::query;
use super::read_limit::zero_unless;
use super::reader::Reader;
use super::settings::EXACT_TEXT;
use super::steering::Steering;
use crate::engine::probe::{Spent, Stop};
use crate::model::Result;
use crate::sql::quote_name;

/// The share of the bytes that are left which counting may spend on the pages of dead rows.
const SHARE: f64 = 1.0 / 3.0;
/// Each takes four statements.
const MOST_SEARCHES: usize = 16;

/// A search, apart from its plan.
struct Search {
    table: String,
    alias: String,
    index: (i64, String),
    condition: String,
    most_entries: u64,
}

impl Reader {
    /// Notes how many entries a plan's searches have.
    pub(super) async fn count_entries(&mut self, plan: &Node, premises: Premises) -> Result<()> {
        let uncounted = self.read_bound(plan, premises).uncounted_searches();
        let share = self.room() * SHARE / uncounted.len() as f64;
        let pages = share / self.session.server.page_bytes as f64;
        let search = |(search, least_live, bytes): &(IndexSearch<'_>, f64, f64)| {
            let is_worth_it =
                *bytes <= share && search.table.open && !search.condition().is_empty();
            is_worth_it.then(|| Search {
                table: search.table.sql(),
                alias: quote_name(search.alias),
                index: (search.index.oid, search.index.name.clone()),
                condition: search.condition().to_owned(),
                most_entries: (least_live + pages) as u64,
            })
        };
        let searches: Vec<_> = uncounted.iter().filter_map(search).collect();
        for search in
            searches.iter().filter(|_| searches.len() <= MOST_SEARCHES).collect::<Vec<_>>()
        {
            let entries = self.entries_of(search).await?;
            self.store.index_entries.insert((search.index.0, search.condition.clone()), entries);
        }
        Ok(())
    }

    async fn entries_of(&mut self, search: &Search) -> Result<Option<f64>> {
        let Search { table, alias, index: (oid, name), condition, most_entries } = search;
        let terms = query(include_str!("sql/index_terms.sql")).numbers(vec![*oid]);
        let terms =
            self.session.json_under::<(String, String, String, u64)>(EXACT_TEXT, terms).await;
        let terms = self.unless_refused(terms)?.and_then(|mut rows| rows.pop());
        let Some((key, collation, held, before)) = terms else { return Ok(None) };
        let given = format!("pg_stat_get_xact_tuples_returned({oid}) - {before}");
        let zero = zero_unless(&format!("{given} > {most_entries}"));
        let no_key =
            format!("(SELECT {key} FROM ONLY {table} AS headcount_key WHERE (SELECT {zero}) = 1)");
        // Its second test keeps the planner from merging the two sides into one list.
        let sql = format!(
            "SELECT FROM ONLY {table} AS {alias} WHERE {held} AND ({condition} OR \
             ({key}) = {no_key}{collation} AND ({key}) = {no_key}{collation}) LIMIT 1"
        );
        let steering = Steering::SEEK | Steering::NO_INDEX_SCANS;
        let plan = self.explain(&sql, steering).await?.unwrap_or_default();
        let nodes = plan.own_nodes();
        let is_as_meant = |node: &&Node| match (&*node.kind, &node.children[..]) {
            ("BitmapOr", [first, _]) => {
                first.index.as_ref() == Some(name)
                    && first.index_condition.as_ref() == Some(condition)
            }
            _ => false,
        };
        if !nodes.iter().any(is_as_meant) {
            return Ok(None);
        }
        let until = self.session.account.deadline();
        let outcome = self.session.read(query(sql), steering, until, |_| Ok(())).await;
        match outcome.map_err(|fault| self.stop_for(fault)) {
            // The count outlasts the statement, even when that is stopped.
            Ok(()) | Err(Ok(Stop::Spent(Spent::Bytes))) => {
                Ok(self.session.catalog(query(format!("SELECT to_json({given})"))).await?.pop())
            }
            Err(Err(Fault::Fatal(error))) => Err(error),
            Err(_) => Ok(None),
        }
    }
}
