//! A shell command on lines of limited width, which can still be pasted.

use unicode_width::UnicodeWidthChar;

use crate::model::words;

const FIRST_INDENT: &str = "      ";
const NEXT_INDENT: &str = "        ";
/// Room for what ends a broken line: a space or a quote, and the backslash.
const LINE_END: usize = 2;

/// The command, indented, with a backslash wherever it had to be broken.
pub(super) fn fold(command: &str, columns: usize) -> String {
    let command = words::plain_lines(command);
    let room = columns.saturating_sub(LINE_END);
    let mut out = String::from(FIRST_INDENT);
    let mut used = out.len();
    let arguments = arguments(&command);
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
                used = if letter.text == "\n" { 0 } else { used + width(&word[at..=at]) };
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
    argument.split_inclusive(|letter| letter.text == " " || letter.text == "\n")
}

fn width(letters: &[Letter]) -> usize {
    letters.iter().flat_map(|letter| letter.text.chars()).filter_map(|c| c.width()).sum()
}

/// A character, or a backslash and the character that it escapes.
struct Letter {
    text: String,
    /// Whether single quotes are open just before it.
    in_single_quotes: bool,
}

fn arguments(command: &str) -> Vec<Vec<Letter>> {
    let (mut arguments, mut argument) = (Vec::new(), Vec::new());
    let mut quote = None;
    let mut characters = command.chars();
    while let Some(character) = characters.next() {
        let in_single_quotes = quote == Some('\'');
        let mut text = character.to_string();
        match character {
            ' ' if quote.is_none() => {
                arguments.push(std::mem::take(&mut argument));
                continue;
            }
            '\\' if !in_single_quotes => text.extend(characters.next()),
            '\'' | '"' if quote.is_none() => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        argument.push(Letter { text, in_single_quotes });
    }
    arguments.push(argument);
    arguments
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use unicode_width::UnicodeWidthStr;

    use super::*;

    #[test]
    fn lines_break_between_words_and_before_an_option() {
        let command =
            r#"headcount audit --db shop.db --sql "select id from orders where total > 100""#;
        let lines = [
            r"      headcount audit --db shop.db \",
            r#"        --sql "select id from orders \"#,
            r#"where total > 100""#,
        ];
        assert_eq!(fold(command, 40), lines.join("\n") + "\n");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn a_folded_command_fits_and_means_the_same(
            arguments in prop::collection::vec("[a 東'\"$!\\\\]{0,90}", 1..5),
        ) {
            let quoted: Vec<_> = arguments.iter().map(|argument| words::shell(argument)).collect();
            let folded = fold(&format!("headcount {}", quoted.join(" ")), 40);
            prop_assert!(folded.lines().all(|line| line.width() <= 40), "{folded}");
            // shlex, unlike a shell, reads a break between two arguments as an empty one.
            let split = shlex::split(&folded.replace(&format!(" \\\n{NEXT_INDENT}"), " "));
            prop_assert_eq!(split.map(|words| words[1..].to_vec()), Some(arguments));
        }
    }
}
