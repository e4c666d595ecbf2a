//! Reads Extended Position Description: a position a line, followed by operations.

use chessmarro_chess::fen::{parse_fen_noting, split_fen};
use chessmarro_chess::notation::{Letters, parse_result};
use chessmarro_chess::value::{Eval, parse_finite, parse_mate};
use chessmarro_chess::{Fault, Reason, Repair, excerpt};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use super::chunk::ParsedChunk;
use super::lines::{Line, batches, lines};
use super::options::ReadOptions;
use super::pipeline::ReadPipeline;
use super::stop::ReadResult;
use crate::record::{Place, Row};
use crate::text::Text;

const OPCODES: [&str; 15] = [
    "bm", "am", "dm", "sm", "pm", "pv", "ce", "id", "acd", "acn", "acs", "eco", "hmvc", "fmvn", "noop",
];

/// Each operation's code, in small letters, and its operands. Collections carry all sorts of
/// notes between semicolons, which come out as unknown codes.
fn operations(text: &str) -> impl Iterator<Item = (String, &str)> {
    let mut quoted = false;
    let parts = text.split(move |c| {
        quoted ^= matches!(c, '"' | '“' | '”');
        c == ';' && !quoted
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).map(|part| {
        let (code, operands) = part.split_once(char::is_whitespace).unwrap_or((part, ""));
        (
            code.trim_end_matches(':').to_ascii_lowercase(),
            operands.trim().trim_matches(['"', '“', '”']),
        )
    })
}

/// Whether a line is a position with an operation after it.
pub(super) fn has_operations(line: &str) -> bool {
    let is_known = |code: &str| OPCODES.contains(&code) || matches!(code.as_bytes(), [b'c', b'0'..=b'9']);
    split_fen(line)
        .and_then(|(_, rest)| operations(rest).next())
        .is_some_and(|(code, operands)| is_known(&code) && !operands.is_empty())
}

fn moves_in(operands: &str) -> impl Iterator<Item = &str> + Clone {
    operands
        .split([' ', '\t', ','])
        .filter(|word| !word.is_empty() && !word.starts_with('#') && *word != "e.p.")
}

pub(super) fn read(text: &mut Text, pipeline: &mut ReadPipeline) -> ReadResult {
    let answers = text
        .head()
        .lines()
        .filter_map(split_fen)
        .flat_map(|(_, rest)| operations(rest));
    let letters = pipeline.letters(
        answers
            .filter(|(code, _)| code == "bm" || code == "am")
            .flat_map(|(_, operands)| moves_in(operands)),
    );
    for batch in batches(lines(text)) {
        pipeline.submit(move |chunk, options| {
            for line in &batch {
                read_line(line, letters, options, chunk);
            }
        })?;
    }
    Ok(())
}

fn read_line(line: &Line, letters: Letters, options: &ReadOptions, chunk: &mut ParsedChunk) {
    let text = line.text.trim();
    if text.is_empty() || text.starts_with(['#', '%', ';']) || text.starts_with("//") {
        return;
    }
    if !line.is_too_long && text.matches('/').count() < 3 && !text.contains(';') {
        return chunk.repair(Repair::TextBetweenGames);
    }
    chunk.count_record();
    let mut repairs = Vec::new();
    match line
        .whole_text()
        .and_then(|_| row_of(text, letters, &mut repairs))
    {
        Ok(row) => {
            chunk.repair_all(repairs);
            chunk.keep(row, &options.selection);
        }
        Err(fault) => chunk.reject(Place::line(line.number), fault, text),
    }
}

fn row_of(line: &str, letters: Letters, repairs: &mut Vec<Repair>) -> Result<Row, Fault> {
    let (fen, rest) = split_fen(line).unwrap_or((line, ""));
    let operations: Vec<_> = operations(rest).collect();
    let all = |wanted: &'static str| {
        operations
            .iter()
            .filter(move |(code, _)| code == wanted)
            .map(|&(_, operands)| operands)
    };
    let first = |wanted| all(wanted).next();
    let fen = match (first("hmvc"), first("fmvn")) {
        (halfmoves, number) if fen.split_ascii_whitespace().count() == 4 => {
            format!("{fen} {} {}", halfmoves.unwrap_or("0"), number.unwrap_or("1"))
        }
        _ => fen.to_owned(),
    };
    let position = parse_fen_noting(&fen, &mut |repair| repairs.push(repair))?;
    let mut row = Row::of(&position);

    let mut best: Vec<_> = all("bm").flat_map(moves_in).collect();
    row.context.is_best_play = !best.is_empty() || first("pv").is_some();
    if best.is_empty() {
        best.extend(
            ["sm", "pm", "pv"]
                .into_iter()
                .filter_map(first)
                .flat_map(moves_in)
                .next(),
        );
    }
    row.set_right_moves(legal_moves(&best, &position, letters, repairs)?);
    let avoid = legal_moves(
        &all("am").flat_map(moves_in).collect::<Vec<_>>(),
        &position,
        letters,
        repairs,
    )?;
    if !avoid.is_empty() {
        row.details_mut().avoid = avoid;
    }

    // `bm #3` is not standard, but mate collections use it.
    let mate = first("dm").or_else(|| {
        all("bm")
            .flat_map(str::split_whitespace)
            .find(|word| word.starts_with('#'))
    });
    let score = match (mate, first("ce")) {
        (Some(text), _) => Some(
            text.parse()
                .ok()
                .or_else(|| parse_mate(text))
                .map(Eval::Mate)
                .ok_or(text),
        ),
        (None, Some(text)) => Some(parse_finite(text).map(Eval::Centipawns).ok_or(text)),
        (None, None) => None,
    };
    if let Some(score) = score {
        row.set_score(
            score
                .map_err(|text| Reason::BadValue.because(format!("\"{}\" is not a score", excerpt(text))))?,
        );
    }
    if let Some(for_white) = first("c9").and_then(parse_result) {
        row.set_result(for_white, position.turn());
    }
    if let Some(name) = first("id").filter(|name| !name.is_empty()) {
        row.details_mut().themes = Some(name.to_owned());
    }
    Ok(row)
}

fn legal_moves(
    words: &[&str],
    position: &Chess,
    letters: Letters,
    repairs: &mut Vec<Repair>,
) -> Result<Vec<UciMove>, Fault> {
    let (read, translated) = letters.read(words.iter().copied(), |reader| {
        words
            .iter()
            .map(|word| reader.parse_real(word, position))
            .collect::<Result<Vec<_>, _>>()
    })?;
    repairs.extend(translated.then_some(Repair::Translated));
    let mut moves = Vec::new();
    for uci in read.into_iter().map(UciMove::from_standard) {
        if !moves.contains(&uci) {
            moves.push(uci);
        }
    }
    Ok(moves)
}
