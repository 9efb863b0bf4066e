//! A Parquet file's footer: its columns, its row groups and their statistics.

use std::ops::Range;
use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType};
use parquet::file::metadata::{
    ColumnChunkMetaData, FooterTail, ParquetMetaData, ParquetMetaDataReader,
};
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::schema::types::SchemaDescriptor;

use super::super::contained::contained;
use super::super::disk::Disk;
use super::super::file::DataFile;
use super::super::store::{Bounds, PLACE_BITS, Type, tell_apart};
use super::meaning::{Meaning, Stored};
use crate::engine::sqlite::feed::Halt;
use crate::model::words;

const TAIL_BYTES: u64 = 8;
const LARGEST_FOOTER: u64 = 64 << 20;

/// A column of plain values, or of lists of them.
#[derive(Debug, Clone)]
pub(super) struct Leaf {
    /// Its position among the file's.
    pub(super) position: usize,
    pub(super) name: String,
    pub(super) meaning: Meaning,
    pub(super) is_list: bool,
    /// It holds only NULLs, and so fits any type.
    pub(super) is_void: bool,
}

impl Leaf {
    pub(super) fn kind(&self) -> Type {
        if self.is_list { Type::Text } else { self.meaning.kind() }
    }
}

pub(super) fn read(
    disk: &Disk,
    file: &Arc<DataFile>,
) -> Result<(ParquetMetaData, Vec<Leaf>), Halt> {
    let no_footer = || file.damaged("it doesn't end as a Parquet file does");
    let end = file.bytes().checked_sub(TAIL_BYTES).ok_or_else(no_footer)?;
    let tail = disk.all(file, end..file.bytes())?;
    let tail = tail[..]
        .try_into()
        .ok()
        .and_then(|tail| FooterTail::try_new(tail).ok())
        .ok_or_else(no_footer)?;
    if tail.is_encrypted_footer() {
        return Err(file.fault("is encrypted", "Write it again without encryption."));
    }
    let length = tail.metadata_length() as u64;
    let start = end.checked_sub(length).ok_or_else(no_footer)?;
    if length > LARGEST_FOOTER {
        let fact =
            format!("has a footer of over {}, which is the limit", words::bytes(LARGEST_FOOTER));
        return Err(file.past_a_limit(fact, "Write it with larger row groups."));
    }
    let bytes = disk.all(file, start..end)?;
    let footer = contained(|| ParquetMetaDataReader::decode_metadata(&bytes))
        .map_err(|it| file.damaged(it))?;
    let schema = footer.file_metadata().schema_descr();
    let is_sound = |group: &parquet::file::metadata::RowGroupMetaData| {
        let is_sound = |chunk: &ColumnChunkMetaData| {
            let has_every_row =
                chunk.column_descr().max_rep_level() > 0 || chunk.num_values() == group.num_rows();
            has_every_row
                && chunk.file_path().is_none_or(str::is_empty)
                && extent(chunk).end <= start
        };
        (0..1 << PLACE_BITS).contains(&group.num_rows())
            && group.num_columns() == schema.num_columns()
            && group.columns().iter().all(is_sound)
    };
    let rows =
        || footer.row_groups().iter().map(|group| group.num_rows()).fold(0, i64::saturating_add);
    if !footer.row_groups().iter().all(is_sound) || rows() >= 1 << PLACE_BITS {
        return Err(file.damaged("its footer doesn't agree with itself"));
    }
    let mut leaves: Vec<_> = (0..schema.num_columns()).filter_map(|at| leaf(schema, at)).collect();
    tell_apart(leaves.iter_mut().map(|leaf| &mut leaf.name));
    Ok((footer, leaves))
}

/// The bytes of a chunk. One whose numbers are negative ends past any file.
pub(super) fn extent(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) as u64;
    start..start.saturating_add(chunk.compressed_size() as u64)
}

pub(super) fn dictionary_bytes(chunk: &ColumnChunkMetaData) -> u64 {
    let bytes = extent(chunk);
    (chunk.data_page_offset() as u64).clamp(bytes.start, bytes.end) - bytes.start
}

/// A field of a struct is `address.city`. Lists within lists are left out.
fn leaf(schema: &SchemaDescriptor, position: usize) -> Option<Leaf> {
    let column = Some(schema.column(position)).filter(|column| column.max_rep_level() <= 1)?;
    let (mut names, mut group, mut wrappers) = (Vec::new(), schema.root_schema(), 0);
    for part in column.path().parts() {
        group = group.get_fields().iter().find(|field| field.name() == part)?;
        if wrappers == 0 {
            names.push(part.as_str());
        }
        wrappers = match group.get_basic_info().converted_type() {
            ConvertedType::LIST => 2,
            ConvertedType::MAP => 1,
            _ => wrappers.max(1) - 1,
        };
        if group.is_primitive() {
            break;
        }
    }
    Some(Leaf {
        position,
        name: names.join("."),
        meaning: Meaning::of(&column),
        is_list: column.max_rep_level() > 0,
        is_void: column.logical_type_ref() == Some(&LogicalType::Unknown),
    })
}

/// Old writers ordered unsigned numbers and bytes as if they had a sign, so theirs aren't trusted.
pub(super) fn bounds(chunk: &ColumnChunkMetaData, leaf: &Leaf) -> Option<Bounds> {
    fn of<T: Stored>(statistics: &ValueStatistics<T>, meaning: Meaning) -> Option<Bounds> {
        let mut bytes = Vec::new();
        let least = meaning.cell(statistics.min_opt()?.raw(), &mut bytes)?;
        let greatest = meaning.cell(statistics.max_opt()?.raw(), &mut bytes)?;
        Some(Bounds { ends: [least, greatest], bytes })
    }
    let (statistics, meaning) = (chunk.statistics().filter(|_| !leaf.is_list)?, leaf.meaning);
    let is_old = statistics.is_min_max_deprecated();
    match statistics {
        _ if is_old && meaning == Meaning::Unsigned || matches!(meaning, Meaning::Time(_)) => None,
        Statistics::Int32(own) => of(own, meaning),
        Statistics::Int64(own) => of(own, meaning),
        Statistics::Float(own) => of(own, meaning),
        Statistics::Double(own) => of(own, meaning),
        Statistics::ByteArray(own) if !is_old && meaning == Meaning::Text => of(own, meaning),
        Statistics::FixedLenByteArray(own) if !is_old && matches!(meaning, Meaning::Decimal(_)) => {
            of(own, meaning)
        }
        _ => None,
    }
}
