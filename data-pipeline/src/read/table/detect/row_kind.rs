//! Decides whether a table's rows are positions, games or puzzles.

use chessmarro_chess::notation::{move_words, play_line};
use chessmarro_chess::pgn::TimeUnit;
use shakmaty::Position;

use super::search::Search;
use crate::hint::Setting;
use crate::read::meaning::{CLEAR, Candidate, weigh_lines};
use crate::read::stop::FileProblem;
use crate::read::table::cells;
use crate::read::table::layout::Cells;
use crate::record::Column;

impl Search<'_> {
    /// Also drops the roles that such a row has no use for.
    pub fn settle_row_kind(&mut self) -> Result<(), FileProblem> {
        use Column::*;
        let has_position = self.has_any(&[Fen, Planes]);
        if has_position && self.has_any(&[Move, To, Index]) && !self.options.chose(Moves) {
            self.set(Moves, None);
        }
        for role in [Move, Moves] {
            if let Some(index) = self
                .layout
                .index(role)
                .filter(|_| has_position && !self.options.chose(role))
            {
                let kind = self.kind_of_lines(role, index)?;
                self.layout = self.with(&[(role, None), (kind, Some(index))]);
            }
        }
        if !has_position && !self.layout.has(Moves) {
            let lone = self
                .layout
                .index(Move)
                .filter(|&index| self.mostly(index, cells::holds_game));
            let moves = lone.ok_or_else(|| FileProblem::NoChessColumn {
                headers: self.layout.labels(0..self.width),
            })?;
            self.set(Moves, Some(moves));
        }
        if self.layout.has(Moves) {
            self.settle_games();
        }
        for role in Column::all() {
            if !self.has_use_for(role) {
                self.set(role, None);
            }
        }
        let controls = self
            .sample
            .iter()
            .filter_map(|record| Some(record.cell(self.layout.index(TimeControl)?)));
        if self.layout.has(Minutes)
            || !self.options.chose(TimeControl)
                && !self.layout.is_ours()
                && TimeUnit::of_column(controls) == TimeUnit::Minutes
        {
            self.layout.time_unit = TimeUnit::Minutes;
        }
        Ok(())
    }

    fn settle_games(&mut self) {
        use Column::*;
        // Chess.com's tables have a `fen` too, but it is where the game ended.
        let fen = self.layout.index(Fen).filter(|_| !self.options.chose(Fen));
        if fen.is_some() && self.games_from(None) > self.games_from(fen) {
            self.set(Fen, None);
        }
        if ["turn", "tomove", "sidetomove", "activecolor", "stm"]
            .contains(&self.layout.header(Color).as_str())
        {
            self.set(Color, None);
        }
        let names: Vec<_> = self
            .rows(&self.layout)
            .map(|row| [White, Black].map(|role| row.get(role)))
            .collect();
        let is_in_all = |name: &&&str| !name.is_empty() && names.iter().all(|pair| pair.contains(name));
        if let [&name] = Vec::from_iter(names.iter().take(1).flatten().filter(is_in_all))[..]
            && !self.has_any(&[Color, Author])
        {
            self.layout.player = Some(name.to_owned());
        }
        // One player's rating is of no use without their colour.
        if self.layout.has(OpponentRating) && self.rows(&self.layout).all(|row| row.player().is_none()) {
            self.layout = self.with(&[(Rating, None), (OpponentRating, None)]);
        }
    }

    /// The role of a column that holds moves from each row's position, and so far has the role `named`.
    fn kind_of_lines(&self, named: Column, index: usize) -> Result<Column, FileProblem> {
        use Column::*;
        let has_ids = index > 0 && self.share(0, cells::resembles_puzzle_id) == Some(1.0);
        let are_puzzles = self
            .layout
            .has_header(&["puzzleid", "nbplays", "ratingdeviation"]);
        let may_be_puzzles = has_ids || self.layout.has_header(&["rating", "themes"]);
        let are_games = self.has_any(&[Result, White, WhiteRating, WhiteResult, Color]) && !are_puzzles;
        let header = self.layout.header(named);
        let is_explained = named.headers().any(|usual| usual == header);
        if self
            .share(index, |cell| move_words(cell).count() == 1)
            .is_none_or(|share| share == 1.0)
        {
            return Ok(if are_puzzles && named == Moves {
                PuzzleSolution
            } else {
                Move
            });
        }
        let letters = self.letters(index);
        let line_of = |row: Cells| {
            let (mut position, words) = (row.position(&mut |_| {}).ok()?, move_words(row.get(named)));
            let (line, _) = letters
                .read(words.clone(), |reader| {
                    play_line(words.clone(), &position, reader)
                })
                .ok()?;
            line.iter().for_each(|&played| position.play_unchecked(played));
            (!line.is_empty()).then_some((line.len(), position))
        };
        let lines: Vec<_> = self.rows(&self.layout).filter_map(line_of).collect();
        if are_puzzles && lines.is_empty() {
            return Ok(Puzzle);
        }
        if lines.iter().all(|(plies, _)| *plies == 1) && !are_puzzles
            || are_games
            || named == Move && is_explained && header != "solution"
        {
            return Ok(named);
        }
        let candidate = |role, doubt: f32, description, flag| {
            Candidate::new(
                role,
                CLEAR * doubt,
                description,
                &[Setting::Column(flag, index + 1)],
            )
        };
        let against_puzzles = f32::from(is_explained && !are_puzzles && !may_be_puzzles) * 1.5;
        let mut candidates = vec![candidate(
            Puzzle,
            against_puzzles,
            "puzzles that start with the opponent's move",
            Puzzle,
        )];
        if named == Move && !are_puzzles && !self.layout.has(Rating) {
            candidates.push(candidate(
                Move,
                f32::from(has_ids),
                "lines that start with the right move",
                Line,
            ));
        } else {
            candidates.push(candidate(
                PuzzleSolution,
                against_puzzles,
                "puzzles that start with the solver's move",
                PuzzleSolution,
            ));
            candidates.extend(
                (!are_puzzles && named == Moves)
                    .then(|| candidate(Moves, f32::from(may_be_puzzles), "games", Moves)),
            );
        }
        Ok(weigh_lines(&self.layout.subject(named), candidates, &lines)?)
    }

    fn has_use_for(&self, role: Column) -> bool {
        use Column::*;
        let of_games = matches!(role, Clocks | Scores | BaseTime | Increment | Opponent);
        if self.has_any(&[Puzzle, PuzzleSolution]) {
            return matches!(role, Fen | Puzzle | PuzzleSolution | Rating | Themes);
        }
        if self.layout.has(Moves) {
            let is_result = matches!(role, Result | WhiteResult | BlackResult | Status);
            let is_rating = matches!(role, WhiteRating | BlackRating | Rating | OpponentRating);
            let is_player = matches!(role, White | Black | WhiteTitle | BlackTitle | Color | Author);
            return of_games
                || is_result
                || is_rating
                || is_player
                || matches!(role, Fen | Moves | Variant | TimeControl | Minutes | Date);
        }
        match role {
            Planes => !self.layout.has(Fen),
            Index | Line | To => !self.layout.has(Move),
            Depth => self.has_any(&[Eval, Line]),
            _ => !of_games && role != FenAfterMove,
        }
    }
}
