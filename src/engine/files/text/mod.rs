//! Tables in text, whose types nobody has declared: delimited files, JSON Lines and sheets.

mod choice;
mod delimited;
mod evidence;
mod footer;
mod header;
mod inspection;
mod json_lines;
mod notes;
mod partitions;
mod records;
mod source;
mod sources;
mod spool;
mod table;
mod typing;
mod workbook;

pub(super) use partitions::{PartitionColumn, partition_columns};
pub(super) use source::Sheet;
pub(super) use table::TextTable;
pub(super) use workbook::Workbook;
