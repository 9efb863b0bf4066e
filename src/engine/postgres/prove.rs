//! No statement runs until its plan shows that it is bounded beforehand or stopped on the way.

use super::bound::{Checks, Premises};
use super::draft::{Draft, Proof, Way};
use super::plan::Node;
use super::query::Query;
use super::read_bound::ReadBound;
use super::read_limit::{Counter, ReadLimit};
use super::reader::Reader;
use super::settings::hash_bytes;
use super::steering::Steering;
use crate::model::Result;

/// Each watched relation costs a call for every row, in every partition's scan.
const MOST_WATCHED: usize = 128;
/// A statement is stopped at a row and not at a byte, so a run may pass its budget by this share.
const TOLERANCE: f64 = 0.05;

impl Reader {
    /// What the run may yet read, once a statement has been planned.
    pub(super) fn room(&self) -> f64 {
        let account = &self.session.account;
        let most = account.options.max_read as f64 * (1.0 + TOLERANCE);
        (most - (account.bytes + self.planning_bytes()) as f64).max(0.0)
    }

    pub(super) fn read_bound<'a>(&'a self, plan: &'a Node, premises: Premises) -> ReadBound<'a> {
        let hash_bytes = hash_bytes(&self.session.account.options);
        let premises =
            Premises { hash_bytes, bitmap_bytes: self.session.server.work_bytes, ..premises };
        ReadBound::new(plan, &self.store, self.session.server.page_bytes, premises)
    }

    /// Tries the draft's ways from that of an `earlier` proof. `None` if none of them is safe.
    pub(super) async fn prove(
        &mut self,
        draft: &Draft<'_>,
        earlier: Option<Proof>,
    ) -> Result<Option<Proof>> {
        let mut proof = earlier.unwrap_or(Proof { way: 0, watched: [].into(), between_checks: 0 });
        proof.watched.extend(&draft.watched);
        while let Some(way) = draft.ways.get(proof.way) {
            if way.inside {
                self.learn_views_in(draft.texts.clone()).await?;
            }
            let (query, steering, limit) = self.written(draft, &proof);
            let Some(plan) = self.explain_query(query, steering).await? else {
                proof.way += 1;
                continue;
            };
            let bound = self.read_bound(&plan, draft.premises);
            if bound.of_plan().unstoppable() <= self.room() {
                return Ok(Some(Proof { between_checks: 0, ..proof }));
            }
            let watched = proof.watched.len();
            proof.watched.extend(bound.relations());
            if proof.watched.len() > watched {
                continue;
            }
            let checks = match limit {
                ReadLimit::Pages { .. } if watched <= MOST_WATCHED => Checks::AtConditions,
                ReadLimit::Rows(_) => Checks::AtRows,
                _ => Checks::Nowhere,
            };
            let premises = Premises { checks, trusts_lookups: way.is_thorough, ..draft.premises };
            let mut between_checks = self.between_checks(&plan, premises, draft, way);
            if between_checks.is_none() && way.is_thorough {
                self.count_entries(&plan, premises).await?;
                between_checks = self.between_checks(&plan, premises, draft, way);
            }
            match between_checks {
                Some(between_checks) => return Ok(Some(Proof { between_checks, ..proof })),
                None => proof.way += 1,
            }
        }
        Ok(None)
    }

    /// How far a plan may read past its limit, if that and all that no limit sees is safe.
    fn between_checks(
        &self,
        plan: &Node,
        premises: Premises,
        draft: &Draft<'_>,
        way: &Way,
    ) -> Option<u64> {
        let bound = self.read_bound(plan, premises).of_plan();
        // While there is a more thorough way, what is unchecked must fit even if it is read last.
        let before = if way.is_thorough {
            bound.between_checks.min(draft.bytes as f64)
        } else {
            draft.bytes as f64
        };
        (before + bound.unstoppable() <= self.room()).then_some(bound.between_checks as u64)
    }

    /// The statement as a proof has it.
    pub(super) fn written(&self, draft: &Draft<'_>, proof: &Proof) -> (Query, Steering, ReadLimit) {
        let (way, page_bytes) = (draft.ways[proof.way], self.session.server.page_bytes);
        // Chosen pages are read whether or not they have a row to check.
        let set_aside = draft.chosen.iter().map(|pages| match proof.watched.contains(&pages.oid) {
            true => pages.dead_bytes,
            false => pages.bytes,
        });
        let bytes = draft.bytes.min((self.room() as u64).saturating_sub(proof.between_checks));
        let allowance = bytes.saturating_sub(set_aside.sum()) / page_bytes;
        let counter = |oid: &i64| Counter { oid: *oid, so_far: self.session.meter.pages_of(*oid) };
        let distrust = Steering::DISTRUST_CHECKS.when(self.store.has_foreign());
        let mut steering = way.steering | distrust;
        let limit = match proof.watched.len() {
            0 => ReadLimit::None,
            many if draft.counts_rows
                && (many > MOST_WATCHED / 2 || !self.session.server.counts_reads) =>
            {
                steering = Steering::SEEK | Steering::NO_BITMAPS | distrust;
                ReadLimit::Rows(allowance.saturating_sub(many as u64).max(1))
            }
            _ if !self.session.server.counts_reads => ReadLimit::None,
            _ => ReadLimit::Pages {
                watched: proof.watched.iter().take(MOST_WATCHED).map(counter).collect(),
                allowance,
                before_a_policy: draft.before_a_policy,
                inside: way.inside.then(|| self.store.views.clone()),
            },
        };
        ((draft.write)(&limit), steering, limit)
    }
}
