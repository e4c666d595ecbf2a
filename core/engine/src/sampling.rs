//! Picks one of a search's moves by chance.

use rand::Rng;
use rand::distr::weighted::WeightedIndex;
use serde::Serialize;

/// How far a player strays from its best move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Sampling {
    temperature: f32,
    top_p: f32,
}

impl Default for Sampling {
    fn default() -> Self {
        Sampling {
            temperature: 0.0,
            top_p: 1.0,
        }
    }
}

impl Sampling {
    /// At 0 it plays the best move, at 1 each by its share, and above that more evenly.
    ///
    /// # Errors
    /// Unless it is from 0 to 100.
    pub fn with_temperature(self, temperature: f32) -> Result<Self, &'static str> {
        let is_valid = (0.0..=100.0).contains(&temperature);
        is_valid
            .then_some(Sampling { temperature, ..self })
            .ok_or("the temperature must be from 0 to 100")
    }

    /// Only the fewest best moves whose chances add up to this are played.
    ///
    /// # Errors
    /// Unless it is above 0 and up to 1.
    pub fn with_top_p(self, top_p: f32) -> Result<Self, &'static str> {
        (top_p > 0.0 && top_p <= 1.0)
            .then_some(Sampling { top_p, ..self })
            .ok_or("top-p must be above 0 and up to 1")
    }

    pub fn temperature(self) -> f32 {
        self.temperature
    }

    pub fn top_p(self) -> f32 {
        self.top_p
    }

    /// Each move as often as its share says: a temperature of 1.
    pub const BY_SHARE: Sampling = Sampling::at(1.0);

    pub(crate) const fn at(temperature: f32) -> Self {
        Sampling {
            temperature,
            top_p: 1.0,
        }
    }

    pub fn is_random(self) -> bool {
        self.temperature > 0.0
    }

    /// The place of the move to play, among shares that come best first.
    pub fn pick(self, shares: impl Iterator<Item = f32> + Clone, rng: &mut impl Rng) -> usize {
        if !self.is_random() {
            return 0;
        }
        let highest = shares.clone().fold(f32::MIN_POSITIVE, f32::max);
        let odds: Vec<_> = shares
            .map(|share| (share / highest).powf(self.temperature.recip()))
            .collect();
        let mut wanted = self.top_p * odds.iter().sum::<f32>();
        let kept = odds.into_iter().take_while(|odds| {
            wanted -= odds;
            wanted + odds > 0.0
        });
        WeightedIndex::new(kept).map_or(0, |chances| rng.sample(chances))
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn moves_come_as_often_as_temperature_and_top_p_say() {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        for (temperature, top_p, expected) in [
            (0.0, 1.0, [1.0, 0.0, 0.0]),
            (1e-30, 1.0, [1.0, 0.0, 0.0]),
            (1.0, 1.0, [0.6, 0.3, 0.1]),
            (0.5, 1.0, [36.0 / 46.0, 9.0 / 46.0, 1.0 / 46.0]),
            (1.0, 0.8, [2.0 / 3.0, 1.0 / 3.0, 0.0]),
            (1.0, 1e-9, [1.0, 0.0, 0.0]),
        ] {
            let sampling = Sampling { temperature, top_p };
            let mut seen = [0.0f64; 3];
            for _ in 0..10_000 {
                seen[sampling.pick([0.6, 0.3, 0.1].into_iter(), &mut rng)] += 1e-4;
            }
            assert!(
                seen.iter()
                    .zip(expected)
                    .all(|(seen, expected)| (seen - expected).abs() < 0.015),
                "{sampling:?}"
            );
        }
    }
}
