//! Splitting delimited text into rows of cells. Pools and judgments are both read with it.

use std::io::Read;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::window::{Flaw, Position, Window, is_line_end};

/// What spreadsheets put between cells.
pub(crate) const DELIMITERS: [u8; 4] = *b",;\t|";
pub(crate) const CLOSE_THE_QUOTE: &str = "Close the quote, and double each quote inside the cell.";
pub(crate) const QUOTE_THE_CELL: &str =
    "Put quotes around a cell that holds the delimiter, or name the column.";

/// More than any spreadsheet has columns.
const MOST_CELLS: usize = 1 << 16;
/// This many spaces may stand between a delimiter and the quote that opens a cell.
const MOST_PADDING: usize = 64;

/// The cells of one record.
#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    pub(crate) start: Position,
    /// The offset after its last byte.
    pub(crate) end: u64,
    /// An empty line stands above it.
    pub(crate) follows_gap: bool,
    /// The text ends with it, and without a line end.
    pub(crate) is_unended: bool,
    pub(crate) spans_lines: bool,
    /// It is only `""`, as programs write a NULL that has no other cell beside it.
    pub(crate) is_lone_null: bool,
}

/// What a row is, below a header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Data,
    Blank,
    /// Files that were joined repeat their header.
    Header,
    /// It has a value to the right of the last column.
    TooWide,
}

impl Row {
    /// An empty line, as the one cell that it may be.
    pub(crate) fn empty(start: Position) -> Self {
        Self { ends: vec![0], start, end: start.offset + 1, ..Self::default() }
    }

    pub(crate) fn width(&self) -> usize {
        self.ends.len()
    }

    /// A cell without the spaces around it. One that the row lacks is empty.
    pub(crate) fn cell(&self, position: usize) -> &[u8] {
        let Some(end) = self.ends.get(position) else { return &[] };
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.bytes[start..*end].trim_ascii()
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.width()).map(|position| self.cell(position))
    }

    pub(crate) fn filled(&self) -> impl Iterator<Item = &[u8]> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// Its role in a table of `width` columns.
    pub(crate) fn role(&self, header: &Self, width: usize) -> Role {
        if self.filled().next().is_none() {
            Role::Blank
        } else if header.width() > 1 && self.cells().eq(header.cells()) {
            Role::Header
        } else if (width..self.width()).any(|position| !self.cell(position).is_empty()) {
            Role::TooWide
        } else {
            Role::Data
        }
    }
}

pub(crate) struct Splitter(csv_core::Reader);

impl Splitter {
    pub(crate) fn new(delimiter: u8) -> Self {
        Self(ReaderBuilder::new().delimiter(delimiter).build())
    }

    /// Reads the next record into `row`. False if there is none.
    pub(crate) fn next(
        &mut self,
        text: &mut Window<impl Read>,
        row: &mut Row,
    ) -> Result<bool, Flaw> {
        let lines = text.position().lines;
        if !text.pass_gap()? {
            return Ok(false);
        }
        row.start = text.position();
        (row.follows_gap, row.is_unended) = (row.start.lines > lines, false);
        let (length, has_quoted_cell) = self.split(text, row).inspect_err(|_| self.0.reset())?;

        row.is_lone_null = has_quoted_cell && row.ends == [0];
        let inside = length - usize::from(!row.is_unended);
        let raw = &text.rest()[..inside];
        row.spans_lines = has_quoted_cell && raw.iter().copied().any(is_line_end);
        if row.spans_lines && raw.iter().filter(|byte| **byte == b'"').count() % 2 == 1 {
            return Err(Flaw::OpenQuote);
        }
        let plain = if row.spans_lines { 0 } else { inside };
        text.pass(plain);
        text.pass_lines(length - plain);
        row.end = text.position().offset;
        Ok(true)
    }

    /// Gives the record's length, and whether a cell of it is quoted.
    fn split(
        &mut self,
        text: &mut Window<impl Read>,
        row: &mut Row,
    ) -> Result<(usize, bool), Flaw> {
        row.ends.clear();
        let (mut length, mut written, mut has_quoted_cell) = (0, 0, false);
        let mut is_cell_start = true;
        loop {
            let mut input = &text.rest()[length..];
            // The parser would take a quote after a space for a part of the cell.
            let ahead = input.iter().take(if is_cell_start { MOST_PADDING } else { 0 });
            let padding = ahead.take_while(|byte| **byte == b' ').count();
            if padding == input.len() {
                if text.widen()? {
                    continue;
                }
                row.is_unended = padding == 0;
                input = if row.is_unended { b"\n" } else { &text.rest()[length..] };
            } else if is_cell_start && input[padding] == b'"' {
                (input, length, has_quoted_cell) = (&input[padding..], length + padding, true);
            }
            if written == row.bytes.len() {
                row.bytes.resize(2 * written + 256, 0);
            }
            let (outcome, read, wrote) = self.0.read_field(input, &mut row.bytes[written..]);
            (length, written) = (length + if row.is_unended { 0 } else { read }, written + wrote);
            is_cell_start = matches!(outcome, ReadFieldResult::Field { .. });
            match outcome {
                ReadFieldResult::Field { .. } if row.ends.len() == MOST_CELLS => {
                    return Err(Flaw::TooLong);
                }
                ReadFieldResult::Field { record_end } => {
                    row.ends.push(written);
                    if record_end {
                        return Ok((length, has_quoted_cell));
                    }
                }
                _ if row.is_unended => return Err(Flaw::OpenQuote),
                _ => {}
            }
        }
    }
}
