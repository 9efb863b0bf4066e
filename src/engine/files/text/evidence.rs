//! What the cells of a column say about its type.

use super::super::spelling::moment::{self, may_need_an_order};
use super::super::spelling::number::{self, Number};
use super::super::spelling::{UNSAVED_FORMULA, boolean, is_placeholder};
use super::records::Form;
use super::typing::means_null;
use crate::model::{DateOrder, DecimalMark, words};

pub(super) const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
pub(super) const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];
/// Up to this many different words among numbers are remarks, such as `unknown`.
pub(super) const FEW_WORDS: usize = 3;
/// A column whose first this many cells are all words is text, whatever follows.
const SURELY_TEXT: u64 = 5000;
const LONGEST_ABBREVIATION: usize = 5;

/// How many cells each of two readings accepts.
#[derive(Debug, Clone, Default)]
pub(super) struct Readings {
    pub(super) both: u64,
    pub(super) only: [u64; 2],
    /// A cell that both accept, as different values.
    pub(super) ambiguous: Option<String>,
    /// Under each, some value has a fraction, or a time of day.
    pub(super) is_fine: [bool; 2],
}

impl Readings {
    /// False if neither accepts the cell.
    fn add<T: PartialEq>(
        &mut self,
        cell: &str,
        values: [Option<T>; 2],
        is_fine: fn(&T) -> bool,
    ) -> bool {
        for (value, fine) in values.iter().zip(&mut self.is_fine) {
            *fine |= value.as_ref().is_some_and(is_fine);
        }
        match values {
            [None, None] => return false,
            [Some(a), Some(b)] => {
                self.both += 1;
                if a != b && self.ambiguous.is_none() {
                    self.ambiguous = Some(cell.to_owned());
                }
            }
            [first, _] => self.only[usize::from(first.is_none())] += 1,
        }
        true
    }

    pub(super) fn accepted(&self) -> u64 {
        self.both + self.only[0] + self.only[1]
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Evidence {
    pub(super) not_null: u64,
    /// Those that are no placeholder for a value either.
    pub(super) filled: u64,
    pub(super) numbers: Readings,
    pub(super) dates: Readings,
    pub(super) booleans: u64,
    /// The cells such as `01067`.
    pub(super) codes: u64,
    pub(super) has_unsaved_formula: bool,
    /// A number or a boolean was written as one, and not as a JSON string.
    pub(super) has_bare_value: bool,
    /// The first few different cells that are no value.
    pub(super) words: Vec<String>,
    pub(super) has_na: bool,
    /// Some word is not an abbreviation such as `EU`.
    pub(super) has_long_word: bool,
    /// Some number has no separator, and some that is ambiguous ends with a zero.
    has_plain_number: bool,
    has_final_zero: bool,
}

impl Evidence {
    pub(super) fn add(&mut self, cell: &[u8], form: Form, nulls: Option<&[String]>) {
        if nulls.is_none() && number::plain_whole(cell).is_some() {
            (self.filled, self.numbers.both) = (self.filled + 1, self.numbers.both + 1);
            self.has_bare_value |= form != Form::Quoted;
            (self.not_null, self.has_plain_number) = (self.not_null + 1, true);
            return;
        }
        let cell = String::from_utf8_lossy(cell);
        let cell = cell.trim();
        let is_null = means_null(cell, form, nulls);
        self.not_null += u64::from(!is_null);
        self.has_unsaved_formula |= cell == UNSAVED_FORMULA;
        let values = self.numbers.accepted() + self.dates.accepted() + self.booleans;
        if self.filled >= SURELY_TEXT
            && values == 0
            && self.has_long_word
            && self.words.len() > FEW_WORDS
        {
            return;
        }
        self.has_na |= cell == "NA" && form == Form::Cell;
        if cell.is_empty() || is_null || is_placeholder(cell) {
            return;
        }
        self.filled += 1;
        if self.add_value(cell, form) {
            self.has_bare_value |= form != Form::Quoted;
            return;
        }
        self.has_long_word |= cell.len() > LONGEST_ABBREVIATION
            || !cell.bytes().all(|byte| byte.is_ascii_uppercase());
        if self.words.len() <= FEW_WORDS {
            let word = words::shorten(cell, 40);
            if !self.words.contains(&word) {
                self.words.push(word);
            }
        }
    }

    fn add_value(&mut self, cell: &str, form: Form) -> bool {
        if boolean(cell).is_some() {
            self.booleans += 1;
            return true;
        }
        if form != Form::Literal && number::is_code(cell) {
            self.codes += 1;
            return true;
        }
        let numbers = match form {
            Form::Literal => [number::parse(cell, DecimalMark::Point); 2],
            _ => MARKS.map(|mark| number::parse(cell, mark)),
        };
        self.has_final_zero |=
            matches!(numbers, [Some(a), Some(b)] if a != b) && cell.ends_with('0');
        if self.numbers.add(cell, numbers, |number| matches!(number, Number::Real(_))) {
            return true;
        }
        let dates = match may_need_an_order(cell) {
            true => ORDERS.map(|order| moment::parse(cell, order)),
            false => [moment::parse(cell, DateOrder::DayFirst); 2],
        };
        self.dates.add(cell, dates, |moment| moment.has_time)
    }

    /// Whether the three digits after a separator can't be a fraction. A program that writes `950`
    /// without decimals would not write `1.230` with a zero.
    pub(super) fn separator_parts_thousands(&self) -> bool {
        self.has_plain_number && self.has_final_zero
    }
}
