//! Asks a pool of engines about positions, with no journal, for a caller that wants the answers now.

use std::ops::ControlFlow;

use chessmarro_chess::FenText;
use chessmarro_chess::value::Eval;
use shakmaty::uci::UciMove;

use super::options::LabelOptions;
use super::pool::{MAX_FAILURES_IN_A_ROW, POLL_EVERY, Pool};
use crate::error::{Error, Result};

/// Running copies of a UCI engine.
pub struct Analyst {
    pool: Pool,
    options: LabelOptions,
}

/// What an engine says of a position.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// Its best moves, its choice first; none if the game is over.
    pub moves: Vec<UciMove>,
    /// In −1…1 for the side to move, if it gave a score.
    pub value: Option<f32>,
}

impl Verdict {
    pub fn new(moves: Vec<UciMove>, value: Option<f32>) -> Self {
        Verdict { moves, value }
    }
}

impl Analyst {
    /// Starts the engines. One with no MultiPV option gives a single move, whatever is asked.
    pub fn start(options: &LabelOptions) -> Result<Self> {
        let options = LabelOptions {
            needs_multipv: false,
            ..options.clone()
        };
        Ok(Analyst {
            pool: Pool::start(&options)?,
            options,
        })
    }

    /// The name that the engine gives.
    pub fn name(&self) -> &str {
        self.pool.engine_name()
    }

    /// A verdict on each position, or `None` where the engine crashed or hung every time.
    /// `progress` gets the number answered so far.
    ///
    /// # Errors
    /// When it fails on several positions in a row, or when `progress` breaks.
    pub fn analyse(
        &self,
        positions: &[FenText],
        progress: &mut dyn FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<Option<Verdict>>> {
        for (number, &fen) in (0..).zip(positions) {
            self.pool.submit(number, fen);
        }
        let mut verdicts = vec![None; positions.len()];
        let mut answered = 0;
        let mut failures_in_a_row = 0;
        while answered < positions.len() {
            std::thread::sleep(POLL_EVERY);
            while let Some(answer) = self.pool.answer() {
                answered += 1;
                failures_in_a_row = if answer.analysis.is_ok() {
                    0
                } else {
                    failures_in_a_row + 1
                };
                match answer.analysis {
                    Ok(analysis) => {
                        let moves = analysis
                            .0
                            .iter()
                            .map(|&(uci, _)| uci)
                            .filter(|&uci| uci != UciMove::Null);
                        let value = analysis.0.first().and_then(|&(_, score)| score).map(Eval::value);
                        verdicts[answer.key as usize] = Some(Verdict {
                            moves: moves.collect(),
                            value,
                        });
                    }
                    Err(problem) if failures_in_a_row >= MAX_FAILURES_IN_A_ROW => {
                        return Err(self.options.keeps_failing(&problem));
                    }
                    Err(_) => {}
                }
            }
            if progress(answered).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(verdicts)
    }
}
