//! A game with its variations, comments and tags, to and from PGN.

mod continuation;
mod reader;
mod solution;
mod writer;

use serde::{Deserialize, Serialize};

/// The moves are a flat list, so that a long game nests no deeper than a short one and a move keeps its number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GameTree {
    /// Names and values, but for those that the other fields hold.
    pub tags: Vec<(String, String)>,
    /// The first position.
    pub fen: String,
    /// `1-0`, `0-1`, `1/2-1/2` or `*`.
    pub result: String,
    /// The first stands for the first position. Each other comes after its parent.
    pub nodes: Vec<Node>,
    /// The last move of the game as it was played. The way to it is the main line.
    pub end: usize,
    /// Why some of its text could not be read as moves. That text is kept as a comment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<crate::Sentence>,
}

/// A move. Of those with one parent, the main line's comes first, and then the earliest in the list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub parent: usize,
    /// In UCI, with `0000` for a null move.
    #[serde(rename = "move")]
    pub played: String,
    /// What is written before a variation's first move.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub preface: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub comment: String,
    /// PGN's numbers for marks such as `??`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub glyphs: Vec<u8>,
    /// Who made it, if it was ever played and not only tried. PGN does not keep the name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub by: String,
}

/// The tags that a tree holds in fields of their own.
fn is_own_tag(name: &str) -> bool {
    ["Result", "FEN", "SetUp"]
        .iter()
        .any(|tag| tag.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> GameTree {
        GameTree::all_in(text).remove(0).unwrap()
    }

    fn moves_of(tree: &GameTree) -> String {
        let pgn = tree.to_pgn().unwrap();
        pgn.split("\n\n").nth(1).unwrap().replace('\n', " ")
    }

    #[test]
    fn variations_comments_and_marks_are_written_as_they_were_read() {
        let moves =
            "{Intro} 1. e4 $1 {[%clk 0:01:00] mine} ({Or} 1. d4 d5 (1... -- 2. c4) 2. c4) 1... e5 1-0";
        let tree = read(&format!("[White \"a \\\"b\\\"\"]\n[Own \"c\"]\n\n{moves}"));
        assert_eq!(moves_of(&tree), moves);
        assert_eq!(read(&tree.to_pgn().unwrap()).nodes, tree.nodes);
        assert_eq!(tree.tags[0].1, "a \"b\"");
    }

    #[test]
    fn typed_marks_and_other_letters_are_understood() {
        let tree = read("1.e4!? e5 2.Cf3 (2.Ac4?? +-) Cc6 ; solid\n*");
        assert_eq!(
            moves_of(&tree),
            "1. e4 $5 e5 2. Nf3 (2. Bc4 $4 $18) 2... Nc6 {solid} *"
        );
    }

    #[test]
    fn what_follows_a_bad_move_is_kept_as_text() {
        let tree = read("1. e4 (1. d4 Ke4 2. c4 (2. e4)) e5 2. Ke3 {why} Nc6 *");
        assert_eq!(
            moves_of(&tree),
            "1. e4 (1. d4 {Ke4 c4 ( e4 )}) 1... e5 {Ke3 why Nc6} *"
        );
        assert!(tree.fault.unwrap().text.contains("Ke4"));
    }

    #[test]
    fn moves_past_the_end_of_the_game_are_a_variation() {
        let mut tree = read("1. e4 e5 2. Nf3 *");
        tree.end = 2;
        assert_eq!(moves_of(&tree), "1. e4 e5 (1... e5 2. Nf3) *");
        let again = read(&tree.to_pgn().unwrap());
        assert_eq!((again.nodes, again.end), (tree.nodes, 2));
    }

    #[test]
    fn moves_that_were_taken_back_are_a_comment_that_reads_back_as_moves() {
        let mut tree = read("1. e4 e5 {solid} 2. Nf3 {why not} (2. d4 $1) Nc6 *");
        tree.end = 2;
        tree.nodes[3].by = "owl".to_owned();
        let moves = "1. e4 e5 {solid} {[%undone] 2. Nf3 «why not» (2. d4 $1) 2... Nc6} *";
        assert_eq!(moves_of(&tree), moves);
        let again = read(&tree.to_pgn().unwrap());
        assert_eq!((again.nodes.len(), again.end), (tree.nodes.len(), 2));
        assert_eq!(moves_of(&again), moves);
    }

    #[test]
    fn with_no_move_played_the_first_variation_is_written_as_the_main_line() {
        let mut tree = read("1. e4 (1. d4) e5 *");
        tree.end = 0;
        assert_eq!(moves_of(&tree), "1. e4 (1. d4) 1... e5 *");
    }

    #[test]
    fn a_solution_follows_the_marks() {
        for (moves, line, others) in [
            ("1. h3? (1. Rb8#!)", "b1b8", ""),
            ("1. h3 (1. Rb8#!)", "b1b8", ""),
            ("1. Rb8# (1. h3!)", "b1b8", ""),
            ("1. h3! (1. g3!) (1. f3)", "h2h3", "g2g3"),
            ("1. Rb7 Kh8? (1... h6) 2. h3?? (2. Rb8#)", "b1b7 g8h8 b7b8", ""),
            ("1. Rb7 Kh8 2. h3?! h6", "b1b7 g8h8", ""),
            ("1. h3? h6", "", ""),
        ] {
            let fen = "6k1/5ppp/8/8/8/8/5PPP/1R4K1 w - - 0 1";
            let tree = read(&format!("[FEN \"{fen}\"]\n{moves} *"));
            let (found, also_right) = tree.solution();
            assert_eq!(
                (found.join(" "), also_right.join(" ")),
                (line.into(), others.into())
            );
        }
    }

    #[test]
    fn a_tree_that_is_not_one_is_refused() {
        let changes: [fn(&mut GameTree); 3] = [
            |tree| tree.end = 9,
            |tree| tree.nodes[1].parent = 2,
            |tree| tree.nodes[2].played = "a1a8".into(),
        ];
        for change in changes {
            let mut tree = read("1. e4 e5 *");
            change(&mut tree);
            assert!(tree.to_pgn().is_err());
        }
    }
}
