//! Reads PGN into trees, as leniently as files are read.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use super::{GameTree, Node, is_own_tag};
use crate::fault::{Fault, Reason};
use crate::fen::FenText;
use crate::limits::TREE_MOVES;
use crate::notation::{Letters, Reader};
use crate::pgn::{PgnGame, Token, games_in, pass};
use crate::pgn_writer::result_text;
use crate::sentence;

/// Marks as people type them, with PGN's numbers for them.
#[rustfmt::skip]
const GLYPHS: [(&str, u8); 19] = [
    ("!", 1), ("?", 2), ("!!", 3), ("??", 4), ("!?", 5), ("?!", 6), ("□", 7), ("=", 10), ("∞", 13),
    ("+=", 14), ("⩲", 14), ("=+", 15), ("⩱", 15), ("+/-", 16), ("±", 16), ("-/+", 17), ("∓", 17),
    ("+-", 18), ("-+", 19),
];

impl GameTree {
    /// Reads PGN that is small enough to hold whole.
    pub fn all_in(text: &str) -> Vec<Result<GameTree, Fault>> {
        games_in(text, GameTree::read)
    }

    fn read(game: &PgnGame, letters: Letters) -> Result<GameTree, Fault> {
        let start = game.start(&mut Vec::new())?;
        let broken = match game.check_structure() {
            Err((fault, None)) => return Err(fault),
            Err((fault, _)) if fault.reason == Reason::OverLimit => return Err(fault),
            other => other.err().map(|(fault, _)| fault),
        };
        let tokens = game.tokens();
        let words = tokens.iter().filter_map(Token::word);
        if words.clone().count() > TREE_MOVES {
            return Err(Reason::OverLimit.because(sentence!(
                "large_tree",
                "the game has more than {max} moves",
                max = TREE_MOVES
            )));
        }
        // If no language makes every move legal, the one that reads the most counts.
        let mut furthest = Reading::default();
        let whole = letters.read(words, |reader| {
            let reading = Reading::of(&start, &tokens, reader);
            let outcome = reading.fault.clone().map_or_else(|| Ok(reading.clone()), Err);
            if reading.nodes.len() >= furthest.nodes.len() {
                furthest = reading;
            }
            outcome
        });
        let reading = match whole {
            Ok((reading, _)) => reading,
            Err(fault) if fault.reason == Reason::AmbiguousLanguage => return Err(fault),
            Err(_) => furthest,
        };
        let mut tags = game.all_tags();
        tags.retain(|(name, _)| !is_own_tag(name));
        let mut tree = GameTree {
            tags,
            fen: FenText::of(&start).to_string(),
            result: result_text(game.written_result()).to_owned(),
            nodes: reading.nodes,
            end: reading.end,
            fault: reading.fault.or(broken).map(Into::into),
        };
        tree.restore_continuation();
        Ok(tree)
    }
}

/// The moves, as one language has them.
#[derive(Clone, Default, PartialEq)]
struct Reading {
    nodes: Vec<Node>,
    end: usize,
    fault: Option<Fault>,
}

/// The main line, or a variation that has not been closed yet.
struct OpenLine {
    node: usize,
    position: Chess,
    /// The position before its last move, once it has one.
    before: Option<Chess>,
    preface: String,
    /// After a bad move, how many brackets have been opened in the text that is kept as a comment.
    skipped_depth: Option<usize>,
}

impl OpenLine {
    fn at(node: usize, position: Chess) -> Self {
        OpenLine {
            node,
            position,
            before: None,
            preface: String::new(),
            skipped_depth: None,
        }
    }
}

impl Reading {
    fn of(start: &Chess, tokens: &[Token], reader: Reader) -> Self {
        let mut reading = Reading {
            nodes: vec![Node::default()],
            ..Reading::default()
        };
        let mut outer_lines = Vec::new();
        let mut line = OpenLine::at(0, start.clone());
        for &token in tokens {
            match (token, line.skipped_depth, &line.before) {
                (Token::Open, None, Some(before)) => {
                    let inner = OpenLine::at(reading.nodes[line.node].parent, before.clone());
                    outer_lines.push(std::mem::replace(&mut line, inner));
                }
                (Token::Open, depth, _) => {
                    line.skipped_depth = Some(depth.unwrap_or(0) + 1);
                    reading.note(&mut line, "(");
                }
                (Token::Close, Some(depth @ 1..), _) => {
                    // A variation with no move before it is only text, and the line goes on after it.
                    line.skipped_depth = Some(depth - 1).filter(|&left| left > 0 || reading.fault.is_some());
                    reading.note(&mut line, ")");
                }
                (Token::Close, ..) => {
                    if let Some(outer) = outer_lines.pop() {
                        let unused = std::mem::replace(&mut line, outer).preface;
                        reading.note(&mut line, &unused);
                    }
                }
                (Token::Move(word), None, _) => {
                    if let Err(fault) = reading.play(&mut line, word, reader) {
                        reading.fault.get_or_insert(fault);
                        line.skipped_depth = Some(0);
                        reading.note(&mut line, word);
                    }
                }
                (Token::Glyph(glyph), None, Some(_)) => reading.nodes[line.node].glyphs.push(glyph),
                (Token::Glyph(_), ..) => {}
                (Token::Mark(mark), None, Some(_)) if let Some(glyph) = glyph_of(mark) => {
                    reading.nodes[line.node].glyphs.push(glyph);
                }
                (Token::Move(text) | Token::Mark(text) | Token::Comment(text), ..) => {
                    reading.note(&mut line, text)
                }
            }
        }
        reading.end = outer_lines.first().unwrap_or(&line).node;
        let unused = std::mem::take(&mut line.preface);
        append(&mut reading.nodes[line.node].comment, &unused);
        // What stands before the first move is about the whole game.
        if let [root, first, ..] = &mut reading.nodes[..] {
            root.comment = std::mem::take(&mut first.preface);
        }
        reading
    }

    fn play(&mut self, line: &mut OpenLine, word: &str, reader: Reader) -> Result<(), Fault> {
        let played = reader.parse(word, &line.position)?;
        let mut next = line.position.clone();
        match played {
            Some(played) => next.play_unchecked(played),
            None => next = pass(&next)?,
        }
        let mark = &word[word.trim_end_matches(['!', '?']).len()..];
        self.nodes.push(Node {
            parent: line.node,
            played: played.map_or(UciMove::Null, UciMove::from_standard).to_string(),
            preface: std::mem::take(&mut line.preface),
            glyphs: glyph_of(mark).into_iter().collect(),
            ..Node::default()
        });
        line.node = self.nodes.len() - 1;
        line.before = Some(std::mem::replace(&mut line.position, next));
        Ok(())
    }

    /// Keeps text with the line's last move, or for its first.
    fn note(&mut self, line: &mut OpenLine, text: &str) {
        match line.before {
            Some(_) => append(&mut self.nodes[line.node].comment, text),
            None => append(&mut line.preface, text),
        }
    }
}

fn glyph_of(mark: &str) -> Option<u8> {
    GLYPHS
        .iter()
        .find(|(known, _)| *known == mark)
        .map(|&(_, glyph)| glyph)
}

fn append(comment: &mut String, text: &str) {
    for word in text.split_whitespace() {
        if !comment.is_empty() {
            comment.push(' ');
        }
        comment.push_str(word);
    }
}
