//! What the class sees of a fine-tune.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A fine-tune.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Training {
    /// The new model.
    pub name: String,
    pub parent: String,
    pub steps: u64,
    pub curve: Vec<Point>,
    /// There once it is done.
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Point {
    step: u64,
    /// The training loss of the last few steps.
    loss: f64,
    /// Top-1 on held-out scenarios, where there are enough to hold some out.
    val_top1: Option<f64>,
}

/// Each pair is before and after.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    /// The share of the pre-mate suite that is solved.
    pub pre_mate: [f64; 2],
    /// The share of the answered scenarios in which it plays a move that got the most votes.
    pub agreement: [f64; 2],
    pub scenarios: Vec<Change>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub id: String,
    pub title: String,
    pub fen: String,
    /// The moves with the most votes.
    pub favourites: Vec<String>,
    /// The network's moves, before and after.
    pub moves: [String; 2],
}
