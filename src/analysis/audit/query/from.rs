//! FROM: its sources, and the conditions of its joins.

use std::sync::Arc;

use sqlparser::ast::{
    BinaryOperator, Expr, JoinConstraint, JoinOperator, TableFactor, TableWithJoins,
};

use super::binding::{Binding, Output};
use super::block::{Block, Join, Role, Source, Subquery};
use super::catalog::Table;
use super::filter::Filter;
use super::lower::{Builder, Lowerer};
use super::names::{alias_mut, last_name};
use super::nested::{is_appended, united};
use super::tree::*;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Inner,
    Cross,
    Left,
    Right,
    Full,
}

/// One thing in FROM, and how it is joined to those before it.
struct Step<'a> {
    factor: &'a TableFactor,
    kind: Kind,
    constraint: &'a JoinConstraint,
}

fn steps(item: &TableWithJoins) -> Taken<Vec<Step<'_>>> {
    use JoinOperator as Is;
    let mut steps = match &item.relation {
        TableFactor::NestedJoin { table_with_joins, alias: None } => steps(table_with_joins)?,
        factor => vec![Step { factor, kind: Kind::Inner, constraint: &JoinConstraint::None }],
    };
    for join in &item.joins {
        let (kind, constraint) = match &join.join_operator {
            Is::Join(on) | Is::Inner(on) => (Kind::Inner, on),
            Is::CrossJoin(on) => (Kind::Cross, on),
            Is::Left(on) | Is::LeftOuter(on) => (Kind::Left, on),
            Is::Right(on) | Is::RightOuter(on) => (Kind::Right, on),
            Is::FullOuter(on) => (Kind::Full, on),
            _ => return Err("an unusual join"),
        };
        let step = Step { factor: &join.relation, kind, constraint };
        match &mut steps[..] {
            [first] if kind == Kind::Right => {
                let factor = std::mem::replace(&mut first.factor, step.factor);
                steps.push(Step { factor, kind: Kind::Left, constraint });
            }
            _ => steps.push(step),
        }
    }
    Ok(steps)
}

impl<'a> Lowerer<'a> {
    pub(super) fn add_from(
        &mut self,
        builder: &mut Builder<'a>,
        from: &[TableWithJoins],
    ) -> Taken<()> {
        let items = from.iter().map(steps).collect::<Taken<Vec<_>>>()?;
        let is_tangled = |step: &Step| {
            matches!(step.kind, Kind::Right | Kind::Full)
                || matches!(step.factor, TableFactor::NestedJoin { .. })
        };
        if items.iter().flatten().any(is_tangled) {
            return self.add_tangle(builder, from, &items);
        }
        for step in items.iter().flatten() {
            let before = builder.block.aliases();
            let mut binding = self.add_factor(builder, step.factor, step.kind != Kind::Left)?;
            if step.kind == Kind::Cross {
                builder.block.crossed.extend(&builder.block.aliases() - &before);
            }
            let mut conditions = Vec::new();
            for name in self.shared_names(builder, &binding, step.constraint) {
                let own = binding.columns.iter().find(|c| self.catalog.same(&c.name, &name));
                let (own, other) = own.zip(builder.scope.find(None, &name)).ok_or("USING")?;
                let (left, right) = (enclosed(other), enclosed(own.expr.clone()));
                conditions.push(Filter::of(binary(left, BinaryOperator::Eq, right)));
                binding.merged.push(own.name.clone());
            }
            builder.scope.bindings.push(binding);
            if let JoinConstraint::On(on) = step.constraint {
                conditions.extend(builder.filters(on));
            }
            match builder.block.sources.last_mut().filter(|_| step.kind == Kind::Left) {
                Some(source) => {
                    source.join = Join::Left(conditions.iter().map(|c| c.expr.clone()).collect());
                    self.nest_outer_conditions(source, conditions);
                }
                None => conditions.into_iter().try_for_each(|on| builder.block.add_on(on))?,
            }
        }
        Ok(())
    }

    /// The columns of USING, or of a natural join.
    fn shared_names(&self, builder: &Builder, new: &Binding, on: &JoinConstraint) -> Vec<String> {
        match on {
            JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => {
                names.iter().map(|name| last_name(name, self.catalog.dialect)).collect()
            }
            JoinConstraint::Natural => {
                let names = new.columns.iter().map(|column| column.name.clone());
                names.filter(|name| builder.scope.find(None, name).is_some()).collect()
            }
            JoinConstraint::On(_) | JoinConstraint::None => Vec::new(),
        }
    }

