//! One score for several reports.

use std::path::Path;

use super::arithmetic::{BITS_PLACES, round_to, score};
use crate::formats::input::{Document, Fault, Field};
use crate::model::{ConstraintType, ErrorCode, MergedScore, Result, Score, SubQuestion};

const NOTE: &str = "Bits are summed across the sub-questions. No joint count spans databases, so \
                    any overlap between them is not corrected for.";
/// Far above what any report holds, and low enough that no sum overflows.
const MOST_BITS: f64 = 1e12;

impl SubQuestion {
    /// Reads the JSON that `measure` or `score` printed. Where it has no label, the stem of
    /// `origin`, the file's name, serves as one.
    pub fn parse(text: &str, origin: Option<&str>) -> Result<Self> {
        let stem = origin.and_then(|origin| Path::new(origin).file_stem()?.to_str());
        Document::parse(text, origin, ErrorCode::BadInput)?
            .read(|report| read_report(&report, stem.unwrap_or("report")))
    }
}

fn read_report(report: &Field, stem: &str) -> Result<SubQuestion, Fault> {
    let unscored = report.value().get("fidelity_score").is_some_and(|score| score.is_null());
    let bits = |key| match report.get(key)? {
        Some(field) => field.within(0.0..=MOST_BITS).map(Some),
        None if unscored => Ok(None),
        None => Err(report.fault(
            format!("this is not a report: it has no `{key}`"),
            "Merge what `headcount measure --json` or `headcount score --json` prints.",
        )),
    };
    let (verified_bits, inferred_bits) = (bits("verified_bits")?, bits("inferred_bits")?);
    let fidelity_score = match report.get("fidelity_score")? {
        Some(field) => Some(field.within(0.0..=1.0)?),
        None if unscored => None,
        None => verified_bits.zip(inferred_bits).map(|(v, i)| score(v, i)),
    };

    // A report that is itself a merge has gathered its injected filters already.
    let mut injected: Vec<String> = report.optional("injected_descriptions")?.unwrap_or_default();
    let constraints = report.get("constraints")?.map(|list| list.items()).transpose()?;
    for constraint in constraints.unwrap_or_default() {
        if constraint.optional("type")? == Some(ConstraintType::Injected) {
            let description = constraint.optional("description")?;
            injected.push(description.unwrap_or_else(|| "A filter with no description".to_owned()));
        }
    }
    Ok(SubQuestion {
        label: report.optional("label")?.unwrap_or_else(|| stem.to_owned()),
        fidelity_score,
        verified_bits,
        inferred_bits,
        verified_rate_basis: report.optional("verified_rate_basis")?.unwrap_or_default(),
        num_injected_constraints: injected.len(),
        injected,
    })
}

impl MergedScore {
    /// Sums the bits of the sub-questions, and those of a bridge from [`Score::parse_bridge`].
    pub fn new(sub_questions: Vec<SubQuestion>, bridge: Option<Score>) -> Self {
        let parts = sub_questions
            .iter()
            .map(|part| part.fidelity_score.and(part.verified_bits.zip(part.inferred_bits)))
            .chain(bridge.iter().map(|b| b.fidelity.verified_bits.zip(b.fidelity.inferred_bits)));
        let sums = parts.collect::<Option<Vec<_>>>().map(|parts| {
            parts.iter().fold((0.0, 0.0), |sums, part| (sums.0 + part.0, sums.1 + part.1))
        });

        let bridge_constraints = bridge.map(|bridge| bridge.constraints).unwrap_or_default();
        let of_parts = sub_questions.iter().flat_map(|part| {
            part.injected.iter().map(|description| format!("[{}] {description}", part.label))
        });
        let of_bridge = bridge_constraints.iter().filter(|c| c.kind == ConstraintType::Injected);
        let injected_descriptions = of_parts.chain(of_bridge.map(|c| c.description.clone()));
        Self {
            composite: true,
            fidelity_score: sums.map(|(verified, inferred)| score(verified, inferred)),
            verified_bits: sums.map(|(verified, _)| round_to(verified, BITS_PLACES)),
            inferred_bits: sums.map(|(_, inferred)| round_to(inferred, BITS_PLACES)),
            total_bits: sums.map(|(verified, inferred)| round_to(verified + inferred, BITS_PLACES)),
            injected_descriptions: injected_descriptions.collect(),
            sub_questions,
            bridge_constraints,
            note: NOTE.to_owned(),
        }
    }
}
