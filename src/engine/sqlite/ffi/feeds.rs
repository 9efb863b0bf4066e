//! A [`Feed`] as a virtual table, which exists as soon as it is named and writes nothing.

use std::ffi::{CString, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{ptr, slice};

use libsqlite3_sys::{self as sys, sqlite3_context, sqlite3_value, sqlite3_vtab_cursor};
use sqlx::sqlite::LockedSqliteHandle;

use super::super::feed::{BY_MOMENT, Collation, Feed, Gauge, Halt, Rows, Value, Wants};
use crate::model::{Error, ErrorCode};

#[derive(Clone)]
struct Source {
    feed: Arc<dyn Feed>,
    gauge: Gauge,
}

/// It starts with SQLite's part, so that part's address is its own.
#[repr(C)]
struct Table {
    base: sys::sqlite3_vtab,
    source: Source,
    /// Every way to read it that the planner has weighed, by its number.
    plans: Vec<Wants>,
}

#[repr(C)]
struct Cursor {
    base: sqlite3_vtab_cursor,
    /// `None` past the last row.
    rows: Option<Box<dyn Rows>>,
}

static MODULE: sys::sqlite3_module = sys::sqlite3_module {
    xConnect: Some(connect),
    xBestIndex: Some(plan),
    xDisconnect: Some(disconnect),
    xOpen: Some(open),
    xClose: Some(close),
    xFilter: Some(start),
    xNext: Some(next),
    xEof: Some(is_at_end),
    xColumn: Some(column),
    xRowid: Some(rowid),
    // SAFETY: the rest are a version and methods that may be null.
    ..unsafe { std::mem::zeroed() }
};

pub(in super::super) fn register_feed(
    handle: &mut LockedSqliteHandle<'_>,
    name: &str,
    feed: Arc<dyn Feed>,
    gauge: Gauge,
) -> bool {
    unsafe extern "C" fn release(source: *mut c_void) {
        // SAFETY: it was made below, with `Box::into_raw`.
        drop(unsafe { Box::from_raw(source.cast::<Source>()) });
    }
    let Ok(name) = CString::new(name) else { return false };
    let (database, source) = (handle.as_raw_handle().as_ptr(), Box::new(Source { feed, gauge }));
    let source = Box::into_raw(source).cast();
    // SAFETY: the handle is locked, and SQLite gives `source` to `release` once, even on failure.
    let status = unsafe {
        sys::sqlite3_create_module_v2(database, name.as_ptr(), &MODULE, source, Some(release))
    };
    status == sys::SQLITE_OK
}

pub(in super::super) fn register_collation(
    handle: &mut LockedSqliteHandle<'_>,
    collation: Collation,
) -> bool {
    unsafe extern "C" fn compare(
        collation: *mut c_void,
        a_length: c_int,
        a: *const c_void,
        b_length: c_int,
        b: *const c_void,
    ) -> c_int {
        // SAFETY: the data is the function given below, and each text has its length.
        unsafe {
            let collation = std::mem::transmute::<*mut c_void, Collation>(collation);
            collation(bytes(a, a_length), bytes(b, b_length)) as c_int
        }
    }
    let Ok(name) = CString::new(BY_MOMENT) else { return false };
    // SAFETY: the handle is locked, and a function lasts as long as the process.
    let status = unsafe {
        sys::sqlite3_create_collation_v2(
            handle.as_raw_handle().as_ptr(),
            name.as_ptr(),
            sys::SQLITE_UTF8,
            collation as *mut c_void,
            Some(compare),
            None,
        )
    };
    status == sys::SQLITE_OK
}

/// # Safety
/// Unless it is null, `start` must lead to `length` bytes that outlast the slice.
unsafe fn bytes<'a>(start: *const c_void, length: c_int) -> &'a [u8] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: as above.
    unsafe { slice::from_raw_parts(start.cast(), length as usize) }
}

