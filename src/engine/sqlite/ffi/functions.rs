//! The SQL functions that only this connection has.

use std::ffi::{CString, c_int, c_void};
use std::sync::Arc;

use libsqlite3_sys::{self as sys, sqlite3_context, sqlite3_value};
use sqlx::sqlite::LockedSqliteHandle;

use super::super::callback_state::CallbackState;
use crate::engine::probe::{Datum, ListedRow, Scalar};
use crate::model::set::Set;

/// An aggregate of a unit, a value, the conditions and the values to list, which counts or lists each
/// row in the shared state. It takes the place of GROUP BY, which in SQLite sorts.
pub(in super::super) const TALLY: &str = "headcount_tally";
/// A row's lot in a draw, from its rowid or from NULL.
pub(in super::super) const LOT: &str = "headcount_lot";
/// A value of an item that is looked up, from the positions of both.
pub(in super::super) const ITEM: &str = "headcount_item_value";
/// An aggregate that keeps the rows to which an item leads.
pub(in super::super) const FOUND: &str = "headcount_found";
/// An aggregate over the items, each of which it marks as finished.
pub(in super::super) const ITEM_DONE: &str = "headcount_item_done";
pub(in super::super) const OWN_FUNCTIONS: [&str; 5] = [TALLY, LOT, ITEM, FOUND, ITEM_DONE];

/// Below this, every whole float is an `i64`.
const INTEGER_END: f64 = -(i64::MIN as f64);

type Body = unsafe extern "C" fn(*mut sqlite3_context, c_int, *mut *mut sqlite3_value);
type Final = unsafe extern "C" fn(*mut sqlite3_context);

pub(in super::super) fn register(
    handle: &mut LockedSqliteHandle<'_>,
    state: &Arc<CallbackState>,
) -> bool {
    let mut create = |name: &str, scalar: Option<Body>, step: Option<Body>, last: Option<Final>| {
        let Ok(name) = CString::new(name) else { return false };
        let data = Arc::into_raw(Arc::clone(state)).cast_mut().cast();
        // No view or trigger in the file may call them.
        let flags = sys::SQLITE_UTF8 | sys::SQLITE_DIRECTONLY;
        let database = handle.as_raw_handle().as_ptr();
        // SAFETY: the handle is locked, and SQLite gives `data` to `release` once, even on failure.
        let status = unsafe {
            sys::sqlite3_create_function_v2(
                database,
                name.as_ptr(),
                -1,
                flags,
                data,
                scalar,
                step,
                last,
                Some(release),
            )
        };
        status == sys::SQLITE_OK
    };
    create(TALLY, None, Some(tally), Some(nothing))
        && create(LOT, Some(lot), None, None)
        && create(ITEM, Some(item), None, None)
        && create(FOUND, None, Some(found), Some(nothing))
        && create(ITEM_DONE, None, Some(item_done), Some(nothing))
}

unsafe extern "C" fn release(data: *mut c_void) {
    // SAFETY: `register` made it with `Arc::into_raw`.
    drop(unsafe { Arc::from_raw(data.cast_const().cast::<CallbackState>()) });
}

/// # Safety
/// The arguments must be those that SQLite gave to a function that `register` made.
unsafe fn call<'a>(
    context: *mut sqlite3_context,
    count: c_int,
    values: *mut *mut sqlite3_value,
) -> (&'a CallbackState, &'a [*mut sqlite3_value]) {
    // SAFETY: the function's data is the shared state, and there are `count` values.
    unsafe {
        let state = &*sys::sqlite3_user_data(context).cast::<CallbackState>();
        let count = usize::try_from(count).unwrap_or(0);
        (state, if count == 0 { &[] } else { std::slice::from_raw_parts(values, count) })
    }
}

unsafe extern "C" fn tally(
    context: *mut sqlite3_context,
    count: c_int,
    values: *mut *mut sqlite3_value,
) {
    // SAFETY: SQLite calls this with values that are valid until it returns.
    unsafe {
        let (state, [unit, value, conditions @ ..]) = call(context, count, values) else { return };
        // This is also how WHERE decides whether a value is true.
        let number = |value| {
            (sys::sqlite3_value_type(value) != sys::SQLITE_NULL)
                .then(|| sys::sqlite3_value_double(value))
        };
        let mut tallies = state.tallies();
        let value = number(*value);
        let (mut meets, mut nulls) =
            if value.is_some() { (tallies.value, Set::EMPTY) } else { (Set::EMPTY, tallies.value) };
        for (condition, position) in conditions.iter().zip(&tallies.conditions) {
            match number(*condition) {
                None => nulls = nulls | Set::of(*position),
                Some(0.0) => {}
                Some(_) => meets = meets | Set::of(*position),
            }
        }
        let unit = sys::sqlite3_value_int64(*unit) as u32;
        let listed = conditions.get(tallies.conditions.len()..).unwrap_or_default();
        if tallies.listed.is_none() {
            tallies.sight(unit, meets, |at| listed.get(at).map_or(Datum::Null, |it| datum(*it)));
            return tallies.count(unit, meets, nulls, value.unwrap_or(0.0));
        }
        if let (Some(values), Some(rows)) = (scalars(context, listed), &mut tallies.listed) {
            rows.push(ListedRow { unit, meets, nulls, values });
        }
    }
}

