//! Reads scenarios and answers from a table or from PGN.

use chessmarro_chess::{WrittenGame, parse_fen};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use crate::error::{Error, Result};
use crate::prepare::read_rows;
use crate::read::{Input, ReadOptions, TextFormat, Yield};
use crate::record::{About, Row};
use crate::text::decode;

/// The most rows or games of one file.
pub const MAX_ENTRIES: usize = 20_000;
/// What messages call the upload.
const FILE_NAME: &str = "the file";

/// A row or a game. With a move it is an answer, and the author and comment are the answer's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    pub position: Chess,
    pub about: About,
    /// The move proposed.
    pub played: Option<UciMove>,
}

/// A file's entries, and why some could not be read.
///
/// # Errors
/// When it is no chess file at all, or is too long.
pub fn entries_in(bytes: &[u8]) -> Result<(Vec<Entry>, Vec<String>)> {
    let text = decode(bytes).unwrap_or_default();
    let is_pgn = TextFormat::of(&text) == TextFormat::Pgn;
    let (entries, faults) = if is_pgn { of_games(&text) } else { of_table(bytes)? };
    if entries.len() > MAX_ENTRIES {
        return Err(Error::input(
            FILE_NAME,
            format!("it has more than {MAX_ENTRIES} rows or games; split it"),
        ));
    }
    Ok((entries, faults))
}

fn about(title: &str, themes: &str, author: &str, comment: &str) -> About {
    About {
        title: title.to_owned(),
        themes: About::split_themes(themes).map(str::to_owned).collect(),
        author: author.to_owned(),
        comment: comment.to_owned(),
    }
}

/// A set-up position is the scenario, and its first move the answer. A game from the start gives its
/// last position or, if that is mate, the one before.
fn of_games(text: &str) -> (Vec<Entry>, Vec<String>) {
    let mut entries = Vec::new();
    let mut faults = Vec::new();
    for (game, number) in WrittenGame::all_in(text).into_iter().zip(1..) {
        let game = match game {
            Ok(game) => game,
            Err(fault) => {
                faults.push(format!("game {number}: {fault}"));
                continue;
            }
        };
        let plies = game.moves.len();
        let is_set_up = !game.tag("FEN").is_empty();
        let ply = if is_set_up || plies <= 1 {
            0
        } else {
            plies - usize::from(game.after(plies).legal_moves().is_empty())
        };
        let position = game.after(ply);
        let played = game.moves.get(ply).copied().map(UciMove::from_standard);
        let (author, comment) = match played {
            Some(_) => (
                game.tag(position.turn().fold_wb("White", "Black")),
                game.comments[ply].as_str(),
            ),
            None => (game.tag("Annotator"), game.tag("Comment")),
        };
        entries.push(Entry {
            about: about(game.tag("Event"), game.tag("Themes"), author, comment),
            position,
            played,
        });
    }
    (entries, faults)
}

fn of_table(bytes: &[u8]) -> Result<(Vec<Entry>, Vec<String>)> {
    let mut options = ReadOptions {
        yields: Yield::CaptionedRows,
        ..ReadOptions::default()
    };
    options.selection.limit = Some(MAX_ENTRIES as u64 + 1);
    let input = Input::NamedBytes {
        name: FILE_NAME.to_owned(),
        bytes: bytes.to_vec(),
    };
    let (rows, report) = read_rows(&[input], options, false)?;
    if report.games > 0 && !rows.iter().any(Row::is_of_puzzle) {
        return Err(Error::input(
            FILE_NAME,
            "it holds whole games, which are only read from plain PGN",
        ));
    }
    let mut faults: Vec<_> = report.examples.iter().map(ToString::to_string).collect();
    let unlisted = report.rejected - faults.len() as u64;
    if unlisted > 0 {
        faults.push(format!("and {unlisted} more"));
    }
    Ok((rows.iter().filter_map(entry_of).collect(), faults))
}

fn entry_of(row: &Row) -> Option<Entry> {
    let details = row.details();
    let caption = details.caption.clone().unwrap_or_default();
    let themes = details.themes.as_deref().unwrap_or_default();
    let author = details.author.as_deref().unwrap_or_default();
    Some(Entry {
        position: parse_fen(row.fen.as_str()).ok()?,
        about: about(&caption.title, themes, author, &caption.comment),
        played: row.played,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_and_comments_stay_with_their_rows() {
        let table = "Título;FEN;move;student;comment\n\
            Broken;k7/8/8/8/8/8/8/K6K w - -;Kb1;Ana;two kings\n\
            Mate;k7/8/1K6/8/8/8/8/7R w - -;Rh8;Luis;back rank\n";
        let (entries, faults) = entries_in(table.as_bytes()).unwrap();
        assert_eq!(entries.len(), 1);
        assert_eq!(entries[0].about, about("Mate", "", "Luis", "back rank"));
        assert!(faults[0].starts_with("the file, line 2"), "{faults:?}");
    }

    #[test]
    fn a_game_gives_the_position_before_its_mate() {
        let (entries, _) = entries_in(b"My game\n1. f3 e5 2. g4 Qh4# 0-1").unwrap();
        assert_eq!(entries[0].played, "d8h4".parse().ok());
    }
}
