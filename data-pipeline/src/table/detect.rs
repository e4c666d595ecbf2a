//! Works out a table's layout: by the user's word, then by header, then by content.

use shakmaty::uci::UciMove;

use super::column::plain;
use super::{Column, Layout, Record, cells, evaluation, games, planes};
use crate::prepare::Options;
use crate::rejection::excerpt;
use chessmarro_chess::fen::{looks_like_fen, parse_fen};
use chessmarro_chess::notation::Letters;

/// The filled cells of a column that its content is judged by.
const CELLS_JUDGED: usize = 64;

impl Layout {
    /// The error goes after the file's name.
    pub fn detect(
        names: &[String],
        has_header_row: bool,
        sample: &[Record],
        options: &Options,
    ) -> Result<Self, String> {
        let layout = Layout {
            names: names.to_vec(),
            has_header_row,
            by_role: [None; Column::COUNT],
            zero_result: -1,
        };
        let sample: Vec<_> = sample
            .iter()
            .filter(|record| record.broken.is_none() && !layout.is_header(record))
            .collect();
        let width = sample
            .iter()
            .map(|record| record.cells.len())
            .fold(names.len(), usize::max);
        let mut search = Search {
            layout,
            headers: names.iter().map(|name| plain(name)).collect(),
            sample,
            width,
            options,
        };
        search.by_choice()?;
        search.by_header()?;
        search.by_content()?;
        search.settle()?;
        Ok(search.layout)
    }
}

struct Search<'a> {
    layout: Layout,
    headers: Vec<String>,
    sample: Vec<&'a Record>,
    width: usize,
    options: &'a Options,
}

