//! Finds the rating that unrated games were played at. One number cannot learn games by heart, so it is the
//! safest thing to learn from a few.

use std::num::NonZeroU16;

use chessmarro_data::Row;
use chessmarro_network::Evaluate;

use crate::error::Result;
use crate::metrics::Validation;

const RATINGS: [u16; 6] = [800, 1_200, 1_600, 2_000, 2_400, 2_800];
const MAX_POSITIONS: usize = 600;
/// Fewer say too little.
const MIN_POSITIONS: usize = 200;

/// The rating at which `network` best predicts those of the players' moves that have none.
pub(super) fn likeliest(
    network: &impl Evaluate<Error = chessmarro_torch_client::Error>,
    rows: &[Row],
    at_once: usize,
) -> Result<Option<NonZeroU16>> {
    let is_unrated = |row: &&Row| row.is_players_move() && row.rating.is_none();
    let unrated: Vec<_> = rows.iter().filter(is_unrated).collect();
    if unrated.len() < MIN_POSITIONS {
        return Ok(None);
    }
    let apart = unrated.len().div_ceil(MAX_POSITIONS) | 1;
    let mut losses = Vec::new();
    for rating in RATINGS {
        let rated = unrated.iter().step_by(apart).map(|&row| {
            let mut row = row.clone();
            row.rating = Some(rating);
            row
        });
        let scores = Validation::new(rated.collect())?.score(network, at_once, || Ok(()))?;
        losses.extend(scores.log_loss.map(|loss| (loss, rating)));
    }
    let best = losses.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.and_then(|(_, rating)| NonZeroU16::new(rating)))
}
