//! Finding the draw behind a file that has lost its stamps, by drawing again.

use std::collections::{HashMap, HashSet};

use super::allowance::Allowance;
use super::judgments::Judgments;
use super::sample::Sampling;
use super::stamp::Stamp;
use crate::count::survey::Connection;
use crate::model::{Among, Error, ErrorCode, Request, Result, words};

/// A file may have this share of stray rows, or two, and still be taken for the draw. Another
/// draw of a large table shares next to none.
const STRAY_SHARE: f64 = 0.1;
const STRAY_ROWS: usize = 2;

/// A file may leave rows out, so a draw of unknown size is taken to have up to this many times more.
const MOST_LEFT_OUT: usize = 4;

/// A row that follows a gap of less chance than this lies beyond the end of the draw.
const UNLIKELY_GAP: f64 = 1e-4;

/// The stamps of the file's rows, from whichever draw has more of them.
pub(super) async fn recognise(
    connection: &mut Connection,
    request: &Request,
    judgments: &Judgments,
    sampling: &Sampling,
    allowance: &mut Allowance<'_>,
) -> Result<HashMap<String, Stamp>> {
    let keys: HashSet<&str> = judgments.lines.iter().map(|line| line.key.as_str()).collect();
    let claimed = judgments.lines.iter().find_map(|line| Stamp::claimed(line.draw.as_deref()?));
    let known_size = sampling.rows.or(claimed.map(|stamp| stamp.drawn));
    // A smaller draw is the start of a larger one, so the size only has to be large enough.
    let ample = (MOST_LEFT_OUT * keys.len()).clamp(Sampling::DEFAULT_ROWS, Sampling::MOST_ROWS);
    let rows = known_size.unwrap_or(ample);
    let allowed = STRAY_ROWS.max((keys.len() as f64 * STRAY_SHARE) as usize);
    let sources = match sampling.among.or(claimed.map(|stamp| stamp.among)) {
        Some(among) => vec![among],
        None if judgments.has_indicators => vec![Among::Pool],
        None => vec![Among::Survivors, Among::Pool],
    };

    let mut best = HashMap::new();
    for among in sources {
        let sampling = Sampling { rows: Some(rows), among: Some(among), ..sampling.clone() };
        let sample =
            super::sample::sample(connection, request, &sampling, &allowance.left(1.0)).await?;
        allowance.spend(&sample.cost);
        let found = sample.rows.into_iter().enumerate();
        let found = found.filter(|(_, row)| keys.contains(row.key.as_str()));
        let (positions, mut found): (Vec<_>, Vec<_>) = found.unzip();
        let is_complete = found.len() == keys.len();
        if known_size.is_none() {
            found.truncate(within_draw(&positions, allowed));
        }
        let found = found.into_iter();
        let drawn = |stamp: Stamp| if known_size.is_some() { stamp.drawn } else { 0 };
        let stamps = found.map(|row| (row.key, Stamp { drawn: drawn(row.stamp), ..row.stamp }));
        let stamps: HashMap<_, _> = stamps.collect();
        if stamps.len() > best.len() {
            best = stamps;
        }
        if is_complete && keys.len() - best.len() < best.len() {
            return Ok(best);
        }
    }
    // Stamps that fail say that the request has changed, so nothing short of a full match will do.
    let strays = keys.len() - best.len();
    if claimed.is_none() && strays <= allowed && strays < best.len() {
        return Ok(best);
    }
    judgments.require_keys(&best)?;
    let first = judgments.lines.iter().find(|line| !best.contains_key(&line.key));
    let message = format!(
        "{} of the {} in {} are unknown to this request's draw, the first on line {}.",
        words::whole(strays as u64),
        words::plural(keys.len() as u64, "row"),
        judgments.name(),
        first.map_or(0, |line| line.number),
    );
    let help = if claimed.is_some() {
        "They were drawn with another --from or --where. Use the same request, or draw again."
    } else {
        "Keep the `draw` column that `sample` printed. \
         Without it, repeat its -n, --among, --seed and --max-read, on the same data."
    };
    Err(Error::new(ErrorCode::BadInput, message, help))
}

/// How many of the rows at these ascending positions belong to a draw of unknown size. Up to
/// `strays` at the end don't, if they lie further out than rows left out of the file would explain.
fn within_draw(positions: &[usize], strays: usize) -> usize {
    let first = positions.len().saturating_sub(strays).max(1);
    let mut neighbours = positions.iter().zip(positions.iter().skip(1)).zip(1..).skip(first - 1);
    let beyond = neighbours.find(|((last, next), kept)| {
        // Laplace's rule, as a file that has left nothing out so far still may.
        let left_out = (**last + 2 - kept) as f64 / (**last + 3) as f64;
        left_out.powf((**next - **last - 1) as f64) < UNLIKELY_GAP
    });
    beyond.map_or(positions.len(), |(_, kept)| kept)
}
