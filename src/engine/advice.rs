//! What to do about SQL that a database rejects. Its own message seldom says.

use std::ops::Range;

use crate::model::{Error, ErrorCode};

const SYNTAX: &str = "syntax error";

/// Words of either engine's message, and the usual remedy.
const REMEDIES: [(&str, &str); 7] = [
    (
        SYNTAX,
        "Look at the marked word and the one before it. Text goes in single quotes, and a name \
         that is a keyword or has a space in double quotes.",
    ),
    ("aggregate function", ONE_ROW),
    ("window function", ONE_ROW),
    ("must be type boolean", "Compare it with something, so that it is true or false."),
    ("invalid input syntax", "Write a value of the type that it is compared with."),
    (
        "operator does not exist",
        "The two sides differ in type. Dates and text go in single quotes; otherwise cast one side.",
    ),
    ("no such function", "Check its spelling. An application's own functions aren't there."),
];

const ONE_ROW: &str = "A condition tests one row at a time. Compute the value in a SELECT, make \
                       that the pool, and test its column.";

/// Points a database's complaint at the user's text, and adds the remedy if there is a usual one.
pub(super) fn point(mut error: Error, text: &str, place: Range<usize>) -> Error {
    if error.code == ErrorCode::BadSql {
        if error.message.contains(SYNTAX) && place.start >= text.trim_end().len() {
            // The database blames the bracket that we put after the text.
            error.message = "The SQL ends too soon.".to_owned();
            error.help = "Finish it, or remove what is left hanging at its end.".to_owned();
        } else if let Some((_, help)) = REMEDIES.iter().find(|(w, _)| error.message.contains(w)) {
            error.help = (*help).to_owned();
        }
    }
    error.at(None, text, place)
}
