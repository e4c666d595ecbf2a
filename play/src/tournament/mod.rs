//! Matches between networks, levels and outside engines, with ratings.

mod entrant;
mod entry;
mod files;
mod openings;
mod rating;
mod record;
mod referee;
mod sprt;
mod standings;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use chessmarro_data::atomic::IfExists;
pub use entrant::Entrant;
pub use entry::{Entry, Source, models_in, name_of};
pub use openings::Openings;
pub use rating::{Bout, Ratings};
pub use record::{Pairing, Reason, Record};
use referee::Referee;
use serde_json::{Value, json};
pub use sprt::{Hypothesis, Sprt, SprtResult};
pub use standings::{Duel, Standing, Standings};

use crate::clock::TimeControl;
use crate::crowd;
use crate::error::{Error, Result};
use crate::game::Game;
use crate::journal::Journal;
use crate::limits::Limits;

const MOST_PLAYERS: usize = 128;
const MOST_GAMES: usize = 1_000_000;

/// How a tournament is played.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rules {
    /// Between each two players who meet. A stopped or finished tournament may go on to more.
    pub games: usize,
    /// Whether only the first player meets the others.
    pub is_gauntlet: bool,
    /// Everyone's nodes for a move.
    pub nodes: Option<u64>,
    /// A real clock.
    pub clock: Option<TimeControl>,
    /// Every pairing goes through them in the same order.
    pub openings: Openings,
    /// Whether games that are decided, or dead, are ended early.
    pub adjudicates: bool,
    /// A game this long is a draw.
    pub most_plies: usize,
    /// Ends a match of two players as soon as this test does.
    pub sprt: Option<Sprt>,
    /// Decides the openings' order and the players' random choices.
    pub seed: u64,
    /// Games at a time; by default what suits the players and the machine.
    pub concurrency: Option<usize>,
    /// With no clock, an outside engine that takes longer over a move has hung.
    pub patience: Duration,
}

impl Rules {
    /// A round robin from the built-in openings.
    pub fn new(games: usize) -> Self {
        Rules {
            games,
            is_gauntlet: false,
            nodes: None,
            clock: None,
            openings: Openings::built_in(),
            adjudicates: true,
            most_plies: 400,
            sprt: None,
            seed: 0,
            concurrency: None,
            patience: Duration::from_secs(60),
        }
    }
}

