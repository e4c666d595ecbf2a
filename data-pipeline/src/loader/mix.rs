//! Several datasets drawn from in fixed proportions.

use super::Split;

/// What a loader draws from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mix {
    /// Each dataset, with a weight above 0. Its share of every batch is its share of the weights.
    pub sources: Vec<(Split, f64)>,
    /// Swap left and right in half of the positions that have no castling right.
    pub mirror: bool,
}

impl Mix {
    /// These datasets, as they are.
    pub fn new(sources: Vec<(Split, f64)>) -> Self {
        Mix { sources, mirror: false }
    }

    pub(super) fn weights(&self) -> Vec<f64> {
        self.sources.iter().map(|&(_, weight)| weight).collect()
    }
}

impl From<&Split> for Mix {
    fn from(split: &Split) -> Self {
        Mix::new(vec![(split.clone(), 1.0)])
    }
}

/// How many of the series' first `positions` come from each source. Each takes its share of what
/// the earlier ones leave, so no count ever falls as the series grows.
pub(super) fn drawn(weights: &[f64], mut positions: u64) -> Vec<u64> {
    let take = |source: usize| {
        let share = weights[source] / weights[source..].iter().sum::<f64>();
        let taken = (u128::from(positions) * (share * 2f64.powi(32)) as u128).div_ceil(1 << 32) as u64;
        positions -= taken;
        taken
    };
    (0..weights.len()).map(take).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_position_adds_one_to_one_source() {
        let weights = [0.3, 7.0, 1.0, 0.001];
        for positions in (0..3_000).chain(1 << 40..(1 << 40) + 3_000) {
            let (before, after) = (drawn(&weights, positions), drawn(&weights, positions + 1));
            assert!(before.iter().zip(&after).all(|(before, after)| before <= after));
            assert_eq!(after.iter().sum::<u64>(), positions + 1);
        }
        assert_eq!(drawn(&[3.0, 1.0], 400), [300, 100]);
    }
}
