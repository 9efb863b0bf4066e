//! Lays a page out for a terminal.

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use super::page::{Block, Bullet, Notice, Page, Tone};
use super::{Style, command, grid};
use crate::model::words::{plain, shorten};

/// Tables fall apart in fewer columns, and prose is hard to follow in more.
const NARROWEST: usize = 40;
const WIDEST: usize = 120;
pub(super) const INDENT: &str = "  ";

impl Style {
    /// The text in its tone's colour, if this style has colours.
    pub(crate) fn paint(self, tone: Tone, text: &str) -> String {
        let style = match tone {
            _ if !self.color || text.trim().is_empty() => anstyle::Style::new(),
            Tone::Plain => anstyle::Style::new(),
            Tone::Strong => anstyle::Style::new().bold(),
            Tone::Faint => anstyle::Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default().bold(),
            Tone::Note => AnsiColor::Cyan.on_default().bold(),
            Tone::Warning => AnsiColor::Yellow.on_default().bold(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
            Tone::Verified => AnsiColor::Blue.on_default(),
            Tone::Measured => AnsiColor::Green.on_default(),
            Tone::Approximated => AnsiColor::Yellow.on_default(),
            Tone::Estimated => AnsiColor::Magenta.on_default(),
        };
        format!("{style}{text}{style:#}")
    }

    pub(super) fn columns(self) -> usize {
        self.width.clamp(NARROWEST, WIDEST)
    }
}

/// Any text as safe lines that fit the style: the first after `first`, the others after `rest`.
pub(crate) fn wrap(text: &str, first: &str, rest: &str, style: Style) -> String {
    textwrap::fill(&plain(text), wrapping(style).initial_indent(first).subsequent_indent(rest))
        + "\n"
}

/// Lines break at spaces only: a break at a hyphen would split an option or a finding's code.
pub(super) fn wrapping<'a>(style: Style) -> textwrap::Options<'a> {
    textwrap::Options::new(style.columns())
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
}

pub(super) fn write(page: &Page, style: Style) -> String {
    let mut out = paragraph(Tone::Strong, &page.title, style);
    out += &paragraph(Tone::Faint, &page.subtitle, style);
    let mut under_heading = false;
    for block in &page.blocks {
        let text = match block {
            Block::Part(text) => {
                let rule = "═".repeat(style.columns());
                paragraph(Tone::Faint, &rule, style) + &paragraph(Tone::Strong, text, style)
            }
            Block::Heading(text) => paragraph(Tone::Strong, text, style),
            Block::Text(cell) => paragraph(cell.tone, &cell.text, style),
            Block::Notices(all) => notices(all, style),
            Block::Bullets(items) => items.iter().map(|item| bullet(item, style)).collect(),
            Block::Chart(_) => continue,
            Block::Table(cells) => grid::write(cells, style),
            Block::Sql(sql) => sql.lines().map(|line| wrap(line, INDENT, "    ", style)).collect(),
        };
        if !under_heading && !out.is_empty() {
            out.push('\n');
        }
        under_heading = matches!(block, Block::Heading(_));
        out += &text;
    }
    out
}

fn paragraph(tone: Tone, text: &str, style: Style) -> String {
    if text.is_empty() {
        String::new()
    } else {
        paint_lines(tone, &wrap(text, "", "", style), style)
    }
}

pub(super) fn paint_lines(tone: Tone, lines: &str, style: Style) -> String {
    lines.lines().map(|line| style.paint(tone, line) + "\n").collect()
}

/// Short labels stand in a margin. Longer ones run into their text.
fn notices(notices: &[Notice], style: Style) -> String {
    let label = |notice: &Notice| shorten(&plain(&notice.label), style.columns() - INDENT.len());
    let margin = notices.iter().map(|notice| label(notice).width()).max().unwrap_or(0) + 2;
    let in_margin = margin <= style.columns() / 5;
    let rest = if in_margin { " ".repeat(margin) } else { INDENT.to_owned() };
    let mut out = String::new();
    for notice in notices {
        let label = label(notice);
        let gap = if in_margin { " ".repeat(margin - label.width()) } else { ": ".to_owned() };
        let text = wrap(&notice.text, &format!("{label}{gap}"), &rest, style);
        out += &text.replacen(&label, &style.paint(notice.tone, &label), 1);
        for detail in &notice.details {
            out += &paint_lines(Tone::Faint, &wrap(detail, &rest, &rest, style), style);
        }
    }
    out
}

fn bullet(bullet: &Bullet, style: Style) -> String {
    let command = bullet.command.as_ref().map(|line| command::fold(line, style.columns()));
    wrap(bullet.text.trim_end(), "  - ", "    ", style) + &command.unwrap_or_default()
}