/// What a running tournament tells its caller.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// These games were played by an earlier run. It comes first, even if there are none.
    Began(&'a [Record]),
    /// A game has reached a new position.
    Moved(Pairing, &'a Game),
    /// All the games so far; the last has just ended.
    Finished(&'a [Record]),
    /// Nothing has happened for a moment.
    Waiting,
}

enum News {
    Moved(Pairing, Box<Game>),
    Finished(Record),
}

/// Players and rules that go together.
pub struct Tournament {
    entrants: Vec<Entrant>,
    rules: Rules,
}

impl Tournament {
    /// # Errors
    /// When there are too few or too many players or games, or the rules do not fit them.
    pub fn new(mut entrants: Vec<Entrant>, rules: Rules) -> Result<Self> {
        let mut taken = HashSet::new();
        for entrant in &mut entrants {
            let name = entrant.name.replace(char::is_control, " ");
            let mut names = [name.clone()]
                .into_iter()
                .chain((2..).map(|number| format!("{name} ({number})")));
            entrant.name = names
                .find(|name| taken.insert(name.clone()))
                .expect("there are numbers enough");
        }
        let tournament = Tournament { entrants, rules };
        let players = tournament.entrants.len();
        let problem = if !(2..=MOST_PLAYERS).contains(&players) {
            format!("a tournament takes from 2 to {MOST_PLAYERS} players, and this one has {players}")
        } else if !(1..=MOST_GAMES).contains(&tournament.games()) {
            format!("a tournament takes from 1 to {MOST_GAMES} games in all; change --games")
        } else if tournament.rules.sprt.is_some() && players > 2 {
            "--sprt is for two players".to_owned()
        } else {
            return Ok(tournament);
        };
        Err(Error::Setting(problem))
    }

    /// The players' names, in the order of entry.
    pub fn names(&self) -> Vec<String> {
        self.entrants.iter().map(|entrant| entrant.name.clone()).collect()
    }

    /// The games of the whole tournament.
    pub fn games(&self) -> usize {
        self.meetings().count().saturating_mul(self.rules.games)
    }

    /// What the players may spend, in words.
    pub fn terms(&self) -> String {
        let Rules { nodes, clock, .. } = self.rules;
        let budgets: Vec<_> = self
            .entrants
            .iter()
            .map(|entrant| entrant.nodes_given(nodes, clock.is_some()))
            .collect();
        let named = self
            .entrants
            .iter()
            .zip(&budgets)
            .filter_map(|(entrant, nodes)| Some(format!("{} {}", entrant.name, (*nodes)?)));
        let nodes = match budgets.iter().all(|&own| own == budgets[0]) {
            true => budgets[0].map(|nodes| format!("{nodes} nodes a move")),
            false => Some(format!(
                "the most nodes for a move: {}",
                named.collect::<Vec<_>>().join(", ")
            )),
        };
        clock
            .map(|clock| format!("{clock} seconds a game"))
            .into_iter()
            .chain(nodes)
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// The standings after these games.
    pub fn standings(&self, records: &[Record]) -> Standings {
        Standings::of(&self.names(), records, self.rules.sprt.unwrap_or_default())
    }

    fn meetings(&self) -> impl Iterator<Item = [usize; 2]> + Clone + use<> {
        let players = self.entrants.len();
        let is_gauntlet = self.rules.is_gauntlet;
        (0..if is_gauntlet { 1 } else { players })
            .flat_map(move |first| (first + 1..players).map(move |second| [first, second]))
    }

    /// Pair by pair, so that the standings are fair whenever it is stopped.
    fn schedule(&self) -> Vec<Pairing> {
        let pairing = |round: usize, players: [usize; 2]| Pairing {
            round,
            white: players[round % 2],
            black: players[1 - round % 2],
        };
        let rounds: Vec<_> = (0..self.rules.games).collect();
        let pair = |rounds: &[usize], players| {
            rounds
                .iter()
                .map(|&round| pairing(round, players))
                .collect::<Vec<_>>()
        };
        rounds
            .chunks(2)
            .flat_map(|rounds| self.meetings().flat_map(move |players| pair(rounds, players)))
            .collect()
    }

    /// On a clock each game needs cores of its own. Otherwise many games fill the networks' batches.
    fn concurrency(&self) -> usize {
        let threads = rayon::current_num_threads();
        let crowd = self
            .entrants
            .iter()
            .filter_map(Entrant::evaluator)
            .map(crowd::size_for)
            .max();
        self.rules.concurrency.unwrap_or(match crowd {
            Some(_) if self.rules.clock.is_some() => threads.div_ceil(4),
            Some(crowd) if self.entrants.iter().any(Entrant::is_outside) => crowd.min(2 * threads),
            Some(crowd) => crowd,
            None => threads,
        })
    }

    fn settings(&self) -> Value {
        let rules = &self.rules;
        json!({
            "players": self.entrants.iter().map(Entrant::identity).collect::<Vec<_>>(),
            "gauntlet": rules.is_gauntlet,
            "nodes": rules.nodes,
            "clock": rules.clock.map(|clock| clock.to_string()),
            "openings": rules.openings.fingerprint(),
            "adjudication": rules.adjudicates,
            "max_plies": rules.most_plies,
            "seed": rules.seed,
        })
    }

    /// Plays the games that `folder` does not hold yet, and writes the results there. `Replace` starts again.
    ///
    /// # Errors
    /// When the folder holds another tournament, or when `watch` breaks. The results so far are written even then.
    pub fn play(
        &self,
        folder: &Path,
        if_exists: IfExists,
        watch: &mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Standings> {
        let (mut journal, mut records) = self.open(folder, if_exists)?;
        let played: HashSet<_> = records.iter().map(|record| record.pairing).collect();
        let is_decided = |records: &[Record]| {
            self.rules
                .sprt
                .is_some_and(|test| standings::sprt_of(records, test).accepted.is_some())
        };
        let mut schedule = self.schedule();
        schedule.retain(|pairing| !played.contains(pairing));
        let limits = Limits::default();
        let concurrency = self.concurrency();
        if watch(Event::Began(&records)).is_continue() && is_decided(&records) {
            schedule.clear();
        }
        let playing = crowd::run(
            schedule.into_iter(),
            concurrency,
            &limits.signals,
            |pairings, send| {
                let mut referee = Referee::new(self, &limits, concurrency > 1);
                for pairing in pairings {
                    let record = referee.play(pairing, &|game| {
                        send(News::Moved(pairing, Box::new(game.clone())))
                    });
                    record.into_iter().for_each(|record| send(News::Finished(record)));
                }
            },
            |news| {
                let flow = match news {
                    None => watch(Event::Waiting),
                    Some(News::Moved(pairing, game)) => watch(Event::Moved(pairing, &game)),
                    Some(News::Finished(record)) => {
                        journal.add(records.push_mut(record))?;
                        if is_decided(&records) {
                            limits.signals.stop();
                        }
                        watch(Event::Finished(&records))
                    }
                };
                flow.continue_value().ok_or(Error::Interrupted)
            },
        );
        records.sort_by_key(
            |Record {
                 pairing: Pairing { round, white, black },
                 ..
             }| { (round / 2, *white.min(black), *white.max(black), *round) },
        );
        let standings = self.standings(&records);
        playing
            .and(files::write(self, folder, &records, &standings))
            .map(|()| standings)
    }

    fn open(&self, folder: &Path, if_exists: IfExists) -> Result<(Journal, Vec<Record>)> {
        let path = folder.join(files::JOURNAL);
        if !path.exists() {
            files::RESULTS
                .iter()
                .try_for_each(|name| if_exists.check(&folder.join(name)))?;
        }
        std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
        let mut journal = Journal::open(&path, folder, &self.settings(), if_exists)?;
        let mut records = Vec::new();
        let mut seen = HashSet::new();
        journal.replay(|record: Record| {
            let Pairing { white, black, .. } = record.pairing;
            if white.max(black) >= self.entrants.len()
                || white == black
                || !(-1..=1).contains(&record.result)
                || !seen.insert(record.pairing)
            {
                return Err(Error::Setting(
                    "it is no game of this tournament, or is there twice".to_owned(),
                ));
            }
            record.game().map(|_| records.push(record))
        })?;
        Ok((journal, records))
    }
}
