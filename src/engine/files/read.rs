//! Running a probe: choosing the slices of a table that it reaches, for SQLite to test.

use super::forecast::rows_in_time;
use super::pool::{Base, Pool};
use super::tables::Tables;
use crate::engine::Engine;
use crate::engine::probe::{
    Listed, Listing, OpenRelation, Picks, Probe, Reach, Reading, Spent, Stop, Unit,
};
use crate::engine::sqlite::Sqlite;
use crate::engine::sqlite::feed::{Halt, StandIn};
use crate::model::{Error, ErrorCode, Result};

/// A look tests one part in this many of the rows that the run has time for. Neighbouring rows say
/// little that is new, so large units lose next to nothing by being thinned to that.
const LOOK_PARTS: f64 = 4.0;

impl Pool {
    /// What a probe reads in the pool's place, if it reads less than all.
    pub(super) fn stand_in(&self, reach: &Reach, slices: usize) -> Option<StandIn> {
        self.base
            .as_ref()
            .filter(|_| !matches!(reach, Reach::Whole))
            .map(|base| base.stand_in(slices))
    }

    pub(super) async fn read(
        &self,
        (sqlite, tables): (&mut Sqlite, &Tables),
        subject: &OpenRelation,
        probe: &Probe<'_>,
    ) -> Result<Reading> {
        let Some((probe, units)) = self.aim((&mut *sqlite, tables), subject, probe)? else {
            return Ok(Reading { stop: Some(Stop::Spent(Spent::Bytes)), ..Reading::default() });
        };
        Ok(Reading { units, ..sqlite.read(subject, &probe).await? })
    }

    pub(super) async fn list(
        &self,
        (sqlite, tables): (&mut Sqlite, &Tables),
        subject: &OpenRelation,
        probe: &Probe<'_>,
        listing: Listing<'_>,
    ) -> Result<Listed> {
        let Some((probe, units)) = self.aim((&mut *sqlite, tables), subject, probe)? else {
            return Ok(Listed { stop: Some(Stop::Spent(Spent::Bytes)), ..Listed::default() });
        };
        Ok(Listed { units, ..sqlite.list(subject, &probe, listing).await? })
    }

    /// Points SQLite at what a probe reaches. Gives the probe as SQLite is to run it, and its
    /// units, unless it is sure to pass its bytes.
    fn aim<'a>(
        &self,
        (sqlite, tables): (&mut Sqlite, &Tables),
        subject: &OpenRelation,
        probe: &Probe<'a>,
    ) -> Result<Option<(Probe<'a>, Vec<Unit>)>> {
        let (mut probe, mut units, mut slices) = (probe.clone(), Vec::new(), 0);
        if let Some(base) = &self.base {
            let columns = self.columns_drawn(base, &probe)?;
            let chosen = match &probe.reach {
                Reach::Whole | Reach::Through(_) => {
                    let pieces = base.pieces_for(probe.expressions, probe.reach.given());
                    // A draw that is cut short is lost, and would leave nothing for a smaller one.
                    let cost =
                        columns.map(|it| base.contents.weight(pieces.iter().copied(), &it).unread);
                    if cost.zip(probe.bytes).is_some_and(|(cost, most)| cost > most) {
                        return Ok(None);
                    }
                    base.contents.whole(pieces.into_iter())
                }
                Reach::Units(picks) => {
                    let frame = subject.frame.ok_or_else(no_units)?;
                    let mut picks = picks.clone();
                    if let Some(columns) = columns {
                        match base.afford(&mut picks, &frame, &columns, probe.bytes) {
                            Err(Halt::Failed(error)) => return Err(*error),
                            Ok(()) if !picks.units.is_empty() => {}
                            _ => return Ok(None),
                        }
                    }
                    let rows = picks.units.len() as f64 * frame.unit_rows;
                    let for_time =
                        (rows * LOOK_PARTS / rows_in_time(tables.setting.options())).ceil();
                    let thin = picks.thin.max((for_time as u64).min(frame.most_thinning));
                    let unit = |unit: u64| Unit { scale: thin as f64, place: Some(unit as i64) };
                    units = picks.units.iter().map(|pick| unit(pick.unit)).collect();
                    let chosen = base.contents.slices(&frame, &picks.units, thin);
                    probe.reach = Reach::Units(Picks { thin: 1, ..picks });
                    chosen
                }
                Reach::Stretch(_) => return Err(no_units()),
            };
            slices = chosen.len();
            base.table.choose(chosen);
        }
        let rowid = self.base.as_ref().and_then(Base::rowid);
        sqlite.replace(subject, self.stand_in(&probe.reach, slices), rowid);
        Ok(Some((probe, units)))
    }

    /// The columns that a draw reads, where they cost more than those that its forecast knew of.
    fn columns_drawn(&self, base: &Base, probe: &Probe<'_>) -> Result<Option<Vec<usize>>> {
        let Some(lottery) = probe.lottery.filter(|_| base.contents.store.is_columnar()) else {
            return Ok(None);
        };
        let mut columns = self.known_needs(probe.expressions).columns(&base.table)?;
        columns.extend(lottery.columns.iter().filter_map(|name| base.contents.column(name)));
        columns.sort_unstable();
        columns.dedup();
        Ok(Some(columns))
    }
}

impl Base {
    /// Leaves as many of the units as the bytes pay for, at random.
    fn afford(
        &self,
        picks: &mut Picks,
        frame: &crate::engine::probe::SampleFrame,
        columns: &[usize],
        bytes: Option<u64>,
    ) -> Result<(), Halt> {
        let (Some(dearer), Some(bytes)) = (self.contents.frame(columns)?, bytes) else {
            return Ok(());
        };
        let pages = (frame.page_capacity / dearer.page_capacity).ceil() as u64;
        let fits = |units: &u64| dearer.bytes(units * pages) <= bytes / 10 * 9;
        picks.units.sort_by_key(|pick| pick.luck);
        picks.units.truncate((1..=picks.units.len() as u64).take_while(fits).count());
        picks.units.sort_by_key(|pick| pick.unit);
        Ok(())
    }
}

fn no_units() -> Error {
    Error::new(
        ErrorCode::DatabaseFailed,
        "The files can't be read in parts.",
        "Use --method exact.",
    )
}
