//! The device that a user asks for.

use std::fmt;
use std::str::FromStr;

/// Where to run a network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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

impl DeviceChoice {
    /// Whether it may turn out to be a GPU. Finding out for sure takes libtorch.
    pub fn may_be_gpu(self) -> bool {
        match self {
            DeviceChoice::Cpu => false,
            DeviceChoice::Auto => cfg!(target_os = "macos") || crate::driver::load().is_ok(),
            DeviceChoice::Cuda(_) | DeviceChoice::Mps => true,
        }
    }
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
