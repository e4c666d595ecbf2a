//! Clients for Hugging Face, Kaggle, Lichess and Chess.com.
//!
//! - [`RemoteFile`] finds the data that a name such as `lichess:2013-01` stands for. A file is read as it
//!   arrives and kept in a cache, so a job with a limit downloads only what it needs, and the next job goes
//!   on from there.
//! - [`Account`] fetches a player's own games.
//! - [`Repository`] uploads a model, and [`fetch`] gets one back.

mod account;
mod checksum;
mod client;
mod download;
mod error;
mod fetch;
mod hugging_face;
mod kaggle;
mod lichess;
mod remote_file;
mod repository;
mod settings;
mod source;
mod upload;

pub use account::{Account, Fetched};
pub use checksum::File;
pub use download::Cached;
pub use error::{Error, Problem, Result};
pub use fetch::fetch;
pub use remote_file::RemoteFile;
pub use repository::Repository;
pub use settings::cache_root;
pub use upload::Visibility;
