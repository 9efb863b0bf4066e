//! Which variants a request has, and when each is worth counting.

use super::case::{is_none, is_seen};
use super::variant::{Purpose, Variant};
use super::{
    Case, Setting, Test, date_format, date_order, folded, last_day, no_match, not_a_number,
    null_loss, number_as_text,
};
use crate::model::FindingCode;
use crate::sql::Predicate;

/// A longer predicate is a machine's, and copying its tree would cost more than a finding is worth.
const LONGEST_ORIGINAL: usize = 16 << 10;

/// A constraint seldom tests more dates than this, and each variant takes a place in a survey.
const MOST_PER_CONSTRAINT: usize = 6;

/// Every variant that a finding could come to need.
pub(crate) fn variants(setting: &Setting) -> Vec<Variant> {
    let tests = setting.tests.iter().filter(|test| test.predicate.text().len() <= LONGEST_ORIGINAL);
    let of = |test: &Test, drafts: Vec<(Purpose, String)>, among: &[String]| {
        let parsed = drafts.into_iter().take(MOST_PER_CONSTRAINT).filter_map(|(purpose, sql)| {
            let (predicate, among) =
                (Predicate::parse(&sql, setting.dialect).ok()?, among.to_vec());
            Some(Variant { constraint: test.constraint, purpose, predicate, among, rows: None })
        });
        parsed.collect::<Vec<_>>()
    };
    let of_wording = tests.clone().flat_map(|test| {
        let drafts = folded::variant(test.predicate).into_iter();
        let drafts = drafts.chain(null_loss::variant(test.predicate));
        let drafts = drafts.chain(last_day::variants(setting, test.predicate));
        let drafts = drafts.chain(date_format::variants(setting, test.predicate));
        of(test, drafts.collect(), &[])
    });
    // These come last because a pass has room for only some, and a glance will do for these.
    let of_values = tests.flat_map(|test| {
        let mut drafts = number_as_text::variants(setting, test.predicate);
        drafts.extend(not_a_number::variant(setting, test.predicate));
        drafts.extend(date_order::variants(setting, test.predicate));
        let among = if drafts.is_empty() { Vec::new() } else { guards(setting, test) };
        of(test, drafts, &among)
    });
    of_wording.chain(of_values).collect()
}

/// The other verified constraints on a test's columns. They may keep its odd values out.
fn guards(setting: &Setting, test: &Test) -> Vec<String> {
    let columns: Vec<_> = setting.columns_of(test).collect();
    let others = setting.tests.iter().filter(|other| {
        other.position != test.position
            && setting.verified.has(other.position)
            && !other.predicate.has_subquery()
            && columns.iter().any(|column| other.predicate.mentions(&column.name))
    });
    others.map(|other| other.predicate.text().to_owned()).collect()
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
        use Purpose::{Folded, Misordered, NegativeIsNull, RestOfDay};
        !matches!(self.purpose, Folded | NegativeIsNull | RestOfDay { .. } | Misordered { .. })
    }

    /// Whether it may be needed although its constraint's count looks ordinary.
    pub(crate) fn is_likely_needed(&self) -> bool {
        self.purpose != Purpose::Folded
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
            Purpose::Misordered { sides } => {
                case.seen(test, &Purpose::UnlikeForms { sides: sides.clone() }).is_some()
            }
            Purpose::NotANumber { .. } => !is_none(rows),
            _ => true,
        }
    }
}
