//! Lays a page out for a terminal.

use anstyle::AnsiColor;
use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, ContentLineStyle, LineStyle, TableStyle,
};
use unicode_width::UnicodeWidthStr;

use super::page::{Block, Bullet, Cell, Holds, LONGEST_CELL, Notice, Page, Table, Tone};
use super::{Style, command};
use crate::words::{plain, shorten};

/// Tables fall apart in fewer columns, and prose is hard to follow in more.
const NARROWEST: usize = 40;
const WIDEST: usize = 120;
/// The least room that a wrapping column needs before the others must wrap too.
const NARROWEST_TEXT: usize = 16;
const INDENT: &str = "  ";

// Tables are laid out with these between columns and rows, and coloured afterwards, so that colour
// can't change a layout. `plain` leaves neither in any text.
const COLUMN_BREAK: char = '\u{1f}';
const ROW_BREAK: char = '\u{1e}';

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
    // Breaking at a hyphen would split an option or a finding's code.
    let options = textwrap::Options::new(style.columns())
        .initial_indent(first)
        .subsequent_indent(rest)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::fill(&plain(text), options) + "\n"
}

pub(super) fn write(page: &Page, style: Style) -> String {
    let mut out = paragraph(Tone::Strong, &page.title, style);
    out += &paragraph(Tone::Faint, &page.subtitle, style);
    let mut under_heading = false;
    for block in &page.blocks {
        if !under_heading && !out.is_empty() {
            out.push('\n');
        }
        under_heading = matches!(block, Block::Heading(_));
        out += &match block {
            Block::Part(text) => {
                let rule = "═".repeat(style.columns());
                paragraph(Tone::Faint, &rule, style) + &paragraph(Tone::Strong, text, style)
            }
            Block::Heading(text) => paragraph(Tone::Strong, text, style),
            Block::Text(cell) => paragraph(cell.tone, &cell.text, style),
            Block::Notices(all) => notices(all, style),
            Block::Bullets(items) => items.iter().map(|item| bullet(item, style)).collect(),
            Block::Chart(_) => String::new(),
            Block::Table(cells) => table(cells, style),
            Block::Sql(sql) => sql.lines().map(|line| wrap(line, INDENT, "    ", style)).collect(),
        };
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

fn paint_lines(tone: Tone, lines: &str, style: Style) -> String {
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

fn table(table: &Table, style: Style) -> String {
    let header: Vec<Cell> = table.columns.iter().map(|c| Cell::new(Tone::Faint, &c.name)).collect();
    let rows = || std::iter::once(&header).chain(&table.rows);
    let layout = lay_out(table, rows(), style.columns());
    let mut lines = layout.lines();
    let mut out = String::new();
    for (position, row) in rows().enumerate() {
        // A cell's lines are its text until that many letters have passed, and then its note.
        let mut letters_left: Vec<_> = row.iter().map(|c| letters(&tidy(&c.drawn()))).collect();
        let mut width = 0;
        for line in lines.by_ref().take_while(|line| !line.contains(ROW_BREAK)) {
            width = line.width();
            let pieces = line.trim_end_matches([' ', COLUMN_BREAK]).split(COLUMN_BREAK);
            let painted = pieces.zip(row).zip(&mut letters_left).map(|((piece, cell), left)| {
                let tone = if *left > 0 { cell.tone } else { Tone::Faint };
                *left = left.saturating_sub(letters(piece));
                style.paint(tone, piece)
            });
            out += &(painted.collect::<Vec<_>>().join(" ") + "\n");
        }
        if position == 0 {
            out += &paint_lines(Tone::Faint, &"─".repeat(width), style);
        }
    }
    out
}

fn lay_out<'a>(table: &Table, rows: impl Iterator<Item = &'a Vec<Cell>>, width: usize) -> String {
    let breaks = TableStyle::new()
        .content_lines(ContentLineStyle::none().junction(COLUMN_BREAK))
        .row_separator(LineStyle::none().fill(ROW_BREAK));
    let mut grid = comfy_table::Table::new();
    grid.load_style(breaks).set_content_arrangement(ContentArrangement::Dynamic);
    grid.set_width(width as u16).add_rows(rows.map(|row| {
        row.iter().map(|cell| match cell.note.as_str() {
            "" => tidy(&cell.drawn()),
            note => format!("{}\n{}", tidy(&cell.drawn()), tidy(note)),
        })
    }));
    let needed = table.columns.iter().zip(grid.column_max_content_widths()).map(|(column, own)| {
        2 + if column.holds == Holds::Text { NARROWEST_TEXT.min(own.into()) } else { own.into() }
    });
    let roomy = needed.sum::<usize>() <= width + 2;
    for (column, laid) in table.columns.iter().zip(grid.column_iter_mut()) {
        laid.set_padding((u16::from(laid.index > 0), 0));
        if column.holds == Holds::Number {
            laid.set_cell_alignment(CellAlignment::Right);
        }
        if roomy && column.holds != Holds::Text {
            laid.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    grid.to_string()
}

fn tidy(text: &str) -> String {
    shorten(&plain(text), LONGEST_CELL)
}

fn letters(text: &str) -> usize {
    text.chars().filter(|character| !character.is_whitespace()).count()
}
