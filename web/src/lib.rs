//! The HTTP API and the classroom pages, in one server that needs no internet; and static sites.

mod access;
mod api;
mod app;
mod assets;
mod competition;
mod extract;
mod job;
mod limits;
mod models;
mod problem;
mod scenarios;
mod site;
mod training;

use std::net::{SocketAddr, TcpListener};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use app::App;
use axum::serve::ListenerExt;
use chessmarro_model::Model;
pub use site::{SiteOptions, site};

/// Why a server could not start, or a site could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Data(#[from] chessmarro_data::Error),
    #[error("cannot listen on {address}: {cause}; choose another with --port or --host")]
    Listen {
        address: SocketAddr,
        cause: std::io::Error,
    },
    #[error("{0}")]
    Start(String),
}

/// What to serve, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Where to listen. Port 0 takes any that is free.
    pub address: SocketAddr,
    /// The classroom. Without one there are only moves and games.
    pub folder: Option<PathBuf>,
    /// Models with the arguments that named them. The first is the usual one; by default that is `starter`.
    pub models: Vec<(PathBuf, Model)>,
    /// How to run networks.
    pub running: chessmarro_infer::Options,
    /// The `chessmarro` program, which fine-tunes in a process of its own.
    pub program: PathBuf,
    /// What goes between that and the command, as in `python -m chessmarro`.
    pub arguments: Vec<std::ffi::OsString>,
    /// The threads that it does so on; by default all.
    pub threads: Option<usize>,
}

impl Options {
    /// `starter`, with no classroom.
    pub fn new(address: SocketAddr, program: PathBuf) -> Self {
        Options {
            address,
            folder: None,
            models: Vec::new(),
            running: Default::default(),
            program,
            arguments: Vec::new(),
            threads: None,
        }
    }
}

/// A server that listens, but does not answer yet.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    app: Arc<App>,
}

impl Server {
    /// Takes the port, opens or makes the classroom, and loads the usual model.
    ///
    /// # Errors
    /// When any of those fails, or another server has the classroom.
    pub fn bind(options: Options) -> Result<Self, Error> {
        let refused = |cause| Error::Listen {
            address: options.address,
            cause,
        };
        let listener = TcpListener::bind(options.address)
            .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
            .map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        Ok(Server {
            listener,
            address,
            app: Arc::new(App::open(options)?),
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// How the usual model is run.
    pub fn setup(&self) -> &chessmarro_infer::Setup {
        self.app.usual.setup()
    }

    /// What training, deleting and competitions need.
    pub fn teacher_token(&self) -> &str {
        &self.app.keys.teacher_token
    }

    /// What students join with, over a network.
    pub fn class_code(&self) -> &str {
        &self.app.keys.class_code
    }

    /// Answers until `flow` breaks, and then stops its jobs.
    ///
    /// # Errors
    /// When the system refuses it threads or the socket.
    pub fn run(self, flow: &dyn Fn() -> ControlFlow<()>) -> Result<(), Error> {
        let failed = |cause| Error::Listen {
            address: self.address,
            cause,
        };
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .map_err(failed)?;
        let listener = runtime
            .block_on(async { tokio::net::TcpListener::from_std(self.listener) })
            .map_err(failed)?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        runtime.spawn(axum::serve(listener, api::router(self.app.clone())).into_future());
        while flow().is_continue() {
            std::thread::sleep(Duration::from_millis(100));
        }
        runtime.shutdown_timeout(Duration::from_secs(2));
        self.app.stop_jobs();
        Ok(())
    }
}
