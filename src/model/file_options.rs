//! What settles how a file of text is read, where its contents don't.

/// How CSV, JSON Lines and workbooks are read. By default, each file's contents decide.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileOptions {
    /// The order of day and month in a date such as `03/04/2024`.
    pub date_order: Option<DateOrder>,
    /// What stands before the fraction in a number such as `1,234`.
    pub decimal_mark: Option<DecimalMark>,
    /// The type of every column that has one of these names.
    pub column_types: Vec<(String, ColumnType)>,
    /// The cells that mean NULL beside empty ones, in place of `NA`, `NULL` and the like.
    pub nulls: Option<Vec<String>>,
    /// The line that names the columns, from 1. With 0, none does.
    pub header_line: Option<u64>,
    /// The rows that are data, though they would be left out.
    pub kept_rows: Vec<KeptRows>,
    /// The encoding of text without a byte-order mark, such as `windows-1252`. `None` is UTF-8.
    pub encoding: Option<String>,
}

/// Which comes first in a date that ends with its year.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// `31/01/2024`.
    DayFirst,
    /// `01/31/2024`.
    MonthFirst,
}

/// What stands before a number's fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalMark {
    /// `1,234.5`.
    Point,
    /// `1.234,5`.
    Comma,
}

/// What the cells of a column are read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnType {
    /// Text, as it stands.
    Text,
    /// Whole numbers or fractions.
    Number,
    /// Dates, with or without a time of day.
    Date,
    /// `true` and `false`.
    Boolean,
}

/// Rows that a table of text is usually read without.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeptRows {
    /// The last rows, where they look like a total or a remark.
    Footer,
    /// Rows whose cells are all empty, and in a table of one column, empty lines.
    Empty,
}

/// A choice, and the word for it on a command line.
macro_rules! named {
    ($choice:ident { $($variant:ident = $name:literal),+ }) => {
        impl $choice {
            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl std::str::FromStr for $choice {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                let all = [$(Self::$variant),+];
                let choice = all.into_iter().find(|it| it.name().eq_ignore_ascii_case(word.trim()));
                choice.ok_or_else(|| format!("write {}", all.map(Self::name).join(" or ")))
            }
        }
    };
}

named!(DateOrder { DayFirst = "dmy", MonthFirst = "mdy" });
named!(DecimalMark { Point = "point", Comma = "comma" });
named!(KeptRows { Footer = "footer", Empty = "empty" });
named!(ColumnType { Text = "text", Number = "number", Date = "date", Boolean = "boolean" });

impl FileOptions {
    /// Each flag that would set these, with its value.
    pub(crate) fn flags(&self) -> Vec<(&'static str, String)> {
        let single = [
            ("--date-order", self.date_order.map(|order| order.name().to_owned())),
            ("--decimal-mark", self.decimal_mark.map(|mark| mark.name().to_owned())),
            ("--header-line", self.header_line.map(|line| line.to_string())),
            ("--encoding", self.encoding.clone()),
        ];
        let types = self.column_types.iter();
        let types = types.map(|(name, kind)| ("--column-type", format!("{name}={}", kind.name())));
        let nulls = self.nulls.iter().flatten().map(|cell| ("--null", cell.clone()));
        let kept = self.kept_rows.iter().map(|rows| ("--keep-rows", rows.name().to_owned()));
        let single = single.into_iter().filter_map(|(flag, value)| Some((flag, value?)));
        single.chain(types).chain(nulls).chain(kept).collect()
    }

    pub(crate) fn keeps(&self, rows: KeptRows) -> bool {
        self.kept_rows.contains(&rows)
    }

    pub(crate) fn type_of(&self, column: &str) -> Option<ColumnType> {
        let given = self.column_types.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(column));
        given.map(|(_, kind)| *kind)
    }
}
