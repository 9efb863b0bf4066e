//! What a dry run prints.

use super::Tone;
use super::page::Notice;
use super::{Format, Style, json, report, summary};
use crate::model::{Plan, PlanStep, words};

impl Plan {
    /// The plan as text that ends in a newline.
    pub fn render(&self, format: Format, style: Style) -> String {
        let most = match self.max_bytes {
            Some(bytes) => format!("The run would read at most {}.", words::bytes(bytes)),
            None => "The run would read every row; their size is not known.".to_owned(),
        };
        let pool = format!("{} ({}).", words::rows(self.pool), summary::how(self.pool));
        let lead = [
            Notice::new(Tone::Strong, "dry run", format!("No rows were read. {most}")),
            Notice::new(Tone::Strong, "pool", summary::capital(&pool)),
        ];
        let steps = self.steps.iter().enumerate().map(|(position, step)| notice(position, step));
        match format {
            Format::Json => json(self),
            Format::Brief => summary::brief(lead.into_iter().chain(steps)),
            _ => {
                let mut page = report::titled(None, &self.source);
                page.notices(lead);
                for (step, notice) in self.steps.iter().zip(steps) {
                    page.notices([notice]);
                    step.statement.iter().for_each(|sql| page.statement(sql));
                }
                if self.steps.len() > 1 {
                    page.text(Tone::Faint, "A later step runs only if the precision needs it.");
                }
                page.render(format, style)
            }
        }
    }
}

fn notice(position: usize, step: &PlanStep) -> Notice {
    let most = step.max_bytes.map(|bytes| format!(", at most {}", words::bytes(bytes)));
    let text =
        format!("{} [{}{}]", step.description, step.method.as_str(), most.unwrap_or_default());
    Notice::new(Tone::Note, format!("step {}", position + 1), text)
}
