//! The parts of SQLite's C interface that sqlx doesn't offer.

#![allow(unsafe_code, reason = "SQLite's C interface")]

mod files;
mod functions;

use std::ffi::c_int;
use std::ptr;

use libsqlite3_sys as sys;
use sqlx::sqlite::LockedSqliteHandle;

pub(super) use files::{File, has_moved, meter_reads, read};
pub(super) use functions::{LOT, TALLY, register};

/// Makes a misspelt `"column"` an error, and not a string.
pub(super) fn forbid_double_quoted_strings(handle: &mut LockedSqliteHandle<'_>) -> bool {
    let (database, option) = (handle.as_raw_handle().as_ptr(), sys::SQLITE_DBCONFIG_DQS_DML);
    // SAFETY: the handle is locked, and this option takes an int and a nullable pointer to one.
    unsafe {
        sys::sqlite3_db_config(database, option, 0, ptr::null_mut::<c_int>()) == sys::SQLITE_OK
    }
}

/// The byte of the last statement that its error is about.
pub(super) fn error_offset(handle: &mut LockedSqliteHandle<'_>) -> Option<usize> {
    // SAFETY: the handle is locked.
    usize::try_from(unsafe { sys::sqlite3_error_offset(handle.as_raw_handle().as_ptr()) }).ok()
}
