//! The `chessmarro` program: arguments, progress bars and printing. The libraries do the work.

mod arguments;
mod commands;
mod console;
mod data;
mod games;
mod host;
mod interrupt;
mod kept_networks;
mod models;
mod overwrite;
mod playing;
mod running;
mod wording;

use std::ffi::OsString;
use std::num::NonZeroU16;

use arguments::Arguments;
pub use arguments::{Flag, flags_of};
use clap::{CommandFactory, FromArgMatches};
use console::Console;
pub use host::{Host, Joined, Standalone};

/// Threads free each other's blocks all the time in `prepare`, which glibc's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The allocator keeps freed memory for a second, in which several large uploads add up.
fn release_memory() {
    // SAFETY: it touches only memory that is free, and any thread may call it at any time.
    unsafe { libmimalloc_sys::mi_collect(true) }
}

/// Runs a command line, whose first word is the program's name, and returns the exit status. It takes over
/// the process's signals and thread pool, so call it once.
pub fn run(words: Vec<OsString>, host: &dyn Host) -> u8 {
    if words.len() == 1 {
        let console = Console::new(false);
        if let Some(result) = commands::answer_a_gui(&console) {
            return exit_code(result, &console);
        }
    }
    let parsed = commands::with_examples(Arguments::command()).try_get_matches_from(words);
    let (arguments, matches) =
        match parsed.and_then(|found| Ok((Arguments::from_arg_matches(&found)?, found))) {
            Ok(arguments) => arguments,
            Err(error) => {
                let _ = error.print();
                return error.exit_code() as u8;
            }
        };
    let console = Console::new(arguments.json);
    let result = set_threads(arguments.threads)
        .and_then(|()| overwrite::check(&matches))
        .and_then(|()| arguments.command.run(&console, host));
    exit_code(result, &console)
}

fn exit_code(result: anyhow::Result<()>, console: &Console) -> u8 {
    match result {
        Ok(()) => 0,
        Err(error) => {
            console.fail(&error);
            1
        }
    }
}

fn set_threads(threads: Option<NonZeroU16>) -> anyhow::Result<()> {
    const MAX_THREADS: u16 = 1_024;
    let Some(threads) = threads else {
        return Ok(());
    };
    anyhow::ensure!(
        threads.get() <= MAX_THREADS,
        "--threads must be at most {MAX_THREADS}"
    );
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.get().into())
        .build_global()?;
    chessmarro_torch_client::set_threads(threads.get().into());
    Ok(())
}
