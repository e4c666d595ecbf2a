//! Finds NVIDIA's driver, which needs no libtorch.

use libloading::Library;

pub const LIBRARY: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so.1"
};

pub fn load() -> Result<&'static Library, libloading::Error> {
    // SAFETY: this is the library that libtorch itself loads.
    let library = unsafe { Library::new(LIBRARY) }?;
    // libtorch goes on using the driver, so it is never unloaded.
    Ok(Box::leak(Box::new(library)))
}
