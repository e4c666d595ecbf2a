//! Which devices work, and at what precision.

use chessmarro_network::training::Precision;
use serde::Serialize;
use tch::{Kind, Tensor};

use super::bridge;
use super::gpu::driver::{BLACKWELL, Card, Driver, DriverProblem, TURING};
use super::{TORCH_VERSION, gpu, trial};
use crate::device::{Device, DeviceChoice};
use crate::error::{Error, Result};

/// Why a GPU cannot be used.
#[derive(Debug, thiserror::Error)]
enum GpuProblem {
    #[error(transparent)]
    Driver(#[from] DriverProblem),
    #[error("it needs a Mac with Apple silicon")]
    NotAMac,
    #[error(
        "this libtorch was built without CUDA; install a CUDA build of PyTorch 2.11 or, in a checkout, unset LIBTORCH and run `make build`"
    )]
    CpuBuild,
    #[error("the driver runs CUDA {has}, but this libtorch needs {needs}; update the driver, or {remedy}")]
    OldDriver {
        has: String,
        needs: String,
        remedy: String,
    },
    #[error("the driver shows {count} GPUs, numbered from 0; check CUDA_VISIBLE_DEVICES")]
    NoSuchCard { count: usize },
    #[error("{} (compute capability {}.{}) failed a test kernel: {cause}; {remedy}", card.name, card.capability.0, card.capability.1)]
    CardFailed {
        card: Card,
        cause: Box<GpuProblem>,
        remedy: String,
    },
    #[error("it added 512 ones to {0}")]
    WrongSum(f64),
    #[error("{}", .0.to_string().lines().next().unwrap_or_default())]
    Libtorch(#[from] Error),
}

impl Device {
    /// # Errors
    /// With the cause, when a GPU was asked for and cannot be used. Only `Auto` falls back.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        let opened = match choice {
            DeviceChoice::Cpu => Ok(Device::cpu()),
            DeviceChoice::Cuda(number) => Driver::query()
                .map_err(GpuProblem::from)
                .and_then(|driver| Device::cuda(number, &driver)),
            DeviceChoice::Mps if tch::utils::has_mps() => {
                Device::tested(choice, tch::Device::Mps, Precision::Fp32)
            }
            DeviceChoice::Mps => Err(GpuProblem::NotAMac),
            DeviceChoice::Auto => Ok(Device::best()),
        };
        opened.map_err(|cause| Error::Device {
            device: choice,
            cause: cause.to_string(),
        })
    }

    fn best() -> Self {
        let mut passed_over = None;
        for driver in Driver::query().iter() {
            for number in 0..driver.cards.len() {
                match Device::cuda(number as u8, driver) {
                    Ok(device) => return device,
                    Err(cause) => passed_over = Some(cause.to_string()),
                }
            }
        }
        Device::open(DeviceChoice::Mps).unwrap_or_else(|_| Device {
            passed_over,
            ..Device::cpu()
        })
    }

    fn cuda(number: u8, driver: &Driver) -> Result<Self, GpuProblem> {
        let runtime = bridge::cuda_runtime()?;
        let card = usable_card(number, driver, runtime)?;
        gpu::preload();
        // A GPU that the build has no kernels for looks available until the first one runs.
        Device::tested(
            DeviceChoice::Cuda(number),
            tch::Device::Cuda(number.into()),
            precision_of(card),
        )
        .map_err(|cause| GpuProblem::CardFailed {
            card: card.clone(),
            cause: Box::new(cause),
            remedy: remedy_for(card, driver, runtime),
        })
    }

    fn tested(choice: DeviceChoice, handle: tch::Device, precision: Precision) -> Result<Self, GpuProblem> {
        let kernel = || -> Result<f64> {
            let ones = Tensor::f_ones([1, 8, 8, 8], (Kind::Float, handle))?;
            Ok(ones
                .f_conv2d(&ones, None::<Tensor>, 1, 0, 1, 1)?
                .f_sum(Kind::Float)?
                .f_double_value(&[])?)
        };
        match kernel()? {
            512.0 => Ok(Device {
                choice,
                handle,
                precision,
                passed_over: None,
            }),
            sum => Err(GpuProblem::WrongSum(sum)),
        }
    }
}

