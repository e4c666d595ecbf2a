//! How many operations a libtorch training step dispatches. On a GPU each costs the host some microseconds,
//! whatever its size, so their number decides how fast a small network trains.

#[path = "../tests/batches/mod.rs"]
mod batches;
mod usual;

use chessmarro_model::torch::{Device, LibtorchTrainer, bridge};
use chessmarro_model::{Architecture, Model, Tower};
use chessmarro_network::training::Trainer;

const BATCH: usize = 16;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut medium = Tower::new(3, 48);
    medium.stem_channels = 96;
    medium.board_channels = 192;
    let starter = Model::starter().architecture().clone();
    let settings = usual::settings(BATCH);
    for (name, architecture) in [("medium", Architecture::Tower(medium)), ("starter", starter)] {
        let model = Model::random(architecture, 0)?;
        let mut trainer = LibtorchTrainer::new(&model, None, settings.clone(), &Device::cpu(), None)?;
        let batch = trainer.stager()(batches::batch(&model, BATCH, 0))?;
        for step in 0..3 {
            trainer.step(&batch, 1e-3, step)?;
        }
        let (outcome, count) = bridge::count_operations(|| trainer.step(&batch, 1e-3, 3))?;
        outcome?;
        println!(
            "a step of {name} calls {} operations, and {} with those that they call; loss {:.4}",
            count.outermost,
            count.all,
            trainer.take_loss()?
        );
    }
    Ok(())
}
