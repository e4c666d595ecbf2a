//! Re-ranks a network's likeliest moves by what a shallow search finds, since people see some way ahead too.
//!
//! [`Scout`] gathers [`facts`] about each of those moves, and a small [`Reranker`] turns them into a term that
//! is added to the move's logit.

mod facts;
mod fit;
mod reranker;
mod scout;

use chessmarro_chess::Observation;
use chessmarro_network::Evaluation;
pub use fit::Example;
pub use reranker::Reranker;
pub use scout::Scout;
use serde::{Deserialize, Serialize};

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
