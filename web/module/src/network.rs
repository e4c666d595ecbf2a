//! A network on its way to the browser, and ready to run there.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use chessmarro_chess::Observation;
use chessmarro_engine::lookahead::Lookahead;
use chessmarro_engine::requests::RefusalKind::BadModel;
use chessmarro_engine::search::{TreeOptions, value_check};
use chessmarro_engine::{Abilities, Network};
use chessmarro_kernels::Kernel;
use chessmarro_network::features::InputSet;
use chessmarro_network::graph::Graph;
use chessmarro_network::native::{GroupLimits, Native};
use chessmarro_network::{Evaluate, Evaluation, InputSpec, OneThread, Precision, Takes};
use serde::{Deserialize, Serialize};

use crate::Result;

/// Some 10 MB of evaluations. A full cache is emptied.
const MAX_CACHED: usize = 40_000;

/// Only the module of the same build reads it, so it has no version.
#[derive(Serialize, Deserialize)]
pub struct NetworkFile {
    /// Bound but not folded, since folding would turn weights that fit 16 bits into ones that do not.
    pub graph: Graph,
    pub takes: Takes,
    pub has_value_head: bool,
    /// Whether its owner has said whom it plays like. No level or search then picks another rating.
    pub has_chosen_rating: bool,
    pub lookahead: Lookahead,
}

impl NetworkFile {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data")
    }
}

#[derive(Clone)]
pub(crate) struct LoadedNetwork(Rc<Runner>);

struct Runner {
    native: Native,
    input: InputSpec,
    takes: Takes,
    assumed_rating: Option<u16>,
    abilities: Abilities,
    lookahead: Lookahead,
    cache: RefCell<HashMap<u128, Arc<Evaluation>>>,
}

impl LoadedNetwork {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let file: NetworkFile =
            postcard::from_bytes(bytes).map_err(|error| BadModel.because(error.to_string()))?;
        let graph = file.graph.folded();
        let native = Native::new(
            &graph,
            Kernel::best(),
            Precision::Fp32,
            GroupLimits::new(None, false),
            Arc::new(OneThread),
        );
        let native = native.map_err(|error| BadModel.because(error.to_string()))?;
        let Ok(checked) = native.evaluations(&file.takes.of(&value_check::observations()));
        let abilities = Abilities {
            has_value_head: file.has_value_head,
            borrows_value: !(file.has_value_head && value_check::passes(&checked)),
            is_rating_aware: file.takes.rating && graph.rating().is_some(),
            knows_every_strength: file.takes.input_sets
                && graph.input_spec.sets().contains(InputSet::BestPlay),
            has_chosen_rating: file.has_chosen_rating,
            search_batch: TreeOptions::default().max_batch,
        };
        Ok(LoadedNetwork(Rc::new(Runner {
            native,
            input: graph.input_spec,
            takes: file.takes,
            assumed_rating: graph.rating(),
            abilities,
            lookahead: file.lookahead,
            cache: RefCell::default(),
        })))
    }
}

impl Network for LoadedNetwork {
    type Error = &'static str;

    fn abilities(&self) -> Abilities {
        self.0.abilities
    }

    fn lookahead(&self) -> &Lookahead {
        &self.0.lookahead
    }

    fn connect(&self) -> impl FnMut(&[Observation]) -> Answers {
        |observations| self.0.evaluate(observations)
    }

    /// A page's searches are limited by nodes.
    fn stopwatch() -> impl Fn() -> Duration {
        || Duration::ZERO
    }
}

type Answers = std::result::Result<Vec<Arc<Evaluation>>, &'static str>;

impl Runner {
    fn evaluate(&self, observations: &[Observation]) -> Answers {
        let observations = &*self.takes.of(observations);
        let mut cache = self.cache.borrow_mut();
        if cache.len() > MAX_CACHED {
            cache.clear();
        }
        let keys: Vec<_> = observations
            .iter()
            .map(|observation| self.input.key(observation, self.assumed_rating))
            .collect();
        let (new_keys, new): (Vec<u128>, Vec<_>) = keys
            .iter()
            .zip(observations)
            .filter(|(key, _)| !cache.contains_key(key))
            .map(|(&key, observation)| (key, observation.clone()))
            .unzip();
        let Ok(evaluations) = self.native.evaluations(&new);
        if !evaluations.iter().all(Evaluation::is_finite) {
            return Err("the network's answer is not a number");
        }
        cache.extend(new_keys.into_iter().zip(evaluations.into_iter().map(Arc::new)));
        Ok(keys.iter().map(|key| cache[key].clone()).collect())
    }
}
