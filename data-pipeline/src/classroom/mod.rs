//! A classroom's scenarios and answers, as plain text that diffs and merges. Each scenario is a file,
//! `scenarios/ID.jsonl`.

pub(crate) mod import;
mod store;

pub use import::{EXPORT_HEADER, Entry, MAX_ENTRIES, Solution, entries_in, visit_entries};
pub use store::{Classroom, MAX_ANSWERS, MAX_SCENARIOS};

pub use crate::read::scenarios::FORMAT_VERSION;
pub use crate::record::{About, Answer, Scenario};
