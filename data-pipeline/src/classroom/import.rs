//! Reads scenarios and answers from a table or from PGN.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use super::About;
use crate::error::{Error, Result};
use crate::input::text::decode;
use crate::prepare::{self, Column, Options};
use crate::{Input, Row, WrittenGame, parse_fen};

/// The most rows or games of one file.
pub const MOST_ENTRIES: usize = 20_000;

/// A row or a game. With a move it is an answer, and the author and comment are the answer's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The position.
    pub position: Chess,
    /// What is said of it.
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
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .take(20);
    let is_pgn = lines.any(|line| {
        crate::pgn::starts_with_tag(line) && !line.contains("\",") || crate::pgn::starts_with_moves(line)
    });
    let (entries, faults) = if is_pgn { of_games(&text) } else { of_table(bytes)? };
    if entries.len() > MOST_ENTRIES {
        return Err(Error::input(
            "the file",
            format!("it has more than {MOST_ENTRIES} rows or games; split it"),
        ));
    }
    Ok((entries, faults))
}

fn about(title: &str, themes: &str, author: &str, comment: &str) -> About {
    let themes = themes
        .split([' ', ',', ';'])
        .filter(|theme| !theme.is_empty())
        .map(str::to_owned)
        .collect();
    About {
        title: title.to_owned(),
        themes,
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
        let Ok(game) = game.inspect_err(|fault| faults.push(format!("game {number}: {fault}"))) else {
            continue;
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
    let read = |columns| {
        let mut options = Options {
            columns,
            ..Options::default()
        };
        options.selection.limit = Some(MOST_ENTRIES as u64 + 1);
        prepare::read(&[Input::Bytes(bytes.to_vec())], &options)
    };
    let (rows, report) = read(Vec::new())?;
    if report.games > 0 && !rows.iter().any(Row::is_of_puzzle) {
        return Err(Error::input(
            "the file",
            "it holds whole games, which are only read from plain PGN",
        ));
    }
    // A row has no place for these, so each is read in a pass of its own, in the author's place.
    let [titles, comments] = [["title", "titulo"], ["comment", "comentario"]].map(|headers| {
        let column = headers
            .into_iter()
            .find_map(|header| read(vec![(Column::Author, header.to_owned())]).ok());
        column
            .map(|(own, _)| own)
            .filter(|own| own.len() == rows.len())
            .unwrap_or_default()
    });
    let author = |row: Option<&Row>| {
        row.and_then(|row| row.details().author.clone())
            .unwrap_or_default()
    };
    let entries = rows.iter().enumerate().filter_map(|(number, row)| {
        let themes = row.details().themes.as_deref().unwrap_or_default();
        let about = about(
            &author(titles.get(number)),
            themes,
            &author(Some(row)),
            &author(comments.get(number)),
        );
        Some(Entry {
            position: parse_fen(row.fen.as_str()).ok()?,
            about,
            played: row.played,
        })
    });
    let mut faults: Vec<_> = report
        .examples
        .iter()
        .map(|rejection| rejection.to_string().replace("the given bytes", "the file"))
        .collect();
    let unlisted = report.rejected - faults.len() as u64;
    faults.extend((unlisted > 0).then(|| format!("and {unlisted} more")));
    Ok((entries.collect(), faults))
}
