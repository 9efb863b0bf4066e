//! What to expect of a question. SQLite has no row estimates, so its plans only hint at indexes,
//! and the meter enforces the budget.

use super::open::Table;
use super::query_plan::virtual_requests;
use super::session::{LARGEST_CACHE, SMALL_CACHE, Session};
use crate::engine::probe::{
    Expressions, FetchPlan, Forecast, OpenRelation, Outlook, Overhead, Path,
};
use crate::model::set::Set;
use crate::model::{Access, Result};
use crate::sql::quote_name;

/// Long values that the few weighed leaves didn't show may make a table this many times larger.
const UNSEEN_OVERFLOW: u64 = 4;
/// A first guess at what a subquery or a join reads for a row: an index's leaf, and a table's.
const LOOKUP_PAGES: f64 = 2.0;
/// The pages on the way down a large index.
const DESCENT_PAGES: u64 = 4;
/// A short key, its rowid and their header, in pages that are not quite full.
const ENTRY_BYTES: f64 = 32.0;

impl Session {
    pub(super) async fn forecast(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expressions: Expressions<'_>,
        allowance: u64,
    ) -> Result<Forecast> {
        let page_bytes = self.pager.page_bytes as f64;
        let file_fits =
            self.file_bytes <= self.budget().map_or(u64::MAX, |_| allowance).min(LARGEST_CACHE);
        let lookups = Overhead {
            once_bytes: 0,
            row_bytes: (!file_fits).then_some(LOOKUP_PAGES * page_bytes),
        };
        let mut forecast = Forecast { scan_bytes: subject.size.bytes, ..Forecast::default() };
        for expression in expressions.all {
            self.vet(subject, table, expression).await?;
            let subquery = expression.has_subquery();
            let names_rowid =
                ["rowid", "_rowid_", "oid"].iter().any(|name| expression.mentions(name));
            forecast.outlooks.push(Outlook {
                indexed: !subquery
                    && (subject.narrowed || names_rowid || subject.may_rule_out_rows(expression)),
                overhead: if subquery { lookups } else { Overhead::default() },
                subquery,
                ..Outlook::default()
            });
        }

        let steps = match subject.narrowed {
            true => self.steps(&table.from, "*", "1").await?,
            false => Some(Vec::new()),
        };
        let is_virtual = steps.as_deref().is_some_and(|steps| !virtual_requests(steps).is_empty());
        for (position, reason) in
            self.examine(&table.conditions, expressions.all, is_virtual).await?
        {
            forecast.outlooks[position].failure = Some(reason.to_owned());
        }

        let sampled = table.bases.as_ref().map_or(1, |bases| bases.each.len());
        let reads_others = steps.is_none_or(|steps| steps.len() > sampled);
        forecast.cached = reads_others || forecast.outlooks.iter().any(|outlook| outlook.subquery);
        let own_bytes = subject.size.bytes.filter(|_| !forecast.cached);
        // In a file that fits the cache, no page is read twice.
        forecast.pass_bytes = own_bytes
            .map(|bytes| bytes.saturating_mul(UNSEEN_OVERFLOW).min(self.file_bytes))
            .or(file_fits.then_some(self.file_bytes));
        if file_fits {
            forecast.scan_bytes = Some(own_bytes.unwrap_or(self.file_bytes));
        } else if let Some(bases) = &table.bases {
            let overflow = bases.for_a_row(|tree| tree.overflow_pages) * page_bytes;
            let overflow = Some(overflow).filter(|bytes| *bytes > 0.0);
            forecast.base = Overhead { once_bytes: 0, row_bytes: overflow };
            if reads_others {
                forecast.base = forecast.base + lookups;
            }
            // Whether overflow pages are read depends on the columns, so a pilot finds out.
            if !subject.narrowed && subject.frame.is_some() {
                forecast.scan_bytes = Some(bases.pages() * self.pager.page_bytes);
            }
        }
        self.grow_cache(if forecast.cached || file_fits { LARGEST_CACHE } else { SMALL_CACHE })
            .await?;
        Ok(forecast)
    }

