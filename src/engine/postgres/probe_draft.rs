//! The ways to keep one of a probe's statements within its bytes.

use std::collections::BTreeSet;

use super::batch::Batch;
use super::bound::Premises;
use super::draft::{Chosen, Draft, Proof, Way};
use super::query::{Query, query};
use super::read_limit::ReadLimit;
use super::reader::Reader;
use super::steering::Steering;
use super::table::Table;
use crate::engine::probe::{Probe, Reach};
use crate::model::Result;

/// Writes a batch's SQL under a limit.
pub(super) type Write<'a> = &'a (dyn Fn(&Batch, &ReadLimit) -> String + Sync);

impl Reader {
    /// The statement for a batch that may read `bytes`. `None` if none is sure to keep to them.
    pub(super) async fn safe_statement(
        &mut self,
        table: &Table,
        probe: &Probe<'_>,
        batch: &Batch,
        bytes: Option<u64>,
        write: Write<'_>,
    ) -> Result<Option<(Query, Steering, ReadLimit)>> {
        let write = |limit: &ReadLimit| batch.bind(query(write(batch, limit)));
        let draft = match self.draft(table, probe, batch, bytes, &write) {
            Ok(draft) => draft,
            Err(limit) => return Ok(Some((write(&limit), table.steering(probe), limit))),
        };
        let kind =
            format!("{}{}{}", draft.texts.concat(), batch.spans.is_empty(), draft.counts_rows);
        let earlier = self.proofs.get(&kind).cloned();
        let Some(proof) = self.prove(&draft, earlier).await? else { return Ok(None) };
        let written = self.written(&draft, &proof);
        self.proofs.insert(kind, proof);
        Ok(Some(written))
    }

    /// The first statement of a probe, as it is before it has been planned.
    pub(super) fn first_statement(
        &self,
        table: &Table,
        probe: &Probe<'_>,
        write: Write<'_>,
    ) -> Option<String> {
        let batch = table.batches(probe).into_iter().next()?;
        let write = |limit: &ReadLimit| query(write(&batch, limit));
        let query = match self.draft(table, probe, &batch, probe.bytes, &write) {
            Ok(draft) => {
                self.written(
                    &draft,
                    &Proof { way: 0, watched: draft.watched.clone(), between_checks: 0 },
                )
                .0
            }
            Err(limit) => write(&limit),
        };
        Some(query.sql().to_owned())
    }

    /// A draft, or else the limit of a statement whose plan need not be seen.
    fn draft<'a>(
        &self,
        table: &Table,
        probe: &Probe<'_>,
        batch: &Batch,
        bytes: Option<u64>,
        write: &'a (dyn Fn(&ReadLimit) -> Query + Sync),
    ) -> Result<Draft<'a>, ReadLimit> {
        let (bytes, forecast) = (bytes.ok_or(ReadLimit::None)?, probe.forecast);
        // A subquery or a policy is watched whatever it was priced at, since the price may be wrong.
        let is_costly = forecast.has_subquery(probe.tested)
            || table.has_policy()
            || !(forecast.base + forecast.overhead(probe.tested)).is_nothing();
        let fits =
            forecast.scan_bytes.is_some_and(|scan| scan <= bytes && scan as f64 <= self.room());
        // A listing has no winners, and nothing has priced its values.
        let lists_long_values = probe.lottery.is_some_and(|lottery| lottery.n == 0)
            && table.leaves.iter().any(|leaf| leaf.toast_bytes > 0);
        let given = probe.expressions.conjunction(probe.reach.given());
        let mut watched: BTreeSet<_> = match (&probe.reach, table.unsized_row_bytes) {
            (Reach::Whole, Some(row_bytes)) => {
                return Err(ReadLimit::Rows((bytes / row_bytes).max(1)));
            }
            (Reach::Through(_), _) => {
                self.store.routes.get(&given).into_iter().flatten().copied().collect()
            }
            (Reach::Whole, _) if is_costly || !fits => {
                table.leaves.iter().map(|leaf| leaf.oid).collect()
            }
            _ if !is_costly && !lists_long_values && !table.is_narrowed() => {
                return Err(ReadLimit::None);
            }
            _ => BTreeSet::new(),
        };
        watched.extend(self.store.beyond.iter().filter(|_| is_costly));

        let is_through = matches!(probe.reach, Reach::Through(_));
        let before_a_policy =
            table.has_policy() || forecast.of(probe.tested).any(|outlook| outlook.row_security);
        let steering = table.steering(probe);
        let in_order = steering | Steering::IN_ORDER.when(!before_a_policy);
        let scans = Steering::NO_INDEX_SCANS
            | Steering::NO_NESTED_LOOPS
            | Steering::IN_ORDER.when(!before_a_policy);
        let row_by_row =
            Steering::SEEK | Steering::NO_BITMAPS | Steering::IN_ORDER.when(!before_a_policy);
        let way = |steering, inside, is_thorough| Way { steering, inside, is_thorough };
        let ways = match (is_through, table.is_narrowed()) {
            // Nothing says how many entries a view's bitmap would take, until they are counted.
            (true, true) => vec![way(row_by_row, true, true), way(in_order, true, true)],
            (true, false) => vec![
                way(steering, false, false),
                way(in_order, true, true),
                way(row_by_row, true, true),
            ],
            (false, _) => vec![
                way(steering, false, false),
                way(steering, true, false),
                way(in_order, true, true),
                way(scans, true, true),
            ],
        };

        let parts = table.pages.iter().flat_map(|pages| &pages.parts).enumerate();
        let chosen = parts.filter(|(at, _)| batch.parts.contains(at)).map(|(at, part)| {
            let (oid, bytes) = (part.oid, batch.bytes_in(|part| part == at));
            let leaf = table.leaves.iter().find(|leaf| leaf.oid == oid);
            let dead = leaf.map_or(0.0, |leaf| leaf.dead_share(self.session.server.page_bytes));
            Chosen { oid, bytes, dead_bytes: (bytes as f64 * dead) as u64 }
        });
        let is_direct = is_through && !table.is_narrowed();
        let tested = probe.expressions.conjunction(probe.tested);
        Ok(Draft {
            write,
            ways,
            watched,
            bytes,
            chosen: chosen.collect(),
            texts: vec![format!("FROM {}", table.from), given, tested],
            before_a_policy: before_a_policy || !forecast.unplanned.is_nothing(),
            counts_rows: is_through && !is_costly,
            premises: Premises {
                spans: (batch.spans.len(), batch.bytes),
                rows_found: if is_direct { probe.rows_reached } else { (0, None) },
                prices_elsewhere: true,
                ..Premises::default()
            },
        })
    }
}
