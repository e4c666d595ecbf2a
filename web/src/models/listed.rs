//! What the list of models says of each.

use chessmarro_model::Model;
use serde::Serialize;
use utoipa::ToSchema;

use crate::problem::{Failure, Problem};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Named when the server was started, or built in.
    Served,
    /// The engine with no network.
    Classic,
    /// Uploaded or fine-tuned.
    Class,
    /// From along the way of a run.
    Checkpoint,
}

/// One of the server's models.
#[derive(Clone, Serialize, ToSchema)]
pub struct Listed {
    name: String,
    kind: Kind,
    parameters: Option<usize>,
    /// The model that it was fine-tuned from.
    parent: Option<String>,
    /// Whether it takes `elo`.
    rating_aware: bool,
    /// Why it cannot be loaded.
    #[serde(flatten)]
    failure: Failure,
}

impl Listed {
    /// Only a name, for a model that has no network or that is not worth reading.
    pub fn unread(name: &str, kind: Kind) -> Self {
        Listed {
            name: name.to_owned(),
            kind,
            parameters: None,
            parent: None,
            rating_aware: false,
            failure: Failure::default(),
        }
    }

    pub fn of(name: &str, kind: Kind, model: &Model) -> Self {
        let parent = model.provenance.parent.as_deref();
        Listed {
            parameters: Some(model.parameters()),
            parent: parent.map(|parent| parent.trim_end_matches(".safetensors").to_owned()),
            rating_aware: model.is_rating_aware(),
            ..Listed::unread(name, kind)
        }
    }

    pub fn broken(name: &str, kind: Kind, problem: &Problem) -> Self {
        Listed {
            failure: Some((*problem.sentence).clone()).into(),
            ..Listed::unread(name, kind)
        }
    }

    pub fn renamed(&self, name: &str) -> Self {
        Listed {
            name: name.to_owned(),
            ..self.clone()
        }
    }
}
