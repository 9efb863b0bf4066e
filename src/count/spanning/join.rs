//! A graph as a walk needs it: what to read of each node, and how the nodes are tied.

use std::collections::HashMap;

use super::lookups::{Lookup, truth, truths};
use super::pages::{Pages, Row};
use super::profile::Profile;
use super::reader::{key, number};
use super::swarm::Particle;
use crate::engine::probe::{Lookups, Scalar, ValueType};
use crate::model::set::Set;
use crate::sql::graph::{Grouping, Term, alias, item};

/// One value of a particle: its member, and its position among that member's values.
pub(super) type Place = (usize, usize);

pub(super) struct Join {
    pub(super) members: Vec<Member>,
    /// It has one member, and no key was trusted to stand in for another.
    pub(super) is_one_table: bool,
    /// Columns that must all be equal, and whether they can be compared here.
    pub(super) classes: Vec<(Vec<Place>, bool)>,
    /// Conditions that need several members, or other tables.
    pub(super) tests: Vec<Test>,
    /// The conditions that every row of the pool meets.
    pub(super) required: Set,
    /// Where each of the values that were asked for is, if it can be had.
    pub(super) values: Vec<Option<Place>>,
    /// Where each value is that a drawn row shows, and the lookup for those that are read last.
    pub(super) shown: Vec<Shown>,
    pub(super) later: Option<Test>,
    /// By the member and the positions of the key's columns. They are made anew for each round.
    pub(super) profiles: HashMap<(usize, Vec<usize>), Profile>,
}

pub(super) enum Shown {
    Own(Place),
    Later(usize),
}

pub(super) struct Member {
    pub(super) node: usize,
    pub(super) source: Source,
    /// The engine leaves out the rows that fail these.
    pub(super) filters: Vec<Term>,
    /// Conditions on its rows alone, by their positions.
    pub(super) flags: Vec<(usize, Term)>,
    pub(super) values: Vec<Term>,
    /// What the values are that a lookup can be given.
    pub(super) types: Vec<Option<ValueType>>,
    /// On the right of a LEFT JOIN: each own value with the one that it must equal, and whether
    /// they can all be compared here.
    pub(super) optional: Option<(Vec<(usize, Place)>, bool)>,
    /// The rows that lookups gave in this round. They are numbered after the listed ones.
    pub(super) found: Vec<Row>,
    /// By their SQL.
    pub(super) lookups: HashMap<String, Lookup>,
}

pub(super) enum Source {
    Stored(Box<Pages>),
    Grouped(Box<Grouped>),
}

/// A node whose rows come from groups or windows.
pub(super) struct Grouped {
    pub(super) grouping: Grouping,
    /// The rows behind it, unless they can't be walked. Their values are the partition's, the
    /// keys' and the summaries', in that order.
    pub(super) behind: Option<Join>,
    /// For each term of the partition that an index finds rows by: its position, its type, and the
    /// lookup that says how many rows those are, unless they are one.
    pub(super) indexed: Vec<(usize, ValueType, Vec<String>)>,
    /// Its groups have proved too large to look up.
    pub(super) is_coarse: bool,
}

/// Conditions that are tested on the very rows of a particle.
pub(super) struct Test {
    pub(super) conditions: Vec<(usize, Term)>,
    /// The values that name those rows.
    pub(super) places: Vec<Place>,
    pub(super) lookup: Lookup,
    /// The pages that one is expected to take.
    pub(super) pages: f64,
    /// The share of the particles that passed when it was last run.
    pub(super) passes: Option<f64>,
}

/// How a member is tied to those before it.
#[derive(Debug, Clone, Default)]
pub(super) struct Link {
    pub(super) own: Vec<usize>,
    pub(super) others: Vec<Place>,
    pub(super) is_comparable: bool,
    /// A key has one row at most.
    pub(super) is_unique: bool,
    pub(super) is_indexed: bool,
}

