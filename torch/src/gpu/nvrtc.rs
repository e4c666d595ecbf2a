//! NVIDIA's run-time compiler, which comes with PyTorch.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use libloading::Library;

use crate::bridge::{self, Failure, check};
use crate::error::{Error, Result};

type Program = *mut c_void;

unsafe extern "C" {
    safe fn chessmarro_cuda_library(path: &mut *const c_char) -> Failure;
}

static NVRTC: LazyLock<Result<Library, String>> = LazyLock::new(|| load().map_err(|cause| cause.to_string()));

/// Loads it as `import torch` does, since cuDNN and libtorch ask for it by name and would find an older one,
/// or none. A failure shows when something is compiled.
pub fn preload() {
    LazyLock::force(&NVRTC);
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Nvrtc(cause.to_string())
}

/// Where PyTorch's wheels for this CUDA keep it.
fn folders(major: i32) -> Result<[PathBuf; 2]> {
    let mut path = null();
    check(chessmarro_cuda_library(&mut path))?;
    // SAFETY: it is the name of a library that stays loaded.
    let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
    let nvidia = Path::new(&*path).with_file_name("../../nvidia");
    Ok([format!("cu{major}/lib"), "cuda_nvrtc/lib".to_owned()].map(|package| nvidia.join(package)))
}

fn load() -> Result<Library, Box<dyn std::error::Error>> {
    let version = bridge::cuda_runtime()?.ok_or("this libtorch has no CUDA")?;
    let (major, minor) = (version / 1000, version % 1000 / 10);
    let name = format!("libnvrtc.so.{major}");
    // With an empty folder, the system's search finds it.
    let folder = folders(major)?
        .into_iter()
        .find(|folder| folder.join(&name).exists());
    let folder = folder.unwrap_or_default();
    // SAFETY: these are the libraries that libtorch itself would load.
    unsafe {
        // NVRTC does not look beside itself for this one. It stays loaded.
        std::mem::forget(Library::new(
            folder.join(format!("libnvrtc-builtins.so.{major}.{minor}")),
        ));
        Ok(Library::new(folder.join(name))?)
    }
}

/// Machine code for the GPU that `options` name.
pub(super) fn compile(source: &str, options: &[String]) -> Result<Vec<u8>> {
    type Strings = *const *const c_char;
    type Create =
        unsafe extern "C" fn(*mut Program, *const c_char, *const c_char, c_int, Strings, Strings) -> c_int;
    type Compile = unsafe extern "C" fn(Program, c_int, Strings) -> c_int;
    type Size = unsafe extern "C" fn(Program, *mut usize) -> c_int;
    type Read = unsafe extern "C" fn(Program, *mut u8) -> c_int;
    type Destroy = unsafe extern "C" fn(*mut Program) -> c_int;

    let library = NVRTC.as_ref().map_err(failed)?;
    let source = CString::new(source).map_err(failed)?;
    let options: Result<Vec<_>, _> = options
        .iter()
        .map(|option| CString::new(option.as_str()))
        .collect();
    let options = options.map_err(failed)?;
    let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let mut program = null_mut();
    // SAFETY: the signatures are those of nvrtc.h, and the buffer has the size that NVRTC asks for.
    let mut run = || unsafe {
        let name = c"kernels.cu".as_ptr();
        library.get::<Create>(b"nvrtcCreateProgram")?(
            &raw mut program,
            source.as_ptr(),
            name,
            0,
            null(),
            null(),
        );
        let code = library.get::<Compile>(b"nvrtcCompileProgram")?(
            program,
            options.len() as c_int,
            options.as_ptr(),
        );
        let output = if code == 0 { "CUBIN" } else { "ProgramLog" };
        let mut size = 0;
        library.get::<Size>(format!("nvrtcGet{output}Size").as_bytes())?(program, &raw mut size);
        let mut bytes = vec![0; size];
        library.get::<Read>(format!("nvrtcGet{output}").as_bytes())?(program, bytes.as_mut_ptr());
        library.get::<Destroy>(b"nvrtcDestroyProgram")?(&raw mut program);
        Ok::<_, libloading::Error>((code, bytes))
    };
    match run().map_err(failed)? {
        (0, compiled) => Ok(compiled),
        (code, log) => {
            let log = String::from_utf8_lossy(&log);
            Err(failed(format!(
                "error {code}: {}",
                log.trim_end_matches(['\0', '\n'])
            )))
        }
    }
}
