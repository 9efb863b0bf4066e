//! Turning a column's cells into values of its type.

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::super::batch::Cell;
use super::super::spelling::moment::{self, Spelt};
use super::super::spelling::number::{self, Number};
use super::super::spelling::{boolean, is_null};
use super::super::store::Type;
use super::records::Form;
use crate::model::{DateOrder, DecimalMark};

/// How one column is read.
#[derive(Debug, Clone)]
pub(super) struct Typing {
    pub(super) kind: Type,
    pub(super) mark: DecimalMark,
    pub(super) order: DateOrder,
    /// The user chose the type, so `007` is a number too.
    pub(super) is_given: bool,
    /// The cells that mean NULL, where they aren't the usual ones.
    pub(super) nulls: Option<Vec<String>>,
}

pub(super) fn means_null(cell: &str, form: Form, nulls: Option<&[String]>) -> bool {
    match nulls {
        Some(nulls) => form != Form::Literal && nulls.iter().any(|null| null == cell),
        None => form == Form::Cell && is_null(cell),
    }
}

impl Typing {
    /// `None` for a cell that doesn't fit.
    pub(super) fn read(&self, cell: &str, form: Form, bytes: &mut Vec<u8>) -> Option<Cell> {
        let is_exact_text = self.kind == Type::Text && form != Form::Cell;
        let cell = if is_exact_text { cell } else { cell.trim() };
        if cell.is_empty() && !is_exact_text || means_null(cell, form, self.nulls.as_deref()) {
            return Some(Cell::Null);
        }
        Some(match self.kind {
            Type::Integer | Type::Real => match self.number(cell, form)? {
                Number::Whole(number) if self.kind == Type::Integer => Cell::Integer(number),
                number => Cell::Real(number.real()),
            },
            Type::Boolean => {
                let digit =
                    || ["0", "1"].iter().position(|it| *it == cell).filter(|_| self.is_given);
                Cell::Integer(boolean(cell).map(usize::from).or_else(digit)? as i64)
            }
            Type::Date | Type::Timestamp => {
                let moment = moment::parse(cell, self.order)?;
                let spelt = Spelt::of(moment.at);
                let is_date = self.kind == Type::Date && !moment.has_time;
                Cell::text(if is_date { spelt.date() } else { spelt.whole() }, bytes)
            }
            _ if is_exact_text || cell.is_ascii() || is_nfc(cell) => {
                Cell::text(cell.as_bytes(), bytes)
            }
            _ => Cell::text(cell.nfc().collect::<String>().as_bytes(), bytes),
        })
    }

    fn number(&self, cell: &str, form: Form) -> Option<Number> {
        if let Some(whole) = number::plain_whole(cell.as_bytes()) {
            return Some(Number::Whole(whole));
        }
        let mark = if form == Form::Literal { DecimalMark::Point } else { self.mark };
        let is_code = !self.is_given && form != Form::Literal && number::is_code(cell);
        number::parse(cell, mark).filter(|_| !is_code)
    }
}
