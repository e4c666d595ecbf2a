//! Finds columns whose headers say nothing, by what they hold.

use chessmarro_chess::notation::{Letters, parse_result, right_moves};
use chessmarro_chess::pgn::starts_with_tag;

use super::search::Search;
use crate::read::stop::FileProblem;
use crate::read::table::layout::{Cells, Layout};
use crate::read::table::{cells, evaluation, movetext, outcome, planes, positions};
use crate::record::Column;

impl Search<'_> {
    fn look_for(&mut self, role: Column, passes: impl Fn(&Self, usize) -> bool) -> Result<(), FileProblem> {
        if self.layout.has(role) || self.options.chose(role) {
            return Ok(());
        }
        let found: Vec<_> = self.free().filter(|&index| passes(self, index)).collect();
        self.set_only(role, &found)
    }

    /// Of the rows that have a move under this layout: how many there are, in how many it is legal, and in how many
    /// it leads to the row's position instead.
    fn count_moves(&self, layout: &Layout) -> [usize; 3] {
        let letters = layout
            .index(Column::Move)
            .map_or(Letters::of_file(None, []), |index| self.letters(index));
        let mut counts = [0; 3];
        let mut earlier = "";
        for row in self.rows(layout) {
            let (played, fen) = (row.played(), row.get(Column::Fen));
            if !played.is_empty() {
                let is_legal = row.position(&mut |_| {}).is_ok_and(|position| {
                    right_moves(&played, &position, letters)
                        .err()
                        .is_none_or(|fault| fault.languages.is_some())
                });
                let leads = !cells::resembles_fen(&played)
                    && positions::fen_before(&played, fen, earlier, letters).is_some();
                counts = [
                    counts[0] + 1,
                    counts[1] + usize::from(is_legal && !leads),
                    counts[2] + usize::from(leads),
                ];
            }
            earlier = fen;
        }
        counts
    }

    /// Whether most moves go with their rows' positions, if these roles have these columns.
    fn moves_fit(&self, columns: &[(Column, Option<usize>)]) -> bool {
        let [moves, legal, leading] = self.count_moves(&self.with(columns));
        moves > 0 && 2 * legal.max(leading) >= moves
    }

    /// How many of the first games can be played from the positions in this column, or else from the start.
    pub fn games_from(&self, fen: Option<usize>) -> usize {
        const TRIED: usize = 16;
        let layout = self.with(&[(Column::Fen, fen)]);
        let letters = Letters::of_file(self.options.language, []);
        let plays = |&row: &Cells| movetext::last_position(row, letters).is_some();
        self.rows(&layout).take(TRIED).filter(plays).count()
    }

    pub fn by_content(&mut self) -> Result<(), FileProblem> {
        if let Some(fen) = self
            .layout
            .index(Column::FenAfterMove)
            .filter(|_| !self.layout.has(Column::Fen))
        {
            self.layout = self.with(&[(Column::Fen, Some(fen)), (Column::FenAfterMove, None)]);
            self.layout.fens_follow_moves = true;
        }
        self.find_colours()?;
        self.find_positions()?;
        self.find_moves()?;
        if self.has_any(&[Column::Move, Column::To])
            && self.layout.has(Column::Fen)
            && !self.options.chose(Column::Fen)
        {
            let [_, legal, leading] = self.count_moves(&self.layout);
            self.layout.fens_follow_moves |= leading > legal;
        }
        self.find_scores()
    }

    fn find_colours(&mut self) -> Result<(), FileProblem> {
        self.look_for(Column::Color, |search, index| {
            let header = search.headers.get(index).map_or("", String::as_str);
            let has = |words: &[&str]| words.iter().any(|word| header.contains(word));
            let question = header.strip_prefix("white").or(header.strip_prefix("black"));
            let is_flag = matches!(
                question,
                Some("" | "is" | "as" | "played" | "playedas" | "playing" | "tomove")
            ) || header == "turn";
            match is_flag {
                true => search.share(index, |cell| cells::truth(cell).is_some()) == Some(1.0),
                false => {
                    has(&["side", "colo", "pieces", "play", "perspective", "pov"])
                        && !has(&["win", "los"])
                        && search.mostly(index, |cell| cells::colour(cell).is_some())
                }
            }
        })?;
        let header = self.layout.header(Column::Color);
        self.layout.inverts_color = header.starts_with("black") || header.starts_with("opp");
        Ok(())
    }

    fn find_positions(&mut self) -> Result<(), FileProblem> {
        if !self.has_any(&[Column::Fen, Column::Planes]) {
            let mut fens: Vec<_> = self
                .free()
                .filter(|&index| self.mostly(index, cells::resembles_fen))
                .take(4)
                .collect();
            // A table of games may show positions that they reached.
            if fens.len() > 1 && self.layout.has(Column::Moves) && !self.layout.has(Column::Move) {
                fens.retain(|&fen| self.games_from(Some(fen)) > self.games_from(None));
            }
            // Of a position and the one after its move, the second is the move.
            self.look_for(Column::Fen, |search, index| {
                let leads_to_it =
                    |&before| search.moves_fit(&[(Column::Fen, Some(before)), (Column::Move, Some(index))]);
                fens.contains(&index) && !fens.iter().any(leads_to_it)
            })?;
        }
        let has_fen = self.layout.has(Column::Fen);
        self.look_for(Column::Planes, |search, index| {
            !has_fen && search.mostly(index, planes::resemble)
        })
    }

    fn find_moves(&mut self) -> Result<(), FileProblem> {
        use Column::*;
        let are_squares =
            |index: &usize| self.share(*index, |cell| cells::square(cell).is_some()) == Some(1.0);
        let squares: Vec<_> = self.free().filter(are_squares).take(8).collect();
        let to = self
            .layout
            .index(To)
            .or(self.layout.index(Move).filter(are_squares));
        let has_moves = self.has_any(&[Move, To, Index, Moves, Puzzle, PuzzleSolution, Line, Analysis]);
        // A square alone would pass for a pawn's move, so its other half is looked for first.
        if self.layout.has(Fen) && !self.layout.has(From) && (to.is_some() || !has_moves) {
            let targets = to.map_or(squares.clone(), |to| vec![to]);
            let pairs = squares.iter().flat_map(|&from| {
                targets
                    .iter()
                    .map(move |&to| [(From, Some(from)), (To, Some(to))])
            });
            if let Some(pair) = pairs.into_iter().find(|pair| self.moves_fit(pair)) {
                self.layout = self.with(&pair);
                let is_promoted = |cell: &str| matches!(cell, "q" | "r" | "b" | "n" | "Q" | "R" | "B" | "N");
                return self.look_for(Promotion, |search, index| {
                    Some(index) == pair[1].1.map(|to| to + 1)
                        && search.share(index, is_promoted).is_none_or(|share| share == 1.0)
                });
            }
        }
        if self.layout.has(To) && !self.has_any(&[From, Piece, Move, Moves]) {
            let headers = self.layout.labels(0..self.width);
            return Err(FileProblem::MissingColumn {
                role: From,
                wanted: From.to_string(),
                headers,
            });
        }
        if has_moves {
            Ok(())
        } else if self.layout.has(Fen) {
            self.look_for(Move, |search, index| search.moves_fit(&[(Move, Some(index))]))?;
            self.look_for(Moves, |search, index| search.mostly(index, starts_with_tag))
        } else if self.layout.has(Planes) {
            self.look_for(Index, |search, index| {
                search.headers.is_empty() && search.mostly(index, |cell| cell.parse::<u16>().is_ok())
            })
        } else {
            self.look_for(Moves, |search, index| search.mostly(index, cells::holds_game))
        }
    }

    fn find_scores(&mut self) -> Result<(), FileProblem> {
        let is_headless = self.headers.is_empty();
        // Before the chess, a number is more likely the row's.
        let chess = self
            .layout
            .index(Column::Fen)
            .or(self.layout.index(Column::Moves));
        let header = |search: &Self, index: usize| search.headers.get(index).cloned().unwrap_or_default();
        self.look_for(Column::Result, |search, index| {
            search.mostly(index, |cell| parse_result(cell).is_some())
        })?;
        self.look_for(Column::Result, |search, index| {
            let is_number = |cell: &str| outcome::numbered(cell).is_some();
            is_headless
                && Some(index) > chess
                && search.mostly(index, is_number)
                && search.holds_results(index)
        })?;
        // A draw has no winner, and another column may say so.
        if let Some(result) = self.layout.index(Column::Result) {
            let shows_draw = |index: &usize| {
                let mut undecided = self.sample.iter().filter(|record| record.cell(result).is_empty());
                undecided
                    .any(|record| record.cell(*index).len() < 40 && outcome::is_drawn(record.cell(*index)))
            };
            let status = self.layout.index(Column::Status).into_iter();
            let status = status.chain(self.free()).find(shows_draw);
            if status.is_some() && !self.options.chose(Column::Status) {
                self.set(Column::Status, status);
            }
        }
        if self.has_any(&[Column::Moves, Column::Puzzle, Column::Analysis]) {
            return Ok(());
        }
        self.look_for(Column::EvalKind, |search, index| {
            search.mostly(index, |cell| evaluation::names_mate(cell).is_some())
        })?;
        self.look_for(Column::Eval, |search, index| {
            let header = header(search, index);
            let has = |words: &[&str]| words.iter().any(|word| header.contains(word));
            let is_named = has(&["eval", "winprob"])
                || has(&["score", "value"])
                    && (search.layout.has(Column::EvalKind)
                        || !evaluation::units_in(&header).is_empty()
                        || evaluation::side_in(&header).is_some());
            let is_of_another = has(&["diff", "loss", "delta", "drop", "change"])
                || has(&["after"]) && !search.layout.fens_follow_moves;
            let is_signed =
                search.share(index, |cell| cell.starts_with(['+', '-', '#', '[', '{', 'P'])) > Some(0.0);
            let is_last_of_few = Some(index) > chess
                && search
                    .free()
                    .all(|other| other == index || search.filled(other).next().is_none());
            search.mostly(index, evaluation::resembles)
                && !is_of_another
                && (is_named || is_signed && (is_headless || is_last_of_few) || is_headless && is_last_of_few)
        })
    }
}
