//! A dbt model may refer to others that were compiled and never built. Their SQL then stands in.

use std::collections::HashMap;

use crate::count::follow_up::Uncounted;
use crate::count::follow_up::attempt;
use crate::count::survey::{Connection, describe};
use crate::model::{ErrorCode, Model, Options, Result};
use crate::sql::statement::references;

/// Two brackets a level would pass the guard's limit on nesting beyond this.
const MOST_LEVELS: usize = 100;
/// Models that part and meet again double the text each time. The guard refuses more than this.
const LONGEST_TEXT: usize = 2 << 20;

/// Rewrites the text, and keeps the model's lines in step. `is_built` remembers each answer.
pub(super) async fn inline_unbuilt(
    connection: &mut Connection,
    (text, model): (&mut String, &mut Model),
    is_built: &mut HashMap<String, bool>,
    options: &Options,
) -> Result<()> {
    for _ in 0..MOST_LEVELS {
        let mut has_changed = false;
        for reference in references(text, connection.dialect()).into_iter().rev() {
            let relation = &text[reference.span.clone()];
            let Some(query) = model.project.get(relation) else { continue };
            if !is_built.contains_key(relation) {
                let found = attempt(describe(connection, relation, options).await)?;
                let is_missing = matches!(found, Err(Uncounted::Rejected(error)) if error.code == ErrorCode::UnknownTable);
                is_built.insert(relation.to_owned(), !is_missing);
            }
            if is_built.get(relation) == Some(&true) || text.len() > LONGEST_TEXT {
                continue;
            }
            if !model.inlined.iter().any(|known| known == relation) {
                model.inlined.push(relation.to_owned());
            }
            let stand_in = reference.standing_for(query);
            let at = text[..reference.span.start].matches('\n').count().min(model.lines.len());
            let line = model.lines.get(at).copied().unwrap_or(1);
            model.lines.splice(at..at, stand_in.matches('\n').map(|_| line));
            text.replace_range(reference.span, &stand_in);
            has_changed = true;
        }
        if !has_changed {
            break;
        }
    }
    Ok(())
}
