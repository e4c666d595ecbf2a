//! Asks NVIDIA's driver directly what is there. libtorch only says that CUDA is unavailable; the
//! driver says why.

use std::ffi::{CStr, c_char, c_int, c_uint};

use chessmarro_torch_client::driver::{self, LIBRARY};
use libloading::Library;

/// The compute capabilities of the T4's generation, and of the first cards of the RTX 50's.
pub const TURING: (i32, i32) = (7, 5);
pub const BLACKWELL: (i32, i32) = (10, 0);

const MULTIPROCESSOR_COUNT: c_int = 16;
const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;
const SUCCESS: c_int = 0;
const NO_DEVICE: c_int = 100;

#[derive(Debug, thiserror::Error)]
pub enum DriverProblem {
    #[error(
        "no NVIDIA driver is installed ({LIBRARY} was not found); on Kaggle or Colab, turn the GPU on in the notebook's settings"
    )]
    Missing,
    #[error("the NVIDIA driver is incomplete: {0}")]
    Incomplete(#[from] libloading::Error),
    #[error("the NVIDIA driver does not start (CUDA error {0}); see what nvidia-smi says")]
    DoesNotStart(c_int),
    #[error("the NVIDIA driver failed in {call} (CUDA error {code}); see what nvidia-smi says")]
    CallFailed { call: &'static str, code: c_int },
}

/// A GPU as the driver describes it.
#[derive(Clone, Debug)]
pub struct Card {
    pub name: String,
    pub capability: (i32, i32),
    pub processors: i32,
}

impl Card {
    /// Ampere brought it.
    pub fn has_bf16(&self) -> bool {
        self.capability.0 >= 8
    }
}

#[derive(Clone, Debug)]
pub struct Driver {
    /// The newest CUDA that it runs, such as 13000 for 13.0.
    pub cuda_version: i32,
    pub cards: Vec<Card>,
}

impl Driver {
    pub fn query() -> Result<Driver, DriverProblem> {
        let library = driver::load().map_err(|_| DriverProblem::Missing)?;
        let mut cuda_version = 0;
        let mut count = 0;
        // SAFETY: the signatures are those of cuda.h, and each pointer is to a local.
        unsafe {
            let init = library.get::<unsafe extern "C" fn(c_uint) -> c_int>(b"cuInit")?;
            let get_version =
                library.get::<unsafe extern "C" fn(*mut c_int) -> c_int>(b"cuDriverGetVersion")?;
            let get_count = library.get::<unsafe extern "C" fn(*mut c_int) -> c_int>(b"cuDeviceGetCount")?;
            check("cuDriverGetVersion", get_version(&raw mut cuda_version))?;
            match init(0) {
                SUCCESS => check("cuDeviceGetCount", get_count(&raw mut count))?,
                NO_DEVICE => {}
                code => return Err(DriverProblem::DoesNotStart(code)),
            }
        }
        let cards = (0..count)
            .map(|number| read_card(library, number))
            .collect::<Result<_, _>>()?;
        Ok(Driver { cuda_version, cards })
    }
}

fn read_card(library: &Library, number: c_int) -> Result<Card, DriverProblem> {
    let mut device = 0;
    let mut name = [0u8; 256];
    let mut capability = (0, 0);
    let mut processors = 0;
    // SAFETY: the signatures are those of cuda.h, and each pointer is to a local of the size given.
    unsafe {
        let get_device = library.get::<unsafe extern "C" fn(*mut c_int, c_int) -> c_int>(b"cuDeviceGet")?;
        let get_name =
            library.get::<unsafe extern "C" fn(*mut c_char, c_int, c_int) -> c_int>(b"cuDeviceGetName")?;
        let get_attribute = library
            .get::<unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int>(b"cuDeviceGetAttribute")?;
        check("cuDeviceGet", get_device(&raw mut device, number))?;
        check("cuDeviceGetName", get_name(name.as_mut_ptr().cast(), 255, device))?;
        for (value, attribute) in [
            (&mut capability.0, COMPUTE_CAPABILITY_MAJOR),
            (&mut capability.1, COMPUTE_CAPABILITY_MINOR),
            (&mut processors, MULTIPROCESSOR_COUNT),
        ] {
            check("cuDeviceGetAttribute", get_attribute(value, attribute, device))?;
        }
    }
    let name = CStr::from_bytes_until_nul(&name)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    Ok(Card {
        name,
        capability,
        processors,
    })
}

fn check(call: &'static str, code: c_int) -> Result<(), DriverProblem> {
    match code {
        SUCCESS => Ok(()),
        code => Err(DriverProblem::CallFailed { call, code }),
    }
}
