//! Whether a question needs walks, and which.

use super::arrange::Arranger;
use super::join::Join;
use super::lookups::Lookup;
use super::parents::idle_nodes;
use super::reader::{Halt, Outcome, Reader};
use super::swarm::Aims;
use super::tables::Tables;
use super::walk::Round;
use crate::count::estimate::Findings;
use crate::engine::Engine;
use crate::engine::probe::{Expressions, OpenRelation};
use crate::model::set::Set;
use crate::sql::graph::{Catalog, Rows, Shape, Term, Threshold, tables_in};
use crate::sql::{Predicate, Relation, RelationSource};

/// Tables that take no more than this share of the bytes between them are read whole.
const FITTING_SHARE: f64 = 0.9;
/// Subqueries on tables of up to this share are read once in each statement of a plain sample.
const SUBQUERY_SHARE: f64 = 1.0 / 3.0;
/// Beside a walk of the survivors alone, each wider one gets this share.
const WIDER_SHARE: f64 = 0.12;
/// Beside a walk of the survivors as a join, that of the whole pool still gives every other figure.
const WHOLE_SHARE: f64 = 0.2;
/// The most walks of survivors alone.
const MOST_NARROWER: usize = 3;

/// What a walk is to answer.
#[derive(Clone, Copy)]
pub(crate) struct Asked<'a> {
    pub(crate) relation: &'a Relation,
    pub(crate) subject: &'a OpenRelation,
    pub(crate) expressions: Expressions<'a>,
    /// The expressions that have not failed.
    pub(crate) live: Set,
    pub(crate) wanted: &'a [Set],
    /// The set that matters most.
    pub(crate) focus: Set,
    /// What to show of each row that is drawn.
    pub(crate) shown: &'a [Predicate],
    pub(crate) allowance: u64,
    pub(crate) seed: u64,
}

pub(super) struct Walk {
    /// It goes only through the rows that meet this.
    pub(super) given: Set,
    /// The part of that from which the rest follows.
    pub(super) sufficient: Set,
    /// It is made only once the walk of the whole pool has found too few survivors.
    pub(super) is_in_reserve: bool,
    pub(super) join: Join,
    /// Its share of what the walks before it have left.
    pub(super) share: f64,
    /// From its last round that had any, with that round's risk.
    pub(super) found: (Vec<Findings>, f64),
    /// What the engine must accept before its rows are trusted.
    proof: Option<String>,
}

impl Walk {
    pub(super) async fn round(
        &mut self,
        reader: &mut Reader<'_>,
        aims: &Aims,
        limit: u64,
    ) -> Outcome<Round> {
        if let Some(proof) = &self.proof {
            let from = format!("FROM ({proof}) AS headcount_proof");
            Lookup::new(Vec::new(), &from, Vec::new())
                .once(reader, limit)
                .await?
                .ok_or(Halt::Declined)?;
            self.proof = None;
        }
        let value = self.join.values.first().copied().flatten();
        self.join.walk(reader, aims, value, limit).await
    }
}

/// The tables behind a question that spans large ones.
pub(super) struct Setting {
    tables: Tables,
    pub(super) catalog: Catalog,
    columns: Vec<String>,
    pub(super) page_bytes: f64,
}

impl Setting {
    /// It reads no rows, and declines a question that a scan or a plain sample serves.
    pub(super) async fn open(
        engine: &mut dyn Engine,
        known: &mut Tables,
        asked: &Asked<'_>,
    ) -> Outcome<Self> {
        let Asked { relation, subject, expressions, allowance, .. } = *asked;
        let (dialect, select) =
            (engine.dialect(), Shape::select_of(relation).ok_or(Halt::Declined)?);
        let reading = expressions.among(asked.live).filter(|(_, one)| one.has_subquery());
        let others: Vec<_> = reading
            .filter_map(|(_, one)| one.tree())
            .flat_map(|tree| tables_in(tree, dialect))
            .collect();
        let own = tables_in(select.tree().ok_or(Halt::Declined)?, dialect);
        let opened = match &relation.source {
            RelationSource::Named(name) if relation.alias.is_none() => Some((name, subject)),
            _ => None,
        };
        let tables = known.open(engine, [own, others.clone()].concat(), opened).await?;
        let others = known.open(engine, others, opened).await?;
        let catalog = tables.catalog(dialect, allowance);
        let columns: Vec<_> = subject.columns.iter().map(|column| column.name.clone()).collect();

        let shape =
            Shape::of(relation, &columns, expressions.all, &catalog).ok_or(Halt::Declined)?;
        let is_one_table =
            shape.nodes.len() == 1 && shape.pool.conditions.iter().all(|term| term.reads == 0);
        let fits = |tables: &Tables, share: f64| tables.bytes() as f64 <= allowance as f64 * share;
        if fits(&tables, FITTING_SHARE) || (is_one_table && fits(&others, SUBQUERY_SHARE)) {
            return Err(Halt::Declined);
        }
        let named = shape.expressions.iter().flatten();
        let named = named.fold(Set::EMPTY, |all, term| all | term.nodes());
        let behind = (0..shape.nodes.len()).filter_map(|node| Some(&shape.grouping(node)?.rows));
        for graph in behind.chain([&shape.pool]).collect::<Vec<_>>() {
            for node in idle_nodes(graph, named, &shape).iter() {
                if let Rows::Stored(name) = &shape.nodes[node].rows
                    && let Some(table) = tables.get(name)
                {
                    table.learn_keys(engine).await?;
                }
            }
        }
        Ok(Self {
            page_bytes: tables.page_bytes().ok_or(Halt::Declined)?,
            tables,
            catalog,
            columns,
        })
    }

