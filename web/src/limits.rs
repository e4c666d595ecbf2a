//! What one request, and a classroom, may hold. docs/classroom.md lists them.

use std::time::Duration;

pub const MAX_BODY_BYTES: usize = 64 << 10;
pub const MAX_IMPORT_BYTES: usize = 4 << 20;
pub const MAX_UPLOAD_BYTES: usize = 128 << 20;
/// For a body to arrive, on top of what its length takes at [`MIN_BYTES_PER_SECOND`].
pub const MAX_BODY_TIME: Duration = Duration::from_secs(20);
pub const MIN_BYTES_PER_SECOND: u64 = 200_000;

pub const MAX_NODES: u64 = 20_000;
pub const MAX_CLASSIC_NODES: u64 = 5_000_000;
pub const MAX_SEARCH_TIME: Duration = Duration::from_secs(30);
pub const MAX_BATCH: usize = 256;
pub const MAX_PLIES: usize = 2_000;
pub const MAX_TREE_PLIES: usize = 4;
/// Searches and batches at a time. They all run, so that they share the network's batches.
pub const MAX_SEARCHES: usize = 128;
pub const MAX_UPLOADS: usize = 4;

pub const MAX_REVIEWS: usize = 32;
pub const MAX_REVIEW_GAMES: usize = 20;
pub const MAX_REVIEW_NODES: u64 = 1_000;
pub const MAX_REVIEW_CLASSIC_NODES: u64 = 500_000;
/// Of all a review's positions together.
pub const MAX_ROLLOUTS: u64 = 5_000;

pub const MAX_SCENARIOS: usize = 5_000;
pub const MAX_ANSWERS: usize = 500;
pub const MAX_MODELS: usize = 100;
pub const MAX_LOADED_MODELS: usize = 8;
pub const MAX_TRAINING_STEPS: u64 = 100_000;
pub const MAX_PLAYERS: usize = 64;
pub const MAX_GAMES: usize = 10_000;

pub const MAX_NAME_CHARS: usize = 40;
pub const MAX_TITLE_CHARS: usize = 120;
pub const MAX_COMMENT_CHARS: usize = 500;
pub const MAX_THEMES: usize = 12;
