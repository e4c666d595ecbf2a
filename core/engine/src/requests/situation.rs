//! What a request says of the players, for networks that read it.

use chessmarro_chess::{Players, Situation, parse_elo};
use serde::{Deserialize, Serialize};
use shakmaty::Color;

use super::refusal::{Refusal, Result};

/// For a rating-aware network: a rating from 1 to 4000 to play like, or "best".
#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged, expecting = "elo must be from 1 to 4000, or best")]
pub enum Elo {
    Rating(u16),
    Word(String),
}

impl Elo {
    pub fn rating(&self, is_rating_aware: bool) -> Result<u16> {
        if !is_rating_aware {
            return Err(Refusal::bad_request(
                "elo is for rating-aware networks; use level",
            ));
        }
        let rating = match self {
            Elo::Rating(rating) => parse_elo(&rating.to_string()),
            Elo::Word(word) => parse_elo(word),
        };
        rating.map_err(|_| Refusal::bad_request("elo must be from 1 to 4000, or best"))
    }
}

/// A network takes what it was trained to read of this, and passes over the rest.
#[derive(Default, Deserialize, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Context {
    #[cfg_attr(feature = "openapi", schema(minimum = 1, maximum = 4000))]
    opponent_elo: Option<u16>,
    /// The seconds that the side to move has left.
    #[cfg_attr(feature = "openapi", schema(minimum = 0))]
    clock: Option<f32>,
    /// Seconds for the game and for each move.
    #[cfg_attr(feature = "openapi", schema(example = "600+5"))]
    time_control: Option<String>,
}

impl Context {
    pub fn players(&self, mover: Color, rating: Option<u16>) -> Result<Players> {
        let time_control = self.time_control.as_deref().map(str::parse).transpose();
        let situation = Situation {
            rating,
            opponent_rating: self.opponent_elo,
            clock: self.clock,
            time_control: time_control
                .map_err(|advice| Refusal::bad_request(format!("time_control: {advice}")))?,
        };
        situation.players(mover).map_err(Refusal::bad_request)
    }
}