impl Source {
    /// Does a feed's work, through which no panic may unwind into SQLite.
    fn status(&self, work: impl FnOnce() -> Result<(), Halt>) -> c_int {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let Err(halt) = outcome.unwrap_or_else(|_| Err(broken("its reader failed"))) else {
            return sys::SQLITE_OK;
        };
        self.gauge.record(halt);
        sys::SQLITE_ERROR
    }
}

fn broken(cause: &str) -> Halt {
    let message = format!("A table can't be read: {cause}.");
    Error::new(ErrorCode::DatabaseFailed, message, "Check that its file is whole.").into()
}

unsafe extern "C" fn connect(
    database: *mut sys::sqlite3,
    source: *mut c_void,
    _: c_int,
    _: *const *const c_char,
    table: *mut *mut sys::sqlite3_vtab,
    _: *mut *mut c_char,
) -> c_int {
    // SAFETY: the module's data is a `Source`, and `table` is SQLite's to be written.
    unsafe {
        let source = &*source.cast::<Source>();
        source.status(|| {
            let sql =
                CString::new(format!("CREATE TABLE x({})", source.feed.columns()?.join(", ")));
            if !sql.is_ok_and(|sql| sys::sqlite3_declare_vtab(database, sql.as_ptr()) == 0) {
                return Err(broken("SQLite refuses its columns"));
            }
            let (base, source) = (std::mem::zeroed(), source.clone());
            *table = Box::into_raw(Box::new(Table { base, source, plans: Vec::new() })).cast();
            Ok(())
        })
    }
}

unsafe extern "C" fn disconnect(table: *mut sys::sqlite3_vtab) -> c_int {
    // SAFETY: `connect` made it, and SQLite lets go of it once.
    drop(unsafe { Box::from_raw(table.cast::<Table>()) });
    sys::SQLITE_OK
}

unsafe extern "C" fn plan(
    table: *mut sys::sqlite3_vtab,
    info: *mut sys::sqlite3_index_info,
) -> c_int {
    // SAFETY: the table is ours, and both arrays have `nConstraint` entries.
    unsafe {
        let table = &mut *table.cast::<Table>();
        let mut wants = Wants { columns: (*info).colUsed, keys: Vec::new() };
        for at in 0..(*info).nConstraint {
            let constraint = &*(*info).aConstraint.add(at as usize);
            let is_equality = matches!(
                c_int::from(constraint.op),
                sys::SQLITE_INDEX_CONSTRAINT_EQ | sys::SQLITE_INDEX_CONSTRAINT_IS
            );
            // A constant or a list is tested in one pass, which needs no index.
            let is_key = is_equality
                && constraint.usable != 0
                && sys::sqlite3_vtab_in(info, at, -1) == 0
                && sys::sqlite3_vtab_rhs_value(info, at, &mut ptr::null_mut()) != sys::SQLITE_OK;
            if is_key {
                wants.keys.push(usize::try_from(constraint.iColumn).ok());
                (*(*info).aConstraintUsage.add(at as usize)).argvIndex = wants.keys.len() as c_int;
            }
        }
        let (cost, rows) = table.source.feed.offer(&wants);
        let known = table.plans.iter().position(|known| *known == wants);
        let number = known.unwrap_or(table.plans.len());
        table.plans.extend(known.is_none().then_some(wants));
        ((*info).idxNum, (*info).estimatedCost) = (number as c_int, cost);
        (*info).estimatedRows = rows as i64;
    }
    sys::SQLITE_OK
}

unsafe extern "C" fn open(
    _: *mut sys::sqlite3_vtab,
    cursor: *mut *mut sqlite3_vtab_cursor,
) -> c_int {
    let base = sqlite3_vtab_cursor { pVtab: ptr::null_mut() };
    // SAFETY: `cursor` is SQLite's to be written.
    unsafe { *cursor = Box::into_raw(Box::new(Cursor { base, rows: None })).cast() };
    sys::SQLITE_OK
}

unsafe extern "C" fn close(cursor: *mut sqlite3_vtab_cursor) -> c_int {
    // SAFETY: `open` made it, and SQLite closes it once.
    drop(unsafe { Box::from_raw(cursor.cast::<Cursor>()) });
    sys::SQLITE_OK
}

