//! The networks that ship with the toolkit.

use std::path::Path;

use crate::model::{MODEL_FILE, Model};

/// The name of today's.
pub const STARTER: &str = "starter";

/// A network inside the program. Each was once called `starter`, and jobs that began then go on with it.
#[derive(Debug)]
pub struct Shipped {
    pub name: &'static str,
    /// Whether it learned from Stockfish's labels, as well as from Lichess's games and puzzles.
    pub is_taught_by_stockfish: bool,
    /// The one that its training began from.
    pub parent: Option<&'static str>,
    file: &'static [u8],
}

/// The newest first.
static ALL: [Shipped; 3] = [
    Shipped {
        name: STARTER,
        is_taught_by_stockfish: true,
        parent: None,
        file: include_bytes!("../starter.safetensors"),
    },
    Shipped {
        name: "starter-2",
        is_taught_by_stockfish: true,
        parent: Some("starter-1"),
        file: include_bytes!("../starter-2.safetensors"),
    },
    Shipped {
        name: "starter-1",
        is_taught_by_stockfish: false,
        parent: None,
        file: include_bytes!("../starter-1.safetensors"),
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

    /// The newest whose model passes a test. If that is being named by a stored job, the job knew it as `starter`.
    pub fn newest_where(test: impl Fn(&Model) -> bool) -> Option<&'static Shipped> {
        ALL.iter().find(|shipped| test(&shipped.model()))
    }

    pub fn oldest() -> &'static Shipped {
        &ALL[ALL.len() - 1]
    }

    /// The one that was called `starter` when `child` was fine-tuned from it. Only the oldest could gain inputs, so
    /// a child of any other has all its parent's weights, in their shapes.
    pub fn parent_of(child: &Model) -> &'static Shipped {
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
        Model::from_bytes(self.file).expect("it is tested")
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
