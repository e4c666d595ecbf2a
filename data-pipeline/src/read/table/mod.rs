//! Reads tables. Every format becomes rows of text cells; the first rows show what the columns
//! are, and the pool reads the rest.

mod analysis;
mod cells;
mod chess_db;
mod delimited;
mod detect;
mod engine_lines;
mod evaluation;
mod games;
mod header;
mod json;
mod layout;
mod lichess_lists;
mod movetext;
mod number;
mod outcome;
mod parquet;
mod plan;
mod planes;
mod positions;
mod reader;
mod record;
mod rows;
mod xlsx;

pub(super) use chess_db::{looks_like_chess_db, read as read_chess_db};
pub(super) use delimited::{has_several_cells, looks_like_header, read as read_delimited};
pub(super) use json::{looks_like_json, read as read_json};
pub(super) use parquet::read as read_parquet;
pub(super) use xlsx::read as read_xlsx;
