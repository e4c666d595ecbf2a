//! Parquet tables, ours among them.

use std::fmt::Write;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, FieldRef};
use chessmarro_chess::clean_text;
use csv::StringRecord;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::file::metadata::ParquetMetaData;

use super::reader::Table;
use super::record::Record;
use crate::dataset::footer::{Notes, check_version};
use crate::dataset::{Checksums, Damage, without_panic};
use crate::error::Error;
use crate::parallel::map_ordered;
use crate::read::pipeline::ReadPipeline;
use crate::read::selection::NO_BOTS;
use crate::read::stop::{FileProblem, ReadResult, Stop};
use crate::record::move_lists::numbered_moves_text;
use crate::record::{Column, Place, Teaching, column};

/// Few enough that a batch of 4,928 cells a row stays small.
const BATCH_ROWS: usize = 512;

pub(in crate::read) fn read(file: File, pipeline: &mut ReadPipeline) -> ReadResult {
    let bytes = file.metadata()?.len();
    let metadata =
        without_panic(|| ArrowReaderMetadata::load(&file, Default::default()).map_err(Damage::from))
            .map_err(FileProblem::DamagedParquet)?;
    if let Err(newer @ Error::NewerVersion { .. }) = check_version(Path::new(pipeline.file_name()), &metadata)
    {
        return Err(newer.into());
    }
    let sound_rows =
        without_panic(|| sound_rows(&file, metadata.metadata())).map_err(FileProblem::DamagedParquet)?;
    let notes = Notes::stored(metadata.metadata());
    let is_without_bots = notes.filters.contains(NO_BOTS);
    pipeline.carry_over(notes);
    let fields = metadata.schema().fields();
    // Planes are hundreds of times the work of the FEN that says the same.
    let has_fen = fields
        .iter()
        .any(|field| !field.data_type().is_nested() && column::is_header_of(field.name(), [Column::Fen]));
    let is_needless = |field: &arrow_schema::Field| {
        has_fen && field.data_type().is_nested() && column::is_header_of(field.name(), [Column::Planes])
    };
    let wanted: Vec<_> = (0..fields.len())
        .filter(|&index| !is_needless(&fields[index]))
        .collect();
    let names = wanted.iter().map(|&index| fields[index].name().clone()).collect();
    let all_rows = metadata.metadata().file_metadata().num_rows().max(1) as u64;
    let projection = ProjectionMask::roots(metadata.parquet_schema(), wanted);
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata)
        .with_projection(projection)
        .with_batch_size(BATCH_ROWS)
        .with_limit(sound_rows.unwrap_or(usize::MAX));
    let mut reader =
        without_panic(|| builder.build().map_err(Damage::from)).map_err(FileProblem::DamagedParquet)?;

    let batches =
        std::iter::from_fn(|| without_panic(|| reader.next().transpose().map_err(Damage::from)).transpose());
    let mut table = Table::new(pipeline, Some(names));
    table.is_without_bots = is_without_bots;
    let mut rows = 0;
    for texts in map_ordered(batches, |batch| without_panic(|| texts_of(&batch?))) {
        let texts = match texts {
            Ok(texts) => texts,
            Err(problem) if rows == 0 => return Err(FileProblem::DamagedParquet(problem).into()),
            Err(problem) => {
                return table
                    .finish()
                    .and(Err(Stop::CutShort(std::io::Error::other(problem))));
            }
        };
        table
            .pipeline
            .meter()
            .advance(bytes.saturating_mul(texts.len() as u64) / all_rows);
        for cells in texts {
            rows += 1;
            table.push(Record::new(Place::row(rows), cells))?;
        }
    }
    table.finish()?;
    match sound_rows {
        Some(_) => Err(Stop::CutShort(std::io::Error::other(Damage::Checksum))),
        None => Ok(()),
    }
}

/// If a row group does not match its checksums, the rows before it. Having none is an error.
fn sound_rows(file: &File, metadata: &ParquetMetaData) -> Result<Option<usize>, Damage> {
    let mut rows = 0;
    for (checksums, group) in Checksums::stored(metadata)?
        .iter()
        .flatten()
        .zip(metadata.row_groups())
    {
        match checksums.check(file, group, |_| true) {
            Ok(()) => rows += group.num_rows() as usize,
            Err(damage) if rows == 0 => return Err(damage),
            Err(_) => return Ok(Some(rows)),
        }
    }
    Ok(None)
}

fn teacher_texts(array: &ArrayRef) -> Result<ArrayRef, Damage> {
    let text = |bytes: Option<&[u8]>| {
        let moves = Teaching::moves_in(bytes.unwrap_or_default()).collect::<Option<Vec<_>>>();
        Ok(numbered_moves_text(&moves.ok_or(Damage::MoveList)?))
    };
    let cells = arrow_cast::cast(array, &DataType::Binary)?;
    let texts = cells.as_binary::<i32>().iter().map(text);
    Ok(Arc::new(texts.collect::<Result<StringArray, Damage>>()?))
}

fn texts_of(batch: &RecordBatch) -> Result<Vec<StringRecord>, Damage> {
    let options = FormatOptions::new();
    let as_text = |(field, array): (&FieldRef, &ArrayRef)| match array.data_type() {
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView
            if field.name() == "teacher_policy" =>
        {
            teacher_texts(array)
        }
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => {
            Ok(arrow_cast::cast(array, &DataType::Utf8).unwrap_or_else(|_| array.clone()))
        }
        _ => Ok(array.clone()),
    };
    let fields = batch.schema_ref().fields().iter();
    let arrays = fields
        .zip(batch.columns())
        .map(as_text)
        .collect::<Result<Vec<_>, Damage>>()?;
    // A type that cannot be shown, such as a time in a named zone, holds no chess.
    let formatters: Vec<_> = arrays
        .iter()
        .map(|array| ArrayFormatter::try_new(array, &options).ok())
        .collect();
    let mut records = Vec::with_capacity(batch.num_rows());
    let mut cell = String::new();
    let mut usual_bytes = 0;
    for row in 0..batch.num_rows() {
        let mut record = StringRecord::with_capacity(usual_bytes + 16, arrays.len());
        for (array, formatter) in arrays.iter().zip(&formatters) {
            cell.clear();
            let list = array
                .as_list_opt::<i32>()
                .filter(|_| array.is_valid(row))
                .map(|lists| lists.value(row));
            match (list.as_ref().and_then(|list| list.as_boolean_opt()), formatter) {
                (Some(bits), _) => cell.extend(bits.values().iter().map(|bit| if bit { '1' } else { '0' })),
                (None, Some(formatter)) if array.is_valid(row) => {
                    write!(cell, "{}", formatter.value(row)).map_err(Damage::from)?
                }
                _ => {}
            }
            record.push_field(&clean_text(&cell));
        }
        usual_bytes = record.as_slice().len();
        records.push(record);
    }
    Ok(records)
}
