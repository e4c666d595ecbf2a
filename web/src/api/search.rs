//! What the routes that run a model have in common.

use std::sync::Arc;

use chessmarro_play::Signals;
use chessmarro_play::review::Judge;

use crate::access::Role;
use crate::app::App;
use crate::limits;
use crate::problem::{Problem, Result, at_most};

/// Stops a search whose client has left: the server then drops the request's future.
pub(super) struct StopOnDrop(pub Arc<Signals>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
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

/// `model` has passed [`model_for`]. With none, the server's own judge is its engine, or else its default model
/// with `classic`.
pub(super) fn judge_for(app: &App, model: Option<&str>, nodes: Option<u64>) -> Result<Judge> {
    let models = &app.models;
    let judge = match (model, &app.engine) {
        (Some(name), _) => Judge::built_in(name, models.engine(name)?),
        (None, Some(engine)) => engine.clone(),
        (None, None) => Judge::with_classic(models.default_name(), models.default_evaluator().clone()),
    };
    let max_nodes = if judge.evaluator().is_some() {
        limits::MAX_REVIEW_NODES
    } else {
        limits::MAX_REVIEW_CLASSIC_NODES
    };
    Ok(match nodes {
        Some(nodes) => judge.with_nodes(at_most("nodes", nodes, max_nodes)?),
        None => judge,
    })
}
