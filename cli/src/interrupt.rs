//! How a job learns that it should stop.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use chessmarro_io::CancelToken;
use chessmarro_io::events::STOP_WITH_INPUT_VARIABLE;
use parking_lot::Mutex;
use signal_hook::consts::{SIGINT, SIGTERM};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long a job with nothing to save has to notice.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Interrupt {
    token: CancelToken,
    is_noticed: AtomicBool,
    /// Temporary folders, which nothing else would remove when the process is ended from here.
    scratch: Mutex<Vec<PathBuf>>,
}

impl Interrupt {
    /// The first Ctrl-C asks the job to tidy up; a second ends the program at once.
    pub fn listen() -> Arc<Self> {
        let interrupt = Arc::new(Interrupt::default());
        for signal in [SIGINT, SIGTERM] {
            let _ = signal_hook::flag::register_conditional_default(signal, interrupt.token.flag());
            let _ = signal_hook::flag::register(signal, interrupt.token.flag());
        }
        if std::env::var_os(STOP_WITH_INPUT_VARIABLE).is_some() {
            let token = interrupt.token.clone();
            std::thread::spawn(move || {
                let _ = io::copy(&mut io::stdin(), &mut io::sink());
                token.cancel();
            });
        }
        interrupt
    }

    pub fn flow(&self) -> ControlFlow<()> {
        let flow = self.token.flow();
        self.is_noticed.fetch_or(flow.is_break(), Ordering::Relaxed);
        flow
    }

    pub fn remove_at_exit(&self, folder: &Path) {
        self.scratch.lock().push(folder.to_owned());
    }

    /// Ends the process after Ctrl-C if the job is deep in some work that never asks whether to go on.
    pub fn exit_if_unnoticed(self: &Arc<Self>) {
        let interrupt = self.clone();
        std::thread::spawn(move || {
            while !interrupt.token.is_cancelled() {
                std::thread::sleep(POLL_INTERVAL);
            }
            std::thread::sleep(GRACE);
            if !interrupt.is_noticed.load(Ordering::Relaxed) {
                for folder in interrupt.scratch.lock().iter() {
                    let _ = std::fs::remove_dir_all(folder);
                }
                let _ = writeln!(io::stderr(), "error: {}", chessmarro_io::Error::Cancelled);
                // The job's threads are still running, so no library may tear itself down.
                signal_hook::low_level::exit(1);
            }
        });
    }
}
