//! Plays the games, keeps them in a journal, and writes their rows.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::game::Game;
use chessmarro_data::Row;
use chessmarro_data::output::{Format, Writer};
use chessmarro_engine::search::{TreeOptions, TreeSearch};
use chessmarro_engine::{Limits, Sampling};
use chessmarro_io::IfExists;
use chessmarro_io::journal::Journal;
use chessmarro_io::{Progress, hidden_beside};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};
use shakmaty::uci::UciMove;

use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::journal;
use crate::workers;

#[derive(Clone, Debug, Serialize)]
pub struct SelfplayOptions {
    /// How many. A stopped job may go on to another number.
    #[serde(skip)]
    pub games: u64,
    /// For each move; at least 2.
    pub nodes: u64,
    /// How a move is drawn from the visits, early in a game.
    pub sampling: Sampling,
    /// After so many plies the best move is played.
    pub sampled_plies: usize,
    /// The share of the root's priors that is noise.
    pub noise: f32,
    /// A game this long is a draw.
    pub most_plies: usize,
    /// Decides the random choices.
    pub seed: u64,
    /// Games at a time; by default as many as fill the network's batches.
    #[serde(skip)]
    pub concurrency: Option<usize>,
}

impl SelfplayOptions {
    /// So many games, with AlphaZero's noise and temperature.
    pub fn new(games: u64, nodes: u64) -> Self {
        SelfplayOptions {
            games,
            nodes,
            sampling: Sampling::BY_SHARE,
            sampled_plies: 30,
            noise: 0.25,
            most_plies: 400,
            seed: 0,
            concurrency: None,
        }
    }

    fn check(&self) -> Result<()> {
        if self.games == 0 || self.nodes < 2 || self.most_plies == 0 {
            return Err(Error::SelfplayTooSmall {
                games: self.games,
                plies: self.most_plies,
                nodes: self.nodes,
            });
        }
        if !(0.0..=1.0).contains(&self.noise) {
            return Err(Error::Noise { noise: self.noise });
        }
        Ok(())
    }
}

/// The counts of a finished job.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SelfplayReport {
    /// Rows written.
    pub positions: u64,
    /// The games that they come from.
    pub games: u64,
    /// Those of them that an earlier run played.
    pub resumed: u64,
    pub white_wins: u64,
    pub draws: u64,
    pub black_wins: u64,
}

#[derive(Serialize, Deserialize)]
struct Record {
    number: u64,
    moves: String,
    /// For each ply, the moves that were tried and their visits, the best first.
    visits: Vec<Vec<(String, u32)>>,
}

fn journal_of(output: &Path) -> std::path::PathBuf {
    hidden_beside(output, ".games")
}

/// What `starter` means to the unfinished games for `output`.
pub fn starter_of(output: &Path) -> Option<&'static chessmarro_model::Shipped> {
    journal::starter_of(&journal_of(output))
}

/// Plays the games and writes them to `output`. `progress` counts games.
///
/// # Errors
/// When the network fails, or when `progress` breaks. The games so far stay in a hidden file beside
/// `output`, and the same call goes on from them.
pub fn play(
    evaluator: &Evaluator,
    output: &Path,
    if_exists: IfExists,
    options: &SelfplayOptions,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<SelfplayReport> {
    options.check()?;
    let writer = Writer::create(output, Format::of(output)?, if_exists)?;
    let mut settings = serde_json::to_value(options).expect("plain data");
    settings["model"] = evaluator.fingerprint().into();
    let path = journal_of(output);
    // `Replace` is about the output, so it drops earlier games only if they are of another job.
    let mut journal = match journal::open(&path, output, &settings, IfExists::Refuse) {
        Err(Error::OtherSettings { .. } | Error::Damaged { .. }) if if_exists == IfExists::Replace => {
            journal::open(&path, output, &settings, if_exists)?
        }
        opened => opened?,
    };
    let mut earlier = HashSet::new();
    journal::replay(&journal, |record: Record| {
        if record.number < options.games {
            earlier.insert(record.number);
        }
        Ok(())
    })?;

    let limits = Limits::nodes(options.nodes);
    let resumed = earlier.len() as u64;
    let mut positions = 0;
    let mut done = 0;
    workers::run(
        (0..options.games).filter(|number| !earlier.contains(number)),
        options.concurrency.unwrap_or(evaluator.workers()),
        &limits.signals,
        |numbers, send| {
            for number in numbers {
                send(play_game(evaluator, number, &limits, options));
            }
        },
        |record| {
            if let Some(record) = record.transpose()? {
                journal.add(&record)?;
                positions += record.visits.len() as u64;
                done += 1;
            }
            Error::unless_continued(progress(Progress::new(positions, done, options.games - resumed)))
        },
    )?;
    let report = write(&journal, writer, options.games)?;
    journal.remove()?;
    Ok(SelfplayReport { resumed, ..report })
}

fn play_game(
    evaluator: &Evaluator,
    number: u64,
    limits: &Limits,
    options: &SelfplayOptions,
) -> Result<Record> {
    let mut rng = Pcg64Mcg::seed_from_u64(xxhash_rust::xxh3::xxh3_64_with_seed(
        &number.to_le_bytes(),
        options.seed,
    ));
    let mut search = TreeSearch::new(TreeOptions {
        has_value: !evaluator.borrows_value(),
        ..TreeOptions::default()
    });
    search.set_noise(options.noise, rng.random());
    let mut game = Game::default();
    game.players.is_best_play = true;
    let mut visits = Vec::new();
    while game.ending().is_none() && visits.len() < options.most_plies && !limits.signals.is_stopped() {
        let mut lines = search.think(evaluator, &game, limits, &mut |_| {})?.lines;
        // A proved mate outweighs the visits that were spent before it was found.
        let best = lines[0].moves[0];
        lines.retain(|line| line.moves[0] == best || line.visits > 0 && line.share > 0.0);
        let sampling = if visits.len() < options.sampled_plies {
            options.sampling
        } else {
            Sampling::default()
        };
        let place = sampling.pick(lines.iter().map(|line| line.share), &mut rng);
        game.play(lines[place].moves[0]);
        visits.push(
            lines
                .iter()
                .map(|line| (line.uci().to_string(), line.visits.max(1)))
                .collect(),
        );
    }
    Ok(Record {
        number,
        moves: game.uci(),
        visits,
    })
}

/// Writes the games in the order of their numbers, whatever order they ended in.
fn write(journal: &Journal, mut writer: Writer, games: u64) -> Result<SelfplayReport> {
    let mut report = SelfplayReport::default();
    let mut waiting = std::collections::HashMap::new();
    journal::replay(journal, |record: Record| {
        if record.number < games {
            waiting.insert(record.number, record);
        }
        while let Some(record) = waiting.remove(&report.games) {
            let game = Game::default().with_moves(record.moves.split(' '))?;
            let result = game.result().unwrap_or(0);
            let mut rows = Row::of_game(game.start(), game.moves(), record.number as i64, result);
            for (row, visits) in rows.iter_mut().zip(record.visits) {
                let shares = visits
                    .iter()
                    .filter_map(|(uci, visits)| Some((uci.parse::<UciMove>().ok()?, *visits as f32)));
                row.set_policy(shares.collect());
                row.context.is_best_play = true;
            }
            report.games += 1;
            report.positions += rows.len() as u64;
            match result {
                1.. => report.white_wins += 1,
                0 => report.draws += 1,
                _ => report.black_wins += 1,
            }
            writer.write(rows)?;
        }
        Ok(())
    })?;
    writer.finish()?;
    Ok(report)
}
