//! Which column of a table holds what.

use std::fmt;

use chessmarro_chess::fen::parse_fen_noting;
use chessmarro_chess::notation::move_words;
use chessmarro_chess::pgn::{check_variant, starts_with_tag};
use chessmarro_chess::{Fault, Reason, Repair, excerpt};
use shakmaty::Chess;

use super::record::Record;
use super::{cells, planes};
use crate::read::selection::Selection;
use crate::read::stop::FileProblem;
use crate::record::column::plain;
use crate::record::{Caption, Column, Filter};

#[derive(Clone)]
pub(super) struct Layout {
    pub names: Vec<String>,
    /// The header is one of the rows, so it may come again, and a longer row is out of step.
    pub has_header_row: bool,
    pub by_role: [Option<usize>; Column::COUNT],
    /// What a result of 0 is for White: a loss among points, or a draw among signs.
    pub zero_result: i8,
    /// `None` unless captions are wanted.
    pub caption: Option<CaptionColumns>,
}

/// These are not roles, so that they play no part in finding a table's header or its chess.
#[derive(Clone, Copy)]
pub(super) struct CaptionColumns {
    pub title: Option<usize>,
    pub comment: Option<usize>,
    pub hint: Option<usize>,
}

/// One row's cells, by role.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub layout: &'a Layout,
    record: &'a Record,
}

impl<'a> Cells<'a> {
    /// Empty where the table has no such column.
    pub fn get(self, role: Column) -> &'a str {
        match self.layout.index(role) {
            Some(index) if role.holds_words() => self.record.words(index),
            Some(index) => self.record.cell(index),
            None => "",
        }
    }

    /// A cell as `parse` reads it; `None` if it is empty.
    pub fn parse<T>(
        self,
        role: Column,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        let cell = self.get(role);
        let unreadable = || {
            Reason::BadValue.because(format!(
                "\"{}\" cannot be the {role}; correct it or leave it empty",
                excerpt(cell)
            ))
        };
        (!cell.is_empty())
            .then(|| parse(cell).ok_or_else(unreadable))
            .transpose()
    }

    /// The position, from its FEN or its planes.
    pub fn position(self, note: &mut dyn FnMut(Repair)) -> Result<Chess, Fault> {
        check_variant(self.get(Column::Variant))?;
        if self.layout.has(Column::Planes) {
            planes::position(self.get(Column::Planes))
        } else {
            parse_fen_noting(self.get(Column::Fen), note)
        }
    }

    pub fn caption(self) -> Option<Caption> {
        let columns = self.layout.caption?;
        let text = |index: Option<usize>| index.map_or("", |index| self.record.words(index)).to_owned();
        Some(Caption {
            title: text(columns.title),
            comment: text(columns.comment),
            hint: text(columns.hint),
            puzzle: None,
        })
    }

    /// The result for White.
    pub fn result(self) -> Result<Option<i8>, Fault> {
        // Chess.com's tables may show a variant only by how the game was lost.
        let fates = [Column::WhiteResult, Column::BlackResult].map(|role| self.get(role));
        let variant = fates
            .into_iter()
            .find(|fate| ["kingofthehill", "threecheck", "bughousepartnerlose"].contains(fate));
        check_variant(variant.unwrap_or_default())?;
        let numbered = |cell| match cells::decimal(cell)? {
            1.0 => Some(Some(1)),
            0.5 => Some(Some(0)),
            0.0 => Some(Some(self.layout.zero_result)),
            -1.0 => Some(Some(-1)),
            _ => None,
        };
        let result = self.parse(Column::Result, |cell| {
            cells::worded_result(cell).or_else(|| numbered(cell))
        })?;
        // Lichess names no winner of a draw. That may also be a flag that fell against a bare king.
        let is_drawn = match self.get(Column::Status).to_lowercase().as_str() {
            "draw" | "stalemate" | "insufficientmaterialclaim" => true,
            "outoftime" => self.layout.has(Column::Result) && self.layout.is_lichess_export(),
            _ => false,
        };
        let fate = self.parse(Column::WhiteResult, cells::white_fate)?;
        Ok(result.flatten().or(fate.flatten()).or(is_drawn.then_some(0)))
    }
}

impl Layout {
    pub fn index(&self, role: Column) -> Option<usize> {
        self.by_role[role as usize]
    }

    pub fn has(&self, role: Column) -> bool {
        self.index(role).is_some()
    }

    /// Whether the table has our datasets' columns, and so their meanings.
    pub fn is_ours(&self) -> bool {
        self.has(Column::Fold)
    }

