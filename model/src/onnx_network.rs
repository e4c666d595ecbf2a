//! Runs an ONNX file that was made elsewhere, with rten, on the CPU.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::{PLANES, POLICY_SIZE};
use chessmarro_network::{Evaluate, Evaluation};
use rten::{DataType, Dimension, LoadErrorKind, NodeId, RunOptions, ThreadPool, Value, ValueType};
use rten_tensor::prelude::*;

use crate::error::{Error, Result};

/// Where the file leaves the batch free. More would only take more memory.
const FREE_BATCH: usize = 64;
const MAX_FIXED_BATCH: usize = 4_096;
const INPUT: &str = "one input, float [batch, 77, 8, 8]";
const OUTPUTS: &str = "a policy, float [batch, 4096], and it may add a value, float [batch, 1]";

/// Its outputs are told apart by their shapes, so their names and their order are free.
pub struct OnnxNetwork {
    model: rten::Model,
    input: NodeId,
    fixed_batch: Option<usize>,
    has_value: bool,
    threads: Arc<ThreadPool>,
}

impl OnnxNetwork {
    /// Loads it, and tries it on the first position. It reads no other file.
    ///
    /// # Errors
    /// When it does not have the outside of our networks, or uses what rten lacks.
    pub fn open(bytes: &[u8], threads: usize) -> Result<Self> {
        let model = without_panic(|| {
            rten::Model::load(bytes.to_vec()).map_err(|error| match error.kind() {
                LoadErrorKind::ExternalDataError => Error::OnnxExternalData,
                _ => Error::OnnxFailed(error.to_string()),
            })
        })?;
        let (input, fixed_batch) = input_of(&model)?;
        let mut network = OnnxNetwork {
            model,
            input,
            fixed_batch,
            has_value: false,
            threads: Arc::new(ThreadPool::with_num_threads(threads)),
        };
        let start = Observation::of(&shakmaty::Chess::new());
        network.has_value = network.run(&[start])?.1.is_some();
        Ok(network)
    }

    /// Without one, every position's value is 0.
    pub fn has_value(&self) -> bool {
        self.has_value
    }

    /// All the logits and any values, of at most one batch.
    fn run(&self, observations: &[Observation]) -> Result<(Vec<f32>, Option<Vec<f32>>)> {
        let batch = self.fixed_batch.unwrap_or(observations.len());
        // A short batch is filled with its own positions, since empty planes could give no number at all.
        let positions = observations.iter().cycle().take(batch);
        let cells: Vec<_> = positions
            .flat_map(|own| own.planes.cells())
            .map(f32::from)
            .collect();
        let planes = Value::from_shape([batch, PLANES, 8, 8], cells).expect("the cells fill the shape");
        let options = RunOptions::default().with_thread_pool(Some(self.threads.clone()));
        let outputs = without_panic(|| {
            let inputs = vec![(self.input, planes.into())];
            let outputs = self.model.run(inputs, self.model.output_ids(), Some(options));
            outputs.map_err(|error| Error::OnnxFailed(error.to_string()))
        })?;

        let mut policy = None;
        let mut value = None;
        let mut shapes = Vec::new();
        for output in outputs {
            let Some(tensor) = output.into_tensor::<f32>() else {
                shapes.push("whole numbers".to_owned());
                continue;
            };
            shapes.push(format!("float {:?}", tensor.shape()));
            if tensor.shape() == [batch, POLICY_SIZE] {
                policy = Some(tensor.to_vec());
            } else if tensor.ndim() <= 2 && tensor.len() == batch {
                value = Some(tensor.to_vec());
            }
        }
        match policy {
            Some(policy) if shapes.len() == 1 + usize::from(value.is_some()) => Ok((policy, value)),
            _ => Err(Error::OnnxShape {
                expected: OUTPUTS,
                found: format!("for a batch of {batch} it gives {}", shapes.join(" and ")),
            }),
        }
    }
}

impl Evaluate for OnnxNetwork {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        let batch = self.fixed_batch.unwrap_or(FREE_BATCH);
        for (observations, out) in observations.chunks(batch).zip(out.chunks_mut(batch)) {
            let (policy, values) = self.run(observations)?;
            for (i, (observation, evaluation)) in observations.iter().zip(out).enumerate() {
                let legal = observation.planes.legal_indices();
                let logits = legal.map(|index| policy[i * POLICY_SIZE + usize::from(index)]);
                evaluation.set(
                    logits,
                    values.as_ref().map_or(0.0, |values| values[i].clamp(-1.0, 1.0)),
                );
            }
        }
        Ok(())
    }
}

/// The input, and its batch size if that is fixed.
fn input_of(model: &rten::Model) -> Result<(NodeId, Option<usize>)> {
    let wrong = |found: String| Error::OnnxShape {
        expected: INPUT,
        found,
    };
    let &[input] = model.input_ids() else {
        return Err(wrong(format!("it has {} inputs", model.input_ids().len())));
    };
    let info = model.node_info(input);
    if info.as_ref().and_then(|info| info.dtype()) != Some(ValueType::Tensor(DataType::Float)) {
        return Err(wrong("its input is not float".to_owned()));
    }
    let shape = info.and_then(|info| info.shape()).unwrap_or_default();
    let sizes: Vec<_> = shape
        .iter()
        .map(|dimension| match *dimension {
            Dimension::Fixed(size) => Some(size),
            Dimension::Symbolic(_) => None,
        })
        .collect();
    match sizes[..] {
        [
            batch @ (None | Some(1..=MAX_FIXED_BATCH)),
            None | Some(PLANES),
            None | Some(8),
            None | Some(8),
        ] => Ok((input, batch)),
        _ => {
            let names: Vec<_> = sizes
                .iter()
                .map(|size| size.map_or("any".to_owned(), |size| size.to_string()))
                .collect();
            Err(wrong(format!("its input is [{}]", names.join(", "))))
        }
    }
}

/// rten can panic on a graph that makes no sense, which for a user is one more bad file.
fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::OnnxFailed("its graph is broken".to_owned())))
}
