//! Reads Extended Position Description: a position a line, followed by operations.

mod operations;

use chessmarro_chess::fen::{parse_fen_noting, split_fen};
use chessmarro_chess::notation::{Letters, is_mark, parse_result};
use chessmarro_chess::value::{Eval, parse_finite, parse_mate};
use chessmarro_chess::{Fault, Repair, parse_fen};
use operations::{Operation, operations};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use super::chunk::ParsedChunk;
use super::lines::{Line, batches, lines};
use super::meaning::{Amount, Scale, engine_scale};
use super::options::Yield;
use super::pipeline::ReadPipeline;
use super::selection::Source;
use super::stop::{FileProblem, ReadResult};
use super::successive;
use crate::record::{Place, Row, not_a_score};
use crate::text::Text;

/// How a file is written.
#[derive(Clone, Copy)]
struct Plan {
    letters: Letters,
    /// That of `ce`.
    scale: Scale,
}

/// Whether a line is a position with an operation after it. In a table, a semicolon follows the position.
pub(super) fn has_operations(line: &str) -> bool {
    let Some((_, rest)) = split_fen(line) else {
        return false;
    };
    let looked_at = if rest.trim_start().starts_with(';') {
        1
    } else {
        usize::MAX
    };
    let is_used = |operation: &Operation| operation.is_known() && !operation.operands.is_empty();
    operations(rest).iter().take(looked_at).any(is_used)
}

/// The operands of all operations with this code.
fn operands<'a>(operations: &[Operation<'a>], code: &str) -> Vec<&'a str> {
    let matching = operations.iter().filter(|operation| operation.code == code);
    matching
        .flat_map(|operation| operation.operands.iter().copied())
        .collect()
}

fn moves_of<'a>(operations: &[Operation<'a>], code: &str) -> Vec<&'a str> {
    let words = operands(operations, code)
        .into_iter()
        .flat_map(|operand| operand.split([' ', '\t', ',']));
    let is_move = |word: &&str| {
        !word.starts_with('#') && !matches!(*word, "e.p." | "ep" | "or") && !word.chars().all(is_mark)
    };
    words.filter(is_move).collect()
}

impl Plan {
    fn of(head: &str, pipeline: &mut ReadPipeline) -> Result<Self, FileProblem> {
        let lines: Vec<_> = head
            .lines()
            .filter_map(split_fen)
            .map(|(fen, rest)| (fen, operations(rest)))
            .collect();
        let answers = lines
            .iter()
            .flat_map(|(_, record)| [moves_of(record, "bm"), moves_of(record, "am")].concat());
        let letters = pipeline.letters(answers);
        let scored = |(fen, record): &(&str, Vec<Operation>)| {
            let amount = amount_of(operands(record, "ce").first()?)?;
            Some((parse_fen(fen).ok()?, amount))
        };
        let scale = engine_scale(lines.iter().filter_map(scored), pipeline)?;
        Ok(Plan { letters, scale })
    }
}

pub(super) fn read(text: &mut Text, pipeline: &mut ReadPipeline) -> ReadResult {
    let plan = Plan::of(text.head(), pipeline)?;
    for batch in batches(lines(text)) {
        pipeline.submit(move |chunk, options| {
            let read = batch.iter().filter_map(|line| read_line(line, plan, chunk));
            let (mut rows, positions): (Vec<_>, Vec<_>) = read
                .map(|(row, position)| ((row, Source::default()), position))
                .unzip();
            if options.yields == Yield::Rows {
                successive::link(&mut rows, &positions);
            }
            chunk.keep_rows(rows, &options.selection);
        })?;
    }
    Ok(())
}

fn read_line(line: &Line, plan: Plan, chunk: &mut ParsedChunk) -> Option<(Row, Chess)> {
    let text = line.text.trim();
    if text.is_empty() || text.starts_with(['#', '%', ';']) || text.starts_with("//") {
        return None;
    }
    if !line.is_too_long && text.matches('/').count() < 3 && !text.contains(';') {
        chunk.pass_over(Repair::TextBetweenGames, text);
        return None;
    }
    chunk.count_record();
    let read = line.whole_text().and_then(|_| row_of(text, plan, chunk));
    read.map_err(|fault| chunk.reject(Place::line(line.number), fault, text))
        .ok()
}

fn row_of(line: &str, plan: Plan, chunk: &mut ParsedChunk) -> Result<(Row, Chess), Fault> {
    let (fen, rest) = split_fen(line).unwrap_or((line, ""));
    let operations = operations(rest);
    let mut counter = |code, usual: u16| match operands(&operations, code).first() {
        Some(text) => text
            .parse()
            .inspect_err(|_| chunk.pass_over(Repair::Counter, text))
            .unwrap_or(usual),
        None => usual,
    };
    let fen = match fen.split_ascii_whitespace().count() {
        4 => format!("{fen} {} {}", counter("hmvc", 0), counter("fmvn", 1)),
        _ => fen.to_owned(),
    };
    let mut repairs = Vec::new();
    let position = parse_fen_noting(&fen, &mut |repair| repairs.push(repair))?;
    let mut row = Row::of(&position);

    let mut best = moves_of(&operations, "bm");
    row.context.is_best_play = !best.is_empty() || !operands(&operations, "pv").is_empty();
    if best.is_empty() {
        best.extend(
            ["sm", "pm", "pv"]
                .into_iter()
                .flat_map(|code| moves_of(&operations, code))
                .next(),
        );
    }
    row.set_right_moves(legal_moves(&best, &position, plan.letters, &mut repairs)?);
    let avoid = legal_moves(
        &moves_of(&operations, "am"),
        &position,
        plan.letters,
        &mut repairs,
    )?;
    if !avoid.is_empty() {
        row.details_mut().avoid = avoid;
    }
    if let Some(score) = score_of(&operations, plan, &position)? {
        row.set_score(score);
    }
    if let Some(for_white) = parse_result(&operands(&operations, "c9").concat()) {
        row.set_result(for_white, position.turn());
    }
    let name = operands(&operations, "id").join(" ");
    if !name.is_empty() {
        row.details_mut().themes = Some(name);
    }
    chunk.repair_all(repairs);
    Ok((row, position))
}

/// For the side to move.
fn score_of(operations: &[Operation], plan: Plan, position: &Chess) -> Result<Option<Eval>, Fault> {
    // `bm #3` is not standard, but mate collections use it.
    let marked = operands(operations, "bm")
        .into_iter()
        .filter(|word| word.starts_with('#') && word.len() > 1);
    if let Some(text) = operands(operations, "dm").into_iter().chain(marked).next() {
        let moves = text.parse().ok().or_else(|| parse_mate(text));
        return moves.map(Eval::Mate).map(Some).ok_or_else(|| not_a_score(text));
    }
    let Some(&text) = operands(operations, "ce").first() else {
        return Ok(None);
    };
    let amount = amount_of(text).ok_or_else(|| not_a_score(text))?;
    plan.scale
        .read_amount(amount, position.turn())
        .map_err(|_| not_a_score(text))
}

fn amount_of(text: &str) -> Option<Amount> {
    let mate = || Some(Amount::Known(Eval::Mate(parse_mate(text)?)));
    parse_finite(text).map(Amount::Number).or_else(mate)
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
