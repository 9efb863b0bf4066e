//! The part of a stream of bytes that a reader of records is looking at.

use std::io::{self, Read};

/// No record may be longer, which bounds what one enormous cell or an open quote can cost.
pub(crate) const LONGEST_RECORD: usize = 16 << 20;
const READ_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Why the next record can't be had.
#[derive(Debug)]
pub(crate) enum Flaw {
    Unreadable(io::Error),
    TooLong,
    OpenQuote,
}

/// A place in a stream.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Position {
    pub(crate) offset: u64,
    /// The line ends that lie before it.
    pub(crate) lines: u64,
    follows_return: bool,
}

pub(crate) struct Window<R> {
    source: R,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte, and how many bytes it holds.
    first: u64,
    held: usize,
    position: Position,
    /// Bytes from this offset on stay, so that the reader may go back.
    kept: Option<u64>,
}

impl<R: Read> Window<R> {
    pub(crate) fn new(source: R) -> Self {
        let position = Position::default();
        Self { source, buffer: Vec::new(), first: 0, held: 0, position, kept: None }
    }

    /// Turns to a source that starts at `offset`, and keeps only the memory.
    pub(crate) fn restart(&mut self, source: R, offset: u64) {
        (self.source, self.first, self.held, self.kept) = (source, offset, 0, None);
        self.position = Position { offset, ..Position::default() };
    }

    pub(crate) fn position(&self) -> Position {
        self.position
    }

    /// The present position, to which `go_to` can return until `release` is called.
    pub(crate) fn keep(&mut self) -> Position {
        self.kept = Some(self.position.offset);
        self.position
    }

    pub(crate) fn go_to(&mut self, position: Position) {
        self.position = position;
    }

    pub(crate) fn release(&mut self) {
        self.kept = None;
    }

    /// The bytes that are in view.
    pub(crate) fn rest(&self) -> &[u8] {
        &self.buffer[(self.position.offset - self.first) as usize..self.held]
    }

    /// Brings more bytes into view. False at the end of the stream.
    pub(crate) fn widen(&mut self) -> Result<bool, Flaw> {
        if self.rest().len() > LONGEST_RECORD {
            return Err(Flaw::TooLong);
        }
        let passed = (self.kept.unwrap_or(self.position.offset) - self.first) as usize;
        if passed > 0 {
            self.buffer.copy_within(passed..self.held, 0);
            (self.first, self.held) = (self.first + passed as u64, self.held - passed);
        }
        if self.buffer.len() < self.held + READ_BYTES / 2 {
            self.buffer.resize(self.held + READ_BYTES, 0);
        }
        let read = self.source.read(&mut self.buffer[self.held..]).map_err(Flaw::Unreadable)?;
        self.held += read;
        Ok(read > 0)
    }

    /// Moves past bytes that hold no line end.
    pub(crate) fn pass(&mut self, bytes: usize) {
        self.position.offset += bytes as u64;
        self.position.follows_return &= bytes == 0;
    }

    /// Moves past any bytes.
    pub(crate) fn pass_lines(&mut self, bytes: usize) {
        let mut position = self.position;
        for byte in &self.rest()[..bytes] {
            position.lines +=
                u64::from(*byte == b'\r' || *byte == b'\n' && !position.follows_return);
            position.follows_return = *byte == b'\r';
        }
        self.position = Position { offset: position.offset + bytes as u64, ..position };
    }

    /// Moves past empty lines, and the byte-order mark of a file or of one that was joined to it.
    /// False if nothing follows.
    pub(crate) fn pass_gap(&mut self) -> Result<bool, Flaw> {
        loop {
            self.pass_lines(self.rest().iter().take_while(|byte| is_line_end(**byte)).count());
            if self.rest().starts_with(BYTE_ORDER_MARK) {
                self.pass(BYTE_ORDER_MARK.len());
            } else if !BYTE_ORDER_MARK.starts_with(self.rest()) || !self.widen()? {
                return Ok(!self.rest().is_empty());
            }
        }
    }

    /// At the start of a line: moves past it if it is empty, and gives where it started.
    pub(crate) fn pass_empty_line(&mut self) -> Result<Option<Position>, Flaw> {
        while self.line()? == 0 && !self.rest().is_empty() {
            let start = self.position;
            self.pass_lines(1);
            // Otherwise that was the second half of the last line's end.
            if self.position.lines > start.lines {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    /// Brings the rest of the line into view, and gives its length.
    pub(crate) fn line(&mut self) -> Result<usize, Flaw> {
        let mut length = 0;
        loop {
            length += self.rest()[length..].iter().take_while(|byte| !is_line_end(**byte)).count();
            if length < self.rest().len() || !self.widen()? {
                return Ok(length);
            }
        }
    }
}

pub(crate) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
