//! Reading a page from the files that a connection has open. Opening one a second time would drop
//! the connection's locks when it closed.

use std::ffi::c_int;
use std::ptr::{self, NonNull};

use libsqlite3_sys::{self as sys, sqlite3_file};
use sqlx::sqlite::LockedSqliteHandle;

#[derive(Clone, Copy)]
pub(in super::super) enum File {
    Database,
    Log,
}

/// The file, if it is open. It stays so while the handle is locked.
fn open_file(handle: &mut LockedSqliteHandle<'_>, file: File) -> Option<NonNull<sqlite3_file>> {
    let request = match file {
        File::Database => sys::SQLITE_FCNTL_FILE_POINTER,
        File::Log => sys::SQLITE_FCNTL_JOURNAL_POINTER,
    };
    let mut found: *mut sqlite3_file = ptr::null_mut();
    // SAFETY: both requests write one pointer to a file, which is valid when it is not null.
    unsafe {
        let database = handle.as_raw_handle().as_ptr();
        sys::sqlite3_file_control(database, c"main".as_ptr(), request, (&raw mut found).cast());
        NonNull::new(found).filter(|file| !file.as_ref().pMethods.is_null())
    }
}

/// Whether the file was renamed or deleted after it was opened.
pub(in super::super) fn has_moved(handle: &mut LockedSqliteHandle<'_>) -> bool {
    let (database, mut moved) = (handle.as_raw_handle().as_ptr(), 0 as c_int);
    let request = sys::SQLITE_FCNTL_HAS_MOVED;
    // SAFETY: the handle is locked, and this request writes one int.
    unsafe {
        sys::sqlite3_file_control(database, c"main".as_ptr(), request, (&raw mut moved).cast())
    };
    moved != 0
}

/// Fills `buffer` from a file. False when the file ends first, or the meter refuses.
pub(in super::super) fn read(
    handle: &mut LockedSqliteHandle<'_>,
    file: File,
    offset: u64,
    buffer: &mut [u8],
) -> bool {
    let (Some(file), Ok(length), Ok(offset)) =
        (open_file(handle, file), c_int::try_from(buffer.len()), i64::try_from(offset))
    else {
        return false;
    };
    // SAFETY: the file is open, and the buffer holds `length` bytes.
    unsafe {
        let method = (*file.as_ref().pMethods).xRead;
        method.is_some_and(|read| {
            read(file.as_ptr(), buffer.as_mut_ptr().cast(), length, offset) == sys::SQLITE_OK
        })
    }
}