    /// That of the whole pool, and then perhaps some of a predicate's survivors alone.
    pub(super) fn walks(&self, asked: &Asked<'_>) -> Vec<Walk> {
        let (relation, all) = (asked.relation, [asked.expressions.all, asked.shown].concat());
        let Some(shape) = Shape::of(relation, &self.columns, &all, &self.catalog) else {
            return Vec::new();
        };
        let walk = |shape: &Shape, given: Set, untested: Set, share: f64| {
            let (own, shown) = shape.expressions.split_at(asked.expressions.all.len());
            let condition = |position: usize| {
                let term = own[position].as_ref()?;
                let is_value = asked.expressions.value == Some(position);
                Some((position, if is_value { term.is_not_null() } else { term.clone() }))
            };
            let conditions: Vec<_> = (asked.live - untested).iter().filter_map(condition).collect();
            let value = asked.expressions.value.map(|position| own[position].clone());
            let (values, shown) = (
                value.into_iter().collect::<Option<_>>()?,
                shown.iter().cloned().collect::<Option<_>>()?,
            );
            let walk = self.walk(shape, &conditions, (values, shown))?;
            // The engine finds the pairs among a plain sample's rows far better.
            (!walk.join.pairs_blindly() || asked.subject.frame.is_none()).then_some(Walk {
                given,
                sufficient: given,
                share,
                ..walk
            })
        };
        let mut narrower = shape.narrowed(relation, &self.columns, &all, &self.catalog);
        let untested = narrower.iter().fold(Set::EMPTY, |all, (.., given)| all | *given);
        narrower.sort_by_key(|(.., given)| (asked.focus.includes(*given), given.len()));
        narrower.drain(..narrower.len().saturating_sub(MOST_NARROWER));
        let matched = Shape::matched(relation, &self.columns, (&all, asked.focus), &self.catalog);
        if let Some(joined) = matched.and_then(|(shape, given)| walk(&shape, given, given, 1.0)) {
            let whole = walk(&shape, Set::EMPTY, Set::EMPTY, WHOLE_SHARE);
            let joined = Walk { is_in_reserve: whole.is_some(), ..joined };
            return whole.into_iter().chain([joined]).collect();
        }
        let last = narrower.len();
        let each = (0..).zip(std::iter::once((shape, Set::EMPTY, Set::EMPTY)).chain(narrower));
        let each = each.filter_map(|(at, (shape, sufficient, given))| {
            let share = if at == last { 1.0 } else { WIDER_SHARE };
            Some(Walk { sufficient, ..walk(&shape, given, untested, share)? })
        });
        each.collect()
    }

    /// The least and the most that a threshold's aggregate is likely to be.
    pub(super) async fn bracket(
        &self,
        reader: &mut Reader<'_>,
        threshold: &Threshold,
        (limit, risk): (u64, f64),
    ) -> Outcome<[f64; 2]> {
        let operand = threshold.rows.expressions[0].clone().ok_or(Halt::Declined)?;
        let (conditions, focus) = ([(0, operand.is_not_null())], Set::of(0));
        let mut walk = self
            .walk(&threshold.rows, &conditions, (vec![operand], Vec::new()))
            .ok_or(Halt::Declined)?;
        match walk.round(reader, &Aims { focus, others: Vec::new() }, limit).await?.findings.pop() {
            Some(Findings::Rows(rows)) => {
                rows.bracket(focus, threshold.is_mean, risk).ok_or(Halt::Declined)
            }
            _ => Err(Halt::Declined),
        }
    }

    fn walk(
        &self,
        shape: &Shape,
        conditions: &[(usize, Term)],
        (values, shown): (Vec<Term>, Vec<Term>),
    ) -> Option<Walk> {
        let (tables, dialect, next_position) =
            (&self.tables, self.catalog.dialect, shape.expressions.len());
        let mut arranger = Arranger { shape, tables, dialect, next_position, shown };
        let join = arranger.join(&shape.pool, conditions, Set::EMPTY, &values)?;
        let has_values = join.values.iter().all(Option::is_some);
        has_values.then(|| Walk {
            given: Set::EMPTY,
            sufficient: Set::EMPTY,
            is_in_reserve: false,
            join,
            share: 1.0,
            found: (Vec::new(), 0.0),
            proof: shape.proof(),
        })
    }
}
