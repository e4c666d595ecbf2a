//! Listens, and answers until it is told to stop.

use std::net::{SocketAddr, TcpListener};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;

use crate::api;
use crate::app::App;
use crate::error::Error;
use crate::options::ServerOptions;

/// A server that listens, but does not answer yet.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    app: Arc<App>,
}

impl Server {
    /// Takes the port, opens or makes the classroom, and loads the default model.
    ///
    /// # Errors
    /// When any of those fails, or another server has the classroom.
    pub fn bind(options: ServerOptions) -> Result<Self, Error> {
        let refused = |cause| Error::Listen {
            address: options.address,
            cause,
        };
        let listener = TcpListener::bind(options.address).map_err(refused)?;
        listener.set_nonblocking(true).map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        Ok(Server {
            listener,
            address,
            app: Arc::new(App::open(options)?),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// How the default model is run.
    pub fn setup(&self) -> &chessmarro_infer::Setup {
        self.app.models.default_evaluator().setup()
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
