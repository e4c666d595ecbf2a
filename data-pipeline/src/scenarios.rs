//! Reads scenarios and answers: from a classroom's folder, a table or PGN.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::game::Game;
use chessmarro_chess::tree::GameTree;
use chessmarro_chess::{Sentence, WrittenGame, parse_fen, sentence};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use crate::error::{AtPath, Error, Result};
use crate::limits::GAME_BYTES;
use crate::prepare::visit_rows;
pub use crate::read::classroom as folder;
use crate::read::{Input, ReadOptions, TextFormat, Yield};
use crate::record::Row;
pub use crate::record::{About, Answer, Scenario};
use crate::text::Text;

pub const MAX_SCENARIOS: usize = 5_000;
/// To one scenario.
pub const MAX_ANSWERS: usize = 500;
/// The most rows or games of one file: those of a full classroom.
const MAX_ENTRIES: usize = MAX_SCENARIOS * (1 + MAX_ANSWERS);
/// The columns of a classroom's own export.
pub const EXPORT_HEADER: [&str; 6] = ["fen", "move", "author", "themes", "title", "comment"];
/// What messages call the upload.
const FILE_NAME: &str = "the file";
const MAX_FAULTS_LISTED: usize = 20;

/// Takes some entries, and breaks when it wants no more.
type Visit<'a> = dyn FnMut(Vec<Entry>) -> ControlFlow<()> + 'a;

/// A row or a game. With a move it is an answer, and the author and comment are the answer's.
#[derive(Clone, Debug)]
pub struct Entry {
    pub position: Chess,
    pub about: About,
    /// The move proposed.
    pub played: Option<UciMove>,
    /// The scenario's own hint or question, from a column or a tag of that name.
    pub hint: String,
    /// What it says is right, for a reader that wants exercises.
    pub solution: Solution,
    /// Whether it is a move of a puzzle. Only a puzzle's first has the solution.
    pub is_of_puzzle: bool,
    /// Whether its author is only a player or an annotator in someone else's PGN.
    pub is_by_outsider: bool,
}

/// It is empty where a file gives none.
#[derive(Clone, Debug, Default)]
pub struct Solution {
    /// The position before the move that set the problem, and that move.
    pub before: Option<(Chess, Move)>,
    /// The solver's moves, and the replies between them.
    pub line: Vec<Move>,
    /// First moves that are right as well.
    pub also_right: Vec<Move>,
}

/// Hands over a file's entries a piece at a time, and returns why some could not be read. Its path is in no message.
///
/// # Errors
/// When it is no chess file at all, or is too long.
pub fn visit_entries(path: &Path, visit: &mut Visit) -> Result<Vec<Sentence>> {
    let mut count = 0;
    let mut counted = |entries: Vec<Entry>| {
        count += entries.len();
        if count > MAX_ENTRIES {
            return ControlFlow::Break(());
        }
        visit(entries)
    };
    let mut text = Text::new(File::open(path).at(path)?);
    let faults = if TextFormat::of(text.head()) == TextFormat::Pgn {
        of_games(text, &mut counted)?
    } else {
        let is_ours = text
            .head()
            .trim_start_matches('\u{feff}')
            .starts_with(&EXPORT_HEADER.join(","));
        of_table(path, is_ours, &mut counted).map_err(|error| match error {
            Error::Input { input, problem } => Error::input(name_of(&input, path), problem),
            other => other,
        })?
    };
    if count > MAX_ENTRIES {
        let problem = sentence!(
            "too_many_entries",
            "it has more than {max} rows or games; split it",
            max = MAX_ENTRIES
        );
        return Err(Error::input(FILE_NAME, problem));
    }
    Ok(faults)
}

/// `name` is the path, or a member of the archive at that path.
fn name_of(name: &str, path: &Path) -> Sentence {
    let member = name.strip_prefix(&*path.to_string_lossy()).unwrap_or_default();
    sentence!("the_file", "the file{member}", member = member)
}

