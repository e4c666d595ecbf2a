//! Inference with libtorch, on any device. A batch goes to the device in one copy, and only the values and the
//! legal moves' logits come back, in another.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use chessmarro_chess::Observation;
use chessmarro_network::features::Inputs;
use chessmarro_network::training::Precision;
use chessmarro_network::{Array, Evaluate, Evaluation};
use parking_lot::Mutex;
use tch::{Kind, Tensor};

use super::bridge;
use super::convert::{MOVES_STEP, array_of, tensor_of};
use super::gpu::Repeated;
use super::network::{Mode, Network};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::model::Model;

/// Positions are encoded so many at a time, with a thread for every few of those jobs.
const POSITIONS_PER_JOB: usize = 8;
const JOBS_PER_THREAD: usize = 4;
/// The sizes that a GPU's batches are padded to, so that few graphs serve them all. A larger batch takes longer
/// to run than to launch, and needs no graph.
const CAPTURED_SIZES: [usize; 8] = [8, 32, 64, 128, 256, 512, 768, 1_024];
const RATING_BYTES: usize = 4;
const PLACE_BYTES: usize = 2;

/// Room for a batch and its answers, on the host and on the device.
///
/// A position is a row of bytes: its packed squares, its rating, and where each legal move's logit is. An answer
/// is a row of floats: the value, and those logits.
struct Buffers {
    /// The moves that a row has room for.
    width: usize,
    host_rows: Tensor,
    host_answers: Tensor,
    rows: Tensor,
    answers: Tensor,
    forward: Repeated,
}

fn square_bytes(network: &Network) -> usize {
    64 * network.graph().sight.bytes_per_square()
}

fn move_count(observation: &Observation) -> usize {
    observation.planes.legal_move_count()
}

fn width_for(observations: &[Observation]) -> usize {
    observations
        .iter()
        .map(move_count)
        .fold(1, usize::max)
        .next_multiple_of(MOVES_STEP)
}

impl Buffers {
    fn new(network: &Network, size: usize, width: usize) -> Result<Self> {
        let row_len = square_bytes(network) + RATING_BYTES + PLACE_BYTES * width;
        let on_both = |len: usize, kind| -> Result<_> {
            let host = Tensor::f_zeros([size as i64, len as i64], (kind, tch::Device::Cpu))?;
            let host = if network.device().is_cuda() {
                bridge::pinned(&host)?
            } else {
                host
            };
            Ok((host.f_to(network.device())?, host))
        };
        let (rows, host_rows) = on_both(row_len, Kind::Uint8)?;
        let (answers, host_answers) = on_both(1 + width, Kind::Float)?;
        Ok(Buffers {
            width,
            forward: Repeated::new(Vec::new(), vec![answers.shallow_clone()]),
            host_rows,
            host_answers,
            rows,
            answers,
        })
    }

    /// Rows beyond the observations keep what they held, and nobody reads their answers.
    fn evaluate(
        &mut self,
        network: &Network,
        observations: &[Observation],
        out: &mut [Evaluation],
    ) -> Result<()> {
        let _no_gradients = tch::no_grad_guard();
        self.encode(network, observations);
        bridge::start_copy(
            std::slice::from_ref(&self.rows),
            std::slice::from_ref(&self.host_rows),
        )?;
        self.forward.run(|| answer(network, &self.rows, &self.answers))?;
        self.host_answers.f_copy_(&self.answers)?;
        // SAFETY: it is a contiguous tensor of floats on the host, and the copy into it has ended.
        let numbers: &[f32] = unsafe {
            std::slice::from_raw_parts(self.host_answers.data_ptr().cast(), self.host_answers.numel())
        };
        for ((evaluation, observation), row) in out
            .iter_mut()
            .zip(observations)
            .zip(numbers.chunks(1 + self.width))
        {
            evaluation.set(row[1..][..move_count(observation)].iter().copied(), row[0]);
        }
        Ok(())
    }

