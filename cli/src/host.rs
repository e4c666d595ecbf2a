//! What the program runs in: a process of its own, or Python's.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

/// What only the surroundings know.
pub trait Host {
    /// The file and the first arguments that start this program again.
    fn program(&self) -> Result<(PathBuf, Vec<OsString>)>;

    /// Joins the other processes of a training job, if there are any. With `local_ranks` it first starts
    /// them on this machine, unless a launcher already has.
    fn join(&self, local_ranks: Option<u8>, wants_gpus: Option<bool>) -> Result<Option<Joined>>;
}

/// A process's place in a c10d process group.
#[derive(Clone, Debug)]
pub struct Joined {
    /// The name that the group is registered under.
    pub group: String,
    /// From 0.
    pub rank: usize,
    /// How many there are.
    pub ranks: usize,
    /// The GPU that is this rank's, if it is to use one.
    pub gpu: Option<u8>,
}

/// Whether a launcher such as `torchrun` started this process as one of several.
fn is_one_of_many() -> bool {
    std::env::var_os("RANK").is_some() && std::env::var("WORLD_SIZE").is_ok_and(|ranks| ranks.trim() != "1")
}

/// The program on its own.
pub struct Standalone;

impl Host for Standalone {
    fn program(&self) -> Result<(PathBuf, Vec<OsString>)> {
        Ok((std::env::current_exe()?, Vec::new()))
    }

    fn join(&self, local_ranks: Option<u8>, _: Option<bool>) -> Result<Option<Joined>> {
        anyhow::ensure!(
            local_ranks.is_none_or(|ranks| ranks == 1) && !is_one_of_many(),
            "training in several processes needs the Python package, since Python starts PyTorch's process group; \
             run `pip install \"chessmarro[train]\"`, and then this command with `python -m chessmarro`"
        );
        Ok(None)
    }
}