fn with_unlisted(mut faults: Vec<Sentence>, count: u64) -> Vec<Sentence> {
    let unlisted = count - faults.len() as u64;
    faults.extend((unlisted > 0).then(|| sentence!("more", "and {count} more", count = unlisted)));
    faults
}

/// An export has a space between themes, and none in them.
fn themes_of(text: &str, has_spaces_between: bool) -> Vec<String> {
    if has_spaces_between && !text.contains([',', ';']) {
        About::split_themes(text).map(str::to_owned).collect()
    } else {
        About::typed_themes(text)
    }
}

fn about(title: &str, themes: Vec<String>, author: &str, comment: &str) -> About {
    About {
        title: title.to_owned(),
        themes,
        author: author.to_owned(),
        comment: comment.to_owned(),
    }
}

fn of_games(mut text: Text, visit: &mut Visit) -> Result<Vec<Sentence>> {
    let mut pending = String::new();
    let mut games = 0;
    let mut faults = Vec::new();
    let mut fault_count = 0;
    while let Some(block) = text.next_block() {
        pending += &block;
        // A game's tags follow an empty line.
        let last_start = pending.rfind("\n\n[Event ").unwrap_or(0);
        let rest = pending.split_off(if text.has_ended() {
            pending.len()
        } else {
            last_start
        });
        let mut entries = Vec::new();
        let whole_games = std::mem::replace(&mut pending, rest);
        for (game, tree) in WrittenGame::all_in(&whole_games)
            .into_iter()
            .zip(GameTree::all_in(&whole_games))
        {
            games += 1;
            fault_count += u64::from(game.is_err());
            match game {
                Ok(game) => entries.push(entry_of_game(&game, tree.ok())),
                Err(fault) if faults.len() < MAX_FAULTS_LISTED => faults.push(fault.in_game(games)),
                Err(_) => {}
            }
        }
        if pending.len() > GAME_BYTES {
            let problem = sentence!(
                "no_event_tag",
                "{megabytes} MB of it have no Event tag; split it",
                megabytes = GAME_BYTES >> 20
            );
            return Err(Error::input(FILE_NAME, problem));
        }
        if visit(entries).is_break() {
            break;
        }
    }
    Ok(with_unlisted(faults, fault_count))
}

/// A set-up position is the scenario, and its first move the answer. A game from the start gives its
/// last position or, if that is mate, the one before.
fn entry_of_game(game: &WrittenGame, tree: Option<GameTree>) -> Entry {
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
    // PGN's own places change some texts: there `?` means unknown, and a comment holds no braces.
    let exact = |name: &str, usual| {
        let found = game
            .tags
            .iter()
            .find(|(tag, _)| tag == name && game.tag("Site") == WrittenGame::OUR_SITE);
        found.map_or(usual, |(_, value)| value.as_str())
    };
    let about = about(
        exact("Title", game.tag("Event")),
        themes_of(game.tag("Themes"), game.tag("Site") == WrittenGame::OUR_SITE),
        exact("Annotator", author),
        exact("Comment", comment),
    );
    let solution = match tree.filter(|_| ply == 0) {
        Some(tree) => solution_in(&tree, &position).unwrap_or_default(),
        None => Solution {
            line: game.moves[ply..].to_vec(),
            ..Solution::default()
        },
    };
    Entry {
        position,
        about,
        played,
        hint: game.tag("Hint").to_owned(),
        solution,
        is_of_puzzle: false,
        is_by_outsider: game.tag("Site") != WrittenGame::OUR_SITE,
    }
}

/// `None` for a line in which the solver is mated.
fn solution_in(tree: &GameTree, start: &Chess) -> Option<Solution> {
    let (line, others) = tree.solution();
    let game = Game::new(start.clone());
    let also_right = others
        .into_iter()
        .filter_map(|other| game.legal(other).ok())
        .collect();
    let end = game
        .with_moves(line.into_iter().take_while(|&played| played != "0000"))
        .ok()?;
    let is_lost = end.position().is_checkmate() && end.position().turn() == start.turn();
    (!is_lost).then(|| Solution {
        before: None,
        line: end.moves().to_vec(),
        also_right,
    })
}

