//! Finds columns by the user's choice and by their headers.

use chessmarro_chess::excerpt;
use chessmarro_chess::fen::looks_like_fen;

use super::search::Search;
use crate::read::stop::FileProblem;
use crate::read::table::layout::CaptionColumns;
use crate::read::table::{cells, evaluation, planes};
use crate::record::column::plain;
use crate::record::{Column, parse_date};

impl Search<'_> {
    pub fn by_choice(&mut self) -> Result<(), FileProblem> {
        for (role, wanted) in self
            .options
            .columns
            .iter()
            .filter(|(_, wanted)| !wanted.is_empty())
        {
            let numbered = || {
                wanted
                    .parse::<usize>()
                    .ok()?
                    .checked_sub(1)
                    .filter(|&index| index < self.width)
            };
            let Some(index) = self.column_named(wanted).or_else(numbered) else {
                return Err(FileProblem::MissingColumn {
                    role: *role,
                    wanted: excerpt(wanted),
                    headers: self.layout.labels(0..self.width),
                });
            };
            self.set(*role, Some(index));
        }
        Ok(())
    }

    /// The column with exactly this header, or else with one that differs only in case or punctuation.
    fn column_named(&self, wanted: &str) -> Option<usize> {
        let exact = self.layout.names.iter().position(|name| name == wanted);
        let wanted = plain(wanted);
        exact.or_else(|| {
            self.headers
                .iter()
                .position(|header| !header.is_empty() && *header == wanted)
        })
    }

    pub fn caption_columns(&self) -> CaptionColumns {
        let first_of = |headers: &[&str]| headers.iter().find_map(|header| self.column_named(header));
        CaptionColumns {
            title: first_of(&["title", "titulo", "puzzleid"]),
            comment: first_of(&["comment", "comentario"]),
            hint: first_of(&["hint", "pista", "question", "pregunta"]),
        }
    }

    /// Whether a column whose header suits the role has content that does too. Headers such as
    /// `board`, `best` and `result` mean different things in different tables.
    fn suits(&self, role: Column, index: usize, is_ours: bool) -> bool {
        let is_number = |cell: &str| cells::decimal(cell).is_some();
        let any = |passes: &dyn Fn(&str) -> bool| self.share(index, passes).is_none_or(|share| share > 0.0);
        let is_first_name = role.headers().next() == Some(self.headers[index].as_str());
        match role {
            Column::Moves | Column::Line => self
                .share(index, |cell| cells::holds_game(cell) || cells::holds_move(cell))
                .is_some_and(|share| share > 0.0),
            _ if is_ours => true,
            _ if role.is_ours_alone() => false,
            Column::Fen => is_first_name || any(&cells::resembles_fen),
            Column::Planes => self.mostly(index, planes::resemble),
            Column::Move => {
                is_first_name && !self.mostly(index, is_number)
                    || any(&|cell| cells::holds_move(cell) || looks_like_fen(cell))
            }
            Column::Index => {
                (self.layout.has(Column::Planes) || self.headers[index] == "best")
                    && self.mostly(index, is_number)
            }
            Column::Clocks | Column::Scores => {
                self.layout.is_lichess_export() && any(&|cell| cell.starts_with('['))
            }
            Column::Analysis => self.mostly(index, |cell| cell.starts_with('[')),
            Column::Result => any(&|cell| {
                cells::worded_result(cell).is_some()
                    || is_number(cell) && !self.layout.has(Column::Move) && self.layout.has(Column::Moves)
            }),
            // A site is a game's address, or else a town.
            Column::Game if matches!(self.headers[index].as_str(), "site" | "url" | "link") => {
                self.mostly(index, |cell| cell.trim_end_matches('/').split('/').count() > 3)
            }
            Column::Date => any(&|cell| parse_date(cell).is_some()),
            Column::Eval => is_first_name || any(&evaluation::resembles),
            Column::Mate | Column::Weight | Column::PliesToMate => any(&is_number),
            _ => true,
        }
    }

    pub fn by_header(&mut self) -> Result<(), FileProblem> {
        let is_ours = ["fen", "fold", "pliestomate"]
            .iter()
            .all(|name| self.headers.iter().any(|header| header == name));
        for role in Column::all() {
            for usual in role.headers() {
                if self.layout.has(role) || self.was_chosen(role) {
                    break;
                }
                let named = self
                    .free()
                    .filter(|&index| self.headers.get(index).is_some_and(|header| header == usual));
                let found: Vec<_> = named.filter(|&index| self.suits(role, index, is_ours)).collect();
                self.set_only(role, &found)?;
            }
        }
        Ok(())
    }
}
