//! The run of someone's own PyTorch module, for `chessmarro.torch.train`.

use std::collections::HashMap;
use std::path::PathBuf;

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::POLICY_SIZE;
use chessmarro_data::Dataset;
use chessmarro_network::{Array, Evaluate, Evaluation};
use chessmarro_torch_client::{Device, DeviceChoice};
use chessmarro_train::{Config, Error, Job, Start};
use numpy::{PyArray1, PyReadonlyArray1};
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::batches::{Input, Pass};
use crate::failed;
use crate::pool::use_own_pool;
use crate::positions::{array_of, cells_of};

/// The settings that say what the module's own loop does.
const SETTINGS: [&str; 3] = ["kind=adamw", "lookahead_share=0", "snapshots=0"];

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Asked {
    dataset: PathBuf,
    /// What that was prepared from.
    source: PathBuf,
    val: Option<PathBuf>,
    output: PathBuf,
    settings: Vec<String>,
    time: Option<String>,
    force: bool,
    resume: bool,
    module: String,
    inputs: Vec<String>,
}

impl Asked {
    fn job(&self) -> anyhow::Result<Job> {
        let time = self.time.as_deref().map(humantime::parse_duration).transpose()?;
        let mut settings = [&SETTINGS.map(String::from)[..], &self.settings].concat();
        settings.extend(time.map(|time| format!("seconds={}", time.as_secs_f64())));
        let mut config = Config::resolve("tiny".as_ref(), &settings)?;
        config.model = None;
        let cpu = Device::open(DeviceChoice::Cpu)?;
        let mut job = Job::new(Dataset::open(&self.dataset)?, config, cpu, self.output.clone());
        job.validation = self.val.as_deref().map(Dataset::open).transpose()?;
        job.data_names = vec![chessmarro_data::Input::public_name(self.source.as_os_str())];
        job.data_paths = vec![self.source.clone()];
        job.start = match (self.force, self.resume) {
            (false, false) => Start::New,
            (true, false) => Start::Replace,
            (false, true) => Start::Resume,
            (true, true) => {
                anyhow::bail!("give force=True to start again, or resume=True to go on, but not both")
            }
        };
        Ok(job)
    }
}

/// A Python function from the planes and the further inputs to all the logits and the values, each in one row.
struct Answerer<'a, 'py> {
    function: &'a Bound<'py, PyAny>,
    inputs: &'a [Input],
    /// What it raised, to be raised again as it is.
    failure: Mutex<Option<PyErr>>,
}

impl Answerer<'_, '_> {
    fn answer(&self, observations: &[Observation], out: &mut [Evaluation]) -> PyResult<()> {
        let py = self.function.py();
        let planes: Vec<_> = observations
            .iter()
            .map(|observation| observation.planes)
            .collect();
        let arguments = (
            array_of(py, cells_of(&planes))?,
            Input::arrays(py, self.inputs, observations)?,
        );
        let (logits, values): (PyReadonlyArray1<f32>, Vec<f32>) =
            self.function.call1(arguments)?.extract()?;
        let answers = logits.as_slice()?.chunks(POLICY_SIZE).zip(values);
        for ((evaluation, planes), (logits, value)) in out.iter_mut().zip(&planes).zip(answers) {
            evaluation.set(
                planes.legal_indices().map(|index| logits[usize::from(index)]),
                value,
            );
        }
        Ok(())
    }
}

impl Evaluate for Answerer<'_, '_> {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<(), Error> {
        self.answer(observations, out)
            .map_err(|error| Error::Backend(self.failure.lock().insert(error).to_string()))
    }
}

fn run_failed(error: Error) -> PyErr {
    match error {
        Error::FolderInUse(_) => failed(format!(
            "{error}; give force=True to replace it, or resume=True to go on"
        )),
        _ => failed(error),
    }
}

#[pyclass(unsendable, module = "chessmarro._native")]
pub struct ModuleRun {
    /// It is gone once it is closed, and its folder is then free.
    run: Option<chessmarro_train::ModuleRun>,
    inputs: Vec<Input>,
    /// The arrays of the checkpoint that it goes on from.
    #[pyo3(get)]
    resumed: HashMap<String, Py<PyArray1<f32>>>,
}

impl ModuleRun {
    fn open(&mut self) -> PyResult<&mut chessmarro_train::ModuleRun> {
        self.run.as_mut().ok_or_else(|| failed("the run is closed"))
    }
}

#[pymethods]
impl ModuleRun {
    #[new]
    fn new(py: Python<'_>, asked: Asked) -> PyResult<Self> {
        use_own_pool(py)?;
        let inputs = Input::all_named(&asked.inputs)?;
        let job = asked.job().map_err(failed)?;
        let (run, arrays) = chessmarro_train::ModuleRun::open(job, asked.module).map_err(run_failed)?;
        let resumed = arrays
            .into_iter()
            .map(|(name, array)| (name, PyArray1::from_slice(py, array.values()).unbind()));
        Ok(ModuleRun {
            run: Some(run),
            inputs,
            resumed: resumed.collect(),
        })
    }

    fn batches(&mut self) -> PyResult<Pass> {
        let inputs = self.inputs.clone();
        let loader = self.open()?.batches(!inputs.is_empty()).map_err(failed)?;
        let batches = loader.map(|batch| {
            let batch = batch?;
            let count = batch.planes.len();
            Ok((batch, count))
        });
        Ok(Pass::new(Box::new(batches), inputs, true))
    }

    /// The share that is spent and the next step's learning rate; `None` once it is over.
    fn next_step(&mut self) -> PyResult<Option<(f64, f64)>> {
        let run = self.open()?;
        Ok((!run.is_over()).then(|| (run.spent(), run.learning_rate())))
    }

    /// If it was scored: its record as JSON, and whether it is the network to keep.
    fn after_step(
        &mut self,
        loss: f64,
        answer: &Bound<'_, PyAny>,
        has_value: bool,
    ) -> PyResult<Option<(String, bool)>> {
        let inputs = self.inputs.clone();
        let network = Answerer {
            function: answer,
            inputs: &inputs,
            failure: Mutex::default(),
        };
        let scored = self.open()?.after_step(loss, &network, has_value);
        let scored =
            scored.map_err(|error| network.failure.lock().take().unwrap_or_else(|| failed(error)))?;
        Ok(scored.map(|(record, is_best)| (serde_json::json!(record).to_string(), is_best)))
    }

    fn checkpoint(&mut self, arrays: HashMap<String, PyReadonlyArray1<'_, f32>>) -> PyResult<()> {
        let copy = |(name, values): (String, PyReadonlyArray1<f32>)| {
            let values = values.as_array().to_vec();
            (name, Array::new([values.len()], values))
        };
        self.open()?
            .checkpoint(&arrays.into_iter().map(copy).collect())
            .map_err(failed)
    }

    /// Keeps this network, and returns the summary as JSON.
    fn finish(&mut self, onnx: &[u8]) -> PyResult<String> {
        let run = self.run.take().ok_or_else(|| failed("the run is closed"))?;
        Ok(serde_json::json!(run.close(onnx).map_err(failed)?).to_string())
    }

    fn close(&mut self) {
        self.run = None;
    }
}

#[pyfunction]
pub fn is_dataset(path: PathBuf) -> bool {
    Dataset::open(&path).is_ok()
}
