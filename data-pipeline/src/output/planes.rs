//! The original project's prepared layout, so that its notebooks can train on our output.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, ListArray, StringArray};
use arrow_buffer::{BooleanBuffer, Buffer, OffsetBuffer};
use arrow_schema::{DataType, Field, Schema};
use chessmarro_chess::encoding::{Bitboards, PLANES, Planes, policy_index};
use chessmarro_chess::value::{ORIGINAL_PAWN_SCALE, centipawns_of};
use parquet::basic::{Compression, GzipLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::parquet::Layout;
use crate::record::Row;

const CELLS: usize = PLANES * 64;

fn cell_field() -> Arc<Field> {
    Arc::new(Field::new_list_field(DataType::Boolean, true))
}

pub(super) fn layout() -> Layout {
    let schema = Schema::new(vec![
        Field::new("board", DataType::List(cell_field()), false),
        Field::new("best", DataType::Int64, true),
        Field::new("fen_original", DataType::Utf8, false),
        Field::new("best_uci", DataType::Utf8, true),
        Field::new("value", DataType::Float64, true),
    ]);
    let properties = WriterProperties::builder().set_compression(Compression::GZIP(GzipLevel::default()));
    // Encoding takes some bytes for each of a row's 4,928 cells, so take few rows at a time.
    Layout {
        schema: Arc::new(schema),
        properties,
        group_rows: 16_384,
        plain_texts: &[],
        piece_rows: 128,
        to_arrays,
    }
}

fn to_arrays(rows: &[Row]) -> Result<Vec<ArrayRef>, ParquetError> {
    let mut words = Vec::with_capacity(rows.len() * PLANES);
    for row in rows {
        let board = Bitboards::from_stored_fen(row.fen.as_bytes());
        let board = board.ok_or_else(|| ParquetError::General(format!("broken FEN {:?}", row.fen)))?;
        words.extend(Planes::of_board(&board).0.map(u64::to_le));
    }
    let cells = BooleanArray::new(
        BooleanBuffer::new(Buffer::from_vec(words), 0, rows.len() * CELLS),
        None,
    );
    let offsets = OffsetBuffer::from_lengths(rows.iter().map(|_| CELLS));
    let original_value =
        |value| f64::from((centipawns_of(value) / 100.0 / ORIGINAL_PAWN_SCALE).clamp(-1.0, 1.0));
    Ok(vec![
        Arc::new(ListArray::new(cell_field(), offsets, Arc::new(cells), None)),
        Arc::new(
            rows.iter()
                .map(|row| row.played.and_then(policy_index).map(i64::from))
                .collect::<Int64Array>(),
        ),
        Arc::new(StringArray::from_iter_values(
            rows.iter().map(|row| row.fen.as_str()),
        )),
        Arc::new(
            rows.iter()
                .map(|row| row.played.map(|uci| uci.to_string()))
                .collect::<StringArray>(),
        ),
        Arc::new(
            rows.iter()
                .map(|row| row.value.map(original_value))
                .collect::<Float64Array>(),
        ),
    ])
}
