//! The columns by which a probe's statement also groups its rows, for its facets.

use tokio_postgres::Row;

use super::read_limit::ReadLimit;
use crate::engine::probe::{Datum, Group, Probe, Sighting, Sightings};
use crate::model::set::Set;

/// What each row carries to the grouping.
pub(super) fn carried(probe: &Probe<'_>, limit: &ReadLimit) -> Vec<String> {
    let named = probe.facets().map(|facet| (limit.inside(&facet.sql), facet.position));
    named.map(|(sql, position)| format!("{sql} AS headcount_facet_{position}")).collect()
}

/// Each value as JSON, which any type has and no collation merges. It is NULL on the rows whose
/// value is not wanted, so that those stay in few groups. `meets` tests a row's packed truths.
pub(super) fn keys(probe: &Probe<'_>, meets: impl Fn(Set) -> String) -> Vec<String> {
    let tests = probe.facets().map(|facet| (meets(facet.among), facet.position));
    tests
        .map(|(test, at)| format!("CASE WHEN {test} THEN to_json(headcount_facet_{at})::text END"))
        .collect()
}

/// Reads those keys, which start at the column `first` of a group's row.
pub(super) fn decode(
    (row, first): (&Row, usize),
    probe: &Probe<'_>,
    group: &Group,
    sightings: &mut Sightings,
) -> Result<(), tokio_postgres::Error> {
    let Group { meets, unit, rows, .. } = *group;
    for (column, facet) in (first..).zip(probe.facets()) {
        if rows > 0 && meets.includes(facet.among) {
            let value = row.try_get::<_, Option<&str>>(column)?.map_or(Datum::Null, Datum::parse);
            sightings.add(Sighting { facet: facet.position as u8, value, meets, unit }, rows);
        }
    }
    Ok(())
}
