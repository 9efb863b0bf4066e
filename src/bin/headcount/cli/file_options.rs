//! The options that settle how files of text are read.

use headcount::{ColumnType, DateOrder, DecimalMark, FileOptions, KeptRows};

#[derive(clap::Args)]
#[command(next_help_heading = "CSV, JSON Lines and workbooks")]
pub(super) struct FileArgs {
    /// Whether 03/04/2024 has the day first (dmy) or the month (mdy) [default: what the file shows]
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,

    /// Whether a fraction follows a point or a comma [default: what the file shows]
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<DecimalMark>,

    /// Read a column as text, number, date or boolean; repeatable
    #[arg(long, value_name = "COLUMN=TYPE", value_parser = column_type)]
    column_type: Vec<(String, ColumnType)>,

    /// A cell that means NULL, as an empty one does; repeatable [default: NA, NULL, null and \N]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Vec<String>,

    /// The line that names the columns, or 0 if none does [default: what the file shows]
    #[arg(long, value_name = "N", value_parser = super::values::whole::<u64>)]
    header_line: Option<u64>,

    /// Count the rows that look like a total (footer), or that have no value (empty); repeatable
    #[arg(long, value_name = "ROWS")]
    keep_rows: Vec<KeptRows>,

    /// The encoding of text that has no byte-order mark, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl FileArgs {
    pub(super) fn options(&self) -> FileOptions {
        let mut options = FileOptions::default();
        (options.date_order, options.decimal_mark) = (self.date_order, self.decimal_mark);
        options.column_types.clone_from(&self.column_type);
        options.nulls = (!self.null.is_empty()).then(|| self.null.clone());
        options.header_line = self.header_line;
        options.kept_rows.clone_from(&self.keep_rows);
        options.encoding.clone_from(&self.encoding);
        options
    }
}

/// Splits at the last `=`, since a column's name may hold one and a type can't.
fn column_type(flag: &str) -> Result<(String, ColumnType), String> {
    let (name, kind) = flag.rsplit_once('=').ok_or("write COLUMN=TYPE, such as zip=text")?;
    Ok((name.trim().to_owned(), kind.parse()?))
}
