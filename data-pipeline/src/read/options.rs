//! What the readers are told.

use chessmarro_chess::Language;

use super::selection::Selection;
use crate::hint::Wording;
use crate::record::{Column, EvalUnit, ResultUnit, Viewpoint};

/// What readers make of a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Yield {
    #[default]
    Rows,
    /// Rows that keep the title and comment cells of a table of positions.
    CaptionedRows,
    /// Games are kept whole, and make no rows.
    WholeGames,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ReadOptions {
    pub yields: Yield,
    /// Readers apply it themselves, so that an unwanted game is never played through.
    pub selection: Selection,
    pub language: Option<Language>,
    pub columns: Vec<(Column, String)>,
    pub eval_side: Option<Viewpoint>,
    pub eval_unit: Option<EvalUnit>,
    pub keeps_names: bool,
    pub result_side: Option<Viewpoint>,
    pub result_unit: Option<ResultUnit>,
    /// Whether a table may have most of its rows rejected.
    pub lenient: bool,
    pub keeps_broken_games: bool,
    pub wording: Wording,
}

impl ReadOptions {
    /// Whether the user gave this role a column, or said that it has none.
    pub fn chose(&self, role: Column) -> bool {
        self.columns.iter().any(|(chosen, _)| *chosen == role)
    }
}
