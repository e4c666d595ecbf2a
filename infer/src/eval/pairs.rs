//! Paired tests of every two contestants' top-1, on some of the positions.

use serde::Serialize;

use super::marks::Mark;
use super::statistics::{SIGNIFICANCE, paired};

/// Whether two contestants differ by more than chance.
#[derive(Clone, Debug, Serialize)]
pub struct PairedTest {
    /// The first's top-1 less the second's.
    pub difference: f64,
    /// The positions that each alone got right.
    pub only_right: [u64; 2],
    /// The chance of so large a gap between equally good contestants.
    pub p_value: f64,
    /// Whether that is small enough, given how many tests were made.
    pub significant: bool,
}

impl PairedTest {
    /// What to add after a p-value that would be significant if it were the only one.
    pub(super) fn caveat(&self) -> &'static str {
        if !self.significant && self.p_value < SIGNIFICANCE {
            ", which luck could give among so many comparisons"
        } else {
            ""
        }
    }
}

pub(super) struct Pairs {
    pairs: Vec<Pair>,
    /// Those that have a right move.
    positions: u64,
    /// The game that is going by, and each contestant's hits in it.
    game: Option<(usize, i64)>,
    hits: Vec<u64>,
}

struct Pair {
    contestants: [usize; 2],
    only_right: [u64; 2],
    game_squares: u64,
}

impl Pairs {
    pub fn new(contestants: usize) -> Self {
        let later = |first| (first + 1..contestants).map(move |second| [first, second]);
        let pair = |contestants| Pair {
            contestants,
            only_right: [0; 2],
            game_squares: 0,
        };
        Pairs {
            pairs: (0..contestants).flat_map(later).map(pair).collect(),
            positions: 0,
            game: None,
            hits: vec![0; contestants],
        }
    }

    /// A position with no `game` is a game of its own.
    pub fn add(&mut self, game: Option<(usize, i64)>, marks: &[Mark]) {
        if game.is_none() || game != self.game {
            self.close_game();
        }
        self.game = game;
        self.positions += 1;
        for (hits, mark) in self.hits.iter_mut().zip(marks) {
            *hits += u64::from(mark.is_hit());
        }
        for pair in &mut self.pairs {
            let [first, second] = pair.contestants.map(|contestant| marks[contestant].is_hit());
            pair.only_right[0] += u64::from(first && !second);
            pair.only_right[1] += u64::from(second && !first);
        }
    }

    fn close_game(&mut self) {
        for pair in &mut self.pairs {
            let [first, second] = pair.contestants.map(|contestant| self.hits[contestant]);
            pair.game_squares += first.abs_diff(second).pow(2);
        }
        self.hits.fill(0);
    }

    /// Each pair's places and its test, which is not yet marked significant. There are none without a position.
    pub fn tests(mut self) -> Vec<([usize; 2], PairedTest)> {
        self.close_game();
        let test = |pair: &Pair| {
            let [first, second] = pair.only_right;
            let test = PairedTest {
                difference: (first as f64 - second as f64) / self.positions as f64,
                only_right: pair.only_right,
                p_value: paired(first, second, pair.game_squares),
                significant: false,
            };
            (pair.contestants, test)
        };
        self.pairs
            .iter()
            .filter(|_| self.positions > 0)
            .map(test)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_small_p_value_that_is_not_significant_is_explained() {
        let is_explained = |p_value, significant| {
            let test = PairedTest {
                difference: 0.1,
                only_right: [20, 10],
                p_value,
                significant,
            };
            !test.caveat().is_empty()
        };
        assert!(is_explained(0.03, false));
        assert!(!is_explained(0.03, true));
        assert!(!is_explained(0.3, false));
    }
}
