//! What is counted in one group of rows.

use polars_core::prelude::{Column, DataFrame, DataType, PolarsResult};
use xxhash_rust::xxh3::xxh3_64;

use crate::dataset::Row;
use crate::error::{Error, Result};

const RATING_STEP: i32 = 200;
const VALUE_BINS: i32 = 11;
const LONG_MATE: i32 = 6;

/// Something that rows are sorted into numbered bins by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    pub const ALL: [Topic; 7] = [
        Topic::Label,
        Topic::Side,
        Topic::Phase,
        Topic::Rating,
        Topic::Value,
        Topic::Result,
        Topic::Mate,
    ];

    fn bin(self, row: &Row) -> Option<i32> {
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

    fn count(self, rows: &[Row]) -> PolarsResult<Vec<((Topic, i32), u64)>> {
        let bins: Vec<_> = rows.iter().filter_map(|row| self.bin(row)).collect();
        let frame = DataFrame::new_infer_height(vec![
            Column::new("bin".into(), &bins),
            Column::new("rows".into(), &bins),
        ])?;
        let counted = frame.group_by(["bin"])?.select(["rows"]).count()?;
        let counts = counted.column("rows_count")?.cast(&DataType::UInt64)?;
        Ok(counted
            .column("bin")?
            .i32()?
            .into_no_null_iter()
            .map(|bin| (self, bin))
            .zip(counts.u64()?.into_no_null_iter())
            .collect())
    }
}

pub(super) struct Facts {
    pub bins: Vec<((Topic, i32), u64)>,
    /// Each row's position, hashed, and whether the row is held out.
    pub keys: Vec<(u64, bool)>,
    /// Each run of rows with one game and one side of the split.
    pub games: Vec<(i64, bool)>,
}

impl Facts {
    pub fn of(rows: &[Row], held_out: Option<u8>) -> Result<Self> {
        let is_held_out = |row: &Row| Some(row.fold) == held_out;
        let bins = Topic::ALL
            .into_iter()
            .map(|topic| topic.count(rows))
            .collect::<PolarsResult<Vec<_>>>();
        let mut games: Vec<_> = rows
            .iter()
            .filter_map(|row| Some((row.game?, is_held_out(row))))
            .collect();
        games.dedup();
        Ok(Facts {
            bins: bins.map_err(|error| Error::input("the dataset", error))?.concat(),
            keys: rows
                .iter()
                .map(|row| (xxh3_64(row.fen.position_key().as_bytes()), is_held_out(row)))
                .collect(),
            games,
        })
    }
}
