//! What a question will read. Files have no planner's statistics, but their sizes are known.

use std::sync::atomic::Ordering;

use super::pool::{Base, Needs, Pool, samples, uses};
use super::pruning::admits;
use super::tables::Tables;
use crate::engine::probe::{
    Cut, Expressions, FetchPlan, Forecast, OpenRelation, Outlook, Overhead,
};
use crate::engine::probe::{Path, Unsampled};
use crate::engine::sqlite::Sqlite;
use crate::model::set::Set;
use crate::model::{Access, Options, RateSource, Result};

/// Few bytes of Parquet may hold more rows than there is time for. This many are tested in a second
/// on a slow machine. The clock isn't asked, so that a run gives the same figures anywhere.
const ROWS_IN_A_SECOND: f64 = 1_500_000.0;
/// A path may take one part in this many of the bytes and the time, which leaves enough for a sample.
const PATH_PARTS: f64 = 3.0;

/// The rows that the whole run has time to test.
pub(super) fn rows_in_time(options: &Options) -> f64 {
    options.time_allowed().map_or(f64::INFINITY, |time| time.as_secs_f64() * ROWS_IN_A_SECOND)
}

impl Base {
    /// The pieces that may hold a row which meets all of `set`.
    pub(super) fn pieces_for(&self, expressions: Expressions<'_>, set: Set) -> Vec<usize> {
        let tests = || {
            expressions
                .among(set - Set::from_iter(expressions.value))
                .filter(|_| self.select.is_none())
        };
        let is_admitted =
            |piece: &usize| tests().all(|(_, test)| admits(&self.contents, *piece, test));
        self.contents.all_pieces().filter(is_admitted).collect()
    }
}

impl Pool {
    /// The expressions must have been vetted.
    pub(super) async fn forecast(
        &mut self,
        (sqlite, tables): (&mut Sqlite, &Tables),
        subject: &OpenRelation,
        expressions: Expressions<'_>,
    ) -> Result<Forecast> {
        let mut each = Vec::new();
        for position in 0..expressions.all.len() {
            each.push(self.needs(sqlite, tables, subject, expressions, Some(position)).await?);
        }
        let (own, all) = (
            self.known_needs(Expressions { all: &[], value: None }),
            self.known_needs(expressions),
        );
        let total = all.total(tables)?;
        let rows = |table: &&usize| tables.all[**table].opened().map_or(0, |it| it.rows() as u64);
        tables
            .setting
            .largest
            .store(*all.0.keys().max_by_key(rows).unwrap_or(&usize::MAX), Ordering::Relaxed);
        tables.setting.disk.expect(total.unread);

        let outlook = |test: &crate::sql::Predicate| Outlook {
            subquery: test.has_subquery(),
            ..Outlook::default()
        };
        let mut forecast = Forecast {
            outlooks: expressions.all.iter().map(outlook).collect(),
            scan_bytes: Some(total.unread),
            pass_bytes: Some(total.bytes),
            ..Forecast::default()
        };
        let Some(base) = &self.base else { return Ok(forecast) };
        let is_counted =
            base.select.is_none() && base.contents.store.rows_are() == RateSource::Measured;
        forecast.known_rows = is_counted.then(|| base.contents.rows() as u64);
        let frame = base.frame(&all)?.filter(|_| samples(tables));
        if base.contents.store.is_columnar() {
            forecast.cut = Some(Cut {
                bytes: Some(total.bytes),
                most_rows: subject.size.most_rows,
                frame: frame.ok_or(Unsampled::FewUnits),
            });
        }
        for (position, outlook) in forecast.outlooks.iter_mut().enumerate() {
            outlook.indexed = base.pieces_for(expressions, Set::of(position)).len()
                < base.contents.all_pieces().len();
        }
        if frame.is_none() {
            return Ok(forecast);
        }

        // Beside the units, each other table is read whole, once. The first to need it pays.
        let mut unpaid = all.clone();
        let mut toll = |needs: &Needs, names_the_base: bool| -> Result<Overhead> {
            let is_whole = |table: &&usize| names_the_base || **table != base.table.number;
            let due =
                needs.0.keys().filter(is_whole).filter_map(|table| unpaid.0.remove_entry(table));
            Ok(Overhead { once_bytes: Needs(due.collect()).total(tables)?.unread, row_bytes: None })
        };
        forecast.base = toll(&own, base.is_named_again)?;
        for ((outlook, needs), test) in forecast.outlooks.iter_mut().zip(&each).zip(expressions.all)
        {
            outlook.overhead =
                toll(needs, outlook.subquery && uses(test.text(), &base.table, sqlite) > 0)?;
        }
        let tolls: u64 = forecast.outlooks.iter().map(|outlook| outlook.overhead.once_bytes).sum();
        let has_time = base.contents.rows() <= rows_in_time(tables.setting.options());
        forecast.scan_bytes = has_time.then_some(total.unread.saturating_sub(tolls));
        Ok(forecast)
    }

    pub(super) fn path(
        &self,
        tables: &Tables,
        expressions: Expressions<'_>,
        given: Set,
    ) -> Result<Option<Path>> {
        let Some(base) = &self.base else { return Ok(None) };
        let (pieces, setting) = (base.pieces_for(expressions, given), &tables.setting);
        let columns = self.known_needs(expressions).columns(&base.table)?;
        let bytes = base.contents.weight(pieces.iter().copied(), &columns).unread;
        let is_short = pieces.len() < base.contents.all_pieces().len()
            && bytes as f64 * PATH_PARTS <= setting.disk.bytes_left() as f64
            && base.contents.rows_of(pieces.iter().copied()) * PATH_PARTS
                <= rows_in_time(setting.options());
        let fixed_bytes = bytes.max(pieces.len() as u64);
        Ok(is_short.then_some(Path { given, fixed_bytes, ..Path::default() }))
    }

    pub(super) fn fetch_plan(&self, subject: &OpenRelation) -> FetchPlan {
        let rows = subject.size.rows.filter(|rows| !subject.narrowed && *rows > 0.0);
        let all = self.base.as_ref().filter(|base| base.select.is_none()).map(|base| {
            let columns: Vec<_> = (0..base.contents.fields.len()).collect();
            base.contents.weight(base.contents.all_pieces(), &columns).bytes
        });
        let row_bytes = all.zip(rows).map(|(bytes, rows)| bytes as f64 / rows);
        FetchPlan {
            access: Access::Scan,
            bytes_scanned: all.or(subject.size.bytes),
            row_bytes,
            share: None,
        }
    }
}
