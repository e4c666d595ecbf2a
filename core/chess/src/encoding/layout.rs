//! Which plane holds what, and the order of the 64 move codes.

/// The number of input planes.
pub const PLANES: usize = 77;
/// The number of policy logits.
pub const POLICY_SIZE: usize = 4096;

pub const TURN_PLANE: usize = 12;
pub const FIRST_MOVE_PLANE: usize = 13;
pub(super) const FIRST_KNIGHT_CODE: usize = 56;

/// (file, rank) steps in the order of the move codes.
pub const LINE_STEPS: [(i8, i8); 8] = [
    (0, 1),
    (1, 1),
    (1, 0),
    (1, -1),
    (0, -1),
    (-1, -1),
    (-1, 0),
    (-1, 1),
];
pub const KNIGHT_STEPS: [(i8, i8); 8] = [
    (1, 2),
    (2, 1),
    (2, -1),
    (1, -2),
    (-1, -2),
    (-2, -1),
    (-2, 1),
    (-1, 2),
];
