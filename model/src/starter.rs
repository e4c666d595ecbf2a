//! The networks that ship with the toolkit.

use std::path::Path;

use crate::model::{MODEL_FILE, Model};

/// The name of the network that ships with the toolkit.
pub const STARTER: &str = "starter";
/// The first release's `starter`. Jobs that began with it go on with it, and today's was trained from it.
pub const FIRST_STARTER: &str = "starter-1";

/// Which of those two a MODEL argument means. A file or a run of that name comes first.
pub fn starter_named(argument: &Path) -> Option<&'static str> {
    let is_on_disk = argument.is_file() || argument.join(MODEL_FILE).exists();
    [STARTER, FIRST_STARTER]
        .into_iter()
        .find(|name| argument == Path::new(name) && !is_on_disk)
}

impl Model {
    /// The network that ships with the toolkit.
    pub fn starter() -> Self {
        Model::from_bytes(include_bytes!("../starter.safetensors")).expect("it is tested")
    }

    /// See [`FIRST_STARTER`].
    pub fn first_starter() -> Self {
        Model::from_bytes(include_bytes!("../starter-1.safetensors")).expect("it is tested")
    }
}
