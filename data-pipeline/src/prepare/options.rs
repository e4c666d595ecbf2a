//! The settings of `prepare`.

use chessmarro_chess::Language;

use crate::hint::Wording;
use crate::read::{ReadOptions, Selection, Yield};
use crate::record::{Column, EvalUnit, ResultUnit, Viewpoint};

/// How to read the inputs. The default keeps everything and detects the rest.
#[derive(Clone, Debug, Default)]
pub struct PrepareOptions {
    pub selection: Selection,
    /// Stop at the first bad record.
    pub strict: bool,
    /// Keep the sound rows of a table even if most are rejected.
    pub lenient: bool,
    /// Where whole games are read, keep one with a bad move as far as it can be played.
    pub keeps_broken_games: bool,
    /// The language of the piece letters.
    pub language: Option<Language>,
    /// Table columns that the user chose, each by its header or by its number from 1.
    pub columns: Vec<(Column, String)>,
    /// Whose side evaluations are from.
    pub eval_side: Option<Viewpoint>,
    /// What evaluations are measured in.
    pub eval_unit: Option<EvalUnit>,
    /// Whose a table's results are, if they name no colour.
    pub result_side: Option<Viewpoint>,
    /// What numbers they are written as.
    pub result_unit: Option<ResultUnit>,
    /// Merge rows that have the same position into one with a soft target.
    pub dedupe: bool,
    /// Give the games' players in the report. No file gets them.
    pub keeps_names: bool,
    /// How messages name these settings.
    pub wording: Wording,
}

impl PrepareOptions {
    pub(super) fn for_readers(&self, yields: Yield) -> ReadOptions {
        ReadOptions {
            yields,
            selection: self.selection.clone(),
            language: self.language,
            columns: self.columns.clone(),
            eval_side: self.eval_side,
            eval_unit: self.eval_unit,
            keeps_names: self.keeps_names,
            result_side: self.result_side,
            result_unit: self.result_unit,
            // A strict run names the first bad record instead.
            lenient: self.lenient || self.strict,
            keeps_broken_games: self.keeps_broken_games,
            wording: self.wording,
        }
    }
}
