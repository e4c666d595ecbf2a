//! Finds the library, and loads it once.

use std::cell::Cell;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use libloading::Library;

use crate::abi::{Functions, HASH, Handle, Message, Reply, SYMBOL};
use crate::device::{Device, DeviceChoice};
use crate::driver;
use crate::error::{Error, Result};

/// The PyTorch release whose libtorch the library needs.
pub const TORCH_VERSION: &str = "2.11";

/// Names the library, for a program that does not have it beside itself.
const PATH_VARIABLE: &str = "CHESSMARRO_TORCH_LIBRARY";

/// Gives the library's path, or else why there is none and what to do.
type Finder = Box<dyn Fn() -> Result<PathBuf, String> + Send + Sync>;

static FINDER: OnceLock<Finder> = OnceLock::new();
static THREADS: OnceLock<usize> = OnceLock::new();
static FUNCTIONS: LazyLock<Result<&Functions, String>> = LazyLock::new(load);

/// For a program that keeps the library elsewhere, or must load libtorch before it. Call it before any use.
pub fn set_finder(finder: Finder) {
    FINDER.get_or_init(|| finder);
}

/// Sets how many threads libtorch computes with on the CPU. Call it before any use.
pub fn set_threads(threads: usize) {
    THREADS.get_or_init(|| threads);
}

/// Loads it to find out.
pub fn has_libtorch() -> bool {
    FUNCTIONS.is_ok()
}

pub(crate) fn functions() -> Result<&'static Functions> {
    FUNCTIONS.clone().map_err(Error::Missing)
}

fn find() -> Result<PathBuf, String> {
    if let Some(path) = std::env::var_os(PATH_VARIABLE) {
        return Ok(path.into());
    }
    let name = libloading::library_filename("chessmarro_torch");
    match std::env::current_exe().map(|program| program.with_file_name(&name)) {
        Ok(path) if path.exists() => Ok(path),
        _ if cfg!(target_os = "linux") => Err(format!(
            "{} is not beside this program; `make build` makes both, and the Linux wheel has it with [train]",
            name.display()
        )),
        _ => Err("only Linux has a build with it; use WSL 2, Colab or Kaggle".to_owned()),
    }
}

fn load() -> Result<&'static Functions, String> {
    const REMEDY: &str = "run `make build`, or install the package again";
    let path = FINDER.get().map_or_else(find, |finder| finder())?;
    // SAFETY: the library is ours, and its symbol is a `Functions`. It is never unloaded, since libtorch's threads
    // outlive any owner.
    let table = unsafe {
        Library::new(&path).and_then(|library| {
            let symbol = Box::leak(Box::new(library)).get::<*const Functions>(SYMBOL.to_bytes_with_nul())?;
            Ok(*symbol)
        })
    };
    let table = table.map_err(|cause| format!("{} does not load ({cause}); {REMEDY}", path.display()))?;
    // SAFETY: every version's table begins with its hash.
    if unsafe { table.cast::<u64>().read() } != HASH {
        return Err(format!(
            "{} is from another build than this program; {REMEDY}",
            path.display()
        ));
    }
    // SAFETY: with that hash, it has this layout.
    let functions = unsafe { &*table };
    if let Some(&threads) = THREADS.get() {
        (functions.set_threads)(threads);
    }
    Ok(functions)
}

impl Device {
    /// libtorch is loaded only if a GPU is asked for, or if the machine may have one.
    ///
    /// # Errors
    /// With the cause, when a GPU was asked for and cannot be used. Only `Auto` falls back.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        let is_auto = choice == DeviceChoice::Auto;
        let has_driver = is_auto && driver::load().is_ok();
        if choice == DeviceChoice::Cpu || is_auto && !has_driver && !cfg!(target_os = "macos") {
            return Ok(Device::cpu());
        }
        match FUNCTIONS
            .as_ref()
            .map_err(|advice| format!("it needs libtorch, and {advice}"))
        {
            Ok(functions) => Message::send(&choice, |choice| {
                Reply::receive(|reply| (functions.open_device)(choice, reply))
            }),
            Err(cause) if is_auto => Ok(Device {
                passed_over: has_driver.then_some(cause),
                ..Device::cpu()
            }),
            Err(cause) => Err(Error::Device {
                device: choice,
                cause,
            }),
        }
    }
}

/// Something that the library holds for us. It may move between threads, but two cannot use it at once.
pub struct Owned {
    pub(crate) functions: &'static Functions,
    pub(crate) handle: Handle,
    not_sync: PhantomData<Cell<()>>,
}

impl Owned {
    pub(crate) fn open(call: impl FnOnce(&Functions, Reply<Handle>)) -> Result<Self> {
        let functions = functions()?;
        let handle = Reply::receive(|reply| call(functions, reply))?;
        Ok(Owned {
            functions,
            handle,
            not_sync: PhantomData,
        })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: nothing else has the handle.
        unsafe { (self.functions.free)(self.handle) }
    }
}
