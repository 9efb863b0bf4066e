//! What a statement would read, before it is sent.

use super::fault::Fault;
use super::plan::Scan;
use super::session::Limits;
use super::vet::refuse_volatile;
use super::warehouse::Warehouse;

/// Counting a table that has no statistics may take this share of a probe's bytes.
const SIZING_SHARE: f64 = 0.5;

impl Warehouse {
    /// The scans of a SELECT, with the files of the large tables listed.
    pub(super) async fn scans(&mut self, select: &str, allowance: u64) -> Result<Vec<Scan>, Fault> {
        let plan = self.plan(select).await?;
        refuse_volatile(&plan)?;
        self.meet(select, &plan).await?;
        for scan in &plan.scans {
            if let Some(position) = scan.snapshot().and(self.table_of(scan)) {
                self.list(position, allowance).await?;
            }
        }
        Ok(plan.scans.clone())
    }

    /// `None` if nothing says how large its table is.
    pub(super) fn price_of(&self, scan: &Scan) -> Option<u64> {
        match self.table_of(scan).map(|position| &self.stored[position]) {
            Some(table) => table.price(&table.fields_of(scan), scan.rows),
            None => scan.bytes.map(|bytes| bytes as u64),
        }
    }

    /// What the scans of known size take together.
    pub(super) fn price_of_known<'a>(&self, scans: impl IntoIterator<Item = &'a Scan>) -> u64 {
        scans.into_iter().filter_map(|scan| self.price_of(scan)).fold(0, u64::saturating_add)
    }

    /// Counts the first rows of each table of unknown size, to see whether those are all it has.
    pub(super) async fn size_up(&mut self, scans: &[Scan], limits: Limits) -> Result<(), Fault> {
        let unknown: Vec<_> = scans.iter().filter(|scan| self.price_of(scan).is_none()).collect();
        let Some(bytes) = limits.bytes else { return Ok(()) };
        let bytes = bytes as f64 * SIZING_SHARE / unknown.len() as f64;
        for scan in unknown {
            let position = self.table_of(scan).filter(|at| self.stored[*at].rows.is_none());
            let Some(position) = position else { continue };
            let table = &self.stored[position];
            let most = (bytes / table.row_bytes) as u64;
            if most <= table.least_rows {
                break;
            }
            let sql =
                format!("SELECT count(*) FROM (SELECT 1 FROM {} LIMIT {most})", table.name.sql());
            let (limits, mut count) = (Limits { bytes: Some(bytes as u64), ..limits }, None);
            self.stored[position].least_rows = most;
            let outcome = self
                .run(&sql, limits, &mut |row| count = row.first().and_then(|n| n.as_u64()))
                .await;
            self.unless_refused(outcome)?;
            self.stored[position].rows =
                count.filter(|count| *count < most).map(|count| count as f64);
        }
        Ok(())
    }

    /// Notes the tables that no snapshot holds: those that have none, and those that a view reads
    /// after they have moved.
    pub(super) fn note_unpinned(&mut self, scans: &[Scan]) {
        for scan in scans {
            let labels = match (self.table_of(scan), scan.snapshot()) {
                (Some(_), Some(_)) => continue,
                (Some(position), None) => vec![self.stored[position].label()],
                (None, Some(_)) => {
                    let moved = self.stored.iter().filter(|table| table.has_moved);
                    let unversioned =
                        |scan: &Scan| scan.table.rsplit_once('@').map(|it| it.0.to_owned());
                    let same = moved.filter(|table| unversioned(&table.scan) == unversioned(scan));
                    same.map(|table| table.label()).collect()
                }
                (None, None) => vec![format!("{}.*", scan.catalog())],
            };
            self.session.account.unpinned.extend(labels);
        }
    }
}
