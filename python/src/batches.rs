//! Passes over a dataset, in batches of arrays.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::{POLICY_SIZE, Planes};
use chessmarro_data::Dataset;
use chessmarro_data::loader::{Batch, HeldOut, Loader, Mix, Part, Split};
use chessmarro_network::features::{InputSet, InputSets};
use numpy::{IntoPyArray, PyArray1, PyArray4, PyArrayMethods};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::failed;
use crate::pool::use_own_pool;
use crate::positions::{array_of, cells_of};

/// What PyTorch's cross-entropy passes over.
const NO_MOVE: i64 = -100;
/// Of a soft target, where the dataset holds a teacher's answers. It is `train`'s default.
const TEACHER_SHARE: f32 = 0.75;

type Arrays<'py> = (
    Bound<'py, PyArray4<u8>>,
    Bound<'py, PyAny>,
    Bound<'py, PyArray1<f32>>,
    Bound<'py, PyDict>,
);
/// Each batch, and how many of its positions are still of this pass.
pub type Batches = Box<dyn Iterator<Item = chessmarro_data::Result<(Batch, usize)>> + Send>;

/// What a batch can hold beyond the planes.
#[derive(Clone, Copy)]
pub enum Input {
    Elo,
    Set(InputSet),
}

impl Input {
    pub fn all_named(names: &[String]) -> PyResult<Vec<Self>> {
        names.iter().map(|name| Input::named(name)).collect()
    }

    /// An array for each, by its name.
    pub fn arrays<'py>(
        py: Python<'py>,
        inputs: &[Input],
        observations: &[Observation],
    ) -> PyResult<Bound<'py, PyDict>> {
        let arrays = PyDict::new(py);
        for input in inputs {
            input.add_to(&arrays, observations)?;
        }
        Ok(arrays)
    }

    fn named(name: &str) -> PyResult<Self> {
        if name == "elo" {
            return Ok(Input::Elo);
        }
        let mut sets = InputSets::ALL.iter().chain([InputSet::Lc0]);
        let set = sets.find(|set| set.to_string() == name).map(Input::Set);
        set.ok_or_else(|| {
            failed(format!(
                "there is no input {name:?}; there are elo, {} and lc0",
                InputSets::ALL
            ))
        })
    }

    fn add_to(self, inputs: &Bound<'_, PyDict>, observations: &[Observation]) -> PyResult<()> {
        let py = inputs.py();
        let count = observations.len();
        match self {
            Input::Elo => {
                let ratings = observations
                    .iter()
                    .map(|observation| observation.rating.map_or(f32::NAN, f32::from));
                inputs.set_item("elo", PyArray1::from_iter(py, ratings).reshape([count, 1])?)
            }
            Input::Set(set) => {
                let planes: Vec<_> = observations
                    .iter()
                    .flat_map(|observation| set.encode(observation))
                    .collect();
                let cells = chessmarro_kernels::unpack_planes(planes.iter().map(std::array::from_ref));
                inputs.set_item(
                    set.to_string(),
                    cells.into_pyarray(py).reshape([count, set.planes(), 8, 8])?,
                )
            }
        }
    }
}

#[pyclass(frozen, module = "chessmarro._native")]
pub struct Data {
    split: Split,
    is_held_out: bool,
    #[pyo3(get)]
    positions: u64,
    is_soft: bool,
}

