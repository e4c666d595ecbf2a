//! What one worker made of one piece of input.

use std::collections::BTreeMap;
use std::sync::Arc;

use chessmarro_chess::pgn::{lost_rating, parse_rating};
use chessmarro_chess::{Fault, History, Repair, TimeControl, WrittenGame, excerpt, parse_fen};
use shakmaty::{ByColor, Chess};

use super::selection::{Selection, Source};
use crate::hint::{Hint, Wording};
use crate::record::{Filter, Place, Rejection, Row, Speed, game_identity};

/// Each game's players, by its rows' `game`.
pub type PlayerNames = BTreeMap<i64, ByColor<String>>;

/// Where a chunk stands in its table.
#[derive(Clone, Copy)]
pub(crate) struct TablePart {
    pub is_first: bool,
    pub is_last: bool,
}

#[derive(Default)]
pub(crate) struct ParsedChunk {
    pub file: Arc<str>,
    pub table_part: Option<TablePart>,
    wording: Wording,
    pub rows: Vec<Row>,
    pub whole_games: Vec<WrittenGame>,
    pub records: u64,
    /// Games begun here. Their rows carry numbers from 1, which the sink makes global.
    pub games: i64,
    /// By those numbers, if they are wanted.
    pub players: PlayerNames,
    pub rejections: Vec<Rejection>,
    pub repairs: BTreeMap<Repair, u64>,
    pub repair_examples: BTreeMap<Repair, String>,
    pub games_left_out: BTreeMap<Filter, u64>,
    pub positions_left_out: BTreeMap<Filter, u64>,
    /// Each thing that was counted, after how many rows, so that `truncate` can take it back.
    counted: Vec<(usize, Counted)>,
}

#[derive(Clone, Copy)]
enum Counted {
    Record,
    Rejection,
    GameLeftOut(Filter),
    PositionLeftOut(Filter),
}

impl ParsedChunk {
    pub fn new(file: Arc<str>, wording: Wording) -> Self {
        ParsedChunk {
            file,
            wording,
            ..ParsedChunk::default()
        }
    }

    pub fn count_record(&mut self) {
        self.records += 1;
        self.note(Counted::Record);
    }

    fn note(&mut self, counted: Counted) {
        self.counted.push((self.rows.len(), counted));
    }

    pub fn next_game(&mut self) -> i64 {
        self.games += 1;
        self.games
    }

    /// The fault in the front end's words.
    pub fn worded(&self, mut fault: Fault) -> Fault {
        if let Some([first, second]) = fault.languages {
            fault.detail.text = self.wording.of(Hint::ChooseLanguage(first, second));
        }
        fault
    }

    pub fn reject(&mut self, place: Place, fault: Fault, text: &str) {
        let fault = self.worded(fault);
        self.rejections.push(Rejection {
            file: self.file.to_string(),
            place,
            fault,
            text: excerpt(text),
        });
        self.note(Counted::Rejection);
    }

    pub fn repair(&mut self, repair: Repair) {
        *self.repairs.entry(repair).or_default() += 1;
    }

    pub fn repair_all(&mut self, repairs: Vec<Repair>) {
        for repair in repairs {
            self.repair(repair);
        }
    }

    /// Counts a text that was not understood, in a record that is kept.
    pub fn pass_over(&mut self, repair: Repair, text: &str) {
        self.repair(repair);
        let example = || format!("\"{}\" in {}", excerpt(text), self.file);
        self.repair_examples.entry(repair).or_insert_with(example);
    }

    /// A rating, or `None` and a count if the text looks meant as one.
    pub fn rating(&mut self, text: &str) -> Option<u16> {
        let rating = parse_rating(Some(text).filter(|text| !text.is_empty())?);
        if rating.is_none()
            && let Some(repair) = lost_rating(text)
        {
            self.pass_over(repair, text);
        }
        rating
    }

    /// Likewise. A speed's name is understood, but gives no times.
    pub fn time_control(&mut self, text: &str) -> Option<TimeControl> {
        let control = Some(text).filter(|text| !text.is_empty())?.parse().ok();
        if control.is_none() && text != "?" && Speed::of(text).is_none() {
            self.pass_over(Repair::TimeControl, text);
        }
        control
    }

