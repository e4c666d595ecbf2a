//! Fits a re-ranker that ships: `fit_lookahead DATASET POSITIONS OUTPUT MODEL…`. The models share the positions,
//! which are of the games that training does not hold out.

use std::error::Error;
use std::path::Path;

use chessmarro_data::Dataset;
use chessmarro_data::loader::Split;
use chessmarro_engine::lookahead::Reranker;
use chessmarro_model::{Model, lookahead};
use chessmarro_network::Storage;
use chessmarro_train::reranking::examples;
use chessmarro_train::{Config, Job};

const PASSES: usize = 3;
const RATE: f32 = 0.004;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [dataset, positions, output, models @ ..] = &arguments[..] else {
        return Err("give DATASET POSITIONS OUTPUT MODEL…".into());
    };
    let dataset = Dataset::open(Path::new(dataset))?;
    let rows = Split::of(&dataset)?.training_rows(positions.parse()?)?;
    let cpu = chessmarro_torch_client::Device::open(chessmarro_torch_client::DeviceChoice::Cpu)?;
    let job = Job::new(
        dataset,
        Config::resolve("tiny".as_ref(), &[])?,
        cpu,
        output.into(),
    );
    let mut all = Vec::new();
    for (number, model) in models.iter().enumerate() {
        let share: Vec<_> = rows.iter().skip(number).step_by(models.len()).cloned().collect();
        all.extend(examples(&Model::load(Path::new(model))?, &job, &share, || true)?);
    }
    let reranker = Reranker::untrained().fitted(&all, PASSES, RATE);
    println!("it lowers their log-loss by {:.4}", reranker.gain(&all));
    Ok(std::fs::write(
        output,
        lookahead::array_of(&reranker).to_le_bytes(Storage::F16),
    )?)
}
