//! Writes the `pre-mate` suite to standard output, from the games in a file.
//!
//! Each game gives at most one mate in 1, one in 2 and one in 3: the first of each that arose.
//! The three kinds take turns, so that the suite's first positions are as hard as the rest.

use std::collections::HashSet;

use chessmarro_chess::parse_fen;
use chessmarro_data::{Input, prepare};
use chessmarro_engine::mate;
use chessmarro_html::move_name;
use rayon::prelude::*;

const EACH: usize = 300;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let games = Input::parse(&std::env::args_os().nth(1).ok_or("give a file of games")?)?;
    let (rows, _) = prepare::read(&[games], &Default::default())?;
    let solved = rows.par_iter().filter_map(|row| {
        let position = parse_fen(row.fen.as_str()).ok()?;
        Some((row, mate::fastest(&position, 3)?, position))
    });
    let solved: Vec<_> = solved.collect();
    let mut lines = Vec::new();
    for moves in 1..=3 {
        let mut games = HashSet::new();
        let mut positions = HashSet::new();
        let chosen = solved.iter().filter(|(row, mate, _)| {
            mate.moves == moves && games.insert(row.game) && positions.insert(row.fen.position_key())
        });
        for (turn, (row, mate, position)) in chosen.take(EACH).enumerate() {
            let keys: Vec<_> = mate.keys.iter().map(|&key| move_name(position, key)).collect();
            let line = format!("{} bm {}; dm {moves};", row.fen.position_key(), keys.join(" "));
            lines.push((turn, moves, line));
        }
    }
    lines.sort();
    for (_, _, line) in lines {
        println!("{line}");
    }
    Ok(())
}
