//! The tables of one run. A workbook's are known only once it has been opened.

use std::sync::Arc;

use super::file::Format;
use super::setting::Setting;
use super::table::{Part, Table, unopened};
use super::target::{Entry, Listing};
use super::text::{Sheet, Workbook};
use crate::engine::sqlite::feed::{Feed, Gauge};
use crate::engine::sqlite::is_keyword;
use crate::model::{Error, ErrorCode, Options, Result, TableSummary, words};
use crate::sql::{DialectRef, Relation, RelationSource, quote_name};

pub(super) struct Tables {
    pub(super) setting: Arc<Setting>,
    pub(super) all: Vec<Arc<Table>>,
    /// How many of them SQLite has been given.
    fed: usize,
    is_folder: bool,
    unopened: Vec<Entry>,
    /// Each opened workbook's name, and those of its tables.
    workbooks: Vec<(String, Vec<String>)>,
    /// The tables that only give another a second name.
    unlisted: Vec<usize>,
}

impl Tables {
    pub(super) fn new(listing: Listing, gauge: Gauge, options: &Options) -> Self {
        let files = listing.entries.iter().flat_map(|entry| &entry.files);
        let paths: std::collections::HashMap<_, _> = files
            .filter(|file| file.format != Format::Parquet)
            .map(|file| (&file.path, file.bytes()))
            .collect();
        let setting = Arc::new(Setting::new(gauge, options, paths.values().sum()));
        let (unopened, plain): (Vec<_>, Vec<_>) =
            listing.entries.into_iter().partition(Entry::is_workbook);
        let (all, workbooks, unlisted) = Default::default();
        let mut tables = Self {
            setting,
            all,
            fed: 0,
            is_folder: listing.is_folder,
            unopened,
            workbooks,
            unlisted,
        };
        plain.into_iter().for_each(|entry| tables.add(entry, None));
        tables
    }

    fn add(&mut self, entry: Entry, sheet: Option<Sheet>) {
        self.all.push(Arc::new(Table::new(&self.setting, self.all.len(), entry, sheet)));
    }

    pub(super) fn named(&self, name: &str) -> Option<&Arc<Table>> {
        self.all.iter().find(|table| table.entry.name.eq_ignore_ascii_case(name))
    }

    /// Takes note of SQL that is about to be planned, and opens the workbooks that it may name.
    pub(super) fn hear(&mut self, sql: &str) -> Result<()> {
        self.setting.hear(sql);
        self.all.iter().for_each(|table| table.forget_wants());
        let (sql, is_folder) = (sql.to_lowercase().replace("\"\"", "\""), self.is_folder);
        let is_named = |entry: &mut Entry| !is_folder || sql.contains(&entry.name.to_lowercase());
        let named: Vec<_> = self.unopened.extract_if(.., is_named).collect();
        named.into_iter().try_for_each(|entry| self.open_workbook(entry))
    }

    /// Alone, a workbook's tables have the names of its sheets. In a folder, its own comes first.
    fn open_workbook(&mut self, entry: Entry) -> Result<()> {
        let book = Workbook::open(&self.setting.disk, &entry.files[0])
            .map_err(|halt| unopened(&entry.name, halt))?;
        let mut names = Vec::new();
        for sheet in &book.sheets {
            let own =
                if self.is_folder { format!("{}_{sheet}", entry.name) } else { sheet.clone() };
            let aliases = [Some(own), (book.sheets.len() == 1).then(|| entry.name.clone())];
            for (position, name) in aliases.into_iter().enumerate() {
                let Some(name) = name.filter(|name| self.named(name).is_none()) else { continue };
                let is_listed = book.sheets.len() > 1 || (position == 1) == self.is_folder;
                self.unlisted.extend((!is_listed).then_some(self.all.len()));
                names.push(name.clone());
                self.add(
                    Entry { name, files: entry.files.clone() },
                    Some((Arc::clone(&book), sheet.clone())),
                );
            }
        }
        self.workbooks.push((entry.name, names));
        Ok(())
    }

    /// Refuses the name of a workbook that is not one table.
    pub(super) fn check_name(&self, name: &str) -> Result<()> {
        let workbook = self.workbooks.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        let Some((own, sheets)) = workbook.filter(|_| self.named(name).is_none()) else {
            return Ok(());
        };
        let count = words::plural(sheets.len() as u64, "sheet");
        let message = format!("The workbook `{}` has {count} with values.", words::plain(own));
        let help = match words::list_first(
            sheets.iter().map(|name| words::plain(&quote_name(name))),
            20,
        ) {
            Some(sheets) => format!("Name one with --from. The tables are {sheets}."),
            None => "Check that it is the right file.".to_owned(),
        };
        Err(Error::new(ErrorCode::UnknownTable, message, help))
    }

    /// Those that SQLite doesn't have yet, each with its part.
    pub(super) fn new_feeds(&mut self) -> Vec<(String, Arc<dyn Feed>)> {
        let feeds = |table: &Arc<Table>| -> [(String, Arc<dyn Feed>); 2] {
            [
                (table.entry.name.clone(), table.clone()),
                (table.part_name(), Arc::new(Part(Arc::clone(table)))),
            ]
        };
        let first = std::mem::replace(&mut self.fed, self.all.len());
        self.all[first..].iter().flat_map(feeds).collect()
    }

    /// Their names, with the rows of those that are open. A workbook that isn't stands for its sheets.
    pub(super) fn summaries(&self, dialect: DialectRef) -> Vec<TableSummary> {
        let summary = |name: &str, rows| TableSummary {
            name: as_sql(name, dialect),
            kind: "table".to_owned(),
            rows,
        };
        let listed = self.all.iter().filter(|table| !self.unlisted.contains(&table.number));
        let rows = |table: &Table| table.opened().map(|contents| contents.rows().round() as u64);
        let tables = listed.map(|table| summary(&table.entry.name, rows(table)));
        let mut all: Vec<_> =
            tables.chain(self.unopened.iter().map(|it| summary(&it.name, None))).collect();
        all.sort_by(|a, b| a.name.trim_start_matches('"').cmp(b.name.trim_start_matches('"')));
        all
    }

    /// Opens as many as half the budget allows. One that can't be opened says why when it is named.
    pub(super) fn open_many(&mut self) -> Result<()> {
        let disk = Arc::clone(&self.setting.disk);
        let has_room = |bytes: u64| disk.gauge.bytes() + bytes <= disk.options.max_read / 2;
        for entry in std::mem::take(&mut self.unopened) {
            if !self.is_folder {
                self.open_workbook(entry)?;
            } else if !has_room(entry.files[0].bytes())
                || self.open_workbook(entry.clone()).is_err()
            {
                self.unopened.push(entry);
            }
        }
        self.setting.skim();
        for table in self.all.iter().filter(|table| !self.unlisted.contains(&table.number)) {
            match has_room(0).then(|| table.contents()) {
                Some(Err(halt)) if !self.is_folder && self.all.len() == 1 => {
                    return Err(unopened(&table.entry.name, halt));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// A table's name, quoted only if it must be.
pub(super) fn as_sql(name: &str, dialect: DialectRef) -> String {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_itself = |relation: Relation| matches!(relation.source, RelationSource::Named(own) if own.name == name);
    let is_bare =
        is_word && Relation::parse(name, dialect).is_ok_and(is_itself) && !is_keyword(name);
    if is_bare { name.to_owned() } else { quote_name(name) }
}
