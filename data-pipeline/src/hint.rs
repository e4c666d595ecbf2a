//! The parts of messages that speak of a setting. Each front end has its own names for settings, so it
//! gives the library a [`Wording`], which is then used in errors, rejections, notes and warnings alike.

use std::fmt;

use chessmarro_chess::{Fault, Language};

use crate::record::{Column, EvalUnit, Filter, ResultUnit, Viewpoint};

/// Something that the user can state about a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    EvalUnit(EvalUnit),
    EvalSide(Viewpoint),
    ResultUnit(ResultUnit),
    ResultSide(Viewpoint),
    /// The column is numbered from 1.
    Column(Column, usize),
    /// No column has this role.
    NoColumn(Column),
}

/// A phrase about a setting. Its `Display` is the neutral wording, for a reader with no command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// A whole sentence: the moves are legal in both languages, so the user must choose.
    ChooseLanguage(Language, Language),
    /// How to ask for one of a file's possible readings.
    Choose(Setting),
    /// Advice for a table whose rows are mostly rejected.
    CheckReading,
    /// Advice for an evaluation that does not fit the detected unit.
    StateEvalUnit,
    /// How to overrule the detected unit and side.
    OverrideEvalScale,
    /// The name of the setting that chose a column for this role.
    ColumnSetting(Column),
    /// Advice for two columns, numbered from 1, that suit one role.
    ChooseColumn {
        role: Column,
        first: usize,
        second: usize,
    },
    /// Advice for a table in which no positions or games were found.
    NameChessColumn,
    /// The name of the setting that left something out.
    FilterSetting(Filter),
    /// The name of the way to merge repeated positions.
    Dedupe,
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Hint::ChooseLanguage(first, second) => {
                f.write_str(&Fault::ambiguous_language(first, second).detail.text)
            }
            Hint::Choose(Setting::EvalUnit(unit)) => write!(f, "put {} in its header.", <&str>::from(unit)),
            Hint::Choose(Setting::EvalSide(side) | Setting::ResultSide(side)) => {
                write!(f, "put {} in its header.", <&str>::from(side))
            }
            Hint::Choose(Setting::ResultUnit(_)) => {
                f.write_str("write a draw as 1/2-1/2 and a win as 1-0 or 0-1.")
            }
            Hint::Choose(Setting::Column(role, number)) => {
                write!(f, "give column {number} the header {role}.")
            }
            Hint::Choose(Setting::NoColumn(role)) => write!(f, "delete the column of the {role}."),
            Hint::CheckReading => f.write_str("check its headers, or delete those rows"),
            Hint::StateEvalUnit => f.write_str("say which"),
            Hint::OverrideEvalScale => f.write_str("if that is wrong, state the unit and the side"),
            Hint::ColumnSetting(role) => write!(f, "the {role}"),
            Hint::ChooseColumn { .. } => f.write_str("choose one, or delete the other"),
            Hint::NameChessColumn => f.write_str("give it the header fen or moves"),
            Hint::FilterSetting(filter) => filter.fmt(f),
            Hint::Dedupe => f.write_str("preparing the data with deduplication"),
        }
    }
}

/// How a front end words hints. The default is neutral.
#[derive(Clone, Copy, Debug)]
pub struct Wording(pub fn(Hint) -> String);

impl Wording {
    pub fn of(self, hint: Hint) -> String {
        self.0(hint)
    }
}

impl Default for Wording {
    fn default() -> Self {
        Wording(|hint| hint.to_string())
    }
}
