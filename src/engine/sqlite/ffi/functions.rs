//! Two SQL functions that only this connection has.

use std::ffi::{CString, c_int, c_void};
use std::sync::Arc;

use libsqlite3_sys::{self as sys, sqlite3_context, sqlite3_value};
use sqlx::sqlite::LockedSqliteHandle;

use super::super::callback_state::CallbackState;
use crate::model::set::Set;

/// An aggregate of a unit, a value and the conditions, which counts each row in the gauge. It
/// takes the place of GROUP BY, which in SQLite sorts.
pub(in super::super) const TALLY: &str = "headcount_tally";
/// A row's lot in a draw, from its rowid or from NULL.
pub(in super::super) const LOT: &str = "headcount_lot";

type Body = unsafe extern "C" fn(*mut sqlite3_context, c_int, *mut *mut sqlite3_value);
type Final = unsafe extern "C" fn(*mut sqlite3_context);

pub(in super::super) fn register(
    handle: &mut LockedSqliteHandle<'_>,
    gauge: &Arc<CallbackState>,
) -> bool {
    let mut create = |name: &str, scalar: Option<Body>, step: Option<Body>, last: Option<Final>| {
        let Ok(name) = CString::new(name) else { return false };
        let data = Arc::into_raw(Arc::clone(gauge)).cast_mut().cast();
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
    create(TALLY, None, Some(tally), Some(nothing)) && create(LOT, Some(lot), None, None)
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
    // SAFETY: the function's data is a gauge, and there are `count` values.
    unsafe {
        let gauge = &*sys::sqlite3_user_data(context).cast::<CallbackState>();
        let count = usize::try_from(count).unwrap_or(0);
        (gauge, if count == 0 { &[] } else { std::slice::from_raw_parts(values, count) })
    }
}

unsafe extern "C" fn tally(
    context: *mut sqlite3_context,
    count: c_int,
    values: *mut *mut sqlite3_value,
) {
    // SAFETY: SQLite calls this with values that are valid until it returns.
    unsafe {
        let (gauge, [unit, value, conditions @ ..]) = call(context, count, values) else { return };
        // This is also how WHERE decides whether a value is true.
        let number = |value| {
            (sys::sqlite3_value_type(value) != sys::SQLITE_NULL)
                .then(|| sys::sqlite3_value_double(value))
        };
        let mut tallies = gauge.tallies();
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
        tallies.count(sys::sqlite3_value_int64(*unit) as u32, meets, nulls, value.unwrap_or(0.0));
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
        let (gauge, [rowid]) = call(context, count, values) else { return };
        let known = sys::sqlite3_value_type(*rowid) == sys::SQLITE_INTEGER;
        let lot = gauge.tallies().lot(known.then(|| sys::sqlite3_value_int64(*rowid)));
        sys::sqlite3_result_double(context, lot);
    }
}
