//! Why a sound record was left out.

use serde::Serialize;

/// The condition that left something out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    #[strum(to_string = "the rating limits")]
    Rating,
    #[strum(to_string = "the choice of time controls")]
    TimeControl,
    #[strum(to_string = "the lowest clock time")]
    Clock,
    #[strum(to_string = "the ban on bots")]
    Bots,
    #[strum(to_string = "the choice of players")]
    Player,
    #[strum(to_string = "the choice of results")]
    Result,
    #[strum(to_string = "the ply limits")]
    Ply,
    #[strum(to_string = "the choice of moves before a mate")]
    PreMate,
    #[strum(to_string = "the choice of critical positions")]
    Critical,
    #[strum(to_string = "the sampling")]
    Sample,
    #[strum(to_string = "the layout with planes, which needs a move")]
    NoMove,
    #[strum(to_string = "merging, as held-out repeats of training positions")]
    HeldOutRepeat,
    #[strum(to_string = "having no moves")]
    NoMoves,
}
