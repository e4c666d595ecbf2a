//! Makes the library that is linked to libtorch. The two share most of their bytes, so the wheel holds only what differs.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::PathBuf;

use pyo3::prelude::*;
use zstd::stream::read::Decoder;

/// As in python/backend/wheel_builder.py.
const WINDOW_LOG: u32 = 28;

/// `patch` is zstd, compressed with `original` as its prefix. Its checksum fails if either has changed.
#[pyfunction]
pub fn apply_patch(original: PathBuf, patch: PathBuf, output: PathBuf) -> io::Result<()> {
    let original = fs::read(original)?;
    let mut decoder = Decoder::with_ref_prefix(BufReader::new(File::open(patch)?), &original)?;
    decoder.window_log_max(WINDOW_LOG)?;
    io::copy(&mut decoder, &mut File::create(output)?).map(drop)
}
