//! Rows that hold a game or a puzzle.

use chessmarro_chess::game::Game;
use chessmarro_chess::notation::{Letters, is_no_result, move_words, play_line, result_text};
use chessmarro_chess::pgn::{Tag, TimeUnit};
use chessmarro_chess::sentence;
use chessmarro_chess::{Fault, Reason, Repair};
use shakmaty::uci::UciMove;
use shakmaty::{Color, Move, Position};
use xxhash_rust::xxh3::xxh3_64;

use super::layout::Cells;
use super::movetext::with_game;
use super::plan::Plan;
use super::{cells, lichess_lists};
use crate::read::chunk::ParsedChunk;
use crate::read::game::add_game;
use crate::read::meaning::Neighbours;
use crate::read::options::ReadOptions;
use crate::record::{Caption, Column, Row};

pub(super) fn read_game(
    cells: Cells,
    neighbours: &Neighbours,
    plan: &Plan,
    options: &ReadOptions,
    chunk: &mut ParsedChunk,
) -> Result<(), Fault> {
    let [base, increment] = [Column::BaseTime, Column::Increment].map(|role| cells::whole(cells.get(role)));
    let seconds = base.map(|base| format!("{base}+{}", increment.unwrap_or(0)));
    let control = seconds.as_deref().unwrap_or(cells.time_control());
    let seat = cells.seat();
    let written = cells.get(Column::Result);
    let result = match plan.results.read(cells, seat)? {
        Some(result) => result_text(result),
        None if is_no_result(written) => written,
        None => "",
    };
    // With no player to belong to, a lone rating is the game's.
    let rating = |side| cells.rating(side, seat.player.or(Some(side)));
    let tags = [
        (Tag::TimeControl, control),
        (Tag::Result, result),
        (Tag::White, cells.name(Color::White, seat.player)),
        (Tag::Black, cells.name(Color::Black, seat.player)),
        (Tag::WhiteElo, rating(Color::White)),
        (Tag::BlackElo, rating(Color::Black)),
    ];
    with_game(cells, &tags, |game| {
        let mut surroundings = lichess_lists::read(cells, neighbours, chunk);
        let unit = seconds
            .as_ref()
            .map_or(cells.layout.time_unit, |_| TimeUnit::Seconds);
        surroundings.time_unit = (game.tag(Tag::TimeControl) == control).then_some(unit);
        add_game(game, &surroundings, plan.letters, options, chunk).map_err(|(fault, _)| fault)
    })
}

/// A puzzle gives a row for each of the solver's moves.
pub(super) fn read_puzzle(
    cells: Cells,
    letters: Letters,
    options: &ReadOptions,
    chunk: &mut ParsedChunk,
) -> Result<(), Fault> {
    let mut repairs = Vec::new();
    let position = cells.position(&mut |repair| repairs.push(repair))?;
    // The moves before the solver's first.
    let lead_in = usize::from(cells.layout.has(Column::Puzzle));
    let words = move_words(cells.get([Column::PuzzleSolution, Column::Puzzle][lead_in]));
    let (line, translated) = letters.read(words.clone(), |reader| {
        play_line(words.clone(), &position, reader)
    })?;
    if line.len() <= lead_in {
        return Err(Reason::BrokenRow.because(sentence!(
            "short_puzzle",
            "a puzzle needs the opponent's move and then the solution"
        )));
    }
    let start = Row::of(&position);
    let mut rows = Vec::new();
    let mut caption = cells.caption().map(|caption| Caption {
        puzzle: Some((position.clone(), line.clone(), lead_in)),
        ..caption
    });
    let mut game = Game::new(position);
    for (ply, &played) in line.iter().enumerate() {
        let position = game.position();
        if ply % 2 == lead_in {
            let mates = |&legal: &Move| {
                position
                    .clone()
                    .play(legal)
                    .is_ok_and(|after| after.is_checkmate())
            };
            let mut right = vec![played];
            if mates(&played) {
                right.extend(
                    position
                        .legal_moves()
                        .into_iter()
                        .filter(|other| *other != played && mates(other)),
                );
            }
            let mut row = Row::of(position);
            row.context.history = game.history();
            row.context.is_best_play = true;
            row.set_right_moves(right.into_iter().map(UciMove::from_standard).collect());
            rows.push((line.len() - ply, row));
        }
        game.play(played);
    }
    let ends_in_mate = game.position().is_checkmate() && line.len() % 2 != lead_in;
    let rating = chunk.rating(cells.get(Column::Rating));
    let identity = (xxh3_64(start.fen.as_bytes()) >> 1) as i64;
    let rows = rows.into_iter().map(|(plies_left, mut row)| {
        row.fold = start.fold;
        row.details_mut().caption = caption.take().map(Box::new);
        row.game = Some(identity);
        row.rating = rating;
        row.value = ends_in_mate.then_some(1.0);
        row.plies_to_mate = ends_in_mate.then_some(plies_left as u16);
        // Themes are also what tells a puzzle's rows from a game's.
        let themes = move_words(cells.get(Column::Themes))
            .collect::<Vec<_>>()
            .join(" ");
        row.details_mut().themes = Some(if themes.is_empty() {
            "puzzle".to_owned()
        } else {
            themes
        });
        row
    });
    chunk.keep_as_game(rows.collect(), &options.selection);
    repairs.extend(translated.then_some(Repair::Translated));
    chunk.repair_all(repairs);
    Ok(())
}
