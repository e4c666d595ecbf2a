//! Listens, and answers until it is told to stop.

use std::net::{SocketAddr, TcpListener};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use chessmarro_io::CancelToken;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::sync::Semaphore;

use crate::app::{App, Class};
use crate::error::Error;
use crate::invitation::Invitation;
use crate::options::ServerOptions;
use crate::students::start_examining;
use crate::{api, limits};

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
    pub fn bind(mut options: ServerOptions) -> Result<Self, Error> {
        let asked = options.address;
        let refused = |cause| Error::Listen {
            address: asked,
            cause,
        };
        let listener = TcpListener::bind(options.address).map_err(refused)?;
        listener.set_nonblocking(true).map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        options.address = address;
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

    /// The classroom's files that could not be read, and have been set aside.
    pub fn damaged_files(&self) -> Vec<String> {
        self.app.class().map(Class::damaged_files).unwrap_or_default()
    }

    /// What to tell students.
    pub fn invitation(&self) -> Invitation {
        Invitation::new(self.address, self.class_code())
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
        // Many systems start a program with room for only 256 or 1,024 open files.
        let _ = rlimit::increase_nofile_limit(2 * limits::MAX_CONNECTIONS as u64);
        runtime.spawn(accept(listener, api::router(self.app.clone())));
        let cancel = CancelToken::default();
        start_examining(&self.app, &cancel);
        while flow().is_continue() {
            std::thread::sleep(Duration::from_millis(100));
        }
        cancel.cancel();
        runtime.shutdown_timeout(Duration::from_secs(2));
        self.app.stop_jobs();
        Ok(())
    }
}

/// axum's own loop builds the router again for each connection, and never closes an idle one.
async fn accept(mut listener: tokio::net::TcpListener, router: Router) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(limits::MAX_IDLE_TIME)
        .max_buf_size(limits::MAX_HEADER_BYTES);
    let places = Arc::new(Semaphore::new(limits::MAX_CONNECTIONS));
    // With no place free, the next connection waits in the system's queue.
    while let Ok(place) = places.clone().acquire_owned().await {
        let (stream, _) = Listener::accept(&mut listener).await;
        let _ = stream.set_nodelay(true);
        let connection =
            http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        tokio::spawn(async move {
            let _place = place;
            let _ = connection.await;
        });
    }
}
