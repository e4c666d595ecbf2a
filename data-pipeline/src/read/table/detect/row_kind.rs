//! Decides whether a table's rows are positions, games or puzzles.

use chessmarro_chess::notation::{Reader, move_words, play_line};
use chessmarro_chess::parse_fen;

use super::search::Search;
use crate::read::stop::FileProblem;
use crate::read::table::record::Record;
use crate::read::table::{cells, games};
use crate::record::Column;

/// The share of a column that leaves room for a few broken rows.
const MOST: f32 = 0.95;

impl Search<'_> {
    /// Also drops the roles that such a row has no use for.
    pub fn settle_row_kind(&mut self) -> Result<(), FileProblem> {
        self.settle_lines()?;
        let has_position = self.has_any(&[Column::Fen, Column::Planes]);
        let moves = self
            .layout
            .index(Column::Moves)
            .filter(|_| !self.was_chosen(Column::Moves));
        if let (Some(moves), true) = (moves, has_position) {
            let is_single = |cell: &str| move_words(cell).count() == 1;
            let role = if self.has_any(&[Column::Move, Column::Index]) {
                None
            } else if self.are_puzzles(moves) {
                Some(Column::Puzzle)
            } else if self.share(moves, is_single) == Some(1.0) {
                Some(Column::Move)
            } else {
                Some(Column::Moves)
            };
            self.set(Column::Moves, None);
            if let Some(role) = role {
                self.set(role, Some(moves));
            }
        }
        if !has_position && !self.layout.has(Column::Moves) {
            let lone = self
                .layout
                .index(Column::Move)
                .filter(|&index| self.mostly(index, cells::holds_game));
            let moves = lone.ok_or_else(|| FileProblem::NoChessColumn {
                headers: self.layout.labels(0..self.width),
            })?;
            self.set(Column::Moves, Some(moves));
        }
        // Chess.com's tables have a `fen` too, but it is where the game ended.
        if self.layout.has(Column::Moves) && self.layout.has(Column::Fen) && !self.was_chosen(Column::Fen) {
            let mut from_start = self.layout.clone();
            from_start.by_role[Column::Fen as usize] = None;
            if games::readable(&from_start, &self.sample, self.options)
                > games::readable(&self.layout, &self.sample, self.options)
            {
                self.layout = from_start;
            }
        }
        for role in Column::all() {
            if !self.has_use_for(role) {
                self.set(role, None);
            }
        }
        let signed = self.layout.index(Column::Result).is_some_and(|index| {
            self.sample
                .iter()
                .any(|record| cells::whole(record.cell(index)) == Some(-1))
        });
        self.layout.zero_result = if signed || self.layout.is_ours() { 0 } else { -1 };
        Ok(())
    }

    /// A column of moves that no header explains may hold puzzles, whose first move is the opponent's mistake.
    fn settle_lines(&mut self) -> Result<(), FileProblem> {
        let (Some(fen), Some(moves)) = (self.layout.index(Column::Fen), self.layout.index(Column::Move))
        else {
            return Ok(());
        };
        let header = self.layout.header(Column::Move);
        let is_explained = Column::Move.headers().any(|usual| usual == header);
        let is_line = |record: &Record| {
            let words = move_words(record.cell(moves));
            parse_fen(record.cell(fen)).is_ok_and(|start| play_line(words, &start, Reader::Standard).is_ok())
        };
        let are_pairs =
            self.share(moves, cells::holds_move_pairs) > Some(MOST) && self.filled(moves).any(is_line);
        if !are_pairs || self.was_chosen(Column::Move) || is_explained && header != "solution" {
            return Ok(());
        }
        if self.are_puzzles(moves) {
            self.set(Column::Move, None);
            self.set(Column::Puzzle, Some(moves));
        } else if !is_explained {
            return Err(FileProblem::AmbiguousLines { column: moves + 1 });
        }
        Ok(())
    }

    fn has_use_for(&self, role: Column) -> bool {
        use Column::*;
        let of_games = matches!(role, Minutes | Clocks | Scores | BaseTime | Increment);
        if self.layout.has(Puzzle) {
            return matches!(role, Fen | Puzzle | Rating | Themes);
        }
        if self.layout.has(Moves) {
            let is_result = matches!(role, Result | WhiteResult | BlackResult | Status);
            let is_rating = matches!(role, WhiteRating | BlackRating | Rating);
            return of_games
                || is_result
                || is_rating
                || matches!(
                    role,
                    Fen | Moves | Variant | TimeControl | Date | White | Black | WhiteTitle | BlackTitle
                );
        }
        let repeats_fen = role == Planes && self.layout.has(Fen);
        let repeats_move = matches!(role, Index | Line) && self.layout.has(Move);
        !(of_games || repeats_fen || repeats_move)
    }

    /// Lichess's puzzles are known by their other columns or, where those were cut off, by every
    /// line being UCI moves in pairs.
    fn are_puzzles(&self, moves: usize) -> bool {
        const ENOUGH_TO_TELL: usize = 8;
        let has = |names: &[&str]| self.headers.iter().any(|header| names.contains(&header.as_str()));
        let paired = self.share(moves, cells::holds_move_pairs).unwrap_or(0.0);
        let has_ids = moves > 0 && self.share(0, cells::resembles_puzzle_id) > Some(MOST);
        let is_likely = has(&["rating", "themes"]) || has_ids || self.filled(moves).count() >= ENOUGH_TO_TELL;
        has(&["puzzleid", "nbplays", "ratingdeviation"]) && paired >= 0.5 || is_likely && paired > MOST
    }
}
