//! One file or sheet of text: how its bytes are had, and where its table lies.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::super::disk::{Disk, Reader, locked};
use super::super::file::{DataFile, Format};
use super::header::{DELIMITERS_BY_RARITY, Layout};
use super::spool::{Counted, Opener, Spool, Text};
use super::workbook::Workbook;
use crate::engine::sqlite::feed::Halt;
use crate::formats::input::records::split::CLOSE_THE_QUOTE;
use crate::formats::input::records::window::{Flaw, LONGEST_RECORD, Position, Window};
use crate::model::{Error, ErrorCode, words};

/// What is read first of a file whose header is wanted.
pub(super) const FIRST_BYTES: u64 = 4 << 10;
pub(super) const NAME_THE_ENCODING: &str = "Give its encoding, such as --encoding windows-1252, \
    or save it as UTF-8. In a spreadsheet, choose CSV UTF-8.";

/// A sheet of a workbook that is open.
pub(in super::super) type Sheet = (Arc<Workbook>, String);

pub(super) struct Source {
    pub(super) disk: Arc<Disk>,
    pub(super) file: Arc<DataFile>,
    /// Unless the file's own bytes are the text, which can then be read from anywhere.
    pub(super) spool: Option<Arc<Spool>>,
    /// Empty for JSON Lines.
    pub(super) layout: Layout,
    pub(super) sheet: Option<String>,
    pub(super) oddities: Mutex<Oddities>,
}

/// What readers have met.
#[derive(Default)]
pub(super) struct Oddities {
    /// The offsets of the lines below the table, and of the first rows with too few cells.
    pub(super) footers: BTreeSet<u64>,
    pub(super) short_rows: BTreeSet<u64>,
    pub(super) has_line_breaks: bool,
    /// Between rows of data stands one that could be a row of NULLs.
    pub(super) has_empty_rows: bool,
}

impl Source {
    /// `room` is the most text that may be kept for it.
    pub(super) fn open(
        disk: &Arc<Disk>,
        file: &Arc<DataFile>,
        sheet: Option<Sheet>,
        room: u64,
    ) -> Result<Self, Halt> {
        let sheet = match sheet {
            None if file.format == Format::Workbook => Some(only_sheet(disk, file)?),
            sheet => sheet,
        };
        let name = sheet.as_ref().map(|(_, name)| name.clone());
        let spool = opener(disk, file, sheet)?.map(|open| Spool::new(disk, file, room, open));
        let (disk, file, oddities) = (Arc::clone(disk), Arc::clone(file), Mutex::default());
        let mut source =
            Self { disk, file, spool, layout: Layout::default(), sheet: name, oddities };
        if source.file.format != Format::JsonLines {
            source.layout = source.find_layout()?;
        }
        Ok(source)
    }

    fn find_layout(&self) -> Result<Layout, Halt> {
        let name = self.file.path.to_string_lossy().to_lowercase();
        let delimiters: &[u8] = match () {
            () if self.sheet.is_some() => b",",
            () if name.trim_end_matches(".gz").ends_with(".tsv") => b"\t",
            () => &DELIMITERS_BY_RARITY,
        };
        let mut text = Window::new(self.text(0..0, FIRST_BYTES));
        let layout = Layout::find(&mut text, delimiters, &self.disk.options.files);
        let layout = layout.map_err(|(flaw, place)| self.flawed(flaw, place, true))?;
        if layout.header.cells().any(|cell| cell.contains(&0) || str::from_utf8(cell).is_err()) {
            return Err(self.file.fault("is not UTF-8 text", NAME_THE_ENCODING));
        }
        if layout.looks_headless {
            let line = layout.header.start.lines + 1;
            let message = format!(
                "{} seems to have no header: line {line} is like the rows below it.",
                self.name()
            );
            let help = format!(
                "Add --header-line 0 to call its columns column1, column2 and so on, or --header-line \
                 {line} if that line names them."
            );
            return Err(Error::new(ErrorCode::BadOption, message, help).into());
        }
        Ok(layout)
    }

