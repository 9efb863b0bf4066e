//! The records of a CSV text whose header is known by its columns, below whatever title is on top.

use std::borrow::Cow;

use super::cells::same_name;
use super::record::{Field, error_at, file_name};
use super::split::{CLOSE_THE_QUOTE, DELIMITERS, QUOTE_THE_CELL, Role, Row, Splitter};
use super::window::{Flaw, LONGEST_RECORD, Window};
use crate::model::{Error, ErrorCode, Result, words};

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
    let (mut rest, mut splitter) = (Window::new(text.as_bytes()), Splitter::new(delimiter));
    while rest.position().offset < start as u64 && matches!(rest.widen(), Ok(true)) {
        rest.pass_lines(rest.rest().len().min(start - rest.position().offset as usize));
    }
    let names: Vec<_> = header.cells().map(text_of).collect();
    let mut row = Row::default();
    loop {
        let more = splitter.next(&mut rest, &mut row);
        let line = row.start.lines as usize + 1;
        match more {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(Flaw::OpenQuote) => {
                return Err(error_at(
                    origin,
                    line,
                    "a quote opens and never closes",
                    CLOSE_THE_QUOTE,
                ));
            }
            Err(Flaw::TooLong | Flaw::Unreadable(_)) => {
                let limit = words::bytes(LONGEST_RECORD as u64);
                let fact = format!("a record is longer than the limit of {limit}");
                return Err(error_at(origin, line, fact, CLOSE_THE_QUOTE));
            }
        }
        match row.role(&header, header.width()) {
            Role::Blank | Role::Header => {}
            Role::TooWide => {
                let fact = format!(
                    "there are {} cells, and the header has {}",
                    row.width(),
                    header.width()
                );
                return Err(error_at(origin, line, fact, QUOTE_THE_CELL));
            }
            Role::Data => {
                let field = |(at, name): (usize, _)| (Cow::clone(name), text_of(row.cell(at)));
                each(line, &names.iter().enumerate().map(field).collect::<Vec<_>>())?;
            }
        }
    }
}

fn text_of(cell: &[u8]) -> Cow<'_, str> {
    str::from_utf8(cell).unwrap_or_default().trim().into()
}

/// The header's offset, delimiter and cells. It has the key and another cell. A title may too, so
/// a line that also names a likely column comes first.
fn find_header(text: &str, wanted: &Header) -> Option<(usize, u8, Row)> {
    let lines = text.split_inclusive(LINE_ENDS).scan(0, |offset, line| {
        let start = *offset;
        *offset += line.len();
        Some((start, line))
    });
    let lines = lines.filter(|(_, line)| !line.trim().is_empty()).take(TITLE_LINES);
    let mut candidates = lines.filter_map(|(start, _)| {
        let rest = text.get(start..text.floor_char_boundary(start + HEADER_BYTES))?;
        let headers = DELIMITERS.into_iter().filter_map(|delimiter| {
            let mut row = Row::default();
            Splitter::new(delimiter).next(&mut Window::new(rest.as_bytes()), &mut row).ok()?;
            (names(&row, wanted.key) && row.filled().count() > 1).then_some((start, delimiter, row))
        });
        headers.max_by_key(|(_, _, row)| row.width())
    });
    let is_sure = |(_, _, row): &(_, _, Row)| wanted.likely.iter().any(|column| names(row, column));
    let first = candidates.next()?;
    if is_sure(&first) { Some(first) } else { candidates.find(is_sure).or(Some(first)) }
}

fn names(row: &Row, column: &str) -> bool {
    row.cells().any(|cell| same_name(&text_of(cell), column))
}
