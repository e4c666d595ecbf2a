//! Why a network could not be run or exported.

use std::path::PathBuf;

const NO_TORCH_BUILT: &str = "this build has none; `make build` makes one that has";
static WAY_TO_TORCH: std::sync::OnceLock<String> = std::sync::OnceLock::new();

/// Replaces the end of [`Error::NoTorch`]'s message, for a program that gets libtorch in another way. The
/// first call counts.
pub fn set_way_to_torch(advice: String) {
    WAY_TO_TORCH.get_or_init(|| advice);
}

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a network could not be run or exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Data(#[from] chessmarro_data::Error),
    #[error(transparent)]
    Model(#[from] chessmarro_model::Error),
    #[error("{} needs libtorch, and {}", .0, WAY_TO_TORCH.get().map_or(NO_TORCH_BUILT, String::as_str))]
    NoTorch(String),
    #[error("{}: the ending must be .onnx, .pt (TorchScript), .pth (state dict) or .safetensors", .0.display())]
    UnknownFormat(PathBuf),

    #[error("{0}")]
    Conflict(&'static str),
    #[error(
        "the network's outputs overflow in {0}; run it with --precision fp32 or, if this is fp32, train it again"
    )]
    Overflow(crate::Precision),
    #[error("the licence must be one of {0}")]
    UnknownLicense(String),
    #[error(
        "the row of {0} is broken or has an illegal move; pass the dataset through `chessmarro prepare` again"
    )]
    EditedRow(String),
    #[error("calibration needs at least {0} positions; give whole games, or leave --calibrate out")]
    FewPositions(usize),
    #[error("this back end cannot run {0}")]
    Unsupported(String),
    #[error("the export does not reproduce the model ({0}), so it was not saved")]
    BadExport(String),
    #[error("{0}")]
    NothingToScore(&'static str),
}

#[cfg(feature = "torch")]
impl From<tch::TchError> for Error {
    fn from(error: tch::TchError) -> Self {
        Error::Model(error.into())
    }
}
