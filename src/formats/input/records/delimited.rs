//! CSV with any usual delimiter, below whatever title a person put on top.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::cells::same_name;
use super::record::{Field, Lines, error_at, file_name};
use crate::model::{Error, ErrorCode, Result};

/// What spreadsheets put between cells.
pub(crate) const DELIMITERS: [u8; 4] = *b",;\t|";

/// How many lines of text may stand above the header.
const TITLE_LINES: usize = 100;

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// How far from its start a header is read. It bounds the search when a title opens a quote.
const HEADER_BYTES: usize = 1 << 20;

/// The columns by which a header is told from a title above it.
pub(crate) struct Header {
    /// Every file has this one.
    pub(crate) key: &'static str,
    /// Most have one of these.
    pub(crate) likely: &'static [&'static str],
}

pub(super) fn read(
    text: &str,
    origin: Option<&str>,
    wanted: &Header,
    each: &mut dyn FnMut(usize, &[Field<'_>]) -> Result<()>,
) -> Result<()> {
    let (start, delimiter, header) = find_header(text, wanted).ok_or_else(|| {
        Error::new(
            ErrorCode::BadInput,
            format!("There is no header with a `{}` column in {}.", wanted.key, file_name(origin)),
            "Give JSON Lines, or CSV with a line that names its columns.",
        )
    })?;
    let mut lines = Lines::of(text);
    let mut reader = reader(text.get(start..).unwrap_or_default(), delimiter);
    let mut cells = StringRecord::new();
    let mut end = start;
    let names: Vec<_> = header.iter().map(|name| unpad(name).trim()).collect();
    loop {
        let more = reader.read_record(&mut cells);
        let begin = std::mem::replace(&mut end, start + reader.position().byte() as usize);
        let raw = text.get(begin..end).unwrap_or_default().trim_start_matches(LINE_ENDS);
        let line = lines.at(end - raw.len());
        match more {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(error) => return Err(error_at(origin, line, error.to_string(), "Mend the line.")),
        }
        if swallowed_lines(raw) {
            let help = "Close the quote, and double each quote inside the cell.";
            return Err(error_at(origin, line, "a quote opens and never closes", help));
        }
        // Files that were joined repeat their header.
        if cells == header || cells.iter().all(is_blank) {
            continue;
        }
        if !cells.iter().skip(header.len()).all(is_blank) {
            let fact =
                format!("there are {} cells, and the header has {}", cells.len(), header.len());
            let help = "Put quotes around a cell that holds the delimiter, or name the column.";
            return Err(error_at(origin, line, fact, help));
        }
        let values = cells.iter().chain(std::iter::repeat(""));
        let fields =
            names.iter().zip(values).map(|(name, value)| ((*name).into(), unpad(value).into()));
        each(line, &fields.collect::<Vec<_>>())?;
    }
}

fn reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}

/// The header's offset, delimiter and cells. It has the key and another cell. A title may too, so
/// a line that also names a likely column comes first.
fn find_header(text: &str, wanted: &Header) -> Option<(usize, u8, StringRecord)> {
    let lines = text.split_inclusive(LINE_ENDS).scan(0, |offset, line| {
        let start = *offset;
        *offset += line.len();
        Some((start, line))
    });
    let lines = lines.filter(|(_, line)| !is_blank(line)).take(TITLE_LINES);
    let mut candidates = lines.filter_map(|(start, _)| {
        let rest = text.get(start..text.floor_char_boundary(start + HEADER_BYTES))?;
        let headers = DELIMITERS.into_iter().filter_map(|delimiter| {
            let cells = reader(rest, delimiter).records().next()?.ok()?;
            let named = cells.iter().filter(|cell| !is_blank(cell)).count();
            (names(&cells, wanted.key) && named > 1).then_some((start, delimiter, cells))
        });
        headers.max_by_key(|(_, _, cells)| cells.len())
    });
    let is_sure = |(_, _, cells): &(_, _, StringRecord)| {
        wanted.likely.iter().any(|column| names(cells, column))
    };
    let first = candidates.next()?;
    if is_sure(&first) { Some(first) } else { candidates.find(is_sure).or(Some(first)) }
}

fn names(cells: &StringRecord, column: &str) -> bool {
    cells.iter().any(|cell| same_name(unpad(cell), column))
}

/// Whether an open quote made one record of several lines.
fn swallowed_lines(raw: &str) -> bool {
    raw.trim_end().bytes().any(|byte| matches!(byte, b'\n' | b'\r'))
        && raw.matches('"').count() % 2 == 1
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// A space after the delimiter hides a cell's quotes from the parser.
fn unpad(cell: &str) -> &str {
    let padded = cell.strip_prefix(' ').map(str::trim);
    padded.and_then(|cell| cell.strip_prefix('"')?.strip_suffix('"')).unwrap_or(cell)
}
