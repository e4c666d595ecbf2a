//! JSON values as a table's rows.

use chessmarro_chess::clean_text;
use chessmarro_chess::encoding::PLANES;
use csv::StringRecord;
use serde_json::Value;

use crate::read::stop::ReadResult;
use crate::read::table::reader::Table;
use crate::read::table::record::Record;
use crate::read::table::{cells, planes};
use crate::record::{Column, Place, column};

/// Whether a value is one row, as opposed to a whole table.
pub(super) fn is_record(value: &Value) -> bool {
    let is_chess = |value: &Value| match value {
        Value::String(text) => cells::resembles_fen(text) || cells::holds_game(text),
        Value::Array(items) if items.len() > 1 => planes::resemble(&value.to_string()),
        _ => false,
    };
    let is_move_list = |value: &Value| {
        value
            .get(0)
            .and_then(Value::as_str)
            .is_some_and(|first| cells::holds_move(first) && !first.contains(' '))
    };
    let is_named = |name: &str, value: &Value| match value {
        Value::String(_) => column::is_header_of(name, [Column::Fen, Column::Moves]),
        _ => is_move_list(value) && column::is_header_of(name, [Column::Moves]),
    };
    match value {
        Value::Object(fields) => {
            let has_fen_column = fields.values().any(|value| {
                value
                    .get(0)
                    .and_then(Value::as_str)
                    .is_some_and(cells::resembles_fen)
            });
            !has_fen_column
                && fields
                    .iter()
                    .any(|(name, value)| is_chess(value) || is_named(name, value))
        }
        Value::Array(items) => {
            is_chess(value) || items.iter().filter(|item| is_chess(item)).count() == 1 && items.len() > 1
        }
        _ => false,
    }
}

pub(super) fn cell_of(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.is_ascii() => text,
        Value::String(text) => clean_text(&text).into_owned(),
        other => other.to_string(),
    }
}

/// Adds each field within a value, under the names that lead to it.
fn flatten(name: String, value: Value, named: &mut Vec<(String, String)>) {
    match value {
        Value::Object(fields) => {
            for (key, inner) in fields {
                flatten(format!("{name}.{key}"), inner, named);
            }
        }
        other => named.push((name, cell_of(other))),
    }
}

/// One row of JSON, as text.
pub(super) enum Fields {
    Named(Vec<(String, String)>),
    Listed(StringRecord),
}

impl Fields {
    pub fn of(value: Value) -> Self {
        match value {
            Value::Object(fields) => {
                let mut named = Vec::with_capacity(fields.len());
                for (name, value) in fields {
                    // As in Chess.com's `"white": {"rating": 1500}`, and Lichess's `"players": {"white": …}`.
                    let is_nested = value.is_object()
                        && (matches!(name.as_str(), "players" | "clock")
                            || column::is_header_of(&name, [Column::White, Column::Black]));
                    if is_nested {
                        flatten(name, value, &mut named);
                    } else {
                        named.push((name, cell_of(value)));
                    }
                }
                Fields::Named(named)
            }
            Value::Array(items) if items.len() < PLANES => {
                Fields::Listed(items.into_iter().map(cell_of).collect())
            }
            lone => Fields::Listed([cell_of(lone)].into_iter().collect()),
        }
    }

    pub fn push_to(self, table: &mut Table, place: Place) -> ReadResult {
        let named = match self {
            Fields::Listed(cells) => return table.push(Record::new(place, cells)),
            Fields::Named(named) => named,
        };
        let mut cells = Vec::with_capacity(named.len());
        for (name, cell) in &named {
            let index = table.column_named(name)?;
            cells.resize(cells.len().max(index + 1), "");
            cells[index] = cell;
        }
        table.push(Record::new(place, cells.into_iter().collect()))
    }
}
