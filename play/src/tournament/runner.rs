//! Schedules a tournament's games, and plays those that its journal does not hold yet.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use chessmarro_chess::game::Game;
use chessmarro_chess::plural;
use chessmarro_engine::Limits;
use chessmarro_io::journal::Journal;
use chessmarro_io::{IfExists, make_folder, open_locked, replacement};
use serde_json::{Value, json};

use super::entrant::Entrant;
use super::files;
use super::record::{Pairing, Record};
use super::referee::Referee;
use super::rules::Rules;
use super::standings::{self, Standings};
use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::journal;
use crate::workers;

const MAX_PLAYERS: usize = 128;
const MAX_GAMES: usize = 1_000_000;

/// What a running tournament tells its caller.
#[derive(Clone, Copy)]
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

enum Message {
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
            entrant.allow_classic_value(rules.allows_classic_value);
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
        let games = tournament.games();
        if !(2..=MAX_PLAYERS).contains(&players) {
            return Err(Error::PlayerCount {
                players,
                max: MAX_PLAYERS,
            });
        }
        if !(1..=MAX_GAMES).contains(&games) {
            return Err(Error::GameCount {
                games,
                max: MAX_GAMES,
            });
        }
        if tournament.rules.sprt.is_some() && players > 2 {
            return Err(Error::SprtPlayers { players });
        }
        Ok(tournament)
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
        let nodes = match budgets.iter().all(|&budget| budget == budgets[0]) {
            true => budgets[0].map(|nodes| format!("{} a move", plural(nodes, "node"))),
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
        let mut standings = Standings::of(&self.names(), records, self.rules.sprt.unwrap_or_default());
        for entrant in self.searched_without_value() {
            let standing = standings
                .standings
                .iter_mut()
                .find(|standing| standing.name == entrant.name);
            standing.expect("everyone has a line").classic_value = self.rules.allows_classic_value;
        }
        standings
    }

    /// The players to whom [`Rules::allows_classic_value`] makes a difference.
    fn searched_without_value(&self) -> impl Iterator<Item = &Entrant> {
        self.entrants.iter().filter(|entrant| {
            entrant
                .evaluator()
                .is_some_and(|evaluator| !evaluator.has_value())
                && entrant.nodes_given(self.rules.nodes, self.rules.clock.is_some()) != Some(1)
        })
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
        let to_fill_batches = self
            .entrants
            .iter()
            .filter_map(Entrant::evaluator)
            .map(Evaluator::workers)
            .max();
        self.rules.concurrency.unwrap_or(match to_fill_batches {
            Some(_) if self.rules.clock.is_some() => threads.div_ceil(4),
            Some(to_fill_batches) if self.entrants.iter().any(Entrant::is_outside) => {
                to_fill_batches.min(2 * threads)
            }
            Some(to_fill_batches) => to_fill_batches,
            None => threads,
        })
    }

    fn settings(&self) -> Value {
        let rules = &self.rules;
        let mut settings = json!({
            "players": self.entrants.iter().map(Entrant::identity).collect::<Vec<_>>(),
            "gauntlet": rules.is_gauntlet,
            "nodes": rules.nodes,
            "clock": rules.clock.map(|clock| clock.to_string()),
            "openings": rules.openings.fingerprint(),
            "adjudication": rules.adjudicates,
            "max_plies": rules.most_plies,
            "seed": rules.seed,
        });
        if self.searched_without_value().next().is_some() {
            // The first release always gave that help and wrote no key, which reads as null.
            settings["classic_value"] = json!((!rules.allows_classic_value).then_some(false));
        }
        settings
    }

