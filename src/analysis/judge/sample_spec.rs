//! What a request means for a judged sample: which rows to draw, and what to ask about them.

use unicode_normalization::UnicodeNormalization;

use super::stamp::digest;
use crate::model::set::Set;
use crate::model::{Among, ConstraintType, Error, ErrorCode, Rate, Report, Request, Result};

#[derive(Debug, Clone)]
pub(super) struct SampleSpec {
    pub(super) filters: Vec<Filter>,
    pub(super) topics: Vec<Topic>,
    /// Stands for the pool and the filters, which decide what a draw is a sample of.
    pub(super) digest: String,
}

/// A verified constraint that has a `where`.
#[derive(Debug, Clone)]
pub(super) struct Filter {
    /// Its position in the request.
    pub(super) position: usize,
    pub(super) sql: String,
    pub(super) description: String,
}

/// An inferred constraint, or the gap of a proxy.
#[derive(Debug, Clone)]
pub(super) struct Topic {
    pub(super) question: String,
    /// The position in the request of the constraint, or of the proxy.
    position: usize,
    is_gap: bool,
    /// The request gives no guess to fall back on.
    pub(super) lacks_rate: bool,
    /// The filters that a row must meet for the question to count: a gap's proxy.
    pub(super) given: Set,
}

impl SampleSpec {
    pub(super) fn of(request: &Request) -> Result<Self> {
        request.validate()?;
        let (mut filters, mut topics) = (Vec::new(), Vec::new());
        for (position, constraint) in request.constraints.iter().enumerate() {
            let description = constraint.description.as_ref().or(constraint.predicate.as_ref());
            let description = description.map_or_else(String::new, |text| one_line(text));
            let mut given = Set::EMPTY;
            match (constraint.effective_type(), &constraint.predicate) {
                (ConstraintType::Verified, Some(sql)) => {
                    given = Set::of(filters.len());
                    filters.push(Filter { position, sql: sql.clone(), description });
                }
                (ConstraintType::Inferred, sql) => topics.push(Topic {
                    question: description,
                    position,
                    is_gap: false,
                    lacks_rate: sql.is_none() && constraint.estimated_survival_rate.is_none(),
                    given,
                }),
                _ => {}
            }
            if let Some(idea) = &constraint.proxy_for {
                let (question, lacks_rate) = (one_line(idea), constraint.proxy_fit.is_none());
                topics.push(Topic { question, position, is_gap: true, lacks_rate, given });
            }
        }
        let sql = request.from.iter().chain(filters.iter().map(|filter| &filter.sql));
        let sql: Vec<String> = sql.map(|sql| without_layout(sql)).collect();
        Ok(Self { digest: digest(sql.iter().map(String::as_str)), filters, topics })
    }

    /// The same, for a request that must have something to judge.
    pub(super) fn to_judge(request: &Request) -> Result<Self> {
        let spec = Self::of(request)?;
        if spec.topics.is_empty() {
            return Err(Error::new(
                ErrorCode::BadRequest,
                "The request has no inferred constraint to judge.",
                "Add one, such as --inferred 'sounds urgent=moderate'.",
            ));
        }
        Ok(spec)
    }

    /// The request with some rate wherever it has no guess, for the labels to replace.
    pub(super) fn with_placeholder_rates(&self, request: &Request) -> Request {
        let mut request = request.clone();
        for topic in self.topics.iter().filter(|topic| topic.lacks_rate) {
            match request.constraints.get_mut(topic.position) {
                Some(proxy) if topic.is_gap => proxy.proxy_fit = Some(Rate::Share(1.0)),
                Some(inferred) => inferred.estimated_survival_rate = Some(Rate::Share(1.0)),
                None => {}
            }
        }
        request
    }

    /// The different questions, in order.
    pub(super) fn questions(&self) -> Vec<&str> {
        let mut questions: Vec<&str> = Vec::new();
        for topic in &self.topics {
            if !questions.iter().any(|known| same_question(known, &topic.question)) {
                questions.push(&topic.question);
            }
        }
        questions
    }

    /// Whether the answer to `question` would count, for a row that meets these filters.
    pub(super) fn needs(&self, question: &str, meets: Set) -> bool {
        let mut topics = self.topics.iter().filter(|t| same_question(&t.question, question));
        topics.any(|topic| meets.includes(topic.given))
    }

    /// The filters that every drawn row meets.
    pub(super) fn required(&self, among: Among) -> Set {
        match among {
            Among::Survivors => (0..self.filters.len()).collect(),
            Among::Pool => Set::EMPTY,
        }
    }
}

impl Topic {
    /// Its position among a report's constraints.
    pub(super) fn position_in(&self, report: &Report) -> Option<usize> {
        if self.is_gap {
            report.constraints.iter().position(|found| found.gap_of == Some(self.position))
        } else {
            Some(self.position)
        }
    }
}

/// Letter case, spacing and Unicode form don't make another question.
pub(super) fn same_question(a: &str, b: &str) -> bool {
    let letters =
        |text| str::chars(text).filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).nfkc();
    a == b || letters(a).eq(letters(b))
}

/// SQL less the spaces outside its quotes. Those inside decide which rows match.
fn without_layout(sql: &str) -> String {
    let mut open = None;
    let matters = |character: &char| {
        match open {
            None if matches!(character, '\'' | '"') => open = Some(*character),
            Some(quote) if quote == *character => open = None,
            _ => {}
        }
        open.is_some() || !character.is_whitespace()
    };
    sql.trim().chars().filter(matters).collect()
}

/// A header must stay on its line.
fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