impl Member {
    pub(super) fn pages(&self) -> Option<&Pages> {
        match &self.source {
            Source::Stored(pages) => Some(pages),
            Source::Grouped(_) => None,
        }
    }

    pub(super) fn pages_mut(&mut self) -> Option<&mut Pages> {
        match &mut self.source {
            Source::Stored(pages) => Some(pages),
            Source::Grouped(_) => None,
        }
    }

    pub(super) fn own(&self) -> Set {
        self.flags.iter().map(|(position, _)| *position).collect()
    }

    fn listed(&self) -> &[Row] {
        self.pages().map_or(&[], |pages| &pages.rows)
    }

    /// Rows that were looked up count down from the top, so that more can be listed meanwhile.
    pub(super) fn row(&self, number: u32) -> &Row {
        self.listed()
            .get(number as usize)
            .unwrap_or_else(|| &self.found[(u32::MAX - number) as usize])
    }

    /// Keeps a row that one of its lookups gave, and returns its number.
    pub(super) fn keep(&mut self, columns: &[Scalar]) -> u32 {
        let (meets, nulls) = truths(&self.flags, columns);
        let values = columns[self.flags.len()..].to_vec();
        self.found.push(Row { slot: None, meets, nulls, values, repeats: false });
        u32::MAX - (self.found.len() as u32 - 1)
    }

    /// What its lookups select.
    pub(super) fn columns(&self) -> Vec<String> {
        let flags = self.flags.iter().map(|(_, term)| truth(term));
        flags.chain(self.values.iter().map(|term| term.sql.clone())).collect()
    }

    /// The position among these values of one that a grouping can be looked up by, and the
    /// position of its term in the partition.
    pub(super) fn grouping_key(&self, own: &[usize]) -> Option<(usize, usize)> {
        let Source::Grouped(grouped) = &self.source else { return None };
        own.iter().enumerate().find_map(|(at, value)| {
            let behind = grouped.grouping.behind(&self.values[*value])?;
            let mut keys = grouped.indexed.iter().map(|(key, ..)| *key);
            Some((at, keys.find(|key| grouped.grouping.partition[*key] == behind)?))
        })
    }

    /// The FROM and WHERE that give its rows whose values at `own` are the items.
    pub(super) fn by_key(&self, own: &[usize]) -> Option<String> {
        let equal =
            |(at, value): (usize, &usize)| format!("{} = {}", self.values[*value].sql, item(at));
        let mut conditions: Vec<_> = own.iter().enumerate().map(equal).collect();
        conditions.extend(self.filters.iter().map(|term| term.sql.clone()));
        let rows = match &self.source {
            Source::Stored(pages) => {
                conditions.insert(0, checkpoint(&self.values[*own.first()?]));
                pages.table.name.sql()
            }
            Source::Grouped(grouped) => {
                let (at, key) = self.grouping_key(own)?;
                grouped.grouping.for_key(key, at)?
            }
        };
        Some(format!("FROM {rows} AS {} WHERE {}", alias(self.node), conditions.join(" AND ")))
    }

    /// The lookup with this SQL, which keeps its answers from round to round.
    pub(super) fn take_lookup(&mut self, new: Lookup) -> Lookup {
        self.lookups.remove(new.select()).unwrap_or(new)
    }

    pub(super) fn put_lookup(&mut self, lookup: Lookup) {
        self.lookups.insert(lookup.select().to_owned(), lookup);
    }
}

/// It names a column, so that it is tested on each row of that column's table.
pub(super) fn checkpoint(column: &Term) -> String {
    format!("({} OR {} IS NULL)", Lookups::CHECKPOINT, column.sql)
}

impl Join {
    pub(super) fn value(&self, particle: &Particle, (member, at): Place) -> &Scalar {
        &self.members[member].row(particle.rows[member]).values[at]
    }

    pub(super) fn number(&self, particle: &Particle, place: Option<Place>) -> Option<f64> {
        number(self.value(particle, place?))
    }

