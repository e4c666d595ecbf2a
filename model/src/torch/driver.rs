//! Asks NVIDIA's driver directly what is there. libtorch only says that CUDA is unavailable; the
//! driver says why.

use std::ffi::{CStr, c_char, c_int, c_uint};

use libloading::Library;

const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;
const NO_DEVICE: c_int = 100;

/// A GPU as the driver describes it.
#[derive(Clone, Debug)]
pub(super) struct Card {
    pub name: String,
    pub capability: (i32, i32),
}

#[derive(Clone, Debug)]
pub(super) struct Driver {
    /// The newest CUDA that it runs, such as 13000 for 13.0.
    pub cuda_version: i32,
    pub cards: Vec<Card>,
}

impl Driver {
    /// # Errors
    /// With the cause, when there is no driver or it does not start.
    pub fn query() -> Result<Driver, String> {
        let name = if cfg!(windows) {
            "nvcuda.dll"
        } else {
            "libcuda.so.1"
        };
        let missing = |_| {
            format!(
                "no NVIDIA driver is installed ({name} was not found); on Kaggle or Colab, turn the GPU on in the notebook's settings"
            )
        };
        // SAFETY: this is the library that libtorch itself loads.
        let library = unsafe { Library::new(name) }.map_err(missing)?;
        // libtorch goes on using the driver, so it is never unloaded.
        Driver::read(Box::leak(Box::new(library)))
            .map_err(|error| format!("the NVIDIA driver is incomplete: {error}"))?
    }

    fn read(library: &Library) -> Result<Result<Driver, String>, libloading::Error> {
        // SAFETY: the signatures are those of cuda.h, and each pointer is to a local of the size given.
        unsafe {
            let init = library.get::<unsafe extern "C" fn(c_uint) -> c_int>(b"cuInit")?;
            let version = library.get::<unsafe extern "C" fn(*mut c_int) -> c_int>(b"cuDriverGetVersion")?;
            let count = library.get::<unsafe extern "C" fn(*mut c_int) -> c_int>(b"cuDeviceGetCount")?;
            let device_at =
                library.get::<unsafe extern "C" fn(*mut c_int, c_int) -> c_int>(b"cuDeviceGet")?;
            let name = library
                .get::<unsafe extern "C" fn(*mut c_char, c_int, c_int) -> c_int>(b"cuDeviceGetName")?;
            let attribute = library
                .get::<unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int>(b"cuDeviceGetAttribute")?;

            let mut driver = Driver {
                cuda_version: 0,
                cards: Vec::new(),
            };
            let mut cards = 0;
            version(&raw mut driver.cuda_version);
            match init(0) {
                0 => _ = count(&raw mut cards),
                NO_DEVICE => {}
                code => {
                    return Ok(Err(format!(
                        "the NVIDIA driver does not start (CUDA error {code}); see what nvidia-smi says"
                    )));
                }
            }
            for number in 0..cards {
                let mut device = 0;
                let mut text = [0u8; 256];
                let mut capability = (0, 0);
                device_at(&raw mut device, number);
                name(text.as_mut_ptr().cast(), 255, device);
                attribute(&raw mut capability.0, COMPUTE_CAPABILITY_MAJOR, device);
                attribute(&raw mut capability.1, COMPUTE_CAPABILITY_MINOR, device);
                let name = CStr::from_bytes_until_nul(&text)
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned();
                driver.cards.push(Card { name, capability });
            }
            Ok(Ok(driver))
        }
    }
}
