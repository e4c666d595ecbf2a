//! A whole game as it was written, read as leniently as files are.

use shakmaty::{Chess, Color, Move, Position};

use super::lexer::Lexer;
use super::replay::{LocatedFault, PgnGame};
use super::tags::{Tag, parse_rating};
use crate::fault::{Fault, Reason};
use crate::language::Language;
use crate::limits::check_length;
use crate::notation::{Letters, parse_result, result_text};
use crate::sentence;
use crate::text::clean_text;

/// A game's main line, with all its tags.
#[derive(Clone, Debug)]
pub struct WrittenGame {
    /// Names and values, as they came.
    pub tags: Vec<(String, String)>,
    pub start: Chess,
    /// The moves, up to the first null move.
    pub moves: Vec<Move>,
    /// The first comment after each.
    pub comments: Vec<String>,
    /// Why the moves end before the text does, in a game from [`up_to_fault`](Self::up_to_fault).
    pub fault: Option<Fault>,
}

impl WrittenGame {
    /// The `Site` of games that we write, whose piece letters are then known to be English.
    pub const OUR_SITE: &str = "Chessmarro";

    /// Reads PGN that is small enough to hold whole.
    pub fn all_in(text: &str) -> Vec<Result<WrittenGame, Fault>> {
        games_in(text, |game, letters| {
            WrittenGame::whole(game, letters).map_err(|(fault, _)| fault)
        })
    }

    fn whole(game: &PgnGame, letters: Letters) -> Result<WrittenGame, LocatedFault> {
        let start = game.start(&mut Vec::new()).map_err(|fault| (fault, None))?;
        game.check_structure()?;
        let line = game.play(&start, letters, &mut ())?;
        let moves: Vec<_> = line.moves.into_iter().map_while(|played| played).collect();
        Ok(WrittenGame {
            tags: game.all_tags(),
            start,
            comments: first_comments(game, moves.len()),
            moves,
            fault: None,
        })
    }

    /// The game as far as it can be played, with the [`fault`](Self::fault) that ends it early.
    pub fn up_to_fault(game: &PgnGame, letters: Letters) -> Result<WrittenGame, LocatedFault> {
        let start = game.start(&mut Vec::new()).map_err(|fault| (fault, None))?;
        let mut sound = *game;
        let mut fault = None;
        let mut outcome = game
            .check_structure()
            .and_then(|()| game.play(&start, letters, &mut ()));
        while let Err((cause, Some(at))) = outcome {
            sound.plies = &sound.plies[..sound.plies.partition_point(|ply| ply.word.start < at)];
            check_length(sound.plies.len()).map_err(|fault| (fault, None))?;
            fault = Some(cause);
            outcome = sound.play(&start, letters, &mut ());
        }
        let moves: Vec<_> = outcome?.moves.into_iter().map_while(|played| played).collect();
        if moves.len() < sound.plies.len() {
            fault = Some(Reason::IllegalMove.because(sentence!("is_null_move", "it is a null move")));
        }
        Ok(WrittenGame {
            tags: completed_tags(game),
            start,
            comments: first_comments(game, moves.len()),
            moves,
            fault,
        })
    }

    /// A tag's value; empty if it is missing or unknown.
    pub fn tag(&self, name: &str) -> &str {
        let found = self
            .tags
            .iter()
            .find(|(key, value)| key.eq_ignore_ascii_case(name) && value != "?");
        found.map_or("", |(_, value)| value)
    }

    /// White's result, as its tag has it: 1, 0 or −1.
    pub fn result(&self) -> Option<i8> {
        parse_result(self.tag("Result").trim())
    }

    pub fn rating(&self, side: Color) -> Option<u16> {
        parse_rating(self.tag(side.fold_wb("WhiteElo", "BlackElo")))
    }

    /// The position after so many plies, or after all there are.
    pub fn after(&self, plies: usize) -> Chess {
        let mut position = self.start.clone();
        for &played in self.moves.iter().take(plies) {
            position.play_unchecked(played);
        }
        position
    }
}

/// What `read` makes of each game, given the piece letters that it is likely to have.
pub(crate) fn games_in<T>(text: &str, read: impl Fn(&PgnGame, Letters) -> T) -> Vec<T> {
    let text = clean_text(text).replace("\r\n", "\n").replace('\r', "\n");
    let mut plies = Vec::new();
    let mut lexer = Lexer::new(&text);
    let games: Vec<_> = std::iter::from_fn(|| lexer.next_game(&mut plies)).collect();
    let letters = Letters::of_file(None, plies.iter().map(|ply| ply.word.of(&text)));
    let english = Letters::of_file(Some(Language::ENGLISH), []);
    games
        .iter()
        .filter(|raw| raw.is_game(&text, &plies))
        .map(|raw| {
            let game = PgnGame::of(&text, raw, &plies);
            let is_ours = |(name, value): &(String, String)| name == "Site" && value == WrittenGame::OUR_SITE;
            read(
                &game,
                if game.all_tags().iter().any(is_ours) {
                    english
                } else {
                    letters
                },
            )
        })
        .collect()
}

/// The tags in the text, and those that a table's columns or the mark after the moves supplied.
fn completed_tags(game: &PgnGame) -> Vec<(String, String)> {
    let mut tags = game.all_tags();
    let mut known = game.tags;
    if let (None, Some(result)) = (parse_result(game.tag(Tag::Result)), game.raw.result.flatten()) {
        known[Tag::Result as usize] = result_text(result);
        tags.retain(|(name, _)| Tag::named(name) != Some(Tag::Result));
    }
    // The game's own may have been put into seconds.
    for (_, value) in tags
        .iter_mut()
        .filter(|(name, _)| Tag::named(name) == Some(Tag::TimeControl))
    {
        game.tag(Tag::TimeControl).clone_into(value);
    }
    for (name, tag) in Tag::NAMES {
        if !known[tag as usize].is_empty() && tags.iter().all(|(key, _)| Tag::named(key) != Some(tag)) {
            tags.push((name.to_owned(), known[tag as usize].to_owned()));
        }
    }
    tags
}

/// The first comment after each of the first plies, on one line.
fn first_comments(game: &PgnGame, plies: usize) -> Vec<String> {
    let first_comment = |ply| {
        let comments = game.comment(ply).trim_start_matches(['{', ';']);
        let first = comments.split('}').next().unwrap_or_default();
        first.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    (0..plies).map(first_comment).collect()
}
