//! What `chessmarro-model` 0.1.0 offers.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use chessmarro_model::graph::Graph;
use chessmarro_model::tensor_file::Arrays;
use chessmarro_model::{
    Architecture, Array, Design, DeviceChoice, Error, FORMAT_VERSION, MODEL_FILE, Model, Original,
    Provenance, STARTER, Storage, Tower,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tch::TchError;

const _: fn(chessmarro_model::Result<u8>) -> Result<u8, Error> = |same| same;
const _: fn(chessmarro_model::Result<u8, ()>) -> Result<u8, ()> = |same| same;
const _: u64 = FORMAT_VERSION;
const _: &str = MODEL_FILE;
const _: &str = STARTER;

fn architecture() {
    implements!(Architecture: Clone, Debug, DeserializeOwned, Display, Eq, Send, Serialize, Sync);
    let _: fn(Tower) -> Architecture = Architecture::Tower;
    let _: fn(Original) -> Architecture = Architecture::Original;
    let _: fn(&Architecture) -> Result<Graph, Error> = Architecture::graph;
}

fn design() {
    implements!(Design: Copy, Debug, DeserializeOwned, Eq, Send, Serialize, Sync);
    let _ = |blocks: usize| Design::Final { blocks };
    let _ = |blocks: usize| Design::Plain { blocks };
    let _ = |value_head: bool| Design::Widening { value_head };
}

fn original(value: Original) {
    implements!(Original: Clone, Debug, DeserializeOwned, Display, Eq, Send, Serialize, Sync);
    let _: Design = value.design;
    let _: bool = value.mirror;
    let _: fn(Design) -> Original = Original::new;
    let _: fn(&Original) -> &'static str = Original::convention;
}

fn tower(value: Tower) {
    implements!(Tower: Clone, Debug, DeserializeOwned, Display, Eq, Send, Serialize, Sync);
    let _: usize = value.features;
    let _: usize = value.stem_channels;
    let _: usize = value.blocks;
    let _: usize = value.channels;
    let _: usize = value.bottleneck_channels;
    let _: usize = value.gate_channels;
    let _: usize = value.attention_heads;
    let _: usize = value.board_channels;
    let _: usize = value.head_channels;
    let _: usize = value.policy_channels;
    let _: bool = value.soft_policy;
    let _: bool = value.move_values;
    let _: bool = value.outcomes;
    let _: u16 = value.rating;
    let _: fn(usize, usize) -> Tower = Tower::new;
}

fn array() {
    implements!(Array: Clone, Debug, PartialEq, Send, Sync);
    let _: fn(Vec<usize>, &[u8], Storage) -> Option<Array> = Array::from_le_bytes;
    let _: fn(&Array, Storage) -> Vec<u8> = Array::to_le_bytes;
    let _: fn(&Array) -> &[usize] = Array::shape;
    let _: fn(&Array) -> &[f32] = Array::values;
}

fn array_new(shape: impl Into<Vec<usize>>, values: Vec<f32>) -> Array {
    Array::new(shape, values)
}

fn storage() {
    implements!(Storage: Copy, Debug, Default, Eq, Send, Sync);
    let _ = [Storage::F32, Storage::F16];
}

fn device_choice() {
    implements!(DeviceChoice: Copy, Debug, Default, Display, Eq, FromStr<Err = &'static str>, Send, Sync);
    let _: fn(u8) -> DeviceChoice = DeviceChoice::Cuda;
    let _ = [DeviceChoice::Auto, DeviceChoice::Cpu, DeviceChoice::Mps];
}

fn error() {
    implements!(Error: From<TchError>, Send, Sync, std::error::Error);
    let _ = |path: PathBuf, cause: Box<Error>| Error::InFile { path, cause };
    let _: fn(std::io::Error) -> Error = Error::Io;
    let _: fn(&'static str) -> Error = Error::Foreign;
    let _: fn(String) -> Error = Error::Damaged;
    let _: fn(u64) -> Error = Error::NewerVersion;
    let _ = |key: &'static str, value: usize, least: usize, most: usize| Error::OutOfRange {
        key,
        value,
        least,
        most,
    };
    let _: fn(&'static str) -> Error = Error::Setting;
    let _: fn(String) -> Error = Error::SeveralNetworks;
    let _: fn(String) -> Error = Error::Weights;
    let _ = |device: DeviceChoice, cause: String| Error::Device { device, cause };
    let _: fn(String) -> Error = Error::Torch;
    let _ = Error::NotRatingAware;
    let _: fn(&Error) -> bool = Error::is_out_of_memory;
}

fn error_in_file(this: Error, path: impl Into<PathBuf>) -> Error {
    Error::in_file(this, path)
}

fn model(value: Model) {
    implements!(Model: Clone, Debug, Send, Sync);
    let _: Provenance = value.provenance;
    let _: fn(&Model) -> Graph = Model::bound_graph;
    let _: fn(&Model) -> Graph = Model::folded_graph;
    let _: fn(Architecture, Arrays) -> Result<Model, Error> = Model::from_folded;
    let _: fn(Architecture, Arrays, Provenance) -> Result<Model, Error> = Model::new;
    let _: fn(Architecture, u64) -> Result<Model, Error> = Model::random;
    let _: fn(&Path) -> Result<Model, Error> = Model::load;
    let _: fn() -> Model = Model::starter;
    let _: fn(Model, bool) -> Result<Model, Error> = Model::with_mirror;
    let _: fn(Model, NonZeroU16) -> Result<Model, Error> = Model::with_rating;
    let _: fn(&[u8]) -> Result<Model, Error> = Model::from_bytes;
    let _: fn(&Model) -> Vec<u8> = Model::to_bytes;
    let _: fn(&Model, Storage) -> Vec<u8> = Model::to_bytes_as;
    let _: fn(&Model, Storage) -> Vec<u8> = Model::to_state_dict;
    let _: fn(&Model) -> &Architecture = Model::architecture;
    let _: fn(&Model) -> &Graph = Model::graph;
    let _: fn(&Model) -> &Arrays = Model::weights;
    let _: fn(&Model) -> usize = Model::parameters;
}

fn provenance(value: Provenance) {
    implements!(Provenance: Clone, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);
    let _: Vec<String> = value.data;
    let _: Option<String> = value.parent;
    let _: u64 = value.steps;
    let _: u64 = value.positions;
    let _: BTreeMap<String, f64> = value.scores;
}

mod features {
    use std::fmt::Debug;

    use chessmarro_model::features::{FEATURES, Inputs, Sight};

    const _: usize = FEATURES;

    fn inputs() {
        implements!(Inputs: Clone, Debug, Default, Send, Sync);
        let _: fn(Sight, usize) -> Inputs = Inputs::with_capacity;
        let _: fn(&Inputs) -> usize = Inputs::len;
        let _: fn(&Inputs) -> bool = Inputs::is_empty;
        let _: fn(&Inputs) -> &[u8] = Inputs::bytes;
        let _: fn(&Inputs, usize) -> &[u16] = Inputs::legal_logits;
    }

    fn inputs_of<'a>(sight: Sight, positions: impl ExactSizeIterator<Item = &'a [u64; 77]>) -> Inputs {
        Inputs::of(sight, positions)
    }

    fn inputs_refill<'a>(
        this: &mut Inputs,
        sight: Sight,
        positions: impl ExactSizeIterator<Item = &'a [u64; 77]>,
    ) {
        Inputs::refill(this, sight, positions)
    }

    fn sight() {
        implements!(Sight: Copy, Debug, Eq, Send, Sync);
        let _: fn(usize) -> Sight = Sight::Features;
        let _ = |mirror: bool| Sight::Planes { mirror };
        let _: fn(Sight) -> usize = Sight::planes;
        let _: fn(Sight) -> usize = Sight::bytes_per_square;
    }
}

mod graph {
    use std::collections::BTreeMap;
    use std::fmt::Debug;
    use std::sync::Arc;

    use chessmarro_model::Array;
    use chessmarro_model::features::Sight;
    use chessmarro_model::graph::{
        Binary, Graph, HEADS, Head, NORM_EPSILON, Node, Op, Ports, Role, Unary, Weight,
    };

    const _: f32 = NORM_EPSILON;
    const _: usize = HEADS;
    const _: fn(Node) -> usize = |same| same;

    fn op() {
        implements!(Op: Clone, Debug, PartialEq, Send, Sync);
        let _: fn(u16) -> Op = Op::Rating;
        let _: fn(Weight) -> Op = Op::Weight;
        let _: fn(Arc<Array>) -> Op = Op::Constant;
        let _ = |input: Node, weight: Node, bias: Option<Node>, groups: usize| Op::Conv {
            input,
            weight,
            bias,
            groups,
        };
        let _ = |input: Node, weight: Node, bias: Option<Node>| Op::Linear { input, weight, bias };
        let _ = |input: Node, scale: Node, shift: Node, mean: Node, variance: Node| Op::BatchNorm {
            input,
            scale,
            shift,
            mean,
            variance,
        };
        let _: fn(Unary, Node) -> Op = Op::Unary;
        let _: fn(Binary, Node, Node) -> Op = Op::Binary;
        let _: fn(Node, Vec<usize>) -> Op = Op::Reshape;
        let _: fn(Node) -> Op = Op::Transpose;
        let _: fn(Node, Arc<[i64]>) -> Op = Op::Gather;
        let _: fn(Vec<Node>) -> Op = Op::Concat;
        let _: fn(Node) -> Op = Op::BoardMean;
        let _ = |input: Node, step: f32, zero: u8| Op::Quantize { input, step, zero };
        let _ = Op::Planes;
        let _: fn(&Op) -> Vec<Node> = Op::inputs;
    }

    fn unary() {
        implements!(Unary: Copy, Debug, Eq, Send, Sync);
        let _ = [
            Unary::Relu,
            Unary::Sigmoid,
            Unary::Tanh,
            Unary::Mish,
            Unary::Softplus,
            Unary::Softmax,
            Unary::Saturate,
            Unary::Half,
        ];
    }

    fn binary() {
        implements!(Binary: Copy, Debug, Eq, Send, Sync);
        let _ = [Binary::Add, Binary::Sub, Binary::Mul, Binary::MatMul];
    }

    fn weight(value: Weight) {
        implements!(Weight: Clone, Debug, PartialEq, Send, Sync);
        let _: String = value.name;
        let _: Vec<usize> = value.shape;
        let _: Role = value.role;
        let _: usize = value.stage;
    }

    fn role() {
        implements!(Role: Copy, Debug, Eq, Send, Sync);
        let _ = [Role::Hidden, Role::Outer, Role::Offset, Role::Statistic];
    }

    fn ports(value: Ports) {
        implements!(Ports: Copy, Debug, Eq, Send, Sync);
        let _: Node = value.input;
        let _: Node = value.policy;
        let _: Node = value.value;
        let _ = Ports {
            input: value.input,
            policy: value.policy,
            value: value.value,
        };
    }

    fn head(value: Head) {
        implements!(Head: Copy, Debug, Eq, Send, Sync);
        match value {
            Head::SoftPolicy | Head::MoveValues | Head::Outcomes => {}
        }
    }

    fn graph(value: Graph) {
        implements!(Graph: Clone, Debug, Send, Sync);
        let _: Vec<Op> = value.ops;
        let _: Ports = value.outer;
        let _: Ports = value.inner;
        let _: Sight = value.sight;
        let _: Vec<(Head, Node)> = value.helpers;
        let _: BTreeMap<Node, String> = value.learned;
        let _: fn(&mut Graph) = Graph::fix_rating;
        let _: fn(Vec<Op>, Ports) -> Graph = Graph::from_ops;
        let _: fn(&Graph) -> Option<u16> = Graph::rating;
        let _: fn(&Graph, Node) -> Option<&Array> = Graph::constant;
        let _: fn(&Graph, Node) -> usize = Graph::kernel_size;
        let _: fn(&Graph, Ports) -> Vec<usize> = Graph::readers;
    }

    fn graph_weights(this: &Graph) -> impl Iterator<Item = &Weight> {
        Graph::weights(this)
    }
}

mod score {
    use std::fmt::Debug;

    use chessmarro_model::score::{
        Answer, FIRST_PLY_AFTER_OPENING, Mean, Scores, Tally, best_rank, log_loss,
    };
    use serde::Serialize;
    use serde::de::DeserializeOwned;

    const _: u32 = FIRST_PLY_AFTER_OPENING;
    const _: fn(&[f32], &[usize]) -> Option<usize> = best_rank;
    const _: fn(&[f32], &[(usize, f32)]) -> f32 = log_loss;

    fn answer() {
        implements!(Answer: Clone, Debug, Send, Sync);
        let _: fn(Vec<usize>, Vec<(usize, f32)>, Option<f32>, u32) -> Answer = Answer::new;
    }

    fn scores(value: Scores) {
        implements!(Scores: Clone, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);
        let _: u64 = value.positions;
        let _: Option<f64> = value.top1;
        let _: Option<f64> = value.top3;
        let _: Option<f64> = value.top1_from_ply_10;
        let _: Option<f64> = value.log_loss;
        let _: Option<f64> = value.value_mse;
    }

    fn mean() {
        implements!(Mean: Copy, Debug, Default, Send, Sync);
        let _: fn(Mean) -> u64 = Mean::count;
        let _: fn(Mean) -> Option<f64> = Mean::get;
    }

    fn mean_add(this: &mut Mean, value: impl Into<f64>) {
        Mean::add(this, value)
    }

    fn tally() {
        implements!(Tally: Clone, Debug, Default, Send, Sync);
        let _: fn(&mut Tally, &[f32], f32, &Answer) = Tally::add;
        let _: fn(&Tally) -> Scores = Tally::scores;
    }
}

mod snapshots {
    use std::path::{Path, PathBuf};

    use chessmarro_model::snapshots::{FOLDER, of, path};

    const _: &str = FOLDER;
    const _: fn(&Path, u64) -> PathBuf = path;
    const _: fn(&Path) -> Vec<(u64, PathBuf)> = of;
}

mod tensor_file {
    use std::collections::BTreeMap;
    use std::fmt::Debug;

    use chessmarro_model::tensor_file::{Arrays, Kind};
    use chessmarro_model::{Array, Error, Storage};
    use serde::Serialize;
    use serde::de::DeserializeOwned;

    const _: fn(Arrays) -> BTreeMap<String, Array> = |same| same;

    fn kind(value: Kind) {
        implements!(Kind: Copy, Debug, Send, Sync);
        let _: &'static str = value.key;
        let _: u64 = value.version;
        let _ = Kind {
            key: value.key,
            version: value.version,
        };
    }

    fn kind_write(this: Kind, header: &impl Serialize, arrays: &Arrays, storage: Storage) -> Vec<u8> {
        Kind::write(this, header, arrays, storage)
    }

    fn kind_read<H: DeserializeOwned>(this: Kind, bytes: &[u8]) -> Result<(H, Arrays), Error> {
        Kind::read(this, bytes)
    }
}

mod torch {
    use std::fmt::{Debug, Display};

    use chessmarro_model::graph::{Graph, Head, Weight};
    use chessmarro_model::tensor_file::Arrays;
    use chessmarro_model::torch::{
        Device, Mode, Network, Outputs, Precision, Survey, TORCH_VERSION, array_of, set_threads, tensor_of,
    };
    use chessmarro_model::{Array, DeviceChoice, Error, Model};
    use serde::Serialize;
    use serde::de::DeserializeOwned;
    use tch::{Kind, Tensor};

    const _: &str = TORCH_VERSION;
    const _: fn(usize) = set_threads;
    const _: fn(&Array) -> Result<Tensor, Error> = tensor_of;
    const _: fn(&Tensor) -> Result<Array, Error> = array_of;

    fn device(value: Device) {
        implements!(Device: Clone, Debug, Send, Sync);
        let _: DeviceChoice = value.choice;
        let _: tch::Device = value.handle;
        let _: Precision = value.precision;
        let _: Option<String> = value.passed_over;
        let _: fn() -> Device = Device::cpu;
        let _: fn(DeviceChoice) -> Result<Device, Error> = Device::open;
    }

    fn precision() {
        implements!(Precision: Copy, Debug, DeserializeOwned, Display, Eq, Send, Serialize, Sync);
        let _ = [Precision::Auto, Precision::Fp32, Precision::Bf16, Precision::Fp16];
    }

    fn survey(value: Survey) {
        implements!(Survey: Clone, Debug, Send, Serialize, Sync);
        let _: bool = value.cuda_build;
        let _: Option<String> = value.cuda_runtime;
        let _: Option<String> = value.cuda_driver;
        let _: usize = value.cuda_devices;
        let _: Vec<String> = value.gpus;
        let _: Vec<String> = value.problems;
        let _: fn() -> Survey = Survey::take;
    }

    fn mode(value: Mode) {
        implements!(Mode: Copy, Debug, Eq, Send, Sync);
        match value {
            Mode::Train | Mode::Tune | Mode::Infer => {}
        }
    }

    fn network() {
        implements!(Network: Debug, Send);
        let _: fn(&Model, usize, tch::Device) -> Result<Network, Error> = Network::trainable;
        let _: fn(Graph, tch::Device) -> Result<Network, Error> = Network::frozen;
        let _: fn(Network, Kind) -> Result<Network, Error> = Network::in_kind;
        let _: fn(&Network) -> tch::Device = Network::device;
        let _: fn(&Network) -> &Graph = Network::graph;
        let _: fn(&Network) -> Result<Arrays, Error> = Network::arrays;
        let _: fn(&Network, &Tensor) -> Result<Outputs, Error> = Network::forward_planes;
        let _: fn(&Network, &Tensor, Option<&Tensor>, Mode) -> Result<Outputs, Error> =
            Network::forward_packed;
    }

    fn network_weights(this: &Network) -> impl Iterator<Item = (&Weight, &Tensor)> {
        Network::weights(this)
    }

    fn outputs(value: Outputs) {
        implements!(Outputs: Debug, Send);
        let _: Tensor = value.policy;
        let _: Tensor = value.value;
        let _: Vec<(Head, Tensor)> = value.helpers;
    }

    mod bridge {
        use std::ffi::CStr;
        use std::fmt::Debug;
        use std::time::Duration;

        use chessmarro_model::Error;
        use chessmarro_model::torch::bridge::{
            Sharing, allow_tf32, autocast, decay_and_add, fused_adamw, gradients, joint_norm, pinned,
            release_code, script_module, share, tune_process,
        };
        use tch::Tensor;

        const _: fn() = tune_process;
        const _: fn(bool) -> Result<(), Error> = allow_tf32;
        const _: fn(&Tensor, &[Tensor]) -> Result<Vec<Tensor>, Error> = gradients;
        const _: fn(&Tensor) -> Result<Tensor, Error> = pinned;
        const _: fn(&[Tensor], &mut Tensor) -> Result<(), Error> = joint_norm;
        const _: fn([&[Tensor]; 5], f64, (f64, f64), f64, &Tensor, &Tensor) -> Result<(), Error> =
            fused_adamw;
        const _: fn(&[Tensor], f64, &[Tensor], f64) -> Result<(), Error> = decay_and_add;
        const _: fn(&CStr, &[Tensor], Sharing, usize, Option<Duration>) -> Result<(), Error> = share;
        const _: fn(&str, &[Tensor]) -> Result<Vec<u8>, Error> = script_module;
        const _: fn() = release_code;

        fn call_autocast<T>(like: &Tensor, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
            autocast(like, work)
        }

        fn sharing(value: Sharing) {
            implements!(Sharing: Copy, Debug, Eq, Send, Sync);
            match value {
                Sharing::Sum | Sharing::First => {}
            }
        }
    }
}
