//! Judges a run by its held-out scores: which network to keep, when to stop, and whether it has failed.

use crate::error::Result;
use crate::job::Job;
use crate::metrics::{Record, Scores, Validation};
use crate::state::RunState;

/// With fewer held-out positions their loss is mostly noise, so the latest model is kept.
const MIN_TO_CHOOSE_BY: usize = 40;
/// A loss that is so many times the best is clearly worse.
const WORSE: f64 = 1.02;
/// A run is learning its data by heart once so many validations running are clearly worse, it has gone on so many
/// times as long as it took to reach its best, and it has seen the data more than once.
const WORSE_VALIDATIONS: usize = 3;
const WAIT: f64 = 1.5;
const MIN_EPOCHS: f64 = 2.0;
/// A network whose log-loss is so far below that of guessing has learned something to lose.
const CLEAR_GAIN: f64 = 0.2;
/// Random weights are a little worse than guessing. Too high a learning rate is far worse.
const RUINED_BEYOND_GUESSING: f64 = 0.7;
const RUINED_VALUE_ERROR: f64 = 1.5;

pub(crate) struct Keeper {
    pub can_choose: bool,
    /// The log-loss of even shares.
    pub guessing_loss: Option<f64>,
    /// The positions, with all that is mixed in, of one pass over the first dataset.
    pub epoch: f64,
}

impl Keeper {
    pub fn new(job: &Job, validation: &Validation, epoch: f64) -> Result<Self> {
        Ok(Keeper {
            can_choose: validation.positions() >= MIN_TO_CHOOSE_BY && !job.only_imitates()?,
            guessing_loss: validation.guessing_loss(),
            epoch,
        })
    }

    pub fn prefers(&self, record: &Record, state: &RunState) -> bool {
        let is_best = |best: &Record| record.scores.loss() <= best.scores.loss();
        record.val_sample.is_none() && (!self.can_choose || state.best.as_ref().is_none_or(is_best))
    }

    /// Small data is at its best after a few passes, so it is scored twice in each of the first.
    pub fn wants_scores(&self, positions_before: u64, positions: u64) -> bool {
        let gap = (self.epoch / 2.0).max(positions_before as f64 / 10.0);
        self.can_choose && (positions - positions_before) as f64 >= gap
    }

    pub fn is_worse(record: &Record, best: &Record) -> bool {
        record.scores.loss() > best.scores.loss().map(|loss| WORSE * loss)
    }

    /// Whether the network is ruined, or has lost half of what it knew at its best or at the start, when its log-loss
    /// was `first_loss`. Learning data by heart raises the held-out loss too, but not the training loss.
    pub fn has_leapt(&self, record: &Record, state: &RunState, first_loss: Option<f64>) -> bool {
        let Some(guessing) = self.guessing_loss.filter(|_| self.can_choose) else {
            return false;
        };
        let best_loss = state.best.as_ref().and_then(|best| best.scores.val_log_loss);
        let lowest = best_loss.into_iter().chain(first_loss).fold(guessing, f64::min);
        let limit = if lowest < guessing - CLEAR_GAIN {
            lowest.midpoint(guessing)
        } else {
            guessing + RUINED_BEYOND_GUESSING
        };
        record.scores.val_log_loss > Some(limit) && record.loss > limit
    }

    pub fn has_stopped_improving(&self, state: &RunState) -> bool {
        let Some(best) = &state.best else { return false };
        let config = &state.config.train;
        let since_best = || {
            state
                .full_records()
                .rev()
                .take_while(|record| record.step > best.step)
        };
        let worse = since_best().take_while(|record| Keeper::is_worse(record, best));
        let positions = since_best().next().map_or(0.0, |last| last.positions as f64);
        let only_gets_worse = worse.count() >= WORSE_VALIDATIONS
            && positions >= (WAIT * best.positions as f64).max(MIN_EPOCHS * self.epoch);
        // An earlier release's run goes on to the end that it was given.
        let may_stop = config.stop_when_worse && state.leaves_out_repeats;
        config.patience > 0 && since_best().count() >= config.patience || may_stop && only_gets_worse
    }
}

/// Whether scores are far worse than those of a network that has learned nothing.
pub(crate) fn is_ruined(scores: &Scores, guessing_loss: Option<f64>) -> bool {
    match scores.val_log_loss.zip(guessing_loss) {
        Some((loss, guessing)) => loss > guessing + RUINED_BEYOND_GUESSING,
        None => scores
            .val_value_mse
            .is_some_and(|error| error > RUINED_VALUE_ERROR),
    }
}
