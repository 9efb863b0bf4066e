//! `null-loss`: GROUP BY puts the NULLs together, and `=` can't match their group with anything.

use sqlparser::ast::Expr;

use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::CostModel;
use crate::analysis::audit::query::*;
use crate::analysis::findings::is_seen;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let on = block.sources.iter().filter_map(Source::outer_conditions).flatten();
    block.links.iter().chain(on).filter_map(|link| of(block, link, costs)).collect()
}

fn of(block: &Block, link: &Expr, costs: CostModel) -> Option<Suspicion> {
    let (a, b) = *equated(link).first()?;
    let [first, second] = [Side::of(block, a)?, Side::of(block, b)?];
    let [groups, other] = if first.is_key { [first, second] } else { [second, first] };
    // Rows are also joined to the totals of their own groups. Other rows have no group to miss.
    let origins = [a, b].map(|side| block.origin(side).map(|(table, own)| (&table.sql, &own.name)));
    let is_own_group = origins[0].is_some() && origins[0] == origins[1];
    if !groups.is_key || !(other.is_key || is_own_group) {
        return None;
    }
    // A row that refers to nothing belongs to no one's total, and an outer join keeps it anyway.
    let refers = block.origin(a).is_some_and(|(table, own)| table.parent_of(own).is_some());
    let has_totals = groups.rows.aggregates().any(|one| one.feels_repeats());
    let is_meant = !other.is_key && (groups.source.is_outer() || refers || !has_totals);
    let level = if is_meant { Level::Note } else { Level::Warning };
    Some(unmet(link, [groups, other], level, costs))
}

/// A subquery totals, for each of the query's groups, the rows that have its key.
pub(super) fn in_a_subquery(block: &Block, around: &[&Block], costs: CostModel) -> Vec<Suspicion> {
    let ties = block.outer_equalities().filter(|_| !block.measures.is_empty()).unwrap_or_default();
    let each = ties.into_iter().zip(&block.correlations).filter_map(|((own, key), link)| {
        let outer = around.iter().find(|one| one.group_keys().contains(key))?;
        let sides = [Side::of_groups(outer, key)?, Side::of_groups(block, own)?];
        Some(unmet(link, sides, Level::Warning, costs))
    });
    each.collect()
}

fn unmet(link: &Expr, [groups, other]: [Side; 2], level: Level, costs: CostModel) -> Suspicion {
    let (test, title) = (quoted(&print(link)), groups.source.title().to_owned());
    let wording = move |rows: Figure, further: &[Option<Figure>]| {
        further.first()?.filter(|theirs| is_seen(*theirs))?;
        Some(Finding::new(
            FindingCode::NullLoss,
            level,
            format!(
                "Both sides of {test} have a NULL, which equals nothing, so the group of {} in \
                 {title} finds no match.",
                words::rows(rows)
            ),
            "Join with IS NOT DISTINCT FROM, or give NULL a name with coalesce() before grouping. \
             If those rows should go, say IS NOT NULL.",
        ))
    };
    let suspicion =
        Suspicion::weighing(groups.nulls(costs), vec![other.nulls(costs)], wording).routine();
    let needs = [&groups, &other].into_iter().filter_map(Side::kept_null_group).collect();
    Suspicion { needs, ..suspicion }.about(&groups.source.alias).at(print(link))
}

/// The rows from which one side of an equality comes, before they are grouped.
struct Side<'a> {
    source: &'a Source,
    rows: Block,
    value: Expr,
    is_key: bool,
}

impl<'a> Side<'a> {
    fn of(block: &'a Block, side: &Expr) -> Option<Self> {
        let (source, _) = block.column(side).filter(|(source, _)| source.needs.is_empty())?;
        let is_it = |column: &Expr| column == side;
        let mut filters = block.filters_on(&source.alias);
        let (rows, value, is_key) = match block.definitions(side)[..] {
            // A filter that drops the NULL group would do so whatever the join did.
            _ if filters.any(|filter| rejects_null(&filter.expr, &is_it)) => return None,
            [(inner, key)] if inner.group_keys().contains(key) => {
                let is_uncut = inner.limit.is_none() && inner.result().is_some();
                // DISTINCT only lists values, and has no totals to lose.
                (is_uncut.then(|| inner.clone())?, key.clone(), !inner.measures.is_empty())
            }
            _ => (block.part(&only(&source.alias)), side.clone(), false),
        };
        rows.may_be_null(&value).then_some(Self { source, rows, value, is_key })
    }

    fn of_groups(block: &'a Block, key: &Expr) -> Option<Self> {
        let (source, _) = block.column(key).filter(|(source, _)| source.needs.is_empty())?;
        let side = Self { source, rows: block.clone(), value: key.clone(), is_key: true };
        (block.may_be_null(key) && block.limit.is_none()).then_some(side)
    }

    /// The NULL group, where a HAVING may have dropped it before the join could.
    fn kept_null_group(&self) -> Option<Rows> {
        let is_open = self.rows.group_keys().contains(&self.value)
            && self.rows.group_filters().next().is_some();
        let groups = self.rows.result().filter(|_| is_open)?;
        let test = print(&is_null_test(&self.value));
        Some(Rows::selected(&format!("{test} AS is_null {groups}"), "is_null"))
    }

    fn nulls(&self, costs: CostModel) -> Rows {
        Rows::within(&self.rows, &[is_null_test(&self.value)], costs)
    }
}