fn version_text(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

fn usable_card(number: u8, driver: &Driver, runtime: Option<i32>) -> Result<&Card, GpuProblem> {
    let version = runtime.ok_or(GpuProblem::CpuBuild)?;
    let count = driver.cards.len();
    let card = driver
        .cards
        .get(usize::from(number))
        .ok_or(GpuProblem::NoSuchCard { count })?;
    if driver.cuda_version / 1000 < version / 1000 {
        return Err(GpuProblem::OldDriver {
            has: version_text(driver.cuda_version),
            needs: version_text(version),
            remedy: remedy_for(card, driver, runtime),
        });
    }
    Ok(card)
}

/// Names the build of PyTorch that has kernels for the card and runs on its driver, unless that is this one.
/// Only that for CUDA 12.6 has them for cards before Turing, and only later ones for Blackwell.
fn remedy_for(card: &Card, driver: &Driver, runtime: Option<i32>) -> String {
    let fitting = match card.capability {
        capability if capability >= TURING && driver.cuda_version >= 13_000 => 13_000,
        capability if capability >= BLACKWELL => 12_080,
        _ => 12_060,
    };
    if runtime == Some(fitting) || driver.cuda_version < 12_000 {
        return "see what nvidia-smi says".to_owned();
    }
    let build = version_text(fitting).replace('.', "");
    format!(
        "run: pip install --force-reinstall \"torch=={TORCH_VERSION}.*\" --index-url https://download.pytorch.org/whl/cu{build}"
    )
}

/// Volta brought the tensor cores that make fp16 worth its loss scaling.
fn precision_of(card: &Card) -> Precision {
    match card.capability.0 {
        _ if card.has_bf16() => Precision::Bf16,
        7 => Precision::Fp16,
        _ => Precision::Fp32,
    }
}

/// What `doctor` reports about libtorch and the GPUs.
#[derive(Clone, Debug, Serialize)]
pub struct Survey {
    /// Whether the linked libtorch has CUDA in it.
    pub cuda_build: bool,
    /// The CUDA version that it was built with.
    pub cuda_runtime: Option<String>,
    /// The newest CUDA version that the driver runs.
    pub cuda_driver: Option<String>,
    /// Whether NVRTC compiles our kernels, which takes no GPU.
    pub compiles_kernels: bool,
    /// The number of GPUs that took some training steps.
    pub cuda_devices: usize,
    /// Those GPUs, each with its precision.
    pub gpus: Vec<String>,
    /// Why there are no more, and what slows them.
    pub problems: Vec<String>,
}

impl Survey {
    /// Tries every GPU.
    pub fn take() -> Self {
        let mut gpus = Vec::new();
        let mut problems = Vec::new();
        let runtime = bridge::cuda_runtime()
            .inspect_err(|cause| problems.push(cause.to_string()))
            .unwrap_or(None);
        let driver = Driver::query().inspect_err(|cause| problems.push(cause.to_string()));
        for driver in driver.iter() {
            for number in 0..driver.cards.len().max(1) {
                let device = match Device::cuda(number as u8, driver) {
                    Ok(device) => device,
                    Err(cause) => {
                        problems.push(cause.to_string());
                        continue;
                    }
                };
                let gpu = format!(
                    "{} {} ({})",
                    device.choice, driver.cards[number].name, device.precision
                );
                match trial::train_briefly(&device) {
                    Ok(slowdown) => {
                        problems.extend(slowdown.map(|cause| format!("{gpu} trains slowly: {cause}")));
                        gpus.push(gpu);
                    }
                    Err(cause) => problems.push(format!("{gpu} does not train: {cause}")),
                }
            }
        }
        let compiled =
            runtime.map(|_| gpu::try_compiling().inspect_err(|cause| problems.push(cause.to_string())));
        Survey {
            cuda_build: runtime.is_some(),
            compiles_kernels: matches!(compiled, Some(Ok(()))),
            cuda_runtime: runtime.map(version_text),
            cuda_driver: driver.ok().map(|driver| version_text(driver.cuda_version)),
            cuda_devices: gpus.len(),
            gpus,
            problems,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn card(capability: (i32, i32)) -> Card {
        Card {
            name: "card".into(),
            capability,
            processors: 40,
        }
    }

    #[test]
    fn each_generation_gets_its_precision() {
        let chosen = [(6, 0), (7, 5), (8, 0), (9, 0)].map(|capability| precision_of(&card(capability)));
        assert_eq!(
            chosen,
            [Precision::Fp32, Precision::Fp16, Precision::Bf16, Precision::Bf16]
        );
    }

    #[test]
    fn the_advice_names_a_build_that_has_the_cards_kernels() {
        let advice = |capability, cuda_version, runtime| {
            let cards = vec![card(capability)];
            remedy_for(&card(capability), &Driver { cuda_version, cards }, Some(runtime))
        };
        assert!(advice((12, 0), 12_080, 13_000).ends_with("/cu128"));
        assert!(advice((12, 0), 12_080, 12_060).ends_with("/cu128"));
        assert!(advice((12, 0), 13_000, 12_060).ends_with("/cu130"));
        assert!(advice((6, 0), 13_000, 13_000).ends_with("/cu126"));
        assert!(!advice((6, 0), 13_000, 12_060).contains("pip"));
    }

    #[test]
    fn the_trial_of_training_passes_in_every_precision() {
        for precision in [Precision::Fp32, Precision::Bf16, Precision::Fp16] {
            let device = Device {
                precision,
                ..Device::cpu()
            };
            assert_eq!(trial::train_briefly(&device).unwrap(), None);
        }
    }

    #[test]
    fn an_unusable_gpu_is_explained() {
        let driver = Driver {
            cuda_version: 12_040,
            cards: vec![card((7, 5))],
        };
        let cause = |number, runtime| usable_card(number, &driver, runtime).unwrap_err().to_string();
        assert!(cause(0, None).contains("built without CUDA"));
        assert!(cause(0, Some(13_000)).contains("runs CUDA 12.4, but this libtorch needs 13.0"));
        assert!(cause(0, Some(13_000)).ends_with("/cu126"));
        assert!(cause(1, Some(12_080)).contains("shows 1 GPUs"));
        assert!(usable_card(0, &driver, Some(12_080)).is_ok());
    }
}
