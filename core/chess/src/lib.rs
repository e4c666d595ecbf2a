//! Positions, moves, games and their encodings.
