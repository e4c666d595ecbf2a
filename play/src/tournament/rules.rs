//! How a tournament is played.

use std::time::Duration;

use chessmarro_engine::TimeControl;

use super::openings::Openings;
use super::sprt::Sprt;

#[derive(Clone, Debug)]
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
    /// Whether a network whose value head has learned nothing is searched with `classic`'s values.
    pub allows_classic_value: bool,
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
            allows_classic_value: false,
            most_plies: 400,
            sprt: None,
            seed: 0,
            concurrency: None,
            patience: Duration::from_secs(60),
        }
    }
}