    /// Plays the games that `folder` does not hold yet, and writes the results there. `Replace` starts again,
    /// and leaves an earlier tournament's files as they are until it has finished.
    ///
    /// # Errors
    /// When the folder holds another tournament, or when `watch` breaks. The results so far are written even then.
    pub fn play(
        &self,
        folder: &Path,
        if_exists: IfExists,
        watch: &mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Standings> {
        let working =
            if if_exists == IfExists::Replace && Tournament::files_in(folder).any(|file| file.exists()) {
                folder.join(replacement::FOLDER)
            } else {
                replacement::working_folder(folder, files::JOURNAL)
            };
        if working == folder {
            return self.play_in(folder, if_exists, watch);
        }
        let old_journal = folder.join(files::JOURNAL);
        let lock = old_journal
            .exists()
            .then(|| open_locked(&old_journal, folder))
            .transpose()?;
        let standings = self.play_in(&working, if_exists, watch)?;
        drop(lock);
        replacement::move_up(folder, &files::names().collect::<Vec<_>>())?;
        Ok(standings)
    }

    /// What `starter` means to the tournament in `folder`, which has to go on as it began.
    pub fn starter_of(folder: &Path) -> Option<&'static chessmarro_model::Shipped> {
        let journal = replacement::working_folder(folder, files::JOURNAL).join(files::JOURNAL);
        journal::starter_of(&journal)
    }

    /// Whether the tournament in `folder` began with [`Rules::allows_classic_value`], or with no player to whom
    /// that matters. It has to go on as it began.
    pub fn began_with_classic_value(folder: &Path) -> bool {
        let journal = replacement::working_folder(folder, files::JOURNAL).join(files::JOURNAL);
        Journal::settings_in(&journal).is_some_and(|settings| settings["classic_value"].is_null())
    }

    /// The files that it writes in a folder.
    pub fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
        files::names().map(|name| folder.join(name))
    }

    fn play_in(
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
        let playing = workers::run(
            schedule.into_iter(),
            concurrency,
            &limits.signals,
            |pairings, send| {
                let mut referee = Referee::new(&self.entrants, &self.rules, &limits, concurrency > 1);
                for pairing in pairings {
                    let record = referee.play(pairing, &|game| {
                        send(Message::Moved(pairing, Box::new(game.clone())))
                    });
                    if let Some(record) = record {
                        send(Message::Finished(record));
                    }
                }
            },
            |message| {
                let flow = match message {
                    None => watch(Event::Waiting),
                    Some(Message::Moved(pairing, game)) => watch(Event::Moved(pairing, &game)),
                    Some(Message::Finished(record)) => {
                        journal.add(records.push_mut(record))?;
                        if is_decided(&records) {
                            limits.signals.stop();
                        }
                        watch(Event::Finished(&records))
                    }
                };
                Error::unless_continued(flow)
            },
        );
        records.sort_by_key(|record| {
            let Pairing { round, white, black } = record.pairing;
            (round / 2, white.min(black), white.max(black), round)
        });
        let standings = self.standings(&records);
        let written = files::write(
            folder,
            &self.names(),
            &self.terms(),
            self.rules.clock,
            &records,
            &standings,
        );
        playing.and(written).map(|()| standings)
    }

    fn open(&self, folder: &Path, if_exists: IfExists) -> Result<(Journal, Vec<Record>)> {
        let path = folder.join(files::JOURNAL);
        if !path.exists() {
            for name in files::RESULTS {
                if_exists.check(&folder.join(name))?;
            }
        }
        make_folder(folder)?;
        let journal = journal::open(&path, folder, &self.settings(), if_exists)?;
        let mut records = Vec::new();
        let mut seen = HashSet::new();
        journal::replay(&journal, |record: Record| {
            let Pairing { white, black, .. } = record.pairing;
            let has_our_players = white != black && white.max(black) < self.entrants.len();
            let has_result = (-1..=1).contains(&record.result);
            let is_new = seen.insert(record.pairing);
            if !(has_our_players && has_result && is_new) {
                return Err(Error::ForeignRecord);
            }
            record.game()?;
            records.push(record);
            Ok(())
        })?;
        Ok((journal, records))
    }
}
