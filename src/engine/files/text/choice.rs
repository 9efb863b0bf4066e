//! Choosing each column's type. Where a column leaves a spelling open, the other columns may settle it.

use super::super::store::{Field, Type};
use super::evidence::{Evidence, FEW_WORDS, MARKS, ORDERS, Readings};
use super::typing::Typing;
use crate::model::{ColumnType, DateOrder, DecimalMark, Error, ErrorCode};
use crate::model::{Finding, FindingCode, Level, Options, words};

/// One cell in this many may be a misfit, whatever it says.
const MISFIT_PARTS: u64 = 10;
/// Among codes such as zip codes, at least one in this many starts with a zero.
const CODE_PARTS: u64 = 50;

pub(super) struct Choice<'a> {
    options: &'a Options,
    table: &'a str,
    /// What the columns that are sure of theirs agree on.
    mark: Option<usize>,
    order: Option<usize>,
    /// `NA` stands among numbers or dates.
    uses_na: bool,
    /// Semicolons part the cells, as where a comma is the decimal mark.
    has_semicolons: bool,
}

impl<'a> Choice<'a> {
    pub(super) fn new(
        options: &'a Options,
        table: &'a str,
        all: &[Evidence],
        has_semicolons: bool,
    ) -> Self {
        let agreed = |kind: ColumnType, readings: fn(&Evidence) -> &Readings| {
            let of_kind = all.iter().filter(|column| kind_of(column) == kind);
            let mut sure = of_kind.filter_map(|column| evident(readings(column)));
            sure.next().filter(|first| sure.all(|other| other == *first))
        };
        Self {
            options,
            table,
            mark: agreed(ColumnType::Number, |column| &column.numbers),
            order: agreed(ColumnType::Date, |column| &column.dates),
            uses_na: all.iter().any(|column| column.has_na && kind_of(column) != ColumnType::Text),
            has_semicolons,
        }
    }

    pub(super) fn of(&self, name: &str, column: &Evidence) -> (Field, Typing) {
        let files = &self.options.files;
        let given = files.type_of(name);
        let mut field = Field { is_given: given.is_some(), ..Field::new(name, Type::Text) };
        let mut typing = Typing {
            kind: Type::Text,
            mark: DecimalMark::Point,
            order: DateOrder::DayFirst,
            is_given: given.is_some(),
            nulls: files.nulls.clone(),
        };
        match given.unwrap_or_else(|| kind_of(column)) {
            ColumnType::Number => {
                let mark = self.mark_of(column);
                field.doubt = mark.is_none().then(|| {
                    let help = "Add --decimal-mark point if a thousand and a half is 1,000.5, or \
                                --decimal-mark comma if it is 1.000,5.";
                    self.doubt(name, &column.numbers, "a whole number or a fraction", help)
                });
                let mark = mark.unwrap_or(0);
                typing.mark = MARKS[mark];
                field.kind = if column.numbers.is_fine[mark] { Type::Real } else { Type::Integer };
            }
            ColumnType::Date => {
                let order = self.order_of(&column.dates);
                field.doubt = order.is_none().then(|| {
                    let help = "Add --date-order dmy if the day comes first, or --date-order mdy if \
                                the month does.";
                    self.doubt(name, &column.dates, "day/month or month/day", help)
                });
                let order = order.unwrap_or(0);
                typing.order = ORDERS[order];
                field.kind = if column.dates.is_fine[order] { Type::Timestamp } else { Type::Date };
            }
            ColumnType::Boolean => field.kind = Type::Boolean,
            // Among `DE` and `FR` it may be Namibia, and among `EU` and `APAC` North America.
            _ if column.has_na
                && column.filled > 0
                && !column.has_long_word
                && column.codes == 0
                && files.nulls.is_none()
                && !column.words.is_empty() =>
            {
                field.note = Some(self.about_na(name));
                typing.nulls =
                    (!self.uses_na).then(|| ["NULL", "null", "\\N"].map(String::from).into());
            }
            _ if given.is_none() => field.note = self.about_a_mixture(name, column),
            _ => {}
        }
        if column.has_unsaved_formula {
            field.doubt = Some(self.about_formulas(name));
        }
        typing.kind = field.kind;
        (field, typing)
    }

