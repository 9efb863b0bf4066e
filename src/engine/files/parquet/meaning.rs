//! What a Parquet column's stored values stand for.

use std::io::Write;

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, civil};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::data_type::{ByteArray, FixedLenByteArray, Int96};
use parquet::schema::types::ColumnDescriptor;

use super::super::batch::Cell;
use super::super::spelling::moment::Spelt;
use super::super::store::Type;

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
const NANOSECONDS: i64 = 1_000_000_000;
const DAY_SECONDS: i64 = 86_400;
/// The Julian day of the epoch, from which the oldest kind of timestamp counts.
const JULIAN_EPOCH: i64 = 2_440_588;
/// Up to these, a decimal's digits and its power of ten are both exact as floats.
const EXACT_DIGITS: u128 = 1 << 53;
const EXACT_SCALE: i32 = 22;

/// A value as it is stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Raw<'a> {
    Narrow(i32),
    Wide(i64),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
    /// Seconds since the epoch, and nanoseconds.
    Instant(i64, i64),
}

pub(super) trait Stored {
    fn raw(&self) -> Raw<'_>;
}

macro_rules! stored {
    ($($kind:ty: $value:ident => $raw:expr),+ $(,)?) => {$(
        impl Stored for $kind {
            fn raw(&self) -> Raw<'_> {
                let $value = self;
                $raw
            }
        }
    )+};
}

stored! {
    bool: truth => Raw::Narrow((*truth).into()),
    i32: number => Raw::Narrow(*number),
    i64: number => Raw::Wide(*number),
    f32: number => Raw::Float(*number),
    f64: number => Raw::Double(*number),
    ByteArray: bytes => Raw::Bytes(bytes.data()),
    FixedLenByteArray: bytes => Raw::Bytes(bytes.data()),
    Int96: instant => {
        let [low, high, day] = [0, 1, 2].map(|at| instant.data()[at]);
        let seconds = (i64::from(day as i32) - JULIAN_EPOCH) * DAY_SECONDS;
        Raw::Instant(seconds, i64::from(high) << u32::BITS | i64::from(low))
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Boolean,
    Signed,
    Unsigned,
    Float,
    /// With so many digits after the point.
    Decimal(i32),
    Date,
    /// In so many parts of a second.
    Time(i64),
    Timestamp(i64),
    Text,
    Uuid,
    Bytes,
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let parts = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => NANOSECONDS,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(it)), _) => Self::Timestamp(parts(&it.unit)),
            (Some(LogicalType::Time(it)), _) => Self::Time(parts(&it.unit)),
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Float,
            (Some(LogicalType::Decimal(it)), _) => Self::Decimal(it.scale),
            (Some(LogicalType::Integer(it)), _) if !it.is_signed => Self::Unsigned,
            (Some(LogicalType::Date), _) | (_, Old::DATE) => Self::Date,
            (Some(LogicalType::String | LogicalType::Enum | LogicalType::Json), _)
            | (_, Old::UTF8 | Old::ENUM | Old::JSON) => Self::Text,
            (_, Old::DECIMAL) => Self::Decimal(column.type_scale()),
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (_, Old::TIME_MILLIS) => Self::Time(parts(&TimeUnit::MILLIS)),
            (_, Old::TIME_MICROS) => Self::Time(parts(&TimeUnit::MICROS)),
            (_, Old::TIMESTAMP_MILLIS) => Self::Timestamp(parts(&TimeUnit::MILLIS)),
            (_, Old::TIMESTAMP_MICROS) => Self::Timestamp(parts(&TimeUnit::MICROS)),
            _ => match column.physical_type() {
                Physical::BOOLEAN => Self::Boolean,
                Physical::INT32 | Physical::INT64 => Self::Signed,
                Physical::INT96 => Self::Timestamp(NANOSECONDS),
                Physical::FLOAT | Physical::DOUBLE => Self::Float,
                Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY => Self::Bytes,
            },
        }
    }

    pub(super) fn kind(self) -> Type {
        match self {
            Self::Boolean => Type::Boolean,
            Self::Signed | Self::Unsigned | Self::Decimal(0) => Type::Integer,
            Self::Float | Self::Decimal(_) => Type::Real,
            Self::Date => Type::Date,
            Self::Timestamp(_) => Type::Timestamp,
            Self::Time(_) | Self::Text | Self::Uuid => Type::Text,
            Self::Bytes => Type::Blob,
        }
    }

    /// The digits of a whole number, which may be more than SQLite's integers hold.
    pub(super) fn digits(self, raw: Raw<'_>) -> Option<i128> {
        match (self, raw) {
            (Self::Unsigned, Raw::Narrow(number)) => Some((number as u32).into()),
            (Self::Unsigned, Raw::Wide(number)) => Some((number as u64).into()),
            (_, Raw::Narrow(number)) => Some(number.into()),
            (_, Raw::Wide(number)) => Some(number.into()),
            (_, Raw::Bytes(digits)) => twos_complement(digits),
            _ => None,
        }
    }

    /// `None` for what SQLite has no value for, which is NaN.
    pub(super) fn cell(self, raw: Raw<'_>, bytes: &mut Vec<u8>) -> Option<Cell> {
        let real = |number: f64| (!number.is_nan()).then_some(Cell::Real(number));
        let whole = match (self, raw) {
            (Self::Unsigned, Raw::Narrow(number)) => i64::from(number as u32),
            (Self::Unsigned, Raw::Wide(number)) if number < 0 => return real(number as u64 as f64),
            (_, Raw::Narrow(number)) => number.into(),
            (_, Raw::Wide(number)) => number,
            (_, Raw::Double(number)) => return real(number),
            (_, Raw::Float(number)) => return real(widened(number)),
            (_, Raw::Instant(seconds, nanoseconds)) => {
                return Some(moment(seconds, nanoseconds, Spelt::whole, bytes));
            }
            (Self::Float, Raw::Bytes(&[low, high])) => {
                return real(half(u16::from_le_bytes([low, high])));
            }
            (Self::Decimal(scale), Raw::Bytes(digits)) => return Some(long_decimal(digits, scale)),
            (Self::Text, Raw::Bytes(text)) => return Some(Cell::text(text, bytes)),
            (Self::Uuid, Raw::Bytes(id)) => return Some(uuid(id, bytes)),
            (_, Raw::Bytes(blob)) => {
                bytes.extend_from_slice(blob);
                return Some(Cell::Blob((bytes.len() - blob.len()) as u32, blob.len() as u32));
            }
        };
        Some(match self {
            Self::Decimal(scale) => decimal(whole.into(), scale),
            Self::Date => moment(whole.saturating_mul(DAY_SECONDS), 0, Spelt::date, bytes),
            Self::Time(parts) | Self::Timestamp(parts) => {
                let part = if matches!(self, Self::Time(_)) { Spelt::time } else { Spelt::whole };
                moment(
                    whole.div_euclid(parts),
                    whole.rem_euclid(parts) * (NANOSECONDS / parts),
                    part,
                    bytes,
                )
            }
            _ => Cell::Integer(whole),
        })
    }
}

