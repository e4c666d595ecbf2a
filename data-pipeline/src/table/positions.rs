//! Rows that hold one position.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};
use xxhash_rust::xxh3::xxh3_64;

use super::layout::Cells;
use super::{Column, Plan, analysis, cells, planes};
use crate::dataset::row::{fold_of, parse_moves, parse_numbered_moves};
use crate::dataset::{Details, FOLDS, Row};
use crate::encoding::move_at;
use crate::game::{check_variant, parse_rating};
use crate::notation::{Letters, Reader};
use crate::position::{looks_like_fen, parse_fen, parse_fen_noting};
use crate::prepare::{Harvest, Options};
use crate::rejection::{Fault, Reason, Repair, excerpt};

pub(super) fn position(cells: Cells, note: &mut dyn FnMut(Repair)) -> Result<Chess, Fault> {
    check_variant(cells.get(Column::Variant))?;
    if cells.layout.has(Column::Planes) {
        planes::position(cells.get(Column::Planes))
    } else {
        parse_fen_noting(cells.get(Column::Fen), note)
    }
}

pub(super) fn read(cells: Cells, plan: &Plan, options: &Options, harvest: &mut Harvest) -> Result<(), Fault> {
    let mut repairs = Vec::new();
    let position = position(cells, &mut |repair| repairs.push(repair))?;
    let mut row = Row::of(&position);
    let turn = position.turn();
    if let Some(scale) = plan.scale {
        scale
            .score(cells, turn)?
            .into_iter()
            .for_each(|score| row.set_score(score));
    }
    if let Some(text) = [Column::Move, Column::Line]
        .into_iter()
        .map(|role| cells.get(role))
        .find(|text| !text.is_empty())
    {
        let text = if cells.layout.has(Column::Line) {
            cells::move_words(text).next().unwrap_or(text)
        } else {
            text
        };
        let (moves, translated) = right_moves(text, &position, plan.letters)?;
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
    row.rating = parse_rating(cells.get(Column::Rating))
        .or_else(|| parse_rating(cells.get(turn.fold_wb(Column::WhiteRating, Column::BlackRating))));
    let ratings = [
        Column::Rating,
        turn.fold_wb(Column::WhiteRating, Column::BlackRating),
    ];
    repairs.extend(
        ratings
            .into_iter()
            .find_map(|column| crate::game::lost_rating(cells.get(column))),
    );
    row.plies_to_mate = cells
        .parse(Column::PliesToMate, |cell| cells::whole(cell)?.try_into().ok())?
        .or(row.plies_to_mate);
    if let Some(game) = cells.parse(Column::Game, |id| {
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
    repairs.into_iter().for_each(|repair| harvest.repair(repair));
    harvest.keep(row, &options.selection);
    Ok(())
}

fn details(cells: Cells, position: &Chess, mut details: Details) -> Result<Details, Fault> {
    let is_legal = |uci: &UciMove| {
        uci.to_move(position)
            .is_ok_and(|legal| UciMove::from_standard(legal) == *uci)
    };
    let moves = |cell| parse_moves(cell).filter(|moves| moves.iter().all(is_legal));
    let numbered = |cell, least: f32| {
        parse_numbered_moves(cell).filter(|moves| {
            moves
                .iter()
                .all(|(uci, number)| is_legal(uci) && (least..=1.0).contains(number))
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
    details.weight = cells.parse(Column::Weight, |cell| {
        cells::decimal(cell).filter(|&weight| weight >= 0.0)
    })?;
    details.count = cells.parse(Column::Count, |cell| cells::whole(cell)?.try_into().ok())?;
    details.themes = cells.parse(Column::Themes, |cell| Some(cell.to_owned()))?;
    details.author = cells.parse(Column::Author, |cell| Some(cell.to_owned()))?;
    Ok(details)
}

/// The moves that a cell calls right, and whether its letters were other than English. A cell
/// holds one move, several that are all right, a line that starts with the right one, or the
/// position after it.
pub(crate) fn right_moves(
    cell: &str,
    position: &Chess,
    letters: Letters,
) -> Result<(Vec<UciMove>, bool), Fault> {
    if looks_like_fen(cell) {
        return Ok((vec![UciMove::from_standard(move_between(position, cell)?)], false));
    }
    let words = cells::move_words(cell);
    let read = |reader: Reader| {
        let whole = reader.parse_real(cell, position);
        if whole.is_ok() || words.clone().next().is_none_or(|word| word == cell) {
            return whole.map(|only| vec![only]);
        }
        let mut choices = Vec::new();
        let all_legal = words.clone().try_for_each(|word| {
            reader
                .parse_real(word, position)
                .map(|legal| choices.extend((!choices.contains(&legal)).then_some(legal)))
        });
        let is_list =
            cell.contains([',', ';', '|', '/', '[']) && !cell.starts_with(|c: char| c.is_ascii_digit());
        match (all_legal, play_line(words.clone(), position, reader)) {
            (Ok(()), Ok(line)) if !is_list => Ok(line[..1].to_vec()),
            (Ok(()), _) => Ok(choices),
            (Err(_), Ok(line)) => Ok(line[..1].to_vec()),
            (Err(fault), Err(_)) => Err(fault),
        }
    };
    let (moves, translated) = letters.read(words.clone(), read)?;
    Ok((
        moves.into_iter().map(UciMove::from_standard).collect(),
        translated,
    ))
}

/// The moves of a line, each played after the one before.
pub(super) fn play_line<'a>(
    words: impl Iterator<Item = &'a str>,
    start: &Chess,
    reader: Reader,
) -> Result<Vec<Move>, Fault> {
    let mut position = start.clone();
    let mut line = Vec::new();
    for word in words {
        crate::game::check_length(line.len() + 1)?;
        line.push(reader.parse_real(word, &position)?);
        position.play_unchecked(line[line.len() - 1]);
    }
    Ok(line)
}

fn move_between(position: &Chess, after: &str) -> Result<Move, Fault> {
    // The board alone decides: editors often leave the turn and the rights as they were.
    let board = after.split_ascii_whitespace().next().unwrap_or_default();
    let Ok(wanted) = board.parse::<shakmaty::Board>() else {
        return Err(parse_fen(after)
            .err()
            .unwrap_or(Reason::BrokenFen.because(excerpt(after))));
    };
    let arrives = |&legal: &Move| {
        position
            .clone()
            .play(legal)
            .is_ok_and(|played| *played.board() == wanted)
    };
    position
        .legal_moves()
        .into_iter()
        .find(arrives)
        .ok_or_else(|| Reason::IllegalMove.because(format!("no legal move leads to {board}")))
}
