//! Inference with libtorch, on any device. A batch goes to the device in one copy, and only the values and the
//! legal moves' logits come back, in another.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use chessmarro_network::graph::Graph;
use chessmarro_network::{Array, Precision};
use chessmarro_torch_client::abi::{BatchShape, Callback, PLACE_BYTES, RATING_BYTES};
use tch::{Kind, Tensor};

use crate::bridge;
use crate::convert::{array_of, tensor_of};
use crate::error::Result;
use crate::gpu::Repeated;
use crate::network::{Mode, Network};

/// The sizes that a GPU's batches are padded to, so that few graphs serve them all. A larger batch takes longer
/// to run than to launch, and needs no graph.
const CAPTURED_SIZES: [usize; 8] = [8, 32, 64, 128, 256, 512, 768, 1_024];

/// A batch's shape, what fills its rows, and what reads their answers.
pub struct Request<'a> {
    pub shape: BatchShape,
    pub fill: Callback<'a, u8>,
    pub read: Callback<'a, f32>,
}

/// Room for a batch and its answers, on the host and on the device.
struct Buffers {
    host_rows: Tensor,
    host_answers: Tensor,
    rows: Tensor,
    answers: Tensor,
    forward: Repeated,
}

fn square_bytes(network: &Network) -> usize {
    64 * network.graph().input_spec.bytes_per_square()
}

impl Buffers {
    fn new(network: &Network, BatchShape { positions, width }: BatchShape) -> Result<Self> {
        let row_len = square_bytes(network) + RATING_BYTES + PLACE_BYTES * width;
        let on_both = |len: usize, kind| -> Result<_> {
            let host = Tensor::f_zeros([positions as i64, len as i64], (kind, tch::Device::Cpu))?;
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
            forward: Repeated::new(Vec::new(), vec![answers.shallow_clone()]),
            host_rows,
            host_answers,
            rows,
            answers,
        })
    }

    /// Rows beyond the request's keep what they held, and nobody reads their answers.
    fn evaluate(&mut self, network: &Network, request: Request) -> Result<()> {
        let _no_gradients = tch::no_grad_guard();
        // SAFETY: it is a contiguous tensor of bytes on the host. The last batch's answers came after its copy.
        request.fill.call(unsafe { cells_of(&mut self.host_rows) });
        bridge::start_copy(
            std::slice::from_ref(&self.rows),
            std::slice::from_ref(&self.host_rows),
        )?;
        self.forward.run(|| answer(network, &self.rows, &self.answers))?;
        self.host_answers.f_copy_(&self.answers)?;
        // SAFETY: it is a contiguous tensor of floats on the host, and the copy into it has ended.
        request.read.call(unsafe { cells_of(&mut self.host_answers) });
        Ok(())
    }
}

/// # Safety
/// The tensor must be contiguous, on the host, of type `T`, and in no copy that is under way.
unsafe fn cells_of<T>(tensor: &mut Tensor) -> &mut [T] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(tensor.data_ptr().cast(), tensor.numel()) }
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
pub fn evaluate_once(network: &Network, request: Request) -> Result<()> {
    Buffers::new(network, request.shape)?.evaluate(network, request)
}

/// A network with its batch norms folded, in one precision throughout.
pub struct Inference {
    network: Network,
    /// On a GPU.
    buffers: HashMap<BatchShape, Buffers>,
}

impl Inference {
    pub fn new(folded: Graph, device: tch::Device, precision: Precision) -> Result<Self> {
        bridge::set_up_process()?;
        Ok(Inference {
            network: Network::frozen(folded, device, precision)?,
            buffers: HashMap::new(),
        })
    }

    /// From float planes to all the logits and the values, as an export does it.
    pub fn run_planes(&self, planes: &Array) -> Result<[Array; 2]> {
        let outputs = self
            .network
            .forward_planes(&tensor_of(planes)?.f_to(self.network.device())?)?;
        Ok([array_of(&outputs.policy)?, array_of(&outputs.value)?])
    }

    pub fn evaluate(&mut self, request: Request) -> Result<()> {
        let size = CAPTURED_SIZES
            .into_iter()
            .find(|&size| size >= request.shape.positions);
        let Some(positions) = size.filter(|_| self.network.device().is_cuda()) else {
            return evaluate_once(&self.network, request);
        };
        let shape = BatchShape {
            positions,
            ..request.shape
        };
        let buffers = match self.buffers.entry(shape) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Buffers::new(&self.network, shape)?),
        };
        buffers.evaluate(&self.network, request)
    }
}