    fn mark_of(&self, column: &Evidence) -> Option<usize> {
        let given = self.options.files.decimal_mark.map(|mark| usize::from(mark != MARKS[0]));
        let (numbers, known) = (&column.numbers, given.or(evident(&column.numbers)));
        let Some(cell) = numbers.ambiguous.as_ref().filter(|_| known.is_none()) else {
            return known.or(self.mark).or(Some(usize::from(numbers.only[1] > numbers.only[0])));
        };
        let (has_point, is_mixed) = (cell.contains('.'), numbers.only != [0, 0]);
        let usual = has_point && !self.has_semicolons;
        let by_habit = column.separator_parts_thousands().then_some(usize::from(has_point));
        self.mark.or(usual.then_some(0)).or(by_habit).filter(|_| !is_mixed)
    }

    fn order_of(&self, dates: &Readings) -> Option<usize> {
        let given = self.options.files.date_order.map(|order| usize::from(order != ORDERS[0]));
        let others = self.order.filter(|_| dates.only == [0, 0]);
        let harmless = dates.ambiguous.is_none() && dates.only == [0, 0];
        given.or(evident(dates)).or(others).or(harmless.then_some(0))
    }

    fn doubt(&self, name: &str, readings: &Readings, could_be: &str, help: &str) -> Error {
        let (name, table) = (words::plain(name), words::plain(self.table));
        let holds = match readings.ambiguous.as_ref().filter(|_| !self.options.hide_values) {
            Some(cell) => format!("{}, which", words::quoted(cell)),
            None => "values that".to_owned(),
        };
        let message = format!(
            "The column `{name}` of `{table}` is ambiguous: it holds {holds} could be {could_be}."
        );
        Error::new(ErrorCode::BadOption, message, help)
    }

    fn about_formulas(&self, name: &str) -> Error {
        let (name, table) = (words::plain(name), words::plain(self.table));
        let message =
            format!("The column `{name}` of `{table}` has formulas whose values weren't saved.");
        let help = "Open the workbook in a spreadsheet program, and save it again.";
        Error::new(ErrorCode::DatabaseFailed, message, help)
    }

    /// For a column of text whose cells are often values, and so may be meant as such.
    fn about_a_mixture(&self, name: &str, column: &Evidence) -> Option<Finding> {
        let are_codes =
            column.codes * CODE_PARTS >= column.filled && column.numbers.is_fine == [false; 2];
        let numbers = column.numbers.accepted() * u64::from(column.has_bare_value && !are_codes);
        let (cells, kind) = match column.dates.accepted() {
            dates if dates > numbers => (dates, "date"),
            _ => (numbers, "number"),
        };
        let (name, table) = (words::plain(name), words::plain(self.table));
        let message = format!(
            "The column `{name}` of `{table}` mixes {kind}s with other cells, and is compared as text."
        );
        let help = format!(
            "To compare {kind}s, add --column-type {}. Cells that are none then count as NULL.",
            words::shell(&format!("{name}={kind}"))
        );
        (cells > 0 && cells * MISFIT_PARTS >= column.filled)
            .then(|| Finding::new(FindingCode::FileLayout, Level::Note, message, help))
    }

    fn about_na(&self, name: &str) -> Finding {
        let (reading, help) = match self.uses_na {
            true => ("NULL, as it is among the table's numbers", "If it is a code, add --null ''."),
            false => {
                ("text, like the column's other codes", "If it means no value, add --null NA.")
            }
        };
        let (name, table) = (words::plain(name), words::plain(self.table));
        let message = format!("In the column `{name}` of `{table}`, NA is read as {reading}.");
        Finding::new(FindingCode::FileLayout, Level::Note, message, help)
    }
}

/// The reading that some cells demand, unless many demand the other.
fn evident(readings: &Readings) -> Option<usize> {
    let [first, second] = readings.only;
    (first.max(second) > MISFIT_PARTS * first.min(second)).then_some(usize::from(second > first))
}

fn kind_of(column: &Evidence) -> ColumnType {
    let holds = |cells: u64| {
        let misfits = column.filled - cells;
        cells > misfits
            && (misfits * MISFIT_PARTS <= column.filled || column.words.len() <= FEW_WORDS)
    };
    match () {
        () if holds(column.dates.accepted()) => ColumnType::Date,
        () if !column.has_bare_value => ColumnType::Text,
        () if holds(column.numbers.accepted()) && column.codes == 0 => ColumnType::Number,
        () if holds(column.booleans) => ColumnType::Boolean,
        () => ColumnType::Text,
    }
}
