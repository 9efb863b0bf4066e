//! `fan-out` the other way round: UNION makes one row of equal ones, and a sum then misses the rest.

use std::collections::HashSet;

use serde_json::Value;
use sqlparser::ast::BinaryOperator;

use super::rows::Rows;
use super::suspicion::Suspicion;
use super::witness::{DrawnValues, Witness, at_least};
use crate::analysis::audit::pool::CostModel;
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::syntax::verbatim;

const COPIES: &str = "headcount_copies";

pub(super) fn suspect(block: &Block, costs: CostModel) -> Vec<Suspicion> {
    let unions = block.sources.iter().filter(|one| one.subquery.united > 1 && one.needs.is_empty());
    unions.filter(|_| !block.is_correlated()).filter_map(|one| of(block, one, costs)).collect()
}

fn of(block: &Block, source: &Source, costs: CostModel) -> Option<Suspicion> {
    let branches = source.subquery.branches.get(..source.subquery.united)?;
    // A count of different rows is what UNION is for.
    let sum = block.aggregates().find(|one| {
        let is_of_it = sources_of(&one.value).contains(&source.alias);
        is_of_it && one.feels_repeats() && one.name != "count" && !one.is_list()
    })?;
    let is_merged = binary(column(&source.alias, COPIES), BinaryOperator::Gt, verbatim("1".into()));
    let tests: Vec<_> = sum.condition().into_iter().chain([sum.matters()?, is_merged]).collect();
    let mut counted = block.requiring(&source.alias);
    let own = counted.sources.iter_mut().find(|one| one.alias == source.alias)?;
    (own.table.sql, own.table.renamed) = (with_copies(source, branches)?, String::new());
    // With a key in each, two equal rows are most likely one thing that was found twice.
    let keyed: Option<Vec<_>> = branches.iter().map(keyed_table).collect();
    let level = match keyed {
        Some(tables) if tables.windows(2).all(|pair| pair.first() == pair.last()) => return None,
        Some(_) => Level::Note,
        None => Level::Warning,
    };
    let call = quoted(&print(&sum.call));
    let question = format!("whether UNION merges rows that {call} should take");
    let wording = move |rows: Figure| {
        Finding::new(
            FindingCode::FanOut,
            level,
            format!(
                "UNION merges equal rows, so {call} takes only one of the copies of {}.",
                words::rows(rows)
            ),
            "Write UNION ALL. If one thing may be in two branches, select its key too.",
        )
    };
    let witness = equal_rows(block, (source, branches), &sum, wording.clone());
    let suspicion =
        Suspicion { witness, ..Suspicion::new(Rows::within(&counted, &tests, costs), wording) };
    let suspicion = suspicion.about(&source.alias).at("UNION".to_owned());
    Some(if level == Level::Note { suspicion } else { suspicion.leaving_open(question) })
}

/// Equal rows among those drawn from the branches, where the sum takes every row of the UNION.
fn equal_rows(
    block: &Block,
    (source, branches): (&Source, &[Block]),
    sum: &Aggregate,
    wording: impl Fn(Figure) -> Finding + Send + Sync + 'static,
) -> Option<Witness> {
    let (_, summed) = as_column(sum.value.as_ref()?)?;
    let position = source.table.columns.iter().position(|column| column.name == summed)?;
    let judge = move |rows: &[DrawnValues]| {
        let matters = |value: &Value| !value.is_null() && value.as_f64() != Some(0.0);
        let rows = rows.iter().filter(|row| row.values.get(position).is_some_and(matters));
        let mut seen = HashSet::new();
        let merged: HashSet<_> =
            rows.map(|row| &row.values).filter(|row| !seen.insert(*row)).collect();
        let rows = at_least(merged.len());
        (!merged.is_empty()).then(|| wording(rows).counting(rows))
    };
    let values = |branch: &Block| branch.outputs.iter().map(|one| one.expr.clone()).collect();
    let draws = branches.iter().filter(|one| one.keys.is_none()).map(|one| (one, values(one)));
    let takes_all = block.filters_on(&source.alias).next().is_none() && sum.condition().is_none();
    takes_all.then(|| Witness::new(draws, judge))
}

/// The table whose rows a branch gives, if it gives their key.
fn keyed_table(branch: &Block) -> Option<&String> {
    let is_shown = |source: &Source, name: &String| {
        let own = column(&source.alias, name);
        branch.outputs.iter().any(|output| branch.equals(&own).contains(&&output.expr))
    };
    let has_key = |source: &&Source| {
        let all = source.table.columns.iter().map(|column| column.name.clone()).collect();
        let mut keys = source.table.unique.iter().chain([&all]);
        keys.any(|key| key.iter().all(|name| is_shown(source, name)))
    };
    branch
        .sources
        .iter()
        .find(has_key)
        .filter(|_| branch.measures.is_empty())
        .map(|one| &one.table.sql)
}

/// The UNION's rows, each with the number of those that it was made of.
fn with_copies(source: &Source, branches: &[Block]) -> Option<String> {
    let names: Vec<_> = source.table.columns.iter().map(|column| name(&column.name)).collect();
    let select = |branch: &Block| {
        let is_whole =
            branch.limit.is_none() && !branch.summarised && branch.outputs.len() == names.len();
        let items = branch
            .outputs
            .iter()
            .zip(&names)
            .map(|(one, name)| format!("{} AS {name}", print(&one.expr)));
        let items = items.collect::<Vec<_>>().join(", ");
        Some(format!("SELECT {items} {}", branch.result().filter(|_| is_whole)?))
    };
    let all = branches.iter().map(select).collect::<Option<Vec<_>>>()?.join(" UNION ALL ");
    let names = names.join(", ");
    Some(format!("(SELECT {names}, count(*) AS {COPIES} FROM ({all}) AS united GROUP BY {names})"))
}
