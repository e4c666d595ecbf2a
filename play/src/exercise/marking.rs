//! Marks a student's moves.

use chessmarro_chess::game::Game;
use chessmarro_chess::game::uci_moves;
use chessmarro_engine::coach::{Bearing, Remark};
use chessmarro_engine::{Classic, Limits, as_text, mate};
use serde::Serialize;
use shakmaty::uci::UciMove;
use shakmaty::{Move, Position};

use super::{Exercise, facts_and_line};
use crate::error::Result;

/// A class is marked all at once, so a refutation gets about a millisecond.
const REFUTING_NODES: u64 = 3_000;
const SHOWN_PLIES: usize = 3;
const MAX_PROVED_MATE: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "mark", rename_all = "snake_case")]
pub enum Mark {
    Solved,
    /// So far. The student goes on after this reply.
    Right {
        reply: String,
    },
    /// It says nothing of what was right.
    Wrong {
        /// The opponent's best play after the move.
        #[serde(serialize_with = "as_text::each")]
        refutation: Vec<UciMove>,
        /// The tactic in that, if there is one.
        remark: Option<Remark>,
    },
}

impl Exercise {
    /// `moves` are the student's own from the first on, in UCI. The first that leaves the line is the one marked.
    /// `None` if there is no move.
    ///
    /// # Errors
    /// For a move that is not legal.
    pub fn mark(&self, moves: &[String]) -> Result<Option<Mark>> {
        let mut game = self.game()?;
        let mut mark = None;
        for (step, text) in moves.iter().enumerate() {
            let played = game.legal(text)?;
            let uci = UciMove::from_standard(played).to_string();
            let keeps_to_line = self.line.get(2 * step) == Some(&uci);
            let Some(reply) = self
                .line
                .get(2 * step + 1)
                .filter(|_| keeps_to_line && step + 1 < self.steps)
            else {
                let is_also_right = step == 0 && self.also_right.contains(&uci);
                let is_right = keeps_to_line || is_also_right || self.mates_as_soon(&game, played, step)?;
                game.play(played);
                return Ok(Some(if is_right { Mark::Solved } else { refuted(&game) }));
            };
            game = game.with_moves([uci.as_str(), reply])?;
            mark = Some(Mark::Right { reply: reply.clone() });
        }
        Ok(mark)
    }

    /// Mate at once is always right, and so is a forced mate that takes no longer than the line's.
    fn mates_as_soon(&self, game: &Game, played: Move, step: usize) -> Result<bool> {
        let end = self.game()?.with_moves(self.line.iter().map(String::as_str))?;
        let moves_left = self.line.len().div_ceil(2).saturating_sub(step);
        let within = if end.position().is_checkmate() {
            moves_left.clamp(1, MAX_PROVED_MATE)
        } else {
            1
        };
        Ok(mate::is_forced_by(
            game.position(),
            UciMove::from_standard(played),
            within as u8,
        ))
    }
}

fn refuted(game: &Game) -> Mark {
    let result = Classic::new(0).search(game, &Limits::nodes(REFUTING_NODES));
    let Some(best) = result.lines.first() else {
        return Mark::Wrong {
            refutation: Vec::new(),
            remark: None,
        };
    };
    let (found, line) = facts_and_line(game, best, SHOWN_PLIES);
    Mark::Wrong {
        refutation: uci_moves(&line),
        remark: found
            .first()
            .map(|fact| fact.remark(Bearing::Allowed, game.position())),
    }
}
