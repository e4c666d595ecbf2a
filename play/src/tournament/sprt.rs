//! The sequential probability ratio test: whether one player is stronger, in as few games as it takes.

use std::str::FromStr;

use serde::Serialize;

/// The chance of each wrong verdict.
const ERROR_RATE: f64 = 0.05;
/// Stands for an outcome that has not been seen, which must stay possible.
const UNSEEN: f64 = 1e-3;

/// Two guesses at how many Elo the first player is above the second, written `0,20`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Sprt {
    elo0: f64,
    elo1: f64,
}

/// Which guess the games bear out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Hypothesis {
    /// The lower.
    H0,
    /// The higher.
    H1,
}

/// How a test stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SprtResult {
    /// The guesses.
    #[serde(flatten)]
    pub test: Sprt,
    /// The colour-swapped pairs in which the first player scored 0, ½, 1, 1½ and 2.
    pub pairs: [u64; 5],
    /// The log-likelihood ratio.
    pub llr: f64,
    /// The test ends when that leaves these.
    pub bounds: [f64; 2],
    /// `None` while it needs more games.
    pub accepted: Option<Hypothesis>,
}

impl Default for Sprt {
    fn default() -> Self {
        Sprt {
            elo0: 0.0,
            elo1: 50.0,
        }
    }
}

impl Sprt {
    /// The generalised test on pairs of games, with logistic Elo.
    pub fn on(self, pairs: [u64; 5]) -> SprtResult {
        let counts = pairs.map(|count| (count as f64).max(UNSEEN));
        let llr = log_likelihood(counts, self.elo1) - log_likelihood(counts, self.elo0);
        let bound = ((1.0 - ERROR_RATE) / ERROR_RATE).ln();
        let accepted =
            (llr.abs() >= bound).then_some(if llr > 0.0 { Hypothesis::H1 } else { Hypothesis::H0 });
        SprtResult {
            test: self,
            pairs,
            llr,
            bounds: [-bound, bound],
            accepted,
        }
    }
}

/// Up to a constant, under the likeliest distribution with this mean. That one divides each seen
/// share by `1 + lambda × (outcome − mean)`, for the one lambda that gives the mean.
fn log_likelihood(counts: [f64; 5], elo: f64) -> f64 {
    let mean = (1.0 + 10f64.powf(-elo / 400.0)).recip();
    let terms = || (0..5).map(|outcome| (counts[outcome], outcome as f64 / 4.0 - mean));
    let mut low = -1.0 / (1.0 - mean);
    let mut high = 1.0 / mean;
    for _ in 0..60 {
        let lambda = f64::midpoint(low, high);
        let excess: f64 = terms()
            .map(|(count, apart)| count * apart / (1.0 + lambda * apart))
            .sum();
        if excess > 0.0 {
            low = lambda;
        } else {
            high = lambda;
        }
    }
    terms()
        .map(|(count, apart)| -count * (f64::midpoint(low, high) * apart).ln_1p())
        .sum()
}

impl FromStr for Sprt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let elo = |text: &str| text.trim().parse().ok().filter(|elo: &f64| elo.abs() <= 1_000.0);
        let test = text.split_once(',').and_then(|(elo0, elo1)| {
            Some(Sprt {
                elo0: elo(elo0)?,
                elo1: elo(elo1)?,
            })
        });
        test.filter(|test| test.elo0 < test.elo1)
            .ok_or("give two Elo gaps of up to 1000, the lower first, such as 0,20")
    }
}

impl SprtResult {
    pub(super) fn in_plain_words(&self, first: &str, second: &str) -> String {
        let Sprt { elo0, elo1 } = self.test;
        let (likely, unlikely) = match self.accepted {
            Some(Hypothesis::H0) => (elo0, elo1),
            Some(Hypothesis::H1) => (elo1, elo0),
            None => {
                return format!(
                    "These games cannot yet tell whether {first} is {elo0} or {elo1} Elo above {second}."
                );
            }
        };
        format!(
            "The games show that {first} is nearer {likely} than {unlikely} Elo above {second}, by a test with a 5% error rate."
        )
    }
}

impl std::fmt::Display for SprtResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Sprt { elo0, elo1 } = self.test;
        let [low, high] = self.bounds;
        let verdict = match self.accepted {
            Some(Hypothesis::H0) => format!("{elo0} is accepted"),
            Some(Hypothesis::H1) => format!("{elo1} is accepted"),
            None => "more games are needed".to_owned(),
        };
        write!(
            f,
            "SPRT of {elo0} against {elo1} Elo: LLR {:.2} ({low:.2}, {high:.2}); {verdict}",
            self.llr
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_two_outcomes_it_is_walds_test() {
        // Means of 1/2 and 3/4 over 30 double wins and 10 double losses: 30 ln 1.5 + 10 ln 0.5.
        let result = Sprt {
            elo0: 0.0,
            elo1: 400.0 * 3f64.log10(),
        }
        .on([10, 0, 0, 0, 30]);
        assert!((result.llr - 5.2325).abs() < 5e-3 && (result.bounds[1] - 2.9444).abs() < 1e-4);
        assert_eq!(result.accepted, Some(Hypothesis::H1));
    }

    #[test]
    fn a_few_wins_prove_nothing_and_many_level_pairs_do() {
        assert_eq!(Sprt::default().on([0, 0, 0, 0, 3]).accepted, None);
        assert_eq!(Sprt::default().on([0; 5]).accepted, None);
        assert_eq!(
            Sprt::default().on([20, 60, 100, 60, 20]).accepted,
            Some(Hypothesis::H0)
        );
    }
}
