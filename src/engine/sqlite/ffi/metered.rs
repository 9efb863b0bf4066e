//! An open file whose reads and writes are charged to the budget, and refused beyond it.
//!
//! SQLite's own counters miss temporary files, and can't stop a read. A refusal is an interrupt,
//! since an I/O error would end the transaction and its snapshot.

use std::ffi::{c_int, c_void};
use std::slice;
use std::sync::Arc;

use libsqlite3_sys::{self as sys, sqlite3_file, sqlite3_io_methods};

use super::super::callback_state::CallbackState;

/// The most that the system's layer takes in one write.
const WRITE_BYTES: usize = 64 << 10;

/// A file's methods with some replaced. It starts with them, so their address is its own.
#[repr(C)]
struct Metered {
    methods: sqlite3_io_methods,
    original: &'static sqlite3_io_methods,
    state: Arc<CallbackState>,
    /// All of a temporary file, until it outgrows the memory for such files. SQLite caches only
    /// 2 MB of a temporary table, and would go to the disk for nearly every row of a larger one.
    in_memory: Option<Vec<u8>>,
}

/// # Safety
/// The system's layer must just have opened `file`.
pub(super) unsafe fn install(file: *mut sqlite3_file, state: Arc<CallbackState>, temporary: bool) {
    // SAFETY: its methods are static, and the new ones live until `close` frees them.
    unsafe {
        let original = &*(*file).pMethods;
        let methods = sqlite3_io_methods {
            // Later versions can map a file into memory, where no read is seen.
            iVersion: original.iVersion.min(2),
            xRead: Some(read),
            xWrite: Some(write),
            xTruncate: Some(truncate),
            xFileSize: Some(size),
            xDeviceCharacteristics: Some(characteristics),
            xClose: Some(close),
            ..*original
        };
        let metered = Metered { methods, original, state, in_memory: temporary.then(Vec::new) };
        (*file).pMethods = Box::into_raw(Box::new(metered)).cast();
    }
}

/// # Safety
/// `install` must have been given `file`. SQLite calls one of a file's methods at a time.
unsafe fn metered<'a>(file: *mut sqlite3_file) -> &'a mut Metered {
    // SAFETY: its methods are then the start of a `Metered`.
    unsafe { &mut *(*file).pMethods.cast::<Metered>().cast_mut() }
}

unsafe extern "C" fn read(
    file: *mut sqlite3_file,
    buffer: *mut c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    // SAFETY: the file is ours, and the buffer holds `length` bytes.
    unsafe {
        let metered = metered(file);
        if let Some(contents) = &metered.in_memory {
            let buffer = slice::from_raw_parts_mut(buffer.cast::<u8>(), length as usize);
            let rest = contents.get(offset as usize..).unwrap_or_default();
            let (filled, unfilled) = buffer.split_at_mut(rest.len().min(length as usize));
            filled.copy_from_slice(&rest[..filled.len()]);
            unfilled.fill(0);
            return if unfilled.is_empty() { sys::SQLITE_OK } else { sys::SQLITE_IOERR_SHORT_READ };
        }
        let is_allowed = metered.state.meter().allows_read(offset as u64, length as u64);
        let read = metered.original.xRead.filter(|_| is_allowed);
        read.map_or(sys::SQLITE_INTERRUPT, |read| read(file, buffer, length, offset))
    }
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    buffer: *const c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    // SAFETY: the file is ours, and the buffer holds `length` bytes.
    unsafe {
        let Metered { original, state, in_memory, .. } = metered(file);
        let (start, end) = (offset as usize, offset as usize + length as usize);
        if let Some(contents) = in_memory
            && state.take_memory(end.saturating_sub(contents.len()))
        {
            contents.resize(end.max(contents.len()), 0);
            contents[start..end].copy_from_slice(slice::from_raw_parts(buffer.cast(), end - start));
            return sys::SQLITE_OK;
        }
        let earlier = in_memory.as_deref().unwrap_or_default();
        let is_allowed = state.meter().allows((earlier.len() + end - start) as u64);
        let Some(write) = original.xWrite.filter(|_| is_allowed) else {
            return sys::SQLITE_INTERRUPT;
        };
        for (at, piece) in (0..).step_by(WRITE_BYTES).zip(earlier.chunks(WRITE_BYTES)) {
            let status = write(file, piece.as_ptr().cast(), piece.len() as c_int, at);
            if status != sys::SQLITE_OK {
                return status;
            }
        }
        state.give_memory_back(in_memory.take().map_or(0, |contents| contents.len()));
        write(file, buffer, length, offset)
    }
}

unsafe extern "C" fn truncate(file: *mut sqlite3_file, length: i64) -> c_int {
    // SAFETY: the file is ours.
    unsafe {
        let Metered { original, state, in_memory, .. } = metered(file);
        let Some(contents) = in_memory else {
            return original.xTruncate.map_or(sys::SQLITE_IOERR, |truncate| truncate(file, length));
        };
        state.give_memory_back(contents.len().saturating_sub(length as usize));
        contents.truncate(length as usize);
        sys::SQLITE_OK
    }
}

unsafe extern "C" fn size(file: *mut sqlite3_file, length: *mut i64) -> c_int {
    // SAFETY: the file is ours, and `length` is SQLite's to be written.
    unsafe {
        let Metered { original, in_memory, .. } = metered(file);
        let Some(contents) = in_memory else {
            return original.xFileSize.map_or(sys::SQLITE_IOERR, |size| size(file, length));
        };
        *length = contents.len() as i64;
        sys::SQLITE_OK
    }
}

/// Where it may read part of a page, SQLite reads long values past its cache, and so again and again.
unsafe extern "C" fn characteristics(file: *mut sqlite3_file) -> c_int {
    // SAFETY: the file is ours.
    let all = unsafe { metered(file).original.xDeviceCharacteristics.map_or(0, |ask| ask(file)) };
    all & !sys::SQLITE_IOCAP_SUBPAGE_READ
}

unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    // SAFETY: the file is ours, and SQLite closes it once.
    unsafe {
        let metered = Box::from_raw((*file).pMethods.cast::<Metered>().cast_mut());
        metered.state.give_memory_back(metered.in_memory.as_ref().map_or(0, Vec::len));
        (*file).pMethods = metered.original;
        metered.original.xClose.map_or(sys::SQLITE_OK, |close| close(file))
    }
}
