//! Counting the rows on which a query's filters and a request's differ.

use super::canonical::Speller;
use super::evidence::{Evidence, Fate, NearMiss};
use super::range_difference::differences;
use crate::analysis::audit::pool::Pool;
use crate::analysis::audit::query::*;
use crate::analysis::findings::{is_none, is_seen};
use crate::count::follow_up::{Counter, Counts, Ticket};
use crate::count::survey::Run;
use crate::model::{InferredMatch, Result, words};

/// With this many shared hits and no disagreement, two predicates differ on under a tenth of their
/// rows, with 95% confidence.
const FEWEST_SHARED_HITS: u64 = 30;

/// Each pair adds to a survey, and a query with more strays than this is simply another query.
const MOST_PAIRS: usize = 32;

/// The filters that one comparison judges. The alias is that of the groups' own table, if any.
pub(super) enum Reach {
    All,
    /// Those on the groups, and on that table.
    Entities(Option<String>),
    /// The others.
    Rows(Option<String>),
}

impl Reach {
    fn takes(&self, filter: &Filter) -> bool {
        let is_on_entities = |root: &Option<String>| {
            filter.stage != Stage::Row || root.as_ref().is_some_and(|root| filter.is_local_to(root))
        };
        match self {
            Self::All => true,
            Self::Entities(root) => is_on_entities(root),
            Self::Rows(root) => !is_on_entities(root),
        }
    }
}

/// Some requested filters and some filters that may keep the same rows.
struct Pair {
    all_requested: Vec<usize>,
    filters: Vec<String>,
    shared: Ticket,
    differing: [Ticket; 2],
    /// For a near miss, the same among the rows that the other filters keep.
    in_answer: Option<[Ticket; 2]>,
}

/// One survey's worth of questions about one block.
pub(super) struct Comparison {
    block: usize,
    counter: Counter,
    pairs: Vec<Pair>,
    dropped: Vec<(usize, Ticket)>,
    injected: Vec<(String, Ticket)>,
}

impl Comparison {
    pub(super) fn plan(
        evidence: &Evidence,
        block: (usize, &Block),
        pool: &Pool,
        reach: &Reach,
    ) -> Self {
        let (at, block) = block;
        let on_rows_only = matches!(reach, Reach::Rows(_));
        let all = block.filters.iter().filter(|f| f.stage == Stage::Row || !on_rows_only);
        let all: Vec<_> = all.filter(|filter| filter.first_of_each.is_none()).collect();
        let except =
            |one: &Filter| all.iter().copied().filter(|f| f.text != one.text).collect::<Vec<_>>();
        let mut strays: Vec<_> = all.iter().copied().filter(|f| f.injected).collect();
        strays.retain(|filter| reach.takes(filter));
        let mut all_requested: Vec<_> =
            evidence.open(at).filter(|(_, requested)| reach.takes(requested)).collect();

        let (pairs, dropped, injected) = Default::default();
        let mut plan =
            Self { block: at, counter: Counter::on(pool.relation()), pairs, dropped, injected };
        let shape = |filter: &Filter| Speller(block).shape(&filter.expr);
        all_requested.retain(|&(position, requested)| {
            let Some(near) = strays.iter().position(|stray| shape(stray) == shape(requested))
            else {
                return true;
            };
            let filter = strays.remove(near);
            let instead = [except(filter), vec![requested]].concat();
            let in_answer =
                Some([plan.apart(pool, &all, &instead), plan.apart(pool, &instead, &all)]);
            let differing =
                [plan.only_in(pool, filter, requested), plan.only_in(pool, requested, filter)];
            let (all_requested, filters) = (vec![position], vec![filter.text.clone()]);
            let shared = plan.counter.want(&[]);
            plan.pairs.push(Pair { all_requested, filters, shared, differing, in_answer });
            false
        });
        for &(position, requested) in &all_requested {
            let stricter = [all.clone(), vec![requested]].concat();
            let failing = plan.apart(pool, &all, &stricter);
            plan.dropped.push((position, failing));
        }
        for stray in &strays {
            let removed = plan.apart(pool, &except(stray), &all);
            plan.injected.push((stray.text.clone(), removed));
        }

        let mut candidates: Vec<Vec<&Filter>> = strays.iter().map(|stray| vec![*stray]).collect();
        candidates.extend((strays.len() > 1).then(|| strays.clone()));
        let mut asked: Vec<_> = all_requested.iter().map(|requested| vec![*requested]).collect();
        asked.extend((all_requested.len() > 1).then(|| all_requested.clone()));
        for some in &asked {
            let mut candidates = candidates.clone();
            // A subquery may stand for a join, or for filters that were asked for as well.
            if some.iter().any(|(_, requested)| !requested.is_simple()) {
                let root = pool.source().map(|source| source.alias.as_str()).unwrap_or_default();
                let joined: Vec<_> = all.iter().copied().filter(|f| !f.is_local_to(root)).collect();
                let on_rows: Vec<_> =
                    joined.iter().copied().filter(|f| f.stage == Stage::Row).collect();
                candidates.extend((on_rows.len() < joined.len()).then_some(on_rows));
                candidates.push(joined);
            }
            candidates.iter().for_each(|filters| plan.pair(pool, some, filters));
        }
        plan
    }

