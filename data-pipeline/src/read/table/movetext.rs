//! The game in a row's cell.

use std::borrow::Cow;

use chessmarro_chess::notation::Letters;
use chessmarro_chess::pgn::{Lexer, PgnGame, Tag, starts_with_tag};
use chessmarro_chess::{Fault, Reason, sentence};
use shakmaty::Chess;

use super::layout::Cells;
use crate::record::Column;

const TAG_COLUMNS: [(Tag, Column); 5] = [
    (Tag::WhiteTitle, Column::WhiteTitle),
    (Tag::BlackTitle, Column::BlackTitle),
    (Tag::Fen, Column::Fen),
    (Tag::Variant, Column::Variant),
    (Tag::Date, Column::Date),
];

/// Hands `visit` the row's game. Where its text lacks a tag, it has the one in `tags` or in a column.
pub(super) fn with_game<T>(
    cells: Cells,
    tags: &[(Tag, &str)],
    visit: impl FnOnce(&PgnGame) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let cell = cells.get(Column::Moves);
    let is_list = cell.starts_with('[') && !starts_with_tag(cell);
    let text: Cow<str> = if is_list {
        cell.replace(['[', ']', '\'', '"'], " ").into()
    } else {
        // A cell is one game, so a mark before it starts no comment.
        cell.trim_start_matches([';', '#', ' ']).into()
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
    let tags = tags
        .iter()
        .copied()
        .chain(TAG_COLUMNS.map(|(tag, role)| (tag, cells.get(role))));
    visit(&PgnGame::with_tags(&text, &raw, &plies, tags))
}

/// Where the row's game ends, if its moves are legal.
pub(super) fn last_position(cells: Cells, letters: Letters) -> Option<Chess> {
    let play = |game: &PgnGame| Ok(game.play(&game.start(&mut Vec::new())?, letters, &mut ()).ok());
    Some(with_game(cells, &[], play).ok()??.last)
}
