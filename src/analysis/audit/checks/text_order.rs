//! `number-as-text`, `date-format` and `not-a-number`, where values are sorted, picked or joined.

use sqlparser::ast::{Expr, OrderByExpr, OrderByOptions, OrderBySort};

use super::disguise::Disguise;
use super::ranking::Ranking;
use super::rows::Rows;
use super::suspicion::Suspicion;
use super::witness::{DrawnValues, Witness, at_least, compare};
use crate::analysis::audit::pool::CostModel;
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::syntax::verbatim;
use crate::sql::{DialectRef, not_true};

/// The length of an order that no limit cuts. Every engine can compare with it.
const EVERY_ROW: u64 = i64::MAX as u64;

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    if block.is_correlated() {
        return Vec::new();
    }
    let (dialect, mut found) = (costs.dialect, Vec::new());
    for (ranking, place) in orders(block) {
        let Some(first) = ranking.cut.sort.first().filter(|one| !has_aggregate(&one.expr)) else {
            continue;
        };
        let each = Disguise::of(block, &first.expr, dialect).into_iter();
        let each = each.map(|disguise| misplaced((&ranking, first), disguise, &place, dialect));
        let is_at_risk = is_descending(first) && ranking.cut.kept != EVERY_ROW;
        let leading = not_numbers(block, &first.expr, &place, None, dialect).filter(|_| is_at_risk);
        found.extend(each.chain(leading).map(|one| one.about(&ranking.text).at(place.clone())));
    }
    for sum in block.aggregates().filter(|one| one.is_sum() || one.name == "avg") {
        let columns = unrepeated(columns_of(&sum.value)).into_iter();
        let place = print(&sum.call);
        let each = columns.filter_map(|one| not_numbers(block, &one, &place, Some(&sum), dialect));
        found.extend(each.map(|one| one.at(place.clone())));
    }
    let on = block.sources.iter().filter_map(Source::outer_conditions).flatten();
    found.extend(block.links.iter().chain(on).flat_map(|link| unmatched(block, link, dialect)));
    found
}

/// Each order on which the result depends, and its SQL. A least or a greatest value is one too.
fn orders(block: &Block) -> Vec<(Ranking<'_>, String)> {
    let mut rankings = Ranking::all(block);
    if block.role == Role::Main && block.limit.is_none() && !block.summarised {
        let (partition, sort) = (Vec::new(), block.sort.clone());
        let cut = Cut { partition, sort, skipped: 0, kept: EVERY_ROW, splits_ties: false };
        rankings.extend(Ranking::of_result(block, cut, &[], String::new()));
    }
    let sorted = rankings.into_iter().filter_map(|one| {
        let place = one.place(one.cut.sort.first()?);
        Some((one, place))
    });
    let picked = block.aggregates().filter_map(|one| {
        let sort = match &*one.name {
            "min" => OrderBySort::Asc,
            "max" => OrderBySort::Desc,
            _ => return None,
        };
        let options = OrderByOptions { sort: Some(sort), nulls_first: None };
        let expr = arguments_of(&one)?;
        let (partition, sort) =
            (block.group_keys().to_vec(), vec![OrderByExpr { expr, options, with_fill: None }]);
        let cut = Cut { partition, sort, skipped: 0, kept: 1, splits_ties: false };
        let conditions: Vec<_> =
            one.condition().into_iter().map(|test| block.filter(test)).collect();
        let rows = block.rows(block.row_filters().chain(&conditions));
        let is_limit = block.group_keys().is_empty() && conditions.is_empty();
        let ranking =
            Ranking::new(block, cut, Ranked { rows, are_groups: false }, &[], String::new());
        Some((Ranking { is_limit, ..ranking }, print(&one.call)))
    });
    sorted.chain(picked).collect()
}

/// What an aggregate takes, with any cast around it.
fn arguments_of(aggregate: &Aggregate) -> Option<Expr> {
    let Expr::Function(call) = &aggregate.call else { return None };
    let written = crate::sql::calls::arguments(call).first().copied().cloned();
    if aggregate.choice.is_some() { aggregate.value.clone() } else { written }
}

/// The rows of the value's own table that pass a test, whatever the query keeps of them.
fn anywhere(block: &Block, value: &Expr, test: String) -> Option<Rows> {
    let sources = Some(sources_of(value)).filter(|all| all.len() == 1)?;
    let source = block.source(sources.first()?).filter(|source| source.needs.is_empty())?;
    Some(Rows { relation: source.sql(), conditions: vec![test], unless: None })
}

