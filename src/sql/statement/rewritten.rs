//! Text that was put together from another, and knows where each part came from.

use std::ops::Range;

#[derive(Debug, Clone, Default)]
pub(crate) struct Rewritten {
    pub(crate) text: String,
    pieces: Vec<Piece>,
}

#[derive(Debug, Clone)]
struct Piece {
    start: usize,
    origin: Range<usize>,
    is_copy: bool,
}

impl Rewritten {
    pub(super) fn copy_of(original: &str) -> Self {
        let mut whole = Self::default();
        whole.copy(original, 0..original.len());
        whole
    }

    pub(super) fn copy(&mut self, original: &str, origin: Range<usize>) {
        self.push(&original[origin.clone()], origin, true);
    }

    /// Adds new text, which stands for these bytes of the original.
    pub(super) fn add(&mut self, text: &str, origin: Range<usize>) {
        self.push(text, origin, false);
    }

    fn push(&mut self, text: &str, origin: Range<usize>, is_copy: bool) {
        if !text.is_empty() {
            self.pieces.push(Piece { start: self.text.len(), origin, is_copy });
            self.text += text;
        }
    }

    /// The bytes of the original that these came from.
    pub(super) fn origin(&self, span: Range<usize>) -> Range<usize> {
        let start = self.origin_of_byte(span.start).start;
        match span.is_empty() {
            true => start..start,
            false => start..self.origin_of_byte(span.end - 1).end.max(start),
        }
    }

    fn origin_of_byte(&self, at: usize) -> Range<usize> {
        let before = self.pieces.partition_point(|piece| piece.start <= at);
        match self.pieces[..before].last() {
            Some(Piece { start, origin, is_copy: true }) => {
                let byte = origin.start + at - start;
                byte.min(origin.end)..origin.end.min(byte + 1)
            }
            other => other.map_or(0..0, |piece| piece.origin.clone()),
        }
    }
}
