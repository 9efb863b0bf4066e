//! What to do about SQL that a database rejects. Its own message seldom says.

use std::ops::Range;

use crate::model::{Error, ErrorCode};

/// The usual mistakes. Each engine tells them from its own errors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mistake {
    Syntax,
    /// An aggregate or a window function in a condition.
    ManyRows,
    NotACondition,
    UnreadableValue,
    UnlikeTypes,
    /// The same, where quoted text is never taken for a date or a number.
    UncastText,
    UnknownFunction,
}

impl Mistake {
    fn remedy(self) -> &'static str {
        match self {
            Self::Syntax => {
                "Look at the marked word and the one before it. Text goes in single quotes, and a \
                 name that is a keyword or has a space in double quotes."
            }
            Self::ManyRows => {
                "A condition tests one row at a time. Compute the value in a SELECT, make that the \
                 pool, and test its column."
            }
            Self::NotACondition => "Compare it with something, so that it is true or false.",
            Self::UnreadableValue => "Write a value of the type that it is compared with.",
            Self::UnlikeTypes => {
                "The two sides differ in type. Dates and text go in single quotes; otherwise cast \
                 one side."
            }
            Self::UncastText => {
                "The types differ. Write a date as DATE '2024-05-01' and a number without quotes, \
                 or cast one side."
            }
            Self::UnknownFunction => {
                "Check its spelling. An application's own functions aren't there."
            }
        }
    }
}

/// Points a database's complaint at the user's text, and adds the remedy if there is a usual one.
pub(super) fn point(
    mut error: Error,
    mistake: Option<Mistake>,
    text: &str,
    place: Option<Range<usize>>,
) -> Error {
    let Some(place) = place else { return error };
    match mistake.filter(|_| error.code == ErrorCode::BadSql) {
        // The database blames the bracket that we put after the text.
        Some(Mistake::Syntax) if place.start >= text.trim_end().len() => {
            error.message = "The SQL ends too soon.".to_owned();
            error.help = "Finish it, or remove what is left hanging at its end.".to_owned();
        }
        Some(mistake) => mistake.remedy().clone_into(&mut error.help),
        None => {}
    }
    error.at(None, text, place)
}
