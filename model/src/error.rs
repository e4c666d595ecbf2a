//! Why a network could not be built, read or run.

use std::path::PathBuf;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a network could not be built, read or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Error> },
    #[error("{0}")]
    Io(std::io::Error),
    #[error(
        "not a Chessmarro model ({0}); give a run folder, its .safetensors file, an .onnx exported here, a .pth of the original project, hf:user/repo or starter"
    )]
    Foreign(&'static str),
    #[error("the file is damaged or cut short ({0}); copy it again")]
    Damaged(String),
    #[error("the file has format {0}, from a newer Chessmarro; upgrade to read it")]
    NewerVersion(u64),
    #[error("model.{key} is {value}, but must be from {least} to {most}")]
    OutOfRange {
        key: &'static str,
        value: usize,
        least: usize,
        most: usize,
    },
    #[error("{0}")]
    Setting(&'static str),
    #[error("this network takes no rating; train one with --set model.rating=1500")]
    NotRatingAware,
    #[error("it holds several networks ({0}); save the one that you want by itself")]
    SeveralNetworks(String),
    #[error("the weights do not fit the architecture: {0}")]
    Weights(String),
    #[error("cannot use {device}: {cause}")]
    Device {
        device: crate::DeviceChoice,
        cause: String,
    },
    #[error("libtorch: {0}")]
    Torch(String),
}

impl Error {
    /// Whether libtorch could not get the memory that it asked for, on any device.
    pub fn is_out_of_memory(&self) -> bool {
        const SIGNS: [&str; 4] = [
            "out of memory",
            "can't allocate memory",
            "ALLOC_FAILED",
            "bad_alloc",
        ];
        matches!(self, Error::Torch(message) if SIGNS.iter().any(|sign| message.contains(sign)))
    }

    /// Names the file that the error is about.
    pub fn in_file(self, path: impl Into<PathBuf>) -> Self {
        Error::InFile {
            path: path.into(),
            cause: Box::new(self),
        }
    }
}

#[cfg(feature = "torch")]
impl From<tch::TchError> for Error {
    fn from(error: tch::TchError) -> Self {
        let message = match error {
            tch::TchError::Torch(message) => message,
            other => other.to_string(),
        };
        // The rest is a C++ stack trace.
        Error::Torch(
            message
                .split("Exception raised from")
                .next()
                .unwrap_or_default()
                .trim()
                .to_owned(),
        )
    }
}
