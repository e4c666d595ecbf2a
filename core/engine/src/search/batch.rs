//! Finds a batch of leaves that need the network, and backs up those that the rules decide.

use chessmarro_chess::History;
use chessmarro_chess::game::{FIFTY_MOVES, Game, has_occurred, repeats};
use shakmaty::{Chess, Move, Position};

use super::tree::{Edge, ROOT, Tree};
use crate::moves::{key_after, mates_in_one};

pub(super) struct LeafSelector<'a> {
    pub tree: &'a mut Tree,
    /// Up to the tree's root.
    pub game: &'a Game,
    pub depths: &'a mut Depths,
}

/// How deep a search's visits went, in plies.
#[derive(Default)]
pub(super) struct Depths {
    pub visits: u64,
    pub total: u64,
    pub deepest: u32,
}

pub(super) struct Leaf {
    /// The nodes from the root to it.
    pub path: Vec<usize>,
    pub position: Chess,
    pub history: History,
    pub moves: Vec<Move>,
}

impl LeafSelector<'_> {
    /// Proves each of the root's mates in one.
    pub fn find_mates(&mut self) {
        let moves: Vec<_> = self.tree.root().edges.iter().map(|edge| edge.played).collect();
        for mate in mates_in_one(self.game.position(), &moves) {
            let edge = moves.iter().position(|&legal| legal == mate);
            let child = self.tree.enter(ROOT, edge.expect("it is one of them"));
            if self.tree.nodes[child].visits == 0 {
                self.tree.back_up_mate(&[ROOT, child]);
            }
        }
    }

    /// Up to `size` leaves. Visits that need no network come on top, up to `max_visits` in all.
    /// `None` if nothing is left to search.
    pub fn select(&mut self, size: usize, max_visits: u64) -> Option<Vec<Leaf>> {
        let mut leaves = Vec::new();
        let mut collisions = Vec::new();
        let mut visits = 0;
        let earliest = self.game.keys().len().saturating_sub(FIFTY_MOVES as usize + 1);
        let mut keys = self.game.keys()[earliest..].to_vec();
        let root = keys.len() - 1;
        let max_visits = max_visits.min(16 * size as u64);
        while leaves.len() < size && collisions.len() < 2 * size && visits < max_visits {
            keys.truncate(root + 1);
            let Some((path, position, history)) = self.descend(&mut keys) else {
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
            if let Some(leaf) = self.resolve(path, position, history, is_repeated) {
                self.tree.change_pending(&leaf.path, 1);
                leaves.push(leaf);
            }
        }
        for path in collisions.iter().chain(leaves.iter().map(|leaf| &leaf.path)) {
            self.tree.change_pending(path, -1);
        }
        (visits > 0).then_some(leaves)
    }

    fn descend(&mut self, keys: &mut Vec<u64>) -> Option<(Vec<usize>, Chess, History)> {
        let mut path = vec![ROOT];
        let mut position = self.game.position().clone();
        let mut history = self.game.history();
        let mut node = ROOT;
        while !self.tree.nodes[node].edges.is_empty() {
            let edge = self.tree.select(node)?;
            let before = position.clone();
            let played = self.tree.nodes[node].edges[edge].played;
            position.play_unchecked(played);
            keys.push(key_after(&before, keys[keys.len() - 1], played, &position));
            history.push(played, has_occurred(keys, position.halfmoves()));
            node = self.tree.enter(node, edge);
            path.push(node);
        }
        Some((path, position, history))
    }

    /// Backs up a leaf that the rules decide, and returns any other.
    fn resolve(
        &mut self,
        mut path: Vec<usize>,
        position: Chess,
        history: History,
        is_repeated: bool,
    ) -> Option<Leaf> {
        let moves = position.legal_moves().to_vec();
        let is_drawn_by_rule =
            is_repeated || position.halfmoves() >= FIFTY_MOVES || position.is_insufficient_material();
        if moves.is_empty() && position.is_check() {
            self.tree.back_up_mate(&path);
        } else if moves.is_empty() || is_drawn_by_rule {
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
                history,
                moves,
            });
        }
        None
    }
}

impl Depths {
    fn add(&mut self, plies: usize) {
        self.visits += 1;
        self.total += plies as u64;
        self.deepest = self.deepest.max(plies as u32);
    }
}
