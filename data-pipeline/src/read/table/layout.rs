//! Which column of a table holds what.

use std::borrow::Cow;
use std::fmt;

use chessmarro_chess::fen::parse_fen_noting;
use chessmarro_chess::notation::move_words;
use chessmarro_chess::pgn::{TimeUnit, check_variant, starts_with_tag};
use chessmarro_chess::{Fault, Reason, Repair, excerpt};
use shakmaty::{Chess, Color, Position, Role};

use super::record::Record;
use super::{cells, planes};
use crate::read::meaning::Seat;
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
    /// Each FEN is the position that its row's move has led to.
    pub fens_follow_moves: bool,
    /// The column of colours is the opponent's, or is true for Black.
    pub inverts_color: bool,
    /// The one name that every game has, if there is one.
    pub player: Option<String>,
    pub time_unit: TimeUnit,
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
    pub record: &'a Record,
}

impl<'a> Cells<'a> {
    /// Empty where the table has no such column.
    #[inline]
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
        match self.get(Column::Fen) {
            _ if self.layout.has(Column::Planes) => planes::position(self.get(Column::Planes)),
            board
                if !board.contains(' ')
                    && let Some(turn) = self.player() =>
            {
                parse_fen_noting(&format!("{board} {}", turn.char()), note)
            }
            fen => parse_fen_noting(fen, note),
        }
    }

    /// Who is to move, without the cost of a position where the FEN says it.
    pub fn seat(self) -> Seat {
        let written = self.get(Column::Fen).split_ascii_whitespace().nth(1);
        let turn = written.map(|turn| Color::from_white(matches!(turn, "w" | "W")));
        let of_position = || Some(self.position(&mut |_| {}).ok()?.turn());
        let is_game = self.layout.has(Column::Moves);
        Seat {
            turn: turn
                .or_else(|| (!is_game).then(of_position)?)
                .unwrap_or(Color::White),
            player: self.player(),
        }
    }

    /// The colour of the one whose games these are.
    pub fn player(self) -> Option<Color> {
        if self.layout.has(Column::Color) {
            let cell = self.get(Column::Color);
            return Some(
                cells::colour(cell).or_else(|| cells::truth(cell).map(Color::from_white))?
                    ^ self.layout.inverts_color,
            );
        }
        let name = self.layout.player.as_deref().unwrap_or(self.get(Column::Author));
        if name.is_empty() {
            return None;
        }
        let has_name = |side: &Color| {
            self.get(side.fold_wb(Column::White, Column::Black))
                .eq_ignore_ascii_case(name)
        };
        Color::ALL.into_iter().find(has_name)
    }

    /// A side's cell, from columns for White and Black or else for the player and the opponent.
    fn of_side(self, side: Color, player: Option<Color>, roles: [Column; 4]) -> &'a str {
        let [white, black, own, other] = roles;
        match (self.get(side.fold_wb(white, black)), player) {
            ("", Some(player)) => self.get(if player == side { own } else { other }),
            (cell, _) => cell,
        }
    }

    pub fn name(self, side: Color, player: Option<Color>) -> &'a str {
        self.of_side(
            side,
            player,
            [Column::White, Column::Black, Column::Author, Column::Opponent],
        )
    }

    pub fn rating(self, side: Color, player: Option<Color>) -> &'a str {
        self.of_side(
            side,
            player,
            [
                Column::WhiteRating,
                Column::BlackRating,
                Column::Rating,
                Column::OpponentRating,
            ],
        )
    }

    /// Times come before the name of a speed.
    pub fn time_control(self) -> &'a str {
        let minutes = self.get(Column::Minutes);
        if minutes.is_empty() {
            self.get(Column::TimeControl)
        } else {
            minutes
        }
    }

    /// The row's move, put together if its parts have columns of their own.
    pub fn played(self) -> Cow<'a, str> {
        let whole = match self.get(Column::Move) {
            "" if self.layout.has(Column::Line) => {
                move_words(self.get(Column::Line)).next().unwrap_or_default()
            }
            "" => self.get(Column::To),
            whole => whole,
        };
        let has_parts = self.layout.has(Column::From) || self.layout.has(Column::Piece);
        let Some(to) = has_parts.then(|| cells::square(whole)).flatten() else {
            return whole.into();
        };
        let letter = |role| {
            cells::piece(self.get(role))
                .filter(|&piece| piece != Role::Pawn)
                .map(Role::upper_char)
        };
        let promotion =
            String::from_iter(letter(Column::Promotion).map(|letter| letter.to_ascii_lowercase()));
        match (
            cells::square(self.get(Column::From)),
            cells::piece(self.get(Column::Piece)),
        ) {
            (Some(from), _) => format!("{from}{to}{promotion}").into(),
            (None, Some(_)) => format!("{}{to}{promotion}", String::from_iter(letter(Column::Piece))).into(),
            (None, None) if self.layout.has(Column::Move) => whole.into(),
            // The square alone would pass for a pawn's move.
            (None, None) => format!("to {to}").into(),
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
        self.names
            .iter()
            .any(|name| name.starts_with("players") && plain(name).starts_with("white"))
            || self.has_header(&["lastmoveat", "perf", "clockinitial"])
    }

    pub fn has_header(&self, headers: &[&str]) -> bool {
        self.names
            .iter()
            .any(|name| headers.contains(&plain(name).as_str()))
    }

    /// Whether its moves are an engine's or a solution's, and not somebody's choice.
    pub fn has_best_moves(&self) -> bool {
        let header = self.header(Column::Move);
        self.has(Column::Line)
            || self.has(Column::Rank)
            || header.contains("best")
            || header.contains("solution")
    }

    /// How messages speak of a column.
    pub fn subject(&self, role: Column) -> String {
        format!("column {}", self.labels(self.index(role)))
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
        // A side to move says nothing without its position.
        let mut used = self
            .by_role
            .iter()
            .flatten()
            .filter(|&&index| Some(index) != self.index(Column::Color));
        record.broken.is_none() && (self.is_header(record) || self.has_header_row && used.all(is_blank))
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
        let index = [
            Column::Move,
            Column::Moves,
            Column::Puzzle,
            Column::PuzzleSolution,
            Column::Line,
        ]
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
        if self.fens_follow_moves {
            f.write_str("; each FEN is the position after its row's move")?;
        }
        if self.time_unit == TimeUnit::Minutes {
            f.write_str("; time controls are in minutes")?;
        }
        Ok(())
    }
}
