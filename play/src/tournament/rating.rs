//! Elo ratings, and their error bars, from the results of games.

use nalgebra::{DMatrix, DVector};

const ELO_PER_LOGIT: f64 = 400.0 / std::f64::consts::LN_10;
/// Standard errors in a 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// Games between two players that rise and fall together, as a colour-swapped pair's do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bout {
    /// The players' numbers.
    pub players: [usize; 2],
    pub games: f64,
    /// The first player's points.
    pub points: f64,
}

/// The ratings under which the results are likeliest, with a mean of 0.
#[derive(Clone, Debug)]
pub struct Ratings {
    logits: DVector<f64>,
    covariance: DMatrix<f64>,
    /// Whether someone won or lost so much that no rating fits. Each pairing was then given one more
    /// game, a draw, and the true gaps may be far wider.
    pub is_padded: bool,
}

impl Ratings {
    /// For two players it is the usual `400 log10(score / (1 − score))` between them.
    pub fn fit(players: usize, bouts: &[Bout]) -> Self {
        let is_padded = !has_finite_ratings(players, bouts);
        let mut bouts = bouts.to_vec();
        if is_padded {
            let met: std::collections::BTreeSet<_> = bouts
                .iter()
                .map(|Bout { players: [a, b], .. }| [*a.min(b), *a.max(b)])
                .collect();
            bouts.extend(met.into_iter().map(|players| Bout {
                players,
                games: 1.0,
                points: 0.5,
            }));
        }
        let expected = |logits: &DVector<f64>, bout: &Bout| {
            (1.0 + (logits[bout.players[1]] - logits[bout.players[0]]).exp()).recip()
        };
        let spread = |weight: &dyn Fn(&Bout) -> f64| {
            let mut sum = DMatrix::zeros(players, players);
            for bout in &bouts {
                let [a, b] = bout.players;
                let weight = weight(bout);
                sum[(a, a)] += weight;
                sum[(b, b)] += weight;
                sum[(a, b)] -= weight;
                sum[(b, a)] -= weight;
            }
            sum
        };
        let mut logits = DVector::zeros(players);
        let mut inverse = DMatrix::zeros(players, players);
        for _ in 0..200 {
            let mut surplus = DVector::zeros(players);
            for bout in &bouts {
                let points = bout.points - bout.games * expected(&logits, bout);
                surplus[bout.players[0]] += points;
                surplus[bout.players[1]] -= points;
            }
            inverse = centred_inverse(spread(&|bout| {
                bout.games * expected(&logits, bout) * (1.0 - expected(&logits, bout))
            }));
            let step: DVector<f64> = &inverse * surplus;
            // Newton's method overshoots from afar.
            logits += &step / step.amax().max(1.0);
            if step.amax() < 1e-10 {
                break;
            }
        }
        // The scatter that was seen, which draws and paired openings narrow. With none, that of games with no draws.
        let scatter = spread(&|bout| (bout.points - bout.games * expected(&logits, bout)).powi(2));
        let covariance = if is_padded || scatter.amax() < 1e-9 {
            inverse
        } else {
            &inverse * scatter * &inverse
        };
        Ratings {
            logits,
            covariance,
            is_padded,
        }
    }

    /// A player's rating, and half its 95% interval.
    pub fn of(&self, player: usize) -> (f64, f64) {
        in_elo(self.logits[player], self.covariance[(player, player)])
    }

    /// How far the first is above the second, and half the 95% interval of that.
    pub fn gap(&self, first: usize, second: usize) -> (f64, f64) {
        let variance = self.covariance[(first, first)] + self.covariance[(second, second)]
            - 2.0 * self.covariance[(first, second)];
        in_elo(self.logits[first] - self.logits[second], variance)
    }
}

fn in_elo(logit: f64, variance: f64) -> (f64, f64) {
    (
        ELO_PER_LOGIT * logit,
        Z * ELO_PER_LOGIT * variance.max(0.0).sqrt(),
    )
}

/// Only differences of ratings are known, so the matrix has an inverse only among ratings with a mean of 0.
/// The small ridge is for players who have not met the rest yet.
fn centred_inverse(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let size = matrix.nrows();
    let mean = (matrix.nrows() as f64).recip();
    let inverse = (matrix.add_scalar(mean) + DMatrix::identity(size, size) * 1e-9).try_inverse();
    inverse.map_or(DMatrix::zeros(size, size), |inverse| inverse.add_scalar(-mean))
}

/// Whether from everyone there is a chain of points scored to everyone else.
fn has_finite_ratings(players: usize, bouts: &[Bout]) -> bool {
    let mut reaches = vec![vec![false; players]; players];
    for &Bout {
        players: [a, b],
        games,
        points,
    } in bouts
    {
        reaches[a][b] |= points > 0.0;
        reaches[b][a] |= points < games;
    }
    for between in 0..players {
        let onward = reaches[between].clone();
        for row in reaches.iter_mut().filter(|row| row[between]) {
            for (reaches, onward) in row.iter_mut().zip(&onward) {
                *reaches |= onward;
            }
        }
    }
    reaches.concat().into_iter().all(|reaches| reaches)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn games(players: [usize; 2], [wins, draws, losses]: [usize; 3]) -> Vec<Bout> {
        let points = [(1.0, wins), (0.5, draws), (0.0, losses)]
            .into_iter()
            .flat_map(|(points, times)| vec![points; times]);
        points
            .map(|points| Bout {
                players,
                games: 1.0,
                points,
            })
            .collect()
    }

    #[test]
    fn two_players_get_the_textbook_gap() {
        // The score is 0.65 with a variance of 0.1525, so the error is 1.96 × √(0.1525 / 100) × 173.72 / (0.65 × 0.35).
        let ratings = Ratings::fit(2, &games([0, 1], [50, 30, 20]));
        let (gap, error) = ratings.gap(0, 1);
        assert!(
            (gap - 107.538).abs() < 1e-2 && (error - 58.445).abs() < 1e-2,
            "{gap} {error}"
        );
        assert!((ratings.of(0).0 + ratings.of(1).0).abs() < 1e-6 && !ratings.is_padded);
    }

    #[test]
    fn gaps_add_up_along_a_chain() {
        let ratings = Ratings::fit(
            3,
            &[games([0, 1], [30, 0, 10]), games([1, 2], [30, 0, 10])].concat(),
        );
        let (near, near_error) = ratings.gap(0, 1);
        let (far, far_error) = ratings.gap(0, 2);
        assert!((near - 190.849).abs() < 1e-2 && (far - 2.0 * near).abs() < 1e-3);
        assert!((far_error / near_error - 2f64.sqrt()).abs() < 1e-4);
    }

    #[test]
    fn a_sweep_and_all_draws_are_finite_and_unsure() {
        let sweep = Ratings::fit(2, &games([0, 1], [10, 0, 0]));
        assert!(
            sweep.is_padded
                && (sweep.gap(0, 1).0 - 400.0 * 21f64.log10()).abs() < 1e-3
                && sweep.gap(0, 1).1 > 300.0
        );
        let (gap, error) = Ratings::fit(2, &games([0, 1], [0, 4, 0])).gap(0, 1);
        assert!(gap.abs() < 1e-6 && error > 100.0);
        assert!(Ratings::fit(3, &[]).of(2).1.is_finite());
    }
}
