//! What the native trainer exchanges with the other processes of a job.

use std::sync::Arc;

use chessmarro_kernels::{floats, floats_mut};

use super::parameter::Gradients;
use crate::array::{Array, Arrays, Storage};
use crate::training::{Collective, LostRank};

pub(super) struct Ranks {
    group: Arc<dyn Collective + Send + Sync>,
    /// The gradients end to end, and then the loss, so that a step takes one exchange.
    message: Vec<f32>,
}

impl Ranks {
    pub fn new(group: Arc<dyn Collective + Send + Sync>) -> Self {
        Ranks {
            group,
            message: Vec::new(),
        }
    }

    /// Each rank's are already divided by the whole batch's weight, so their sum is the mean.
    pub fn sum(&mut self, gradients: &mut Gradients, loss: &mut f64) -> Result<(), LostRank> {
        self.message.clear();
        for gradient in gradients.iter() {
            self.message.extend_from_slice(floats(gradient));
        }
        self.message.push(*loss as f32);
        self.group.sum_floats(&mut self.message)?;
        let mut rest = self.message.as_slice();
        for gradient in gradients {
            let cells = floats_mut(gradient);
            cells.copy_from_slice(rest.split_off(..cells.len()).expect("it was packed"));
        }
        *loss = rest[0].into();
        Ok(())
    }

    /// Rank 0's arrays of these names and shapes.
    pub fn leaders(&self, local: &Arrays) -> Result<Arrays, LostRank> {
        let each = local.values().flat_map(|array| array.to_le_bytes(Storage::F32));
        let mut bytes: Vec<_> = each.collect();
        self.group.broadcast(&mut bytes)?;
        let mut rest = bytes.as_slice();
        let unpack = |(name, like): (&String, &Array)| {
            let bytes = rest
                .split_off(..size_of_val(like.values()))
                .expect("it was packed");
            let array = Array::from_le_bytes(like.shape().to_vec(), bytes, Storage::F32);
            (name.clone(), array.expect("the length fits the shape"))
        };
        Ok(local.iter().map(unpack).collect())
    }
}
