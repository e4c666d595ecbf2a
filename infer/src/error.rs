//! Why a network could not be run or exported.

use std::convert::Infallible;
use std::path::PathBuf;

use chessmarro_network::native::Unsupported;

use chessmarro_network::Precision;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a network could not be run or exported.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] chessmarro_io::Error),
    #[error(transparent)]
    Hub(#[from] chessmarro_hub::Error),
    #[error(transparent)]
    Data(#[from] chessmarro_data::Error),
    #[error(transparent)]
    Model(#[from] chessmarro_model::Error),
    #[error(transparent)]
    Torch(#[from] chessmarro_torch_client::Error),
    #[error("{}: the ending must be .onnx, .pt (TorchScript), .pth (state dict) or .safetensors", .0.display())]
    UnknownFormat(PathBuf),

    #[error("{0}")]
    Conflict(&'static str),
    #[error("int8 and a choice of kernel are for the native back end")]
    NeedsNative,
    #[error("positions to calibrate on are only for int8")]
    CalibrationNeedsInt8,
    /// An outside engine that was being scored.
    #[error("{0}")]
    Engine(String),
    #[error("the network's outputs overflow in {0}; run it in fp32 or, if this is fp32, train it again")]
    Overflow(Precision),
    #[error("the licence must be one of {0}")]
    UnknownLicense(String),
    #[error("the weights come from {source_name}, whose licence is {license}; {advice}")]
    LicenseNotAllowed {
        source_name: String,
        license: String,
        advice: String,
    },
    /// `place` is among those that were being scored.
    #[error("{name}: {cause}")]
    Contestant {
        place: usize,
        name: String,
        cause: Box<Error>,
    },
    #[error(
        "the row of {0} is broken or has an illegal move; pass the dataset through `chessmarro prepare` again"
    )]
    EditedRow(String),
    #[error("calibration needs at least {0} positions; give whole games, or none")]
    FewPositions(usize),
    #[error("this back end cannot run {0}")]
    Unsupported(String),
    #[error("the export does not reproduce the model ({0}), so it was not saved")]
    BadExport(String),
    #[error("{0}")]
    NothingToScore(&'static str),
    #[error("nothing is held out of a built-in suite")]
    HeldOutOfBuiltIn,
}

impl From<Unsupported> for Error {
    fn from(Unsupported(operation): Unsupported) -> Self {
        Error::Unsupported(operation)
    }
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}
