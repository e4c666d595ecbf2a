//! Rows that hold one position.

use chessmarro_chess::encoding::move_at;
use chessmarro_chess::notation::{Letters, right_moves};
use chessmarro_chess::value::Eval;
use chessmarro_chess::{Context, Fault, FenText, Reason, Repair, parse_fen};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};
use xxhash_rust::xxh3::xxh3_64;

use super::layout::{Cells, Layout};
use super::plan::Plan;
use super::record::Record;
use super::{analysis, cells};
use crate::read::chunk::ParsedChunk;
use crate::read::meaning::Seat;
use crate::read::options::ReadOptions;
use crate::read::selection::{Source, has_bot};
use crate::record::move_lists::{parse_moves, parse_numbered_moves};
use crate::record::{Column, Details, FOLDS, Row, Speed, Teaching, fold_of, parse_date};

pub(super) struct PositionRow<'a> {
    pub row: Row,
    pub source: Source<'a>,
    pub position: Chess,
    pub score: Option<Eval>,
    pub cells: Cells<'a>,
}

/// The FEN from which a move leads to `fen`: that of the row before, or a game's first.
pub(super) fn fen_before(played: &str, fen: &str, earlier: &str, letters: Letters) -> Option<FenText> {
    let after = parse_fen(fen).ok()?;
    let leads = |before: &Chess| {
        let played = right_moves(played, before, letters)
            .ok()?
            .0
            .first()?
            .to_move(before)
            .ok()?;
        Some(before.clone().play(played).ok()?.board() == after.board())
    };
    let mut starts = parse_fen(earlier).into_iter().chain([Chess::new()]);
    starts
        .find(|before| leads(before) == Some(true))
        .map(|before| FenText::of(&before))
}

/// Gives each move the position before it, and that position's score, in a table whose FENs follow their moves.
pub(super) fn before_moves(records: &[Record], layout: &Layout, letters: Letters) -> Vec<Record> {
    let of_position = [
        Column::Eval,
        Column::EvalKind,
        Column::DrawChance,
        Column::Mate,
        Column::MoversMate,
    ]
    .map(|role| layout.index(role));
    let mut earlier: Option<Cells> = None;
    let moved = |record| {
        let Some(row) = layout
            .cells_of(record)
            .ok()
            .filter(|_| !layout.has_nothing_in(record))
        else {
            return Some(record.clone());
        };
        let earlier = earlier.replace(row);
        let earlier_fen = earlier.map_or("", |earlier| earlier.get(Column::Fen));
        let played = Some(row.played()).filter(|played| !played.is_empty())?;
        let Some(fen) = fen_before(&played, row.get(Column::Fen), earlier_fen, letters) else {
            let fault = Reason::BrokenRow.because("the FEN follows the move, and the row before does not have the position that it was played in");
            return Some(Record::broken(record.place, fault, row.get(Column::Fen)));
        };
        let earlier = earlier.filter(|_| earlier_fen.split(' ').next() == fen.as_str().split(' ').next());
        let cell = |(index, cell)| match Some(index) {
            place if place == layout.index(Column::Fen) => fen.as_str(),
            place if of_position.contains(&place) => {
                earlier.map_or("", |earlier| earlier.record.words(index))
            }
            _ => cell,
        };
        Some(Record::new(
            record.place,
            record.cells.iter().enumerate().map(cell).collect(),
        ))
    };
    records.iter().filter_map(moved).collect()
}

