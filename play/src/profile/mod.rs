//! What a player's games say of them: the rating that the moves look like, where points go, and what to work on.

mod findings;
mod html;
mod identity;
pub(crate) mod rating;
mod report;
mod store;
mod text;

pub use findings::{Findings, Mistake, PlayersGame};
pub use identity::GameIdentity;
pub use report::{Loss, MIN_GAMES, Profile, ProfileReport};
pub use store::FindingsStore;
