//! A game so far, and the rules that depend on its history.

use serde::{Deserialize, Serialize};
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::zobrist::Zobrist64;
use shakmaty::{Chess, EnPassantMode, Move, Position};

use crate::fen::FenText;
use crate::history::History;
use crate::observation::Observation;
use crate::players::Players;

/// The plies with no capture or pawn move that draw a game.
pub const FIFTY_MOVES: u32 = 100;

/// A first position and the legal moves played from it.
#[derive(Clone, Debug)]
pub struct Game {
    start: Chess,
    position: Chess,
    moves: Vec<Move>,
    keys: Vec<u64>,
    /// What is known of the moves before `start`.
    earlier: History,
    history: History,
    pub players: Players,
}

/// How the rules end a game. A draw that could be claimed is taken as claimed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Checkmate,
    Stalemate,
    Repetition,
    FiftyMoves,
    InsufficientMaterial,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{played} is not a legal move in {fen}")]
pub struct IllegalMove {
    /// As it was written, cut to 12 characters.
    pub played: String,
    pub fen: String,
}

impl From<IllegalMove> for crate::Sentence {
    fn from(IllegalMove { played, fen }: IllegalMove) -> Self {
        crate::sentence!(
            "not_legal",
            "{played} is not a legal move in {fen}",
            played = played,
            fen = fen
        )
    }
}

impl Default for Game {
    fn default() -> Self {
        Game::new(Chess::new())
    }
}

impl AsRef<Game> for Game {
    fn as_ref(&self) -> &Game {
        self
    }
}

impl Game {
    pub fn new(start: Chess) -> Self {
        Game {
            keys: vec![key_of(&start)],
            position: start.clone(),
            start,
            moves: Vec::new(),
            earlier: History::default(),
            history: History::default(),
            players: Players::default(),
        }
    }

    /// A game that goes on from a position, with all that an observation of it says.
    pub fn observed(start: Chess, observation: &Observation) -> Self {
        let mover = start.turn();
        let context = &observation.context;
        let mut game = Game::new(start);
        game.earlier = context.history;
        game.history = context.history;
        *game.players.ratings.get_mut(mover) = observation.rating;
        *game.players.ratings.get_mut(!mover) = context.opponent_rating;
        *game.players.clocks.get_mut(mover) = context.clock;
        game.players.time_control = context.time_control;
        game.players.is_best_play = context.is_best_play;
        game
    }

    /// A game of these moves, which must be legal.
    pub fn of(start: Chess, moves: &[Move]) -> Self {
        let mut game = Game::new(start);
        for &played in moves {
            game.play(played);
        }
        game
    }

    /// The game as it was after so many plies, or after all there are.
    pub fn until(&self, plies: usize) -> Game {
        let mut game = Game {
            earlier: self.earlier,
            history: self.earlier,
            players: self.players,
            ..Game::new(self.start.clone())
        };
        for &played in self.moves.iter().take(plies) {
            game.play(played);
        }
        game
    }

    /// Plays moves that are written in UCI.
    ///
    /// # Errors
    /// At the first that is not legal.
    pub fn with_moves<'a>(mut self, moves: impl IntoIterator<Item = &'a str>) -> Result<Self, IllegalMove> {
        for text in moves {
            let played = self.legal(text)?;
            self.play(played);
        }
        Ok(self)
    }

    /// The move that is so written in UCI, in either case.
    ///
    /// # Errors
    /// Unless it is legal now.
    pub fn legal(&self, text: &str) -> Result<Move, IllegalMove> {
        let uci = text.to_ascii_lowercase().parse::<UciMove>().ok();
        // A pawn that reaches the last rank must say what it becomes.
        let legal = uci.and_then(|uci| uci.to_move(&self.position).ok());
        legal
            .filter(|legal| self.position.legal_moves().contains(legal))
            .ok_or_else(|| IllegalMove {
                played: text.chars().take(12).collect(),
                fen: FenText::of(&self.position).to_string(),
            })
    }

    /// Plays a move, which must be legal.
    pub fn play(&mut self, played: Move) {
        debug_assert!(self.position.is_legal(played));
        self.position.play_unchecked(played);
        self.moves.push(played);
        self.keys.push(key_of(&self.position));
        let is_repeated = has_occurred(&self.keys, self.position.halfmoves());
        self.history.push(played, is_repeated);
    }

    /// The last moves, with any that are known from before the first position.
    #[inline]
    pub fn history(&self) -> History {
        self.history
    }

    /// All that a network may be told of the present position.
    pub fn observation(&self) -> Observation {
        Observation::in_game(&self.position, self.history, &self.players)
    }

    #[inline]
    pub fn start(&self) -> &Chess {
        &self.start
    }

    #[inline]
    pub fn position(&self) -> &Chess {
        &self.position
    }

    #[inline]
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The moves in UCI, between spaces.
    pub fn uci(&self) -> String {
        uci_line(&self.moves)
    }

    /// The moves in SAN.
    pub fn san(&self) -> Vec<String> {
        let mut position = self.start.clone();
        let name = |&played| SanPlus::from_move_and_play_unchecked(&mut position, played).to_string();
        self.moves.iter().map(name).collect()
    }

    /// The first position's FEN, unless it is the usual one.
    pub fn unusual_start(&self) -> Option<String> {
        Some(FenText::of(&self.start))
            .filter(|fen| *fen != FenText::of(&Chess::new()))
            .map(|fen| fen.to_string())
    }

    /// Whether the rules end it here.
    pub fn ending(&self) -> Option<Ending> {
        let position = &self.position;
        if position.legal_moves().is_empty() {
            return Some(if position.is_check() {
                Ending::Checkmate
            } else {
                Ending::Stalemate
            });
        }
        if position.is_insufficient_material() {
            Some(Ending::InsufficientMaterial)
        } else if position.halfmoves() >= FIFTY_MOVES {
            Some(Ending::FiftyMoves)
        } else if repeats(&self.keys, position.halfmoves(), usize::MAX) {
            Some(Ending::Repetition)
        } else {
            None
        }
    }

    /// White's result, if the rules end it here: 1, 0 or −1.
    pub fn result(&self) -> Option<i8> {
        self.ending().map(|ending| {
            if ending == Ending::Checkmate {
                self.position.turn().fold_wb(-1, 1)
            } else {
                0
            }
        })
    }

    /// The Zobrist key of every position, the first and the present one included.
    #[inline]
    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// The moves that were played since `earlier`, if this game goes on from that one.
    pub fn moves_since(&self, earlier: &Game) -> Option<&[Move]> {
        let is_same = self.start == earlier.start
            && self.start.halfmoves() == earlier.start.halfmoves()
            && self.earlier == earlier.earlier
            && self.players.ratings == earlier.players.ratings;
        self.moves
            .strip_prefix(earlier.moves.as_slice())
            .filter(|_| is_same)
    }
}