    pub fn leave_out_game(&mut self, filter: Filter) {
        *self.games_left_out.entry(filter).or_default() += 1;
        self.note(Counted::GameLeftOut(filter));
    }

    pub fn leave_out_position(&mut self, filter: Filter) {
        *self.positions_left_out.entry(filter).or_default() += 1;
        self.note(Counted::PositionLeftOut(filter));
    }

    /// Keeps a row that belongs to no game, if the selection wants it.
    pub fn keep(&mut self, row: Row, selection: &Selection) {
        self.keep_rows(vec![(row, Source::default())], selection);
    }

    /// Keeps those that the selection wants of rows which came without their games' tags.
    pub fn keep_rows(&mut self, rows: Vec<(Row, Source)>, selection: &Selection) {
        let games = rows.chunk_by(|(a, _), (b, _)| a.game.is_some() && a.game == b.game);
        let mut verdicts = Vec::with_capacity(rows.len());
        for game in games {
            let identity = selection.sample.map(|_| identity_of(game)).unwrap_or_default();
            // Rows with a history were made from a whole game, which had a tag for each side's rating.
            let is_whole = |(row, _): &(Row, Source)| {
                row.game.is_some() && !row.is_of_puzzle() && row.context.history != History::default()
            };
            let is_whole = game.iter().any(is_whole);
            for &(ref row, mut source) in game {
                source.rates_both_sides |= is_whole;
                verdicts.push(selection.keeps_row(row, source, &identity));
            }
            if selection.min_clock.is_some() && game.iter().all(|(row, _)| row.context.clock.is_none()) {
                self.repair(Repair::NoClock);
            }
        }
        for ((row, _), verdict) in rows.into_iter().zip(verdicts) {
            match verdict {
                Ok(()) => self.rows.push(row),
                Err(filter) => self.leave_out_position(filter),
            }
        }
    }

    /// Likewise for a puzzle's rows, which then get the next game number.
    pub fn keep_as_game(&mut self, rows: Vec<Row>, selection: &Selection) {
        let first = self.rows.len();
        let rows = rows.into_iter().map(|row| (row, Source::default()));
        self.keep_rows(rows.collect(), selection);
        if self.rows.len() > first {
            let number = self.next_game();
            for row in &mut self.rows[first..] {
                row.game = Some(number);
            }
        }
    }

    /// Puts some of its rows in the place of all, once it has been truncated. The others count as left out.
    pub fn narrow_to(&mut self, rows: Vec<Row>, filter: Filter) {
        self.counted.clear();
        if rows.len() < self.rows.len() {
            *self.positions_left_out.entry(filter).or_default() += (self.rows.len() - rows.len()) as u64;
        }
        self.rows = rows;
    }

    /// Keeps only the first rows, and counts only what came before the last of them.
    pub fn truncate(&mut self, rows: usize) {
        for (_, counted) in self.counted.extract_if(.., |&mut (after, _)| after >= rows) {
            match counted {
                Counted::Record => self.records -= 1,
                Counted::Rejection => drop(self.rejections.pop()),
                Counted::GameLeftOut(filter) => *self.games_left_out.entry(filter).or_default() -= 1,
                Counted::PositionLeftOut(filter) => *self.positions_left_out.entry(filter).or_default() -= 1,
            }
        }
        self.games_left_out.retain(|_, count| *count > 0);
        self.positions_left_out.retain(|_, count| *count > 0);
        self.rows.truncate(rows);
        let last_game = self.rows.last().and_then(|row| row.game).unwrap_or(0);
        self.games = self.games.min(last_game.max(0));
    }
}

/// What a sample draws by. For the rows of a whole game it is that game's [`game_identity`].
fn identity_of(rows: &[(Row, Source)]) -> Vec<u8> {
    let first = &rows[0].0;
    match first.game {
        None => first.fen.position_key().into(),
        // The rest of its game is elsewhere in the table.
        Some(game) if rows.len() == 1 && !first.is_of_puzzle() && first.fen.ply() > 0 => {
            game.to_le_bytes().into()
        }
        Some(_) => {
            let position = |row: &Row| parse_fen(row.fen.as_str()).unwrap_or_else(|_| Chess::new());
            let moves: Vec<_> = rows
                .iter()
                .map(|(row, _)| row.played?.to_move(&position(row)).ok())
                .collect();
            game_identity(&position(first), &moves)
        }
    }
}