    /// The entities that pass the filters of `has`, and not all those of `lacks`.
    fn apart(&mut self, pool: &Pool, has: &[&Filter], lacks: &[&Filter]) -> Ticket {
        let failed = pool.conditions(lacks);
        if pool.is_small() && failed.iter().any(|sql| sql.contains("SELECT")) {
            return self.counter.want_difference(&pool.conditions(has), &failed);
        }
        self.counter.want(&pool.difference(has, lacks))
    }

    fn only_in(&mut self, pool: &Pool, kept: &Filter, other: &Filter) -> Ticket {
        match differences(pool, kept, other) {
            Some(conditions) => self.counter.want(&conditions),
            None => self.apart(pool, &[kept], &[other]),
        }
    }

    fn pair(&mut self, pool: &Pool, all_requested: &[(usize, &Filter)], filters: &[&Filter]) {
        let (positions, asked): (Vec<_>, Vec<_>) = all_requested.iter().copied().unzip();
        if self.pairs.len() >= MOST_PAIRS || pool.conditions(filters).is_empty() {
            return;
        }
        let shared =
            self.counter.want(&[pool.conditions(&asked), pool.conditions(filters)].concat());
        let differing = [self.apart(pool, filters, &asked), self.apart(pool, &asked, filters)];
        let filters = filters.iter().map(|filter| filter.text.clone()).collect();
        self.pairs.push(Pair {
            all_requested: positions,
            filters,
            shared,
            differing,
            in_answer: None,
        });
    }

    pub(super) async fn count(
        self,
        run: &mut Run<'_>,
        share: f64,
        evidence: &mut Evidence,
    ) -> Result<()> {
        if self.pairs.is_empty() && self.dropped.is_empty() && self.injected.is_empty() {
            return Ok(());
        }
        let counts = self.counter.count(run, share).await?;
        for (position, ticket) in &self.dropped {
            if let Some((_, Fate::Missing(rows @ None))) = evidence.all_requested.get_mut(*position)
            {
                *rows = counts.get(*ticket);
            }
        }
        let removed = self.injected.iter();
        let removed = removed
            .filter_map(|(text, rows)| Some(((self.block, text.clone()), counts.get(*rows)?)));
        evidence.removed.extend(removed);
        self.pairs.iter().for_each(|pair| pair.settle(self.block, &counts, evidence));
        Ok(())
    }
}

impl Pair {
    fn settle(&self, block: usize, counts: &Counts, evidence: &mut Evidence) {
        let in_pool = self.differing.map(|ticket| counts.get(ticket));
        let all_requested = evidence.all_requested.iter_mut().enumerate();
        let mut all_requested: Vec<_> =
            all_requested.filter(|(at, _)| self.all_requested.contains(at)).map(|w| w.1).collect();
        if let (Some(in_answer), [(_, fate)]) = (self.in_answer, &mut all_requested[..]) {
            let filter = (block, self.filters.concat());
            if in_pool.iter().all(|rows| rows.is_some_and(is_none)) {
                evidence.excused.push(filter.clone());
            }
            let in_answer = in_answer.map(|ticket| counts.get(ticket));
            *fate = Fate::Near(Box::new(NearMiss { filter, in_pool, in_answer }));
            return;
        }
        let is_open = all_requested.iter().any(|(_, fate)| matches!(fate, Fate::Missing(_)));
        let Some(basis) = self.agreement(counts).filter(|_| is_open) else { return };
        let asked: Vec<_> =
            all_requested.iter().map(|(requested, _)| requested.text.clone()).collect();
        all_requested.iter_mut().for_each(|(_, fate)| *fate = Fate::Matched);
        evidence.excused.extend(self.filters.iter().map(|text| (block, text.clone())));
        let found =
            if self.filters.is_empty() { "the joins".into() } else { self.filters.join(" AND ") };
        evidence.matches.push(InferredMatch { asked: asked.join(" AND "), found, basis });
    }

    /// Why the data shows the two sides to be one, if it does.
    fn agreement(&self, counts: &Counts) -> Option<String> {
        let (shared, [a, b]) = (counts.get(self.shared)?, self.differing.map(|t| counts.get(t)));
        let (a, b, hits) = (a?, b?, counts.hits(self.shared));
        if is_none(a) && is_none(b) {
            let rows = words::rows(shared);
            return Some(format!("An exact pass found that both keep the same {rows}."));
        }
        let agree = hits >= FEWEST_SHARED_HITS
            && !is_seen(a)
            && !is_seen(b)
            && self.differing.iter().all(|one| counts.hits(*one) == 0);
        agree.then(|| format!("In a sample both kept the same {}.", words::plural(hits, "row")))
    }
}
