//! Reads Stockfish's `.plain` training data. A record has a line each for `fen`, `move`, `score`, `ply` and
//! `result`, and then a line `e`. The score and the result are the mover's.

use chessmarro_chess::fen::{parse_fen_noting, split_fen};
use chessmarro_chess::notation::{Letters, right_moves};
use chessmarro_chess::value::{Eval, parse_finite};
use chessmarro_chess::{Fault, Language, Reason, parse_fen};
use shakmaty::Position;
use xxhash_rust::xxh3::xxh3_64;

use super::chunk::ParsedChunk;
use super::lines::{Line, lines};
use super::meaning::{Amount, Scale, engine_scale};
use super::options::ReadOptions;
use super::pipeline::ReadPipeline;
use super::selection::Source;
use super::stop::ReadResult;
use crate::hint::Hint;
use crate::limits::GAME_PLIES;
use crate::record::{EvalUnit, Place, Row, fold_of, not_a_score};
use crate::text::Text;

/// The scores are in Stockfish's own unit, in which its training tools have a pawn at this.
const PAWN: f32 = 208.0;
/// A mate is this, less the plies to it. Anything larger says that there is no score.
const MATE: f32 = 32_000.0;
const MAX_MATE_PLIES: f32 = 256.0;
const KEYS: [&str; 5] = ["fen", "move", "score", "ply", "result"];
/// Enough for a job to be worth a thread's wake-up.
const BATCH_RECORDS: usize = 2_048;
/// Far more than a FEN has.
const MAX_VALUE_BYTES: usize = 256;

pub(super) fn starts_record(line: &str) -> bool {
    let (key, value) = split(line);
    key.eq_ignore_ascii_case("fen") && split_fen(value).is_some_and(|(_, rest)| rest.is_empty())
}

fn split(line: &str) -> (&str, &str) {
    let line = line.trim();
    let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (key, value.trim_start())
}

#[derive(Default)]
struct Record {
    line: u64,
    /// By [`KEYS`].
    values: [String; 5],
    /// Whether it has its `e`. Without that, its last number may have lost digits.
    is_closed: bool,
}

impl Record {
    fn ply(&self) -> Option<u32> {
        self.values[3].parse().ok()
    }

    /// Data that is not shuffled has each game's positions in their order.
    fn follows(&self, earlier: &Record) -> bool {
        self.ply()
            .zip(earlier.ply())
            .is_some_and(|(later, earlier)| later.checked_sub(earlier) == Some(1))
    }

    /// As it is written.
    fn score(&self, unit: Option<EvalUnit>) -> Result<Option<Eval>, Fault> {
        let text = &self.values[2];
        let unreadable = || not_a_score(text);
        if text.is_empty() {
            return Ok(None);
        }
        let number = parse_finite(text).ok_or_else(unreadable)?;
        match (MATE - number.abs(), unit) {
            (..0.0, _) => Ok(None),
            (plies @ ..=MAX_MATE_PLIES, _) => {
                Ok(Some(Eval::Mate((plies / 2.0).ceil().copysign(number) as i16)))
            }
            (_, Some(unit)) => unit.read(number).map(Some).ok_or_else(unreadable),
            (_, None) => Ok(Some(Eval::Centipawns(100.0 * number / PAWN))),
        }
    }
}

/// A key that we do not use is passed over.
fn records(lines: impl Iterator<Item = Line>) -> impl Iterator<Item = Record> {
    let mut lines = lines.peekable();
    std::iter::from_fn(move || {
        let mut record = Record::default();
        while let Some(line) = lines.peek() {
            let (key, value) = split(&line.text);
            let place = KEYS.iter().position(|known| known.eq_ignore_ascii_case(key));
            match place {
                Some(place) if !record.values[place].is_empty() => break,
                Some(place) => {
                    record.values[place] = value[..value.floor_char_boundary(MAX_VALUE_BYTES)].to_owned()
                }
                None => record.is_closed = record.line > 0 && key.eq_ignore_ascii_case("e"),
            }
            if place.is_some() && record.line == 0 {
                record.line = line.number;
            }
            lines.next();
            if record.is_closed {
                break;
            }
        }
        (record.line > 0).then_some(record)
    })
}

pub(super) fn read(text: &mut Text, pipeline: &mut ReadPipeline) -> ReadResult {
    let unit = pipeline.options.eval_unit;
    if unit.is_none() {
        let advice = pipeline.options.wording.of(Hint::OverrideEvalScale);
        pipeline.note(format_args!(
            "Stockfish's training data, with {PAWN} to a pawn; {advice}"
        ));
    }
    let mut records = records(lines(text)).peekable();
    let mut scale = None;
    while records.peek().is_some() {
        let mut batch: Vec<_> = records.by_ref().take(BATCH_RECORDS).collect();
        while let Some(record) = records
            .next_if(|next| batch.len() < BATCH_RECORDS + GAME_PLIES && next.follows(&batch[batch.len() - 1]))
        {
            batch.push(record);
        }
        let scored = |record: &Record| {
            Some((
                parse_fen(&record.values[0]).ok()?,
                Amount::Known(record.score(unit).ok()??),
            ))
        };
        let scale = match scale {
            Some(known) => known,
            None => *scale.insert(engine_scale(batch.iter().filter_map(scored), pipeline)?),
        };
        pipeline.submit(move |chunk, options| {
            for game in batch.chunk_by(|earlier, record| record.follows(earlier)) {
                read_game(game, scale, options, chunk);
            }
        })?;
    }
    Ok(())
}

fn read_game(records: &[Record], scale: Scale, options: &ReadOptions, chunk: &mut ParsedChunk) {
    let last_fen = &records[records.len() - 1].values[0];
    let game = (records.len() > 1).then(|| (xxh3_64(last_fen.as_bytes()) >> 11) as i64);
    let mut rows = Vec::new();
    for record in records {
        chunk.count_record();
        match row_of(record, scale, options, chunk) {
            Ok(mut row) => {
                row.game = game;
                row.fold = game.map_or(row.fold, |game| fold_of(&game.to_le_bytes()));
                rows.push((row, Source::default()));
            }
            Err(fault) => chunk.reject(Place::line(record.line), fault, &record.values.join(" ")),
        }
    }
    chunk.keep_rows(rows, &options.selection);
}

fn row_of(
    record: &Record,
    scale: Scale,
    options: &ReadOptions,
    chunk: &mut ParsedChunk,
) -> Result<Row, Fault> {
    let [fen, played, _, _, result] = &record.values;
    if !record.is_closed {
        return Err(Reason::BrokenRow.because("the record does not end in a line \"e\""));
    }
    let mut repairs = Vec::new();
    let position = parse_fen_noting(fen, &mut |repair| repairs.push(repair))?;
    let mut row = Row::of(&position);
    if !matches!(played.as_str(), "" | "0000" | "(none)") {
        let letters = Letters::of_file(Some(Language::ENGLISH), []);
        row.set_right_moves(right_moves(played, &position, letters)?.0);
        row.context.is_best_play = true;
    }
    if let Some(score) = record.score(options.eval_unit)?
        && let Ok(Some(for_mover)) = scale.read_amount(Amount::Known(score), position.turn())
    {
        row.set_score(for_mover);
    }
    if !result.is_empty() {
        let for_mover = result
            .parse()
            .ok()
            .filter(|result: &i8| (-1..=1).contains(result));
        let for_mover = for_mover.ok_or_else(|| Reason::BadValue.because("the result must be 1, 0 or -1"))?;
        row.set_result(position.turn().fold_wb(for_mover, -for_mover), position.turn());
    }
    chunk.repair_all(repairs);
    Ok(row)
}
