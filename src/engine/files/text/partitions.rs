//! The columns that `key=value` folders give their files.

use std::sync::Arc;

use super::super::batch::Cell;
use super::super::file::DataFile;
use super::super::store::Field;
use super::choice::Choice;
use super::evidence::Evidence;
use super::records::Form;
use crate::model::Options;

/// What Hive, Spark and DuckDB call the folder of the rows without a value.
const NULLS: [&str; 2] = ["__HIVE_DEFAULT_PARTITION__", "NULL"];

pub(in super::super) struct PartitionColumn {
    pub(in super::super) field: Field,
    /// Each file's value, with its text. One that doesn't fit the type is `Err`.
    pub(in super::super) values: Vec<Result<(Cell, Vec<u8>), String>>,
}

/// One for each key that isn't a column of the files already.
pub(in super::super) fn partition_columns(
    options: &Options,
    (table, files): (&str, &[Arc<DataFile>]),
    stored: &[Field],
) -> Vec<PartitionColumn> {
    let mut keys: Vec<&str> = Vec::new();
    for (key, _) in files.iter().flat_map(|file| &file.partition) {
        let names = stored.iter().map(|field| field.name.as_str());
        if !names.chain(keys.iter().copied()).any(|name| name.eq_ignore_ascii_case(key)) {
            keys.push(key);
        }
    }
    let nulls = NULLS.map(String::from);
    let column = |key: &str| {
        let cells = files.iter().map(|file| {
            let own = file.partition.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(key));
            own.map_or("", |(_, value)| value.as_str())
        });
        let mut evidence = Evidence::default();
        cells.clone().for_each(|cell| evidence.add(cell.as_bytes(), Form::Cell, Some(&nulls)));
        let (field, mut typing) = Choice::new(options, table, &[], false).of(key, &evidence);
        typing.nulls = Some(nulls.to_vec());
        let value = |cell: &str| {
            let mut bytes = Vec::new();
            typing
                .read(cell, Form::Cell, &mut bytes)
                .map(|value| (value, bytes))
                .ok_or_else(|| cell.to_owned())
        };
        PartitionColumn { field: Field { note: None, ..field }, values: cells.map(value).collect() }
    };
    keys.into_iter().map(column).collect()
}
