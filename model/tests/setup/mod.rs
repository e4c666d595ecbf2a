//! A network and its settings, on either back end.

use std::sync::Arc;

use chessmarro_kernels::Kernel;
use chessmarro_model::{Architecture, Model, Tower};
use chessmarro_network::Precision;
use chessmarro_network::native::NativeTrainer;
use chessmarro_network::training::{OptimizerKind, Trainer, TrainerSettings, TrainingBatch};
use chessmarro_network::{Array, Arrays, Threads};

/// libtorch's: the CPU, or the one that `CHESSMARRO_TEST_DEVICE` names.
#[cfg(target_arch = "x86_64")]
pub fn device() -> chessmarro_torch_client::Device {
    let name = std::env::var("CHESSMARRO_TEST_DEVICE").unwrap_or("cpu".to_owned());
    chessmarro_torch_client::Device::open(name.parse().unwrap()).unwrap()
}

/// So many shares of each batch, on however many threads rayon has.
struct Shares(usize);

impl Threads for Shares {
    fn count(&self) -> usize {
        self.0
    }

    fn join(&self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        rayon::join(first, second);
    }
}

pub struct Setup {
    pub model: Model,
    pub settings: TrainerSettings,
}

impl Setup {
    pub fn of(model: Model) -> Self {
        let settings = TrainerSettings {
            precision: Precision::Fp32,
            micro_batch: 64,
            first_stage: 0,
            frozen_norms: false,
            value_weight: 0.5,
            averaging: 0,
            optimizer: OptimizerKind::AdamW,
            dense_muon: true,
            weight_decay: 0.05,
            clip_norm: 1e9,
        };
        Setup { model, settings }
    }

    pub fn native(&self, kernel: Kernel, shares: usize) -> NativeTrainer {
        let settings = self.settings.clone();
        let threads = Arc::new(Shares(shares));
        NativeTrainer::new(
            self.model.graph(),
            self.model.weights(),
            settings,
            kernel,
            threads,
        )
        .unwrap()
    }

    #[cfg(target_arch = "x86_64")]
    pub fn oracle(&self) -> impl Trainer + use<> {
        chessmarro_torch_client::LibtorchTrainer::new(
            self.model.graph(),
            self.model.weights(),
            &self.settings,
            &device(),
            None,
        )
        .unwrap()
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn oracle(&self) -> impl Trainer + use<> {
        self.native(Kernel::available()[0], 1)
    }
}

/// Returns the loss.
pub fn step(trainer: &mut impl Trainer, batch: &TrainingBatch, rate: f64, steps_done: u64) -> f64 {
    let staged = trainer.stager()(batch.clone()).unwrap();
    trainer.step(&staged, rate, steps_done).unwrap();
    trainer.take_loss().unwrap()
}

/// After steps that change no weight: their loss, the running statistics, and AdamW's first moments, which are a
/// weighted sum of their gradients.
pub fn gradients(mut trainer: impl Trainer, batches: &[TrainingBatch]) -> Arrays {
    let loss: f64 = (0..)
        .zip(batches)
        .map(|(done, batch)| step(&mut trainer, batch, 0.0, done))
        .sum();
    assert_eq!(trainer.slowdown(), None);
    let mut state = trainer.state().unwrap();
    state.retain(|name, _| name.ends_with("first_moment") || name.contains("running"));
    state.insert("loss".to_owned(), Array::new([], vec![loss as f32]));
    state
}

pub fn tower_with_every_part() -> Model {
    let mut tower = Tower::new(2, 32);
    tower.stem_channels = 40;
    tower.gate_channels = 8;
    tower.attention_heads = 2;
    tower.board_channels = 24;
    tower.head_channels = 48;
    tower.rating = 1_500;
    tower.soft_policy = true;
    tower.move_values = true;
    tower.outcomes = true;
    tower.reply = true;
    Model::random(Architecture::Tower(tower), 3).unwrap()
}
