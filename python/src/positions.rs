//! Positions as arrays and as pictures.

use chessmarro_chess::encoding::{self, PLANES, Planes};
use numpy::{IntoPyArray, PyArray4, PyArrayMethods};
use pyo3::prelude::*;
use shakmaty::Chess;
use shakmaty::uci::UciMove;

use crate::failed;

pub fn position_of(fen: &str) -> PyResult<Chess> {
    match fen {
        "startpos" => Ok(Chess::new()),
        _ => chessmarro_chess::parse_fen(&chessmarro_chess::clean_text(fen)).map_err(failed),
    }
}

/// As [`position_of`], with the place of a bad one among several.
pub fn positions_of(fens: &[String]) -> PyResult<Vec<Chess>> {
    let placed = |number: usize, error: PyErr| match fens.len() {
        1 => error,
        _ => Python::attach(|py| failed(format!("position {number}: {}", error.value(py)))),
    };
    fens.iter()
        .enumerate()
        .map(|(number, fen)| position_of(fen).map_err(|error| placed(number, error)))
        .collect()
}

/// A byte for each square of each plane.
pub fn cells_of(positions: &[Planes]) -> Vec<u8> {
    chessmarro_kernels::unpack_planes(positions.iter().map(|planes| &planes.0))
}

pub fn array_of(py: Python<'_>, cells: Vec<u8>) -> PyResult<Bound<'_, PyArray4<u8>>> {
    let count = cells.len() / (PLANES * 64);
    cells.into_pyarray(py).reshape([count, PLANES, 8, 8])
}

#[pyfunction]
pub fn encode(py: Python<'_>, fens: Vec<String>) -> PyResult<Bound<'_, PyArray4<u8>>> {
    array_of(
        py,
        cells_of(&positions_of(&fens)?.iter().map(Planes::of).collect::<Vec<_>>()),
    )
}

fn move_of(text: &str, position: &Chess) -> PyResult<UciMove> {
    chessmarro_chess::parse_move(text, position, None).map_err(failed)
}

#[pyfunction]
pub fn move_index(fen: &str, played: &str) -> PyResult<Option<u16>> {
    Ok(encoding::policy_index(move_of(played, &position_of(fen)?)?))
}

#[pyfunction]
pub fn move_at(fen: &str, index: i64) -> PyResult<String> {
    let position = position_of(fen)?;
    let played = index
        .try_into()
        .ok()
        .and_then(|index| encoding::move_at(&position, index));
    played
        .map(|uci| uci.to_string())
        .ok_or_else(|| failed(format!("{index} is the index of no legal move in {fen}")))
}

#[pyfunction]
pub fn board_svg(fen: &str, arrows: Vec<(String, f32)>) -> PyResult<String> {
    let position = position_of(fen)?;
    let arrows = arrows
        .iter()
        .map(|(played, share)| Ok((move_of(played, &position)?, *share)));
    Ok(chessmarro_html::board_svg(
        &position,
        &arrows.collect::<PyResult<Vec<_>>>()?,
    ))
}
