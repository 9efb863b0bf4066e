//! Finding a table in delimited text that nobody has described: its delimiter, and its header.

use std::cmp::Reverse;
use std::io::Read;

use unicode_normalization::UnicodeNormalization;

use super::super::spelling::{is_null, is_placeholder, is_value};
use super::super::store::tell_apart;
use crate::formats::input::records::split::{Row, Splitter};
use crate::formats::input::records::window::{Flaw, Position, Window};
use crate::model::{FileOptions, KeptRows};

/// The header is among this many records, which lie within this many bytes.
const PROBED_ROWS: usize = 50;
const PROBED_BYTES: u64 = 256 << 10;
/// Where two part the lines equally well, the first is less likely to be a part of a cell.
pub(super) const DELIMITERS_BY_RARITY: [u8; 4] = *b"\t;|,";
/// A table may have a column for each of these years.
const YEARS: std::ops::RangeInclusive<u32> = 1800..=2100;

#[derive(Debug, Clone, Default)]
pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) header: Row,
    /// One for each cell of a row. A column with neither a name nor a value has none.
    pub(super) names: Vec<Option<String>>,
    /// The offset of the first row of data.
    pub(super) data_offset: u64,
    /// The lines of text above that row, but for the header.
    pub(super) left_out: Vec<u64>,
    /// The first rows all have as many cells as the header.
    pub(super) is_regular: bool,
    /// What was taken for the header is like the rows below it.
    pub(super) looks_headless: bool,
}

/// The first records that aren't blank, as one delimiter splits them.
struct Probe {
    delimiter: u8,
    rows: Vec<Row>,
    end: Position,
    /// What ended it early.
    flaw: Option<Flaw>,
}

impl Probe {
    fn take(text: &mut Window<impl Read>, delimiter: u8) -> Self {
        let (mut splitter, mut row, start) =
            (Splitter::new(delimiter), Row::default(), text.position());
        let (mut rows, mut follows_gap, mut flaw) = (Vec::new(), false, None);
        while rows.len() < PROBED_ROWS
            && (rows.len() < 2 || text.position().offset - start.offset < PROBED_BYTES)
        {
            match splitter.next(text, &mut row) {
                Ok(true) if row.filled().next().is_none() && !row.is_lone_null => {
                    follows_gap = true
                }
                Ok(true) => {
                    row.follows_gap |= std::mem::take(&mut follows_gap);
                    rows.push(row.clone());
                }
                Ok(false) => break,
                Err(error) => {
                    flaw = Some(error);
                    break;
                }
            }
        }
        let end = text.position();
        text.go_to(start);
        Self { delimiter, rows, end, flaw }
    }

    /// How many rows have the commonest width, and then how many are split at all. A delimiter that
    /// leaves most rows whole is none.
    fn fit(&self) -> (usize, usize) {
        let alike = |row: &Row| self.rows.iter().filter(|it| it.width() == row.width()).count();
        let split = || self.rows.iter().filter(|row| row.width() > 1);
        let below_a_title = self.rows.iter().skip_while(|row| row.width() == 1).count();
        let is_delimiter =
            2 * split().count() >= below_a_title && split().count() >= 2.min(self.rows.len());
        if is_delimiter { (split().map(alike).max().unwrap_or(0), split().count()) } else { (0, 0) }
    }
}

impl Layout {
    pub(super) fn find(
        text: &mut Window<impl Read>,
        delimiters: &[u8],
        options: &FileOptions,
    ) -> Result<Self, (Flaw, Position)> {
        let mut pass_title = || {
            while text.pass_gap()? && text.position().lines + 1 < options.header_line.unwrap_or(0) {
                let length = text.line()?;
                text.pass(length);
            }
            Ok(())
        };
        pass_title().map_err(|flaw| (flaw, text.position()))?;
        text.keep();
        let mut probes = Vec::new();
        for delimiter in delimiters {
            let mut probe = Probe::take(text, *delimiter);
            match probe.flaw.take_if(|flaw| !matches!(flaw, Flaw::OpenQuote)) {
                Some(fatal) => return Err((fatal, probe.end)),
                None => probes.push(probe),
            }
        }
        // With one column, a cell may hold any delimiter but the last.
        let best = probes.iter().enumerate().max_by_key(|(at, probe)| (probe.fit(), Reverse(*at)));
        let best = best.filter(|(_, probe)| probe.fit().0 > 0).map(|(at, _)| at);
        let Probe { delimiter, rows, end, flaw } =
            probes.swap_remove(best.unwrap_or(delimiters.len() - 1));
        match flaw {
            Some(flaw) if rows.is_empty() => Err((flaw, end)),
            _ => Ok(Self::of(delimiter, &rows, options, end.offset)),
        }
    }

