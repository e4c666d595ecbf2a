//! The device that a user asks for, and the one that is opened.

use std::fmt;
use std::str::FromStr;

use chessmarro_kernels::Kernel;
use chessmarro_network::Precision;
use serde::{Deserialize, Serialize};

/// Where to run a network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeviceChoice {
    /// The first GPU that works, or else the CPU.
    #[default]
    Auto,
    Cpu,
    /// An NVIDIA GPU, by its number.
    Cuda(u8),
    /// Apple's GPU.
    Mps,
}

impl FromStr for DeviceChoice {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "auto" => Ok(DeviceChoice::Auto),
            "cpu" => Ok(DeviceChoice::Cpu),
            "cuda" => Ok(DeviceChoice::Cuda(0)),
            "mps" => Ok(DeviceChoice::Mps),
            other => {
                let number = other.strip_prefix("cuda:").and_then(|number| number.parse().ok());
                number
                    .map(DeviceChoice::Cuda)
                    .ok_or("use auto, cpu, cuda, cuda:N or mps")
            }
        }
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DeviceChoice::Auto => f.write_str("auto"),
            DeviceChoice::Cpu => f.write_str("cpu"),
            DeviceChoice::Cuda(number) => write!(f, "cuda:{number}"),
            DeviceChoice::Mps => f.write_str("mps"),
        }
    }
}

/// A device that has run a real kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    /// Which one it is; never `Auto`.
    pub choice: DeviceChoice,
    /// libtorch's fastest precision for training on it.
    pub precision: Precision,
    /// Why `Auto` passed over a GPU that is there.
    pub passed_over: Option<String>,
}

impl Device {
    pub fn cpu() -> Self {
        Device {
            choice: DeviceChoice::Cpu,
            precision: if Kernel::best().has_bf16() {
                Precision::Bf16
            } else {
                Precision::Fp32
            },
            passed_over: None,
        }
    }

    pub fn is_cuda(&self) -> bool {
        matches!(self.choice, DeviceChoice::Cuda(_))
    }
}
