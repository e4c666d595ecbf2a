//! JSON Lines, and JSON in the shapes that pandas and web services write.

mod document;

use csv::StringRecord;
use serde_json::Value;

use super::{Column, Record, Table, cells, column, planes};
use crate::input::text::{Text, clean, lines, long_line};
use crate::parallel::map_ordered;
use crate::prepare::{Intake, Reading};
use crate::rejection::{Fault, Place, Reason, excerpt};

pub(crate) fn looks_like_json(head: &str) -> bool {
    let mut marks = head.chars().filter(|c| !c.is_whitespace());
    match (marks.next(), marks.next()) {
        (Some('{'), Some('"')) => {
            head.contains(':') && !head.contains("\"}")
                || head.split(['}', '\n']).take(4).any(|part| part.contains(':'))
        }
        (Some('['), Some('{' | '[' | '"' | ']')) => true,
        _ => head.starts_with('[') && head.lines().next().is_some_and(planes::resemble),
    }
}

pub(crate) fn read(text: &mut Text, intake: &mut Intake) -> Reading {
    let head = text.head().trim_start();
    // A few lines are tried, in case the first is the broken one. The last of a list's lines is a
    // record by itself too, so lines count only if they start as the text does.
    let first_lines = head.lines().filter(|line| line.get(..1) == head.get(..1)).take(4);
    let is_lines = first_lines
        .filter_map(|line| serde_json::from_str(line).ok())
        .any(|value| is_record(&value))
        && !head.starts_with("[\n");
    let is_records = serde_json::Deserializer::from_str(head)
        .into_iter()
        .next()
        .is_some_and(|first| first.is_ok_and(|value: Value| value.is_object() && is_record(&value)));
    let mut table = Table::new(intake, Some(Vec::new()));
    let reading = if is_lines {
        read_lines(text, &mut table)
    } else {
        document::read(text, is_records, &mut table)
    };
    match reading {
        Err(cut @ crate::prepare::Stop::CutShort(_)) if !table.pending.is_empty() => {
            table.finish().and(Err(cut))
        }
        reading => reading.and_then(|()| table.finish()),
    }
}

/// Whether a value is one row, as opposed to a whole table.
fn is_record(value: &Value) -> bool {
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

fn cell_of(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.is_ascii() => text,
        Value::String(text) => clean(&text).into_owned(),
        other => other.to_string(),
    }
}

/// One row of JSON, as text.
enum Fields {
    Named(Vec<(String, String)>),
    Listed(StringRecord),
}

impl Fields {
    fn of(value: Value) -> Self {
        match value {
            Value::Object(fields) => {
                let mut named = Vec::with_capacity(fields.len());
                for (name, value) in fields {
                    match value {
                        // As in Chess.com's `"white": {"rating": 1500}`.
                        Value::Object(inner)
                            if column::is_header_of(&name, [Column::White, Column::Black]) =>
                        {
                            named.extend(
                                inner
                                    .into_iter()
                                    .map(|(key, value)| (format!("{name}.{key}"), cell_of(value))),
                            );
                        }
                        value => named.push((name, cell_of(value))),
                    }
                }
                Fields::Named(named)
            }
            Value::Array(items) if items.len() < crate::encoding::PLANES => {
                Fields::Listed(items.into_iter().map(cell_of).collect())
            }
            lone => Fields::Listed([cell_of(lone)].into_iter().collect()),
        }
    }

    fn push_to(self, table: &mut Table, place: Place) -> Reading {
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

fn read_lines(text: &mut Text, table: &mut Table) -> Reading {
    const PIECE_BYTES: usize = 256 << 10;
    let mut lines = lines(text).filter(|(_, line)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    let pieces = std::iter::from_fn(|| {
        let mut piece = Vec::new();
        let mut bytes = 0;
        while let Some(line) = (bytes < PIECE_BYTES).then(|| lines.next()).flatten() {
            bytes += line.1.as_ref().unwrap_or_else(|start| start).len() + 32;
            piece.push(line);
        }
        (!piece.is_empty()).then_some(piece)
    });
    let parse = |line: Result<String, String>| -> Result<Fields, (Fault, String)> {
        let line = line.map_err(|start| (long_line(), excerpt(&start)))?;
        let value = serde_json::from_str(line.trim().trim_end_matches(','));
        value.map(Fields::of).map_err(|error| {
            (
                Reason::BrokenRow.because(format!("the line is not JSON ({error})")),
                excerpt(&line),
            )
        })
    };
    let parsed = map_ordered(pieces, move |piece| {
        piece
            .into_iter()
            .map(|(number, line)| (Place::line(number), parse(line)))
            .collect::<Vec<_>>()
    });
    parsed.flatten().try_for_each(|(place, fields)| match fields {
        Ok(fields) => fields.push_to(table, place),
        Err((fault, text)) => table.push(Record::broken(place, fault, &text)),
    })
}
