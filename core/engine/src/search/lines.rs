//! Reads the best lines off a tree.

use std::cmp::Ordering;

use shakmaty::uci::UciMove;

use super::tree::{Edge, Node, Tree};
use crate::analysis::{Line, Score, normalise_shares};

/// A part of a search tree, to show.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// The move that leads here; none at the root.
    pub played: Option<UciMove>,
    /// The network's share for that move.
    pub prior: f32,
    /// How often the search came here.
    pub visits: u32,
    /// For the side that moved here; at the root, for the side to move.
    pub score: Score,
    /// How many moves the search knows from here.
    pub moves: usize,
    /// Those of them that were tried, the best first.
    pub children: Vec<Branch>,
}

impl Tree {
    /// The fastest mate comes first and the slowest loss before other losses; between them visits decide.
    fn order(&self, first: &Edge, second: &Edge) -> Ordering {
        let merit = |edge: &Edge| {
            let child = self.child_of(edge);
            let proved = child.and_then(|child| child.plies_to_mate).map_or(0, |plies| {
                (i32::from(u16::MAX) + 1 - i32::from(plies)) * if plies % 2 == 0 { 1 } else { -1 }
            });
            let tried = child.filter(|child| child.visits > 0);
            (
                proved,
                tried.map_or(0, |child| child.visits),
                tried.map_or(0.0, |child| -child.value()),
                edge.prior,
            )
        };
        merit(second)
            .partial_cmp(&merit(first))
            .unwrap_or(Ordering::Equal)
    }

    fn ranked<'a>(&self, node: &'a Node) -> Vec<&'a Edge> {
        let mut edges: Vec<_> = node.edges.iter().collect();
        edges.sort_by(|first, second| self.order(first, second));
        edges
    }

    fn tried(&self, edge: &Edge) -> Option<&Node> {
        self.child_of(edge).filter(|child| child.visits > 0)
    }

    /// A line for each of the root's moves, the best first.
    pub fn lines(&self) -> Vec<Line> {
        let line = |edge: &Edge| {
            let onward = std::iter::successors(Some(*edge), |edge| {
                let best = self
                    .tried(edge)?
                    .edges
                    .iter()
                    .min_by(|first, second| self.order(first, second))?;
                self.tried(best).map(|_| *best)
            });
            let child = self.tried(edge);
            let unknown = Score::Value(self.root().value());
            let visits = child.map_or(0, |child| child.visits);
            let moves = onward.map(|edge| edge.played).collect();
            Line {
                moves,
                score: child.map_or(unknown, Node::score),
                visits,
                share: visits as f32 + edge.prior,
            }
        };
        let mut lines: Vec<_> = self.ranked(self.root()).into_iter().map(line).collect();
        normalise_shares(&mut lines);
        lines
    }

    /// By how many visits the most tried move leads, of those with no proved end.
    pub fn lead(&self) -> u32 {
        let mut most = 0;
        let mut next = 0;
        let mut open = 0;
        for child in self.root().edges.iter().map(|edge| self.child_of(edge)) {
            if child.is_none_or(|child| child.plies_to_mate.is_none()) {
                let visits = child.map_or(0, |child| child.visits);
                next = next.max(most.min(visits));
                most = most.max(visits);
                open += 1;
            }
        }
        if open == 1 && most > 0 {
            u32::MAX
        } else {
            most - next
        }
    }

    pub fn branches(&self, plies: usize) -> Branch {
        let root = self.root();
        let score = root
            .plies_to_mate
            .map_or(Score::Value(root.value()), Score::of_plies);
        Branch {
            score,
            ..self.branch(None, root, plies)
        }
    }

    fn branch(&self, edge: Option<&Edge>, node: &Node, plies: usize) -> Branch {
        let edges = if plies > 0 { self.ranked(node) } else { Vec::new() };
        let children = edges
            .into_iter()
            .filter_map(|edge| Some(self.branch(Some(edge), self.tried(edge)?, plies - 1)));
        Branch {
            played: edge.map(|edge| UciMove::from_standard(edge.played)),
            prior: edge.map_or(1.0, |edge| edge.prior),
            visits: node.visits,
            score: node.score(),
            moves: node.edges.len(),
            children: children.collect(),
        }
    }
}
