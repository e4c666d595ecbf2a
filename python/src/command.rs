//! The `chessmarro` command, in a Python process.

use std::ffi::OsString;
use std::path::PathBuf;

use chessmarro::{Host, Joined};
use pyo3::prelude::*;

struct InPython {
    program: (PathBuf, Vec<OsString>),
    join: Py<PyAny>,
}

impl Host for InPython {
    fn program(&self) -> anyhow::Result<(PathBuf, Vec<OsString>)> {
        Ok(self.program.clone())
    }

    fn join(&self, local_ranks: Option<u8>, wants_gpus: Option<bool>) -> anyhow::Result<Option<Joined>> {
        Python::attach(|py| {
            let place = self.join.call1(py, (local_ranks, wants_gpus));
            let place =
                place.and_then(|place| place.extract::<Option<(String, usize, usize, Option<u8>)>>(py));
            let place = place.map_err(|error| anyhow::anyhow!("{}", error.value(py)))?;
            Ok(place.map(|(group, rank, ranks, gpu)| Joined {
                group,
                rank,
                ranks,
                gpu,
            }))
        })
    }
}

/// Each of a command's flags: its name, its help, what its value is called unless it is a switch, and whether it may
/// be repeated.
#[pyfunction]
pub fn flags(command: &str) -> Vec<(String, String, Option<String>, bool)> {
    let flags = chessmarro::flags_of(command).into_iter();
    flags
        .map(|flag| (flag.name, flag.help, flag.value_name, flag.is_repeated))
        .collect()
}

#[pyfunction]
pub fn main(
    py: Python<'_>,
    words: Vec<OsString>,
    program: (PathBuf, Vec<OsString>),
    join: Py<PyAny>,
    find_library: Py<PyAny>,
) -> u8 {
    chessmarro_torch_client::set_finder(Box::new(move || {
        Python::attach(|py| {
            let path = find_library.call0(py).and_then(|path| path.extract(py));
            path.map_err(|error| error.value(py).to_string())
        })
    }));
    py.detach(|| chessmarro::run(words, &InPython { program, join }))
}
