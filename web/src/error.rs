//! Why a server could not start, or a site could not be made. A refused request is a `Problem` instead.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] chessmarro_io::Error),
    #[error(transparent)]
    Data(#[from] chessmarro_data::Error),
    #[error(transparent)]
    Infer(#[from] chessmarro_infer::Error),
    #[error("cannot listen on {address}: {cause}; choose another port or address")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("{name} cannot be loaded: {cause}")]
    Model {
        name: String,
        cause: Box<chessmarro_play::Error>,
    },
    #[error(transparent)]
    Engine(Box<chessmarro_play::Error>),
    #[error("{}: {problem}; delete it to get new keys", path.display())]
    Keys { path: PathBuf, problem: KeysProblem },
    #[error("the system gives no random numbers to make keys from ({cause})")]
    NoRandomNumbers { cause: String },
    #[error(transparent)]
    Records(#[from] crate::problem::Problem),
    #[error("{} is from a newer version of Chessmarro; install that", .0.display())]
    NewerVersion(PathBuf),
    #[error("a site runs only networks that this toolkit can train, and this ONNX file was built elsewhere")]
    ForeignNetwork,
}

/// What is wrong with the file that holds a classroom's keys.
#[derive(Debug, thiserror::Error)]
pub enum KeysProblem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("the code needs {min_code} characters, and the token {min_token}")]
    TooShort { min_code: usize, min_token: usize },
}
