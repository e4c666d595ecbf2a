//! Grades moves, from what a judge made of the positions before and after them.

mod grade;
mod label;
mod mating_line;

pub use grade::{Grade, JudgedPosition};
pub use label::Label;
pub use mating_line::mating_line;
