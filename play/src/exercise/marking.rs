//! Marks a student's moves.

use chessmarro_chess::game::Game;
use chessmarro_chess::game::uci_moves;
use chessmarro_engine::coach::{Bearing, Remark};
use chessmarro_engine::{Classic, Limits, as_text};
use serde::Serialize;
use shakmaty::Position;
use shakmaty::uci::UciMove;
use utoipa::ToSchema;

use super::{Exercise, facts_and_line, mating};
use crate::error::Result;

/// A class is marked all at once, so a refutation gets about a millisecond.
const REFUTING_NODES: u64 = 3_000;
const SHOWN_PLIES: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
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
        #[schema(value_type = Vec<String>)]
        refutation: Vec<UciMove>,
        /// The tactic in that, if there is one.
        remark: Option<Remark>,
    },
}

impl Exercise {
    /// `moves` are the student's own from the first on, in UCI. The first that is not right is the one marked.
    /// `None` if there is no move.
    ///
    /// A mate may leave the line, but must come as soon, and is played out against the longest defence.
    ///
    /// # Errors
    /// For a move that is not legal.
    pub fn mark(&self, moves: &[String]) -> Result<Option<Mark>> {
        let mut game = self.game()?;
        let mate_in = self.mate_in().unwrap_or_default();
        let mut is_on_line = true;
        let mut mark = None;
        for (step, text) in moves.iter().enumerate() {
            let played = game.legal(text)?;
            let uci = UciMove::from_standard(played).to_string();
            let further_moves = mate_in.saturating_sub(step + 1);
            is_on_line &= self.line.get(2 * step) == Some(&uci);
            let is_right = is_on_line
                || match step {
                    0 => self.also_right.contains(&uci),
                    _ => mating::is_forced_by(game.position(), played, 1 + further_moves),
                };
            game.play(played);
            if is_right && (game.position().is_checkmate() || step + 1 >= self.steps) {
                return Ok(Some(Mark::Solved));
            }
            let reply = match self.line.get(2 * step + 1).filter(|_| is_on_line) {
                Some(reply) => Some(game.legal(reply)?),
                None if is_right => mating::longest_defence(game.position(), further_moves),
                None => None,
            };
            let Some(reply) = reply else {
                return Ok(Some(refuted(&game)));
            };
            game.play(reply);
            mark = Some(Mark::Right {
                reply: UciMove::from_standard(reply).to_string(),
            });
        }
        Ok(mark)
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
