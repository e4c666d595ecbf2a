//! The search tree: its nodes, the choice of a child, and what is backed up.

use std::num::NonZeroU32;

use shakmaty::Move;

use crate::analysis::Score;

/// The weight of the policy against the values, which grows slowly with a node's visits.
const EXPLORATION: f32 = 1.25;
const EXPLORATION_GROWS_AFTER: f32 = 10_000.0;
/// First-play urgency: an untried move is taken to be this much worse than its position, once all
/// the likely ones have been tried.
const UNTRIED_PENALTY: f32 = 0.3;
/// A visit that waits for the network counts as this much worse than the others, which turns the
/// rest of its batch to other lines. A whole loss would turn them to lines of no interest.
const VIRTUAL_LOSS: f32 = 0.2;

pub(super) const ROOT: usize = 0;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub played: Move,
    pub prior: f32,
    child: Option<NonZeroU32>,
}

impl Edge {
    pub fn new(played: Move, prior: f32) -> Self {
        Edge {
            played,
            prior,
            child: None,
        }
    }

    pub fn child(&self) -> Option<usize> {
        self.child.map(|child| child.get() as usize)
    }
}

#[derive(Default)]
pub(super) struct Node {
    /// None yet in a leaf. A draw stays a leaf, since what repeats depends on where the root is.
    pub edges: Box<[Edge]>,
    /// The sum of the visits' values, for the side to move here.
    total: f64,
    pub visits: u32,
    /// Visits that wait for the network.
    pub pending: u32,
    /// Proved plies until mate: odd if the side to move gives it.
    pub plies_to_mate: Option<u16>,
    /// Whether its edges are all its moves, with the network's own priors.
    pub is_whole: bool,
}

impl Node {
    /// For the side to move here.
    pub fn value(&self) -> f32 {
        match self.plies_to_mate {
            Some(plies) => Score::of_plies(plies).value(),
            None => (self.total / f64::from(self.visits.max(1))) as f32,
        }
    }

    /// For the side that moved here.
    pub fn score(&self) -> Score {
        self.plies_to_mate
            .map_or(Score::Value(0.0 - self.value()), |plies| {
                Score::of_plies(plies + 1)
            })
    }
}

pub(super) struct Tree {
    pub nodes: Vec<Node>,
    edges: usize,
}

impl Default for Tree {
    fn default() -> Self {
        Tree {
            nodes: vec![Node::default()],
            edges: 0,
        }
    }
}

impl Tree {
    pub fn root(&self) -> &Node {
        &self.nodes[ROOT]
    }

    pub fn bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>() + self.edges * size_of::<Edge>()
    }

    pub fn child_of(&self, edge: &Edge) -> Option<&Node> {
        edge.child().map(|child| &self.nodes[child])
    }

    pub fn set_edges(&mut self, node: usize, edges: Box<[Edge]>) {
        self.edges += edges.len();
        self.nodes[node].edges = edges;
    }

    /// The node at the end of an edge, which is made if it is not there.
    pub fn enter(&mut self, node: usize, edge: usize) -> usize {
        self.nodes[node].edges[edge].child().unwrap_or_else(|| {
            self.nodes[node].edges[edge].child = NonZeroU32::new(self.nodes.len() as u32);
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

    /// The edge with the highest PUCT score, of those with no proved end.
    pub fn select(&self, node: usize) -> Option<usize> {
        let node = &self.nodes[node];
        let visits = (node.visits + node.pending) as f32;
        let exploration = (EXPLORATION + (visits / EXPLORATION_GROWS_AFTER).ln_1p()) * visits.sqrt();
        let tried: f32 = node
            .edges
            .iter()
            .filter(|edge| edge.child.is_some())
            .map(|edge| edge.prior)
            .sum();
        let untried = node.value() - UNTRIED_PENALTY * tried.sqrt();
        let mut best = (f32::MIN, None);
        for (place, edge) in node.edges.iter().enumerate() {
            let score = match self.child_of(edge) {
                None => untried + exploration * edge.prior,
                Some(child) if child.plies_to_mate.is_some() => continue,
                Some(child) => {
                    let value = if child.visits > 0 { -child.value() } else { untried };
                    let all = child.visits + child.pending;
                    value - VIRTUAL_LOSS * child.pending as f32 / all.max(1) as f32
                        + exploration * edge.prior / (1 + all) as f32
                }
            };
            if score > best.0 {
                best = (score, Some(place));
            }
        }
        best.1
    }

    pub fn change_pending(&mut self, path: &[usize], by: i32) {
        for &node in path {
            self.nodes[node].pending = self.nodes[node].pending.saturating_add_signed(by);
        }
    }

    /// Adds a visit to each node of a path. `value` is for the side to move at its end.
    pub fn back_up(&mut self, path: &[usize], mut value: f32) {
        for &node in path.iter().rev() {
            self.nodes[node].total += f64::from(value);
            self.nodes[node].visits += 1;
            value = -value;
        }
    }

    /// Records that the side to move at a path's end is mated, and all that follows from it.
    pub fn back_up_mate(&mut self, path: &[usize]) {
        let (&mated, above) = path.split_last().expect("a path has the root");
        self.nodes[mated].plies_to_mate = Some(0);
        for &node in above.iter().rev() {
            let mates = self.nodes[node]
                .edges
                .iter()
                .map(|edge| self.child_of(edge)?.plies_to_mate);
            let fastest_win = mates.clone().flatten().filter(|plies| plies % 2 == 0).min();
            let proved = fastest_win.or_else(|| {
                mates
                    .clone()
                    .try_fold(0, |slowest, plies| Some(plies?.max(slowest)))
            });
            let Some(plies) = proved else { break };
            self.nodes[node].plies_to_mate = Some(plies + 1);
        }
        self.back_up(path, -1.0);
    }

    /// The part of the tree that these moves lead to, if the network has seen that position.
    pub fn after(mut self, moves: &[Move]) -> Option<Tree> {
        let follow = |node: usize, played: &Move| {
            self.nodes[node]
                .edges
                .iter()
                .find(|edge| edge.played == *played)?
                .child()
        };
        let root = moves
            .iter()
            .try_fold(ROOT, follow)
            .filter(|&root| self.nodes[root].is_whole)?;
        if root == ROOT {
            return Some(self);
        }
        let mut kept = Tree {
            nodes: vec![std::mem::take(&mut self.nodes[root])],
            edges: 0,
        };
        let mut next = 0;
        while next < kept.nodes.len() {
            let mut edges = std::mem::take(&mut kept.nodes[next].edges);
            for edge in &mut edges {
                let Some(child) = edge.child() else { continue };
                edge.child = NonZeroU32::new(kept.nodes.len() as u32);
                kept.nodes.push(std::mem::take(&mut self.nodes[child]));
            }
            kept.set_edges(next, edges);
            next += 1;
        }
        Some(kept)
    }
}
