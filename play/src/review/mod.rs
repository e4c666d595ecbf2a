//! Finds the decisions that cost a game.
//!
//! ```
//! use chessmarro_play::Brain;
//! use chessmarro_play::review::{Judge, Label, Options, review};
//!
//! let game = chessmarro_data::WrittenGame::all_in("1. f3 e5 2. g4 Qh4# 0-1").remove(0).unwrap();
//! let options = Options::new(Judge::brain("classic", Brain::Classic).with_nodes(2_000));
//! let report = review(vec![game], &options, &mut |_, _| std::ops::ControlFlow::Continue(()))?;
//! let blunder = &report.games[0].moves[2];
//! assert_eq!(blunder.label, Label::Blunder);
//! assert_eq!(blunder.remarks[0].sentence.text, "This allows 2... Qh4#, which is mate.");
//! # Ok::<(), chessmarro_play::Error>(())
//! ```

mod decision;
mod judge;
mod outlook;
mod report;
mod rollouts;
mod scenarios;
mod writing;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use chessmarro_data::atomic::{IfExists, hidden_beside};
use chessmarro_data::{Progress, WrittenGame};
pub use decision::{Decision, Label, Standing};
pub use judge::{Assessment, Judge};
pub use outlook::{Impact, Outlook, Tally};
pub use report::{Marks, PlayedOut, Report, Reviewed, Stop};
use rollouts::Source;
pub use rollouts::{Policy, Rollouts};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shakmaty::ByColor;

use crate::analysis::Score;
use crate::crowd;
use crate::error::{Error, Result};
use crate::game::{Game, uci_line};
use crate::journal::Journal;
use crate::limits::Signals;

/// The most games of one review.
pub const MOST_GAMES: usize = 2_000;

/// How to review.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Who grades the moves.
    pub judge: Judge,
    /// Whether, and how, to play the positions out.
    pub rollouts: Option<Rollouts>,
    /// The report's file. Finished games are kept in a hidden file beside it, and the same review goes on
    /// from there. [`Options::tidy`] removes it.
    pub saved_beside: Option<PathBuf>,
}

/// What a review is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// Its progress counts positions.
    Judging,
    /// Its progress counts plies, of a total that is an estimate.
    Rollouts,
}

/// A line of the journal: a game's number, and something for each of its positions.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record {
    Judged(usize, Vec<(Score, String)>),
    PlayedOut(usize, Vec<Tally>),
}

/// What is known of each game so far. A list is empty until it is whole.
struct Findings<'a> {
    games: &'a [Game],
    assessments: Vec<Vec<Assessment>>,
    tallies: Vec<Vec<Tally>>,
    journal: Option<Journal>,
}

impl Options {
    /// With no rollouts, and nothing saved.
    pub fn new(judge: Judge) -> Self {
        Options {
            judge,
            rollouts: None,
            saved_beside: None,
        }
    }

    fn journal_path(&self) -> Option<PathBuf> {
        self.saved_beside
            .as_ref()
            .map(|report| hidden_beside(report, ".review"))
    }

    /// Removes what was saved along the way, once the report is written.
    pub fn tidy(&self) -> Result<()> {
        self.journal_path()
            .iter()
            .try_for_each(|path| std::fs::remove_file(path).map_err(Error::at(path)))
    }
}

/// Reviews games.
///
/// # Errors
/// When the judge fails, or `progress` breaks.
pub fn review(
    written: Vec<WrittenGame>,
    options: &Options,
    progress: &mut dyn FnMut(Stage, Progress) -> ControlFlow<()>,
) -> Result<Report> {
    let games: Vec<_> = written
        .iter()
        .map(|game| Game::of(game.start.clone(), &game.moves))
        .collect();
    let mut findings = Findings::open(&games, &written, options)?;
    let signals = Arc::new(Signals::default());
    let mut tell = |stage, done| {
        progress(stage, done)
            .continue_value()
            .ok_or_else(|| match options.saved_beside {
                Some(_) => Error::Interrupted,
                None => chessmarro_data::Error::Cancelled.into(),
            })
    };
    findings.judge(&options.judge, &signals, |done| tell(Stage::Judging, done))?;

    let mut speed = None;
    if let Some(rollouts) = &options.rollouts {
        let source = |number: usize| {
            let ratings = ByColor::new_with(|side| written[number].rating(side));
            Source {
                number,
                game: &games[number],
                ratings,
            }
        };
        let sources: Vec<_> = (0..games.len())
            .filter(|&number| findings.tallies[number].is_empty())
            .map(source)
            .collect();
        let evaluated = || rollouts.evaluator().map(|evaluator| evaluator.evaluated());
        let clock = Instant::now();
        let before = evaluated();
        let finish = |number, tallies| findings.add(Record::PlayedOut(number, tallies));
        rollouts.play(&sources, &signals, finish, |done| tell(Stage::Rollouts, done))?;
        speed = evaluated()
            .zip(before)
            .map(|(after, before)| (after - before) as f64 / clock.elapsed().as_secs_f64());
    }
    let Findings {
        assessments, tallies, ..
    } = findings;
    let found = written
        .into_iter()
        .zip(games.iter().cloned())
        .zip(assessments.iter().zip(&tallies));
    let reviewed = found
        .map(|((written, game), (assessments, tallies))| Reviewed::of(written, game, assessments, tallies));
    Ok(Report::of(options, reviewed.collect(), speed))
}

