//! Grows a tree by one batch of leaves.

use chessmarro_data::encoding::Planes;
use shakmaty::{Chess, Move, Position};

use super::priors::{self, SEARCH_TEMPERATURE};
use super::tree::{Edge, ROOT, Tree};
use crate::classic::Classic;
use crate::error::Result;
use crate::evaluator::Seat;
use crate::game::{FIFTY_MOVES, Game, key_after, mates_in_one, repeats};

/// One search's work on its tree.
pub(super) struct Grower<'a> {
    pub tree: &'a mut Tree,
    pub game: &'a Game,
    pub seat: Seat<'a>,
    pub rating: Option<u16>,
    /// Gives the values, for a network that has none.
    pub counter: Option<&'a mut Classic>,
    pub depths: Depths,
}

#[derive(Default)]
pub(super) struct Depths {
    pub visits: u64,
    pub total: u64,
    pub deepest: u32,
}

struct Leaf {
    path: Vec<usize>,
    position: Chess,
    moves: Vec<Move>,
}

impl Grower<'_> {
    /// Asks the network about the root, whose edges are these moves.
    pub fn open_root(&mut self, moves: Vec<Move>, temperature: f32) -> Result<()> {
        self.evaluate(
            &[Leaf {
                path: vec![ROOT],
                position: self.game.position().clone(),
                moves,
            }],
            temperature,
        )
    }

    /// Proves each of the root's mates in one.
    pub fn find_mates(&mut self) {
        let moves: Vec<_> = self.tree.root().edges.iter().map(|edge| edge.played).collect();
        for mate in mates_in_one(self.game.position(), &moves) {
            let child = self.tree.enter(
                ROOT,
                moves
                    .iter()
                    .position(|&own| own == mate)
                    .expect("it is one of them"),
            );
            if self.tree.nodes[child].visits == 0 {
                self.tree.back_up_mate(&[ROOT, child]);
            }
        }
    }

    /// Sends the network up to `size` leaves. Visits that need no network come on top, up to `most_visits`
    /// in all. Returns whether anything was left to search.
    pub fn grow(&mut self, size: usize, most_visits: u64) -> Result<bool> {
        let mut leaves = Vec::new();
        let mut collisions = Vec::new();
        let mut visits = 0;
        let mut keys =
            self.game.keys()[self.game.keys().len().saturating_sub(FIFTY_MOVES as usize + 1)..].to_vec();
        let root = keys.len() - 1;
        while leaves.len() < size && collisions.len() < 2 * size && visits < most_visits.min(16 * size as u64)
        {
            keys.truncate(root + 1);
            let Some((path, position)) = self.descend(&mut keys) else {
                break;
            };
            if self.tree.nodes[path[path.len() - 1]].pending > 0 {
                // It counts as waiting too, or the next descent would come the same way.
                self.tree.change_pending(&path, 1);
                collisions.push(path);
                continue;
            }
            visits += 1;
            self.depths.add(path.len() - 1);
            let is_repeated = repeats(&keys, position.halfmoves(), root);
            if let Some(leaf) = self.settle(path, position, is_repeated) {
                self.tree.change_pending(&leaf.path, 1);
                leaves.push(leaf);
            }
        }
        collisions
            .iter()
            .chain(leaves.iter().map(|leaf| &leaf.path))
            .for_each(|path| self.tree.change_pending(path, -1));
        self.evaluate(&leaves, SEARCH_TEMPERATURE).map(|()| visits > 0)
    }

    fn descend(&mut self, keys: &mut Vec<u64>) -> Option<(Vec<usize>, Chess)> {
        let mut path = vec![ROOT];
        let mut position = self.game.position().clone();
        let mut node = ROOT;
        while !self.tree.nodes[node].edges.is_empty() {
            let edge = self.tree.select(node)?;
            let before = position.clone();
            let played = self.tree.nodes[node].edges[edge].played;
            position.play_unchecked(played);
            keys.push(key_after(&before, keys[keys.len() - 1], played, &position));
            node = self.tree.enter(node, edge);
            path.push(node);
        }
        Some((path, position))
    }

    /// Backs up a leaf that the rules decide, and returns any other.
    fn settle(&mut self, mut path: Vec<usize>, position: Chess, is_repeated: bool) -> Option<Leaf> {
        let moves = position.legal_moves().to_vec();
        if moves.is_empty() && position.is_check() {
            self.tree.back_up_mate(&path);
        } else if moves.is_empty()
            || is_repeated
            || position.halfmoves() >= FIFTY_MOVES
            || position.is_insufficient_material()
        {
            self.tree.back_up(&path, 0.0);
        } else if let Some(mate) = { mates_in_one(&position, &moves).next() } {
            let leaf = path[path.len() - 1];
            self.tree.set_edges(leaf, [Edge::new(mate, 1.0)].into());
            path.push(self.tree.enter(leaf, 0));
            self.tree.back_up_mate(&path);
        } else {
            return Some(Leaf {
                path,
                position,
                moves,
            });
        }
        None
    }

    fn evaluate(&mut self, leaves: &[Leaf], temperature: f32) -> Result<()> {
        let planes: Vec<_> = leaves.iter().map(|leaf| Planes::of(&leaf.position)).collect();
        for ((leaf, planes), evaluation) in leaves
            .iter()
            .zip(&planes)
            .zip(self.seat.evaluate(&planes, self.rating)?)
        {
            let node = leaf.path[leaf.path.len() - 1];
            self.tree
                .set_edges(node, priors::edges(&leaf.moves, planes, &evaluation, temperature));
            self.tree.nodes[node].is_whole = true;
            let counted = self
                .counter
                .as_mut()
                .map(|classic| classic.glance(&leaf.position).value());
            self.tree.back_up(&leaf.path, counted.unwrap_or(evaluation.value));
        }
        Ok(())
    }
}

impl Depths {
    fn add(&mut self, plies: usize) {
        self.visits = self.visits + 1;
        self.total = self.total + plies as u64;
        self.deepest = self.deepest.max(plies as u32);
    }
}
