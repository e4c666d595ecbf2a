//! The engine's player, on a shared network and the real clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chessmarro_chess::Observation;
use chessmarro_engine::lookahead::Lookahead;
use chessmarro_engine::{Abilities, CLASSIC, Network};
use chessmarro_network::Evaluation;

use crate::error::{Error, Result};
use crate::evaluator::Evaluator;

pub type EngineKind = chessmarro_engine::Engine<Evaluator>;
pub type Player = chessmarro_engine::Player<Evaluator>;

/// Whether a MODEL argument means the built-in engine. A file of that name comes first.
pub fn names_classic(argument: &std::path::Path) -> bool {
    argument.as_os_str().eq_ignore_ascii_case(CLASSIC)
        && !argument.is_file()
        && !argument.join(chessmarro_model::MODEL_FILE).exists()
}

impl Network for Evaluator {
    type Error = Error;

    fn abilities(&self) -> Abilities {
        Abilities {
            has_value_head: self.heads().value,
            borrows_value: self.borrows_value(),
            is_rating_aware: self.is_rating_aware(),
            knows_every_strength: self.knows_every_strength(),
            has_chosen_rating: self.has_chosen_rating(),
            search_batch: self.search_batch(),
        }
    }

    fn lookahead(&self) -> &Lookahead {
        Evaluator::lookahead(self)
    }

    fn connect(&self) -> impl FnMut(&[Observation]) -> Result<Vec<Arc<Evaluation>>> {
        let mut client = self.client();
        move |observations| client.evaluate_observed(observations)
    }

    fn stopwatch() -> impl Fn() -> Duration {
        let began = Instant::now();
        move || began.elapsed()
    }
}

/// How many searches at once keep the machine busy.
pub(crate) fn workers_for(engine: &EngineKind) -> usize {
    engine
        .network()
        .map_or_else(rayon::current_num_threads, Evaluator::workers)
}
