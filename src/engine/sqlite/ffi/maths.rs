//! SQLite's mathematical functions (<https://sqlite.org/lang_mathfunc.html>). Nearly every build has
//! them, and the bundled one leaves them out.

use std::ffi::{CStr, c_int};
use std::slice;

use libsqlite3_sys::{self as sys, sqlite3_context, sqlite3_value};
use sqlx::sqlite::LockedSqliteHandle;

use self::Formula::{Binary, Constant, Logarithm, Rounding, Unary};

enum Formula {
    Constant(f64),
    /// It leaves an integer as it is.
    Rounding(fn(f64) -> f64),
    Unary(fn(f64) -> f64),
    /// It is NULL for zero too.
    Logarithm(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}

// Rust's own differ from these in the last bit, which a stored index on one would notice.
unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

/// SQLite makes NULL of a result that is NaN.
static FUNCTIONS: [(&CStr, Formula); 30] = [
    (c"pi", Constant(std::f64::consts::PI)),
    (c"ceil", Rounding(f64::ceil)),
    (c"ceiling", Rounding(f64::ceil)),
    (c"floor", Rounding(f64::floor)),
    (c"trunc", Rounding(f64::trunc)),
    (c"ln", Logarithm(f64::ln)),
    (c"log", Logarithm(f64::log10)),
    (c"log10", Logarithm(f64::log10)),
    (c"log2", Logarithm(f64::log2)),
    (c"log", Binary(|base, x| if base > 1.0 && x > 0.0 { x.ln() / base.ln() } else { f64::NAN })),
    (c"exp", Unary(f64::exp)),
    (c"sqrt", Unary(f64::sqrt)),
    (c"pow", Binary(f64::powf)),
    (c"power", Binary(f64::powf)),
    (c"mod", Binary(|x, y| x % y)),
    (c"sin", Unary(f64::sin)),
    (c"cos", Unary(f64::cos)),
    (c"tan", Unary(f64::tan)),
    (c"asin", Unary(f64::asin)),
    (c"acos", Unary(f64::acos)),
    (c"atan", Unary(f64::atan)),
    (c"atan2", Binary(f64::atan2)),
    (c"sinh", Unary(f64::sinh)),
    (c"cosh", Unary(f64::cosh)),
    (c"tanh", Unary(f64::tanh)),
    (c"asinh", Unary(|x| asinh(x))),
    (c"acosh", Unary(|x| acosh(x))),
    (c"atanh", Unary(|x| atanh(x))),
    (c"radians", Unary(f64::to_radians)),
    (c"degrees", Unary(f64::to_degrees)),
];

pub(in super::super) fn register_maths(handle: &mut LockedSqliteHandle<'_>) -> bool {
    // Indexes, generated columns and views may call them.
    let flags = sys::SQLITE_UTF8 | sys::SQLITE_DETERMINISTIC | sys::SQLITE_INNOCUOUS;
    FUNCTIONS.iter().all(|(name, formula)| {
        let arguments = match formula {
            Constant(_) => 0,
            Binary(_) => 2,
            _ => 1,
        };
        // SAFETY: the handle is locked, and the formula is static and only read.
        let status = unsafe {
            sys::sqlite3_create_function_v2(
                handle.as_raw_handle().as_ptr(),
                name.as_ptr(),
                arguments,
                flags,
                std::ptr::from_ref(formula).cast_mut().cast(),
                Some(compute),
                None,
                None,
                None,
            )
        };
        status == sys::SQLITE_OK
    })
}

unsafe extern "C" fn compute(
    context: *mut sqlite3_context,
    count: c_int,
    values: *mut *mut sqlite3_value,
) {
    // SAFETY: the function's data is a formula, and there are `count` valid values.
    unsafe {
        let values = if count > 0 { slice::from_raw_parts(values, count as usize) } else { &[] };
        let kind = |value| sys::sqlite3_value_numeric_type(value);
        let number = |value| match kind(value) {
            sys::SQLITE_INTEGER | sys::SQLITE_FLOAT => Some(sys::sqlite3_value_double(value)),
            _ => None,
        };
        let result = match (&*sys::sqlite3_user_data(context).cast::<Formula>(), values) {
            (Constant(value), _) => Some(*value),
            (Rounding(_), &[x]) if kind(x) == sys::SQLITE_INTEGER => {
                return sys::sqlite3_result_int64(context, sys::sqlite3_value_int64(x));
            }
            (Rounding(function) | Unary(function), &[x]) => number(x).map(function),
            (Logarithm(function), &[x]) => number(x).filter(|x| *x > 0.0).map(function),
            (Binary(function), &[x, y]) => number(x).zip(number(y)).map(|(x, y)| function(x, y)),
            _ => None,
        };
        if let Some(result) = result {
            sys::sqlite3_result_double(context, result);
        }
    }
}