fn of_table(path: &Path, is_ours: bool, visit: &mut Visit) -> Result<Vec<Sentence>> {
    let options = ReadOptions {
        yields: Yield::CaptionedRows,
        ..ReadOptions::default()
    };
    let report = visit_rows(Input::File(path.to_owned()), options, &mut |rows| {
        if rows.iter().any(|row| row.game.is_some() && !row.is_of_puzzle()) {
            return Err(Error::input(
                FILE_NAME,
                sentence!(
                    "whole_games",
                    "it holds whole games, which are only read from plain PGN"
                ),
            ));
        }
        Ok(visit(
            rows.iter().filter_map(|row| entry_of(row, is_ours)).collect(),
        ))
    })?;
    let faults = report
        .examples
        .iter()
        .map(|rejection| rejection.sentence(name_of(&rejection.file, path)))
        .collect();
    Ok(with_unlisted(faults, report.rejected))
}

fn entry_of(row: &Row, is_ours: bool) -> Option<Entry> {
    let details = row.details();
    let caption = details.caption.clone().unwrap_or_default();
    let themes = details.themes.as_deref().unwrap_or_default();
    let author = details.author.as_deref().unwrap_or_default();
    let position = parse_fen(row.fen.as_str()).ok()?;
    let solution = match caption.puzzle {
        Some((start, moves, lead_in)) => Solution {
            before: (lead_in > 0).then(|| (start, moves[0])),
            line: moves[lead_in..].to_vec(),
            also_right: Vec::new(),
        },
        None if row.is_of_puzzle() => Solution::default(),
        None => solution_of(row, &position),
    };
    Some(Entry {
        position,
        about: about(
            &caption.title,
            themes_of(themes, is_ours || row.is_of_puzzle()),
            author,
            &caption.comment,
        ),
        played: row.played,
        hint: caption.hint,
        solution,
        is_of_puzzle: row.is_of_puzzle(),
        is_by_outsider: false,
    })
}

/// Where a test position names only moves to avoid, all the others are right.
fn solution_of(row: &Row, position: &Chess) -> Solution {
    let avoid = &row.details().avoid;
    let mut right: Vec<_> = row
        .right_moves()
        .iter()
        .filter_map(|uci| uci.to_move(position).ok())
        .collect();
    if right.is_empty() && !avoid.is_empty() {
        right.extend(position.legal_moves());
        right.retain(|&played| !avoid.contains(&UciMove::from_standard(played)));
    }
    Solution {
        before: None,
        also_right: right.split_off(right.len().min(1)),
        line: right,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries_in(bytes: &[u8]) -> Result<(Vec<Entry>, Vec<Sentence>)> {
        let scratch = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&scratch, bytes).unwrap();
        let mut entries = Vec::new();
        let faults = visit_entries(scratch.path(), &mut |more| {
            entries.extend(more);
            ControlFlow::Continue(())
        })?;
        Ok((entries, faults))
    }

    #[test]
    fn titles_and_comments_stay_with_their_rows() {
        let table = "Título;FEN;move;student;comment\n\
            Broken;k7/8/8/8/8/8/8/K6K w - -;Kb1;Ana;two kings\n\
            Mate;k7/8/1K6/8/8/8/8/7R w - -;Rh8;Luis;back rank\n";
        let (entries, faults) = entries_in(table.as_bytes()).unwrap();
        assert_eq!(entries.len(), 1);
        assert_eq!(entries[0].about, about("Mate", Vec::new(), "Luis", "back rank"));
        assert!(faults[0].text.starts_with("the file, line 2"), "{faults:?}");
    }

    #[test]
    fn a_game_gives_the_position_before_its_mate() {
        let (entries, _) = entries_in(b"My game\n1. f3 e5 2. g4 Qh4# 0-1").unwrap();
        assert_eq!(entries[0].played, "d8h4".parse().ok());
    }
}
