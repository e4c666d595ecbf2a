//! Uses every public item of release 0.1.0, so that a change that would break a user's code breaks
//! this crate first. Its modules follow the released ones, with a function for each type.
//!
//! Nothing here is called, so no code is generated. When it stops compiling, bring the old path or
//! signature back in that crate's `compat.rs`; change these files only to add a release's new items.

#![allow(dead_code, reason = "type-checking is the test")]
#![allow(
    clippy::type_complexity,
    clippy::too_many_arguments,
    reason = "the signatures are the release's"
)]

/// `implements!(Row: Clone, Debug)` compiles only if the type has each of the traits.
macro_rules! implements {
    ($type:ty: $($bound:path),+) => {{
        fn check<Checked: $($bound +)+>() {}
        check::<$type>();
    }};
}

mod cli;
mod configs;
mod data;
mod infer;
mod model;
mod play;
mod train;
mod web;
