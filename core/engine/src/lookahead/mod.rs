//! Re-ranks a network's likeliest moves by what a shallow search finds, since people see some way ahead too.
//!
//! [`Scout`] gathers [`facts`] about each of those moves, and a small [`Reranker`] turns them into a term that
//! is added to the move's logit.

mod facts;
mod fit;
mod reranker;
mod scout;

use std::sync::Arc;
use std::time::Duration;

use chessmarro_chess::Observation;
use chessmarro_network::Evaluation;
pub use fit::Example;
pub use reranker::Reranker;
pub use scout::Scout;
use serde::{Deserialize, Serialize};

use crate::player::{Abilities, Network};

/// All that one network needs to look ahead.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lookahead {
    pub reranker: Reranker,
    /// Whom the network plays like where it is told no rating.
    pub assumed_rating: Option<u16>,
}

impl Lookahead {
    /// `evaluation` is the network's answer to `observation`.
    pub fn rerank(&self, scout: &mut Scout, observation: &Observation, evaluation: &mut Evaluation) {
        for candidate in scout.candidates(observation, self.assumed_rating, evaluation) {
            evaluation.logits[candidate.slot] += self.reranker.forward(&candidate).term;
        }
    }
}

/// A network whose answers are all re-ranked.
#[derive(Clone)]
pub struct LookingAhead<N>(pub N);

impl<N: Network> Network for LookingAhead<N> {
    type Error = N::Error;

    fn abilities(&self) -> Abilities {
        self.0.abilities()
    }

    fn lookahead(&self) -> &Lookahead {
        self.0.lookahead()
    }

    fn connect(&self) -> impl FnMut(&[Observation]) -> Result<Vec<Arc<Evaluation>>, N::Error> {
        let mut evaluate = self.0.connect();
        let mut scout = Scout::default();
        move |observations| {
            let mut evaluations = evaluate(observations)?;
            for (observation, evaluation) in observations.iter().zip(&mut evaluations) {
                self.lookahead()
                    .rerank(&mut scout, observation, Arc::make_mut(evaluation));
            }
            Ok(evaluations)
        }
    }

    fn stopwatch() -> impl Fn() -> Duration {
        N::stopwatch()
    }
}
