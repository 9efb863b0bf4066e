//! Counting an index's entries before a search visits their pages.
//!
//! A row that is dead, or that a lossy index gives in vain, reaches no condition, so no read limit
//! can stop a search that finds only those. But a bitmap of `a OR b` is filled for `a` before `b`'s
//! key is worked out, and only then is a page visited. So that key can look at how many entries `a`
//! had, and stop the statement.

use serde::Deserialize;

use super::bound::Premises;
use super::fault::Fault;
use super::index_search::IndexSearch;
use super::plan::Node;
use super::query::query;
use super::read_limit::zero_unless;
use super::reader::Reader;
use super::search_timer::SearchTimer;
use super::settings::EXACT_TEXT;
use super::steering::{RANDOM_PAGE_COST, Steering};
use super::stored::{IndexMethod, Searched, StoredIndex};
use crate::engine::probe::{Spent, Stop};
use crate::model::Result;
use crate::sql::quote_name;

/// The share of the bytes that are left which counting may spend.
const SHARE: f64 = 1.0 / 3.0;
/// Each takes four statements.
const MOST_SEARCHES: usize = 16;
const STEERING: Steering = Steering::SEEK.and(Steering::NO_INDEX_SCANS);

/// A search, apart from its plan.
struct Search {
    table: String,
    alias: String,
    index: StoredIndex,
    condition: String,
    /// With more than these it is stopped. Any search of a lossy index is.
    most_entries: i64,
}

#[derive(Deserialize)]
struct Terms {
    key: String,
    operator: String,
    /// That of the operator's other side, unless it is the key's.
    other_type: Option<String>,
    collation: String,
    /// The rows that the index holds.
    held: String,
    has_runs_of_keys: bool,
    given: u64,
}

impl Reader {
    /// Notes how many entries a plan's searches have.
    pub(super) async fn count_entries(&mut self, plan: &Node, premises: Premises) -> Result<()> {
        let uncounted = self.read_bound(plan, premises).uncounted_searches();
        let share = self.room() * SHARE / uncounted.len() as f64;
        let pages = share / self.session.server.page_bytes as f64;
        let search = |(search, least_live, bytes): &(IndexSearch<'_>, f64, f64)| {
            let is_lossy = search.index.is_lossy();
            let is_worth_it = (is_lossy || *bytes <= share)
                && search.table.open
                && !search.condition().is_empty();
            is_worth_it.then(|| Search {
                table: search.table.sql(),
                alias: quote_name(search.alias),
                index: search.index.clone(),
                condition: search.condition().to_owned(),
                most_entries: if is_lossy { -1 } else { (least_live + pages) as i64 },
            })
        };
        let searches: Vec<_> = uncounted.iter().filter_map(search).collect();
        if searches.len() <= MOST_SEARCHES {
            for search in searches {
                let searched = self.try_search(&search, share).await?;
                self.store.searches.insert((search.index.oid, search.condition), searched);
            }
        }
        Ok(())
    }

    /// Makes a search by itself, in about `share` bytes.
    async fn try_search(&mut self, search: &Search, share: f64) -> Result<Option<Searched>> {
        let (index, page_bytes) = (&search.index, self.session.server.page_bytes);
        let terms = query(include_str!("sql/index_terms.sql")).numbers(vec![index.oid]);
        let terms = self.session.json_under::<Terms>(EXACT_TEXT, terms).await;
        let Some(terms) = self.unless_refused(terms)?.and_then(|mut rows| rows.pop()) else {
            return Ok(None);
        };
        let given = format!("pg_stat_get_xact_tuples_returned({}) - {}", index.oid, terms.given);
        let sql = search.sql(&terms, &given);
        let plan = self.explain(&sql, STEERING).await?.unwrap_or_default();
        let Some(own) = search.first_of_two_in(&plan) else { return Ok(None) };

        let mut timer = None;
        if index.is_lossy() && index.most_bytes() > share {
            let expected = own.cost / RANDOM_PAGE_COST * page_bytes as f64;
            timer = SearchTimer::new(index.method, page_bytes, share, self.room());
            if timer.is_none() || expected > share || search.reads_a_run_of_keys(&terms) {
                return Ok(None);
            }
        }
        loop {
            let before = self.session.meter.pages_of(index.oid);
            let until = self.session.account.deadline();
            let outcome = match &timer {
                Some(timer) => self.session.read_briefly(query(&sql), STEERING, timer.time()).await,
                None => self.session.read(query(&sql), STEERING, until, |_| Ok(())).await,
            };
            let pages = self.session.meter.pages_of(index.oid).saturating_sub(before);
            match outcome.map_err(|fault| self.stop_for(fault)) {
                // The count outlasts the statement, even when that is stopped.
                Ok(()) | Err(Ok(Stop::Spent(Spent::Bytes))) if pages > 0 => {
                    let entries = query(format!("SELECT to_json({given})"));
                    let entries = self.session.catalog(entries).await?.pop();
                    let bytes = (pages * page_bytes) as f64;
                    return Ok(entries.map(|entries| Searched { entries, bytes }));
                }
                Err(Ok(Stop::Spent(Spent::Time))) if timer.is_some() => {
                    timer = timer.and_then(|timer| timer.after_cutting_off(pages));
                    if timer.is_none() {
                        return Ok(None);
                    }
                }
                Err(Err(Fault::Fatal(error))) => return Err(error),
                _ => return Ok(None),
            }
        }
    }
}

impl Search {
    /// `given` is the SQL of how many entries it has had.
    fn sql(&self, terms: &Terms, given: &str) -> String {
        let Self { table, alias, condition, most_entries, .. } = self;
        let Terms { key, operator, collation, held, .. } = terms;
        let zero = zero_unless(&format!("{given} > {most_entries}"));
        let (value, collation) = match &terms.other_type {
            Some(other) => (format!("NULL::{other}"), ""),
            None => (key.clone(), collation.as_str()),
        };
        let finds_nothing = format!(
            "({key}) {operator} (SELECT {value} FROM ONLY {table} AS headcount_key \
             WHERE (SELECT {zero}) = 1){collation}"
        );
        // Its second test keeps the planner from merging the two sides into one list.
        format!(
            "SELECT FROM ONLY {table} AS {alias} WHERE {held} AND ({condition} OR \
             {finds_nothing} AND {finds_nothing}) LIMIT 1"
        )
    }

    /// Its node, if the plan of [`Self::sql`] is as it is meant to be.
    fn first_of_two_in<'a>(&self, plan: &'a Node) -> Option<&'a Node> {
        let scan = *plan.scans().first()?;
        let bitmap = scan.input("Outer").filter(|node| node.kind == "BitmapOr")?;
        let [first, _] = &bitmap.children[..] else { return None };
        let is_own = first.index.as_ref() == Some(&self.index.name)
            && first.index_condition.as_ref() == Some(&self.condition);
        is_own.then_some(first)
    }

    /// Whether GIN is asked for a prefix or a range. It then reads on through its keys, where no
    /// timeout reaches it, and the planner can't tell how far.
    fn reads_a_run_of_keys(&self, terms: &Terms) -> bool {
        let is_a_run = [":*", " < ", " <= ", " > ", " >= "].map(|run| self.condition.contains(run));
        self.index.method == IndexMethod::Gin && terms.has_runs_of_keys && is_a_run.contains(&true)
    }
}
