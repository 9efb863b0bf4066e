//! A relation that a run has opened, and the table whose units stand for it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::contents::Contents;
use super::disk::locked;
use super::store::{Field, Type, Weight};
use super::table::{Table, unopened};
use super::tables::Tables;
use crate::engine::Engine;
use crate::engine::probe::{Expressions, Joinable, OpenRelation, Proven, SampleFrame, Size};
use crate::engine::sqlite::Sqlite;
use crate::engine::sqlite::feed::{Halt, StandIn, UNIT};
use crate::model::{Column, Method, RateSource, Result};
use crate::sql::{Relation, RelationSource, SampleableSelect, TableUses};

/// The bits of the columns that something reads, by the number of their table.
#[derive(Debug, Clone, Default)]
pub(super) struct Needs(pub(super) BTreeMap<usize, u64>);

impl Needs {
    pub(super) fn add(&mut self, more: impl IntoIterator<Item = (usize, u64)>) {
        more.into_iter().for_each(|(table, bits)| *self.0.entry(table).or_default() |= bits);
    }

    pub(super) fn columns(&self, table: &Table) -> Result<Vec<usize>> {
        let bits = self.0.get(&table.number).copied().unwrap_or(0);
        table
            .contents()
            .and_then(|it| it.columns_of(bits))
            .map_err(|halt| unopened(&table.entry.name, halt))
    }

    /// What reading a table's columns takes.
    pub(super) fn weight(&self, table: &Table) -> Result<Weight> {
        let columns = self.columns(table)?;
        let weight =
            table.opened().map(|it| it.weight(it.all_pieces(), &columns)).unwrap_or_default();
        Ok(if table.held_with(&columns).is_some() {
            Weight { unread: 0, ..weight }
        } else {
            weight
        })
    }

    pub(super) fn total(&self, tables: &Tables) -> Result<Weight> {
        self.0.keys().map(|table| self.weight(&tables.all[*table])).sum()
    }
}

#[derive(Default)]
pub(super) struct Pool {
    pub(super) base: Option<Base>,
    /// What a pass reads with each expression, by its text, and under `None` with none.
    needs: HashMap<Option<String>, Needs>,
}

pub(super) struct Base {
    pub(super) table: Arc<Table>,
    pub(super) contents: Arc<Contents>,
    /// The SELECT through which its rows are seen, unless it is the pool itself.
    pub(super) select: Option<SampleableSelect>,
    /// That SELECT reads all of it in another place too.
    pub(super) is_named_again: bool,
}

impl Base {
    /// What reads the table's part in the pool's place, when the part has so many slices.
    pub(super) fn stand_in(&self, slices: usize) -> StandIn {
        let part = self.table.part_name();
        match &self.select {
            None => StandIn { rows: part, turns: None },
            Some(select) => {
                let rows = select.over([format!("(SELECT * FROM {part} WHERE {UNIT} = ?1)")]);
                StandIn { rows, turns: Some(slices) }
            }
        }
    }

    pub(super) fn frame(&self, needs: &Needs) -> Result<Option<SampleFrame>> {
        let frame = self.contents.frame(&needs.columns(&self.table)?);
        frame.or_else(|halt| match halt {
            Halt::Failed(error) => Err(*error),
            Halt::Spent(_) => Ok(None),
        })
    }

    /// How a walk may use it. A walk prices its units before it names its columns, so Parquet is
    /// left out.
    pub(super) fn joinable(&self) -> Option<Joinable> {
        let family = |field: &Field| match field.kind {
            Type::Integer | Type::Real | Type::Boolean => (field.name.clone(), "number"),
            // Not the portable families of these names, as an item has no collation.
            Type::Date => (field.name.clone(), "day"),
            Type::Timestamp => (field.name.clone(), "moment"),
            kind => (field.name.clone(), kind.name()),
        };
        (self.select.is_none() && !self.contents.store.is_columnar()).then(|| Joinable::Table {
            comparable: self.contents.fields.iter().map(family).collect(),
            indexes: Vec::new(),
            addressed: false,
        })
    }

    /// A name for its rowid that no column hides, if it is the pool itself.
    pub(super) fn rowid(&self) -> Option<&'static str> {
        let names = ["rowid", "_rowid_", "oid"].into_iter().filter(|_| self.select.is_none());
        names.into_iter().find(|name| self.contents.column(name).is_none())
    }
}

/// How often a text names a table as a source of rows.
pub(super) fn uses(text: &str, table: &Table, sqlite: &Sqlite) -> usize {
    let uses = TableUses::of(text, sqlite.dialect()).tables;
    uses.iter().filter(|used| used.name.name.eq_ignore_ascii_case(&table.entry.name)).count()
}

