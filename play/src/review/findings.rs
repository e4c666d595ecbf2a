//! What a review knows so far, kept in a journal so that it can be resumed.

use std::sync::Arc;

use chessmarro_chess::WrittenGame;
use chessmarro_chess::game::Game;
use chessmarro_engine::review::{Assessment, ReviewedGame, RolloutCounts};
use chessmarro_engine::{Score, Signals};
use chessmarro_io::journal::Journal;
use chessmarro_io::{IfExists, Progress, make_folder};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::judge::Judge;
use super::options::ReviewOptions;
use super::rollouts::Rollouts;
use crate::error::{Error, Result};
use crate::journal;
use crate::workers;

/// A line of the journal: a game's number, and something for each of its positions.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    Judged(usize, Vec<(Score, String)>),
    PlayedOut(usize, Vec<RolloutCounts>),
}

/// What is known of each game so far. A list is empty until it is whole.
pub(super) struct Findings<'a> {
    games: &'a [Game],
    written: &'a [WrittenGame],
    pub assessments: Vec<Vec<Assessment>>,
    pub tallies: Vec<Vec<RolloutCounts>>,
    journal: Option<Journal>,
}

impl<'a> Findings<'a> {
    pub fn open(games: &'a [Game], written: &'a [WrittenGame], options: &ReviewOptions) -> Result<Self> {
        let assessments = vec![Vec::new(); games.len()];
        let tallies = vec![Vec::new(); games.len()];
        let mut findings = Findings {
            games,
            written,
            assessments,
            tallies,
            journal: None,
        };
        let Some((path, report)) = options.journal_path().zip(options.saved_beside.as_ref()) else {
            return Ok(findings);
        };
        let text = |(game, written): (&Game, &WrittenGame)| {
            format!("{:?} {} {:?}", game.unusual_start(), game.uci(), written.tags)
        };
        let all: String = games.iter().zip(written).map(text).collect();
        let settings = json!({
            "games": format!("{:x}", xxhash_rust::xxh3::xxh3_128(all.as_bytes())),
            "judge": options.judge.identity(),
            "rollouts": options.rollouts.as_ref().map(Rollouts::identity),
        });
        if let Some(folder) = path.parent() {
            make_folder(folder)?;
        }
        let mut resume = || {
            let journal = journal::open(&path, report, &settings, IfExists::Refuse)?;
            journal::replay(&journal, |record| findings.add(record)).map(|()| journal)
        };
        // It holds nothing that cannot be worked out again, so that of another review is simply replaced.
        findings.journal = Some(match resume() {
            Err(Error::OtherSettings { .. } | Error::Damaged { .. }) => {
                journal::open(&path, report, &settings, IfExists::Replace)?
            }
            resumed => resumed?,
        });
        Ok(findings)
    }

    pub fn add(&mut self, record: Record) -> Result<()> {
        let (number, positions) = match &record {
            Record::Judged(number, scores) => (*number, scores.len()),
            Record::PlayedOut(number, tallies) => (*number, tallies.len()),
        };
        let game = self
            .games
            .get(number)
            .filter(|game| game.moves().len() + 1 == positions);
        let game = game.ok_or(Error::ForeignRecord)?;
        if let Some(journal) = &mut self.journal {
            journal.add(&record)?;
        }
        match record {
            Record::PlayedOut(_, tallies) => self.tallies[number] = tallies,
            Record::Judged(_, scores) => self.assessments[number] = Assessment::read_all(game, scores)?,
        }
        Ok(())
    }

    /// The positions of all games share the workers, and so a network's batches.
    pub fn judge(
        &mut self,
        judge: &Judge,
        signals: &Arc<Signals>,
        mut progress: impl FnMut(Progress) -> Result<()>,
    ) -> Result<()> {
        let (games, written) = (self.games, self.written);
        let open = (0..games.len()).filter(|&number| self.assessments[number].is_empty());
        let places: Vec<_> = open
            .flat_map(|number| (0..=games[number].moves().len()).map(move |ply| (number, ply)))
            .collect();
        let mut found: Vec<Vec<_>> = games.iter().map(|_| Vec::new()).collect();
        let mut done = 0;
        workers::run(
            places.iter().copied(),
            judge.workers(),
            signals,
            |jobs, send| {
                let mut worker = judge.worker(1, signals);
                for (number, ply) in jobs {
                    let game = &games[number];
                    let is_claimed =
                        ply == game.moves().len() && ReviewedGame::is_draw_claimed(&written[number]);
                    send((number, ply, worker.assess(&game.until(ply), is_claimed)));
                }
            },
            |message| {
                if let Some((number, ply, assessment)) = message {
                    found[number].push((ply, assessment?.written()));
                    done += 1;
                    if found[number].len() > games[number].moves().len() {
                        found[number].sort_by_key(|&(ply, _)| ply);
                        self.add(Record::Judged(
                            number,
                            found[number].drain(..).map(|(_, finding)| finding).collect(),
                        ))?;
                    }
                }
                progress(Progress::new(done, done, places.len() as u64))
            },
        )
    }
}
