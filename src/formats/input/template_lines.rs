//! Which line of a Jinja template each line of its output came from.

/// A line is looked for this far from the last one found, which bounds the work.
const FARTHEST_STEP: usize = 1_000;

/// For each line of `output`, the template's line, from 1.
///
/// It goes from the end, since dbt puts the SQL of ephemeral models in front. A line that a macro
/// wrote has the line before the next one that was found.
pub(super) fn template_lines(template: &str, output: &str) -> Vec<usize> {
    let patterns: Vec<Vec<&str>> = template.lines().map(literal_pieces).collect();
    let mut next = patterns.len();
    let source = |line: &str| {
        // dbt begins a model's own SQL on the line that ends the last ephemeral one.
        let own = line.trim().strip_prefix(')').map(str::trim_start);
        let fits = |at: &usize| {
            [line.trim()].into_iter().chain(own).any(|line| matches(&patterns[*at], line))
        };
        let earlier = (0..next).rev().take(FARTHEST_STEP).find(fits);
        // A loop gives its lines again.
        let found = earlier.or_else(|| (next..patterns.len()).take(FARTHEST_STEP).find(fits));
        next = found.unwrap_or(next);
        found.map_or(next.max(1), |at| at + 1)
    };
    let mut lines: Vec<_> = output.lines().rev().map(source).collect();
    lines.reverse();
    lines
}

/// The text before, between and after a line's tags.
fn literal_pieces(mut line: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let tags = [("{{", "}}"), ("{%", "%}"), ("{#", "#}")];
    while let Some(open) = line.find('{') {
        let closer = tags.iter().find(|(opener, _)| line[open..].starts_with(opener));
        let Some((_, closer)) = closer else { break };
        pieces.push(line[..open].trim());
        line = line[open..].split_once(closer).map_or("", |(_, rest)| rest);
    }
    pieces.push(line.trim());
    pieces
}

fn matches(pieces: &[&str], line: &str) -> bool {
    match pieces {
        _ if pieces.iter().all(|piece| piece.is_empty()) => false,
        [first, middle @ .., last] => {
            let inside = line.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
            let rest = |line| {
                middle.iter().try_fold(line, |line: &str, piece| Some(line.split_once(piece)?.1))
            };
            inside.and_then(rest).is_some()
        }
        whole => whole == [line],
    }
}