/// # Safety
/// `open` must have made the cursor. SQLite calls one of its methods at a time.
unsafe fn parts<'a>(
    cursor: *mut sqlite3_vtab_cursor,
) -> (&'a Table, &'a mut Option<Box<dyn Rows>>) {
    // SAFETY: SQLite has pointed it at our table, which outlasts it.
    unsafe { (&*(*cursor).pVtab.cast::<Table>(), &mut (*cursor.cast::<Cursor>()).rows) }
}

unsafe extern "C" fn start(
    cursor: *mut sqlite3_vtab_cursor,
    plan: c_int,
    _: *const c_char,
    count: c_int,
    values: *mut *mut sqlite3_value,
) -> c_int {
    // SAFETY: the cursor is ours, and there are `count` values, valid until this returns.
    unsafe {
        let key = |at: usize| {
            let value = *values.add(at);
            match sys::sqlite3_value_type(value) {
                sys::SQLITE_NULL => Value::Null,
                sys::SQLITE_INTEGER => Value::Integer(sys::sqlite3_value_int64(value)),
                sys::SQLITE_FLOAT => Value::Real(sys::sqlite3_value_double(value)),
                sys::SQLITE_TEXT => Value::Text(bytes(
                    sys::sqlite3_value_text(value).cast(),
                    sys::sqlite3_value_bytes(value),
                )),
                _ => Value::Blob(bytes(
                    sys::sqlite3_value_blob(value),
                    sys::sqlite3_value_bytes(value),
                )),
            }
        };
        let keys: Vec<_> = (0..count as usize).map(key).collect();
        let (table, rows) = parts(cursor);
        *rows = None;
        table.source.status(|| {
            let mut started = table.source.feed.rows(&table.plans[plan as usize], &keys)?;
            *rows = started.advance()?.then_some(started);
            Ok(())
        })
    }
}

unsafe extern "C" fn next(cursor: *mut sqlite3_vtab_cursor) -> c_int {
    // SAFETY: the cursor is ours.
    let (table, rows) = unsafe { parts(cursor) };
    table.source.status(|| {
        if !rows.as_mut().map_or(Ok(false), |rows| rows.advance())? {
            *rows = None;
        }
        Ok(())
    })
}

unsafe extern "C" fn is_at_end(cursor: *mut sqlite3_vtab_cursor) -> c_int {
    // SAFETY: the cursor is ours.
    c_int::from(unsafe { parts(cursor) }.1.is_none())
}

unsafe extern "C" fn column(
    cursor: *mut sqlite3_vtab_cursor,
    context: *mut sqlite3_context,
    column: c_int,
) -> c_int {
    // SAFETY: the cursor is ours, and SQLite copies the bytes, of which there are under 2 GiB.
    unsafe {
        let (table, rows) = parts(cursor);
        let copy = sys::SQLITE_TRANSIENT();
        match rows.as_ref().and_then(|rows| rows.value(column as usize)) {
            Some(Value::Null) => sys::sqlite3_result_null(context),
            Some(Value::Integer(number)) => sys::sqlite3_result_int64(context, number),
            Some(Value::Real(number)) => sys::sqlite3_result_double(context, number),
            Some(Value::Text(text)) => {
                sys::sqlite3_result_text(context, text.as_ptr().cast(), text.len() as c_int, copy);
            }
            Some(Value::Blob(blob)) => {
                sys::sqlite3_result_blob(context, blob.as_ptr().cast(), blob.len() as c_int, copy);
            }
            None => return table.source.status(|| Err(broken("a column was not foreseen"))),
        }
    }
    sys::SQLITE_OK
}

unsafe extern "C" fn rowid(cursor: *mut sqlite3_vtab_cursor, rowid: *mut i64) -> c_int {
    // SAFETY: the cursor is ours, and `rowid` is SQLite's to be written.
    unsafe { *rowid = parts(cursor).1.as_ref().map_or(0, |rows| rows.rowid()) };
    sys::SQLITE_OK
}
