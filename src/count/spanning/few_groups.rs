//! Groups that can't be looked up by key, as a sample of the rows behind them shows them.

use std::collections::HashSet;

use super::join::{Join, Member, Place};
use super::lookups::{Demand, Lookup, truth, truths};
use super::reader::{Halt, Outcome, Reader, hash, hash_text, mix};
use super::swarm::{Particle, Swarm};
use crate::count::estimate::{Distinct, SeenGroup};
use crate::engine::probe::{Scalar, ValueType};
use crate::model::set::Set;
use crate::sql::graph::{Summary, Term};

/// Conditions on counts and sums are tried on this many groups at most. More would be small ones,
/// whose sums a sample doesn't show.
const MOST_JUDGED: usize = 2000;

impl Member {
    /// `None` if a key can't be read with the rows.
    pub(super) async fn distinct(
        &mut self,
        reader: &mut Reader<'_>,
        behind: &Join,
        swarm: &Swarm,
        required: Set,
    ) -> Outcome<Option<Distinct>> {
        let flags = self.flags.clone();
        let grouping = &self.grouped()?.grouping;
        let (partition, rest) = behind.values.split_at(grouping.partition.len());
        let (keys, summaries) = rest.split_at(grouping.keys.as_ref().map_or(0, Vec::len));
        let keys = if grouping.keys.is_some() { keys } else { partition };
        let Some(keys) = keys.iter().copied().collect::<Option<Vec<_>>>() else { return Ok(None) };

        let mut members: Vec<_> =
            swarm.particles.iter().map(|one| (behind.group_of(one, &keys), one)).collect();
        members.sort_by_key(|(key, _)| *key);
        let groups: Vec<Vec<&Particle>> = members
            .chunk_by(|a, b| a.0 == b.0)
            .map(|same| same.iter().map(|(_, one)| *one).collect())
            .collect();
        let mut distinct = Distinct {
            groups: groups.iter().map(|rows| seen(rows)).collect(),
            behind: swarm.weighted(|_| 0.0),
            required,
            ..Distinct::default()
        };
        if grouping.keys.is_none() {
            let each = flags
                .iter()
                .filter_map(|(position, term)| Some((*position, grouping.most_kept(term)?)));
            return Ok(Some(Distinct { most_kept: Some(each.collect()), ..distinct }));
        }

        let of_summaries = |(position, term): &(usize, Term)| {
            Some((*position, grouping.of_summaries(term).filter(|term| term.reads == 0)?))
        };
        let judged: Vec<_> = flags
            .iter()
            .filter(|(position, _)| !swarm.tested.has(*position))
            .filter_map(of_summaries)
            .collect();
        if judged.is_empty() || groups.len() > MOST_JUDGED || summaries.contains(&None) {
            return Ok(Some(distinct));
        }
        let item = |demand: &Demand| {
            let each = grouping.summaries.iter().zip(summaries);
            let values = each.map(|(summary, place)| {
                behind.summarise(summary, *place, &groups[demand.particle])
            });
            values
                .map(|value| value.map_or(Scalar::Null, |value| Scalar::Real(value.to_bits())))
                .chain([Scalar::Null])
                .collect()
        };
        let demand = |at: usize| Demand::single(at as u64, at, 1.0);
        let demands: Vec<_> = (0..groups.len()).map(demand).collect();
        let mut lookup = Lookup::new(
            judged.iter().map(|(_, term)| truth(term)).collect(),
            "",
            vec![ValueType::Number; summaries.len() + 1],
        );
        // It reads no table, so any bytes will do.
        match lookup.draw(reader, &demands, &item, reader.spent() + reader.allowance).await {
            Ok(lucks) if lucks.iter().all(|luck| luck.is_drawn) => {}
            Ok(_) | Err(Halt::Declined) => return Ok(Some(distinct)),
            Err(fatal) => return Err(fatal),
        }
        for (at, group) in (0..).zip(&mut distinct.groups) {
            let row = lookup.rows(at).and_then(<[_]>::first);
            group.meets = group.meets | row.map(|row| truths(&judged, row).0).unwrap_or_default();
        }
        Ok(Some(Distinct {
            judged: judged.iter().map(|(position, _)| *position).collect(),
            ..distinct
        }))
    }
}

impl Join {
    /// Where the engine may take two spellings for one value, so does this.
    fn group_of(&self, particle: &Particle, keys: &[Place]) -> u64 {
        let own = |place: &Place| match self.value(particle, *place) {
            Scalar::Text(text) if !self.is_comparable(*place) => match text.parse::<f64>() {
                Ok(number) if text.contains('.') && number.fract() == 0.0 => {
                    hash([&Scalar::Integer(number as i64)])
                }
                Ok(number) if text.contains('.') => number.to_bits(),
                _ => hash_text(&text.trim_end().to_lowercase()),
            },
            value => hash([value]),
        };
        keys.iter().fold(0, |all, place| mix(all ^ own(place)))
    }

    fn summarise(
        &self,
        summary: &Summary,
        place: Option<Place>,
        rows: &[&Particle],
    ) -> Option<f64> {
        let each =
            || rows.iter().filter_map(|one| Some((one.point.weight, self.number(one, place)?)));
        let sum = each().map(|(weight, value)| weight * value).reduce(|a, b| a + b)?;
        let value = match summary {
            Summary::Sum(_) => sum,
            Summary::Mean(_) => sum / each().map(|(weight, _)| weight).sum::<f64>(),
        };
        value.is_finite().then_some(value)
    }
}

/// Rows that share any random unit were found together, so the stage with the fewest counts.
fn seen(rows: &[&Particle]) -> SeenGroup {
    /// Only whether a group was seen once, twice or more matters.
    const ENOUGH: usize = 3;
    let stages = rows.iter().map(|one| one.point.draws.units().len()).min().unwrap_or(0);
    let sightings = (0..stages).map(|stage| {
        let mut units = HashSet::new();
        let each = rows.iter().map(|one| one.point.draws.units()[stage]);
        each.filter(|unit| units.insert(*unit)).take(ENOUGH).count()
    });
    let weight = rows.iter().map(|one| one.point.weight).sum::<f64>() / rows.len() as f64;
    SeenGroup { meets: rows[0].point.meets, sightings: sightings.min(), rows: rows.len(), weight }
}