impl<'a> Findings<'a> {
    fn open(games: &'a [Game], written: &[WrittenGame], options: &Options) -> Result<Self> {
        let assessments = vec![Vec::new(); games.len()];
        let tallies = vec![Vec::new(); games.len()];
        let mut findings = Findings {
            games,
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
        path.parent()
            .iter()
            .try_for_each(|folder| std::fs::create_dir_all(folder).map_err(Error::at(folder)))?;
        let mut resume = || {
            let mut journal = Journal::open(&path, report, &settings, IfExists::Refuse)?;
            journal.replay(|record| findings.add(record)).map(|()| journal)
        };
        // It holds nothing that cannot be worked out again, so that of another review is simply replaced.
        findings.journal = Some(match resume() {
            Err(Error::OtherSettings { .. } | Error::Damaged { .. }) => {
                Journal::open(&path, report, &settings, IfExists::Replace)?
            }
            resumed => resumed?,
        });
        Ok(findings)
    }

    fn add(&mut self, record: Record) -> Result<()> {
        let (number, positions) = match &record {
            Record::Judged(number, scores) => (*number, scores.len()),
            Record::PlayedOut(number, tallies) => (*number, tallies.len()),
        };
        let game = self
            .games
            .get(number)
            .filter(|game| game.moves().len() + 1 == positions);
        let game = game.ok_or(Error::Setting("it is of another game".to_owned()))?;
        self.journal
            .iter_mut()
            .try_for_each(|journal| journal.add(&record))?;
        match record {
            Record::PlayedOut(_, tallies) => self.tallies[number] = tallies,
            Record::Judged(_, scores) => {
                let read = |(ply, (score, line)): (usize, (Score, String))| {
                    let onward = game.until(ply).with_moves(line.split_whitespace())?;
                    Ok(Assessment {
                        score,
                        line: onward.moves()[ply..].to_vec(),
                    })
                };
                self.assessments[number] = scores.into_iter().enumerate().map(read).collect::<Result<_>>()?;
            }
        }
        Ok(())
    }

    /// The positions of all games share the workers, and so a network's batches.
    fn judge(
        &mut self,
        judge: &Judge,
        signals: &Arc<Signals>,
        mut progress: impl FnMut(Progress) -> Result<()>,
    ) -> Result<()> {
        let games = self.games;
        let open = (0..games.len()).filter(|&number| self.assessments[number].is_empty());
        let places: Vec<_> = open
            .flat_map(|number| (0..=games[number].moves().len()).map(move |ply| (number, ply)))
            .collect();
        let mut found: Vec<Vec<_>> = games.iter().map(|_| Vec::new()).collect();
        let mut done = 0;
        crowd::run(
            places.iter().copied(),
            judge.workers(),
            signals,
            |jobs, send| {
                let mut sitting = judge.sit(1, signals);
                for (number, ply) in jobs {
                    send((
                        number,
                        ply,
                        sitting.assess(&games[number].until(ply), ply == games[number].moves().len()),
                    ));
                }
            },
            |message| {
                if let Some((number, ply, assessment)) = message {
                    let Assessment { score, line } = assessment?;
                    found[number].push((ply, (score, uci_line(&line))));
                    done += 1;
                    if found[number].len() > games[number].moves().len() {
                        found[number].sort_by_key(|&(ply, _)| ply);
                        self.add(Record::Judged(
                            number,
                            found[number].drain(..).map(|(_, own)| own).collect(),
                        ))?;
                    }
                }
                progress(Progress::new(done, done, places.len() as u64))
            },
        )
    }
}
