//! Writes a tree as PGN.

use shakmaty::Chess;
use shakmaty::uci::UciMove;

use super::continuation::{INNER_BRACES, UNDONE};
use super::{GameTree, is_own_tag};
use crate::fault::{Fault, Reason};
use crate::fen::parse_fen;
use crate::game::Game;
use crate::limits::VARIATION_DEPTH;
use crate::notation::parse_result;
use crate::pgn::pass;
use crate::pgn_writer::{NO_BREAK_SPACE, move_number, play_named, result_text, wrapped};
use crate::sentence;
use crate::text::excerpt;

impl GameTree {
    /// PGN has no way to write the variations of a game that has no move, so the first is written as the game.
    ///
    /// # Errors
    /// When its nodes do not form a tree of legal moves.
    pub fn to_pgn(&self) -> Result<String, Fault> {
        let start = parse_fen(&self.fen)?;
        let mut writer = Writer {
            tree: self,
            children: self.children()?,
            text: String::new(),
            needs_number: true,
            is_in_comment: false,
        };
        writer.comment(&self.nodes[0].comment);
        writer.line(0, start.clone(), 0)?;
        let result = parse_result(&self.result);
        let tags: Vec<_> = self
            .tags
            .iter()
            .filter(|(name, _)| !is_own_tag(name))
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .collect();
        let header = Game::new(start).header(&tags, result);
        Ok(format!(
            "{header}\n{}\n\n",
            wrapped(&(writer.text + result_text(result)))
        ))
    }

    /// For each node, in the order that they are written in.
    pub(super) fn children(&self) -> Result<Vec<Vec<usize>>, Fault> {
        let mut later = self.nodes.iter().enumerate().skip(1);
        if self.end >= self.nodes.len() || later.any(|(number, node)| node.parent >= number) {
            return Err(Reason::BrokenMovetext.because("the moves do not form a tree"));
        }
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (number, node) in self.nodes.iter().enumerate().skip(1) {
            children[node.parent].push(number);
        }
        let mut main = self.end;
        while main > 0 {
            let parent = self.nodes[main].parent;
            children[parent].sort_by_key(|&child| child != main);
            main = parent;
        }
        Ok(children)
    }
}

struct Writer<'a> {
    tree: &'a GameTree,
    children: Vec<Vec<usize>>,
    text: String,
    needs_number: bool,
    is_in_comment: bool,
}

impl Writer<'_> {
    /// All that follows `node`. `depth` is 0 in the main line.
    fn line(&mut self, mut node: usize, mut position: Chess, depth: usize) -> Result<(), Fault> {
        if depth > VARIATION_DEPTH {
            let problem = sentence!(
                "deep_variations",
                "variations are nested more than {max} deep",
                max = VARIATION_DEPTH
            );
            return Err(Reason::OverLimit.because(problem));
        }
        let is_end = |node| depth == 0 && node == self.tree.end && node > 0;
        while let Some((&next, others)) = self.children[node].clone().split_first()
            && !is_end(node)
        {
            let before = position.clone();
            self.annotated_move(next, &mut position)?;
            let onward = if is_end(next) {
                &self.children[next][..]
            } else {
                &[]
            };
            let is_undone = onward.iter().any(|&child| !self.tree.nodes[child].by.is_empty());
            let is_analysed = !onward.is_empty() && !is_undone;
            if is_undone {
                self.undone(next, position.clone())?;
            }
            for &other in others {
                self.variation(other, before.clone(), depth, Self::annotated_move)?;
            }
            // A variation stands in a move's place, so one that goes on from the end repeats the last move.
            if is_analysed {
                self.variation(next, before, depth, Self::bare_move)?;
            }
            node = next;
        }
        Ok(())
    }

    fn undone(&mut self, end: usize, position: Chess) -> Result<(), Fault> {
        self.text += &format!("{{{UNDONE} ");
        (self.needs_number, self.is_in_comment) = (true, true);
        self.line(end, position, 1)?;
        self.text.pop();
        self.text += "} ";
        (self.needs_number, self.is_in_comment) = (true, false);
        Ok(())
    }

    fn variation(
        &mut self,
        first: usize,
        mut position: Chess,
        depth: usize,
        write_first: fn(&mut Self, usize, &mut Chess) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.text.push('(');
        self.needs_number = true;
        write_first(self, first, &mut position)?;
        self.line(first, position, depth + 1)?;
        self.text.pop();
        self.text.push_str(") ");
        self.needs_number = true;
        Ok(())
    }

    fn annotated_move(&mut self, number: usize, position: &mut Chess) -> Result<(), Fault> {
        let node = &self.tree.nodes[number];
        self.comment(&node.preface);
        self.bare_move(number, position)?;
        for glyph in &node.glyphs {
            self.text += &format!("${glyph} ");
        }
        self.comment(&node.comment);
        Ok(())
    }

    fn bare_move(&mut self, number: usize, position: &mut Chess) -> Result<(), Fault> {
        let text = &self.tree.nodes[number].played;
        let illegal = || Reason::IllegalMove.because(excerpt(text));
        let needs_number = std::mem::take(&mut self.needs_number);
        match text.parse().map_err(|_| illegal())? {
            UciMove::Null => {
                self.text += &(move_number(position, needs_number) + "--");
                *position = pass(position)?;
            }
            uci => {
                let played = uci.to_move(position).map_err(|_| illegal())?;
                self.text += &play_named(position, played, needs_number);
            }
        }
        self.text.push(' ');
        Ok(())
    }

    /// Readers take % and [ at the start of a line for an escape and a tag, so no line may start with either.
    fn comment(&mut self, comment: &str) {
        let text = comment.replace(char::is_control, " ").replace('}', ")");
        let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if !words.is_empty() {
            let joined = words
                .replace(" %", &format!("{NO_BREAK_SPACE}%"))
                .replace(" [", &format!("{NO_BREAK_SPACE}["));
            let [open, close] = INNER_BRACES;
            self.text += &if self.is_in_comment {
                format!(
                    "{open}{}{close} ",
                    joined.replace(open, "\"").replace(close, "\"")
                )
            } else {
                format!("{{{joined}}} ")
            };
            self.needs_number = true;
        }
    }
}
