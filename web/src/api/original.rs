//! `POST /predict`, as the original project's clients expect it.

use axum::Json;
use axum::extract::State;
use chessmarro_engine::requests::{DEFAULT_NODES, MoveRequest, Searched};
use chessmarro_play::Branch;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::moves::search;
use crate::access::Role;
use crate::app::Shared;
use crate::extract::Body;
use crate::limits;
use crate::problem::{Problem, Result, at_most};

const MAX_ALTERNATIVES: usize = 6;
const TREE_PLIES: usize = 3;

#[derive(Deserialize, ToSchema)]
pub struct Question {
    #[schema(example = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1")]
    fen: String,
    /// By default 200.
    #[schema(value_type = Option<u32>, example = 20)]
    simulations: Option<Value>,
    mcts_tree: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct Answer {
    /// In UCI; null when the game is over.
    #[serde(rename = "move")]
    played: Option<String>,
    visits: u32,
    /// Up to six pairs of a move and its visits, the most visited first.
    #[schema(value_type = Vec<Vec<Value>>)]
    alternatives: Vec<(String, u32)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcts_tree: Option<Node>,
}

#[derive(Serialize, ToSchema)]
pub struct Node {
    #[serde(rename = "move")]
    played: Option<String>,
    /// Summed over the visits.
    value: f32,
    visits: u32,
    n_children: usize,
    #[schema(no_recursion)]
    children: Vec<Node>,
}

impl From<Branch> for Node {
    fn from(branch: Branch) -> Self {
        Node {
            played: branch.played.map(|uci| uci.to_string()),
            value: branch.score.value() * branch.visits as f32,
            visits: branch.visits,
            n_children: branch.moves,
            children: branch.children.into_iter().map(Node::from).collect(),
        }
    }
}

/// A form's field arrives as text.
fn simulations_of(value: &Value) -> Result<u64> {
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .filter(|number| *number >= 0.0 && number.fract() == 0.0)
        .ok_or_else(|| Problem::bad_request("simulations must be a whole number"))?;
    at_most("simulations", number as u64, limits::MAX_NODES)
}

/// Choose a move with the default model, in the original project's form
#[utoipa::path(post, path = "/predict", request_body = Question, responses((status = 200, body = Answer)))]
pub async fn predict(State(app): Shared, Body(question): Body<Question>) -> Result<Json<Answer>> {
    let simulations = question
        .simulations
        .as_ref()
        .map_or(Ok(DEFAULT_NODES), simulations_of)?;
    // Its simulations begin after the root is evaluated.
    let nodes = Some((simulations + 1).min(limits::MAX_NODES));
    let tree_plies = if question.mcts_tree == Some(true) {
        TREE_PLIES
    } else {
        0
    };
    let request = MoveRequest {
        fen: Some(question.fen),
        nodes,
        tree_plies,
        ..MoveRequest::default()
    };
    let Searched {
        game, result, tree, ..
    } = search(request, app, Role::Stranger).await?;
    let is_over = shakmaty::Position::is_game_over(game.position());
    let mut alternatives: Vec<_> = result
        .lines
        .iter()
        .filter(|_| !is_over)
        .map(|line| (line.uci().to_string(), line.visits))
        .collect();
    let (played, visits) = alternatives.first().cloned().unzip();
    alternatives.sort_by_key(|&(_, visits)| std::cmp::Reverse(visits));
    alternatives.truncate(MAX_ALTERNATIVES);
    Ok(Json(Answer {
        played,
        visits: visits.unwrap_or(0),
        alternatives,
        mcts_tree: tree.map(Node::from),
    }))
}