pub(super) fn read<'a>(
    cells: Cells<'a>,
    plan: &Plan,
    options: &ReadOptions,
    chunk: &mut ParsedChunk,
) -> Result<PositionRow<'a>, Fault> {
    let mut repairs = Vec::new();
    let position = cells.position(&mut |repair| repairs.push(repair))?;
    let mut row = Row::of(&position);
    let turn = position.turn();
    let seat = Seat {
        turn,
        player: cells.player(),
    };
    let score = plan.scores.read(cells, seat, options.wording)?;
    if let Some(score) = score {
        row.set_score(score);
    }
    let played = cells.played();
    if !played.is_empty() {
        let (moves, translated) = right_moves(&played, &position, plan.letters)?;
        row.set_right_moves(moves);
        repairs.extend(translated.then_some(Repair::Translated));
    } else if let Some(index) = cells.parse(Column::Index, |cell| cells::whole(cell)?.try_into().ok())? {
        let illegal =
            || Reason::IllegalMove.because(format!("no legal move has the index {index} in {}", row.fen));
        row.played = Some(move_at(&position, index).ok_or_else(illegal)?);
    } else if !cells.get(Column::Analysis).is_empty() {
        analysis::read(cells.get(Column::Analysis), &position)?.apply(&mut row);
    }
    if position.is_checkmate() && row.value.is_some() {
        // `#0` has no sign to say who was mated.
        row.value = Some(-1.0);
    }
    match plan.results.read(cells, seat)? {
        // In our own files an empty value is meant, and the result does not stand in for it.
        Some(for_white) if cells.layout.is_ours() => row.result = Some(turn.fold_wb(for_white, -for_white)),
        Some(for_white) => row.set_result(for_white, turn),
        None => {}
    }
    row.context.is_best_play |= plan.has_best_moves;
    add_context(cells, &mut row.context)?;
    row.plies_to_mate = cells
        .parse(Column::PliesToMate, |cell| cells::whole(cell)?.try_into().ok())?
        .or(row.plies_to_mate);
    if let Some(game) = cells.parse(Column::Game, |id| {
        // Lichess's addresses may end in a side and a ply.
        let id = id
            .rsplit_once('#')
            .filter(|_| id.contains("://"))
            .map_or(id, |(game, _)| game);
        let id = id.trim_end_matches("/black").trim_end_matches("/white");
        Some(cells::whole(id).unwrap_or_else(|| (xxh3_64(id.as_bytes()) >> 11) as i64))
    })? {
        row.game = Some(game);
        row.fold = fold_of(&game.to_le_bytes());
    }
    row.fold = cells
        .parse(Column::Fold, |cell| {
            cells::whole(cell)?.try_into().ok().filter(|&fold| fold < FOLDS)
        })?
        .unwrap_or(row.fold);
    let details = details(cells, &position, row.details().clone())?;
    if details != Details::default() {
        *row.details_mut() = details;
    }
    let player = seat.player.or(Some(turn));
    row.rating = chunk.rating(cells.rating(turn, player));
    row.context.opponent_rating = chunk.rating(cells.rating(!turn, player));
    let time_control = cells.layout.time_unit.in_seconds(cells.time_control());
    row.context.time_control = chunk.time_control(&time_control);
    let speed = cells.parse(Column::Speed, |name| name.parse().ok())?;
    row.speed = speed.or_else(|| Speed::beyond(&time_control, row.context.time_control));
    row.date = parse_date(cells.get(Column::Date));
    chunk.repair_all(repairs);
    let source = Source {
        player: cells.get(turn.fold_wb(Column::White, Column::Black)),
        has_bot: has_bot([Column::WhiteTitle, Column::BlackTitle].map(|title| cells.get(title))),
        rates_both_sides: cells.layout.has(Column::WhiteRating) && cells.layout.has(Column::BlackRating),
    };
    Ok(PositionRow {
        row,
        source,
        position,
        score,
        cells,
    })
}

fn add_context(cells: Cells, context: &mut Context) -> Result<(), Fault> {
    context.history = cells
        .parse(Column::History, |cell| cell.to_ascii_lowercase().parse().ok())?
        .unwrap_or_default();
    context.clock = cells.parse(Column::Clock, |cell| {
        cells::decimal(cell).filter(|&seconds| seconds >= 0.0)
    })?;
    context.is_best_play |= cells.parse(Column::BestPlay, cells::truth)?.unwrap_or(false);
    Ok(())
}

fn details(cells: Cells, position: &Chess, mut details: Details) -> Result<Details, Fault> {
    let is_legal = |uci: &UciMove| {
        uci.to_move(position)
            .is_ok_and(|legal| UciMove::from_standard(legal) == *uci)
    };
    let moves = |cell| parse_moves(cell).filter(|moves| moves.iter().all(is_legal));
    let numbered = |cell, min: f32| {
        parse_numbered_moves(cell).filter(|moves| {
            moves
                .iter()
                .all(|(uci, number)| is_legal(uci) && (min..=1.0).contains(number))
        })
    };
    details
        .best
        .extend(cells.parse(Column::Best, moves)?.unwrap_or_default());
    details
        .avoid
        .extend(cells.parse(Column::Avoid, moves)?.unwrap_or_default());
    details.policy.extend(
        cells
            .parse(Column::Policy, |cell| numbered(cell, 0.0))?
            .unwrap_or_default(),
    );
    details.move_values.extend(
        cells
            .parse(Column::MoveValues, |cell| numbered(cell, -1.0))?
            .unwrap_or_default(),
    );
    details.teaching = Teaching::new(
        &cells
            .parse(Column::TeacherPolicy, |cell| numbered(cell, 0.0))?
            .unwrap_or_default(),
        cells.parse(Column::TeacherValue, |cell| {
            cells::decimal(cell).filter(|value| value.abs() <= 1.0)
        })?,
    );
    details.weight = cells.parse(Column::Weight, |cell| {
        cells::decimal(cell).filter(|&weight| weight >= 0.0)
    })?;
    details.count = cells.parse(Column::Count, |cell| cells::whole(cell)?.try_into().ok())?;
    details.themes = cells.parse(Column::Themes, |cell| Some(cell.to_owned()))?;
    details.author = cells.parse(Column::Author, |cell| Some(cell.to_owned()))?;
    details.caption = cells.caption().map(Box::new);
    Ok(details)
}
