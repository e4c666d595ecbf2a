//! What a rating-aware network says of each rating, and the rating that some moves look like.

use chessmarro_chess::game::Game;
use chessmarro_engine::Network;
use shakmaty::uci::UciMove;
use shakmaty::{ByColor, Move, Role};

use crate::error::{Error, Result};

/// The ratings that the network is asked for. What lies between is interpolated.
const RATINGS: [u16; 6] = [600, 1_000, 1_400, 1_800, 2_200, 2_600];
const STEP: f32 = 400.0;

// Fitted to Lichess players' own ratings; docs/accuracy.md has how well. The likeliest rating is a little
// low and is pulled towards the middle, and its error has a part that no number of moves removes.
const MIDDLE: f32 = 1_600.0;
const LIKELIEST_AT_MIDDLE: f32 = 1_520.0;
const PULL: f32 = 0.87;
const LASTING_ERROR: f32 = 165.0;
const ERROR_OF_ONE_MOVE: f32 = 2_300.0;
/// The normal quantile of a 90% interval.
const Z: f32 = 1.645;

/// A number for each of the ratings.
pub(crate) type ByRating = [f32; RATINGS.len()];

/// The policy when both players have each of the ratings.
pub(crate) fn policies_by_rating(
    game: &Game,
    network: &impl Network<Error = Error>,
) -> Result<Vec<Vec<(UciMove, f32)>>> {
    let mut game = game.clone();
    let observations = RATINGS.map(|rating| {
        game.players.ratings = ByColor::new_with(|_| Some(rating));
        game.observation()
    });
    let evaluations = network.connect()(&observations)?;
    Ok(evaluations
        .iter()
        .map(|evaluation| evaluation.policy(game.position()))
        .collect())
}

/// A policy has only promotions to a queen.
pub(crate) fn as_in_policy(played: Move) -> UciMove {
    match UciMove::from_standard(played) {
        UciMove::Normal { from, to, promotion } => UciMove::Normal {
            from,
            to,
            promotion: promotion.map(|_| Role::Queen),
        },
        other => other,
    }
}

pub(super) fn add(sum: &mut ByRating, more: &ByRating) {
    for (sum, term) in sum.iter_mut().zip(more) {
        *sum += term;
    }
}

/// Between the two nearest ratings, on a straight line.
pub(super) fn at(values: &ByRating, rating: u16) -> f32 {
    let place = ((f32::from(rating) - f32::from(RATINGS[0])) / STEP).clamp(0.0, (RATINGS.len() - 1) as f32);
    let below = (place as usize).min(RATINGS.len() - 2);
    values[below] + (place - below as f32) * (values[below + 1] - values[below])
}

/// The rating, and its 90% interval, from the log-likelihood of so many moves.
pub(super) fn plays_like(log_likelihoods: &ByRating, moves: usize) -> (u16, [u16; 2]) {
    let rating = MIDDLE + PULL * (likeliest(log_likelihoods) - LIKELIEST_AT_MIDDLE);
    let error = LASTING_ERROR.hypot(ERROR_OF_ONE_MOVE / (moves as f32).sqrt());
    let rounded = |rating: f32| (rating.max(100.0) / 10.0).round() as u16 * 10;
    (
        rounded(rating),
        [-Z, Z].map(|errors| rounded(rating + errors * error)),
    )
}

/// The top of a parabola through the best rating and its neighbours.
fn likeliest(values: &ByRating) -> f32 {
    let best = (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]));
    let best = best.expect("there are ratings");
    let middle = best.clamp(1, values.len() - 2);
    let [low, peak, high] = [values[middle - 1], values[middle], values[middle + 1]];
    let bend = low - 2.0 * peak + high;
    let offset = if bend < 0.0 {
        (low - high) / (2.0 * bend)
    } else {
        best as f32 - middle as f32
    };
    f32::from(RATINGS[middle]) + STEP * offset.clamp(-1.5, 1.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_of_a_parabola_is_found_between_the_ratings() {
        for top in [500.0, 1_130.0, 1_800.0, 2_480.0] {
            let values = RATINGS.map(|rating| -((f32::from(rating) - top) / 100.0).powi(2));
            assert!((likeliest(&values) - top).abs() < 1.0, "{top}");
        }
    }

    #[test]
    fn values_between_the_ratings_lie_on_a_line() {
        let values = [6.0, 5.0, 4.0, 2.0, 1.0, 0.0];
        assert_eq!(
            [100, 1_500, 3_000].map(|rating| at(&values, rating)),
            [6.0, 3.5, 0.0]
        );
    }
}
