//! The rows of a table in delimited text, from its start or from any byte.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::super::disk::locked;
use super::footer::{self, may_be_footer};
use super::records::{Form, Records, Stretch};
use super::source::Source;
use super::spool::Text;
use crate::engine::sqlite::feed::Halt;
use crate::formats::input::records::split::{QUOTE_THE_CELL, Role, Row, Splitter};
use crate::formats::input::records::window::{Flaw, Window, is_line_end};
use crate::model::{Error, KeptRows};

/// A place is taken for the start of a record if this many that follow have the header's width.
const CONFIRMING_ROWS: usize = 5;
pub(super) const MOST_SHORT_ROWS_COUNTED: usize = 1000;

pub(super) struct Delimited {
    source: Arc<Source>,
    text: Window<Text>,
    splitter: Splitter,
    row: Row,
    stretch: Stretch,
    /// It began at the start of the text, and so is sure where each record starts.
    is_sure: bool,
    /// Since the last row of data, it has passed one whose cells are all empty.
    passed_empty_cells: bool,
    /// Rows that are data only if data follows them, and rows that have turned out to be.
    doubtful: Vec<Row>,
    confirmed: VecDeque<Row>,
}

impl Delimited {
    pub(super) fn new(source: &Arc<Source>) -> Self {
        Self {
            source: Arc::clone(source),
            text: Window::new(Box::new(std::io::empty())),
            splitter: Splitter::new(source.layout.delimiter),
            row: Row::default(),
            stretch: Stretch::ALL,
            is_sure: true,
            passed_empty_cells: false,
            doubtful: Vec::new(),
            confirmed: VecDeque::new(),
        }
    }

    /// Passes whatever lies before `offset`.
    fn pass_to(&mut self, offset: u64) -> Result<(), Flaw> {
        while let left @ 1.. = offset.saturating_sub(self.text.position().offset) {
            if self.text.rest().is_empty() && !self.text.widen()? {
                break;
            }
            self.text.pass_lines(left.min(self.text.rest().len() as u64) as usize);
        }
        Ok(())
    }

    /// Moves from the middle of a record to the start of the next. That is the next line, unless the
    /// line break lies in a quoted cell: then it is the line after that cell's record.
    fn find_a_record(&mut self) -> Result<(), Flaw> {
        let length = self.text.line()?;
        self.text.pass(length);
        self.text.pass_lines(self.text.rest().len().min(1));
        let line = self.text.keep();
        let mut start = line;
        if !self.rows_have_the_shape()? {
            self.text.go_to(line);
            if self.leave_a_quoted_cell()? {
                let after = self.text.position();
                start = if self.rows_have_the_shape()? { after } else { line };
            }
        }
        self.text.go_to(start);
        self.text.release();
        Ok(())
    }

    fn rows_have_the_shape(&mut self) -> Result<bool, Flaw> {
        for _ in 0..CONFIRMING_ROWS {
            if !self.text.pass_gap()? || self.text.position().offset >= self.stretch.bytes.end {
                break;
            }
            // A quote that closes a cell above may open the line, and would swallow what follows.
            let length = self.text.line()?;
            let first = self.text.rest()[..length]
                .split(|byte| *byte == self.source.layout.delimiter)
                .next();
            if first.is_some_and(|cell| cell.ends_with(b"\"") && count_quotes(cell) % 2 == 1) {
                return Ok(false);
            }
            match self.splitter.next(&mut self.text, &mut self.row) {
                Ok(_) if self.row.width() == self.source.layout.names.len() => {}
                Ok(_) | Err(Flaw::OpenQuote) => return Ok(false),
                Err(flaw) => return Err(flaw),
            }
        }
        Ok(true)
    }

    /// Moves past the quote that would close a cell, and past the rest of its record. False if the
    /// next quote closes none, or the stretch ends first.
    fn leave_a_quoted_cell(&mut self) -> Result<bool, Flaw> {
        let (delimiter, mut is_inside, mut has_closed) =
            (self.source.layout.delimiter, true, false);
        while self.text.pass_gap()? && self.text.position().offset < self.stretch.bytes.end {
            let length = self.text.line()?;
            let mut line = self.text.rest()[..length].iter().peekable();
            while let Some(byte) = line.next() {
                if *byte == b'"' && line.next_if_eq(&&b'"').is_none() {
                    let ends_a_cell =
                        line.peek().is_none_or(|next| **next == delimiter || is_line_end(**next));
                    if !has_closed && !ends_a_cell {
                        return Ok(false);
                    }
                    (is_inside, has_closed) = (!is_inside, true);
                }
            }
            self.text.pass(length);
            if !is_inside {
                return Ok(true);
            }
        }
        Ok(has_closed)
    }

