//! Choosing and judging moves.

pub mod mate;