    pub(super) async fn path(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>> {
        let condition = expressions.conjunction(given);
        let ruled_out = |(_, predicate): (usize, &crate::sql::Predicate)| {
            let not_null = |name: &str| {
                subject
                    .columns
                    .iter()
                    .any(|column| column.not_null && column.name.eq_ignore_ascii_case(name))
            };
            predicate.null_test().is_some_and(not_null)
        };
        if expressions.among(given).any(ruled_out) {
            // SQLite knows that it is false, and reads nothing.
            return Ok(Some(Path { given, ..Path::default() }));
        }
        let mut steps = self.steps(&table.from, "*", &condition).await?.unwrap_or_default();
        let branch_pages: u64 = steps.iter().filter_map(|line| scanned_branch(table, line)).sum();
        steps.retain(|line| scanned_branch(table, line).is_none());
        // A conjunction's other terms would only be filters on more rows than it has.
        let terms: usize = steps.iter().map(|line| 1 + line.matches(" AND ").count()).sum();
        let through_partial = steps.iter().any(|line| is_partial(subject, line));
        if steps.is_empty()
            || !steps.iter().all(|line| seeks(subject, line))
            || (terms < given.len() && !through_partial)
        {
            return Ok(None);
        }
        let fixed_bytes =
            (DESCENT_PAGES * steps.len() as u64 + branch_pages) * self.pager.page_bytes;
        if let ([line], Some(bases)) = (&steps[..], &table.bases)
            && line.contains(" PRIMARY KEY (")
        {
            let entry_bytes = Some(bases.for_a_row(|tree| tree.row_bytes).max(ENTRY_BYTES));
            return Ok(Some(Path {
                given,
                fixed_bytes,
                entry_bytes,
                clustered: true,
                ..Path::default()
            }));
        }
        let counting = self.steps(&table.from, "1", &condition).await?.unwrap_or_default();
        Ok(Some(Path {
            given,
            fixed_bytes,
            entry_bytes: Some(ENTRY_BYTES),
            covering: counting.iter().all(|line| line.contains(" COVERING INDEX ")).then_some(0.0),
            ..Path::default()
        }))
    }

    pub(super) async fn fetch_plan(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expressions: Expressions<'_>,
        wanted: Set,
    ) -> Result<Option<FetchPlan>> {
        let Some(steps) = self.steps(&table.from, "*", &expressions.conjunction(wanted)).await?
        else {
            return Ok(None);
        };
        let indexed = steps.first().is_some_and(|line| seeks(subject, line));
        Ok(Some(FetchPlan {
            access: if indexed { Access::Index } else { Access::Scan },
            bytes_scanned: subject.size.bytes.filter(|_| !indexed),
            row_bytes: table.bases.as_ref().map(|bases| bases.for_a_row(|tree| tree.row_bytes)),
            share: None,
        }))
    }
}

/// Whether a line of a plan passes over some of its table.
fn seeks(subject: &OpenRelation, line: &str) -> bool {
    (line.starts_with("SEARCH ") && !line.contains(" AUTOMATIC ")) || is_partial(subject, line)
}

/// The pages that a line of a plan scans, if they are one branch of a UNION ALL.
fn scanned_branch(table: &Table, line: &str) -> Option<u64> {
    let bases = table.bases.as_ref().filter(|bases| bases.each.len() > 1)?;
    let name = quote_name(line.strip_prefix("SCAN ")?);
    bases.each.iter().find(|base| base.name == name).map(|base| base.tree.pages())
}

fn is_partial(subject: &OpenRelation, line: &str) -> bool {
    let named = line.split_once(" INDEX ").map(|(_, rest)| rest.split(" (").next().unwrap_or(rest));
    subject.indexes.iter().any(|index| index.partial && Some(&*index.name) == named)
}
