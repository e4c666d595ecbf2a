//! Finds columns whose headers say nothing, by what they hold.

use chessmarro_chess::notation::{Letters, move_words, parse_result, right_moves};
use chessmarro_chess::parse_fen;
use chessmarro_chess::pgn::starts_with_tag;

use super::search::Search;
use crate::read::stop::FileProblem;
use crate::read::table::record::Record;
use crate::read::table::{cells, evaluation, planes};
use crate::record::Column;

impl Search<'_> {
    fn look_for(&mut self, role: Column, passes: impl Fn(&Self, usize) -> bool) -> Result<(), FileProblem> {
        if self.layout.has(role) || self.was_chosen(role) {
            return Ok(());
        }
        let found: Vec<_> = self.free().filter(|&index| passes(self, index)).collect();
        self.set_only(role, &found)
    }

    /// Whether most of a column's cells are moves that can be played in another's positions.
    fn follows(&self, fen: usize, index: usize) -> bool {
        let letters = Letters::of_file(
            self.options.language,
            self.filled(index)
                .flat_map(|record| move_words(record.cell(index))),
        );
        let is_legal = |record: &&Record| {
            parse_fen(record.cell(fen))
                .is_ok_and(|position| right_moves(record.cell(index), &position, letters).is_ok())
        };
        let legal = self.filled(index).filter(is_legal).count();
        legal > 0 && 2 * legal >= self.filled(index).count()
    }

    pub fn by_content(&mut self) -> Result<(), FileProblem> {
        if !self.has_any(&[Column::Fen, Column::Planes]) {
            // Of a position and the one after its move, the second is the move.
            let fens: Vec<_> = self
                .free()
                .filter(|&index| self.mostly(index, cells::resembles_fen))
                .take(4)
                .collect();
            self.look_for(Column::Fen, |search, index| {
                fens.contains(&index) && !fens.iter().any(|&before| search.follows(before, index))
            })?;
        }
        if !self.layout.has(Column::Fen) {
            self.look_for(Column::Planes, |search, index| {
                search.mostly(index, planes::resemble)
            })?;
        }
        let has_moves = self.has_any(&[
            Column::Move,
            Column::Index,
            Column::Moves,
            Column::Puzzle,
            Column::Line,
            Column::Analysis,
        ]);
        let is_headless = self.headers.is_empty();
        match self.layout.index(Column::Fen) {
            _ if has_moves => {}
            Some(fen) => {
                self.look_for(Column::Move, |search, index| search.follows(fen, index))?;
                self.look_for(Column::Moves, |search, index| {
                    search.mostly(index, starts_with_tag)
                })?;
            }
            None if self.layout.has(Column::Planes) => self.look_for(Column::Index, |search, index| {
                is_headless && search.mostly(index, |cell| cell.parse::<u16>().is_ok())
            })?,
            None => self.look_for(Column::Moves, |search, index| {
                search.mostly(index, cells::holds_game)
            })?,
        }
        self.look_for(Column::Result, |search, index| {
            search.mostly(index, |cell| parse_result(cell).is_some())
        })?;
        if !self.has_any(&[Column::Moves, Column::Puzzle, Column::Analysis]) {
            self.look_for(Column::Eval, |search, index| {
                let header = search.headers.get(index).map_or("", String::as_str);
                let is_signed = search
                    .share(index, |cell| cell.starts_with(['+', '-', '#', '[']))
                    .is_some_and(|share| share > 0.0);
                let is_last_of_few = index + 1 == search.width && search.free().count() == 1;
                search.mostly(index, evaluation::resembles)
                    && (header.contains("eval")
                        || is_signed && (is_headless || is_last_of_few)
                        || is_headless && is_last_of_few)
            })?;
        }
        Ok(())
    }
}
