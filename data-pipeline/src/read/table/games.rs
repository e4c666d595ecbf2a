//! Rows that hold a game or a puzzle.

use std::borrow::Cow;

use chessmarro_chess::game::Game;
use chessmarro_chess::notation::{Letters, is_no_result, move_words, play_line, result_text};
use chessmarro_chess::pgn::{Lexer, PgnGame, Tag, starts_with_tag};
use chessmarro_chess::sentence;
use chessmarro_chess::{Fault, Reason, Repair};
use shakmaty::uci::UciMove;
use shakmaty::{Move, Position};
use xxhash_rust::xxh3::xxh3_64;

use super::layout::{Cells, Layout};
use super::record::Record;
use super::{cells, lichess_lists};
use crate::read::chunk::ParsedChunk;
use crate::read::game::add_game;
use crate::read::options::ReadOptions;
use crate::read::scores::Neighbours;
use crate::record::{Caption, Column, Row};

const TAG_COLUMNS: [(Tag, Column); 12] = [
    (Tag::White, Column::White),
    (Tag::Black, Column::Black),
    (Tag::WhiteElo, Column::WhiteRating),
    (Tag::BlackElo, Column::BlackRating),
    (Tag::WhiteElo, Column::Rating),
    (Tag::BlackElo, Column::Rating),
    (Tag::WhiteTitle, Column::WhiteTitle),
    (Tag::BlackTitle, Column::BlackTitle),
    (Tag::Fen, Column::Fen),
    (Tag::Variant, Column::Variant),
    (Tag::TimeControl, Column::TimeControl),
    (Tag::Date, Column::Date),
];

/// The games in these rows, to judge each one's scores by.
pub(super) fn neighbours<'a>(rows: impl Iterator<Item = Cells<'a>>) -> Neighbours<'a> {
    Neighbours::new(rows.map(|cells| (cells.get(Column::Moves), cells.result().ok().flatten())))
}

pub(super) fn read_game(
    cells: Cells,
    neighbours: &Neighbours,
    letters: Letters,
    options: &ReadOptions,
    chunk: &mut ParsedChunk,
) -> Result<(), Fault> {
    let cell = cells.get(Column::Moves);
    let is_list = cell.starts_with('[') && !starts_with_tag(cell);
    let text: Cow<str> = if is_list {
        cell.replace(['[', ']', '\'', '"'], " ").into()
    } else {
        cell.into()
    };
    let mut lexer = Lexer::new(&text);
    let mut plies = Vec::new();
    let raw = lexer.next_game(&mut plies).unwrap_or_default();
    while let Some(more) = lexer.next_game(&mut plies) {
        if !more.plies.is_empty() {
            return Err(Reason::BrokenMovetext.because(sentence!(
                "moves_after_end",
                "there are more moves after the end of the game; give each game its own row"
            )));
        }
    }
    let in_seconds = |cell: &str| {
        let (minutes, increment) = cell.split_once('+')?;
        Some(format!("{}+{increment}", 60.0 * cells::decimal(minutes)?))
    };
    let in_two_columns = || {
        let [base, increment] =
            [Column::BaseTime, Column::Increment].map(|role| cells::whole(cells.get(role)));
        Some(format!("{}+{}", base?, increment.unwrap_or(0)))
    };
    let minutes = cells.get(Column::Minutes);
    let control = in_two_columns()
        .or_else(|| in_seconds(minutes))
        .unwrap_or_default();
    let written = cells.get(Column::Result);
    let result = match cells.result()? {
        Some(result) => result_text(result),
        None if is_no_result(written) => written,
        None => "",
    };
    let made = [(Tag::TimeControl, control.as_str()), (Tag::Result, result)];
    let from_columns = TAG_COLUMNS.map(|(tag, role)| (tag, cells.get(role)));
    // Exact times come before the name of a speed.
    let tags = made
        .into_iter()
        .chain(from_columns)
        .chain([(Tag::TimeControl, minutes)]);
    let game = PgnGame::with_tags(&text, &raw, &plies, tags);
    let surroundings = lichess_lists::read(cells, neighbours, chunk);
    add_game(&game, &surroundings, letters, options, chunk).map_err(|(fault, _)| fault)
}

/// How many of the first rows are sound games under a layout.
pub(super) fn readable(layout: &Layout, sample: &[&Record], options: &ReadOptions) -> usize {
    const TRIED: usize = 16;
    let letters = Letters::of_file(options.language, []);
    let everything = ReadOptions::default();
    let rows = sample
        .iter()
        .take(TRIED)
        .filter_map(|record| layout.cells_of(record).ok());
    let alone = Neighbours::default();
    rows.filter(|&cells| read_game(cells, &alone, letters, &everything, &mut ParsedChunk::default()).is_ok())
        .count()
}

/// A puzzle gives a row for each of the solver's moves. The opponent moves first.
pub(super) fn read_puzzle(
    cells: Cells,
    letters: Letters,
    options: &ReadOptions,
    chunk: &mut ParsedChunk,
) -> Result<(), Fault> {
    let mut repairs = Vec::new();
    let position = cells.position(&mut |repair| repairs.push(repair))?;
    let words = move_words(cells.get(Column::Puzzle));
    let (line, translated) = letters.read(words.clone(), |reader| {
        play_line(words.clone(), &position, reader)
    })?;
    if line.len() < 2 {
        return Err(Reason::BrokenRow.because(sentence!(
            "short_puzzle",
            "a puzzle needs the opponent's move and then the solution"
        )));
    }
    let start = Row::of(&position);
    let mut rows = Vec::new();
    let mut caption = cells.caption().map(|caption| Caption {
        puzzle: Some((position.clone(), line.clone())),
        ..caption
    });
    let mut game = Game::new(position);
    for (ply, &played) in line.iter().enumerate() {
        let position = game.position();
        if ply % 2 == 1 {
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
    let ends_in_mate = game.position().is_checkmate() && line.len().is_multiple_of(2);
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
