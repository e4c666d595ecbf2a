//! Finds columns by the user's choice and by their headers.

use chessmarro_chess::excerpt;
use chessmarro_chess::fen::looks_like_fen;

use super::search::Search;
use crate::read::meaning::WrittenResult;
use crate::read::stop::FileProblem;
use crate::read::table::layout::CaptionColumns;
use crate::read::table::record::Record;
use crate::read::table::{cells, evaluation, outcome, planes};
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
        let header = self.headers[index].as_str();
        let is_first_name = role.headers().next() == Some(header);
        match role {
            Column::Moves | Column::Line | Column::Puzzle | Column::PuzzleSolution => self
                .share(index, |cell| {
                    cells::holds_game(cell.trim_start_matches([';', '#'])) || cells::holds_move(cell)
                })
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
                (self.layout.has(Column::Planes) || header == "best") && self.mostly(index, is_number)
            }
            Column::Clocks | Column::Scores => {
                self.layout.is_lichess_export() && any(&|cell| cell.starts_with('['))
            }
            Column::Analysis => self.mostly(index, |cell| cell.starts_with('[')),
            Column::Result => self.holds_results(index),
            Column::From => self.share(index, |cell| cells::square(cell).is_some()) > Some(0.5),
            Column::To => self.mostly(index, |cell| {
                cells::square(cell).is_some() && (self.layout.has(Column::From) || !is_number(cell))
            }),
            Column::Promotion | Column::Piece => any(&|cell| cells::piece(cell).is_some()),
            Column::Color => self.mostly(index, |cell| cells::colour(cell).is_some()),
            Column::Rank if header == "rank" => {
                let fen = |record: &Record| {
                    self.layout
                        .index(Column::Fen)
                        .map(|fen| record.cell(fen).to_owned())
                };
                self.sample.windows(2).any(|pair| fen(pair[0]) == fen(pair[1]))
                    && self.mostly(index, is_number)
            }
            // Or else it is a place in a list.
            Column::WhiteRating | Column::BlackRating if header.ends_with("ranking") => {
                self.mostly(index, |cell| cells::decimal(cell) > Some(300.0))
            }
            Column::Author if header.ends_with("name") => self.layout.has(Column::Moves),
            Column::Mate => {
                any(&|cell| is_number(cell) || cells::truth(cell).is_some() || evaluation::resembles(cell))
            }
            // A site is a game's address, or else a town.
            Column::Game if matches!(header, "site" | "url" | "link") => {
                self.mostly(index, |cell| cell.trim_end_matches('/').split('/').count() > 3)
            }
            Column::Date => any(&|cell| parse_date(cell).is_some()),
            Column::Eval => is_first_name || any(&evaluation::resembles),
            Column::Rank | Column::Depth | Column::Weight | Column::PliesToMate => any(&is_number),
            _ => true,
        }
    }

    /// Beside a position, other numbers than a result's are evaluations.
    pub fn holds_results(&self, index: usize) -> bool {
        let header = self.headers.get(index).map_or("", String::as_str);
        let are_games = self.layout.has(Column::Moves) && !self.has_any(&[Column::Move, Column::Fen]);
        let is_score = |cell: &str| cells::decimal(cell).is_some() && outcome::numbered(cell).is_none();
        let are_numbers = self.mostly(index, |cell| {
            cells::decimal(cell).is_some() || outcome::numbered(cell).is_some()
        });
        let has_winner = self.layout.has_header(&["winner"]);
        let is_result = |record: &Record| match outcome::worded(record.cell(index)) {
            Some(Some(WrittenResult::ForSomeone(_))) => header == "winner" || !has_winner,
            Some(_) => true,
            // A winner's name.
            None => {
                record
                    .cells
                    .iter()
                    .filter(|cell| cell.trim().eq_ignore_ascii_case(record.words(index)))
                    .count()
                    > 1
            }
        };
        let filled = self.filled(index);
        match header {
            "score" | "points" if !are_games => false,
            "whiteresult" if !are_numbers => false,
            _ if are_numbers && are_games && header != "score" => true,
            _ if are_numbers => !self.sample.iter().any(|record| is_score(record.cell(index))),
            _ => 2 * filled.clone().filter(|record| is_result(record)).count() >= filled.count(),
        }
    }

    pub fn by_header(&mut self) -> Result<(), FileProblem> {
        let is_ours = ["fen", "fold", "pliestomate"]
            .iter()
            .all(|name| self.headers.iter().any(|header| header == name));
        for role in Column::all() {
            for usual in role.headers() {
                if self.layout.has(role) || self.options.chose(role) {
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
