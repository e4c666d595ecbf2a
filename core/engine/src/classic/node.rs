//! A position inside the search, with what is cheaper to update than to work out again.

use chessmarro_chess::game::key_of;
use shakmaty::{Chess, Color, Move, Position};

use super::scores::MATE;
use crate::moves::key_after;

pub(super) const PIECE_TOS: usize = 12 * 64;
/// In place of a piece and its to-square, at the root and for a null move.
pub(super) const NO_MOVE: u16 = PIECE_TOS as u16;

#[inline]
pub(super) fn piece_to(mover: Color, played: Move) -> u16 {
    (6 * mover as u16 + played.role() as u16 - 1) * 64 + u16::from(played.to())
}

#[derive(Clone)]
pub(super) struct Node {
    pub position: Chess,
    pub key: u64,
    pub ply: usize,
    pub is_check: bool,
    /// The last move and the one before it, each as its piece and to-square.
    pub earlier: [u16; 2],
}

impl Node {
    pub fn root(position: &Chess) -> Self {
        Node {
            position: position.clone(),
            key: key_of(position),
            ply: 0,
            is_check: position.is_check(),
            earlier: [NO_MOVE; 2],
        }
    }

    /// Makes this copy of `parent` the node after a move. Returns whether the move leaves the mover's king safe.
    #[inline(always)]
    pub fn play(&mut self, parent: &Node, played: Move) -> bool {
        let mover = self.position.turn();
        self.position.play_unchecked(played);
        let board = self.position.board();
        let is_attacked = |side| {
            board
                .king_of(side)
                .is_some_and(|king| board.attacks_to(king, !side, board.occupied()).any())
        };
        if is_attacked(mover) {
            return false;
        }
        self.is_check = is_attacked(!mover);
        self.key = key_after(&parent.position, parent.key, played, &self.position);
        self.ply += 1;
        self.earlier = [piece_to(mover, played), self.earlier[0]];
        true
    }

    /// The node after a null move.
    pub fn passed(&self) -> Option<Node> {
        let position = self.position.clone().swap_turn().ok()?;
        Some(Node {
            ply: self.ply + 1,
            earlier: [NO_MOVE, self.earlier[0]],
            ..Node::root(&position)
        })
    }

    #[inline]
    pub fn mated(&self) -> i32 {
        self.ply as i32 - MATE
    }

    #[inline]
    pub fn has_too_few_men(&self) -> bool {
        self.position.board().pawns().is_empty() && self.position.is_insufficient_material()
    }
}
