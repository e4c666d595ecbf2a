//! Rows that hold one position.

use chessmarro_chess::encoding::move_at;
use chessmarro_chess::notation::{Letters, move_words, right_moves};
use chessmarro_chess::{Context, Fault, Reason, Repair};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};
use xxhash_rust::xxh3::xxh3_64;

use super::evaluation::Scale;
use super::layout::Cells;
use super::{analysis, cells};
use crate::read::chunk::ParsedChunk;
use crate::read::selection::{Source, has_bot};
use crate::record::move_lists::{parse_moves, parse_numbered_moves};
use crate::record::{Column, Details, FOLDS, Row, Speed, Teaching, fold_of, parse_date};

/// The row, what else the table says of it, and its position.
pub(super) fn read<'a>(
    cells: Cells<'a>,
    letters: Letters,
    scale: Option<Scale>,
    chunk: &mut ParsedChunk,
) -> Result<((Row, Source<'a>), Chess), Fault> {
    let mut repairs = Vec::new();
    let position = cells.position(&mut |repair| repairs.push(repair))?;
    let mut row = Row::of(&position);
    let turn = position.turn();
    if let Some(scale) = scale
        && let Some(score) = scale.score(cells, turn)?
    {
        row.set_score(score);
    }
    if let Some(text) = [Column::Move, Column::Line]
        .into_iter()
        .map(|role| cells.get(role))
        .find(|text| !text.is_empty())
    {
        let text = if cells.layout.has(Column::Line) {
            move_words(text).next().unwrap_or(text)
        } else {
            text
        };
        let (moves, translated) = right_moves(text, &position, letters)?;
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
    match cells.result()? {
        Some(for_mover) if cells.layout.is_ours() => row.result = Some(for_mover),
        Some(for_white) => row.set_result(for_white, turn),
        None => {}
    }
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
    let mut rating = |roles: [Column; 2]| roles.into_iter().find_map(|role| chunk.rating(cells.get(role)));
    row.rating = rating([
        Column::Rating,
        turn.fold_wb(Column::WhiteRating, Column::BlackRating),
    ]);
    row.context.opponent_rating = rating([
        Column::OpponentRating,
        turn.fold_wb(Column::BlackRating, Column::WhiteRating),
    ]);
    row.context.time_control = chunk.time_control(cells.get(Column::TimeControl));
    let speed = cells.parse(Column::Speed, |name| name.parse().ok())?;
    row.speed = speed.or_else(|| Speed::beyond(cells.get(Column::TimeControl), row.context.time_control));
    row.date = parse_date(cells.get(Column::Date));
    chunk.repair_all(repairs);
    let source = Source {
        player: cells.get(turn.fold_wb(Column::White, Column::Black)),
        has_bot: has_bot([Column::WhiteTitle, Column::BlackTitle].map(|title| cells.get(title))),
        rates_both_sides: cells.layout.has(Column::WhiteRating) && cells.layout.has(Column::BlackRating),
    };
    Ok(((row, source), position))
}

fn add_context(cells: Cells, context: &mut Context) -> Result<(), Fault> {
    context.history = cells
        .parse(Column::History, |cell| cell.to_ascii_lowercase().parse().ok())?
        .unwrap_or_default();
    context.clock = cells.parse(Column::Clock, |cell| {
        cells::decimal(cell).filter(|&seconds| seconds >= 0.0)
    })?;
    let is_marked = cells.parse(Column::BestPlay, cells::truth)?.unwrap_or(false);
    let header = cells.layout.header(Column::Move);
    let is_named_best = ["best", "solution"].iter().any(|word| header.contains(word));
    context.is_best_play |= is_marked || is_named_best || cells.layout.has(Column::Line);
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
