//! Loads whole epochs of a dataset as the first of so many ranks would, for a benchmark to time.

use std::error::Error;
use std::num::NonZeroUsize;

use chessmarro_data::Dataset;
use chessmarro_data::loader::{Loader, Mix, Part, Split};

/// The allocator that the program has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BATCH: NonZeroUsize = NonZeroUsize::new(4_096).unwrap();

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, ranks, epochs] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a dataset, the ranks and the epochs".into());
    };
    let split = Split::of(&Dataset::open(path.as_ref())?)?;
    let steps = epochs.parse::<usize>()? * split.training_positions() as usize / BATCH;
    let mut mix = Mix::from(&split);
    mix.part = Part::new(0, ranks.parse()?).ok_or("there must be a rank")?;
    mix.shards = mix.usual_shards();
    mix.decodes_ahead = false;
    let batches = Loader::start(mix, BATCH, 0, 0, |batch| std::hint::black_box(batch).planes.len())?;
    println!("{}", batches.take(steps).sum::<Result<usize, _>>()?);
    Ok(())
}
