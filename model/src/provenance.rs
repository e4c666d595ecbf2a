//! Where a model came from, and whose work is in it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The licence of the shipped networks, of Maia and of Lc0.
pub(crate) const GPL: &str = "gpl-3.0";

/// A model's history, which its files carry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// The names of the training data, without their folders.
    pub data: Vec<String>,
    /// What was selected from that data, in words that name nobody.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filters: Vec<String>,
    /// What the user called the model that training started from.
    pub parent: Option<String>,
    /// Optimiser steps taken.
    pub steps: u64,
    /// Positions trained on, repeats included.
    pub positions: u64,
    /// Validation scores, by name.
    pub scores: BTreeMap<String, f64>,
    /// The public name of these very weights, such as `starter` or `Maia 1500`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The licence that they were published under, as Hugging Face names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// Every network that it has learned from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ancestors: Vec<Ancestor>,
    /// `None` in older files, which did not record their teachers either.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trained_heads: Option<Heads>,
    /// The folds of the data that training held out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_out_folds: Option<Vec<u8>>,
    /// The date from which it held games out, as YYYYMMDD.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_out_from: Option<u32>,
}

/// A network that another has learned from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ancestor {
    pub relation: Relation,
    /// `None` for a private one.
    pub name: Option<String>,
    pub license: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Parent,
    Teacher,
    /// An ancestor of one of those.
    Earlier,
}

/// Some of a network's two outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heads {
    pub policy: bool,
    pub value: bool,
}

impl Heads {
    pub const BOTH: Heads = Heads {
        policy: true,
        value: true,
    };

    #[must_use]
    pub fn or(self, other: Heads) -> Heads {
        Heads {
            policy: self.policy || other.policy,
            value: self.value || other.value,
        }
    }
}

impl Provenance {
    /// Records that it learns from the network with the provenance `other`, which the user called `given`.
    pub fn add_ancestor(&mut self, relation: Relation, other: &Provenance, given: &str) {
        let published = given.starts_with("hf:").then(|| given.to_owned());
        let direct = Ancestor {
            relation,
            name: other.name.clone().or(published),
            license: other.license.clone(),
        };
        let earlier = other.ancestors.iter().map(|ancestor| Ancestor {
            relation: Relation::Earlier,
            ..ancestor.clone()
        });
        self.extend_ancestors([direct].into_iter().chain(earlier));
    }

    /// Records the teachers that a dataset names, each in a line of [`ancestor_lines`](Self::ancestor_lines).
    pub fn add_ancestor_lines<'a>(&mut self, lines: impl IntoIterator<Item = &'a String>) {
        self.extend_ancestors(
            lines
                .into_iter()
                .filter_map(|line| serde_json::from_str(line).ok()),
        );
    }

    /// A line of JSON for each ancestor.
    pub fn ancestor_lines(&self) -> impl Iterator<Item = String> {
        self.ancestors
            .iter()
            .map(|ancestor| serde_json::to_string(ancestor).expect("plain data"))
    }

    fn extend_ancestors(&mut self, ancestors: impl Iterator<Item = Ancestor>) {
        for ancestor in ancestors {
            if !self.ancestors.contains(&ancestor) {
                self.ancestors.push(ancestor);
            }
        }
    }
}
