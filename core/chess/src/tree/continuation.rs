//! Moves that go on from a game's end. PGN has no place for them, so they are written in one of two ways.
//!
//! Analysis is a variation that repeats the last move, as annotators write it. Moves that were taken back are a
//! comment, which begins with [`UNDONE`].

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use super::{GameTree, Node};
use crate::fen::{FenText, parse_fen};
use crate::pgn::{WrittenGame, pass};

pub(super) const UNDONE: &str = "[%undone]";
/// What stands for the braces of the comments within that comment.
pub(super) const INNER_BRACES: [&str; 2] = ["«", "»"];

impl GameTree {
    /// `None` unless the moves to it are legal.
    pub(super) fn position_at(&self, node: usize) -> Option<Chess> {
        let path = std::iter::successors(Some(node), |&step| Some(self.nodes[step].parent));
        let path: Vec<_> = path.take_while(|&step| step > 0).collect();
        let start = parse_fen(&self.fen).ok()?;
        path.iter().try_rfold(start, |position, &step| {
            match self.nodes[step].played.parse().ok()? {
                UciMove::Null => pass(&position).ok(),
                uci => {
                    let played = uci.to_move(&position).ok()?;
                    position.play(played).ok()
                }
            }
        })
    }

    /// Makes both forms into moves after the end again.
    pub(super) fn restore_continuation(&mut self) {
        if self.end > 0 {
            self.join_repeated_move();
            self.restore_undone();
        }
    }

    fn join_repeated_move(&mut self) {
        let Node { parent, played, .. } = self.nodes[self.end].clone();
        let bare = Node {
            parent,
            played,
            ..Node::default()
        };
        let last_sibling = self.nodes.iter().rposition(|node| node.parent == parent);
        let goes_on = |twin| self.nodes.iter().any(|node| node.parent == twin);
        let Some(twin) =
            last_sibling.filter(|&twin| twin > self.end && self.nodes[twin] == bare && goes_on(twin))
        else {
            return;
        };
        self.nodes.remove(twin);
        for node in self.nodes.iter_mut().filter(|node| node.parent >= twin) {
            node.parent = if node.parent == twin {
                self.end
            } else {
                node.parent - 1
            };
        }
    }

    /// The comment stays as it is unless all of its moves can be read.
    fn restore_undone(&mut self) -> Option<()> {
        let (words, moves) = self.nodes[self.end].comment.split_once(UNDONE)?;
        let (words, moves) = (words.trim().to_owned(), moves.replace(UNDONE, ""));
        let moves = moves.replace(INNER_BRACES[0], "{").replace(INNER_BRACES[1], "}");
        let fen = FenText::of(&self.position_at(self.end)?);
        let pgn = format!(
            "[Site \"{}\"]\n[FEN \"{fen}\"]\n\n{moves} *",
            WrittenGame::OUR_SITE
        );
        let mut undone = GameTree::all_in(&pgn)
            .pop()?
            .ok()
            .filter(|tree| tree.fault.is_none())?;
        let preface = std::mem::take(&mut undone.nodes[0].comment);
        undone.nodes.get_mut(1)?.preface = preface;
        let (end, offset) = (self.end, self.nodes.len() - 1);
        self.nodes[end].comment = words;
        self.nodes
            .extend(undone.nodes.into_iter().skip(1).map(|node| Node {
                parent: if node.parent == 0 {
                    end
                } else {
                    node.parent + offset
                },
                by: "?".to_owned(),
                ..node
            }));
        Some(())
    }
}
