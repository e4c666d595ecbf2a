//! Which devices work, and at what precision.

use chessmarro_network::training::Precision;
use serde::Serialize;
use tch::{Kind, Tensor};

use super::bridge;
use super::cuda::{Card, Driver, DriverProblem};
use crate::device::{Device, DeviceChoice};
use crate::error::{Error, Result};

/// That build runs on drivers from 525 on, and has kernels for the oldest cards.
const INSTALL_CU126: &str =
    "run: pip install --force-reinstall \"torch==2.11.*\" --index-url https://download.pytorch.org/whl/cu126";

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
    #[error(
        "the driver runs CUDA {has}, but this libtorch needs {needs}; update the driver, or {INSTALL_CU126}"
    )]
    OldDriver { has: String, needs: String },
    #[error("the driver shows {count} GPUs, numbered from 0; check CUDA_VISIBLE_DEVICES")]
    NoSuchCard { count: usize },
    #[error("{} (compute capability {}.{}) failed a test kernel: {cause}. A GPU older than the T4 needs another build: {INSTALL_CU126}", card.name, card.capability.0, card.capability.1)]
    CardFailed { card: Card, cause: Box<GpuProblem> },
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
        let card = usable_card(number, driver, bridge::cuda_runtime()?)?;
        // A GPU that the build has no kernels for looks available until the first one runs.
        Device::tested(
            DeviceChoice::Cuda(number),
            tch::Device::Cuda(number.into()),
            precision_of(card),
        )
        .map_err(|cause| GpuProblem::CardFailed {
            card: card.clone(),
            cause: Box::new(cause),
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
    let runtime = runtime.ok_or(GpuProblem::CpuBuild)?;
    if driver.cuda_version / 1000 < runtime / 1000 {
        return Err(GpuProblem::OldDriver {
            has: version_text(driver.cuda_version),
            needs: version_text(runtime),
        });
    }
    driver
        .cards
        .get(usize::from(number))
        .ok_or(GpuProblem::NoSuchCard {
            count: driver.cards.len(),
        })
}

/// Ampere brought bf16, and Volta the tensor cores that make fp16 worth its loss scaling.
fn precision_of(card: &Card) -> Precision {
    match card.capability.0 {
        8.. => Precision::Bf16,
        7 => Precision::Fp16,
        _ => Precision::Fp32,
    }
}

/// What `doctor` reports about libtorch and the GPUs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Survey {
    /// Whether the linked libtorch has CUDA in it.
    pub cuda_build: bool,
    /// The CUDA version that it was built with.
    pub cuda_runtime: Option<String>,
    /// The newest CUDA version that the driver runs.
    pub cuda_driver: Option<String>,
    /// The number of GPUs that ran a kernel.
    pub cuda_devices: usize,
    /// Those GPUs, each with its precision.
    pub gpus: Vec<String>,
    /// Why there are no more.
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
                match Device::cuda(number as u8, driver) {
                    Ok(device) => gpus.push(format!(
                        "{} {} ({})",
                        device.choice, driver.cards[number].name, device.precision
                    )),
                    Err(cause) => problems.push(cause.to_string()),
                }
            }
        }
        Survey {
            cuda_build: runtime.is_some(),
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
