//! How sure a score is.

use std::collections::BTreeMap;

use chessmarro_engine::interval::Z;
pub use chessmarro_engine::interval::wilson;
use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc;

/// The chance of calling noise a difference, over all the comparisons of one report.
pub(crate) const SIGNIFICANCE: f64 = 0.05;
/// The slope of the Elo curve, in logits for each point.
const LOGIT_PER_ELO: f64 = std::f64::consts::LN_10 / 400.0;

/// The p-value of a paired test on the positions that only one of two contestants got right.
///
/// It is McNemar's exact test. But positions of one game rise and fall together, so it is never
/// below what the games alone show: `game_squares` is the sum, over games, of the squared
/// difference in hits.
pub fn paired(only_first: u64, only_second: u64, game_squares: u64) -> f64 {
    let fewer = only_first.min(only_second) as f64;
    let more = only_first.max(only_second) as f64;
    if fewer == more {
        return 1.0;
    }
    let by_games = erfc((more - fewer) / (2.0 * game_squares as f64).sqrt());
    // Beyond this the exact test is the normal one, and its continued fraction is slow to settle.
    let by_positions = match fewer {
        ..5_000.0 => 2.0 * beta_reg(more, fewer + 1.0, 0.5),
        _ => erfc((more - fewer - 1.0) / (2.0 * (more + fewer)).sqrt()),
    };
    by_positions.max(by_games).min(1.0)
}

/// Which p-values are significant by Holm's method, which allows for there being several.
pub(crate) fn significant(p_values: &[f64]) -> Vec<bool> {
    let mut order: Vec<_> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut verdicts = vec![false; p_values.len()];
    let passes =
        |&(place, test): &(usize, usize)| p_values[test] * (p_values.len() - place) as f64 <= SIGNIFICANCE;
    for (_, test) in order.into_iter().enumerate().take_while(passes) {
        verdicts[test] = true;
    }
    verdicts
}

/// The rating at which the Elo curve expects as many of these puzzles solved as were, and its 95%
/// interval. `tried` counts puzzles by rating. There is none if all were solved, or none.
pub(crate) fn puzzle_rating(tried: &BTreeMap<u16, u64>, solved: u64) -> Option<(f64, [f64; 2])> {
    if solved == 0 || solved >= tried.values().sum() {
        return None;
    }
    let total = |strength: f64, of_chance: fn(f64) -> f64| -> f64 {
        let chance = |rating: u16| (1.0 + (LOGIT_PER_ELO * (f64::from(rating) - strength)).exp()).recip();
        tried
            .iter()
            .map(|(&rating, &count)| count as f64 * of_chance(chance(rating)))
            .sum()
    };
    let mut low = -10_000.0;
    let mut high = 20_000.0;
    while high - low > 0.01 {
        let middle = f64::midpoint(low, high);
        if total(middle, |chance| chance) < solved as f64 {
            low = middle;
        } else {
            high = middle;
        }
    }
    let reach = Z / LOGIT_PER_ELO / total(low, |chance| chance * (1.0 - chance)).sqrt();
    Some((low, [low - reach, low + reach]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lone_positions_get_the_exact_binomial_test() {
        assert!((paired(1, 9, 10) - 22.0 / 1024.0).abs() < 1e-9);
        assert!((paired(5, 0, 5) - 2.0 / 32.0).abs() < 1e-9);
        assert_eq!((paired(0, 0, 0), paired(7, 7, 14)), (1.0, 1.0));
        assert!((paired(4_999, 5_200, 10_199) - paired(5_000, 5_201, 10_201)).abs() < 1e-4);
    }

    #[test]
    fn one_lucky_game_proves_nothing() {
        assert!(paired(20, 0, 20) < 1e-4 && paired(20, 0, 20 * 20) > 0.3);
    }

    #[test]
    fn many_comparisons_raise_the_bar() {
        assert_eq!(significant(&[0.04]), [true]);
        assert_eq!(significant(&[0.04, 0.001, 0.03]), [false, true, false]);
    }

    #[test]
    fn three_in_four_is_191_points_above_the_puzzles() {
        let (rating, [low, high]) = puzzle_rating(&BTreeMap::from([(1_500, 400)]), 300).unwrap();
        assert!((rating - 1_690.85).abs() < 0.1 && (high - low - 78.6).abs() < 0.1);
        assert_eq!(puzzle_rating(&BTreeMap::from([(1_500, 4)]), 4), None);
    }
}
