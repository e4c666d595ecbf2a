//! The device that a user asks for, and the one that is opened.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use chessmarro_kernels::Kernel;
use chessmarro_network::training::Precision;

static WAY_TO_TORCH: OnceLock<String> = OnceLock::new();

/// Replaces [`way_to_torch`], for a program that gets libtorch in another way. The first call counts.
pub fn set_way_to_torch(advice: String) {
    WAY_TO_TORCH.get_or_init(|| advice);
}

/// What ends a message that begins "… needs libtorch, and".
pub fn way_to_torch() -> &'static str {
    WAY_TO_TORCH.get().map_or(
        "this build has none; `make build` makes one that has",
        String::as_str,
    )
}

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

/// A device that has run a real kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Device {
    /// Which one it is; never `Auto`.
    pub choice: DeviceChoice,
    /// libtorch's handle.
    #[cfg(feature = "torch")]
    pub handle: crate::torch::Handle,
    /// libtorch's fastest precision for training on it; never `Auto`.
    pub precision: Precision,
    /// Why `Auto` passed over a GPU that is there.
    pub passed_over: Option<String>,
}

impl Device {
    pub fn cpu() -> Self {
        Device {
            choice: DeviceChoice::Cpu,
            #[cfg(feature = "torch")]
            handle: crate::torch::Handle::Cpu,
            precision: if Kernel::best().has_bf16() {
                Precision::Bf16
            } else {
                Precision::Fp32
            },
            passed_over: None,
        }
    }

    /// # Errors
    /// When a GPU is asked for, since this build has no libtorch.
    #[cfg(not(feature = "torch"))]
    pub fn open(choice: DeviceChoice) -> crate::Result<Self> {
        let cause = format!("it needs libtorch, and {}", way_to_torch());
        match choice {
            DeviceChoice::Cpu => Ok(Device::cpu()),
            DeviceChoice::Auto => Ok(Device {
                passed_over: crate::driver::load().is_ok().then_some(cause),
                ..Device::cpu()
            }),
            device => Err(crate::Error::Device { device, cause }),
        }
    }

    pub fn is_cuda(&self) -> bool {
        matches!(self.choice, DeviceChoice::Cuda(_))
    }
}
