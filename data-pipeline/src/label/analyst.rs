//! Asks a pool of engines about positions, with no journal, for a caller that wants the answers now.

use std::ops::ControlFlow;

use shakmaty::uci::UciMove;

use super::pool::Pool;
use super::{MOST_FAILURES_RUNNING, Options, POLL_EVERY};
use crate::FenText;
use crate::error::{Error, Result};
use chessmarro_chess::value::Eval;

/// Running copies of a UCI engine.
pub struct Analyst {
    pool: Pool,
    options: Options,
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
    /// Takes the fields in order.
    pub fn new(moves: Vec<UciMove>, value: Option<f32>) -> Self {
        Verdict { moves, value }
    }
}

impl Analyst {
    /// Starts the engines. One with no MultiPV option gives a single move, whatever is asked.
    pub fn start(options: &Options) -> Result<Self> {
        let options = Options {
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
        (0..)
            .zip(positions)
            .for_each(|(number, &fen)| self.pool.submit(number, fen));
        let mut verdicts = vec![None; positions.len()];
        let mut answered = 0;
        let mut failures_running = 0;
        while answered < positions.len() {
            std::thread::sleep(POLL_EVERY);
            while let Some(answer) = self.pool.answer() {
                answered += 1;
                failures_running = if answer.analysis.is_ok() {
                    0
                } else {
                    failures_running + 1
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
                    Err(problem) if failures_running >= MOST_FAILURES_RUNNING => {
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