impl Search<'_> {
    fn set(&mut self, role: Column, index: Option<usize>) {
        self.layout.by_role[role as usize] = index;
    }

    fn was_chosen(&self, role: Column) -> bool {
        self.options.columns.iter().any(|(chosen, _)| *chosen == role)
    }

    fn has_any(&self, roles: &[Column]) -> bool {
        roles.iter().any(|&role| self.layout.has(role))
    }

    fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.width).filter(|&index| !self.layout.by_role.contains(&Some(index)))
    }

    fn filled(&self, index: usize) -> impl Iterator<Item = &Record> + Clone {
        self.sample
            .iter()
            .copied()
            .filter(move |record| !record.cell(index).is_empty())
            .take(CELLS_JUDGED)
    }

    /// The share of a column's filled cells that pass; `None` if it has none.
    fn share(&self, index: usize, passes: impl Fn(&str) -> bool) -> Option<f32> {
        let cells = self.filled(index).map(|record| record.cell(index));
        let all = cells.clone().count();
        (all > 0).then(|| cells.filter(|cell| passes(cell)).count() as f32 / all as f32)
    }

    fn mostly(&self, index: usize, passes: impl Fn(&str) -> bool) -> bool {
        self.share(index, passes).is_some_and(|share| share >= 0.5)
    }

    fn by_choice(&mut self) -> Result<(), String> {
        for (role, wanted) in self
            .options
            .columns
            .iter()
            .filter(|(_, wanted)| !wanted.is_empty())
        {
            let exact = self.layout.names.iter().position(|name| name == wanted);
            let loose = || {
                self.headers
                    .iter()
                    .position(|header| !header.is_empty() && *header == plain(wanted))
            };
            let numbered = || {
                wanted
                    .parse::<usize>()
                    .ok()?
                    .checked_sub(1)
                    .filter(|&index| index < self.width)
            };
            let missing = || {
                format!(
                    "has no column \"{}\" for --column {role}; it has {}",
                    excerpt(wanted),
                    self.layout.labels(0..self.width)
                )
            };
            let index = exact.or_else(loose).or_else(numbered).ok_or_else(missing)?;
            self.set(*role, Some(index));
        }
        Ok(())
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
            Column::Analysis => self.mostly(index, |cell| cell.starts_with('[')),
            Column::Result => any(&|cell| {
                cells::worded_result(cell).is_some()
                    || is_number(cell) && !self.layout.has(Column::Move) && self.layout.has(Column::Moves)
            }),
            Column::Eval => is_first_name || any(&evaluation::resembles),
            Column::Mate | Column::Weight | Column::PliesToMate => any(&is_number),
            _ => true,
        }
    }

    fn by_header(&mut self) -> Result<(), String> {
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

    fn set_only(&mut self, role: Column, found: &[usize]) -> Result<(), String> {
        let differ = |other: &usize| {
            self.sample
                .iter()
                .any(|record| record.cell(*other) != record.cell(found[0]))
        };
        if let Some(other) = found.iter().skip(1).find(|other| differ(other)) {
            let first = found[0] + 1;
            let other = other + 1;
            return Err(format!(
                "columns {first} and {other} could both be the {role}; choose with --column {role}={first} or --column {role}={other}"
            ));
        }
        self.set(role, found.first().copied());
        Ok(())
    }

    fn look_for(&mut self, role: Column, passes: impl Fn(&Self, usize) -> bool) -> Result<(), String> {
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
                .flat_map(|record| cells::move_words(record.cell(index))),
        );
        let is_legal = |record: &&Record| {
            parse_fen(record.cell(fen)).is_ok_and(|position| {
                chessmarro_chess::notation::right_moves(record.cell(index), &position, letters).is_ok()
            })
        };
        let legal = self.filled(index).filter(is_legal).count();
        legal > 0 && 2 * legal >= self.filled(index).count()
    }

    fn by_content(&mut self) -> Result<(), String> {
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
                    search.mostly(index, crate::pgn::starts_with_tag)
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
            search.mostly(index, |cell| {
                chessmarro_chess::notation::parse_result(cell).is_some()
            })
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

    /// Decides whether a row is a position, a game or a puzzle, and drops the roles that it has no use for.
    fn settle(&mut self) -> Result<(), String> {
        let has_position = self.has_any(&[Column::Fen, Column::Planes]);
        let moves = self
            .layout
            .index(Column::Moves)
            .filter(|_| !self.was_chosen(Column::Moves));
        if let (Some(moves), true) = (moves, has_position) {
            let is_single = |cell: &str| cells::move_words(cell).count() == 1;
            let role = match () {
                () if self.has_any(&[Column::Move, Column::Index]) => None,
                () if self.are_puzzles(moves) => Some(Column::Puzzle),
                () if self.share(moves, is_single) == Some(1.0) => Some(Column::Move),
                () => Some(Column::Moves),
            };
            self.set(Column::Moves, None);
            role.into_iter().for_each(|role| self.set(role, Some(moves)));
        }
        if !has_position && !self.layout.has(Column::Moves) {
            let lone = self
                .layout
                .index(Column::Move)
                .filter(|&index| self.mostly(index, cells::holds_game));
            let missing = || {
                format!(
                    "has no positions and no games in its columns ({}); if one holds them, name it with --column fen=HEADER or --column moves=HEADER",
                    self.layout.labels(0..self.width)
                )
            };
            let moves = lone.ok_or_else(missing)?;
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

    fn has_use_for(&self, role: Column) -> bool {
        use Column::*;
        let of_games = matches!(
            role,
            White | Black | WhiteTitle | BlackTitle | TimeControl | Minutes
        );
        match () {
            () if self.layout.has(Puzzle) => matches!(role, Fen | Puzzle | Rating | Themes),
            () if self.layout.has(Moves) => {
                of_games
                    || matches!(
                        role,
                        Fen | Moves
                            | Result
                            | WhiteResult
                            | BlackResult
                            | WhiteRating
                            | BlackRating
                            | Rating
                            | Variant
                    )
            }
            () => {
                !(of_games
                    || role == Planes && self.layout.has(Fen)
                    || matches!(role, Index | Line) && self.layout.has(Move))
            }
        }
    }

    /// Lichess's puzzles are known by their other columns or, where those were cut off, by every
    /// line being UCI moves in pairs.
    fn are_puzzles(&self, moves: usize) -> bool {
        const ENOUGH_TO_TELL: usize = 8;
        let has = |names: &[&str]| self.headers.iter().any(|header| names.contains(&header.as_str()));
        let is_paired = |cell: &str| {
            let count = cells::move_words(cell).count();
            count.is_multiple_of(2)
                && count <= 40
                && cells::move_words(cell).all(|word| word.to_lowercase().parse::<UciMove>().is_ok())
        };
        let paired = self.share(moves, is_paired).unwrap_or(0.0);
        let is_likely = has(&["rating", "themes"]) || self.filled(moves).count() >= ENOUGH_TO_TELL;
        has(&["puzzleid", "nbplays", "ratingdeviation"]) && paired >= 0.5 || is_likely && paired > 0.95
    }
}