unsafe extern "C" fn nothing(_: *mut sqlite3_context) {}

unsafe extern "C" fn lot(
    context: *mut sqlite3_context,
    count: c_int,
    values: *mut *mut sqlite3_value,
) {
    // SAFETY: SQLite calls this with values that are valid until it returns.
    unsafe {
        let (state, [rowid]) = call(context, count, values) else { return };
        let known = sys::sqlite3_value_type(*rowid) == sys::SQLITE_INTEGER;
        let lot = state.tallies().lot(known.then(|| sys::sqlite3_value_int64(*rowid)));
        sys::sqlite3_result_double(context, lot);
    }
}

unsafe extern "C" fn item(
    context: *mut sqlite3_context,
    count: c_int,
    values: *mut *mut sqlite3_value,
) {
    // SAFETY: SQLite calls this with values that are valid until it returns, and copies the text.
    unsafe {
        let (state, &[item, column]) = call(context, count, values) else { return };
        let [item, column] = [item, column].map(|at| sys::sqlite3_value_int64(at) as usize);
        match state.findings().items.get(item).and_then(|item| item.get(column)) {
            Some(Scalar::Integer(number)) => sys::sqlite3_result_int64(context, *number),
            Some(Scalar::Real(bits)) => sys::sqlite3_result_double(context, f64::from_bits(*bits)),
            Some(Scalar::Text(text)) => {
                let (start, length) = (text.as_ptr().cast(), text.len() as c_int);
                sys::sqlite3_result_text(context, start, length, sys::SQLITE_TRANSIENT());
            }
            Some(Scalar::Null) | None => {}
        }
    }
}

unsafe extern "C" fn found(
    context: *mut sqlite3_context,
    count: c_int,
    values: *mut *mut sqlite3_value,
) {
    // SAFETY: SQLite calls this with values that are valid until it returns.
    unsafe {
        let (state, values) = call(context, count, values);
        state.findings().of_this_item.extend(scalars(context, values));
    }
}

unsafe extern "C" fn item_done(
    context: *mut sqlite3_context,
    count: c_int,
    values: *mut *mut sqlite3_value,
) {
    // SAFETY: SQLite calls this with values that are valid until it returns.
    let mut findings = unsafe { call(context, count, values) }.0.findings();
    let rows = std::mem::take(&mut findings.of_this_item);
    findings.of_finished_items.push(rows);
}

/// # Safety
/// The value must be an argument of a call that has not returned.
unsafe fn datum(value: *mut sqlite3_value) -> Datum {
    // SAFETY: the value is valid, and its bytes have the length that SQLite gives after them.
    unsafe {
        let bytes = |start: *const u8| match start.is_null() {
            true => &[][..],
            false => std::slice::from_raw_parts(start, sys::sqlite3_value_bytes(value) as usize),
        };
        match sys::sqlite3_value_type(value) {
            sys::SQLITE_NULL => Datum::Null,
            sys::SQLITE_INTEGER => Datum::Integer(sys::sqlite3_value_int64(value)),
            sys::SQLITE_FLOAT => Datum::real(sys::sqlite3_value_double(value)),
            sys::SQLITE_TEXT => {
                let bytes = bytes(sys::sqlite3_value_text(value));
                str::from_utf8(bytes).map_or_else(|_| Datum::bytes(bytes), Datum::text)
            }
            _ => Datum::bytes(bytes(sys::sqlite3_value_blob(value).cast())),
        }
    }
}

/// Copies values. One that is neither a number nor text makes the statement fail.
///
/// # Safety
/// The arguments must be those of a call that has not returned.
unsafe fn scalars(
    context: *mut sqlite3_context,
    values: &[*mut sqlite3_value],
) -> Option<Vec<Scalar>> {
    // SAFETY: each value is valid, and its text has the length that SQLite gives after it.
    let scalar = |value: &*mut sqlite3_value| unsafe {
        Some(match sys::sqlite3_value_type(*value) {
            sys::SQLITE_NULL => Scalar::Null,
            sys::SQLITE_INTEGER => Scalar::Integer(sys::sqlite3_value_int64(*value)),
            sys::SQLITE_FLOAT => match sys::sqlite3_value_double(*value) {
                x if x.fract() == 0.0 && (-INTEGER_END..INTEGER_END).contains(&x) => {
                    Scalar::Integer(x as i64)
                }
                x => Scalar::Real(x.to_bits()),
            },
            sys::SQLITE_TEXT => {
                let start = std::ptr::NonNull::new(sys::sqlite3_value_text(*value).cast_mut())?;
                let length = sys::sqlite3_value_bytes(*value) as usize;
                Scalar::Text(
                    str::from_utf8(std::slice::from_raw_parts(start.as_ptr(), length)).ok()?.into(),
                )
            }
            _ => return None,
        })
    };
    let copies: Option<Vec<_>> = values.iter().map(scalar).collect();
    if copies.is_none() {
        // SAFETY: the call has not returned.
        unsafe {
            sys::sqlite3_result_error(context, c"a key is neither a number nor text".as_ptr(), -1)
        };
    }
    copies
}
