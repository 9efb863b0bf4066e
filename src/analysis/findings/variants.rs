//! Which variants a request has, and when each is worth counting.

use super::case::{is_none, is_seen};
use super::variant::{Purpose, Variant};
use super::{Case, Setting, Test, date_format, folded, last_day, no_match, null_loss};
use crate::model::FindingCode;
use crate::sql::Predicate;

/// A longer predicate is a machine's, and copying its tree would cost more than a finding is worth.
const LONGEST_ORIGINAL: usize = 16 << 10;

/// A constraint seldom tests more dates than this, and each variant takes a place in a survey.
const MOST_PER_CONSTRAINT: usize = 6;

/// Every variant that a finding could come to need.
pub(crate) fn variants(setting: &Setting) -> Vec<Variant> {
    let tests = setting.tests.iter().filter(|test| test.predicate.text().len() <= LONGEST_ORIGINAL);
    let variants = tests.flat_map(|test| {
        let drafts = folded::variant(test.predicate).into_iter();
        let drafts = drafts.chain(null_loss::variant(test.predicate));
        let drafts = drafts.chain(last_day::variants(setting, test.predicate));
        let drafts = drafts.chain(date_format::variants(setting, test.predicate));
        drafts.take(MOST_PER_CONSTRAINT).filter_map(|(purpose, sql)| {
            let predicate = Predicate::parse(&sql, setting.dialect).ok()?;
            Some(Variant { constraint: test.constraint, purpose, predicate, rows: None })
        })
    });
    variants.collect()
}

/// The findings that rest on variants, and that the run could not look for.
pub(crate) fn untested(case: &Case) -> Vec<FindingCode> {
    let is_unread = |test: &Test| {
        test.predicate.text().len() > LONGEST_ORIGINAL || test.predicate.tree().is_none()
    };
    let lacks = |code: FindingCode| {
        let mut variants = case.variants.iter().filter(|one| one.purpose.code() == Some(code));
        case.tests().any(is_unread) || variants.any(|one| one.is_needed(case))
    };
    Purpose::CODES.into_iter().filter(|code| lacks(*code)).collect()
}

impl Variant {
    /// Whether it asks how a column is stored, which a few rows tell as well as many.
    pub(crate) fn needs_only_a_glance(&self) -> bool {
        matches!(self.purpose, Purpose::TimeOfDay { .. } | Purpose::OtherForm { .. })
    }

    /// Whether it may be needed although its constraint's count looks ordinary.
    pub(crate) fn is_likely_needed(&self) -> bool {
        !matches!(self.purpose, Purpose::Folded | Purpose::OtherForm { shows_in_count: true, .. })
    }

    /// Whether it is still uncounted, and its count could change a finding.
    pub(crate) fn is_needed(&self, case: &Case) -> bool {
        let test = case.tests().find(|test| test.constraint == self.constraint);
        let (Some(test), None) = (test, self.rows) else { return false };
        let Some(rows) = case.rows(test).filter(|_| !is_none(case.report.pool)) else {
            return false;
        };
        let null_rows = case.answers.null_rows(test.position, crate::model::set::Set::EMPTY);
        match &self.purpose {
            Purpose::Folded => no_match::found_nothing(rows),
            Purpose::NegativeIsNull => null_rows.is_some_and(is_seen),
            Purpose::RestOfDay { subject, .. } => {
                case.seen(test, &Purpose::TimeOfDay { subject: subject.clone() }).is_some()
            }
            Purpose::OtherForm { shows_in_count: true, .. } => {
                let decided =
                    null_rows.filter(|nulls| is_seen(*nulls)).map_or(rows, |n| rows.plus(n));
                !is_seen(rows) || !is_seen(case.report.pool.minus(decided))
            }
            Purpose::TimeOfDay { .. } | Purpose::OtherForm { .. } => true,
        }
    }
}
