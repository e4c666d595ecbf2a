//! A network's opinion of positions, with no search.

use std::fmt::Display;

use serde::Deserialize;
use shakmaty::Position;

use super::answers::Evaluation;
use super::notation::game_after;
use super::refusal::{Refusal, Result, at_most};
use super::situation::{Context, Elo};
use crate::player::LookingAhead;
use crate::player::Network;

const MAX_BATCH: usize = 256;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Batch {
    #[cfg_attr(feature = "openapi", schema(max_items = 256, example = json!(["6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"])))]
    fens: Vec<String>,
    /// For each of the first FENs, the moves since, in UCI. The position after them is the one evaluated.
    #[serde(default)]
    moves: Vec<Vec<String>>,
    #[cfg_attr(feature = "openapi", schema(example = "starter"))]
    pub model: Option<String>,
    elo: Option<Elo>,
    #[serde(default)]
    context: Context,
    /// Re-ranks the network's likeliest moves by a shallow search.
    #[serde(default)]
    lookahead: bool,
}

impl Batch {
    /// `network` is the model of this `name`.
    pub fn evaluate<N: Network<Error: Display>>(&self, name: &str, network: &N) -> Result<Vec<Evaluation>> {
        at_most("fens", self.fens.len(), MAX_BATCH)?;
        at_most("lists of moves", self.moves.len(), self.fens.len())?;
        let abilities = network.abilities();
        let rating = self
            .elo
            .as_ref()
            .map(|elo| elo.rating(abilities.is_rating_aware))
            .transpose()?;
        let mut positions = Vec::new();
        let mut observations = Vec::new();
        for (number, fen) in self.fens.iter().enumerate() {
            let moves = self.moves.get(number).map_or(&[][..], Vec::as_slice);
            let mut game = game_after(Some(fen), moves)?;
            game.players = self.context.players(game.position().turn(), rating)?;
            observations.push(game.observation());
            positions.push(game.position().clone());
        }
        let answers = if self.lookahead {
            LookingAhead(network.clone()).connect()(&observations)
        } else {
            network.connect()(&observations)
        };
        let answers = answers.map_err(|error| Refusal::failing_model(name, error))?;
        let pairs = positions.iter().zip(answers);
        Ok(pairs
            .map(|(position, answer)| Evaluation::of(position, &answer, abilities.has_value_head))
            .collect())
    }
}
