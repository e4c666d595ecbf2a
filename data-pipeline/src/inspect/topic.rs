//! The things that rows are counted by, and their bins.

use crate::record::Row;

const RATING_STEP: i32 = 200;
const VALUE_BINS: i32 = 11;
const LONG_MATE: i32 = 6;

/// Something that rows are sorted into numbered bins by.
#[derive(Clone, Copy, Debug, strum::EnumIter, strum::IntoStaticStr)]
pub(super) enum Topic {
    Label,
    Side,
    Phase,
    Rating,
    Value,
    Result,
    Mate,
}

impl Topic {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// `None` where the row does not say.
    pub fn bin(self, row: &Row) -> Option<i32> {
        match self {
            Topic::Label => Some(2 * i32::from(row.played.is_some()) + i32::from(row.value.is_some())),
            Topic::Side => Some(row.fen.turn().is_black().into()),
            Topic::Phase => Some(row.fen.phase() as i32),
            Topic::Rating => row.rating.map(|rating| i32::from(rating) / RATING_STEP),
            Topic::Value => row
                .value
                .map(|value| (((value + 1.0) / 2.0 * VALUE_BINS as f32) as i32).min(VALUE_BINS - 1)),
            Topic::Result => row.result.map(|result| 1 - i32::from(result)),
            Topic::Mate => row
                .plies_to_mate
                .filter(|plies| plies % 2 == 1)
                .map(|plies| (i32::from(plies) / 2 + 1).min(LONG_MATE)),
        }
    }

    pub fn label(self, bin: i32) -> String {
        let one_of = |names: &[&str]| names[bin as usize].to_owned();
        let edge = |bin: i32| 2.0 * f64::from(bin) / f64::from(VALUE_BINS) - 1.0;
        match self {
            Topic::Label => one_of(&["neither", "value only", "move only", "move and value"]),
            Topic::Side => one_of(&["white", "black"]),
            Topic::Phase => one_of(&["opening", "middlegame", "endgame"]),
            Topic::Rating => format!("{}-{}", bin * RATING_STEP, (bin + 1) * RATING_STEP - 1),
            Topic::Value => format!("{:+.2} to {:+.2}", edge(bin), edge(bin + 1)),
            Topic::Result => one_of(&["win", "draw", "loss"]),
            Topic::Mate => format!("{bin}{}", if bin == LONG_MATE { " or more" } else { "" }),
        }
    }
}
