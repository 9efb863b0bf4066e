//! Text that can only be had from its start, by unpacking or decoding. What has been made is kept,
//! up to a limit, as the types are chosen in one pass and the rows are counted in another.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::super::disk::{Disk, locked};
use super::super::file::DataFile;
use crate::model::words;

pub(super) const KEPT_TEXT: u64 = 40 << 20;
/// Past this size, text may be this many times what was unpacked for it. Tables reach about 20.
pub(super) const HARMLESS_TEXT: u64 = 32 << 20;
pub(super) const GREATEST_RATIO: u64 = 250;
const STEP_BYTES: usize = 64 << 10;

pub(super) type Text = Box<dyn Read + Send>;
/// Starts the text anew. It counts in its argument how many of the file's bytes are behind it.
pub(super) type Opener = Box<dyn Fn(Arc<AtomicU64>) -> Text + Send + Sync>;

pub(super) struct Spool {
    disk: Arc<Disk>,
    file: Arc<DataFile>,
    open: Opener,
    /// The most text that it keeps.
    room: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    kept: Vec<u8>,
    is_whole: bool,
    /// One that has got to the end of `kept`.
    maker: Option<Maker>,
    /// The bytes of text for each of the file's, as far as any reader has got.
    ratio: f64,
}

struct Maker {
    text: Text,
    made: u64,
    behind: Arc<AtomicU64>,
}

impl Spool {
    pub(super) fn new(
        disk: &Arc<Disk>,
        file: &Arc<DataFile>,
        room: u64,
        open: Opener,
    ) -> Arc<Self> {
        let (disk, file) = (Arc::clone(disk), Arc::clone(file));
        Arc::new(Self { disk, file, open, room: room as usize, state: Mutex::default() })
    }

    pub(super) fn text(self: &Arc<Self>) -> Text {
        Box::new(Unspooling { spool: Arc::clone(self), offset: 0, maker: None })
    }

    pub(super) fn ratio(&self) -> f64 {
        locked(&self.state).ratio.max(f64::MIN_POSITIVE)
    }

    fn make(&self, maker: &mut Maker, buffer: &mut [u8]) -> io::Result<usize> {
        self.disk.gauge.check_time().map_err(|halt| self.disk.interrupt(halt))?;
        let length = maker.text.read(buffer)?;
        maker.made += length as u64;
        if maker.made > HARMLESS_TEXT.max(maker.behind.load(Ordering::Relaxed) * GREATEST_RATIO) {
            return Err(self.disk.interrupt(bomb(&self.file)));
        }
        Ok(length)
    }

    fn maker_at(&self, offset: u64) -> io::Result<Maker> {
        let behind = Arc::default();
        let mut maker = Maker { text: (self.open)(Arc::clone(&behind)), made: 0, behind };
        let mut passed = vec![0; STEP_BYTES];
        while maker.made < offset {
            let length = STEP_BYTES.min((offset - maker.made) as usize);
            if self.make(&mut maker, &mut passed[..length])? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(maker)
    }
}

pub(super) fn bomb(file: &DataFile) -> crate::engine::sqlite::feed::Halt {
    let fact = format!(
        "unpacks to over {} and over {GREATEST_RATIO} times its size, which is the limit",
        words::bytes(HARMLESS_TEXT)
    );
    file.past_a_limit(fact, "If it is no compression bomb, unpack it, or save it as CSV.")
}

struct Unspooling {
    spool: Arc<Spool>,
    offset: u64,
    /// Its own, once it is past what the spool has room for.
    maker: Option<Maker>,
}

impl Read for Unspooling {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (spool, mut state) = (&self.spool, locked(&self.spool.state));
        let kept = state.kept.get(self.offset as usize..).unwrap_or_default();
        let length = if !kept.is_empty() || state.is_whole {
            spool.disk.gauge.check_time().map_err(|halt| spool.disk.interrupt(halt))?;
            { kept }.read(buffer)?
        } else {
            // One that fails is dropped, as it may have lost its place.
            let maker =
                self.maker.take().or_else(|| state.maker.take_if(|it| it.made == self.offset));
            let mut maker = maker.map_or_else(|| spool.maker_at(self.offset), Ok)?;
            let length = spool.make(&mut maker, buffer)?;
            state.ratio = maker.made as f64 / maker.behind.load(Ordering::Relaxed).max(1) as f64;
            if self.offset == state.kept.len() as u64 && state.kept.len() < spool.room {
                state.kept.extend_from_slice(&buffer[..length]);
                state.is_whole = length == 0;
                state.maker = (length > 0).then_some(maker);
            } else {
                self.maker = Some(maker);
            }
            length
        };
        self.offset += length as u64;
        Ok(length)
    }
}

/// Counts the bytes that pass through it.
pub(super) struct Counted<R>(pub(super) R, pub(super) Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}
