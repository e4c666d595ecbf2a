//! Why a network could not be built, read or run.

use std::path::PathBuf;

use chessmarro_network::features::InputSet;
use chessmarro_network::native::Unsupported;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a network could not be built, read or run.
#[derive(Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Error> },
    #[error("{0}")]
    Io(std::io::Error),
    #[error(
        "not a Chessmarro model ({0}); give a run folder, its .safetensors file, an .onnx, a .pth of the original project, Lc0's .pb.gz, hf:user/repo or starter"
    )]
    Foreign(&'static str),
    #[error("the file is damaged or cut short ({0}); copy it again")]
    Damaged(String),
    #[error(
        "the file is damaged, since it does not match its checksum; copy it again. If you edited it, delete the checksum from its metadata"
    )]
    Checksum,
    #[error("the file has format {0}, from a newer Chessmarro; upgrade to read it")]
    NewerVersion(u64),
    #[error("model.{key} is {value}, but must be from {least} to {most}")]
    OutOfRange {
        key: &'static str,
        value: usize,
        least: usize,
        most: usize,
    },
    #[error("model.attention_heads must divide model.channels, but {heads} does not divide {channels}")]
    HeadsDoNotDivide { heads: usize, channels: usize },
    #[error("only the original project's networks can be shown Black's positions mirrored or not")]
    MirrorNeedsOriginal,
    #[error("this network takes no rating; train one with the setting model.rating=1500")]
    NotRatingAware,
    #[error(
        "its rating was fixed when it was exported; export the network again, with another or with an input for it"
    )]
    RatingIsFixed,
    #[error("the input set {0} is for a rating-aware network; add the setting model.rating=1500")]
    InputNeedsRating(InputSet),
    #[error(
        "it was trained on another encoding of the input set {0}; use the version of Chessmarro that made it"
    )]
    OtherEncoding(InputSet),
    #[error("only Chessmarro's own towers can get new inputs or blocks")]
    OnlyTowersGrow,
    #[error("fine-tuning can add blocks but not remove them, and the parent has {0}")]
    CannotShrink(usize),
    #[error(
        "it is an Lc0 network with {0}, and only Lc0's residual networks with the classical input, such as Maia, can be run"
    )]
    OtherLc0(&'static str),
    #[error("an ONNX network must have {expected}, but {found}")]
    OnnxShape { expected: &'static str, found: String },
    #[error("the ONNX network keeps its weights in another file; export it with external_data=False")]
    OnnxExternalData,
    #[error("the ONNX network keeps its weights in {name:?} ({problem}); put that file beside it")]
    OnnxWeightsFile { name: String, problem: String },
    #[error("the ONNX network cannot be run: {0}")]
    OnnxFailed(String),
    /// What became of it in a process of its own.
    #[error("{0}")]
    OnnxIsolated(String),
    /// It holds what was asked for.
    #[error("an ONNX network that was built elsewhere can be run as it is, but not {0}")]
    OnnxIsClosed(&'static str),
    #[error("it holds several networks ({0}); save the one that you want by itself")]
    SeveralNetworks(String),
    #[error("the weights do not fit the architecture: {0}")]
    Weights(String),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
}

impl Error {
    /// Names the file that the error is about.
    pub fn in_file(self, path: impl Into<PathBuf>) -> Self {
        Error::InFile {
            path: path.into(),
            cause: Box::new(self),
        }
    }
}

/// Fails unless the size of this name is from `min` to `max`.
pub(crate) fn check_range(key: &'static str, value: usize, min: usize, max: usize) -> Result<()> {
    if (min..=max).contains(&value) {
        return Ok(());
    }
    Err(Error::OutOfRange {
        key,
        value,
        least: min,
        most: max,
    })
}
