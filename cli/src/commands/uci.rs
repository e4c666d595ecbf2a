//! `chessmarro uci`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use chessmarro_play::uci::{self, UciOptions};
use clap::Args;

use crate::console::Console;
use crate::models::Loading;
use crate::playing::Playing;
use crate::running::Running;

/// A GUI speaks at once. Anything else that starts the program with no arguments gets the help after this.
const GREETING_WAIT: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Uci {
    /// A model file, a run folder, a .pth or .onnx file, hf:user/repo, starter or classic
    #[arg(default_value = "starter")]
    model: PathBuf,
    /// Search at most this many nodes for a move, whatever the clock allows; 1 uses the network alone, with no search
    #[arg(long, value_name = "N")]
    nodes: Option<u64>,
    #[command(flatten)]
    playing: Playing,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
}

impl Uci {
    pub fn run(self, console: &Console) -> Result<()> {
        let mut options = UciOptions::default();
        let loader = self.running.loader(console)?;
        options.model = self.model;
        options.nodes = self.nodes;
        options.style = self.playing.style();
        options.evaluator.running = loader.options.clone();
        options.seed = self.playing.chance.seed;
        serve(None, &listen(), options, self.loading, console)
    }
}

/// For a GUI that cannot pass arguments. `None` if there is none on standard input.
pub fn answer_a_gui(console: &Console) -> Option<Result<()>> {
    let lines = (!io::stdin().is_terminal()).then(listen)?;
    let first = lines.recv_timeout(GREETING_WAIT).ok()?;
    Some(serve(
        Some(first),
        &lines,
        UciOptions::default(),
        Loading::default(),
        console,
    ))
}

fn listen() -> Receiver<String> {
    let (sender, lines) = mpsc::sync_channel(64);
    std::thread::spawn(move || uci::lines(io::stdin().lock()).try_for_each(|line| sender.send(line)));
    lines
}

fn serve(
    first: Option<String>,
    lines: &Receiver<String>,
    options: UciOptions,
    loading: Loading,
    console: &Console,
) -> Result<()> {
    let later = std::iter::from_fn(|| match lines.recv_timeout(Duration::from_millis(100)) {
        _ if console.flow().is_break() => Some("quit".to_owned()),
        Err(RecvTimeoutError::Disconnected) => None,
        line => Some(line.unwrap_or_default()),
    });
    let load = |path: &Path| {
        loading
            .load(path, console)
            .map_err(|error| crate::wording::message(&error))
    };
    Ok(uci::serve(
        first.into_iter().chain(later),
        options,
        &load,
        &|text| drop(console.stream(&format!("{text}\n"))),
    )?)
}
