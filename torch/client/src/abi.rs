//! The C interface of the library. Both sides compile this file.
//!
//! Batches cross it as pointers to plain numbers. All else is serialised, and each side frees only what it allocated.

use std::ffi::CStr;
use std::time::Duration;

use chessmarro_network::graph::Graph;
use chessmarro_network::training::{TrainerSettings, TrainingBatch};
use chessmarro_network::{Array, Arrays, Precision};
use serde::{Deserialize, Serialize};

pub use crate::crossing::{Callback, Message, Reply, Slice, SliceMut};
use crate::device::{Device, DeviceChoice};

/// The one symbol that the library exports: a [`Functions`].
pub(crate) const SYMBOL: &CStr = c"CHESSMARRO_TORCH";

/// Of the sources that define this interface.
pub const HASH: u64 = match u64::from_str_radix(env!("INTERFACE_HASH"), 10) {
    Ok(hash) => hash,
    Err(_) => panic!("build.rs writes a number"),
};

/// Lists of legal moves are padded to a multiple of this. Games hardly ever have more, so shapes are fixed.
pub const MOVES_STEP: usize = 96;

/// A position to evaluate is a row of bytes: its packed squares, its rating as an `f32`, and for each legal move
/// the place of its logit as a `u16`. An answer is a row of floats: the value, and those logits.
pub const RATING_BYTES: usize = 4;
pub const PLACE_BYTES: usize = 2;

/// Those that take a [`Handle`] are unsafe: it must be live, and in use on no other thread.
#[repr(C)]
pub struct Functions {
    /// [`HASH`]. It comes first in every version.
    pub hash: u64,
    pub set_threads: extern "C" fn(usize),
    pub hardware: extern "C" fn(Reply<Hardware>),
    pub open_device: extern "C" fn(Message<DeviceChoice>, Reply<Device>),
    pub free: unsafe extern "C" fn(Handle),

    /// Takes a folded graph.
    pub open_network: extern "C" fn(Message<(Graph, DeviceChoice, Precision)>, Reply<Handle>),
    /// Takes a network or a trainer. It lends the rows to be filled, and then their answers to be read.
    pub evaluate: unsafe extern "C" fn(Handle, BatchShape, Callback<u8>, Callback<f32>, Reply<()>),
    pub run_planes: unsafe extern "C" fn(Handle, Message<Array>, Reply<[Array; 2]>),

    pub open_trainer: extern "C" fn(Message<NewTrainer>, Reply<Handle>),
    /// Copies a batch into memory from which the device can read.
    pub stage: extern "C" fn(Batch, Message<DeviceChoice>, Reply<Handle>),
    /// Takes the trainer, a staged batch, the learning rate and the steps done.
    pub step: unsafe extern "C" fn(Handle, Handle, f64, u64, Reply<Pace>),
    pub take_loss: unsafe extern "C" fn(Handle, Reply<f64>),
    pub weights: unsafe extern "C" fn(Handle, Reply<Arrays>),
    pub state: unsafe extern "C" fn(Handle, Reply<Arrays>),
    pub restore: unsafe extern "C" fn(Handle, Message<Arrays>, Reply<()>),
    pub synchronize: unsafe extern "C" fn(Handle, Reply<f64>),

    /// These three lend the values that the ranks share in place.
    pub sum_doubles: extern "C" fn(Message<Exchange>, SliceMut<f64>, Reply<()>),
    pub sum_floats: extern "C" fn(Message<Exchange>, SliceMut<f32>, Reply<()>),
    pub broadcast: extern "C" fn(Message<Exchange>, SliceMut<u8>, Reply<()>),
}

/// A network, a trainer or a batch that the library holds.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Handle(pub usize);

/// What libtorch finds on this machine.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Hardware {
    /// The CUDA version that libtorch was built with.
    pub cuda_runtime: Option<String>,
    /// The newest CUDA version that the driver runs.
    pub cuda_driver: Option<String>,
    /// Whether NVRTC compiles our kernels, which takes no GPU.
    pub compiles_kernels: bool,
    /// Those that ran a kernel, with their names.
    pub gpus: Vec<(Device, String)>,
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NewTrainer {
    pub graph: Graph,
    pub weights: Arrays,
    pub settings: TrainerSettings,
    pub device: DeviceChoice,
    pub group: Option<Group>,
}

/// How a trainer takes its steps.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pace {
    pub micro_batch: usize,
    pub slowdown: Option<String>,
}

/// A process's place in a c10d process group, which is registered under `name`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    pub rank: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Exchange {
    pub group: Group,
    /// It takes the place of the group's own.
    pub timeout: Option<Duration>,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BatchShape {
    pub positions: usize,
    /// The moves that each has room for.
    pub width: usize,
}

/// A [`TrainingBatch`]'s numbers. What it lacks is empty.
#[repr(C)]
pub struct Batch<'a> {
    pub shape: BatchShape,
    pub bytes: Slice<'a, u8>,
    pub legal: Slice<'a, i16>,
    pub ratings: Slice<'a, f32>,
    pub policy: Slice<'a, f32>,
    pub value: Slice<'a, f32>,
    pub move_values: Slice<'a, f32>,
    pub outcomes: Slice<'a, f32>,
    pub reply: Slice<'a, f32>,
    pub loss_weights: [f64; 3],
}

impl<'a> Batch<'a> {
    pub fn of(batch: &'a TrainingBatch, value_weight: f64) -> Self {
        let positions = &batch.positions;
        let or_empty = |cells: &'a Option<Vec<f32>>| Slice::of(cells.as_deref().unwrap_or_default());
        Batch {
            shape: BatchShape {
                positions: positions.inputs.len(),
                width: positions.width,
            },
            bytes: Slice::of(positions.inputs.bytes()),
            legal: Slice::of(&positions.legal),
            ratings: or_empty(&positions.ratings),
            policy: Slice::of(&batch.policy),
            value: Slice::of(&batch.value),
            move_values: or_empty(&batch.move_values),
            outcomes: or_empty(&batch.outcomes),
            reply: or_empty(&batch.reply),
            loss_weights: batch.loss_weights(value_weight),
        }
    }
}
