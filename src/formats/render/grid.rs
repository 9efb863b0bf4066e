//! Lays a table out for a terminal.

use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, ContentLineStyle, LineStyle, TableStyle,
};
use unicode_width::UnicodeWidthStr;

use super::Style;
use super::Tone;
use super::style::{INDENT, paint_lines, wrap};
use super::table::{Cell, Holds, LONGEST_CELL, Table};
use crate::model::words::{plain, shorten};

/// The least room in which a column of text can be read.
const NARROWEST_TEXT: usize = 12;

// Tables are laid out with these between columns and rows, and coloured afterwards, so that colour
// can't change a layout. `plain` leaves neither in any text.
const COLUMN_BREAK: char = '\u{1f}';
const ROW_BREAK: char = '\u{1e}';

pub(super) fn write(table: &Table, style: Style) -> String {
    let header: Vec<Cell> = table.columns.iter().map(|c| Cell::new(Tone::Faint, &c.name)).collect();
    let rows = || std::iter::once(&header).chain(&table.rows);
    let Some(layout) = lay_out(table, rows(), style.columns()) else {
        return table.rows.iter().map(|row| stacked(table, row, style)).collect();
    };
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

/// `None` when the columns can't stand side by side in this width.
fn lay_out<'a>(
    table: &Table,
    rows: impl Iterator<Item = &'a Vec<Cell>>,
    width: usize,
) -> Option<String> {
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
    if needed.sum::<usize>() > width + 2 {
        return None;
    }
    for (column, laid) in table.columns.iter().zip(grid.column_iter_mut()) {
        laid.set_padding((u16::from(laid.index > 0), 0));
        if column.holds == Holds::Number {
            laid.set_cell_alignment(CellAlignment::Right);
        }
        if column.holds != Holds::Text {
            laid.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    Some(grid.to_string())
}

/// A row as a paragraph: its cells up to the first of text, and under them each other by its name.
fn stacked(table: &Table, row: &[Cell], style: Style) -> String {
    let whole = |cell: &Cell| match cell.note.as_str() {
        "" => tidy(&cell.drawn()),
        note => format!("{} ({})", tidy(&cell.drawn()), tidy(note)),
    };
    let last = table.columns.iter().position(|column| column.holds == Holds::Text).unwrap_or(0);
    let lead: Vec<_> = row.iter().take(last + 1).map(whole).collect();
    let rest = table.columns.iter().zip(row).skip(last + 1);
    let rest = rest.filter(|(_, cell)| !cell.text.is_empty()).map(|(column, cell)| {
        let line = format!("{}: {}", column.name, whole(cell));
        paint_lines(cell.tone, &wrap(&line, &INDENT.repeat(2), &INDENT.repeat(3), style), style)
    });
    [wrap(lead.join(" ").trim(), "", INDENT, style)].into_iter().chain(rest).collect()
}

fn tidy(text: &str) -> String {
    shorten(&plain(text), LONGEST_CELL)
}

fn letters(text: &str) -> usize {
    text.chars().filter(|character| !character.is_whitespace()).count()
}