/// Moves in UCI, between spaces.
pub fn uci_line(moves: &[Move]) -> String {
    moves
        .iter()
        .map(|&played| UciMove::from_standard(played).to_string())
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn uci_moves(moves: &[Move]) -> Vec<UciMove> {
    moves.iter().copied().map(UciMove::from_standard).collect()
}

/// A position's Zobrist key.
#[inline]
pub fn key_of(position: &Chess) -> u64 {
    position.zobrist_hash::<Zobrist64>(EnPassantMode::Legal).0
}

/// Whether the last position is there for the third time. A second is enough if the first came after
/// `root`, where a search began: whoever could repeat once can do so again.
#[inline]
pub fn repeats(keys: &[u64], halfmoves: u32, root: usize) -> bool {
    let mut earlier = occurrences(keys, halfmoves);
    earlier
        .next()
        .is_some_and(|ply| ply > root || earlier.next().is_some())
}

/// Whether the last position has been there before.
#[inline]
pub fn has_occurred(keys: &[u64], halfmoves: u32) -> bool {
    occurrences(keys, halfmoves).next().is_some()
}

/// The earlier plies that had the last position, the latest first.
#[inline]
fn occurrences(keys: &[u64], halfmoves: u32) -> impl Iterator<Item = usize> {
    let last = keys.len() - 1;
    let distances = (4..=last.min(halfmoves.min(FIFTY_MOVES) as usize)).step_by(2);
    distances
        .map(move |back| last - back)
        .filter(move |&ply| keys[ply] == keys[last])
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn game(fen: &str, moves: &str) -> Game {
        let start = if fen.is_empty() {
            Chess::new()
        } else {
            crate::fen::parse_fen(fen).unwrap()
        };
        Game::new(start).with_moves(moves.split_whitespace()).unwrap()
    }

    #[test]
    fn the_third_time_draws_and_lost_castling_rights_make_a_position_new() {
        let dance = "g1f3 g8f6 f3g1 f6g8 ";
        assert_eq!(game("", dance).ending(), None);
        assert_eq!(game("", &dance.repeat(2)).ending(), Some(Ending::Repetition));
        let rooks = "h1h2 e8e7 h2h1 e7e8 ";
        assert_eq!(
            game("4k3/8/8/8/8/8/8/4K2R w K -", &rooks.repeat(2)).ending(),
            None
        );
    }

    #[test]
    fn mate_comes_before_the_fiftieth_move() {
        assert_eq!(game("k7/8/1K6/8/8/8/8/7R w - - 99 80", "h1h8").result(), Some(1));
        assert_eq!(
            game("k7/8/1K6/8/8/8/8/7R w - - 99 80", "h1h7").ending(),
            Some(Ending::FiftyMoves)
        );
    }

    #[test]
    fn a_promotion_must_name_its_piece() {
        let game = game("8/P6k/8/8/8/8/8/K7 w - -", "");
        assert!(game.legal("a7a8").is_err() && game.legal("a7a8k").is_err() && game.legal("A7A8N").is_ok());
    }
}
