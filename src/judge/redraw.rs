//! Finding the draw behind a file that has lost its stamps, by drawing again.

use std::collections::{HashMap, HashSet};

use super::judgments::Judgments;
use super::measure::Allowance;
use super::sample::Sampling;
use super::stamp::Stamp;
use crate::{Among, Database, Error, ErrorCode, Request, Result, words};

/// A file may have this share of stray rows, or two, and still be taken for the draw. Another
/// draw of a large table shares next to none.
const STRAY_SHARE: f64 = 0.1;
const STRAY_ROWS: usize = 2;

/// The stamps of the file's rows, from whichever draw has more of them.
pub(super) async fn recognise(
    database: &mut Database,
    request: &Request,
    judgments: &Judgments,
    sampling: &Sampling,
    allowance: &mut Allowance<'_>,
) -> Result<HashMap<String, Stamp>> {
    let keys: HashSet<&str> = judgments.lines.iter().map(|line| line.key.as_str()).collect();
    let claimed = judgments.lines.iter().find_map(|line| Stamp::claimed(line.draw.as_deref()?));
    let known_size = sampling.rows.or(claimed.map(|stamp| stamp.drawn));
    // A smaller draw is the start of a larger one, so the size only has to be large enough.
    let rows = known_size.unwrap_or(keys.len().max(Sampling::DEFAULT_ROWS));
    let sources = match sampling.among.or(claimed.map(|stamp| stamp.among)) {
        Some(among) => vec![among],
        None => vec![Among::Survivors, Among::Pool],
    };

    let mut best = HashMap::new();
    for among in sources {
        let sampling = Sampling { rows: Some(rows), among: Some(among), ..sampling.clone() };
        let sample = database.sample(request, &sampling, &allowance.left(1.0)).await?;
        allowance.spend(&sample.cost);
        let found = sample.rows.into_iter().filter(|row| keys.contains(row.key.as_str()));
        let drawn = |stamp: Stamp| if known_size.is_some() { stamp.drawn } else { 0 };
        let stamps = found.map(|row| (row.key, Stamp { drawn: drawn(row.stamp), ..row.stamp }));
        let stamps: HashMap<_, _> = stamps.collect();
        if stamps.len() > best.len() {
            best = stamps;
        }
        if best.len() == keys.len() {
            return Ok(best);
        }
    }
    // Stamps that fail say that the request has changed, so nothing short of a full match will do.
    let strays = keys.len() - best.len();
    let allowed = STRAY_ROWS.max((keys.len() as f64 * STRAY_SHARE) as usize);
    if claimed.is_none() && strays <= allowed && strays < best.len() {
        return Ok(best);
    }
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
         Without it, repeat its -n, --seed and --max-read, on the same data."
    };
    Err(Error::new(ErrorCode::BadInput, message, help))
}
