//! Which devices work, and at what precision.

use chessmarro_network::Precision;
use chessmarro_torch_client::abi::Hardware;
use chessmarro_torch_client::{self as client, Device, DeviceChoice, TORCH_VERSION};
use tch::{Kind, Tensor};

use crate::convert::device_of;
use crate::error::{Error, Result};
use crate::gpu::driver::{BLACKWELL, Card, Driver, DriverProblem, TURING};
use crate::{bridge, gpu};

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
    #[error("GPUs are numbered from 0, and the driver shows {count}; check CUDA_VISIBLE_DEVICES")]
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

/// Only `Auto` falls back to the CPU.
pub fn open(choice: DeviceChoice) -> Result<Device> {
    let opened = match choice {
        DeviceChoice::Cpu => Ok(Device::cpu()),
        DeviceChoice::Cuda(number) => Driver::query()
            .map_err(GpuProblem::from)
            .and_then(|driver| cuda(number, &driver)),
        DeviceChoice::Mps if tch::utils::has_mps() => tested(choice, Precision::Fp32),
        DeviceChoice::Mps => Err(GpuProblem::NotAMac),
        DeviceChoice::Auto => Ok(best()),
    };
    opened.map_err(|cause| {
        client::Error::Device {
            device: choice,
            cause: cause.to_string(),
        }
        .into()
    })
}

fn best() -> Device {
    let mut passed_over = None;
    for driver in Driver::query().iter() {
        for number in 0..driver.cards.len() {
            match cuda(number as u8, driver) {
                Ok(device) => return device,
                Err(cause) => passed_over = Some(cause.to_string()),
            }
        }
    }
    open(DeviceChoice::Mps).unwrap_or_else(|_| Device {
        passed_over,
        ..Device::cpu()
    })
}

fn cuda(number: u8, driver: &Driver) -> Result<Device, GpuProblem> {
    let runtime = bridge::cuda_runtime()?;
    let card = usable_card(number, driver, runtime)?;
    gpu::preload();
    // A GPU that the build has no kernels for looks available until the first one runs.
    tested(DeviceChoice::Cuda(number), precision_of(card)).map_err(|cause| GpuProblem::CardFailed {
        card: card.clone(),
        cause: Box::new(cause),
        remedy: remedy_for(card, driver, runtime),
    })
}

fn tested(choice: DeviceChoice, precision: Precision) -> Result<Device, GpuProblem> {
    let kernel = || -> Result<f64> {
        let ones = Tensor::f_ones([1, 8, 8, 8], (Kind::Float, device_of(choice)))?;
        Ok(ones
            .f_conv2d(&ones, None::<Tensor>, 1, 0, 1, 1)?
            .f_sum(Kind::Float)?
            .f_double_value(&[])?)
    };
    match kernel()? {
        512.0 => Ok(Device {
            choice,
            precision,
            passed_over: None,
        }),
        sum => Err(GpuProblem::WrongSum(sum)),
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

/// Tries every GPU.
pub fn survey() -> Hardware {
    let mut gpus = Vec::new();
    let mut problems = Vec::new();
    let runtime = bridge::cuda_runtime()
        .inspect_err(|cause| problems.push(cause.to_string()))
        .unwrap_or(None);
    let driver = Driver::query().inspect_err(|cause| problems.push(cause.to_string()));
    for driver in driver.iter() {
        for number in 0..driver.cards.len().max(1) {
            match cuda(number as u8, driver) {
                Ok(device) => gpus.push((device, driver.cards[number].name.clone())),
                Err(cause) => problems.push(cause.to_string()),
            }
        }
    }
    let compiled =
        runtime.map(|_| gpu::try_compiling().inspect_err(|cause| problems.push(cause.to_string())));
    Hardware {
        compiles_kernels: matches!(compiled, Some(Ok(()))),
        cuda_runtime: runtime.map(version_text),
        cuda_driver: driver.ok().map(|driver| version_text(driver.cuda_version)),
        gpus,
        problems,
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
    fn an_unusable_gpu_is_explained() {
        let driver = Driver {
            cuda_version: 12_040,
            cards: vec![card((7, 5))],
        };
        let cause = |number, runtime| usable_card(number, &driver, runtime).unwrap_err().to_string();
        assert!(cause(0, None).contains("built without CUDA"));
        assert!(cause(0, Some(13_000)).contains("runs CUDA 12.4, but this libtorch needs 13.0"));
        assert!(cause(0, Some(13_000)).ends_with("/cu126"));
        assert!(cause(1, Some(12_080)).contains("the driver shows 1;"));
        assert!(usable_card(0, &driver, Some(12_080)).is_ok());
    }
}
