//! Makes the weights of `classic`'s evaluation: `fit_classic OUTPUT DATASET…`.
//!
//! The datasets are of games with an engine's scores. Those that training holds out are only measured on.

mod fit;

use std::error::Error;
use std::path::Path;

use chessmarro_chess::parse_fen;
use chessmarro_data::{Dataset, Row};
use chessmarro_engine::nnue;
use fit::Example;

/// A game with no scores has its result as each row's value.
fn has_scores(game: &[Row]) -> bool {
    game.iter()
        .any(|row| row.value.is_some_and(|value| value.fract() != 0.0))
}

/// Mates and captures are for the search to find.
fn example(row: &Row) -> Option<Example> {
    let position = parse_fen(row.fen.as_str()).ok()?;
    let value = row.value.filter(|value| value.abs() < 1.0)?;
    let played = row.played?.to_move(&position).ok()?;
    (!played.is_capture() && nnue::is_quiet(&position)).then(|| Example::new(&position, value))
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [output, datasets @ ..] = &arguments[..] else {
        return Err("give OUTPUT DATASET…".into());
    };
    let (mut training, mut held_out) = (Vec::new(), Vec::new());
    for path in datasets {
        for rows in Dataset::open(Path::new(path))?.rows() {
            for game in rows?
                .chunk_by(|a, b| a.game == b.game)
                .filter(|game| has_scores(game))
            {
                let side = if game[0].fold == 0 {
                    &mut held_out
                } else {
                    &mut training
                };
                side.extend(game.iter().filter_map(example));
            }
        }
    }
    println!("{} positions, and {} held out", training.len(), held_out.len());
    let weights = fit::fit(&mut training, |weights| {
        let errors = held_out
            .iter()
            .map(|example| f64::from(example.loss(weights, None)));
        println!(
            "held-out squared error {:.4}",
            errors.sum::<f64>() / held_out.len() as f64
        );
    });
    Ok(std::fs::write(output, fit::stored(&weights))?)
}
