//! Adds games up into standings.

use std::collections::BTreeMap;

use chessmarro_infer::eval::Table;
use serde::Serialize;

use super::rating::{Bout, Ratings};
use super::record::Record;
use super::sprt::{Sprt, SprtResult};

/// One player's line of the table.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Standing {
    pub name: String,
    /// 1 for a win and ½ for a draw.
    pub points: f64,
    pub games: u64,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
    /// Those of the losses that came from a crash, an illegal move or the clock.
    pub forfeits: u64,
    /// Above the players' mean.
    pub elo: f64,
    /// Half its 95% interval.
    pub elo_error: f64,
    /// Its points and games against each player, in the order of the standings.
    pub against: Vec<(f64, u64)>,
    /// Whether it was searched with `classic`'s values, for want of its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub classic_value: bool,
}

/// How the first of two players did against the second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Duel {
    /// How far above the other it is.
    pub elo_difference: f64,
    /// Half the 95% interval of that.
    pub elo_difference_error: f64,
    /// Whether it is the stronger.
    pub sprt: SprtResult,
}

/// A tournament's results so far.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Standings {
    /// The best first, by their share of the points.
    pub standings: Vec<Standing>,
    pub games: u64,
    /// Whether the ratings are only a rough bound; see [`Ratings::is_padded`].
    pub is_one_sided: bool,
    /// For two players.
    #[serde(flatten)]
    pub duel: Option<Duel>,
}

/// The colour-swapped pairs, and the games whose partner is missing.
fn bouts(records: &[Record]) -> Vec<Bout> {
    let mut bouts = BTreeMap::new();
    for record in records {
        let white = record.pairing.white;
        let black = record.pairing.black;
        let players = [white.min(black), white.max(black)];
        let bout = bouts.entry((players, record.pairing.round / 2)).or_insert(Bout {
            players,
            games: 0.0,
            points: 0.0,
        });
        bout.games += 1.0;
        bout.points += record.points_of(players[0]);
    }
    bouts.into_values().collect()
}

pub(super) fn sprt_of(records: &[Record], test: Sprt) -> SprtResult {
    let mut pairs = [0; 5];
    for bout in bouts(records) {
        if bout.games == 2.0 {
            pairs[(2.0 * bout.points) as usize] += 1;
        }
    }
    test.on(pairs)
}

impl Standings {
    /// The records' players are numbered by their places in `names`.
    pub fn of(names: &[String], records: &[Record], test: Sprt) -> Self {
        let ratings = Ratings::fit(names.len(), &bouts(records));
        let blank = |(player, name): (usize, &String)| {
            let (elo, elo_error) = ratings.of(player);
            Standing {
                name: name.clone(),
                elo,
                elo_error,
                against: vec![(0.0, 0); names.len()],
                ..Standing::default()
            }
        };
        let mut all: Vec<_> = names.iter().enumerate().map(blank).collect();
        for record in records {
            for (player, other) in [
                (record.pairing.white, record.pairing.black),
                (record.pairing.black, record.pairing.white),
            ] {
                let standing = &mut all[player];
                let points = record.points_of(player);
                standing.points += points;
                standing.games += 1;
                standing.against[other].0 += points;
                standing.against[other].1 += 1;
                match points {
                    1.0 => standing.wins += 1,
                    0.0 => standing.losses += 1,
                    _ => standing.draws += 1,
                }
                standing.forfeits += u64::from(points == 0.0 && record.reason.is_forfeit());
            }
        }
        // In a gauntlet the players meet different fields, and only ratings compare.
        let is_even = all.iter().all(|standing| standing.games == all[0].games);
        let merit = |player: usize| {
            (
                if is_even { all[player].points } else { 0.0 },
                (1e3 * all[player].elo).round(),
            )
        };
        let mut order: Vec<_> = (0..names.len()).collect();
        order.sort_by(|&a, &b| merit(b).partial_cmp(&merit(a)).expect("ratings are finite"));
        let ranked = |&player: &usize| Standing {
            against: order.iter().map(|&other| all[player].against[other]).collect(),
            ..all[player].clone()
        };
        let duel = (names.len() == 2).then(|| {
            let (elo_difference, elo_difference_error) = ratings.gap(0, 1);
            Duel {
                elo_difference,
                elo_difference_error,
                sprt: sprt_of(records, test),
            }
        });
        Standings {
            standings: order.iter().map(ranked).collect(),
            games: records.len() as u64,
            is_one_sided: ratings.is_padded,
            duel,
        }
    }

    /// Points, results and ratings.
    pub fn table(&self) -> Table {
        let header = [
            "player", "points", "games", "won", "drawn", "lost", "forfeits", "Elo", "±",
        ]
        .map(str::to_owned);
        let row = |(standing, place): (&Standing, usize)| {
            let counts = [
                standing.games,
                standing.wins,
                standing.draws,
                standing.losses,
                standing.forfeits,
            ]
            .map(|count| count.to_string());
            let rating = [
                format!("{:+}", standing.elo.round() as i64),
                format!("{:.0}", standing.elo_error),
            ];
            let help = if standing.classic_value {
                " (with classic's values)"
            } else {
                ""
            };
            [
                format!("{place}. {}{help}", standing.name),
                standing.points.to_string(),
            ]
            .into_iter()
            .chain(counts)
            .chain(rating)
            .collect()
        };
        Table(
            [header.into()]
                .into_iter()
                .chain(self.standings.iter().zip(1..).map(row))
                .collect(),
        )
    }

    /// Each row's points against each column.
    pub fn crosstable(&self) -> Table {
        let header = ["player".to_owned()]
            .into_iter()
            .chain((1..=self.standings.len()).map(|place| place.to_string()));
        let cell = |&(points, games): &(f64, u64)| {
            if games == 0 {
                "-".to_owned()
            } else {
                format!("{points} of {games}")
            }
        };
        let row = |(standing, place): (&Standing, usize)| {
            [format!("{place}. {}", standing.name)]
                .into_iter()
                .chain(standing.against.iter().map(cell))
                .collect()
        };
        Table(
            [header.collect()]
                .into_iter()
                .chain(self.standings.iter().zip(1..).map(row))
                .collect(),
        )
    }

    /// Sentences on what the numbers mean. `names` are in the order of entry.
    pub fn remarks(&self, names: &[String]) -> Vec<String> {
        let mut remarks = vec![
            "Elo is relative to the players' average, and ± gives the 95% confidence interval.".to_owned(),
        ];
        if self.is_one_sided {
            remarks.push(
                "A player won or lost too many games for a rating to be estimated, so the true gaps may be far wider."
                    .to_owned(),
            );
        }
        if let Some(Duel {
            elo_difference,
            elo_difference_error,
            sprt,
        }) = self.duel
        {
            remarks.push(format!(
                "{} against {}: {:+} ± {elo_difference_error:.0} Elo.",
                names[0],
                names[1],
                elo_difference.round() as i64
            ));
            remarks.push(format!("{sprt}."));
            remarks.push(sprt.in_plain_words(&names[0], &names[1]));
        }
        remarks
    }
}
