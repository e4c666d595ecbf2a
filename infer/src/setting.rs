//! What a network is asked for and told, which is named beside each of its results.

use std::fmt;

use chessmarro_chess::BEST_PLAY;
use chessmarro_model::Model;
use chessmarro_network::Precision;
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Setting {
    /// Whom it plays like where it is told no player's rating, if it has a rating at all.
    #[serde(serialize_with = "number_or_best")]
    pub elo: Option<u16>,
    /// Whether it is told each player's rating, where the data has one.
    pub players_ratings: bool,
    /// The input sets that it is told of the game, where the data has them.
    pub inputs: Vec<&'static str>,
    /// 1 is the bare policy.
    pub nodes: u64,
    /// Whether its likeliest moves are re-ranked by a shallow search.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lookahead: bool,
    /// What it computes in, where that is not fp32.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precision: Option<Precision>,
}

fn number_or_best<S: Serializer>(elo: &Option<u16>, serializer: S) -> Result<S::Ok, S::Error> {
    match elo {
        Some(BEST_PLAY) => serializer.serialize_str("best"),
        elo => elo.serialize(serializer),
    }
}

impl Setting {
    /// A rating that the user chose, or that is fixed in the file, holds for every position.
    pub fn of(model: &Model) -> Self {
        Setting {
            elo: model.assumed_rating(),
            players_ratings: model.is_rating_aware() && !model.has_chosen_rating(),
            inputs: model.input_sets().iter().map(Into::into).collect(),
            nodes: 1,
            lookahead: false,
            precision: None,
        }
    }

    /// For an engine that is no network.
    pub fn of_engine(nodes: u64) -> Self {
        Setting {
            elo: None,
            players_ratings: false,
            inputs: Vec::new(),
            nodes,
            lookahead: false,
            precision: None,
        }
    }

    /// For positions of which none has a player's rating.
    #[must_use]
    pub fn unrated(self) -> Self {
        Setting {
            players_ratings: false,
            ..self
        }
    }
}

/// As `elo 1600, with the game if known, 100 nodes`.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let players = if self.players_ratings { "as played or " } else { "" };
        let elo = self.elo.map(|elo| match elo {
            BEST_PLAY => format!("elo {players}best"),
            elo => format!("elo {players}{elo}"),
        });
        let told = if self.inputs.is_empty() {
            "position alone"
        } else {
            "with the game if known"
        };
        let nodes = (self.nodes > 1).then(|| format!("{} nodes", self.nodes));
        let lookahead = self.lookahead.then(|| "lookahead".to_owned());
        let precision = self.precision.map(|precision| precision.to_string());
        let parts: Vec<_> = [elo, Some(told.to_owned()), lookahead, nodes, precision]
            .into_iter()
            .flatten()
            .collect();
        f.write_str(&parts.join(", "))
    }
}
