//! `classic`, an alpha-beta engine that needs no network.

mod alpha_beta;
mod evaluate;
pub(crate) mod exchange;
mod move_list;
mod node;
mod picker;
mod root;
mod scores;
mod table;

pub use root::Classic;
pub(crate) use scores::score_of;
