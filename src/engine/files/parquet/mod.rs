//! Tables in Parquet, of which only the wanted columns are read, and of those only the wanted pages.

mod column;
mod footer;
mod meaning;
mod pages;
mod table;

pub(super) use table::ParquetTable;