/// The float that the same digits spell, so that a stored 0.1 is equal to the 0.1 in a predicate.
fn widened(number: f32) -> f64 {
    if number.fract() == 0.0 && number.abs() < (1 << f32::MANTISSA_DIGITS) as f32 {
        return number.into();
    }
    let mut digits = std::io::Cursor::new([0; 24]);
    let _ = write!(digits, "{number:e}");
    let digits = str::from_utf8(&digits.get_ref()[..digits.position() as usize]);
    digits.ok().and_then(|digits| digits.parse().ok()).unwrap_or(number.into())
}

fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff));
    let size = match exponent {
        0 => fraction * 2_f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2_f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// The nearest float, which is the one that the same digits in a predicate give.
fn decimal(digits: i128, scale: i32) -> Cell {
    match i64::try_from(digits) {
        Ok(whole) if scale == 0 => Cell::Integer(whole),
        _ if digits.unsigned_abs() <= EXACT_DIGITS && (0..=EXACT_SCALE).contains(&scale) => {
            Cell::Real(digits as f64 / 10_i128.pow(scale as u32) as f64)
        }
        _ => format!("{digits}e{}", -i64::from(scale)).parse().map_or(Cell::Null, Cell::Real),
    }
}

/// With the highest byte first.
fn twos_complement(bytes: &[u8]) -> Option<i128> {
    bytes
        .iter()
        .try_fold(sign(bytes), |sum, byte| sum.checked_mul(256)?.checked_add((*byte).into()))
}

fn sign(bytes: &[u8]) -> i128 {
    -i128::from(bytes.first().is_some_and(|first| *first >= 0x80))
}

fn long_decimal(digits: &[u8], scale: i32) -> Cell {
    let rough = || digits.iter().fold(sign(digits) as f64, |sum, it| sum * 256.0 + f64::from(*it));
    let exact = twos_complement(digits);
    exact.map_or_else(|| Cell::Real(rough() / 10_f64.powi(scale)), |digits| decimal(digits, scale))
}

/// Beyond the years that have four digits, it is spelt so as to sort before or after them all.
fn moment(seconds: i64, nanoseconds: i64, part: fn(&Spelt) -> &[u8], bytes: &mut Vec<u8>) -> Cell {
    let seconds = seconds.saturating_add(nanoseconds.div_euclid(NANOSECONDS));
    let (days, of_day) = (seconds.div_euclid(DAY_SECONDS), seconds.rem_euclid(DAY_SECONDS));
    let date =
        EPOCH.date().checked_add(SignedDuration::from_secs(days.saturating_mul(DAY_SECONDS)));
    let [hour, minute, second] = [of_day / 3600, of_day / 60 % 60, of_day % 60].map(|it| it as i8);
    let time = Time::new(hour, minute, second, nanoseconds.rem_euclid(NANOSECONDS) as i32);
    match date.ok().filter(|date| date.year() >= 0).zip(time.ok()) {
        Some((date, time)) => Cell::text(part(&Spelt::of(date.to_datetime(time))), bytes),
        None => Cell::text(if seconds < 0 { b"-infinity" } else { b"infinity" }, bytes),
    }
}

fn uuid(id: &[u8], bytes: &mut Vec<u8>) -> Cell {
    let start = bytes.len();
    for (position, byte) in id.iter().enumerate() {
        bytes.extend(matches!(position, 4 | 6 | 8 | 10).then_some(b'-'));
        bytes.extend([byte >> 4, byte & 0xf].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
    }
    Cell::Text(start as u32, (bytes.len() - start) as u32)
}
