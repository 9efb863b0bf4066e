//! Lays a page out as GitHub's Markdown, with no HTML in it.

use super::Tone;
use super::page::{Block, Bullet, Notice, Page};
use super::table::{Cell, Holds, LONGEST_CELL, Table};
use crate::model::words::{plain, plain_lines, shorten};

pub(super) fn write(page: &Page) -> String {
    let title = (!page.title.is_empty()).then(|| format!("## {}\n", text(&page.title)));
    let subtitle = (!page.subtitle.is_empty()).then(|| text(&page.subtitle) + "\n");
    let blocks = page.blocks.iter().filter_map(|block| {
        Some(match block {
            Block::Part(heading) => format!("## {}\n", text(heading)),
            Block::Heading(heading) => format!("### {}\n", text(heading)),
            Block::Text(paragraph) => toned(paragraph.tone, &paragraph.text) + "\n",
            Block::Notices(notices) => notices.iter().map(notice).collect(),
            Block::Bullets(bullets) => bullets.iter().map(bullet).collect(),
            Block::Table(cells) => table(cells),
            Block::Sql(sql) => fenced("sql", sql),
            Block::Chart(_) => return None,
        })
    });
    title.into_iter().chain(subtitle).chain(blocks).collect::<Vec<_>>().join("\n")
}

fn notice(notice: &Notice) -> String {
    let details: String =
        notice.details.iter().map(|line| format!("  - {}\n", text(line))).collect();
    format!("- **{}**: {}\n{details}", text(&notice.label), text(&notice.text))
}

fn bullet(bullet: &Bullet) -> String {
    let command = bullet.command.as_ref().map(|command| fenced("sh", command)).unwrap_or_default();
    format!("- {}\n{}", text(&bullet.text), textwrap::indent(&command, "  "))
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let names = table.columns.iter().map(|column| text(&column.name));
    let rules = table.columns.iter().map(|column| match column.holds {
        Holds::Number => "--:".to_owned(),
        Holds::Text | Holds::Label => "---".to_owned(),
    });
    let rows = table.rows.iter().map(|row| line(row.iter().map(cell).collect()));
    [line(names.collect()), line(rules.collect())].into_iter().chain(rows).collect()
}

fn cell(cell: &Cell) -> String {
    let main = toned(cell.tone, &shorten(&cell.drawn(), LONGEST_CELL));
    let note = shorten(&plain(&cell.note), LONGEST_CELL);
    if note.trim().is_empty() {
        main
    } else if cell.note_is_sql && fits_in_code(&note) {
        format!("{main} (`{note}`)")
    } else {
        format!("{main} ({})", text(&note))
    }
}

fn toned(tone: Tone, words: &str) -> String {
    match (tone, text(words)) {
        (Tone::Strong | Tone::Bad, text) if !text.is_empty() => format!("**{text}**"),
        (_, text) => text,
    }
}

/// A code block whose fence is longer than any run of backticks inside it.
fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", plain_lines(code))
}

/// Whether the text is safe in a code span, even where a table or a lax parser reads it first.
fn fits_in_code(text: &str) -> bool {
    let opens_tag = |rest: &str| rest.starts_with(|c: char| c.is_alphabetic() || "/!?".contains(c));
    !text.contains(['`', '|', '\\'])
        && !text.contains("](")
        && !text.split('<').skip(1).any(opens_tag)
}

/// Any text as one line that shows just that text.
fn text(raw: &str) -> String {
    let line = plain(raw);
    let mut out = String::new();
    for piece in line.trim().split_inclusive(ends_a_word) {
        let word = piece.trim_end_matches(ends_a_word);
        out += &if is_live(word) { format!("`{word}`") } else { escaped(word) };
        out += &escaped(&piece[word.len()..]);
    }
    // At the start of a line, "- ", "+ ", "# " and "1. " would begin a list or a heading.
    let digits = out.len() - out.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let marks: &[char] = if digits > 0 { &['.', ')'] } else { &['-', '+', '='] };
    if out[digits..].strip_prefix(marks).is_some_and(|rest| !rest.starts_with(char::is_numeric)) {
        out.insert(digits, '\\');
    }
    out
}

fn ends_a_word(character: char) -> bool {
    character.is_whitespace() || "`|\\<>[]".contains(character)
}

/// Mentions, links, references and emoji are found after escapes are read. Only code stops them.
fn is_live(word: &str) -> bool {
    let follows =
        |mark, test: fn(char) -> bool| word.split(mark).skip(1).any(|s| s.starts_with(test));
    let is_emoji = |name: &str| {
        name.contains(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let between_colons =
        || word.split(':').skip(1).take(word.matches(':').count().saturating_sub(1));
    follows('@', char::is_alphanumeric)
        || follows('#', char::is_numeric)
        || word.contains("://")
        || word.to_ascii_lowercase().contains("www.")
        || between_colons().any(is_emoji)
}

fn escaped(word: &str) -> String {
    let mut out = String::new();
    for (at, character) in word.char_indices() {
        let within_a_name = || {
            word[..at].ends_with(char::is_alphanumeric)
                && word[at + 1..].starts_with(char::is_alphanumeric)
        };
        match character {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' if word.len() > 1 => out += "&amp;",
            '_' if within_a_name() => out.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => {
                out.extend(['\\', character])
            }
            _ => out.push(character),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        for (raw, written) in [
            ("dep_delay > 120", "dep_delay &gt; 120"),
            ("a || `b` *c* _d_ ~e~", r"a \|\| \`b\` \*c\* \_d\_ \~e\~"),
            ("<b>&amp;</b>", "&lt;b&gt;&amp;amp;&lt;/b&gt;"),
            ("ask @team about #12 :tada:", "ask `@team` about `#12` `:tada:`"),
            (
                "![a](https://example.com) WWW.example.com",
                r"!\[a\]`(https://example.com)` `WWW.example.com`",
            ),
            ("one\n\n# two", r"one \# two"),
            ("    1. item", r"1\. item"),
            ("---", r"\---"),
            ("-1.20 at 10:30:00", "-1.20 at 10:30:00"),
        ] {
            assert_eq!(text(raw), written);
        }
    }

    #[test]
    fn code_cannot_close_its_fence() {
        assert_eq!(fenced("sql", "a\n```\nb"), "````sql\na\n```\nb\n````\n");
    }
}