#[pymethods]
impl Data {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, side: &str, is_soft: bool) -> PyResult<Self> {
        use_own_pool(py)?;
        if !matches!(side, "train" | "validation" | "all") {
            return Err(failed(format!("split is train, validation or all, not {side:?}")));
        }
        let divide = || match Dataset::open(&path)? {
            dataset if side == "all" => Split::holding(&dataset, HeldOut::default(), Default::default()),
            dataset => Split::of(&dataset),
        };
        let split = py.detach(|| divide()?.checked()).map_err(failed)?;
        let is_held_out = side == "validation";
        let positions = if is_held_out {
            split.validation_positions()
        } else {
            split.training_positions()
        };
        Ok(Data {
            split,
            is_held_out,
            positions,
            is_soft,
        })
    }

    /// Worker `number` of `of` gets its own part of the pass.
    fn start(
        &self,
        py: Python<'_>,
        size: NonZeroUsize,
        seed: u64,
        epoch: u32,
        worker: (usize, usize),
        inputs: Vec<String>,
    ) -> PyResult<Pass> {
        let inputs = Input::all_named(&inputs)?;
        use_own_pool(py)?;
        let (number, of) = worker;
        let part = Part::new(number, of).ok_or_else(|| failed("there is no such worker"))?;
        let batches: Batches = if self.is_held_out {
            let rows = py
                .detach(|| self.split.validation_rows(self.positions.max(1) as usize))
                .map_err(failed)?;
            let starts = (0..rows.len()).step_by(size.get()).skip(number).step_by(of);
            Box::new(starts.map(move |start| {
                let part = &rows[start..rows.len().min(start + size.get())];
                Ok((Batch::of_rows(part)?, part.len()))
            }))
        } else {
            let mut mix = Mix::from(&self.split);
            let positions = self.positions as usize;
            let whole = size.get().saturating_mul(of).min(positions);
            mix.part = part;
            mix.teacher_share = self.is_soft.then_some(TEACHER_SHARE);
            mix.reads_context = !inputs.is_empty();
            let joint = NonZeroUsize::new(whole).expect("it was checked");
            let skip = u64::from(epoch) * self.positions;
            let loader = Loader::start(mix, joint, seed, skip, |batch| batch).map_err(failed)?;
            let left = (0..positions)
                .step_by(whole)
                .map(move |start| whole.min(positions - start));
            let counts = left
                .map(move |left| left.saturating_sub(number).div_ceil(of))
                .filter(|&count| count > 0);
            Box::new(counts.zip(loader).map(|(count, batch)| Ok((batch?, count))))
        };
        Ok(Pass::new(batches, inputs, self.is_soft))
    }
}

#[pyclass(frozen, module = "chessmarro._native")]
pub struct Pass {
    batches: Mutex<Batches>,
    inputs: Vec<Input>,
    /// Whether a position's target is a share for each move, and not the index of one.
    is_soft: bool,
}

impl Pass {
    pub fn new(batches: Batches, inputs: Vec<Input>, is_soft: bool) -> Self {
        Pass {
            batches: Mutex::new(batches),
            inputs,
            is_soft,
        }
    }
}

fn likeliest_moves(batch: &Batch, count: usize) -> Vec<i64> {
    let likeliest = |i| {
        batch
            .policy_target(i)
            .iter()
            .rev()
            .max_by(|a, b| a.1.total_cmp(&b.1))
    };
    (0..count)
        .map(|i| likeliest(i).map_or(NO_MOVE, |best| best.0.into()))
        .collect()
}

fn shares(batch: &Batch, count: usize) -> Vec<f32> {
    let mut cells = vec![0.0; count * POLICY_SIZE];
    for (i, row) in cells.chunks_mut(POLICY_SIZE).enumerate() {
        for &(index, share) in batch.policy_target(i) {
            row[usize::from(index)] += share;
        }
    }
    cells
}

#[pymethods]
impl Pass {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Arrays<'py>>> {
        // Unpacked last of all, so that its five kilobytes a position are still in the cache when they are used.
        let unpack = |(batch, count): (Batch, usize)| {
            let values: Vec<_> = batch.values[..count]
                .iter()
                .map(|value| value.unwrap_or(f32::NAN))
                .collect();
            let mut observations = if self.inputs.is_empty() {
                Vec::new()
            } else {
                batch.observations()
            };
            observations.truncate(count);
            (cells_of(&batch.planes[..count]), batch, values, observations)
        };
        let next = py.detach(|| self.batches.lock().next().map(|batch| batch.map(unpack)));
        let Some((cells, batch, values, observations)) = next.transpose().map_err(failed)? else {
            return Ok(None);
        };
        let count = values.len();
        let moves = if self.is_soft {
            shares(&batch, count)
                .into_pyarray(py)
                .reshape([count, POLICY_SIZE])?
                .into_any()
        } else {
            likeliest_moves(&batch, count).into_pyarray(py).into_any()
        };
        Ok(Some((
            array_of(py, cells)?,
            moves,
            values.into_pyarray(py),
            Input::arrays(py, &self.inputs, &observations)?,
        )))
    }
}

/// These inputs, for so many positions of which only the planes are known.
#[pyfunction]
pub fn inputs_of_nothing_known<'py>(
    py: Python<'py>,
    names: Vec<String>,
    count: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let observation = Observation::from(Planes::EMPTY);
    Input::arrays(py, &Input::all_named(&names)?, &vec![observation; count])
}
