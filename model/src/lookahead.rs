//! A model's re-ranker, in its file and out of it.

use std::sync::LazyLock;

use chessmarro_engine::lookahead::Reranker;
use chessmarro_network::{Array, Arrays, Storage};

use crate::error::{Error, Result};

/// Its array's name, beside the network's weights.
pub(crate) const ARRAY: &str = "lookahead";

/// For networks that have none of their own. `train/examples/fit_lookahead.rs` makes it.
pub(crate) static SHIPPED: LazyLock<Reranker> =
    LazyLock::new(|| shipped(include_bytes!("../any-network.lookahead")));

/// From its weights in 16 bits.
pub(crate) fn shipped(bytes: &[u8]) -> Reranker {
    let array = Array::from_le_bytes(Reranker::SHAPE.to_vec(), bytes, Storage::F16);
    array
        .and_then(|array| Reranker::from_weights(array.values()))
        .expect("it is tested")
}

/// Takes it out of a file's arrays.
pub(crate) fn take_from(arrays: &mut Arrays) -> Result<Option<Reranker>> {
    let read = |array: Array| {
        Reranker::from_weights(array.values()).ok_or_else(|| Error::Weights(format!("{ARRAY} is misshapen")))
    };
    arrays.remove(ARRAY).map(read).transpose()
}

pub fn array_of(reranker: &Reranker) -> Array {
    Array::new(Reranker::SHAPE, reranker.weights().to_vec())
}
