//! What one request, and a classroom, may hold. docs/classroom.md lists them.

use std::time::Duration;

pub use chessmarro_data::scenarios::{MAX_ANSWERS, MAX_SCENARIOS};
pub use chessmarro_engine::requests::MAX_PLIES;

pub const MAX_BODY_BYTES: usize = 64 << 10;
/// The export of a full classroom, with every text at its longest, is smaller.
pub const MAX_IMPORT_BYTES: u64 = 20 << 30;
pub const MAX_UPLOAD_BYTES: u64 = 128 << 20;
/// What a file of that size holds in 32-bit floats.
pub const MAX_UPLOAD_PARAMETERS: usize = 32 << 20;
/// A larger model is not sent to every student, and answers from the server.
pub const MAX_BROWSER_PARAMETERS: usize = 5_000_000;
pub const MAX_CONNECTIONS: usize = 4_096;
pub const MAX_HEADER_BYTES: usize = 64 << 10;
/// For a request's headers to arrive, and so also for a connection to stay idle.
pub const MAX_IDLE_TIME: Duration = Duration::from_secs(20);
/// How long a body may pause, or fall behind [`MIN_BYTES_PER_SECOND`].
pub const MAX_BODY_TIME: Duration = Duration::from_secs(20);
pub const MIN_BYTES_PER_SECOND: u64 = 200_000;

pub const MAX_NODES: u64 = 20_000;
pub const MAX_CLASSIC_NODES: u64 = 5_000_000;
pub const MAX_SEARCH_TIME: Duration = Duration::from_secs(30);
/// Searches and batches at a time. They all run, so that they share the network's batches.
pub const MAX_SEARCHES: usize = 128;
pub const MAX_UPLOADS: usize = 4;

pub const MAX_REVIEWS: usize = 32;
pub const MAX_REVIEW_GAMES: usize = 20;
pub const MAX_REVIEW_NODES: u64 = 1_000;
pub const MAX_REVIEW_CLASSIC_NODES: u64 = 500_000;
/// Of all a review's positions together.
pub const MAX_ROLLOUTS: u64 = 5_000;

pub const MAX_STUDENTS: usize = 500;
/// Of one student. The browser that joined first makes way.
pub const MAX_BROWSERS: usize = 50;
pub const MAX_STUDENT_GAMES: usize = 1_000;
pub const MAX_GAME_FILE_BYTES: usize = 5 << 20;
/// The newest so many of an account's games are taken each time.
pub const ACCOUNT_GAMES: usize = 50;
pub const MAX_ATTEMPTS: usize = 20_000;
pub const MAX_EXERCISES: usize = 5_000;
pub const MAX_IMPORTED_EXERCISES: usize = 300;
/// A student's moves in one exercise.
pub const MAX_STEPS: usize = 40;
pub const MAX_ASSIGNMENTS: usize = 500;
pub const MAX_ASSIGNED_EXERCISES: usize = 100;
pub const KEY_CHARS: std::ops::RangeInclusive<usize> = 16..=128;

pub const MAX_MODELS: usize = 100;
pub const MAX_LOADED_MODELS: usize = 8;
pub const MAX_TRAINING_STEPS: u64 = 100_000;
pub const MAX_PLAYERS: usize = 64;
pub const MAX_GAMES: usize = 10_000;

pub const MAX_NAME_CHARS: usize = 40;
pub const MAX_TITLE_CHARS: usize = 120;
pub const MAX_COMMENT_CHARS: usize = 500;
pub const MAX_THEMES: usize = 12;
