//! Hands out a node's moves, the most promising first. Most nodes end after a move or two, so each
//! kind of move is only looked for when its turn comes. Some that it hands out leave the king in check.

use shakmaty::{Bitboard, Chess, Move, Position, Rank, Role, attacks};

use super::exchange::{gain, loses_exchange};
use super::history::{History, LIMIT};
use super::move_list::{MoveList, unpacked};
use super::node::Node;
use super::table::packed;

/// A move that was good elsewhere, if it is a plain one that can be made here.
fn remembered(position: &Chess, code: u16) -> Option<Move> {
    let played = unpacked(position, code).filter(|_| code != 0)?;
    let Move::Normal {
        role,
        from,
        capture,
        to,
        promotion: None,
    } = played
    else {
        return None;
    };
    let mover = position.turn();
    let occupied = position.board().occupied();
    let reaches = match (role, capture) {
        (Role::Pawn, _) if Bitboard::BACKRANKS.contains(to) => false,
        (Role::Pawn, None) => {
            let steps = (i32::from(to) - i32::from(from)) / mover.fold_wb(8, -8);
            steps == 1
                || steps == 2
                    && from.rank() == mover.relative_rank(Rank::Second)
                    && (attacks::between(from, to) & occupied).is_empty()
        }
        _ => attacks::attacks(from, role.of(mover), occupied).contains(to),
    };
    (reaches && !position.us().contains(to)).then_some(played)
}

#[derive(Clone, Copy)]
enum Stage {
    Known,
    FindCaptures,
    Captures,
    Killer(usize),
    FindRest,
    Rest,
}

/// The table's move, captures that lose nothing, killers, quiet moves by their history, other captures.
pub(super) struct Picker<'a> {
    stage: Stage,
    /// The table's move and the killers. Each becomes 0 if it turns out not to fit.
    early: [u16; 3],
    /// Whether the only quiet moves of interest are those that attack the king.
    wants_only_checks: bool,
    /// Borrowed, since it is too large to copy into place.
    moves: &'a mut MoveList,
}

impl<'a> Picker<'a> {
    #[inline]
    pub fn new(known: u16, [first, second]: [u16; 2], moves: &'a mut MoveList) -> Self {
        Picker {
            stage: Stage::Known,
            early: [known, first, second],
            wants_only_checks: false,
            moves,
        }
    }

    /// Leaves out the quiet moves to come, but for those that attack the king.
    pub fn skip_quiet_moves(&mut self, position: &Chess) {
        if !std::mem::replace(&mut self.wants_only_checks, true) && matches!(self.stage, Stage::Rest) {
            let checks = checking_squares(position);
            let is_wanted =
                |played: Move| gain(played) > 0 || checks[played.role() as usize - 1].contains(played.to());
            self.moves.retain(position, is_wanted);
        }
    }

    pub fn next(&mut self, node: &Node, history: &History) -> Option<Move> {
        let position = &node.position;
        loop {
            let found = match self.stage {
                Stage::Known => {
                    self.stage = Stage::FindCaptures;
                    self.early_move(0, remembered(position, self.early[0]))
                }
                Stage::FindCaptures => {
                    self.stage = Stage::Captures;
                    self.moves.push_forcing(position);
                    None
                }
                Stage::Captures => {
                    let played = self.moves.take(position);
                    self.stage = if played.is_some() {
                        Stage::Captures
                    } else {
                        Stage::Killer(1)
                    };
                    played.filter(|&played| {
                        packed(played) != self.early[0] && !loses_exchange(position, played)
                    })
                }
                Stage::Killer(slot) => {
                    self.stage = if slot == 1 {
                        Stage::Killer(2)
                    } else {
                        Stage::FindRest
                    };
                    let code = Some(self.early[slot])
                        .filter(|&code| !self.wants_only_checks && code != self.early[0]);
                    self.early_move(
                        slot,
                        code.and_then(|code| remembered(position, code))
                            .filter(|played| !played.is_capture()),
                    )
                }
                Stage::FindRest => {
                    self.stage = Stage::Rest;
                    self.push_rest(node, history);
                    None
                }
                Stage::Rest => return self.moves.take(position),
            };
            if found.is_some() {
                return found;
            }
        }
    }

    fn early_move(&mut self, slot: usize, played: Option<Move>) -> Option<Move> {
        self.early[slot] = played.map_or(0, packed);
        played
    }

    fn push_rest(&mut self, node: &Node, history: &History) {
        let position = &node.position;
        let targets = if self.wants_only_checks {
            checking_squares(position)
        } else {
            [Bitboard::FULL; 6]
        };
        for &played in &position.legal_moves() {
            let is_quiet = !played.is_capture() && !played.is_promotion();
            if is_quiet && !targets[played.role() as usize - 1].contains(played.to()) {
                continue;
            }
            let code = packed(played);
            let is_forcing =
                !played.is_en_passant() && played.promotion().is_none_or(|role| role == Role::Queen);
            match is_quiet {
                _ if self.early.contains(&code) => {}
                true => self.moves.push(history.score(node, played), code),
                false if is_forcing && !loses_exchange(position, played) => {}
                false => self.moves.push(
                    if played.is_en_passant() {
                        3 * LIMIT
                    } else {
                        -LIMIT / 2
                    },
                    code,
                ),
            }
        }
    }
}

/// By role, the squares from which it would attack the other side's king.
fn checking_squares(position: &Chess) -> [Bitboard; 6] {
    let (board, defender) = (position.board(), !position.turn());
    let king = board.king_of(defender).expect("a legal position has kings");
    Role::ALL.map(|role| attacks::attacks(king, role.of(defender), board.occupied()))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;

    use super::*;
    use crate::test_games::{game, random_games};

    #[test]
    fn every_legal_move_comes_once_whatever_is_remembered() {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let special = game("r3k2r/8/8/8/1p6/8/P5p1/R3K2R w KQkq -", "a2a4");
        let games: Vec<_> = random_games(2_000)
            .chain([special, game("r3k2r/1P4P1/8/8/8/8/8/R3K2R w KQkq -", "")])
            .collect();
        let history = History::new();
        for game in &games {
            let position = game.position();
            let mover = game.position().turn();
            let mut code = || {
                packed(
                    *[game, games.choose(&mut rng).unwrap()]
                        .choose(&mut rng)
                        .unwrap()
                        .position()
                        .legal_moves()
                        .choose(&mut rng)
                        .unwrap(),
                )
            };
            let known = code();
            let first = code();
            let second = code();
            let mut moves = MoveList::new();
            let mut picker = Picker::new(
                known,
                [first, if second == first { 0 } else { second }],
                &mut moves,
            );
            let is_safe = |&played: &Move| {
                let mut after = position.clone();
                after.play_unchecked(played);
                after
                    .king_attackers(
                        after.board().king_of(mover).unwrap(),
                        !mover,
                        after.board().occupied(),
                    )
                    .is_empty()
            };
            let mut picked: Vec<_> = std::iter::from_fn(|| picker.next(&Node::root(position), &history))
                .filter(is_safe)
                .collect();
            let mut legal = position.legal_moves().to_vec();
            picked.sort_by_key(|&played| packed(played));
            legal.sort_by_key(|&played| packed(played));
            assert_eq!(picked, legal);
        }
    }
}
