//! A model's provenance with all that can be known of its ancestors, whichever release wrote its file.

use crate::architecture::Architecture;
use crate::lc0;
use crate::model::Model;
use crate::provenance::{Ancestor, GPL, Provenance, Relation};
use crate::shipped::{STARTER, Shipped};

impl Model {
    /// Older files name no licence and no ancestors. Their weights, their shape or their parent's name may tell.
    pub fn full_provenance(&self) -> Provenance {
        let mut provenance = self.provenance.clone();
        let name = provenance.name.as_deref();
        if let Some(shipped) = name.and_then(Shipped::named).or_else(|| Shipped::of(self)) {
            return shipped.provenance(provenance);
        }
        if provenance.trained_heads.is_some() || name.is_some() || !provenance.ancestors.is_empty() {
            return provenance;
        }
        let parent = match provenance.parent.as_deref() {
            Some(STARTER) => Some(Shipped::parent_of(self)),
            parent => parent.and_then(Shipped::named),
        };
        if let Some(parent) = parent {
            provenance.add_ancestor(Relation::Parent, &parent.provenance(Provenance::default()), "");
        } else if matches!(self.architecture(), Architecture::Lc0(_)) {
            provenance.ancestors.push(Ancestor {
                relation: Relation::Parent,
                name: Some(lc0::UNKNOWN_NAME.to_owned()),
                license: Some(GPL.to_owned()),
            });
        } else if let Some(given) = provenance.parent.clone() {
            provenance.add_ancestor(Relation::Parent, &Provenance::default(), &given);
        }
        provenance
    }

    /// What a dataset that holds its answers says of it, and of its ancestors. The user called it `given`.
    pub fn credit_as_teacher(&self, given: &str) -> Vec<String> {
        let mut pupil = Provenance::default();
        pupil.add_ancestor(Relation::Teacher, &self.full_provenance(), given);
        pupil.ancestor_lines().collect()
    }

    /// The provenance of a network whose training starts from this one, which the user called `given`.
    pub fn childs_provenance(&self, given: &str) -> Provenance {
        let mut provenance = Provenance {
            parent: Some(given.to_owned()),
            trained_heads: Some(self.heads()),
            ..Provenance::default()
        };
        provenance.add_ancestor(Relation::Parent, &self.full_provenance(), given);
        provenance
    }
}
