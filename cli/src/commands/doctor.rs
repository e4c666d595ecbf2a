//! `chessmarro doctor`

use std::path::PathBuf;

use chessmarro_infer::probe;
use clap::Args;

use super::{OnDevice, training};
use crate::console::Console;
use crate::models::Loading;

#[derive(Args)]
pub struct Doctor {
    /// Also run this model on the device, and compare its outputs with a plain CPU computation
    model: Option<PathBuf>,
    #[command(flatten)]
    on: OnDevice,
    #[command(flatten)]
    loading: Loading,
}

impl Doctor {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let (mut json, mut text) = training::survey()?;
        let (threads, features) = (rayon::current_num_threads(), cpu_features());
        text += &format!("CPU: {} with {threads} threads; {}\n", std::env::consts::ARCH, features.join(" "));
        (json["version"], json["threads"], json["cpu_features"]) =
            (env!("CARGO_PKG_VERSION").into(), threads.into(), features.into());
        if let Some(path) = &self.model {
            let model = self.loading.load(path, console)?;
            let runner = self.on.load(&model, console)?;
            let (device, error) = (runner.device().to_string(), probe::max_error(&model, &runner)?);
            text += &format!("{} on {device}: within {error:.1e} of the plain computation\n", path.display());
            (json["device"], json["max_error"]) = (device.into(), error.into());
        }
        console.result(&json, text)
    }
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
    features.into_iter().filter_map(|(name, present)| present.then_some(name)).collect()
}
