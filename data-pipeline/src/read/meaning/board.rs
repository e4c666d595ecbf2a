//! What the board itself says of a position: a shallow search by `classic`.

use std::cell::Cell;
use std::time::Duration;

use chessmarro_chess::game::Game;
use chessmarro_chess::value::Eval;
use chessmarro_engine::{Classic, Limits, Score};
use shakmaty::{Chess, Color, Position};

use crate::record::Viewpoint;

/// In centipawns: the least lead that a shallow search is believed about.
pub(super) const LEAD: f32 = 90.0;
/// The most positions that are searched for one question.
pub(super) const MAX_SEARCHED: usize = 240;
/// The nodes for a question, which take some 20 ms, and the bounds for one position.
const NODES: usize = 60_000;
const MIN_NODES: usize = 400;
const MAX_NODES: usize = 6_000;

/// Who is who in a row.
#[derive(Clone, Copy)]
pub(in crate::read) struct Seat {
    pub turn: Color,
    /// The colour of the player whose games these are.
    pub player: Option<Color>,
}

impl Seat {
    pub fn colour_of(self, viewpoint: Viewpoint) -> Option<Color> {
        match viewpoint {
            Viewpoint::White => Some(Color::White),
            Viewpoint::Black => Some(Color::Black),
            Viewpoint::Mover => Some(self.turn),
            Viewpoint::Opponent => Some(!self.turn),
            Viewpoint::Player => self.player,
        }
    }
}

pub(in crate::read) struct Board {
    engine: Classic,
    limits: Limits,
}

impl Board {
    /// To search so many positions.
    pub fn new(positions: usize) -> Self {
        let nodes = (NODES / positions.max(1)).clamp(MIN_NODES, MAX_NODES);
        Board {
            engine: Classic::new(1),
            limits: Limits {
                time: Some(Duration::from_secs(20)),
                ..Limits::nodes(nodes as u64)
            },
        }
    }

    /// For the side to move. It is level if the search cannot finish one ply.
    pub fn score(&mut self, position: &Chess) -> Eval {
        if position.is_checkmate() {
            return Eval::Mate(0);
        }
        // Nodes do not limit the first ply, which has no end among dozens of queens. So it gets a clock that gains
        // a second each time that it is read, and is the same on every machine.
        let readings = Cell::new(0);
        let clock = || Duration::from_secs(readings.replace(readings.get() + 1));
        let mut score = Eval::Centipawns(0.0);
        let game = Game::new(position.clone());
        self.engine
            .think(&game, &self.limits, &clock, &mut |result| match result.score() {
                Some(Score::Centipawns(centipawns)) => score = Eval::Centipawns(centipawns as f32),
                Some(Score::Mate(moves)) => score = Eval::Mate(moves),
                Some(Score::Value(_)) | None => {}
            });
        score
    }
}

/// At most so many of the items, from all through them.
pub(super) fn spread<T: Copy>(items: &[T], most: usize) -> impl Iterator<Item = T> {
    let count = items.len().min(most);
    (0..count).map(move |place| items[place * items.len() / count])
}