    pub(super) fn item(&self, particle: &Particle, places: &[Place]) -> Vec<Scalar> {
        places.iter().map(|place| self.value(particle, *place).clone()).collect()
    }

    pub(super) fn key(&self, particle: &Particle, places: &[Place]) -> Option<u64> {
        key(places.iter().map(|place| self.value(particle, *place)))
    }

    /// Whether two of its values are equal to the engine only when they are equal here.
    pub(super) fn is_comparable(&self, (member, at): Place) -> bool {
        let member = &self.members[member];
        let column = member.pages().zip(member.values[at].column.as_ref());
        column.is_some_and(|(pages, column)| pages.table.family(&column.name).is_some())
    }

    pub(super) fn types(&self, places: &[Place]) -> Option<Vec<ValueType>> {
        places.iter().map(|(member, at)| self.members[*member].types[*at].clone()).collect()
    }

    /// How a member is reached once those in `joined` have been. `None` if it must wait for others.
    pub(super) fn link(&self, at: usize, joined: Set) -> Option<Link> {
        let member = &self.members[at];
        let (pairs, is_comparable) = match &member.optional {
            Some((pairs, _)) if pairs.iter().any(|(_, (other, _))| !joined.has(*other)) => {
                return None;
            }
            Some(on) => on.clone(),
            None => {
                let (mut pairs, mut is_comparable) = (Vec::new(), true);
                for (places, can_compare) in &self.classes {
                    let Some(other) = places.iter().find(|(other, _)| joined.has(*other)) else {
                        continue;
                    };
                    for (_, own) in places.iter().filter(|(member, _)| *member == at) {
                        pairs.push((*own, *other));
                        is_comparable &= can_compare;
                    }
                }
                (pairs, is_comparable)
            }
        };
        let (own, others): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let names: Vec<_> =
            own.iter().filter_map(|at| Some(&*member.values[*at].column.as_ref()?.name)).collect();
        let (is_unique, is_indexed) = match &member.source {
            Source::Stored(pages) => (
                pages.table.is_unique_by(&names),
                names.iter().any(|name| pages.table.finds_by(name)),
            ),
            Source::Grouped(grouped) => (
                grouped.grouping.keys.as_ref().is_some_and(|keys| keys.len() == 1),
                member.grouping_key(&own).is_some(),
            ),
        };
        let is_comparable = is_comparable && member.pages().is_some();
        let is_indexed = is_indexed && self.types(&others).is_some();
        (is_comparable || is_indexed).then_some(Link {
            own,
            others,
            is_comparable,
            is_unique,
            is_indexed,
        })
    }

    /// Whether some members are tied to the rest by no key, but only by a test of each pair of rows.
    pub(super) fn pairs_blindly(&self) -> bool {
        let mut tied = Set::of(0);
        for _ in &self.members {
            let classes =
                self.classes.iter().map(|(places, _)| places.iter().map(|at| at.0).collect());
            let outer = (0..).zip(&self.members).filter_map(|(at, member)| {
                let (pairs, _) = member.optional.as_ref()?;
                Some(pairs.iter().map(|(_, (other, _))| *other).chain([at]).collect())
            });
            tied = classes.chain(outer).fold(
                tied,
                |tied, own: Set| {
                    if own.meets(tied) { tied | own } else { tied }
                },
            );
        }
        let is_required =
            |test: &Test| test.conditions.iter().any(|(at, _)| self.required.has(*at));
        tied.len() < self.members.len() && self.tests.iter().any(is_required)
    }

    pub(super) fn profile(&mut self, member: usize, columns: &[usize]) -> Profile {
        let Some(pages) = self.members[member].pages() else { return Profile::default() };
        self.profiles
            .entry((member, columns.to_vec()))
            .or_insert_with(|| Profile::of(pages, columns))
            .clone()
    }
}
