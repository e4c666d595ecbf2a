//! `chessmarro._native`.

mod batches;
mod command;
mod graph;
mod module_run;
mod network;
mod pool;
mod positions;

use pyo3::prelude::*;

pyo3::create_exception!(
    chessmarro,
    Error,
    pyo3::exceptions::PyException,
    "Bad input, or a job that failed."
);

fn failed(cause: impl std::fmt::Display) -> PyErr {
    Error::new_err(cause.to_string())
}

#[pyfunction]
fn sample_games() -> &'static [u8] {
    include_bytes!("../../sample/games.pgn.zst")
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::batches::{Data, Pass, inputs_of_nothing_known};
    #[pymodule_export]
    use super::command::{flags, main};
    #[pymodule_export]
    use super::module_run::{ModuleRun, is_dataset};
    #[pymodule_export]
    use super::network::Network;
    #[pymodule_export]
    use super::positions::{board_svg, encode, move_at, move_index};
    #[pymodule_export]
    use super::{Error, sample_games};

    #[pymodule_export]
    const ASSUMED_RATING: u16 = chessmarro_model::OnnxFile::ASSUMED_RATING;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
