//! `join-condition`: nothing ties some tables to the others, so each row meets every row.

use sqlparser::ast::Expr;

use super::rows::Rows;
use super::suspicion::Suspicion;
use crate::analysis::audit::pool::CostModel;
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let own = block.aliases();
    // What is tied to the outer row is tied together by it.
    let outer = block.sources.iter().filter(|source| !source.needs.is_subset(&own));
    let outer = outer.map(|source| source.alias.clone()).chain(sources_of(&block.correlations));
    let ties: Vec<_> = block.filters.iter().map(Filter::sources).chain([outer.collect()]).collect();
    let mut parts: Vec<_> =
        block.components(None, &ties).iter().map(|one| block.part(one)).collect();
    // A list of dates or of constants is there to be paired with every row.
    parts.retain(reads_a_table);
    parts.sort_by_key(|part| part.sources.iter().map(|one| one.table.bytes).max());
    let Some((largest, others)) = parts.split_last() else { return Vec::new() };
    others.iter().filter_map(|other| of(block, [other, largest], costs)).collect()
}

fn reads_a_table(block: &Block) -> bool {
    let is_one = |source: &Source| {
        source.table.name.is_some() || source.subquery.branches.iter().any(reads_a_table)
    };
    block.sources.iter().any(is_one)
}

fn of(block: &Block, sides: [&Block; 2], costs: CostModel) -> Option<Suspicion> {
    let [small, large] = sides;
    let pairs = small.sources.iter().flat_map(|a| large.sources.iter().map(move |b| (a, b)));
    let is_paired = pairs.clone().all(|(a, b)| a.table.sql == b.table.sql);
    let is_unused = |key: &Reference| key.iter().all(|(own, _)| block.equals(own).len() == 1);
    let keys = pairs.flat_map(|(a, b)| [a.references(b), b.references(a)].concat());
    let key = keys.filter(|_| !is_paired).max_by_key(is_unused);
    // One row is a set of parameters, unless the query reads nothing from it or a key leads to it.
    let may_be_one_row = sides.map(|side| key.is_none() && !is_only_filtered(block, side));
    let is_one_row = |side: &Block| {
        side.sources.iter().all(|source| source.table.unique.iter().any(Vec::is_empty))
    };
    if sides.into_iter().any(is_one_row) {
        return None;
    }
    let is_said = sides.iter().any(|side| !side.aliases().is_disjoint(&block.crossed));
    let is_meant = is_paired || compares(block, sides) || (is_said && key.is_none());
    let level = if is_meant { Level::Note } else { Level::Warning };
    let [own, other] = sides.map(|side| {
        words::list(&side.sources.iter().map(|one| one.title().to_owned()).collect::<Vec<_>>())
    });
    let help = match &key {
        Some(key) => format!("Join them on {}, as their foreign key does.", quoted(&matching(key))),
        None => "Add the join's condition. If every pair is meant, write CROSS JOIN.".to_owned(),
    };
    let question = format!("whether each row of {other} meets several of {own}");
    let table =
        small.sources.iter().filter(|one| one.table.is_stored).min_by_key(|one| one.table.bytes);
    let alone = table.map(|table| {
        let (fact, title, help) =
            (format!("Nothing ties {own} to {other}"), table.title().to_owned(), help.clone());
        let wording = move |rows: Figure, _: &[Option<Figure>]| {
            let message = format!(
                "{fact}, so their rows are paired whatever they hold, and {title} has {}.",
                words::rows(rows)
            );
            (rows.low() > 1)
                .then(|| Finding::new(FindingCode::JoinCondition, level, message, &help))
        };
        Suspicion::weighing(
            Rows::within(&Block::of(table.clone()), &[], costs),
            Vec::new(),
            wording,
        )
    });
    let wording = move |rows: Figure, further: &[Option<Figure>]| {
        let counts = [Some(rows), further.first().copied().flatten()];
        let is_single = |(rows, may_be): (Option<Figure>, bool)| {
            may_be && rows.is_some_and(|rows| rows.count() <= 1)
        };
        let message = format!(
            "Nothing ties {own} to {other}, so each row of {other} is paired with {} of {own}.",
            words::rows(rows)
        );
        let finding = Finding::new(FindingCode::JoinCondition, level, message, &help);
        (!counts.into_iter().zip(may_be_one_row).any(is_single)).then_some(finding)
    };
    let further = Vec::from_iter(key.is_none().then(|| Rows::within(large, &[], costs)));
    let suspicion = Suspicion::weighing(Rows::within(small, &[], costs), further, wording);
    // Where a key says that they belong together, any table of the side shows that it has many rows.
    let suspicion = match alone.filter(|_| key.is_some() || small.filters.is_empty()) {
        Some(alone) if key.is_some() && !costs.is_small => alone,
        alone => suspicion.or_else(alone),
    };
    let last =
        block.sources.iter().rfind(|one| sides.iter().any(|s| s.source(&one.alias).is_some()))?;
    let suspicion = suspicion.about(&small.sources.first()?.alias).at(name(last.title()));
    Some(if is_meant { suspicion } else { suspicion.leaving_open(question).first() })
}

/// The condition that a foreign key stands for.
pub(super) fn matching(key: &Reference) -> String {
    all_of(key.iter().map(|(own, theirs)| format!("{} = {}", print(own), print(theirs))))
}

fn values(block: &Block) -> Vec<Expr> {
    let shown = block.outputs.iter().chain(&block.measures).map(|output| &output.expr);
    let sorted = block.sort.iter().map(|term| &term.expr);
    shown.chain(sorted).chain(block.group_keys()).cloned().collect()
}

/// Whether the side has a filter, which then narrows nothing else, and gives no value.
fn is_only_filtered(block: &Block, side: &Block) -> bool {
    !side.filters.is_empty() && sources_of(&values(block)).is_disjoint(&side.aliases())
}

/// Whether a value tests one side against the other, as a CASE that sorts rows into bands does.
fn compares(block: &Block, sides: [&Block; 2]) -> bool {
    let spans =
        |test: &Expr| sides.iter().all(|side| !sources_of(test).is_disjoint(&side.aliases()));
    !collect(&values(block), |expr| is_test(expr) && spans(expr)).is_empty()
}
