//! The CTE behind each alias. Once a CTE is written out where it is used, only the alias is left.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use sqlparser::ast::{Query, TableFactor, Visitor};

use super::names::{fold, last_name};
use crate::sql::{DialectRef, walk};

/// By alias. One that stands for different things in different places is left out.
pub(in crate::analysis::audit) fn cte_names(
    query: &Query,
    dialect: DialectRef,
) -> BTreeMap<String, String> {
    let mut found = Found { dialect, ctes: Vec::new(), aliases: BTreeMap::new() };
    let _ = walk::visit(query, &mut found);
    found.aliases.into_iter().filter_map(|(alias, cte)| Some((alias, cte?))).collect()
}

struct Found {
    dialect: DialectRef,
    ctes: Vec<String>,
    aliases: BTreeMap<String, Option<String>>,
}

impl Visitor for Found {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        self.ctes.extend(ctes.map(|cte| fold(&cte.alias.name, self.dialect)));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        let (alias, cte) = match factor {
            TableFactor::Table { name, alias, .. } if name.0.len() == 1 => {
                let name = last_name(name, self.dialect);
                if !self.ctes.contains(&name) {
                    return ControlFlow::Continue(());
                }
                let alias = alias.as_ref().map(|alias| fold(&alias.name, self.dialect));
                (alias.unwrap_or(name.clone()), Some(name))
            }
            TableFactor::Derived { alias: Some(alias), .. } => {
                (fold(&alias.name, self.dialect), None)
            }
            _ => return ControlFlow::Continue(()),
        };
        let known = self.aliases.entry(alias).or_insert(cte.clone());
        known.take_if(|known| Some(&*known) != cte.as_ref());
        ControlFlow::Continue(())
    }
}
