//! The parts of SQLite's C interface that sqlx doesn't offer.

#![allow(unsafe_code, reason = "SQLite's C interface")]

mod connection;
mod feeds;
mod files;
mod functions;
mod maths;
mod metered;
mod vfs;

use std::ffi::{CStr, CString, c_int};
use std::ptr;

use libsqlite3_sys as sys;
use sqlx::sqlite::LockedSqliteHandle;

pub(super) use connection::Connection;
pub(super) use feeds::{register_collation, register_feed};
pub(super) use files::{File, has_moved, read};
pub(super) use functions::{FOUND, ITEM, ITEM_DONE, LOT, OWN_FUNCTIONS, TALLY, register};
pub(super) use maths::register_maths;
pub(super) use vfs::metering_layer;

/// Makes a misspelt `"column"` an error, and not a string.
pub(super) fn forbid_double_quoted_strings(handle: &mut LockedSqliteHandle<'_>) -> bool {
    let (database, option) = (handle.as_raw_handle().as_ptr(), sys::SQLITE_DBCONFIG_DQS_DML);
    // SAFETY: the handle is locked, and this option takes an int and a nullable pointer to one.
    unsafe {
        sys::sqlite3_db_config(database, option, 0, ptr::null_mut::<c_int>()) == sys::SQLITE_OK
    }
}

pub(in crate::engine) fn is_keyword(word: &str) -> bool {
    let length = c_int::try_from(word.len()).unwrap_or(0);
    // SAFETY: it reads no more than that many bytes.
    unsafe { sys::sqlite3_keyword_check(word.as_ptr().cast(), length) != 0 }
}

/// The byte of the last statement that its error is about.
pub(super) fn error_offset(handle: &mut LockedSqliteHandle<'_>) -> Option<usize> {
    // SAFETY: the handle is locked.
    usize::try_from(unsafe { sys::sqlite3_error_offset(handle.as_raw_handle().as_ptr()) }).ok()
}

/// The collation of a stored table's column, in upper case. No pragma gives it.
pub(super) fn collation(
    handle: &mut LockedSqliteHandle<'_>,
    table: &str,
    column: &str,
) -> Option<String> {
    let (table, column) = (CString::new(table).ok()?, CString::new(column).ok()?);
    let mut name = ptr::null();
    // SAFETY: the handle is locked, any output may be null, and the name lasts until the next call.
    unsafe {
        sys::sqlite3_table_column_metadata(
            handle.as_raw_handle().as_ptr(),
            c"main".as_ptr(),
            table.as_ptr(),
            column.as_ptr(),
            ptr::null_mut(),
            &raw mut name,
            ptr::null_mut(),
            ptr::null_mut(),
            ptr::null_mut(),
        );
        (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().to_ascii_uppercase())
    }
}
