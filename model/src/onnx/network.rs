//! Runs an ONNX file with rten, on the CPU.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use chessmarro_chess::encoding::{PLANES, POLICY_SIZE, Planes, TURN_PLANE};
use chessmarro_chess::{Observation, plural};
use chessmarro_network::features::Inputs;
use chessmarro_network::{Evaluate, Evaluation, InputSpec};
use rten::{DataType, Dimension, LoadErrorKind, NodeId, RunOptions, ThreadPool, Value, ValueType};
use rten_tensor::prelude::*;

use super::conventions::{self, Conventions};
use super::inputs::OnnxInputs;
use super::protobuf::last_operators;
use crate::error::{Error, Result};
use crate::mirror::is_trained_mirrored;

/// Where the file leaves the batch free. More would only take more memory.
const FREE_BATCH: usize = 64;
const MAX_FIXED_BATCH: usize = 4_096;
const INPUT: &str =
    "one input, float [batch, 77, 8, 8], and it may add elo and the input sets by their names";
const OUTPUTS: &str = "a policy, float [batch, 4096], and it may add a value, float [batch, 1]";

/// Its outputs are told apart by their shapes, so their names and their order are free.
pub struct OnnxNetwork {
    model: rten::Model,
    inputs: OnnxInputs,
    fixed_batch: Option<usize>,
    conventions: Conventions,
    threads: Arc<ThreadPool>,
}

/// An output's place among the file's, and its numbers for a batch.
type Output = (usize, Vec<f32>);

impl OnnxNetwork {
    /// Loads it, and finds its conventions. It reads no other file.
    ///
    /// # Errors
    /// When it does not have the outside of our networks, or uses what rten lacks.
    pub fn open(bytes: &[u8], inputs: OnnxInputs, threads: usize) -> Result<Self> {
        let model = without_panic(|| {
            rten::Model::load(bytes.to_vec()).map_err(|error| match error.kind() {
                LoadErrorKind::ExternalDataError => Error::OnnxExternalData,
                _ => Error::OnnxFailed(error.to_string()),
            })
        })?;
        let further = inputs.sets.len() + usize::from(inputs.assumed_rating.is_some());
        let mut network = OnnxNetwork {
            fixed_batch: fixed_batch_of(&model, 1 + further)?,
            model,
            inputs,
            conventions: Conventions::default(),
            threads: Arc::new(ThreadPool::with_num_threads(threads)),
        };
        network.find_conventions(&last_operators(bytes)?)?;
        Ok(network)
    }

    pub fn conventions(&self) -> Conventions {
        self.conventions
    }

    fn find_conventions(&mut self, last_operators: &[&str]) -> Result<()> {
        let last = |place: usize| last_operators.get(place).copied().unwrap_or_default();
        let mirror = is_trained_mirrored(|observations| self.evaluations(observations))?;
        self.conventions.is_mirrored = mirror == Some(true);
        let mut values: Option<Output> = None;
        for observations in conventions::lopsided().chunks(self.batch()) {
            let words = self.inputs.encode(observations);
            let ((place, policy), more) = self.run(&words, &self.packed(&words).1)?;
            self.conventions.policy_is_probabilities =
                conventions::is_probabilities(&policy[..POLICY_SIZE], last(place));
            if let Some((place, more)) = more {
                let (_, values) = values.get_or_insert((place, Vec::new()));
                values.extend(&more[..observations.len()]);
            }
        }
        if let Some((place, values)) = values {
            let (range, is_whites) = conventions::of_values(&values, last(place))?;
            self.conventions.value = Some(range);
            self.conventions.value_is_whites = is_whites;
        }
        Ok(())
    }

    fn batch(&self) -> usize {
        self.fixed_batch.unwrap_or(FREE_BATCH)
    }

    /// The positions, and their planes as the network is to see them.
    fn packed(&self, words: &[u64]) -> (Vec<Observation>, Inputs) {
        let planes = |row: &[u64]| Planes(*row.first_chunk().expect("a row starts with them")).into();
        let positions: Vec<_> = words.chunks(self.inputs.width()).map(planes).collect();
        let mut packed = Inputs::default();
        let mirror = self.conventions.is_mirrored;
        packed.encode(InputSpec::Planes { mirror }, &positions);
        (positions, packed)
    }