    /// A dataset does not know who played its games, so it cannot be selected from as they could.
    pub fn check_selection(
        &self,
        selection: &Selection,
        sample: &[Record],
        is_without_bots: bool,
    ) -> Result<(), FileProblem> {
        let has_author = |record: &Record| {
            self.index(Column::Author)
                .is_some_and(|index| !record.cell(index).is_empty())
        };
        match self.is_ours() {
            true if selection.no_bots && !is_without_bots => Err(FileProblem::CannotSelect(Filter::Bots)),
            true if !selection.players.is_empty() && !sample.iter().any(has_author) => {
                Err(FileProblem::CannotSelect(Filter::Player))
            }
            _ => Ok(()),
        }
    }

    /// Whether it has the fields of the games that Lichess's API gives, and so their units.
    pub fn is_lichess_export(&self) -> bool {
        let is_its_own = |name: String| {
            name.starts_with("playerswhite")
                || matches!(name.as_str(), "lastmoveat" | "perf" | "clockinitial")
        };
        self.names.iter().map(|name| plain(name)).any(is_its_own)
    }

    /// A column's header as [`plain`] writes it; empty if it has none.
    pub fn header(&self, role: Column) -> String {
        self.index(role)
            .and_then(|index| self.names.get(index))
            .map(|name| plain(name))
            .unwrap_or_default()
    }

    fn label(&self, index: usize) -> String {
        let name = self.names.get(index).filter(|name| !name.is_empty());
        name.map_or_else(
            || (index + 1).to_string(),
            |name| format!("\"{}\"", excerpt(name)),
        )
    }

    pub fn labels(&self, indices: impl IntoIterator<Item = usize>) -> String {
        const SHOWN: usize = 12;
        let labels = indices.into_iter().take(SHOWN + 1).enumerate();
        labels
            .map(|(i, index)| {
                if i < SHOWN {
                    self.label(index)
                } else {
                    "…".to_owned()
                }
            })
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn is_header(&self, record: &Record) -> bool {
        let mut pairs = self.names.iter().zip(&record.cells);
        self.has_header_row
            && !self.names.is_empty()
            && record.cells.len() >= self.names.len()
            && pairs.all(|(name, cell)| name.eq_ignore_ascii_case(cell.trim()))
    }

    /// A header met again, as in files that were joined, or a row with only unrelated cells.
    pub fn has_nothing_in(&self, record: &Record) -> bool {
        let is_blank = |&index: &usize| record.cells.get(index).is_none_or(|cell| cell.trim().is_empty());
        record.broken.is_none()
            && (self.is_header(record) || self.has_header_row && self.by_role.iter().flatten().all(is_blank))
    }

    pub fn cells_of<'a>(&'a self, record: &'a Record) -> Result<Cells<'a>, Fault> {
        let width = self.names.len();
        if let Some(fault) = &record.broken {
            return Err(fault.clone());
        }
        let is_too_wide = || {
            record
                .cells
                .iter()
                .skip(width)
                .any(|cell| !cell.trim().is_empty())
        };
        if self.has_header_row && width > 0 && is_too_wide() {
            let cells = record.cells.len();
            return Err(Reason::BrokenRow.because(format!(
                "the row has {cells} cells and the header {width}; put quotes round a cell that holds the separator"
            )));
        }
        Ok(Cells { layout: self, record })
    }

    /// The words that show which piece letters the table uses.
    pub fn move_words<'a>(&self, records: &'a [Record]) -> impl Iterator<Item = &'a str> + use<'a> {
        let index = [Column::Move, Column::Moves, Column::Puzzle, Column::Line]
            .into_iter()
            .find_map(|role| self.index(role));
        let cells = records.iter().filter_map(move |record| Some(record.cell(index?)));
        // In a whole PGN, tags such as `[ECO "B32"]` are not moves.
        cells
            .flat_map(str::lines)
            .filter(|line| !starts_with_tag(line))
            .flat_map(move_words)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let used: Vec<_> = Column::all()
            .filter_map(|role| Some(format!("{role}={}", self.label(self.index(role)?))))
            .collect();
        write!(f, "columns {}", used.join(", "))?;
        let unused = self.labels(
            (0..self.names.len())
                .filter(|&index| !self.names[index].is_empty() && !self.by_role.contains(&Some(index))),
        );
        if !unused.is_empty() {
            write!(f, "; not used: {unused}")?;
        }
        if self.has(Column::Puzzle) {
            f.write_str("; the first move of each puzzle is the opponent's")?;
        }
        Ok(())
    }
}