    /// Adds one source, or all those of a subquery that can be merged.
    fn add_factor(
        &mut self,
        builder: &mut Builder,
        factor: &TableFactor,
        inner: bool,
    ) -> Taken<Binding> {
        let (written, names) = self.catalog.names_of(factor).pop().ok_or("an unusual source")?;
        let mut bound = match factor {
            TableFactor::Derived { lateral: false, .. } => factor.clone(),
            _ => builder.scope.bind(factor),
        };
        let renamed = alias_mut(&mut bound).and_then(Option::take).map(|alias| alias.columns);
        let renamed: Vec<_> = renamed.iter().flatten().map(print).collect();
        let mut table = Table::computed(print(&bound), names.clone(), "a function in FROM");
        let (first_nested, mut inside) = (self.nested.len(), Subquery::default());
        match &bound {
            TableFactor::Table { name, args: None, inheritance, .. } if renamed.is_empty() => {
                let known = self.catalog.table(&print(name)).ok_or("a table that is not known")?;
                if inheritance.is_none() {
                    table = known.clone();
                }
            }
            TableFactor::Derived { subquery, lateral, .. } => {
                let may_merge = self.merges && inner && !lateral;
                let sees_through = self.sees_through;
                let fits = |one: &Block| one.is_plain() || (sees_through && one.only_collapses());
                if let Some(merged) = self.try_block(subquery, |one| may_merge && fits(one)) {
                    let outputs = builder.block.merge(merged.uncollapsed());
                    return Ok(Binding::new(&written, named(outputs, names)));
                }
                table.opaque = Some("a subquery in FROM");
                table.cte = self.catalog.ctes.get(&written).cloned();
                inside = Subquery {
                    branches: self.nest(subquery),
                    united: united(&subquery.body),
                    is_appended: is_appended(subquery),
                };
                if let [block] = &inside.branches[..] {
                    self.learn_from(block, &mut table);
                }
            }
            _ => {}
        }
        if !renamed.is_empty() {
            table.renamed = format!("({})", renamed.join(", "));
        }
        let alias = self.alias(table.name.as_deref(), &written);
        self.cast(first_nested, &Role::Source(alias.clone()));
        let (needs, subquery) = (sources_of(&bound), Arc::new(inside));
        let source = Source { alias, table, needs, join: Join::Inner, subquery };
        let binding = source.binding(&written);
        builder.block.sources.push(source);
        Ok(binding)
    }

    /// Looks into a subquery that stays whole, for its integers and what makes its rows unique.
    fn learn_from(&self, block: &Block, table: &mut Table) {
        if block.outputs.len() == table.columns.len() {
            for (column, output) in table.columns.iter_mut().zip(&block.outputs) {
                column.width = block.width(&output.expr, self.catalog.dialect);
                column.foldings =
                    block.column(&output.expr).and_then(|(_, own)| own.foldings.clone());
                column.is_tally = block.is_tally(&output.expr, self.catalog.dialect);
            }
        }
        let name_of = |key: &Expr| {
            let position = block.outputs.iter().position(|output| output.expr == *key)?;
            Some(table.columns.get(position)?.name.clone())
        };
        let keys = block.keys.clone().or_else(|| block.proven_finest()?.identity());
        let is_one = block.summarised || block.limit.as_ref().is_some_and(|l| l.rows() == Some(1));
        let key = keys.and_then(|keys| keys.iter().map(name_of).collect());
        table.unique.extend(if is_one { Some(Vec::new()) } else { key });
    }

    /// Keeps joins that no one source leads as a single source, with all their columns.
    fn add_tangle(
        &mut self,
        builder: &mut Builder,
        from: &[TableWithJoins],
        items: &[Vec<Step>],
    ) -> Taken<()> {
        let alias = self.alias(None, "joined");
        let (mut selected, mut names) = (Vec::new(), Vec::new());
        let mut expose = |sql: String, name: &String, label: String| {
            selected.push(format!("{sql} AS {}", super::tree::name(&label)));
            names.push(label.clone());
            Output { name: name.clone(), expr: column(&alias, &label) }
        };
        for step in items.iter().flatten() {
            let before = builder.scope.bindings.clone();
            for (written, columns) in self.catalog.names_of(step.factor) {
                let columns = columns.iter();
                let own =
                    columns.map(|c| expose(qualified(&written, c), c, format!("{written}.{c}")));
                let binding = Binding::new(&written, own.collect());
                for shared in self.shared_names(builder, &binding, step.constraint) {
                    if !builder.scope.bindings.iter().any(|b| b.alias.is_empty() && b.has(&shared))
                    {
                        let both = expose(name(&shared), &shared, shared.clone());
                        builder.scope.bindings.insert(0, Binding::new("", vec![both]));
                    }
                }
                if matches!(step.kind, Kind::Left | Kind::Full) {
                    builder.block.padded.push(binding.clone());
                }
                builder.scope.bindings.push(binding);
            }
            if matches!(step.kind, Kind::Right | Kind::Full) {
                builder.block.padded.extend(before.into_iter().filter(|b| !b.alias.is_empty()));
            }
        }
        let from: Vec<_> = from.iter().map(print).collect();
        let sql = format!("(SELECT {} FROM {})", selected.join(", "), from.join(", "));
        let table = Table::computed(sql, names, "a FULL, RIGHT or nested join");
        self.opaque.extend(table.opaque);
        builder.block.sources.push(Source::new(&alias, table));
        Ok(())
    }
}

impl Binding {
    fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name)
    }
}

/// A subquery's outputs, under the names by which the query around it knows them.
pub(super) fn named(mut outputs: Vec<Output>, names: Vec<String>) -> Vec<Output> {
    // `*` over USING gives fewer columns than its sources have names.
    if outputs.len() == names.len() {
        outputs.iter_mut().zip(names).for_each(|(output, name)| output.name = name);
    }
    outputs
}

impl Block {
    /// Whether it only joins, filters and reshapes rows.
    pub(super) fn is_plain(&self) -> bool {
        self.keys.is_none() && self.limit.is_none() && !self.summarised && !self.sources.is_empty()
    }

    fn merge(&mut self, inner: Self) -> Vec<Output> {
        self.sources.extend(inner.sources);
        self.links.extend(inner.links);
        self.filters.extend(inner.filters);
        self.names.extend(inner.names);
        self.padded.extend(inner.padded);
        self.windows.extend(inner.windows);
        self.crossed.extend(inner.crossed);
        self.collapsed.extend(inner.collapsed);
        (self.order, self.sort) = (inner.order, inner.sort);
        inner.outputs
    }
}