    fn tensors(&self, words: &[u64], packed: &Inputs, batch: usize) -> Result<Vec<(NodeId, Value)>> {
        let named = |name: &str| {
            self.model
                .node_id(name)
                .map_err(|error| Error::OnnxFailed(error.to_string()))
        };
        let tensor = |shape: &[usize], cells: Vec<f32>| {
            Value::from_shape(shape, cells).expect("the cells fill the shape")
        };
        // A short batch is filled with its own positions, since empty planes could give no number at all.
        let rows = || words.chunks(self.inputs.width()).cycle().take(batch);
        let square_bytes = PLANES.div_ceil(8);
        let mut cells = Vec::with_capacity(batch * PLANES * 64);
        for squares in packed.bytes().chunks(64 * square_bytes).cycle().take(batch) {
            for plane in 0..PLANES {
                let bit = |square: &[u8]| f32::from(square[plane / 8] >> (plane % 8) & 1);
                cells.extend(squares.chunks(square_bytes).map(bit));
            }
        }
        let mut tensors = vec![(self.model.input_ids()[0], tensor(&[batch, PLANES, 8, 8], cells))];
        let mut first = PLANES;
        for set in &self.inputs.sets {
            let planes = rows().flat_map(|row| &row[first..first + set.planes()]);
            let cells = planes.flat_map(|plane| (0..64).map(move |bit| (plane >> bit & 1) as f32));
            tensors.push((
                named(set.into())?,
                tensor(&[batch, set.planes(), 8, 8], cells.collect()),
            ));
            first += set.planes();
        }
        if self.inputs.assumed_rating.is_some() {
            let ratings = rows().map(|row| row[first] as f32);
            tensors.push((named("elo")?, tensor(&[batch, 1], ratings.collect())));
        }
        Ok(tensors)
    }

    /// The policy and any value, of at most one batch.
    fn run(&self, words: &[u64], packed: &Inputs) -> Result<(Output, Option<Output>)> {
        let batch = self.fixed_batch.unwrap_or(packed.len());
        let tensors = self.tensors(words, packed, batch)?;
        let options = RunOptions::default().with_thread_pool(Some(self.threads.clone()));
        let outputs = without_panic(|| {
            let inputs = tensors.into_iter().map(|(node, value)| (node, value.into()));
            let outputs = self
                .model
                .run(inputs.collect(), self.model.output_ids(), Some(options));
            outputs.map_err(|error| Error::OnnxFailed(error.to_string()))
        })?;

        let mut policy = None;
        let mut value = None;
        let mut shapes = Vec::new();
        for (place, output) in outputs.into_iter().enumerate() {
            let Some(tensor) = output.into_tensor::<f32>() else {
                shapes.push("whole numbers".to_owned());
                continue;
            };
            shapes.push(format!("float {:?}", tensor.shape()));
            if tensor.shape() == [batch, POLICY_SIZE] {
                policy = Some((place, tensor.to_vec()));
            } else if tensor.ndim() <= 2 && tensor.len() == batch {
                value = Some((place, tensor.to_vec()));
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

    /// Evaluates what [`OnnxInputs::encode`] gives. With no value, it leaves 0 there.
    pub fn evaluate_encoded(&self, words: &[u64], out: &mut [Evaluation]) -> Result<()> {
        let batches = words.chunks(self.batch() * self.inputs.width());
        for (words, out) in batches.zip(out.chunks_mut(self.batch())) {
            let (positions, packed) = self.packed(words);
            let ((_, policy), values) = self.run(words, &packed)?;
            for (i, (position, evaluation)) in positions.iter().zip(out).enumerate() {
                let logit = |&place: &u16| {
                    self.conventions
                        .logit(policy[i * POLICY_SIZE + usize::from(place)])
                };
                let is_blacks_move = position.planes.0[TURN_PLANE] == 0;
                let value = values
                    .as_ref()
                    .map(|(_, values)| self.conventions.value(values[i], is_blacks_move));
                evaluation.set(packed.legal_logits(i).iter().map(logit), value.unwrap_or(0.0));
            }
        }
        Ok(())
    }
}

impl Evaluate for OnnxNetwork {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        self.evaluate_encoded(&self.inputs.encode(observations), out)
    }
}

/// Fails unless it has so many inputs, and the planes first.
fn fixed_batch_of(model: &rten::Model, inputs: usize) -> Result<Option<usize>> {
    let wrong = |found: String| Error::OnnxShape {
        expected: INPUT,
        found,
    };
    if model.input_ids().len() != inputs {
        return Err(wrong(format!(
            "it has {}",
            plural(model.input_ids().len(), "input")
        )));
    }
    let info = model.node_info(model.input_ids()[0]);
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
        ] => Ok(batch),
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
