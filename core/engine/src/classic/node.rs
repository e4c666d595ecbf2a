//! A position inside the search, with what is cheaper to update than to work out again.

use shakmaty::{Chess, Move, Position};

use super::evaluate::Material;
use super::scores::MATE;

#[derive(Clone)]
pub(super) struct Node {
    pub position: Chess,
    pub material: Material,
    pub ply: usize,
    pub is_check: bool,
}

impl Node {
    pub fn root(position: &Chess) -> Self {
        Node {
            position: position.clone(),
            material: Material::of(position.board()),
            ply: 0,
            is_check: position.is_check(),
        }
    }

    /// Returns whether the move leaves the mover's king safe.
    #[inline(always)]
    pub fn play(&mut self, played: Move) -> bool {
        let mover = self.position.turn();
        self.material = self.material.after(played, mover);
        self.ply += 1;
        self.position.play_unchecked(played);
        let board = self.position.board();
        let is_attacked = |side| {
            board
                .king_of(side)
                .is_some_and(|king| board.attacks_to(king, !side, board.occupied()).any())
        };
        self.is_check = is_attacked(!mover);
        !is_attacked(mover)
    }

    #[inline]
    pub fn mated(&self) -> i32 {
        self.ply as i32 - MATE
    }
}
