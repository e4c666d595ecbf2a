//! Moves and games that someone typed or pasted, read as leniently as files are.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use crate::game::Game;
use crate::input::text::clean;
use crate::notation::{Language, Letters};
use crate::pgn::lexer::Lexer;
use crate::pgn::tags_of;
use crate::rejection::{Fault, Reason};
use crate::table::right_moves;

/// Reads one move: SAN, UCI, or the FEN after it. A piece letter is read in `language`, by default English,
/// if that has the letter: one move is too little to tell a rook's R from a Spanish king's.
///
/// ```
/// let played = chessmarro_data::parse_move("Cf3", &shakmaty::Chess::new(), None)?;
/// assert_eq!(played.to_string(), "g1f3");
/// # Ok::<(), chessmarro_data::Fault>(())
/// ```
///
/// # Errors
/// When it is no move, an illegal one, or could be several.
pub fn parse_move(text: &str, position: &Chess, language: Option<Language>) -> Result<UciMove, Fault> {
    let text = clean(text);
    let text = text.trim();
    let language = language.unwrap_or(Language::ENGLISH);
    let read = |language| right_moves(text, position, Letters::of_file(language, [text]));
    let has_letter =
        text.starts_with(|letter: char| letter.is_uppercase() && language.role(letter).is_some());
    match read(Some(language))
        .or_else(|fault| {
            if has_letter {
                Err(fault)
            } else {
                read(None).map_err(|_| fault)
            }
        })?
        .0[..]
    {
        [only] => Ok(only),
        _ => Err(Reason::AmbiguousMove.because("give one move")),
    }
}

/// A game's main line, with all its tags.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WrittenGame {
    /// Names and values, as they came.
    pub tags: Vec<(String, String)>,
    /// The first position.
    pub start: Chess,
    /// The moves, up to the first null move.
    pub moves: Vec<Move>,
    /// The first comment after each.
    pub comments: Vec<String>,
    /// Why the moves end before the text does, in a game from [`read_games`](crate::prepare::read_games).
    pub fault: Option<Fault>,
}

impl WrittenGame {
    /// The `Site` of games that we write, whose piece letters are then known to be English.
    pub const OUR_SITE: &str = "Chessmarro";

    /// Reads PGN that is small enough to hold whole.
    pub fn all_in(text: &str) -> Vec<Result<WrittenGame, Fault>> {
        let text = clean(text).replace("\r\n", "\n").replace('\r', "\n");
        let mut plies = Vec::new();
        let mut games = Vec::new();
        let mut lexer = Lexer::new(&text);
        games.extend(std::iter::from_fn(|| lexer.next_game(&mut plies)));
        let words = || plies.iter().map(|ply| ply.word.of(&text));
        let letters = Letters::of_file(None, words());
        games.retain(|raw| {
            raw.has_tags
                || plies[raw.plies.clone()]
                    .iter()
                    .any(|ply| crate::notation::looks_like_move(ply.word.of(&text)))
        });
        let read = games.iter().map(|raw| {
            let tags = tags_of(raw.span.of(&text));
            let is_ours = tags
                .iter()
                .any(|(name, value)| name == "Site" && value == WrittenGame::OUR_SITE);
            let letters = if is_ours {
                Letters::of_file(Some(Language::ENGLISH), [])
            } else {
                letters
            };
            let game = Game::of(&text, raw, &plies);
            let (start, moves) = game.main_line(letters).map_err(|(fault, _)| fault)?;
            Ok(WrittenGame {
                tags,
                start,
                comments: game.comments(moves.len()),
                moves,
                fault: None,
            })
        });
        read.collect()
    }

    /// A tag's value; empty if it is missing or unknown.
    pub fn tag(&self, name: &str) -> &str {
        let found = self
            .tags
            .iter()
            .find(|(own, value)| own.eq_ignore_ascii_case(name) && value != "?");
        found.map_or("", |(_, value)| value)
    }

    /// White's result, as its tag has it: 1, 0 or −1.
    pub fn result(&self) -> Option<i8> {
        crate::game::parse_result(self.tag("Result").trim())
    }

    /// A player's rating.
    pub fn rating(&self, side: shakmaty::Color) -> Option<u16> {
        crate::game::parse_rating(self.tag(side.fold_wb("WhiteElo", "BlackElo")))
    }

    /// The position after so many plies, or after all there are.
    pub fn after(&self, plies: usize) -> Chess {
        let mut position = self.start.clone();
        self.moves
            .iter()
            .take(plies)
            .for_each(|&played| position.play_unchecked(played));
        position
    }
}
