//! The open files under a connection: counting what is read from them, and reading a page.
//!
//! SQLite's own counters miss overflow pages, and can't stop a read. Opening the file a second
//! time would drop the connection's locks when it closed.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use libsqlite3_sys::{self as sys, sqlite3_file, sqlite3_io_methods};
use sqlx::sqlite::LockedSqliteHandle;

use super::super::callback_state::CallbackState;

#[derive(Clone, Copy)]
pub(in super::super) enum File {
    Database,
    Log,
}

/// A file's methods with two replaced. It starts with them, so their address is its own.
#[repr(C)]
struct Metered {
    methods: sqlite3_io_methods,
    original: *const sqlite3_io_methods,
    gauge: Arc<CallbackState>,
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

/// Sends a file's reads past the gauge, until it closes. Doing it again changes nothing.
pub(in super::super) fn meter_reads(
    handle: &mut LockedSqliteHandle<'_>,
    file: File,
    gauge: &Arc<CallbackState>,
) {
    let Some(mut file) = open_file(handle, file) else { return };
    // SAFETY: the file is open and nothing else uses it while the handle is locked. The new
    // methods live until `metered_close` frees them.
    unsafe {
        let original = file.as_ref().pMethods;
        let ours: ReadMethod = metered_read;
        if (*original).xRead.is_some_and(|method| ptr::fn_addr_eq(method, ours)) {
            return;
        }
        let methods =
            sqlite3_io_methods { xRead: Some(ours), xClose: Some(metered_close), ..*original };
        let metered = Box::new(Metered { methods, original, gauge: Arc::clone(gauge) });
        file.as_mut().pMethods = Box::into_raw(metered).cast();
    }
}

/// Fills `buffer` from a file. False when the file ends first, or the gauge refuses.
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

type ReadMethod = unsafe extern "C" fn(*mut sqlite3_file, *mut c_void, c_int, i64) -> c_int;

/// A refusal is an interrupt, since an I/O error would end the transaction and its snapshot.
#[inline(never)]
unsafe extern "C" fn metered_read(
    file: *mut sqlite3_file,
    buffer: *mut c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    // SAFETY: only `meter_reads` installs this method, in a `Metered` that outlives the file.
    unsafe {
        let metered = &*(*file).pMethods.cast::<Metered>();
        match (*metered.original).xRead {
            Some(read) if metered.gauge.meter().allows(length.unsigned_abs().into()) => {
                read(file, buffer, length, offset)
            }
            _ => sys::SQLITE_INTERRUPT,
        }
    }
}

unsafe extern "C" fn metered_close(file: *mut sqlite3_file) -> c_int {
    // SAFETY: as above, and SQLite closes a file once.
    unsafe {
        let metered = Box::from_raw((*file).pMethods.cast::<Metered>().cast_mut());
        (*file).pMethods = metered.original;
        (*metered.original).xClose.map_or(sys::SQLITE_OK, |close| close(file))
    }
}
