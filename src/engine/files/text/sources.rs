//! The files of one table of text, each opened when it is first needed.

use std::sync::{Arc, OnceLock};

use super::super::disk::Disk;
use super::super::file::{DataFile, Format};
use super::super::store::check_alike;
use super::delimited::Delimited;
use super::json_lines::JsonLines;
use super::records::Records;
use super::source::{Sheet, Source};
use super::spool::KEPT_TEXT;
use crate::engine::sqlite::feed::Halt;

pub(super) struct Sources {
    pub(super) disk: Arc<Disk>,
    pub(super) files: Vec<Arc<DataFile>>,
    sheet: Option<Sheet>,
    opened: Vec<OnceLock<Arc<Source>>>,
}

impl Sources {
    pub(super) fn new(disk: &Arc<Disk>, files: &[Arc<DataFile>], sheet: Option<Sheet>) -> Self {
        let opened = files.iter().map(|_| OnceLock::new()).collect();
        Self { disk: Arc::clone(disk), files: files.to_vec(), sheet, opened }
    }

    pub(super) fn opened(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.opened.iter().filter_map(OnceLock::get)
    }

    pub(super) fn get(&self, file: usize) -> Result<&Arc<Source>, Halt> {
        if let Some(source) = self.opened[file].get() {
            return Ok(source);
        }
        // An open decoder takes memory too, so the files of a large folder keep nothing.
        let room = Some(KEPT_TEXT / self.files.len() as u64).filter(|room| *room >= KEPT_TEXT / 64);
        let source =
            Source::open(&self.disk, &self.files[file], self.sheet.clone(), room.unwrap_or(0))?;
        let names =
            |source: &Source| source.layout.names.iter().flatten().cloned().collect::<Vec<_>>();
        if let Some(first) = self.opened().find(|other| !other.layout.names.is_empty()) {
            check_alike((&first.file, &names(first)), (&source.file, &names(&source)))?;
        }
        Ok(self.opened[file].get_or_init(|| Arc::new(source)))
    }

    pub(super) fn records(&self, file: usize) -> Result<Box<dyn Records>, Halt> {
        let source = self.get(file)?;
        Ok(match source.file.format {
            Format::JsonLines => Box::new(JsonLines::new(source)),
            _ => Box::new(Delimited::new(source)),
        })
    }

    /// Where a name stands among others. Headers may differ in case, and JSON's keys are exact.
    pub(super) fn position<'a>(
        &self,
        name: &str,
        mut names: impl Iterator<Item = Option<&'a str>>,
    ) -> Option<usize> {
        let is_exact = self.files[0].format == Format::JsonLines;
        names.position(|own| {
            own.is_some_and(
                |own| if is_exact { own == name } else { own.eq_ignore_ascii_case(name) },
            )
        })
    }

    /// Whether each file can be read from any byte, as far as is known.
    pub(super) fn are_seekable(&self) -> bool {
        self.files.iter().all(|file| !file.is_gzipped && file.format != Format::Workbook)
            && self.opened().all(|source| source.spool.is_none())
    }
}
