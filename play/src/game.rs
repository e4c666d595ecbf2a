//! A game so far, and the rules that depend on its history.

use chessmarro_data::FenText;
use serde::{Deserialize, Serialize, Serializer};
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::zobrist::{Zobrist64, ZobristValue};
use shakmaty::{Chess, EnPassantMode, Move, Position, Role};

use crate::error::{Error, Result};

/// The plies with no capture or pawn move that draw a game.
pub(crate) const FIFTY_MOVES: u32 = 100;

/// A first position and the legal moves played from it.
#[derive(Clone, Debug)]
pub struct Game {
    start: Chess,
    position: Chess,
    moves: Vec<Move>,
    /// Of every position, the first and the present one included.
    keys: Vec<u64>,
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

impl Default for Game {
    fn default() -> Self {
        Game::new(Chess::new())
    }
}

impl Game {
    /// A game with no moves yet.
    pub fn new(start: Chess) -> Self {
        Game {
            keys: vec![key_of(&start)],
            position: start.clone(),
            start,
            moves: Vec::new(),
        }
    }

    /// A game of these moves, which must be legal.
    pub fn of(start: Chess, moves: &[Move]) -> Self {
        let mut game = Game::new(start);
        moves.iter().for_each(|&played| game.play(played));
        game
    }

    /// The game as it was after so many plies, or after all there are.
    pub fn until(&self, plies: usize) -> Game {
        Game::of(self.start.clone(), &self.moves[..plies.min(self.moves.len())])
    }

    /// Plays moves that are known to be legal.
    pub(crate) fn with_uci(mut self, moves: &[UciMove]) -> Self {
        moves
            .iter()
            .for_each(|uci| self.play(uci.to_move(&self.position).expect("it is legal")));
        self
    }

    /// Plays moves that are written in UCI.
    ///
    /// # Errors
    /// At the first that is not legal.
    pub fn with_moves<'a>(mut self, moves: impl IntoIterator<Item = &'a str>) -> Result<Self> {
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
    pub fn legal(&self, text: &str) -> Result<Move> {
        let uci = text.to_ascii_lowercase().parse::<UciMove>().ok();
        // A pawn that reaches the last rank must say what it becomes.
        let legal = uci.and_then(|uci| uci.to_move(&self.position).ok());
        legal
            .filter(|legal| self.position.legal_moves().contains(legal))
            .ok_or_else(|| Error::IllegalMove {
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
    }

    /// The first position.
    pub fn start(&self) -> &Chess {
        &self.start
    }

    /// The present one.
    pub fn position(&self) -> &Chess {
        &self.position
    }

    /// The moves between them.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// Those in UCI, between spaces.
    pub fn uci(&self) -> String {
        uci_line(&self.moves)
    }

    /// Those in SAN.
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
        let draws = [
            (position.is_insufficient_material(), Ending::InsufficientMaterial),
            (position.halfmoves() >= FIFTY_MOVES, Ending::FiftyMoves),
            (
                repeats(&self.keys, position.halfmoves(), usize::MAX),
                Ending::Repetition,
            ),
        ];
        draws
            .into_iter()
            .find_map(|(holds, ending)| holds.then_some(ending))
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

    pub(crate) fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// The moves that were played since `earlier`, if this game goes on from that one.
    pub(crate) fn moves_since(&self, earlier: &Game) -> Option<&[Move]> {
        let is_same = self.start == earlier.start && self.start.halfmoves() == earlier.start.halfmoves();
        self.moves
            .strip_prefix(earlier.moves.as_slice())
            .filter(|_| is_same)
    }
}

pub(crate) fn uci_line(moves: &[Move]) -> String {
    moves
        .iter()
        .map(|&played| UciMove::from_standard(played).to_string())
        .collect::<Vec<_>>()
        .join(" ")
}

pub(crate) fn uci_moves(moves: &[Move]) -> Vec<UciMove> {
    moves.iter().copied().map(UciMove::from_standard).collect()
}

pub(crate) fn as_text<S: Serializer>(
    value: &impl std::fmt::Display,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

pub(crate) fn as_texts<S: Serializer>(moves: &[UciMove], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(moves.iter().map(UciMove::to_string))
}

pub(crate) fn key_of(position: &Chess) -> u64 {
    position.zobrist_hash::<Zobrist64>(EnPassantMode::Legal).0
}

/// The key of the position after a move. shakmaty's own update gives up on a pawn's double step and on
/// lost castling rights, which are too common for that.
#[inline]
pub(crate) fn key_after(before: &Chess, key: u64, played: Move, after: &Chess) -> u64 {
    let Move::Normal {
        role,
        from,
        capture,
        to,
        promotion,
    } = played
    else {
        return key_of(after);
    };
    if before.castles().castling_rights() != after.castles().castling_rights() {
        return key_of(after);
    }
    let man = |square, role: Role, side| Zobrist64::zobrist_for_piece(square, role.of(side)).0;
    let en_passant = |position: &Chess| {
        let square = position
            .maybe_ep_square()
            .and_then(|_| position.legal_ep_square());
        square.map_or(0, |square| {
            Zobrist64::zobrist_for_en_passant_file(square.file()).0
        })
    };
    let moved = man(from, role, before.turn()) ^ man(to, promotion.unwrap_or(role), before.turn());
    let taken = capture.map_or(0, |victim| man(to, victim, after.turn()));
    key ^ moved ^ taken ^ en_passant(before) ^ en_passant(after) ^ Zobrist64::zobrist_for_white_turn().0
}

/// Whether the last position is there for the third time. A second is enough if the first came after
/// `root`, where a search began: whoever could repeat once can do so again.
pub(crate) fn repeats(keys: &[u64], halfmoves: u32, root: usize) -> bool {
    let last = keys.len() - 1;
    let distances = (4..=last.min(halfmoves.min(FIFTY_MOVES) as usize)).step_by(2);
    let mut earlier = distances
        .map(|back| last - back)
        .filter(|&ply| keys[ply] == keys[last]);
    earlier
        .next()
        .is_some_and(|ply| ply > root || earlier.next().is_some())
}

/// The moves that mate at once.
pub(crate) fn mates_in_one<'a>(position: &'a Chess, legal: &'a [Move]) -> impl Iterator<Item = Move> + 'a {
    legal.iter().copied().filter(|&played| {
        let mut after = position.clone();
        after.play_unchecked(played);
        after.is_checkmate()
    })
}

#[cfg(test)]
pub(crate) mod tests {
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    use super::*;

    pub fn game(fen: &str, moves: &str) -> Game {
        let start = if fen.is_empty() {
            Chess::new()
        } else {
            chessmarro_data::parse_fen(fen).unwrap()
        };
        Game::new(start).with_moves(moves.split_whitespace()).unwrap()
    }

    /// Unfinished games of random moves.
    pub fn random_games(count: usize) -> impl Iterator<Item = Game> {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let next = move || {
            let mut game = Game::default();
            for _ in 0..rng.random_range(4..120) {
                let Some(&played) = game.position().legal_moves().choose(&mut rng) else {
                    break;
                };
                game.play(played);
            }
            game
        };
        std::iter::repeat_with(next)
            .filter(|game| game.ending().is_none())
            .take(count)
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

    #[test]
    fn updated_keys_are_the_computed_ones() {
        for game in random_games(2_000) {
            let mut position = game.start().clone();
            for (&played, keys) in game.moves().iter().zip(game.keys().windows(2)) {
                let before = position.clone();
                position.play_unchecked(played);
                assert_eq!(key_after(&before, keys[0], played, &position), keys[1]);
            }
        }
    }
}
