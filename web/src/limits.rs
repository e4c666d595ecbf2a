//! What one request, and a classroom, may hold. docs/classroom.md lists them.

use std::time::Duration;

pub const BODY_BYTES: usize = 64 << 10;
pub const IMPORT_BYTES: usize = 4 << 20;
pub const UPLOAD_BYTES: usize = 128 << 20;
/// For a body to arrive, and a second more for each 200 kB that it may have.
pub const BODY_TIME: Duration = Duration::from_secs(20);

pub const NODES: u64 = 20_000;
pub const CLASSIC_NODES: u64 = 5_000_000;
pub const SEARCH_TIME: Duration = Duration::from_secs(30);
pub const BATCH: usize = 256;
pub const PLIES: usize = 2_000;
pub const TREE_PLIES: usize = 4;
/// Searches and batches at a time. They all run, so that they share the network's batches.
pub const SEARCHES: usize = 128;
pub const UPLOADS: usize = 4;

pub const REVIEWS: usize = 32;
pub const REVIEW_GAMES: usize = 20;
pub const REVIEW_NODES: u64 = 1_000;
pub const REVIEW_CLASSIC_NODES: u64 = 500_000;
/// Of all a review's positions together.
pub const ROLLOUTS: u64 = 5_000;

pub const SCENARIOS: usize = 5_000;
pub const ANSWERS: usize = 500;
pub const MODELS: usize = 100;
pub const LOADED_MODELS: usize = 8;
pub const TRAINING_STEPS: u64 = 100_000;
pub const PLAYERS: usize = 64;
pub const GAMES: usize = 10_000;

/// In characters.
pub const NAME: usize = 40;
pub const TITLE: usize = 120;
pub const COMMENT: usize = 500;
pub const THEMES: usize = 12;
