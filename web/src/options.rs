//! The settings of a server.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;

use chessmarro_model::Model;

/// What to serve, and where.
#[derive(Clone, Debug)]
pub struct ServerOptions {
    /// Where to listen. Port 0 takes any that is free.
    pub address: SocketAddr,
    /// The classroom. Without one there are only moves and games.
    pub folder: Option<PathBuf>,
    /// Models with the arguments that named them. The first answers where a request names none; with
    /// none, that is `starter`.
    pub models: Vec<(PathBuf, Model)>,
    /// A UCI engine to judge games, where a request names no model.
    pub engine: Option<PathBuf>,
    /// How to run networks.
    pub running: chessmarro_infer::RunOptions,
    /// The `chessmarro` program, which fine-tunes in a process of its own.
    pub program: PathBuf,
    /// What goes between that and the command, as in `python -m chessmarro`.
    pub arguments: Vec<OsString>,
    /// The threads that it does so on; by default all.
    pub threads: Option<usize>,
    /// Hands freed memory back to the system, if the allocator would keep it. It is called after each upload.
    pub release_memory: fn(),
    /// Whether it runs in a Hugging Face Space, whose page may then show it in a frame.
    pub is_space: bool,
}

impl ServerOptions {
    /// `starter`, with no classroom.
    pub fn new(address: SocketAddr, program: PathBuf) -> Self {
        ServerOptions {
            address,
            folder: None,
            models: Vec::new(),
            engine: None,
            running: Default::default(),
            program,
            arguments: Vec::new(),
            threads: None,
            release_memory: || {},
            is_space: false,
        }
    }
}
