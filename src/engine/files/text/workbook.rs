//! A workbook's sheets as delimited text, which is then read as any other is.

use std::io::{self, Cursor, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::super::contained::contained;
use super::super::disk::{Disk, locked};
use super::super::file::DataFile;
use super::super::spelling::UNSAVED_FORMULA;
use super::spool::{GREATEST_RATIO, HARMLESS_TEXT, Text, bomb};
use crate::engine::sqlite::feed::Halt;
use crate::model::words;

/// A workbook is held in memory, and so are the strings that its sheets share.
const LARGEST_WORKBOOK: u64 = 256 << 20;
const LARGEST_SHARED_PART: u64 = 512 << 20;
const CHUNK_BYTES: usize = 64 << 10;
const LAST_CELL: (u32, u32) = (1 << 20, 1 << 14);
const BETWEEN_CHECKS: Duration = Duration::from_millis(20);

type Book = Xlsx<Cursor<Bytes>>;
/// Some text, which is empty at the end, or what is wrong with the sheet.
type Chunk = Result<Vec<u8>, String>;

pub(in super::super) struct Workbook {
    bytes: Bytes,
    /// The sheets that are shown and have a value.
    pub(in super::super) sheets: Vec<String>,
    /// Opening one reads all its strings, so the first sheet to be read takes this.
    spare: Mutex<Option<Book>>,
}

impl Workbook {
    pub(in super::super) fn open(disk: &Disk, file: &Arc<DataFile>) -> Result<Arc<Self>, Halt> {
        if file.bytes() > LARGEST_WORKBOOK {
            let fact = format!("is larger than the limit of {}", words::bytes(LARGEST_WORKBOOK));
            return Err(file.past_a_limit(fact, "Save its sheets as CSV."));
        }
        let bytes = disk.all(file, 0..file.bytes())?;
        if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            let fact = "has a password, or is in the old .xls format";
            return Err(file.fault(fact, "Save it as .xlsx without a password, or as CSV."));
        }
        contained(|| check_size(disk, file, &bytes)).map_err(|error| disk.cause(file, error))?;
        let opened = contained(|| {
            let mut book = Book::new(Cursor::new(bytes.clone()))?;
            let mut sheets = Vec::new();
            for sheet in book.sheets_metadata().to_vec() {
                if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
                    let mut cells = book.worksheet_cells_reader(&sheet.name)?;
                    while let Some(cell) = cells.next_cell()? {
                        if *cell.get_value() != DataRef::Empty {
                            sheets.push(sheet.name);
                            break;
                        }
                    }
                }
            }
            Ok::<_, calamine::XlsxError>((book, sheets))
        });
        let (book, sheets) = opened.map_err(|error| file.damaged(error))?;
        Ok(Arc::new(Self { bytes, sheets, spare: Mutex::new(Some(book)) }))
    }

    /// A sheet's reader borrows its workbook, so the two live on a thread of their own.
    pub(super) fn text(&self, disk: &Arc<Disk>, sheet: &str, behind: Arc<AtomicU64>) -> Text {
        let (sender, chunks) = mpsc::sync_channel(2);
        let (book, bytes, sheet) =
            (locked(&self.spare).take(), self.bytes.clone(), sheet.to_owned());
        let _ = std::thread::Builder::new().spawn(move || {
            let outcome = contained(|| {
                let size = bytes.len() as u64;
                let mut book = book.map_or_else(|| Book::new(Cursor::new(bytes)), Ok)?;
                let share =
                    |share: f64| behind.store((share * size as f64) as u64, Ordering::Relaxed);
                write_sheet(&mut book, &sheet, &sender, share)
            });
            let _ = sender.send(outcome.map(|()| Vec::new()));
        });
        Box::new(SheetText {
            disk: Arc::clone(disk),
            chunks,
            chunk: Cursor::default(),
            is_over: false,
        })
    }
}

/// Unpacks every part into nothing, as the sizes that an archive declares may be lies.
fn check_size(disk: &Disk, file: &DataFile, bytes: &[u8]) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let (mut all, mut buffer) = (0, vec![0; CHUNK_BYTES]);
    for position in 0..archive.len() {
        let mut part = archive.by_index(position)?;
        let is_sheet = String::from_utf8_lossy(part.name_raw()).contains("worksheets/");
        let (packed, mut own) = (part.compressed_size().min(file.bytes()), 0);
        while let length @ 1.. = part.read(&mut buffer)? as u64 {
            disk.gauge.check_time().map_err(|halt| disk.interrupt(halt))?;
            (own, all) = (own + length, all + length);
            let most = |packed: u64| HARMLESS_TEXT.max(packed * GREATEST_RATIO);
            if own > most(packed) || all > most(file.bytes()) {
                return Err(disk.interrupt(bomb(file)));
            }
            if !is_sheet && own > LARGEST_SHARED_PART {
                let fact = format!(
                    "has more text than the limit of {}",
                    words::bytes(LARGEST_SHARED_PART)
                );
                return Err(disk.interrupt(file.past_a_limit(fact, "Save its sheets as CSV.")));
            }
        }
    }
    Ok(())
}