    fn encode(&mut self, network: &Network, observations: &[Observation]) {
        let spec = network.graph().sight;
        let assumed_rating = network.graph().rating().unwrap_or_default();
        let square_bytes = square_bytes(network);
        let row_len = self.host_rows.size()[1] as usize;
        // SAFETY: it is a contiguous tensor of bytes on the host. The last batch's answers came after its copy.
        let bytes: &mut [u8] = unsafe {
            std::slice::from_raw_parts_mut(self.host_rows.data_ptr().cast(), self.host_rows.numel())
        };
        let jobs = observations
            .chunks(POSITIONS_PER_JOB)
            .zip(bytes.chunks_mut(POSITIONS_PER_JOB * row_len));
        share_out(jobs, |(observations, rows)| {
            let mut inputs = Inputs::default();
            inputs.encode(spec, observations);
            for (i, (observation, row)) in observations.iter().zip(rows.chunks_mut(row_len)).enumerate() {
                let (squares, rest) = row.split_at_mut(square_bytes);
                let (rating, places) = rest.split_at_mut(RATING_BYTES);
                squares.copy_from_slice(&inputs.bytes()[i * square_bytes..][..square_bytes]);
                rating.copy_from_slice(&spec.rating(observation, assumed_rating).to_ne_bytes());
                for (bytes, place) in places
                    .as_chunks_mut::<PLACE_BYTES>()
                    .0
                    .iter_mut()
                    .zip(inputs.legal_logits(i))
                {
                    *bytes = place.to_ne_bytes();
                }
            }
        });
    }
}

/// The calling thread works too. Under rayon's iterators it would sleep, and the others would wake in turn.
fn share_out<J>(jobs: impl ExactSizeIterator<Item = J> + Send, work: impl Fn(J) + Sync) {
    let threads = jobs
        .len()
        .div_ceil(JOBS_PER_THREAD)
        .min(rayon::current_num_threads());
    let jobs = Mutex::new(jobs);
    let work_through = || std::iter::from_fn(|| jobs.lock().next()).for_each(&work);
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| work_through());
        }
        work_through();
    });
}

fn answer(network: &Network, rows: &Tensor, answers: &Tensor) -> Result<()> {
    let rating_at = square_bytes(network) as i64;
    let parts = rows.f_tensor_split_indices([rating_at, rating_at + RATING_BYTES as i64], 1)?;
    let ratings = parts[1].f_view_dtype(Kind::Float)?;
    let places = parts[2].f_view_dtype(Kind::Int16)?.f_to_kind(Kind::Int)?;
    let outputs = network.forward_packed(&parts[0], Some(&ratings), Mode::Infer)?;
    answers.f_narrow(1, 0, 1)?.f_copy_(&outputs.value)?;
    Ok(answers
        .f_slice(1, 1, None, 1)?
        .f_copy_(&outputs.policy.f_gather(1, &places, false)?)?)
}

/// For a network that is asked now and then, such as one in training.
impl Evaluate for Network {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        if observations.is_empty() {
            return Ok(());
        }
        Buffers::new(self, observations.len(), width_for(observations))?.evaluate(self, observations, out)
    }
}

/// A model with its batch norms folded, in one precision throughout.
pub struct Inference {
    network: Network,
    /// On a GPU, by size and width.
    buffers: RefCell<HashMap<(usize, usize), Buffers>>,
}

impl Inference {
    pub fn new(model: &Model, device: &Device, precision: Precision) -> Result<Self> {
        bridge::set_up_process()?;
        Ok(Inference {
            network: Network::frozen(model, device.handle, precision)?,
            buffers: RefCell::default(),
        })
    }

    /// From float planes to all the logits and the values, as an export does it.
    pub fn run_planes(&self, planes: &Array) -> Result<[Array; 2]> {
        let outputs = self
            .network
            .forward_planes(&tensor_of(planes)?.f_to(self.network.device())?)?;
        Ok([array_of(&outputs.policy)?, array_of(&outputs.value)?])
    }
}

impl Evaluate for Inference {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        let size = CAPTURED_SIZES
            .into_iter()
            .find(|&size| size >= observations.len());
        let Some(size) = size.filter(|_| self.network.device().is_cuda()) else {
            return self.network.evaluate(observations, out);
        };
        let width = width_for(observations);
        let mut all = self.buffers.borrow_mut();
        let buffers = match all.entry((size, width)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Buffers::new(&self.network, size, width)?),
        };
        buffers.evaluate(&self.network, observations, out)
    }
}
