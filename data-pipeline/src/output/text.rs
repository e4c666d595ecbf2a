//! Rows as CSV, JSON Lines and EPD.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use chessmarro_chess::{centipawns_of, parse_fen};
use serde_json::Value;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;

use super::sink::Sink;
use crate::dataset::columns::COLUMNS;
use crate::error::{AtPath, Result};
use crate::parallel::OrderedJobs;
use crate::record::Row;
use crate::record::move_lists::{moves_text, numbered_moves_text};

type Render = fn(&[Row], &mut Vec<u8>) -> io::Result<()>;

pub(super) struct TextSink {
    file: File,
    path: PathBuf,
    render: Render,
    rendering: OrderedJobs<io::Result<Vec<u8>>>,
}

impl TextSink {
    pub fn new(file: File, path: &Path, render: Render) -> Self {
        TextSink {
            file,
            path: path.to_owned(),
            render,
            rendering: OrderedJobs::with_capacity(4),
        }
    }

    pub fn csv(mut file: File, path: &Path) -> Result<Self> {
        writeln!(file, "{}", COLUMNS.map(|(name, _)| name).join(",")).at(path)?;
        Ok(TextSink::new(file, path, csv))
    }

    fn append(&mut self, rendered: io::Result<Vec<u8>>) -> Result<()> {
        rendered
            .and_then(|text| self.file.write_all(&text))
            .at(&self.path)
    }
}

impl Sink for TextSink {
    fn write(&mut self, rows: Vec<Row>) -> Result<()> {
        let render = self.render;
        let oldest = self.rendering.push(move || {
            let mut text = Vec::new();
            render(&rows, &mut text).map(|()| text)
        });
        oldest.map_or(Ok(()), |rendered| self.append(rendered))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        while let Some(rendered) = self.rendering.pop() {
            self.append(rendered)?;
        }
        Ok(())
    }
}

/// A row's cells, in the order of [`COLUMNS`].
fn cells(row: &Row) -> [Value; COLUMNS.len()] {
    // By way of its shortest text, so that 0.1 is not written as 0.10000000149.
    let decimal = |number: Option<f32>| {
        number
            .and_then(|number| number.to_string().parse::<f64>().ok())
            .into()
    };
    let details = row.details();
    let context = &row.context;
    [
        row.fen.as_str().into(),
        moves_text(row.played.as_slice()).into(),
        decimal(row.value),
        row.fold.into(),
        row.game.into(),
        row.result.into(),
        row.rating.into(),
        row.plies_to_mate.into(),
        decimal(details.weight),
        details.count.into(),
        numbered_moves_text(&details.policy).into(),
        numbered_moves_text(&details.move_values).into(),
        moves_text(&details.best).into(),
        moves_text(&details.avoid).into(),
        details.themes.clone().into(),
        details.author.clone().into(),
        Some(context.history.to_string())
            .filter(|text| !text.is_empty())
            .into(),
        context.opponent_rating.into(),
        decimal(context.clock),
        context.time_control.map(|control| control.to_string()).into(),
        context.is_best_play.into(),
        row.date.into(),
        row.speed.map(<&str>::from).into(),
        numbered_moves_text(&details.teaching.policy).into(),
        decimal(details.teaching.value),
    ]
}

/// A spreadsheet runs a cell that begins with one of these as a formula.
pub(crate) const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

fn csv(rows: &[Row], out: &mut Vec<u8>) -> io::Result<()> {
    write_cells(rows.iter().map(cells), out)
}

/// Rows of one length as CSV, in which text stays text when a spreadsheet opens it.
pub fn spreadsheet(rows: impl Iterator<Item = Vec<Value>>) -> Vec<u8> {
    let mut out = Vec::new();
    write_cells(rows, &mut out).expect("writing even rows to memory");
    out
}

fn write_cells(
    rows: impl Iterator<Item = impl IntoIterator<Item = Value>>,
    out: &mut Vec<u8>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for row in rows {
        writer.write_record(row.into_iter().map(|cell| match cell {
            Value::Null => String::new(),
            Value::String(text) if text.trim_start_matches(['\'', ' ']).starts_with(FORMULA_STARTS) => {
                format!("'{text}")
            }
            Value::String(text) => text,
            number => number.to_string(),
        }))?;
    }
    writer.flush()
}

pub(super) fn json_lines(rows: &[Row], out: &mut Vec<u8>) -> io::Result<()> {
    for row in rows {
        let named = COLUMNS
            .iter()
            .zip(cells(row))
            .map(|((name, _), cell)| ((*name).to_owned(), cell));
        serde_json::to_writer(&mut *out, &named.collect::<serde_json::Map<_, _>>())?;
        out.push(b'\n');
    }
    Ok(())
}

pub(super) fn epd(rows: &[Row], out: &mut Vec<u8>) -> io::Result<()> {
    /// A won game has no finite score. This one reads back as a value of exactly 1.
    const CERTAIN_CENTIPAWNS: f32 = 30_000.0;
    for row in rows {
        let position = parse_fen(row.fen.as_str()).map_err(io::Error::other)?;
        let san = |uci: &UciMove| {
            uci.to_move(&position)
                .map(|legal| SanPlus::from_move(position.clone(), legal).to_string())
        };
        write!(out, "{}", row.fen.position_key())?;
        for (opcode, moves) in [("bm", row.right_moves()), ("am", &row.details().avoid)] {
            if !moves.is_empty() {
                let moves = moves
                    .iter()
                    .map(san)
                    .collect::<Result<Vec<_>, _>>()
                    .map_err(io::Error::other)?;
                write!(out, " {opcode} {};", moves.join(" "))?;
            }
        }
        if let Some(value) = row.value {
            write!(
                out,
                " ce {};",
                centipawns_of(value)
                    .clamp(-CERTAIN_CENTIPAWNS, CERTAIN_CENTIPAWNS)
                    .round() as i32
            )?;
        }
        if let Some(themes) = &row.details().themes {
            // EPD strings have no escapes that all readers share.
            write!(
                out,
                " id \"{}\";",
                themes.replace(|c: char| c.is_control() || "\";\\".contains(c), " ")
            )?;
        }
        writeln!(
            out,
            " hmvc {}; fmvn {};",
            shakmaty::Position::halfmoves(&position),
            shakmaty::Position::fullmoves(&position)
        )?;
    }
    Ok(())
}
