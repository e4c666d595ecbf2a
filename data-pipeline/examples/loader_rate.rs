//! Times a dataset's way to shuffled, packed batches, and a plain shakmaty loop that only parses
//! FENs from memory and lists their moves, on the same threads. Prints both, in positions a second.

use std::error::Error;
use std::num::NonZeroUsize;
use std::time::Instant;

use chessmarro_chess::FenText;
use chessmarro_data::Dataset;
use chessmarro_data::loader::{Loader, Split};
use rayon::prelude::*;
use shakmaty::fen::Fen;
use shakmaty::{CastlingMode, Chess, Position};

/// The allocator that the program has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BATCH: NonZeroUsize = NonZeroUsize::new(1_024).unwrap();
const PLAIN_POSITIONS: usize = 4_000_000;
const LOADED_POSITIONS: usize = 16_000_000;

fn count_moves(fen: &FenText) -> Option<usize> {
    let position: Chess = Fen::from_ascii(fen.as_str().as_bytes())
        .ok()?
        .into_position(CastlingMode::Standard)
        .ok()?;
    Some(position.legal_moves().len())
}

fn main() -> Result<(), Box<dyn Error>> {
    let dataset = Dataset::open(std::env::args().nth(1).ok_or("give a dataset")?.as_ref())?;
    let fens: Vec<_> = dataset
        .rows()
        .flatten()
        .flatten()
        .map(|row| row.fen)
        .take(PLAIN_POSITIONS)
        .collect();
    let clock = Instant::now();
    let moves: usize = fens.par_iter().filter_map(count_moves).sum();
    let plain = fens.len() as f64 / clock.elapsed().as_secs_f64();
    assert!(moves > fens.len());

    let split = Split::of(&dataset)?;
    let clock = Instant::now();
    let batches = Loader::start(&split, BATCH, 0, 0, |batch| {
        std::hint::black_box(batch).planes.len()
    })?;
    let positions = batches.take(LOADED_POSITIONS / BATCH).sum::<Result<usize, _>>()?;
    println!("{} {plain}", positions as f64 / clock.elapsed().as_secs_f64());
    Ok(())
}