    fn of(delimiter: u8, rows: &[Row], options: &FileOptions, end: u64) -> Self {
        let header_line = options.header_line;
        let at = if header_line.is_some() { 0 } else { header_among(rows) };
        let (header, first) = match (header_line, rows.get(at)) {
            (Some(0), _) | (_, None) => (Row::default(), 0),
            (_, Some(header)) => {
                (header.clone(), at + 1 + usize::from(gives_units(&rows[at + 1..])))
            }
        };
        let data = &rows[first..];
        let has_value = |column: usize| data.iter().any(|row| !row.cell(column).is_empty());
        let widest = data.iter().map(Row::width).max().unwrap_or(0);
        let width = if header.width() == 0 { widest } else { header.width() };
        let name = |column: usize| match String::from_utf8_lossy(header.cell(column)).trim() {
            "" => has_value(column).then(|| format!("column{}", column + 1)),
            name => Some(name.nfc().collect()),
        };
        let mut names: Vec<_> = (0..width).map(name).collect();
        tell_apart(names.iter_mut().flatten());
        let above = rows[..first].iter().filter(|row| row.start.offset != header.start.offset);
        Self {
            delimiter,
            names,
            data_offset: match options.keeps(KeptRows::Empty) {
                true => rows[..first].last().map_or(0, |row| row.end),
                false => data.first().map_or(end, |row| row.start.offset),
            },
            left_out: above.map(|row| row.start.lines + 1).collect(),
            is_regular: data.iter().all(|row| row.is_unended || row.width() >= header.width()),
            looks_headless: header_line.is_none() && looks_like_data(&header, data),
            header,
        }
    }
}

fn has_values(row: &Row) -> bool {
    row.filled().any(is_value)
}

/// The fullest row above the first that is plainly data.
fn header_among(rows: &[Row]) -> usize {
    let most = rows.iter().map(|row| row.filled().count()).max().unwrap_or(0);
    // `Exported, 2024-01-31` is a detail of the title.
    let is_data = |row: &Row| {
        let filled = row.filled().count();
        has_values(row) && 2 * filled > most && (filled > 2 || most <= 2)
    };
    let first_data = rows.iter().position(is_data);
    let fullness = |row: &Row| {
        // An index column has no name.
        let has_index =
            row.cell(0).is_empty() && !row.cell(1).is_empty() && row.filled().count() > 1;
        row.filled().count() + usize::from(has_index && !has_values(row))
    };
    let rank = |(at, row): &(usize, &Row)| {
        let starts_the_table = row.follows_gap && Some(at + 1) == first_data;
        (fullness(row).min(most), starts_the_table, Reverse(*at))
    };
    let above = rows.iter().enumerate().take(first_data.unwrap_or(rows.len()));
    let best =
        above.filter(|(_, row)| !has_values(row) || row.filled().count() > 2).max_by_key(rank);
    let is_wide = |(_, row): &(usize, &Row)| 2 * fullness(row) > most;
    // A header may name only some columns. Above a row that can't be one, it is no title.
    let or_above = |at: usize| {
        let (row, below) = (&rows[at], &rows[at + 1..]);
        let is_below_a_header = !row.follows_gap
            && rows[..at].last().is_some_and(|above| above.width() == row.width())
            && looks_like_data(row, below);
        at - usize::from(is_below_a_header)
    };
    best.filter(is_wide).map(|(at, _)| at).or(first_data.map(or_above)).unwrap_or(0)
}

/// Whether the first of these rows has words, such as `kg`, in two columns that hold only values, or
/// has nothing but dashes.
fn gives_units(rows: &[Row]) -> bool {
    let [first, below @ ..] = rows else { return false };
    let is_unit = |column: &usize| {
        let cell = String::from_utf8_lossy(first.cell(*column));
        !cell.is_empty()
            && !is_null(&cell)
            && !is_placeholder(&cell)
            && holds_values(below, *column)
    };
    let is_dashes = |cell: &[u8]| cell.iter().all(|byte| *byte == b'-');
    let is_a_rule = first.filled().count() > 1 && first.filled().all(is_dashes);
    is_a_rule
        || below.len() > 1 && !has_values(first) && (0..first.width()).filter(is_unit).count() > 1
}

fn holds_values(rows: &[Row], column: usize) -> bool {
    let filled = || rows.iter().map(|row| row.cell(column)).filter(|cell| !cell.is_empty());
    filled().next().is_some() && filled().all(is_value)
}

/// Whether every column of values has a value for its name, and those are no run of years or dates
/// beside a column of words.
fn looks_like_data(header: &Row, data: &[Row]) -> bool {
    let columns: Vec<_> = (0..header.width()).filter(|at| holds_values(data, *at)).collect();
    let is_heading = |column: &usize| {
        let is_period = |row: &Row| {
            let cell = String::from_utf8_lossy(row.cell(*column));
            cell.parse().is_ok_and(|year| YEARS.contains(&year))
                || cell.matches(['-', '/']).count() == 2
        };
        !is_value(header.cell(*column)) || is_period(header) && !data.iter().all(is_period)
    };
    !columns.iter().filter(|at| !header.cell(**at).is_empty()).any(is_heading)
        && columns.iter().any(|at| is_value(header.cell(*at)))
}
