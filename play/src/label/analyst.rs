//! Asks a pool of engines about positions, with no journal, for a caller that wants the answers now.

use std::num::NonZeroU8;
use std::ops::ControlFlow;

use chessmarro_chess::FenText;
use chessmarro_chess::value::Eval;
use chessmarro_infer::Setting;
use chessmarro_infer::eval::{Contestant, Verdict};
use shakmaty::uci::UciMove;

use super::options::{Budget, LabelOptions};
use super::pool::{MAX_FAILURES_IN_A_ROW, POLL_EVERY, Pool};
use crate::error::{Error, Result};

/// Running copies of a UCI engine.
struct Analyst {
    pool: Pool,
    options: LabelOptions,
}

/// Starts an engine for `eval`, under the name that it gives. It is asked for its best three moves.
pub fn engine_contestant(options: &LabelOptions) -> Result<Contestant> {
    let analyst = Analyst::start(&LabelOptions {
        multipv: NonZeroU8::new(3).expect("not zero"),
        ..options.clone()
    })?;
    let nodes = match options.budget {
        Budget::Nodes(nodes) => nodes.get(),
        Budget::Depth(_) | Budget::Time(_) => 0,
    };
    let name = analyst.pool.engine_name().to_owned();
    Ok(Contestant::ranker(
        &name,
        Setting::of_engine(nodes),
        true,
        move |games, progress| {
            let fens: Vec<_> = games.iter().map(|game| FenText::of(game.position())).collect();
            analyst
                .analyse(&fens, progress)
                .map_err(Error::into_scoring_error)
        },
    ))
}

impl Analyst {
    /// Starts the engines. One with no MultiPV option gives a single move, whatever is asked.
    fn start(options: &LabelOptions) -> Result<Self> {
        let options = LabelOptions {
            needs_multipv: false,
            ..options.clone()
        };
        Ok(Analyst {
            pool: Pool::start(&options)?,
            options,
        })
    }

    /// A verdict on each position, or `None` where the engine crashed or hung every time.
    /// `progress` gets the number answered so far.
    ///
    /// # Errors
    /// When it fails on several positions in a row, or when `progress` breaks.
    fn analyse(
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
                return Err(chessmarro_io::Error::Cancelled.into());
            }
        }
        Ok(verdicts)
    }
}