impl Pool {
    /// Fills in what SQLite can't know of a relation that it has opened.
    pub(super) async fn of(
        sqlite: &mut Sqlite,
        tables: &Tables,
        relation: &Relation,
        subject: &mut OpenRelation,
    ) -> Result<Self> {
        let mut pool = Self::default();
        let needs = pool
            .needs(sqlite, tables, subject, Expressions { all: &[], value: None }, None)
            .await?;
        "files".clone_into(&mut subject.source.engine);
        let base_of = |name: &str, select, is_named_again| {
            let table = tables.named(name).filter(|table| needs.0.contains_key(&table.number))?;
            Some(Base {
                table: Arc::clone(table),
                contents: Arc::clone(table.opened()?),
                select,
                is_named_again,
            })
        };
        match &relation.source {
            RelationSource::Named(name) => pool.base = base_of(&name.name, None, false),
            RelationSource::Select(select) => {
                let ways = SampleableSelect::all(select, sqlite.dialect());
                let bases = ways.into_iter().filter_map(|way| {
                    let [name] = way.bases().collect::<Vec<_>>()[..] else { return None };
                    let is_named_again = uses(select.text(), tables.named(&name.name)?, sqlite) > 1;
                    base_of(&name.name, Some(way.clone()), is_named_again)
                        .filter(|_| !way.may_aggregate)
                });
                let mut bases: Vec<_> = bases.take(SampleableSelect::MOST_TRIED).collect();
                bases.sort_by(|a, b| b.contents.rows().total_cmp(&a.contents.rows()));
                for base in bases {
                    // A SELECT may name the rowid, which a subquery doesn't have.
                    if sqlite.accepts(&base.stand_in(0).rows).await? {
                        pool.base = Some(base);
                        break;
                    }
                }
            }
        }
        // Only a column of a file has a declared type, and it brings its collation along.
        for column in &mut subject.columns {
            column.compares_moments = column.declared_type.starts_with("date");
        }
        subject.size.bytes = Some(needs.total(tables)?.bytes);
        if let Some(base) = &pool.base {
            subject.frame = base.frame(&needs)?.filter(|_| samples(tables));
            subject.size.rows = Some(base.contents.rows());
            subject.size.basis = (RateSource::Estimated, Method::Catalog);
            if base.select.is_none() {
                describe(base, subject);
            }
        }
        Ok(pool)
    }

    /// What a pass over the pool reads, with the expression at a position or with none.
    pub(super) async fn needs(
        &mut self,
        sqlite: &mut Sqlite,
        tables: &Tables,
        subject: &OpenRelation,
        expressions: Expressions<'_>,
        position: Option<usize>,
    ) -> Result<Needs> {
        let text = position.map(|position| expressions.condition(position));
        if let Some(known) = self.needs.get(&text) {
            return Ok(known.clone());
        }
        locked(&tables.setting.asked).clear();
        sqlite.rehearse(subject, text.as_deref().unwrap_or("1")).await?;
        let mut needs = Needs::default();
        needs.add(locked(&tables.setting.asked).drain(..));
        Ok(self.needs.entry(text).or_insert(needs).clone())
    }

    /// The same with all the expressions whose needs are known, as a forecast makes them.
    pub(super) fn known_needs(&self, expressions: Expressions<'_>) -> Needs {
        let texts =
            (0..expressions.all.len()).map(|position| Some(expressions.condition(position)));
        let mut all = Needs::default();
        texts
            .chain([None])
            .filter_map(|text| self.needs.get(&text))
            .for_each(|own| all.add(own.0.clone()));
        all
    }
}

/// An exact pass streams its files in one statement, so it has no use for units.
pub(super) fn samples(tables: &Tables) -> bool {
    tables.setting.options().strategy != crate::model::Strategy::Exact
}

/// Makes a table of what SQLite took for a SELECT.
fn describe(base: &Base, subject: &mut OpenRelation) {
    let Contents { fields, store, .. } = &*base.contents;
    let column = |field: &Field| Column {
        name: field.name.clone(),
        declared_type: field.kind.name().to_owned(),
        compares_moments: field.kind.is_moment(),
        is_checked: matches!(field.kind, Type::Integer | Type::Real | Type::Boolean),
        ..Column::default()
    };
    (subject.kind, subject.narrowed) = ("table", false);
    subject.columns = fields.iter().map(column).collect();
    let rows_have_addresses = base.contents.column("_rowid_").is_none();
    subject.proven = Proven { rows_have_addresses, reads_are_counted: true, ..Proven::default() };
    let all: Vec<_> = (0..fields.len()).collect();
    let is_bounded = store.rows_are() != RateSource::Estimated;
    subject.size = Size {
        basis: (store.rows_are().min(RateSource::Approximated), Method::Catalog),
        most_rows: is_bounded.then(|| store.pieces().iter().map(|piece| piece.length).sum()),
        bytes: Some(base.contents.weight(base.contents.all_pieces(), &all).bytes),
        ..subject.size
    };
}
