//! Runs a tournament between the class's models, and keeps what the class sees of it.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use chessmarro_data::FenText;
use chessmarro_data::atomic::IfExists;
use chessmarro_play::Error;
use chessmarro_play::tournament::{Event, Pairing, Reason, Record, Standing, Tournament};
use serde::{Deserialize, Serialize};
use shakmaty::uci::UciMove;
use utoipa::ToSchema;

use crate::job::Reporter;

/// The ratings are fitted anew no more often than this.
const STANDINGS_EVERY: Duration = Duration::from_millis(500);

/// A competition.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Competition {
    pub players: Vec<String>,
    /// The games that it will have in the end.
    pub total: usize,
    /// The best first.
    pub standings: Vec<Place>,
    /// The games being played.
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

fn places(standings: Vec<Standing>) -> Vec<Place> {
    standings
        .into_iter()
        .map(
            |Standing {
                 name,
                 points,
                 games,
                 elo,
                 elo_error,
                 ..
             }| Place {
                name,
                points,
                games,
                elo,
                elo_error,
            },
        )
        .collect()
}

impl Competition {
    pub fn of(tournament: &Tournament) -> Self {
        let standings = places(tournament.standings(&[]).standings);
        Competition {
            players: tournament.names(),
            total: tournament.games(),
            standings,
            live: Vec::new(),
            games: Vec::new(),
        }
    }

    fn follow(&mut self, event: Event) {
        match event {
            Event::Moved(pairing, game) => {
                let last = game
                    .moves()
                    .last()
                    .map(|&played| UciMove::from_standard(played).to_string());
                let board = Board {
                    pairing: numbers(pairing),
                    fen: FenText::of(game.position()).to_string(),
                    last,
                };
                match self.live.iter_mut().find(|own| own.pairing == board.pairing) {
                    Some(own) => *own = board,
                    None => self.live.push(board),
                }
            }
            Event::Began(records) | Event::Finished(records) => {
                for Record {
                    pairing,
                    result,
                    reason,
                    moves,
                    ..
                } in &records[self.games.len()..]
                {
                    self.live.retain(|board| board.pairing != numbers(*pairing));
                    let moves = moves.split_whitespace().map(str::to_owned).collect();
                    self.games.push(Finished {
                        pairing: numbers(*pairing),
                        result: *result,
                        reason: *reason,
                        moves,
                    });
                }
            }
            _ => {}
        }
    }
}

/// It goes on in the first numbered folder that holds this very tournament, or else in a new one.
pub fn run(tournament: &Tournament, folders: &Path, reporter: &Reporter<Competition>) -> Result<(), String> {
    let mut records = Vec::new();
    let mut fitted = None::<Instant>;
    let mut watch = |event: Event| {
        reporter.update(|competition| competition.follow(event));
        if let Event::Began(all) | Event::Finished(all) = event {
            records.extend_from_slice(&all[records.len()..]);
        }
        if fitted.is_none_or(|fitted| fitted.elapsed() > STANDINGS_EVERY) {
            let standings = places(tournament.standings(&records).standings);
            reporter.update(|competition| competition.standings = standings);
            fitted = Some(Instant::now());
        }
        if reporter.signals.is_stopped() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut attempts = (1u32..)
        .map(|number| tournament.play(&folders.join(number.to_string()), IfExists::Refuse, &mut watch));
    let played = attempts
        .find(|played| !matches!(played, Err(Error::OtherSettings { .. })))
        .expect("there are numbers enough");
    let standings = places(tournament.standings(&records).standings);
    reporter.update(|competition| (competition.standings, competition.live) = (standings, Vec::new()));
    played.map(drop).map_err(|error| {
        error
            .to_string()
            .replace(&*folders.to_string_lossy(), "competitions")
    })
}
