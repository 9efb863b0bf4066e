//! A suggested command as text that any POSIX shell reads back as the same arguments.

use unicode_width::UnicodeWidthChar;

use crate::model::{ActionStep, words};

const PROGRAM: &str = "headcount";
const FIRST_INDENT: &str = "      ";
const NEXT_INDENT: &str = "        ";
/// Room for what ends a broken line: a space or a quote, and the backslash.
const LINE_END: usize = 2;

/// A step as a sentence that ends in its command, for programs: an argument keeps its line breaks.
pub(crate) fn sentence(step: &ActionStep) -> String {
    if step.arguments.is_empty() {
        return step.text.clone();
    }
    let quote = |at: usize| match is_server(&step.arguments, at) {
        true => format!("\"{}\"", ActionStep::SERVER),
        false => words::shell(&step.arguments[at]),
    };
    let arguments: Vec<_> = (0..step.arguments.len()).map(quote).collect();
    format!("{}: {PROGRAM} {}", step.text, arguments.join(" "))
}

/// What a reader is told before a step's command. Left to mean another server, it would count there.
pub(crate) fn introduction(ActionStep { text, arguments, .. }: &ActionStep) -> String {
    match (0..arguments.len()).any(|at| is_server(arguments, at)) {
        true => format!("{text}, with DATABASE_URL set to this database:"),
        false => format!("{text}:"),
    }
}

/// The command on one line of printable characters, which no layout can spoil.
pub(crate) fn line(arguments: &[String]) -> String {
    let text = |letters: Vec<Letter>| letters.into_iter().map(|it| it.text).collect::<String>();
    spelled(arguments).into_iter().map(text).collect::<Vec<_>>().join(" ")
}

/// The same, indented, with a backslash wherever it had to be broken.
pub(crate) fn fold(arguments: &[String], columns: usize) -> String {
    let room = columns.saturating_sub(LINE_END);
    let mut out = String::from(FIRST_INDENT);
    let mut used = out.len();
    let arguments = spelled(arguments);
    let is_option = |argument: &[Letter]| argument.first().is_some_and(|first| first.text == "-");
    let on_a_new_line = room.saturating_sub(NEXT_INDENT.len());
    for (position, argument) in arguments.iter().enumerate() {
        // An option goes to the next line with its value.
        let value = arguments.get(position + 1).filter(|v| is_option(argument) && !is_option(v));
        let needed =
            needs(argument, on_a_new_line) + value.map_or(0, |v| 1 + needs(v, on_a_new_line));
        if position > 0 && used + 1 + needed > room {
            out += &format!(" \\\n{NEXT_INDENT}");
            used = NEXT_INDENT.len();
        } else if position > 0 {
            out.push(' ');
            used += 1;
        }
        for word in words_of(argument) {
            for (at, letter) in word.iter().enumerate() {
                let ahead =
                    if at == 0 && width(word) < on_a_new_line { word } else { &word[at..=at] };
                if used + width(ahead) > room {
                    // An indent would become part of the argument, as would a backslash in quotes.
                    out += if letter.in_single_quotes { "'\\\n'" } else { "\\\n" };
                    used = usize::from(letter.in_single_quotes);
                }
                out += &letter.text;
                used += width(&word[at..=at]);
            }
        }
    }
    out + "\n"
}

/// The room that an argument needs to start in: its own width, or its first word's if no line
/// could hold it whole.
fn needs(argument: &[Letter], line: usize) -> usize {
    match width(argument) {
        whole if whole <= line => whole,
        _ => words_of(argument).next().map_or(0, width),
    }
}

fn words_of(argument: &[Letter]) -> impl Iterator<Item = &[Letter]> {
    argument.split_inclusive(|letter| letter.text == " ")
}

fn width(letters: &[Letter]) -> usize {
    letters.iter().flat_map(|letter| letter.text.chars()).filter_map(|c| c.width()).sum()
}

/// Text that no line break may split.
struct Letter {
    text: String,
    /// Whether single quotes are open just before it.
    in_single_quotes: bool,
}

fn is_server(arguments: &[String], at: usize) -> bool {
    matches!(&arguments[..=at], [_, flag, value] if flag == "--db" && value == ActionStep::SERVER)
}

/// The program's name, and each argument in its quotes.
fn spelled(arguments: &[String]) -> Vec<Vec<Letter>> {
    let spell = |at: usize| match is_server(arguments, at) {
        true => enclosed(ActionStep::SERVER, ["\"", "\""], String::from),
        false => quoted(&arguments[at]),
    };
    [quoted(PROGRAM)].into_iter().chain((0..arguments.len()).map(spell)).collect()
}

fn quoted(argument: &str) -> Vec<Letter> {
    let in_single_quotes = |c: char| if c == '\'' { r"'\''".to_owned() } else { c.to_string() };
    // Not every shell has $'...', and every one has printf.
    let for_printf = |c: char| match c {
        '\0' => String::new(),
        '\n' => r"\n".to_owned(),
        '\\' => r"\\".to_owned(),
        _ if words::is_unprintable(c) => {
            c.to_string().bytes().map(|byte| format!(r"\0{byte:03o}")).collect()
        }
        _ => in_single_quotes(c),
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "+,-./:@_".contains(c);
    if argument.contains(words::is_unprintable) {
        enclosed(argument, ["\"$(printf %b '", "')\""], for_printf)
    } else if !argument.is_empty() && argument.chars().all(is_plain) {
        enclosed(argument, ["", ""], String::from)
    } else if argument.contains('\'') && !argument.contains(['"', '$', '`', '\\', '!']) {
        enclosed(argument, ["\"", "\""], String::from)
    } else {
        enclosed(argument, ["'", "'"], in_single_quotes)
    }
}

fn enclosed(text: &str, [open, close]: [&str; 2], spell: impl Fn(char) -> String) -> Vec<Letter> {
    let in_single_quotes = open.ends_with('\'');
    let rest = text.chars().map(spell).chain([close.to_owned()]);
    let rest = rest.map(|text| Letter { text, in_single_quotes });
    let first = Letter { text: open.to_owned(), in_single_quotes: false };
    [first].into_iter().chain(rest).filter(|letter| !letter.text.is_empty()).collect()
}
