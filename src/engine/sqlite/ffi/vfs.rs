//! The layer through which a connection opens its files, so that none is read unmetered.

use std::ffi::{CStr, CString, c_char, c_int};
use std::path::Path;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use libsqlite3_sys::{self as sys, sqlite3_file, sqlite3_vfs};

use super::super::callback_state::CallbackState;
use super::super::log_files;
use super::metered;

/// Whose files each layer opens, by its number. A connection closes on its own thread at a time that
/// we don't learn, so a layer is never freed, and passes to the next connection that needs one.
static USERS: Mutex<Vec<Weak<CallbackState>>> = Mutex::new(Vec::new());

/// The system's layer with one method replaced. It starts with them, so their address is its own.
#[repr(C)]
struct Layer {
    methods: sqlite3_vfs,
    original: *mut sqlite3_vfs,
    number: usize,
}

/// The name of a layer whose files are charged to `state`.
pub(in super::super) fn metering_layer(state: &Arc<CallbackState>) -> Option<String> {
    let name = |number: usize| format!("headcount-{number}");
    let mut users = USERS.lock().unwrap_or_else(PoisonError::into_inner);
    let own = users.iter().position(|user| ptr::eq(user.as_ptr(), Arc::as_ptr(state)));
    if let Some(number) = own.or_else(|| users.iter().position(|user| user.strong_count() == 0)) {
        users[number] = Arc::downgrade(state);
        return Some(name(number));
    }
    let number = users.len();
    // SAFETY: the default layer lives as long as the process, and so do the new one and its name.
    let status = unsafe {
        let original = sys::sqlite3_vfs_find(ptr::null());
        let methods = sqlite3_vfs {
            zName: CString::new(name(number)).ok()?.into_raw(),
            xOpen: Some(open),
            ..*original.as_ref()?
        };
        sys::sqlite3_vfs_register(
            Box::into_raw(Box::new(Layer { methods, original, number })).cast(),
            0,
        )
    };
    (status == sys::SQLITE_OK).then(|| {
        users.push(Arc::downgrade(state));
        name(number)
    })
}

unsafe extern "C" fn open(
    layer: *mut sqlite3_vfs,
    name: *const c_char,
    file: *mut sqlite3_file,
    flags: c_int,
    flags_out: *mut c_int,
) -> c_int {
    // SAFETY: only a `Layer` has this method. SQLite gives it room for a file, and names a log.
    unsafe {
        let Layer { original, number, .. } = *layer.cast::<Layer>();
        let users = || USERS.lock().unwrap_or_else(PoisonError::into_inner);
        let state = users().get(number).and_then(Weak::upgrade);
        let would_block = flags & sys::SQLITE_OPEN_WAL != 0
            && log_files::would_block_writers(Path::new(&*CStr::from_ptr(name).to_string_lossy()));
        let (Some(state), Some(open), false) = (state, (*original).xOpen, would_block) else {
            (*file).pMethods = ptr::null();
            return sys::SQLITE_CANTOPEN;
        };
        let status = open(original, name, file, flags, flags_out);
        if status == sys::SQLITE_OK {
            metered::install(file, state, flags & sys::SQLITE_OPEN_DELETEONCLOSE != 0);
        }
        status
    }
}
