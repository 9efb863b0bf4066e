//! One table of a connector: how it is kept, and what a scan of it takes.

use std::collections::{BTreeMap, BTreeSet};

use super::files::{Fields, Files};
use super::plan::{Plan, Scan};
use crate::sql::TableName;

/// Rows that are priced by the mean of a table's files may lie in dearer ones.
const UNLISTED_MARGIN: f64 = 1.5;
/// What Trino itself takes a value of unknown size for.
const USUAL_VALUE_BYTES: f64 = 50.0;
/// Iceberg keeps the numbers above this for hidden columns, which are not stored.
const LAST_FIELD: u32 = i32::MAX as u32 - 200;

pub(super) struct Stored {
    /// With all three parts, in lower case.
    pub(super) name: TableName,
    /// That of all its rows and columns.
    pub(super) scan: Scan,
    /// By the statistics, or as they were counted where there are none.
    pub(super) rows: Option<f64>,
    /// How far such a count has gone without coming to an end.
    pub(super) least_rows: u64,
    /// What a whole row takes in memory.
    pub(super) row_bytes: f64,
    pub(super) snapshot: Option<Snapshot>,
    /// It has been written to since the run began, so statements must name the snapshot.
    pub(super) has_moved: bool,
    pub(super) listing: Listing,
}

/// The totals of an Iceberg snapshot.
#[derive(Clone, Copy)]
pub(super) struct Snapshot {
    pub(super) files: u64,
    /// Of the data files and the delete files.
    pub(super) bytes: u64,
    pub(super) has_deletes: bool,
    /// Some rows are deleted by their values, so columns that nobody asked for are read.
    pub(super) deletes_by_value: bool,
}

pub(super) enum Listing {
    NotTried,
    /// It took too much.
    TooLong,
    Refused,
    Files(Files),
    /// Each partition's values of the keys, as SQL. `None` is NULL.
    Partitions(Vec<Vec<Option<String>>>),
}

impl Stored {
    pub(super) fn new(name: TableName, plan: &Plan, scan: &Scan) -> Self {
        // A metastore says 0 of a table that another program has filled.
        let rows = scan.rows.filter(|rows| *rows > 0.0 || scan.snapshot().is_some());
        let measured = plan.bytes.zip(plan.rows).map(|(bytes, rows)| bytes / rows);
        let usual = USUAL_VALUE_BYTES * scan.columns.len().max(1) as f64;
        Self {
            name,
            scan: scan.clone(),
            rows,
            least_rows: 0,
            row_bytes: measured.filter(|bytes| bytes.is_normal()).unwrap_or(usual),
            snapshot: None,
            has_moved: false,
            listing: Listing::NotTried,
        }
    }

    pub(super) fn label(&self) -> String {
        self.name.parts().cloned().collect::<Vec<_>>().join(".")
    }

    /// The name of one of the tables in which the connector describes it.
    pub(super) fn metadata(&self, table: &str) -> String {
        TableName { name: format!("{}${table}", self.name.name), ..self.name.clone() }.sql()
    }

    pub(super) fn files(&self) -> Option<&Files> {
        if let Listing::Files(files) = &self.listing { Some(files) } else { None }
    }

    /// The number of each column that is not nested, by its name in lower case.
    fn flat_fields(&self) -> BTreeMap<String, u32> {
        let columns = self.scan.fields().filter_map(|(id, rest)| Some((id, rest.split_once(':')?)));
        let is_nested = |kind: &str| ["row(", "array(", "map("].iter().any(|of| kind.contains(of));
        let flat = columns.filter(|(_, (_, kind))| !is_nested(kind));
        flat.map(|(id, (name, _))| (name.to_lowercase(), id)).collect()
    }

    pub(super) fn fields_named(&self, names: &[&String]) -> Fields {
        let flat = self.flat_fields();
        self.fields(
            names.iter().map(|name| flat.get(&name.to_lowercase()).map_or(0, |id| *id)).collect(),
        )
    }

    pub(super) fn fields_of(&self, scan: &Scan) -> Fields {
        self.fields(scan.fields().map(|(id, _)| id).collect())
    }

    fn fields(&self, mut ids: BTreeSet<u32>) -> Fields {
        let Some(snapshot) = self.snapshot.filter(|snapshot| !snapshot.deletes_by_value) else {
            return Fields::ALL;
        };
        if ids.is_empty() && !snapshot.has_deletes {
            return Fields::None;
        }
        ids.retain(|id| *id <= LAST_FIELD);
        let flat: BTreeSet<_> = self.flat_fields().into_values().collect();
        if ids.is_subset(&flat) { Fields::Only(ids) } else { Fields::AllBut(&flat - &ids) }
    }

    /// What the delete files take, which any statement may have to read.
    pub(super) fn delete_bytes(&self) -> u64 {
        let data = self.files().map(|files| files.all.iter().map(|file| file.bytes).sum::<u64>());
        let all = self.snapshot.filter(|snapshot| snapshot.has_deletes).map(|one| one.bytes);
        all.zip(data).map_or(0, |(all, data)| all.saturating_sub(data))
    }

    /// What reading the files or partitions that hold `rows` takes; all of them, if that is unknown.
    pub(super) fn price(&self, fields: &Fields, rows: Option<f64>) -> Option<u64> {
        let Some(snapshot) = self.snapshot else {
            // Nothing says how large the files are, or whether some columns can be passed over.
            let rows = rows.filter(|rows| *rows > 0.0).or(self.rows)?;
            return Some((rows * self.row_bytes).ceil() as u64);
        };
        Some(match (self.files(), fields) {
            (_, Fields::None) => 0,
            (Some(files), _) => {
                let data = files.price(fields, rows.unwrap_or(f64::INFINITY));
                data.saturating_add(self.delete_bytes())
            }
            (None, _) => {
                let share = rows.zip(self.rows).map_or(1.0, |(some, all)| some / all.max(1.0));
                (snapshot.bytes as f64 * (share * UNLISTED_MARGIN).min(1.0)).ceil() as u64
            }
        })
    }
}
