//! Evaluating with libtorch. Positions are encoded here, straight into the memory that the device copies from.

use chessmarro_chess::Observation;
use chessmarro_network::features::Inputs;
use chessmarro_network::graph::Graph;
use chessmarro_network::{Array, Evaluate, Evaluation, InputSpec, Precision};
use parking_lot::Mutex;

use crate::abi::{BatchShape, Callback, MOVES_STEP, Message, PLACE_BYTES, RATING_BYTES, Reply};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::library::Owned;

/// Positions are encoded so many at a time, with a thread for every few of those jobs.
const POSITIONS_PER_JOB: usize = 8;
const JOBS_PER_THREAD: usize = 4;

/// A network with its batch norms folded, in one precision throughout.
pub struct Inference {
    network: Owned,
    encoder: Encoder,
}

impl Inference {
    pub fn new(folded: Graph, device: &Device, precision: Precision) -> Result<Self> {
        let encoder = Encoder::of(&folded);
        let network = Owned::open(|functions, reply| {
            Message::send(&(folded, device.choice, precision), |new| {
                (functions.open_network)(new, reply)
            });
        })?;
        Ok(Inference { network, encoder })
    }

    /// From float planes to all the logits and the values, as an export does it.
    pub fn run_planes(&self, planes: &Array) -> Result<[Array; 2]> {
        let Owned {
            functions, handle, ..
        } = self.network;
        Message::send(planes, |planes| {
            // SAFETY: the handle is ours.
            Reply::receive(|reply| unsafe { (functions.run_planes)(handle, planes, reply) })
        })
    }
}

impl Evaluate for Inference {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        self.encoder.evaluate(&self.network, observations, out)
    }
}

/// What one network's rows hold.
#[derive(Clone, Copy)]
pub(crate) struct Encoder {
    spec: InputSpec,
    assumed_rating: u16,
}

impl Encoder {
    pub fn of(graph: &Graph) -> Self {
        Encoder {
            spec: graph.input_spec,
            assumed_rating: graph.rating().unwrap_or_default(),
        }
    }

    pub fn evaluate(
        self,
        network: &Owned,
        observations: &[Observation],
        out: &mut [Evaluation],
    ) -> Result<()> {
        let move_count = |observation: &Observation| observation.planes.legal_move_count();
        let Some(most_moves) = observations.iter().map(move_count).max() else {
            return Ok(());
        };
        let width = most_moves.max(1).next_multiple_of(MOVES_STEP);
        let shape = BatchShape {
            positions: observations.len(),
            width,
        };
        let mut fill = |rows: &mut [u8]| self.encode(observations, width, rows);
        let mut read = |answers: &mut [f32]| {
            for ((evaluation, observation), row) in
                out.iter_mut().zip(observations).zip(answers.chunks(1 + width))
            {
                evaluation.set(row[1..][..move_count(observation)].iter().copied(), row[0]);
            }
        };
        // SAFETY: the handle is ours.
        Reply::receive(|reply| unsafe {
            (network.functions.evaluate)(
                network.handle,
                shape,
                Callback::of(&mut fill),
                Callback::of(&mut read),
                reply,
            );
        })
    }

    fn encode(self, observations: &[Observation], width: usize, rows: &mut [u8]) {
        let square_bytes = 64 * self.spec.bytes_per_square();
        let row_len = square_bytes + RATING_BYTES + PLACE_BYTES * width;
        let jobs = observations
            .chunks(POSITIONS_PER_JOB)
            .zip(rows.chunks_mut(POSITIONS_PER_JOB * row_len));
        share_out(jobs, |(observations, rows)| {
            let mut inputs = Inputs::default();
            inputs.encode(self.spec, observations);
            for (i, (observation, row)) in observations.iter().zip(rows.chunks_mut(row_len)).enumerate() {
                let (squares, rest) = row.split_at_mut(square_bytes);
                let (rating, places) = rest.split_at_mut(RATING_BYTES);
                squares.copy_from_slice(&inputs.bytes()[i * square_bytes..][..square_bytes]);
                rating.copy_from_slice(&self.spec.rating(observation, self.assumed_rating).to_ne_bytes());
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
