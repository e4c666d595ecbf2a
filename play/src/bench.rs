//! Times the searches.

use std::time::{Duration, Instant};

use chessmarro_engine::{Limits, Style};
use serde::Serialize;

use crate::error::Result;
use crate::player::{EngineKind, Player};
use crate::tournament::Openings;

/// How fast one search at a time runs.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Speed {
    /// In each search.
    pub nodes: u64,
    /// Leaves that the rules or the cache answered included.
    pub nodes_per_second: f64,
    /// Only the positions that went through the network.
    pub evaluations_per_second: Option<f64>,
}

/// Searches the positions of a game for about `duration`, each with nothing remembered of the last.
pub fn search(kind: &EngineKind, nodes: Option<u64>, duration: Duration) -> Result<Speed> {
    let mut player = Player::new(kind, Style::default());
    let openings = Openings::built_in();
    let evaluated = || kind.network().map(|evaluator| evaluator.evaluated());
    let nodes = nodes.unwrap_or(player.usual_nodes());
    let before = evaluated();
    let clock = Instant::now();
    let mut game = openings.game(0, 0);
    let mut searched = 0;
    while searched == 0 || clock.elapsed() < duration {
        player.new_game();
        if let Some(evaluator) = kind.network() {
            evaluator.forget();
        }
        let analysis = player.choose(&game, &Limits::nodes(nodes), &mut |_| {})?;
        searched += analysis.new_nodes;
        game.play(analysis.best().expect("the game is not over"));
        if game.ending().is_some() {
            game = openings.game(searched as usize, 0);
        }
    }
    let seconds = clock.elapsed().as_secs_f64();
    let evaluations_per_second = evaluated()
        .zip(before)
        .map(|(after, before)| (after - before) as f64 / seconds);
    Ok(Speed {
        nodes,
        nodes_per_second: searched as f64 / seconds,
        evaluations_per_second,
    })
}