    /// Reads the next record that isn't blank or a header. Says whether an empty one was above it.
    fn next_filled(&mut self) -> Result<Option<bool>, Halt> {
        let (keeps_empty, mut is_set_off) = (self.keeps(KeptRows::Empty), false);
        loop {
            if keeps_empty
                && self.source.layout.names.len() == 1
                && let Some(start) = self.text.pass_empty_line().map_err(|it| self.flawed(it))?
            {
                self.row = Row::empty(start);
                let is_wanted = start.offset < self.stretch.bytes.end || !self.doubtful.is_empty();
                return Ok(is_wanted.then_some(false));
            }
            let lines = self.text.position().lines;
            let has_more = self.text.pass_gap().map_err(|flaw| self.flawed(flaw))?;
            let is_past = self.text.position().offset >= self.stretch.bytes.end;
            if !has_more || is_past && self.doubtful.is_empty() {
                return Ok(None);
            }
            is_set_off |= self.text.position().lines > lines;
            // In a table of one column, an empty line may be an empty cell.
            self.passed_empty_cells |= is_set_off && self.source.layout.names.len() == 1;
            match self.splitter.next(&mut self.text, &mut self.row) {
                Ok(_) => {}
                Err(Flaw::OpenQuote) if !self.is_sure && self.source.has_line_breaks() => {
                    return Ok(None);
                }
                Err(flaw) => return Err(self.flawed(flaw)),
            }
            let layout = &self.source.layout;
            if self.row.spans_lines {
                locked(&self.source.oddities).has_line_breaks = true;
            }
            // Such a line is most likely from the middle of a cell that is longer than the stretch.
            let is_stray = !self.is_sure
                && self.row.width() != layout.names.len()
                && layout.is_regular
                && !self.row.is_unended
                && self.source.has_line_breaks();
            match self.row.role(&layout.header, layout.names.len()) {
                Role::Blank
                    if self.row.is_lone_null && layout.names.len() == 1
                        || keeps_empty && self.row.width() >= layout.names.len() =>
                {
                    return Ok(Some(is_set_off));
                }
                Role::Blank => {
                    (is_set_off, self.passed_empty_cells) = (true, self.row.width() > 1);
                }
                Role::Header => {}
                _ if is_stray => {}
                Role::TooWide if self.source.sheet.is_none() => {
                    let (cells, columns) = (self.row.width(), layout.names.len());
                    let fact = format!("there are {cells} cells, and the header has {columns}");
                    return Err(self.fault(&fact, QUOTE_THE_CELL).into());
                }
                Role::TooWide | Role::Data => return Ok(Some(is_set_off)),
            }
        }
    }

    /// Accepts the row as data.
    fn accept(&mut self) -> Result<bool, Halt> {
        if std::mem::take(&mut self.passed_empty_cells) && self.is_sure {
            locked(&self.source.oddities).has_empty_rows = true;
        }
        let (layout, cells) = (&self.source.layout, self.row.width());
        let is_named = |name: &Option<String>| name.is_some();
        if self.source.sheet.is_none() && layout.names.iter().skip(cells).any(is_named) {
            if self.row.is_unended && layout.is_regular {
                let fact =
                    format!("the file is cut short after {cells} of {} cells", layout.names.len());
                let help =
                    "Copy or export it again. If the row is meant so, end it with a line break.";
                return Err(self.fault(&fact, help).into());
            }
            let short_rows = &mut locked(&self.source.oddities).short_rows;
            if short_rows.len() < MOST_SHORT_ROWS_COUNTED {
                short_rows.insert(self.row.start.offset);
            }
        }
        Ok(true)
    }

    fn keeps(&self, rows: KeptRows) -> bool {
        self.source.disk.options.files.keeps(rows)
    }

    fn flawed(&self, flaw: Flaw) -> Halt {
        self.source.flawed(flaw, self.text.position(), self.is_sure)
    }
}

fn count_quotes(cell: &[u8]) -> usize {
    cell.iter().filter(|byte| **byte == b'"').count()
}

impl Records for Delimited {
    fn seek(&mut self, stretch: &Stretch) -> Result<(), Halt> {
        let data_offset = self.source.layout.data_offset;
        self.is_sure = stretch.bytes.start <= data_offset;
        let mut needed = stretch.needed();
        needed.start = if self.is_sure { 0 } else { needed.start };
        self.text.restart(self.source.text(needed.clone(), stretch.overhang.max(1)), needed.start);
        self.stretch = stretch.clone();
        self.passed_empty_cells = false;
        self.doubtful.clear();
        self.confirmed.clear();
        let found = match self.is_sure {
            true => self.pass_to(data_offset.min(stretch.bytes.end)),
            false => self.find_a_record(),
        };
        found.map_err(|flaw| self.flawed(flaw))
    }

    fn advance(&mut self) -> Result<bool, Halt> {
        loop {
            if let Some(row) = self.confirmed.pop_front() {
                self.row = row;
                return if self.row.start.offset < self.stretch.bytes.end {
                    self.accept()
                } else {
                    Ok(false)
                };
            }
            let Some(is_set_off) = self.next_filled()? else {
                let footers = self.doubtful.drain(..).map(|row| row.start.offset);
                locked(&self.source.oddities).footers.extend(footers);
                return Ok(false);
            };
            let is_set_off = is_set_off || !self.doubtful.is_empty();
            if self.doubtful.len() < footer::MOST_LINES
                && !self.keeps(KeptRows::Footer)
                && may_be_footer(&self.row, self.source.layout.names.len(), is_set_off)
            {
                self.doubtful.push(self.row.clone());
            } else if self.doubtful.is_empty() {
                return self.accept();
            } else {
                self.confirmed.extend(self.doubtful.drain(..).chain([self.row.clone()]));
            }
        }
    }

    fn names(&self) -> &[Option<String>] {
        &self.source.layout.names
    }

    fn value(&self, position: usize) -> Option<(&[u8], Form)> {
        Some((self.row.cell(position), Form::Cell)).filter(|(cell, _)| !cell.is_empty())
    }

    fn extent(&self) -> Range<u64> {
        self.row.start.offset..self.text.position().offset
    }

    fn fault(&self, fact: &str, help: &str) -> Error {
        self.source.fault_at(self.row.start, self.is_sure, fact, help)
    }
}
