//! Rows reduced to what a network learns from.

use shakmaty::uci::UciMove;

use crate::dataset::Row;
use crate::dataset::columns::{Columns, text_at};
use crate::encoding::{Bitboards, Planes, policy_index};

/// A row held small, for the shuffle window. Its planes are made when its batch is.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    board: Bitboards,
    target: Target,
    value: Option<f32>,
    weight: f32,
}

#[derive(Clone, Debug)]
enum Target {
    None,
    One(u16),
    Shares(std::sync::Arc<Vec<(u16, f32)>>),
}

fn index_of(uci: UciMove) -> Result<u16, String> {
    policy_index(uci).ok_or_else(|| format!("no piece moves {uci}"))
}

fn board_of(fen: &str) -> Result<Bitboards, String> {
    Bitboards::from_stored_fen(fen.as_bytes()).ok_or_else(|| format!("broken FEN {fen:?}"))
}

impl Sample {
    /// The columns that [`Sample::read`] looks at.
    pub const COLUMNS: [&str; 7] = ["fen", "move", "value", "fold", "weight", "policy", "best"];

    pub fn read(columns: &Columns, i: usize) -> Result<Self, String> {
        if columns.has_details(i) {
            return Sample::of(&columns.row(i)?);
        }
        let (value, weight) = columns.value_and_weight(i)?;
        Ok(Sample {
            board: board_of(text_at(&columns.fen, i).unwrap_or_default())?,
            target: columns.played(i)?.map(index_of).transpose()?.map_or(Target::None, Target::One),
            value,
            weight: weight.unwrap_or(1.0),
        })
    }

    fn of(row: &Row) -> Result<Self, String> {
        let shares = row.policy_target().map(|(uci, share)| Ok((index_of(uci)?, share)));
        let shares = shares.collect::<Result<Vec<_>, String>>()?;
        Ok(Sample {
            board: board_of(row.fen.as_str())?,
            target: match shares[..] {
                [] => Target::None,
                [(index, _)] => Target::One(index),
                _ => Target::Shares(shares.into()),
            },
            value: row.value,
            weight: row.details().weight.unwrap_or(1.0),
        })
    }
}

/// Encoded positions with their targets. The vectors run in step.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Batch {
    /// The packed input planes.
    pub planes: Vec<Planes>,
    /// The value to learn, where one is known.
    pub values: Vec<Option<f32>>,
    /// How much each position counts.
    pub weights: Vec<f32>,
    targets: Vec<(u16, f32)>,
    target_ends: Vec<usize>,
}

impl Batch {
    /// Encodes rows in the order given.
    ///
    /// # Errors
    /// When a row's FEN is broken or its move is illegal, as in a dataset edited by hand.
    pub fn of_rows(rows: &[Row]) -> crate::Result<Self> {
        let samples = rows.iter().map(Sample::of).collect::<Result<Vec<_>, _>>();
        Batch::of(&samples.map_err(edited)?)
    }

    pub(super) fn of(samples: &[Sample]) -> crate::Result<Self> {
        let mut batch = Batch {
            planes: samples.iter().map(|sample| sample.board.planes()).collect(),
            values: samples.iter().map(|sample| sample.value).collect(),
            weights: samples.iter().map(|sample| sample.weight).collect(),
            targets: Vec::with_capacity(samples.len()),
            target_ends: Vec::with_capacity(samples.len()),
        };
        for (sample, planes) in samples.iter().zip(&batch.planes) {
            let start = batch.targets.len();
            match &sample.target {
                Target::None => {}
                Target::One(index) => batch.targets.push((*index, 1.0)),
                Target::Shares(shares) => batch.targets.extend_from_slice(shares),
            }
            if !batch.targets[start..].iter().all(|&(index, _)| planes.is_legal(index)) {
                return Err(edited("a move is illegal in its position".to_owned()));
            }
            batch.target_ends.push(batch.targets.len());
        }
        Ok(batch)
    }

    /// The policy indices that position `i` should play, with their shares; empty if it has none.
    pub fn policy_target(&self, i: usize) -> &[(u16, f32)] {
        let start = i.checked_sub(1).map_or(0, |before| self.target_ends[before]);
        &self.targets[start..self.target_ends[i]]
    }

    /// The right moves of position `i`, which was made from `row`, and its policy target; each
    /// move as its place among the legal ones.
    pub fn answers(&self, i: usize, row: &Row) -> (Vec<usize>, Vec<(usize, f32)>) {
        let slot = |index| self.planes[i].legal_moves_before(index);
        let right = row.right_moves().iter().filter_map(|&uci| policy_index(uci)).map(slot);
        (right.collect(), self.policy_target(i).iter().map(|&(index, share)| (slot(index), share)).collect())
    }
}

fn edited(problem: String) -> crate::Error {
    crate::Error::input(
        "the dataset",
        format!("{problem}; if it was edited, pass it through `chessmarro prepare` again"),
    )
}
