//! onnxruntime-web's WebAssembly. At 15 MB it is fetched when a site is first made, not compiled in.

use std::path::Path;
use std::process::{Command, Stdio};

use chessmarro_hub::{File, fetch_pinned};
use chessmarro_io::OnProgress;

use crate::error::Error;

/// `worker.js` holds this version's script, which runs no other build.
const PACKAGE: &str = "onnxruntime-web@1.31.1";
const SUM: &str = "4b884c203b0fa48d057be3332c65513ff85aa3c5bddd6946acc0fab7ecda001d";
const FILE: &str = "dist/ort-wasm-simd-threaded.wasm";
const NAME: &str = "onnxruntime.wasm";

/// From `given`, or else from the cache, from npm where that is installed, or from jsDelivr.
pub fn runtime(given: Option<&Path>, progress: &mut OnProgress) -> Result<File, Error> {
    match given {
        Some(path) => read(path),
        None => download(progress),
    }
}

fn wanted() -> String {
    format!("{FILE} of the package {PACKAGE}, or the {NAME} of another site")
}

fn read(path: &Path) -> Result<File, Error> {
    let bytes = std::fs::read(path).map_err(|cause| Error::RuntimeUnreadable {
        path: path.to_owned(),
        cause,
        wanted: wanted(),
    })?;
    let file = File::new(NAME, bytes);
    if file.sha256 != SUM {
        return Err(Error::WrongRuntime {
            path: path.to_owned(),
            wanted: wanted(),
        });
    }
    Ok(file)
}

fn download(progress: &mut OnProgress) -> Result<File, Error> {
    let url = format!("https://cdn.jsdelivr.net/npm/{PACKAGE}/{FILE}");
    match fetch_pinned(&url, SUM, from_npm, progress) {
        Ok(bytes) => Ok(File::new(NAME, bytes)),
        Err(chessmarro_hub::Error::File(cancelled @ chessmarro_io::Error::Cancelled)) => {
            Err(cancelled.into())
        }
        Err(cause) => Err(Error::RuntimeUnavailable {
            cause: Box::new(cause),
            wanted: wanted(),
        }),
    }
}

/// npm knows the mirror and the proxy of a network that lets nothing else out.
fn from_npm() -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().ok()?;
    let mut npm = Command::new("npm");
    npm.args([
        "install",
        PACKAGE,
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--fetch-retries=0",
        "--prefix",
    ]);
    npm.arg(folder.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .ok()?;
    std::fs::read(folder.path().join("node_modules/onnxruntime-web").join(FILE)).ok()
}
