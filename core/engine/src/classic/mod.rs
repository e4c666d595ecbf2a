//! `classic`, an alpha-beta engine that needs no model.

mod alpha_beta;
mod evaluate;
pub(crate) mod exchange;
mod history;
mod move_list;
pub mod nnue;
mod node;
mod picker;
mod quiescence;
mod root;
mod scores;
mod table;

pub use root::Classic;
pub(crate) use scores::score_of;