/// Each row keeps its number as a line, unless a cell above it has a line break.
fn write_sheet(
    book: &mut Book,
    sheet: &str,
    sender: &SyncSender<Chunk>,
    tell_share: impl Fn(f64),
) -> Result<(), Box<dyn std::error::Error>> {
    let mut cells = book.worksheet_cells_reader(sheet)?;
    let rows = f64::from(cells.dimensions().end.0) + 1.0;
    let (mut text, mut row, mut column, mut last) = (Vec::new(), 0, 0, None);
    while let Some(cell) = cells.next_cell_with_formula_metadata()? {
        let place = cell.pos;
        if last.replace(place) >= Some(place) || place.0 >= LAST_CELL.0 || place.1 >= LAST_CELL.1 {
            return Err("its cells are out of place".into());
        }
        let value = match cell.value {
            DataRef::Empty if cell.formula.is_some() => DataRef::SharedString(UNSAVED_FORMULA),
            DataRef::Empty => continue,
            value => value,
        };
        if place.0 > row {
            text.resize(text.len() + (place.0 - row) as usize, b'\n');
            (row, column) = (place.0, 0);
        }
        text.resize(text.len() + (place.1 - column) as usize, b',');
        column = place.1;
        write_cell(&value, &mut text)?;
        if text.len() >= CHUNK_BYTES {
            tell_share((f64::from(row + 1) / rows).min(1.0));
            sender.send(Ok(std::mem::take(&mut text)))?;
        }
    }
    text.push(b'\n');
    tell_share(1.0);
    Ok(sender.send(Ok(text))?)
}

fn write_cell(cell: &DataRef<'_>, text: &mut Vec<u8>) -> io::Result<()> {
    let mut quoted = |cell: &str| write!(text, "\"{}\"", cell.replace('"', "\"\""));
    match cell {
        DataRef::SharedString(cell) => quoted(cell),
        DataRef::String(cell) | DataRef::DateTimeIso(cell) | DataRef::DurationIso(cell) => {
            quoted(cell)
        }
        DataRef::Int(number) => write!(text, "{number}"),
        // So many digits in a row would be taken for a code.
        DataRef::Float(number) if number.abs() >= 1e18 => write!(text, "{number:e}"),
        DataRef::Float(number) => write!(text, "{number}"),
        DataRef::Bool(truth) => write!(text, "{truth}"),
        DataRef::DateTime(moment) => write_moment(moment, text),
        DataRef::Error(error) => write!(text, "{error}"),
        DataRef::Empty => Ok(()),
    }
}

fn write_moment(moment: &ExcelDateTime, text: &mut Vec<u8>) -> io::Result<()> {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        let seconds = (moment.as_f64().abs() * 86_400.0).round() as u64;
        let sign = if moment.as_f64() < 0.0 { "-" } else { "" };
        return write!(
            text,
            "{sign}{:02}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        );
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    write!(text, "{year:04}-{month:02}-{day:02}")?;
    match (hour, minute, second, milli) {
        (0, 0, 0, 0) => Ok(()),
        _ => write!(text, " {hour:02}:{minute:02}:{second:02}.{milli:03}"),
    }
}

struct SheetText {
    disk: Arc<Disk>,
    chunks: Receiver<Chunk>,
    chunk: Cursor<Vec<u8>>,
    is_over: bool,
}

impl Read for SheetText {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.chunk.read(buffer)?;
            if length > 0 || self.is_over {
                return Ok(length);
            }
            match self.chunks.recv_timeout(BETWEEN_CHECKS) {
                Ok(chunk) => {
                    let chunk = chunk.map_err(io::Error::other)?;
                    (self.is_over, self.chunk) = (chunk.is_empty(), Cursor::new(chunk));
                }
                Err(RecvTimeoutError::Timeout) => {
                    self.disk.gauge.check_time().map_err(|halt| self.disk.interrupt(halt))?;
                }
                Err(RecvTimeoutError::Disconnected) => return Err(io::ErrorKind::BrokenPipe.into()),
            }
        }
    }
}