/// The kept rows that text puts before others which should come first.
fn misplaced(
    (ranking, first): (&Ranking, &OrderByExpr),
    disguise: Disguise,
    place: &str,
    dialect: DialectRef,
) -> Suspicion {
    let meant = verbatim(disguise.order(&first.expr, dialect));
    let is_read = [is_null_test(&meant)];
    let by_meaning = [OrderByExpr { expr: meant.clone(), ..first.clone() }];
    let all = ranking.over(&[], &[]);
    // A name here and there may be all digits, in a column that holds no numbers.
    let items = format!(
        "rank() {} AS place, rank() {} AS due, 2 * count({meant}) {all} > count({}) {all} AND {meant} IS NOT NULL AS is_read {}",
        ranking.over(&is_read, std::slice::from_ref(first)),
        ranking.over(&is_read, &by_meaning),
        print(&first.expr),
        ranking.ranked.rows
    );
    let test = format!("is_read AND place < due AND place <= {}", ranking.cut.end().min(EVERY_ROW));
    let subject = quoted(place);
    let wording = move |rows: Figure| {
        disguise.finding(&subject, &format!("puts {} too far forward", words::rows(rows)))
    };
    let (finding, goes_down) = (wording.clone(), is_descending(first));
    let judge = move |rows: &[DrawnValues]| {
        let pairs = rows.iter().filter_map(|row| Some((row.values.first()?, row.values.get(1)?)));
        let read: Vec<_> = pairs.filter(|(_, meant)| !meant.is_null()).collect();
        let order = |a, b| if goes_down { compare(b, a) } else { compare(a, b) };
        let by_text = read.iter().min_by(|a, b| order(a.0, b.0))?;
        let is_misplaced = read.iter().any(|other| order(other.1, by_text.1).is_lt());
        (is_misplaced && 2 * read.len() > rows.len()).then(|| finding(at_least(1)))
    };
    let values = vec![first.expr.clone(), meant];
    let witness =
        ranking.can_be_drawn(&values).then(|| Witness::new([(ranking.block, values)], judge));
    let gate = anywhere(ranking.block, &first.expr, disguise.test(&first.expr, dialect));
    Suspicion { gate, witness, ..Suspicion::new(Rows::selected(&items, &test), wording) }
}

/// Text or NaN among the numbers that are ranked, or that go into a `sum`.
fn not_numbers(
    block: &Block,
    value: &Expr,
    place: &str,
    sum: Option<&Aggregate>,
    dialect: DialectRef,
) -> Option<Suspicion> {
    let declared = block.declared_type(value).filter(|name| is_numeric(name))?;
    let own = print(&enclosed(value.clone()));
    let odd = dialect.not_a_number(&own, &declared)?;
    let mut tests = vec![odd.clone()];
    tests.extend(sum.and_then(Aggregate::condition).as_ref().map(operand));
    if sum.is_some_and(Aggregate::is_sum) {
        // Text without a digit adds nothing.
        let text = format!("CAST({own} AS varchar)");
        tests.push(format!("({text} = 'NaN' OR {})", dialect.glob(&text, "*[0-9]*")));
    }
    let items = format!("{} AS is_odd {}", all_of(tests), block.rows(block.row_filters()));
    let effect = if sum.is_some() { "takes them in all the same" } else { "puts them first" };
    let (own, subject) = (quoted(&own), quoted(place));
    let help = format!("Store such values as NULL, or add AND NOT ({odd}).");
    let wording = move |rows: Figure| {
        let message =
            format!("{own} holds text or NaN in {}, and {subject} {effect}.", words::rows(rows));
        Finding::new(FindingCode::NotANumber, Level::Warning, message, &help)
    };
    let gate = anywhere(block, value, odd);
    Some(Suspicion { gate, ..Suspicion::new(Rows::selected(&items, "is_odd"), wording) })
}

/// The rows whose match in a join is spelt otherwise, as '007' is for '7'.
fn unmatched(block: &Block, link: &Expr, dialect: DialectRef) -> Vec<Suspicion> {
    let is_declared = |a, b| {
        block
            .origin(a)
            .zip(block.origin(b))
            .is_some_and(|(a, b)| a.0.known_as.is_some() && are_related([a, b]))
    };
    let sides = equated(link).into_iter().filter(|(a, b)| !is_declared(*a, *b));
    let each = sides.flat_map(|(own, theirs)| {
        let shared = Disguise::of(block, theirs, dialect);
        let both =
            Disguise::of(block, own, dialect).into_iter().filter(move |one| shared.contains(one));
        both.filter_map(move |disguise| {
            let other = anywhere(block, theirs, String::new())
                .filter(|_| sources_of(own) != sources_of(theirs))?
                .relation;
            let [meaning, their_meaning] =
                [own, theirs].map(|side| disguise.meaning(side, dialect));
            let (text, their_text) =
                (print(&enclosed(own.clone())), print(&enclosed(theirs.clone())));
            let misses = not_true(&format!("{text} IN (SELECT {their_text} FROM {other})"));
            let test = format!("{meaning} IN (SELECT {their_meaning} FROM {other}) AND {misses}");
            // Only a value that isn't in its plainest form can miss its match.
            let gate = anywhere(block, own, format!("CAST({meaning} AS varchar) <> {text}"));
            let subject = quoted(&print(link));
            let wording = move |rows: Figure| {
                disguise.finding(&subject, &format!("misses the match of {}", words::rows(rows)))
            };
            Some(
                Suspicion { gate, ..Suspicion::new(anywhere(block, own, test)?, wording) }
                    .at(print(link)),
            )
        })
    });
    each.collect()
}
