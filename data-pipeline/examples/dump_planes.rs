//! Writes a dataset's positions for the benchmark's PyTorch peers, which are not timed on encoding.
//! Takes the dataset, `training` or `validation`, and a count. Each record on standard output is
//! 77 words of planes, the policy index as an `i32` and the value as an `f32`.

use std::error::Error;
use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;

use chessmarro_data::Dataset;
use chessmarro_data::loader::{Batch, Loader, Split};

const BATCH: NonZeroUsize = NonZeroUsize::new(1_000).unwrap();

fn main() -> Result<(), Box<dyn Error>> {
    let [path, side, count] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("give a dataset, a side of its split and a count".into());
    };
    let split = Split::of(&Dataset::open(path.as_ref())?)?;
    let count = count.parse()?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    let mut write = |batch: Batch| -> Result<(), Box<dyn Error>> {
        for (i, planes) in batch.planes.iter().enumerate() {
            let &(index, _) = batch.policy_target(i).first().ok_or("every row needs a move")?;
            out.write_all(planes.0.map(u64::to_le_bytes).as_flattened())?;
            out.write_all(&i32::from(index).to_le_bytes())?;
            out.write_all(&batch.values[i].unwrap_or(0.0).to_le_bytes())?;
        }
        Ok(())
    };
    if side == "validation" {
        return write(Batch::of_rows(&split.validation_rows(count)?)?);
    }
    Loader::start(&split, BATCH, 0, 0, |batch| batch)?
        .take(count / BATCH)
        .try_for_each(|batch| write(batch?))
}
