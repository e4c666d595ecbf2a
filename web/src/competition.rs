//! Runs a tournament between the class's models, and keeps what the class sees of it.

use std::path::Path;
use std::time::{Duration, Instant};

use chessmarro_chess::{FenText, Sentence, sentence};
use chessmarro_io::IfExists;
use chessmarro_play::tournament::{Event, Pairing, Reason, Record, Standing, Tournament};
use chessmarro_play::{Error, Game};
use serde::{Deserialize, Serialize};
use shakmaty::uci::UciMove;
use utoipa::ToSchema;

use crate::damaged::paths_in;
use crate::job::Reporter;

/// Fitting the ratings of many players takes longer than a fast game.
const MIN_REFIT_INTERVAL: Duration = Duration::from_millis(500);

/// A competition.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Competition {
    /// Its folder's. It is 0 for one that the second release began, which did not record that.
    #[serde(default)]
    pub number: u64,
    pub players: Vec<String>,
    /// The games that it will have in the end.
    pub total: usize,
    /// Everyone's nodes for a move, if they were given.
    pub nodes: Option<u64>,
    /// The best first.
    pub standings: Vec<Place>,
    /// The games being played.
    #[serde(skip_deserializing)]
    pub live: Vec<Board>,
    /// In the order that they ended.
    pub games: Vec<Finished>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Place {
    name: String,
    points: f64,
    games: u64,
    /// Above the players' mean.
    elo: f64,
    /// Half its 95% interval.
    elo_error: f64,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Board {
    /// Its round and its players' places in `players`, White first.
    pairing: [usize; 3],
    fen: String,
    last: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Finished {
    /// Its round and its players' places in `players`, White first.
    pub pairing: [usize; 3],
    /// White's: 1, 0 or -1.
    pub result: i8,
    #[schema(value_type = String)]
    pub reason: Reason,
    /// In UCI. The list of games leaves them out.
    pub moves: Vec<String>,
}

fn numbers(pairing: Pairing) -> [usize; 3] {
    [pairing.round, pairing.white, pairing.black]
}

impl From<Standing> for Place {
    fn from(standing: Standing) -> Self {
        Place {
            name: standing.name,
            points: standing.points,
            games: standing.games,
            elo: standing.elo,
            elo_error: standing.elo_error,
        }
    }
}

fn fit_standings(tournament: &Tournament, records: &[Record]) -> Vec<Place> {
    let standings = tournament.standings(records).standings;
    standings.into_iter().map(Place::from).collect()
}

impl Competition {
    pub fn of(tournament: &Tournament, nodes: Option<u64>, number: u64) -> Self {
        Competition {
            number,
            players: tournament.names(),
            total: tournament.games(),
            nodes,
            standings: fit_standings(tournament, &[]),
            live: Vec::new(),
            games: Vec::new(),
        }
    }

    /// A copy that is small enough for every page to ask for again and again.
    pub fn without_moves(&self) -> Self {
        let games = self.games.iter().map(|game| Finished {
            moves: Vec::new(),
            ..*game
        });
        Competition {
            number: self.number,
            players: self.players.clone(),
            total: self.total,
            nodes: self.nodes,
            standings: self.standings.clone(),
            live: self.live.clone(),
            games: games.collect(),
        }
    }

    fn show_position(&mut self, pairing: Pairing, game: &Game) {
        let last = game.moves().last();
        let board = Board {
            pairing: numbers(pairing),
            fen: FenText::of(game.position()).to_string(),
            last: last.map(|&played| UciMove::from_standard(played).to_string()),
        };
        match self.live.iter_mut().find(|live| live.pairing == board.pairing) {
            Some(live) => *live = board,
            None => self.live.push(board),
        }
    }

    fn add_games(&mut self, records: &[Record]) {
        for record in records {
            let pairing = numbers(record.pairing);
            self.live.retain(|board| board.pairing != pairing);
            self.games.push(Finished {
                pairing,
                result: record.result,
                reason: record.reason,
                moves: record.moves.split_whitespace().map(str::to_owned).collect(),
            });
        }
    }
}

/// Turns a tournament's events into what the class sees.
struct Watcher<'a> {
    tournament: &'a Tournament,
    reporter: &'a Reporter<Competition>,
    records: Vec<Record>,
    /// How many of the records the standings are from.
    fitted_games: usize,
    fitted_at: Option<Instant>,
}

impl Watcher<'_> {
    fn follow(&mut self, event: Event) {
        match event {
            Event::Moved(pairing, game) => {
                self.reporter
                    .update(|competition| competition.show_position(pairing, game));
            }
            Event::Began(all) | Event::Finished(all) => {
                let new = &all[self.records.len()..];
                self.reporter.update(|competition| {
                    // Those shown since a stop come again from the folder.
                    competition.games.truncate(self.records.len());
                    competition.add_games(new);
                });
                self.records.extend_from_slice(new);
            }
            _ => {}
        }
        if self
            .fitted_at
            .is_none_or(|time| time.elapsed() > MIN_REFIT_INTERVAL)
        {
            self.refit();
        }
    }

    /// Does nothing unless a game has ended since the last fit.
    fn refit(&mut self) {
        if self.fitted_games == self.records.len() {
            return;
        }
        let standings = fit_standings(self.tournament, &self.records);
        self.reporter
            .update(|competition| competition.standings = standings);
        self.reporter.save();
        self.fitted_games = self.records.len();
        self.fitted_at = Some(Instant::now());
    }
}

/// The highest number among the competitions' folders.
pub fn last_number(folders: &Path) -> u64 {
    let numbers = paths_in(folders).filter_map(|path| path.file_name()?.to_str()?.parse().ok());
    numbers.max().unwrap_or(0)
}

/// Plays the games that the folder of this number lacks. If that holds another tournament, it plays nothing.
pub fn run(
    tournament: &Tournament,
    folders: &Path,
    number: u64,
    reporter: &Reporter<Competition>,
) -> Result<(), Sentence> {
    let mut watcher = Watcher {
        tournament,
        reporter,
        records: Vec::new(),
        fitted_games: 0,
        fitted_at: None,
    };
    let mut on_event = |event: Event| {
        watcher.follow(event);
        reporter.cancel.flow()
    };
    let numbers = if number == 0 {
        1..=last_number(folders)
    } else {
        number..=number
    };
    let played = numbers
        .rev()
        .map(|number| tournament.play(&folders.join(number.to_string()), IfExists::Refuse, &mut on_event))
        .find(|played| !matches!(played, Err(Error::OtherSettings { .. })));
    watcher.refit();
    reporter.update(|competition| competition.live.clear());
    let played = played.ok_or_else(|| {
        sentence!(
            "other_players",
            "a player's network is not the one that it began with; put that back, or start a new competition"
        )
    })?;
    played.map(drop).map_err(Sentence::plain)
}
