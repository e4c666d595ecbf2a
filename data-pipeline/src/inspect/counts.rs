//! Counts rows with polars. The table has a row for each combination of bins that occurs, so its size
//! is bounded however large the dataset is, and every histogram is a sum over it.

use polars_core::prelude::{Column, DataFrame, PolarsResult};
use strum::IntoEnumIterator;

use super::topic::Topic;
use crate::record::Row;

const ROWS: &str = "rows";

/// A column of bins for each [`Topic`], null where it is unknown, and one with the number of rows.
pub(super) struct Counts(DataFrame);

impl Counts {
    pub fn of(rows: &[Row]) -> PolarsResult<Self> {
        let mut columns = vec![Column::new(ROWS.into(), vec![1u64; rows.len()])];
        for topic in Topic::iter() {
            let bins: Vec<_> = rows.iter().map(|row| topic.bin(row)).collect();
            columns.push(Column::new(topic.name().into(), bins));
        }
        let frame = DataFrame::new_infer_height(columns)?;
        sum_by(&frame, Topic::iter()).map(Counts)
    }

    pub fn plus(self, other: &Counts) -> PolarsResult<Self> {
        sum_by(&self.0.vstack(&other.0)?, Topic::iter()).map(Counts)
    }

    /// Each bin that has rows, in rising order, with their number.
    pub fn by(&self, topic: Topic) -> PolarsResult<Vec<(i32, u64)>> {
        let sums = sum_by(&self.0, [topic])?;
        let bins = sums.column(topic.name())?.i32()?.iter();
        let rows = sums.column(ROWS)?.u64()?.iter();
        let mut counts: Vec<_> = bins.zip(rows).filter_map(|(bin, rows)| bin.zip(rows)).collect();
        counts.sort_unstable();
        Ok(counts)
    }
}

#[expect(
    deprecated,
    reason = "the successor of `GroupBy::sum` is in polars-lazy, a far larger build"
)]
fn sum_by(frame: &DataFrame, topics: impl IntoIterator<Item = Topic>) -> PolarsResult<DataFrame> {
    let keys = topics.into_iter().map(Topic::name);
    let mut sums = frame.group_by(keys)?.select([ROWS]).sum()?;
    sums.rename(&format!("{ROWS}_sum"), ROWS.into())?;
    Ok(sums)
}

#[cfg(test)]
mod tests {
    use shakmaty::Chess;

    use super::*;

    fn rated(ratings: &[Option<u16>]) -> Counts {
        let row = |&rating| {
            let mut row = Row::of(&Chess::new());
            row.rating = rating;
            row
        };
        Counts::of(&ratings.iter().map(row).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn counts_add_up_and_leave_out_what_is_unknown() {
        let counts = rated(&[]).plus(&rated(&[Some(2000), None, Some(1500)])).unwrap();
        let counts = counts.plus(&rated(&[Some(1599), None])).unwrap();
        assert_eq!(counts.by(Topic::Rating).unwrap(), [(7, 2), (10, 1)]);
        assert_eq!(counts.by(Topic::Side).unwrap(), [(0, 5)]);
        assert_eq!(counts.by(Topic::Mate).unwrap(), []);
        assert_eq!(rated(&[]).by(Topic::Side).unwrap(), []);
    }
}
