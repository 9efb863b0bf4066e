//! Lays a page out for a terminal.

use unicode_width::UnicodeWidthStr;

use super::Tone;
use super::page::{Block, Bullet, Notice, Page};
use super::style::{INDENT, paint_lines, wrap};
use super::{Style, grid};
use crate::formats::shell;
use crate::model::words::{plain, shorten};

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
    let command = bullet.command.as_ref().map(|_| shell::fold(&bullet.arguments, style.columns()));
    wrap(bullet.text.trim_end(), "  - ", "    ", style) + &command.unwrap_or_default()
}
