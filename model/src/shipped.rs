//! The networks that ship with the toolkit.

use std::path::Path;

use crate::lookahead;
use crate::model::{MODEL_FILE, Model};
use crate::provenance::{GPL, Heads, Provenance, Relation};

/// The name of today's.
pub const STARTER: &str = "starter";
/// What their provenance calls their data.
pub const LICHESS_DATA: &str = "lichess:games and puzzles";
pub const STOCKFISH_DATA: &str = "stockfish:labels";

/// A network inside the program. Each was once called `starter`, and jobs that began then go on with it.
#[derive(Debug)]
pub struct Shipped {
    pub name: &'static str,
    /// Whether it learned from Stockfish's labels, as well as from Lichess's games and puzzles.
    pub is_taught_by_stockfish: bool,
    /// The one that its training began from.
    parent: Option<&'static str>,
    /// See [`Model::fingerprint`].
    fingerprint: u64,
    pub file: &'static [u8],
    reranker: Option<&'static [u8]>,
}

/// The newest first.
static ALL: [Shipped; 3] = [
    Shipped {
        name: STARTER,
        is_taught_by_stockfish: true,
        parent: None,
        fingerprint: 0x95ff_f04e_e969_da09,
        file: include_bytes!("../starter.safetensors"),
        reranker: Some(include_bytes!("../starter.lookahead")),
    },
    Shipped {
        name: "starter-2",
        is_taught_by_stockfish: true,
        parent: Some("starter-1"),
        fingerprint: 0xa8c3_2d40_2ac0_b20d,
        file: include_bytes!("../starter-2.safetensors"),
        reranker: None,
    },
    Shipped {
        name: "starter-1",
        is_taught_by_stockfish: false,
        parent: None,
        fingerprint: 0x955b_fee6_183c_021a,
        file: include_bytes!("../starter-1.safetensors"),
        reranker: None,
    },
];

impl Shipped {
    pub fn named(name: &str) -> Option<&'static Shipped> {
        ALL.iter().find(|shipped| shipped.name == name)
    }

    /// The one that a MODEL argument means. A file or a run of that name comes first.
    pub fn meant_by(argument: &Path) -> Option<&'static Shipped> {
        let is_on_disk = argument.is_file() || argument.join(MODEL_FILE).exists();
        argument.to_str().and_then(Shipped::named).filter(|_| !is_on_disk)
    }

    /// The one that has this model's weights.
    pub fn of(model: &Model) -> Option<&'static Shipped> {
        Shipped::with_fingerprint(model.fingerprint())
    }

    pub fn with_fingerprint(fingerprint: u64) -> Option<&'static Shipped> {
        ALL.iter().find(|shipped| shipped.fingerprint == fingerprint)
    }

    /// The newest whose model passes a test. If that is being named by a stored job, the job knew it as `starter`.
    pub fn newest_where(test: impl Fn(&Model) -> bool) -> Option<&'static Shipped> {
        ALL.iter().find(|shipped| test(&shipped.model()))
    }

    pub fn oldest() -> &'static Shipped {
        &ALL[ALL.len() - 1]
    }

    /// The one that was called `starter` when `child` was fine-tuned from it. Only the oldest could gain inputs, so
    /// a child of any other has all its parent's weights, in their shapes.
    pub(crate) fn parent_of(child: &Model) -> &'static Shipped {
        let is_in_child = |parent: &Model| {
            let shape_in_child = |name| child.weights().get(name).map(|array| array.shape());
            parent
                .weights()
                .iter()
                .all(|(name, array)| shape_in_child(name) == Some(array.shape()))
        };
        Shipped::newest_where(is_in_child).unwrap_or(Shipped::oldest())
    }

    pub fn model(&self) -> Model {
        let mut model = Model::from_bytes(self.file).expect("it is tested");
        model.provenance.name = Some(self.name.to_owned());
        model.provenance.license = Some(GPL.to_owned());
        model.reranker = self.reranker.map(lookahead::shipped);
        model
    }

    /// Its file names the datasets that were made for it, and what was selected for a few of them.
    pub(crate) fn provenance(&self, stored: Provenance) -> Provenance {
        let labels = self.is_taught_by_stockfish.then_some(STOCKFISH_DATA);
        let mut provenance = Provenance {
            data: [LICHESS_DATA]
                .into_iter()
                .chain(labels)
                .map(str::to_owned)
                .collect(),
            filters: Vec::new(),
            parent: self.parent.map(str::to_owned),
            name: Some(self.name.to_owned()),
            license: stored.license.clone().or(Some(GPL.to_owned())),
            ancestors: Vec::new(),
            trained_heads: Some(Heads::BOTH),
            ..stored
        };
        if let Some(parent) = self.parent.and_then(Shipped::named) {
            provenance.add_ancestor(Relation::Parent, &parent.provenance(Provenance::default()), "");
        }
        provenance
    }
}

impl Model {
    /// The network that ships with the toolkit.
    pub fn starter() -> Self {
        ALL[0].model()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grow::Growth;

    #[test]
    fn each_is_found_by_its_weights() {
        for shipped in &ALL {
            assert_eq!(
                shipped.model().fingerprint(),
                shipped.fingerprint,
                "{}",
                shipped.name
            );
        }
    }

    #[test]
    fn a_childs_parent_is_known_by_its_shape() {
        let deeper = Growth {
            blocks: 8,
            ..Growth::default()
        };
        for shipped in &ALL {
            let (child, _) = shipped.model().grown(&deeper, 0).unwrap();
            assert_eq!(Shipped::parent_of(&child).name, shipped.name);
        }
    }
}
