//! A network on its way to the browser, and ready to run there.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use chessmarro_chess::Observation;
use chessmarro_engine::search::value_check;
use chessmarro_kernels::Kernel;
use chessmarro_network::features::InputSet;
use chessmarro_network::graph::Graph;
use chessmarro_network::native::{GroupLimits, Native};
use chessmarro_network::{Evaluate, Evaluation, InputSpec, OneThread, Takes};
use serde::{Deserialize, Serialize};

use crate::refusal::{Refusal, Result};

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
}

impl NetworkFile {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data")
    }
}

pub(crate) struct Network {
    native: Native,
    input: InputSpec,
    takes: Takes,
    pub has_value_head: bool,
    assumed_rating: Option<u16>,
    pub has_chosen_rating: bool,
    pub has_value: bool,
    cache: RefCell<HashMap<u128, Rc<Evaluation>>>,
}

impl Network {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let file: NetworkFile = postcard::from_bytes(bytes).map_err(Refusal::bad_model)?;
        let graph = file.graph.folded();
        let limits = GroupLimits::new(None, false);
        let native =
            Native::new(&graph, Kernel::best(), limits, Arc::new(OneThread)).map_err(Refusal::bad_model)?;
        let Ok(checked) = native.evaluations(&file.takes.of(&value_check::observations()));
        Ok(Network {
            native,
            input: graph.sight,
            takes: file.takes,
            has_value_head: file.has_value_head,
            assumed_rating: graph.rating(),
            has_chosen_rating: file.has_chosen_rating,
            has_value: file.has_value_head && value_check::passes(&checked),
            cache: RefCell::default(),
        })
    }

    /// Whether it learned both players' ratings and best play.
    pub fn knows_every_strength(&self) -> bool {
        self.takes.input_sets && self.input.sets().contains(InputSet::BestPlay)
    }

    pub fn evaluate(&self, observations: &[Observation]) -> Result<Vec<Rc<Evaluation>>> {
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
        let is_finite = |own: &Evaluation| own.logits.iter().chain([&own.value]).all(|x| x.is_finite());
        if !evaluations.iter().all(is_finite) {
            return Err(Refusal::bad_model("the network's answer is not a number"));
        }
        cache.extend(new_keys.into_iter().zip(evaluations.into_iter().map(Rc::new)));
        Ok(keys.iter().map(|key| cache[key].clone()).collect())
    }
}