    /// The text from the start of `needed`, which must be 0 for a spool.
    pub(super) fn text(&self, needed: Range<u64>, step: u64) -> Text {
        match &self.spool {
            Some(spool) => spool.text(),
            None => Box::new(Reader::new(&self.disk, &self.file, needed, step)),
        }
    }

    pub(super) fn name(&self) -> String {
        match &self.sheet {
            Some(sheet) => format!("{}, sheet `{}`,", self.file.name(), words::plain(sheet)),
            None => self.file.name(),
        }
    }

    pub(super) fn has_line_breaks(&self) -> bool {
        locked(&self.oddities).has_line_breaks
    }

    /// An error about one record. Its line is known only to a reader that began at the start.
    pub(super) fn fault_at(
        &self,
        place: Position,
        knows_lines: bool,
        fact: &str,
        help: &str,
    ) -> Error {
        let place = match knows_lines {
            true => format!("On line {}", place.lines + 1),
            false => format!("At byte {}", place.offset),
        };
        let name = self.name();
        let message = format!("{place} of {}, {fact}.", name.trim_end_matches(','));
        Error::new(ErrorCode::DatabaseFailed, message, help)
    }

    pub(super) fn flawed(&self, flaw: Flaw, place: Position, knows_lines: bool) -> Halt {
        match flaw {
            Flaw::Unreadable(error) => self.disk.cause(&self.file, error),
            Flaw::OpenQuote => {
                let help = format!("The file may be cut short. {CLOSE_THE_QUOTE}");
                self.fault_at(place, knows_lines, "a quote opens and never closes", &help).into()
            }
            Flaw::TooLong => {
                let limit = words::bytes(LONGEST_RECORD as u64);
                let fact = format!("a record passes the limit of {limit} or 65,536 cells");
                let help = "Check that it is a table, and that each quote that opens is closed.";
                let error = self.fault_at(place, knows_lines, &fact, help);
                Error { code: ErrorCode::LimitExceeded, ..error }.into()
            }
        }
    }
}

fn only_sheet(disk: &Disk, file: &Arc<DataFile>) -> Result<Sheet, Halt> {
    let book = Workbook::open(disk, file)?;
    let [sheet] = &book.sheets.clone()[..] else {
        let fact = format!("has {} with values", words::plural(book.sheets.len() as u64, "sheet"));
        return Err(file.fault(fact, "Each workbook in a table's folder must have one."));
    };
    Ok((book, sheet.clone()))
}

/// How the text is made, unless it is the file's own bytes.
fn opener(
    disk: &Arc<Disk>,
    file: &Arc<DataFile>,
    sheet: Option<Sheet>,
) -> Result<Option<Opener>, Halt> {
    let (disk, file) = (Arc::clone(disk), Arc::clone(file));
    if let Some((book, sheet)) = sheet {
        return Ok(Some(Box::new(move |behind| book.text(&disk, &sheet, behind))));
    }
    let label = disk.options.files.encoding.as_deref();
    let encoding = label.map(encoding).transpose()?.filter(|it| *it != encoding_rs::UTF_8);
    let start = disk.some(&file, 0..FIRST_BYTES)?;
    let is_utf_8 =
        Encoding::for_bom(&start).map_or(encoding.is_none(), |(it, _)| it == encoding_rs::UTF_8);
    if is_utf_8 && !file.is_gzipped {
        return Ok(None);
    }
    Ok(Some(Box::new(move |behind| {
        let bytes = Counted(Reader::new(&disk, &file, 0..0, FIRST_BYTES), behind);
        let bytes: Text =
            if file.is_gzipped { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
        let mut decoder = DecodeReaderBytesBuilder::new();
        Box::new(decoder.encoding(encoding).bom_override(true).utf8_passthru(true).build(bytes))
    })))
}

fn encoding(label: &str) -> Result<&'static Encoding, Error> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let message = format!("--encoding {} names no encoding.", words::quoted(label));
        Error::new(
            ErrorCode::BadOption,
            message,
            "Give one such as windows-1252, shift_jis or utf-16le.",
        )
    })
}
