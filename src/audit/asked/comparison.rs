//! Counting the rows on which a query's filters and a request's differ.

use sqlparser::ast::{BinaryOperator, Expr};

use super::Wish;
use super::canonical::{Speller, atoms, negation, oriented};
use crate::audit::counter::{Counter, Counts, Ticket};
use crate::audit::pool::Pool;
use crate::audit::query::*;
use crate::findings::{is_none, is_seen};
use crate::survey::Run;
use crate::{Figure, InferredMatch, Result, words};

/// With this many shared hits and no disagreement, two predicates differ on under a tenth of their
/// rows, with 95% confidence.
const FEWEST_SHARED_HITS: u64 = 30;

/// Each pair adds to a survey, and a query with more strays than this is simply another query.
const MOST_PAIRS: usize = 32;

/// What the comparisons have shown so far.
pub(super) struct Evidence {
    /// The wishes that the query doesn't hold in so many words, and what became of each.
    pub(super) wishes: Vec<(Wish, Fate)>,
    /// The filters that turned out to be asked for, by block and text.
    pub(super) excused: Vec<(usize, String)>,
    /// The rows that each stray filter removes.
    pub(super) removed: Vec<((usize, String), Figure)>,
    pub(super) matches: Vec<InferredMatch>,
}

pub(super) enum Fate {
    /// The rows of the answer that fail it, if they could be counted.
    Missing(Option<Figure>),
    Near(Box<NearMiss>),
    Matched,
}

/// A filter that differs from a wish only in a literal or a bound. Each pair of figures is the rows
/// that only the query's keeps, and those that only the request's does.
pub(super) struct NearMiss {
    pub(super) filter: (usize, String),
    pub(super) in_pool: [Option<Figure>; 2],
    pub(super) in_answer: [Option<Figure>; 2],
}

impl Evidence {
    pub(super) fn new(missed: Vec<Wish>) -> Self {
        let wishes = missed.into_iter().map(|wish| (wish, Fate::Missing(None))).collect();
        Self { wishes, excused: Vec::new(), removed: Vec::new(), matches: Vec::new() }
    }

    /// The wishes that are still unmatched, by position, as a block reads them.
    fn open(&self, block: usize) -> impl Iterator<Item = (usize, &Filter)> {
        let open =
            self.wishes.iter().enumerate().filter(|(_, one)| matches!(one.1, Fate::Missing(_)));
        open.filter_map(move |(position, (wish, _))| {
            Some((position, &wish.readings.iter().find(|(at, _)| *at == block)?.1))
        })
    }

    pub(super) fn open_expressions(&self, block: usize) -> Vec<Expr> {
        self.open(block).map(|(_, filter)| filter.expr.clone()).collect()
    }

    pub(super) fn matched_a_subquery(&self) -> bool {
        let matched = self.wishes.iter().filter(|(_, fate)| matches!(fate, Fate::Matched));
        matched.flat_map(|(wish, _)| &wish.readings).any(|(_, filter)| !filter.is_simple())
    }
}

