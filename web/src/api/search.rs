//! What the routes that run a model have in common.

use std::sync::Arc;

use chessmarro_play::review::Judge;
use chessmarro_play::{CLASSIC, Game, Signals};

use super::notation::position_of;
use crate::access::Role;
use crate::app::App;
use crate::limits;
use crate::problem::{Code, Problem, Result, at_most};

/// Stops a search whose client has left: the server then drops the request's future.
pub(super) struct StopOnDrop(pub Arc<Signals>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

pub(super) fn game_after(fen: Option<&str>, moves: &[String]) -> Result<Game> {
    at_most("moves", moves.len(), limits::MAX_PLIES)?;
    Game::new(fen.map(position_of).transpose()?.unwrap_or_default())
        .with_moves(moves.iter().map(String::as_str))
        .map_err(|error| Problem::new(Code::IllegalMove, error))
}

/// The name of the model to use, if this visitor may know of it.
pub(super) fn model_for(app: &App, role: Role, asked: Option<&str>) -> Result<String> {
    let name = asked.unwrap_or(app.models.default_name());
    if role > Role::Stranger || app.models.is_public(name) {
        Ok(name.to_owned())
    } else {
        Err(Problem::unknown_model(name))
    }
}

pub(super) fn judge_for(app: &App, name: &str, nodes: Option<u64>) -> Result<Judge> {
    let max_nodes = if name == CLASSIC {
        limits::MAX_REVIEW_CLASSIC_NODES
    } else {
        limits::MAX_REVIEW_NODES
    };
    let judge = Judge::built_in(name, app.models.engine(name)?);
    Ok(match nodes {
        Some(nodes) => judge.with_nodes(at_most("nodes", nodes, max_nodes)?),
        None => judge,
    })
}
