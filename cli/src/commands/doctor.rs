//! `chessmarro doctor`

use std::path::PathBuf;

use chessmarro_chess::plural;
use chessmarro_infer::{Kernel, probe};
use chessmarro_model::{Architecture, Model, Tower};
use chessmarro_network::Precision;
use chessmarro_torch_client::{Device, Survey};
use chessmarro_train::Backend;
use clap::Args;
use serde_json::Value;

use crate::console::Console;
use crate::models::Loading;
use crate::running::{Running, with_setup};

#[derive(Args)]
pub struct Doctor {
    /// Also run this model on the device, and compare its outputs with the CPU reference implementation
    model: Option<PathBuf>,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
}

impl Doctor {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let (mut json, mut text) = libtorch_survey()?;
        let threads = rayon::current_num_threads();
        let features = cpu_features();
        text += &format!(
            "CPU: {} with {}; {}\n",
            std::env::consts::ARCH,
            plural(threads, "thread"),
            features.join(" ")
        );
        json["version"] = env!("CARGO_PKG_VERSION").into();
        json["threads"] = threads.into();
        json["cpu_features"] = features.into();
        let kernels: Vec<_> = Kernel::available().iter().map(Kernel::to_string).collect();
        text += &format!("native kernels: {}\n", kernels.join(", "));
        let precision = Backend::Native(Kernel::best()).fastest_precision(&Device::cpu());
        text += &format!("CPU training precision: {precision}\n");
        json["kernels"] = kernels.into();
        if let Some(path) = &self.model {
            let model = self.loading.load(path, console)?;
            let mut loader = self.running.loader(console)?;
            loader.options.precision.get_or_insert(Precision::Fp32);
            let runner = loader.load(&model, path, console)?;
            let device = runner.setup();
            let error = probe::max_error(&model, &runner)?;
            text += &format!(
                "{} on {device}: within {error:.1e} of the reference implementation\n",
                path.display()
            );
            json["max_error"] = error.into();
            json = with_setup(json, runner.setup());
        }
        console.result(&json, text)
    }
}

fn libtorch_survey() -> anyhow::Result<(Value, String)> {
    let tower = Tower {
        attention_heads: 2,
        ..Tower::new(1, 32)
    };
    let trial = Model::random(Architecture::Tower(tower), 0)?;
    let survey = Survey::take(trial.graph(), trial.weights());
    let build = match &survey.cuda_runtime {
        Some(version) => format!("CUDA build (CUDA {version})"),
        None => "CPU build".to_owned(),
    };
    let driver = match &survey.cuda_driver {
        Some(version) => format!("runs CUDA {version}"),
        None => "none".to_owned(),
    };
    let mut text = match survey.libtorch {
        Some(version) => format!(
            "libtorch: {version}, {build}\nNVIDIA driver: {driver}\nusable GPUs: {}\n",
            survey.cuda_devices
        ),
        None => "libtorch: none\n".to_owned(),
    };
    for line in survey.gpus.iter().chain(&survey.problems) {
        text += &format!("  {line}\n");
    }
    Ok((serde_json::to_value(&survey)?, text))
}

fn cpu_features() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let features = [
        ("avx2", is_x86_feature_detected!("avx2")),
        ("fma", is_x86_feature_detected!("fma")),
        ("avx512f", is_x86_feature_detected!("avx512f")),
        ("avx512vnni", is_x86_feature_detected!("avx512vnni")),
        ("avx512bf16", is_x86_feature_detected!("avx512bf16")),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let features = [("neon", cfg!(target_feature = "neon"))];
    features
        .into_iter()
        .filter_map(|(name, present)| present.then_some(name))
        .collect()
}