/// Some wishes and some filters that may keep the same rows.
struct Pair {
    wishes: Vec<usize>,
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
        stages: &[Stage],
    ) -> Self {
        let (at, block) = block;
        let on_rows_only = stages == [Stage::Row];
        let all = block.filters.iter().filter(|f| f.stage == Stage::Row || !on_rows_only);
        let all: Vec<_> = all.filter(|filter| filter.first_of_each.is_none()).collect();
        let except =
            |one: &Filter| all.iter().copied().filter(|f| f.text != one.text).collect::<Vec<_>>();
        let mut strays: Vec<_> = all.iter().copied().filter(|f| f.injected).collect();
        strays.retain(|filter| stages.contains(&filter.stage));
        // A subquery may say of an entity what HAVING says of its group.
        let belongs =
            |wish: &Filter| stages.contains(&wish.stage) || (!on_rows_only && !wish.is_simple());
        let mut wishes: Vec<_> = evidence.open(at).filter(|(_, wish)| belongs(wish)).collect();

        let (pairs, dropped, injected) = Default::default();
        let mut plan =
            Self { block: at, counter: Counter::on(pool.relation()), pairs, dropped, injected };
        let shape = |filter: &Filter| Speller(block).shape(&filter.expr);
        wishes.retain(|&(position, wish)| {
            let Some(near) = strays.iter().position(|stray| shape(stray) == shape(wish)) else {
                return true;
            };
            let filter = strays.remove(near);
            let instead = [except(filter), vec![wish]].concat();
            let in_answer = [pool.difference(&all, &instead), pool.difference(&instead, &all)];
            let in_answer = Some(in_answer.map(|conditions| plan.counter.want(&conditions)));
            let differing = [only_in(pool, filter, wish), only_in(pool, wish, filter)];
            let differing = differing.map(|conditions| plan.counter.want(&conditions));
            let (wishes, filters) = (vec![position], vec![filter.text.clone()]);
            let shared = plan.counter.want(&[]);
            plan.pairs.push(Pair { wishes, filters, shared, differing, in_answer });
            false
        });
        for &(position, wish) in &wishes {
            let stricter = [all.clone(), vec![wish]].concat();
            plan.dropped.push((position, plan.counter.want(&pool.difference(&all, &stricter))));
        }
        for stray in &strays {
            let removed = plan.counter.want(&pool.difference(&except(stray), &all));
            plan.injected.push((stray.text.clone(), removed));
        }

        let mut candidates: Vec<Vec<&Filter>> = strays.iter().map(|stray| vec![*stray]).collect();
        candidates.extend((strays.len() > 1).then(|| strays.clone()));
        let mut asked: Vec<_> = wishes.iter().map(|wish| vec![*wish]).collect();
        asked.extend((wishes.len() > 1).then(|| wishes.clone()));
        for some in &asked {
            let mut candidates = candidates.clone();
            // A subquery may stand for a join, or for filters that were asked for as well.
            if some.iter().any(|(_, wish)| !wish.is_simple()) {
                let root = pool.source().map(|source| source.alias.as_str()).unwrap_or_default();
                candidates.push(all.iter().copied().filter(|f| !f.is_local_to(root)).collect());
            }
            candidates.iter().for_each(|filters| plan.pair(pool, some, filters));
        }
        plan
    }

    fn pair(&mut self, pool: &Pool, wishes: &[(usize, &Filter)], filters: &[&Filter]) {
        let (positions, asked): (Vec<_>, Vec<_>) = wishes.iter().copied().unzip();
        if self.pairs.len() >= MOST_PAIRS || pool.conditions(filters).is_empty() {
            return;
        }
        let shared =
            self.counter.want(&[pool.conditions(&asked), pool.conditions(filters)].concat());
        let differing = [pool.difference(filters, &asked), pool.difference(&asked, filters)];
        let differing = differing.map(|conditions| self.counter.want(&conditions));
        let filters = filters.iter().map(|filter| filter.text.clone()).collect();
        self.pairs.push(Pair { wishes: positions, filters, shared, differing, in_answer: None });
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
            if let Some((_, Fate::Missing(rows @ None))) = evidence.wishes.get_mut(*position) {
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
        let wishes = evidence.wishes.iter_mut().enumerate();
        let mut wishes: Vec<_> =
            wishes.filter(|(at, _)| self.wishes.contains(at)).map(|w| w.1).collect();
        if let (Some(in_answer), [(_, fate)]) = (self.in_answer, &mut wishes[..]) {
            let filter = (block, self.filters.concat());
            if in_pool.iter().all(|rows| rows.is_some_and(is_none)) {
                evidence.excused.push(filter.clone());
            }
            let in_answer = in_answer.map(|ticket| counts.get(ticket));
            *fate = Fate::Near(Box::new(NearMiss { filter, in_pool, in_answer }));
            return;
        }
        let is_open = wishes.iter().any(|(_, fate)| matches!(fate, Fate::Missing(_)));
        let Some(basis) = self.agreement(counts).filter(|_| is_open) else { return };
        let asked: Vec<_> = wishes.iter().map(|(wish, _)| wish.text.clone()).collect();
        wishes.iter_mut().for_each(|(_, fate)| *fate = Fate::Matched);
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
        let agree = hits >= FEWEST_SHARED_HITS && !is_seen(a) && !is_seen(b);
        agree.then(|| format!("In a sample both kept the same {}.", words::plural(hits, "row")))
    }
}

/// The conditions for the rows that `kept` keeps and `other` doesn't.
fn only_in(pool: &Pool, kept: &Filter, other: &Filter) -> Vec<String> {
    // Between two bounds of one subject lies a narrow range, which an index can read.
    let is_bound = |atom: &Expr| oriented(atom).is_some_and(|(.., value)| is_fixed(value));
    let (own, theirs) = (atoms(&kept.expr), atoms(&other.expr));
    let is_on_rows = kept.stage == Stage::Row && kept.is_simple() && other.is_simple();
    let on_pool = pool.source().is_some_and(|source| kept.is_local_to(&source.alias));
    let is_one_column = columns_of(&theirs).windows(2).all(|pair| pair.first() == pair.last());
    if !(is_on_rows && on_pool && is_one_column && own.iter().chain(&theirs).all(is_bound)) {
        return pool.difference(&[kept], &[other]);
    }
    let beyond = theirs.iter().filter(|atom| !own.contains(atom)).filter_map(negation);
    let strips = beyond.map(|beyond| binary(kept.expr.clone(), BinaryOperator::And, beyond));
    match strips.reduce(|a, b| binary(a, BinaryOperator::Or, b)) {
        Some(strips) => pool.conditions(&[&Filter::of(strips)]),
        None => vec!["1 = 0".to_owned()],
    }
}
