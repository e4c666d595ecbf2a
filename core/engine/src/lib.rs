//! Choosing and judging moves.
