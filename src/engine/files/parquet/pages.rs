//! The pages of a column chunk, read through the disk, and checked before they take memory.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::super::disk::{Disk, Reader};
use super::super::file::DataFile;
use crate::engine::sqlite::feed::Halt;
use crate::model::words;

/// What is read first of a page's header, which is all of one without long statistics.
pub(super) const HEADER_BYTES: u64 = 128;
/// Writers end a page at 1 MiB, and DuckDB at 100 MB.
const LARGEST_PAGE: u64 = 256 << 20;

#[derive(Clone)]
struct Chunks {
    disk: Arc<Disk>,
    file: Arc<DataFile>,
}

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.file.bytes()
    }
}

impl ChunkReader for Chunks {
    type T = Header;

    /// The library reads a page's header so, and nothing else.
    fn get_read(&self, start: u64) -> Result<Header> {
        let reader = Reader::new(&self.disk, &self.file, start..start, HEADER_BYTES);
        Ok(Header { reader, start: Vec::new(), chunks: self.clone() })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let bytes = self.disk.all(&self.file, start..start.saturating_add(length as u64));
        bytes.map_err(|halt| self.disk.interrupt(halt).into())
    }
}

/// Watches the size that a header declares go by, as the library would allocate it unasked.
struct Header {
    reader: Reader,
    start: Vec<u8>,
    chunks: Chunks,
}

impl Read for Header {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // In Thrift's compact form: the page's type, and then its unpacked size as a zigzag varint.
        const LONGEST_START: usize = 8;
        let length = self.reader.read(buffer)?;
        self.start.extend(buffer[..length].iter().take(LONGEST_START - self.start.len()));
        if let [0x15, _, 0x15, size @ ..] = &self.start[..]
            && let Some(last) = size.iter().position(|byte| *byte < 0x80)
            && size[..=last].iter().rfold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)) / 2
                > LARGEST_PAGE
        {
            return Err(self.chunks.disk.interrupt(too_large(&self.chunks.file)));
        }
        Ok(length)
    }
}

fn too_large(file: &DataFile) -> Halt {
    let fact = format!(
        "has a page that unpacks to over {}, which is the limit",
        words::bytes(LARGEST_PAGE)
    );
    file.past_a_limit(
        fact,
        "If it is neither corrupt nor a compression bomb, write it with smaller pages.",
    )
}

type Unpacker = for<'a> fn(&'a [u8]) -> Box<dyn Read + 'a>;

pub(super) struct Pages {
    reader: SerializedPageReader<Chunks>,
    chunks: Chunks,
    /// For a codec that the library would let unpack past the size that a page declares.
    unpacker: Option<Unpacker>,
}

impl Pages {
    pub(super) fn of(
        disk: &Arc<Disk>,
        file: &Arc<DataFile>,
        chunk: &ColumnChunkMetaData,
        rows: u64,
    ) -> Result<Self> {
        let unpacker: Option<Unpacker> = match chunk.compression() {
            Compression::GZIP(_) => Some(|bytes| Box::new(MultiGzDecoder::new(bytes))),
            Compression::BROTLI(_) => Some(|bytes| Box::new(brotli::Decompressor::new(bytes, 0))),
            _ => None,
        };
        let codec =
            if unpacker.is_some() { Compression::UNCOMPRESSED } else { chunk.compression() };
        let chunk = chunk.clone().into_builder().set_compression(codec).build()?;
        let chunks = Chunks { disk: Arc::clone(disk), file: Arc::clone(file) };
        let reader = SerializedPageReader::new(chunks.clone().into(), &chunk, rows as usize, None)?;
        Ok(Self { reader, chunks, unpacker })
    }

    fn unpack(&self, page: &mut Page, unpacker: Unpacker) -> Result<()> {
        let (bytes, plain) = match page {
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(()),
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        };
        let (levels, packed) = bytes.split_at(plain.min(bytes.len()));
        let mut unpacked = levels.to_vec();
        if !packed.is_empty() {
            unpacker(packed).take(LARGEST_PAGE + 1).read_to_end(&mut unpacked)?;
        }
        if unpacked.len() as u64 > LARGEST_PAGE {
            return Err(self.chunks.disk.interrupt(too_large(&self.chunks.file)).into());
        }
        *bytes = unpacked.into();
        Ok(())
    }

    /// The values in its first page of data, from the header alone.
    pub(super) fn first_values(mut self) -> Result<Option<usize>> {
        while self.peek_next_page()?.is_some_and(|page| page.is_dict) {
            self.skip_next_page()?;
        }
        Ok(self.peek_next_page()?.and_then(|page| page.num_rows.or(page.num_levels)))
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.reader.get_next_page()?;
        if let Some((page, unpacker)) = page.as_mut().zip(self.unpacker) {
            self.unpack(page, unpacker)?;
        }
        match page {
            Some(Page::DictionaryPage { buf, num_values, .. })
                if num_values as usize > 8 * buf.len() =>
            {
                Err(ParquetError::General("a dictionary has more values than bytes".to_owned()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.reader.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.reader.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.reader.at_record_boundary()
    }
}
