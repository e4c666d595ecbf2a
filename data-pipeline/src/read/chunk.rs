//! What one worker made of one piece of input.

use std::collections::BTreeMap;
use std::sync::Arc;

use chessmarro_chess::pgn::{lost_rating, parse_rating};
use chessmarro_chess::{Fault, Repair, TimeControl, WrittenGame, excerpt};

use super::selection::{Selection, Speed};
use crate::hint::{Hint, Wording};
use crate::record::{Filter, Place, Rejection, Row};

#[derive(Default)]
pub(crate) struct ParsedChunk {
    file: Arc<str>,
    wording: Wording,
    pub rows: Vec<Row>,
    pub whole_games: Vec<WrittenGame>,
    pub records: u64,
    /// Games begun here. Their rows carry numbers from 1, which the sink makes global.
    pub games: i64,
    /// Games whose rows came with a number of their own, which they keep.
    pub numbered_games: u64,
    pub rejections: Vec<Rejection>,
    pub repairs: BTreeMap<Repair, u64>,
    pub repair_examples: BTreeMap<Repair, String>,
    pub games_left_out: BTreeMap<Filter, u64>,
    pub positions_left_out: BTreeMap<Filter, u64>,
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
    }

    pub fn next_game(&mut self) -> i64 {
        self.games += 1;
        self.games
    }

    /// The fault in the front end's words.
    pub fn worded(&self, mut fault: Fault) -> Fault {
        if let Some([first, second]) = fault.languages {
            fault.detail = self.wording.of(Hint::ChooseLanguage(first, second));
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
        let rating = parse_rating(text);
        if rating.is_none()
            && let Some(repair) = lost_rating(text)
        {
            self.pass_over(repair, text);
        }
        rating
    }

    /// Likewise. A speed's name is understood, but gives no times.
    pub fn time_control(&mut self, text: &str) -> Option<TimeControl> {
        let control = text.parse().ok();
        if control.is_none() && !matches!(text, "" | "?") && Speed::of(text).is_none() {
            self.pass_over(Repair::TimeControl, text);
        }
        control
    }

    pub fn leave_out_game(&mut self, filter: Filter) {
        *self.games_left_out.entry(filter).or_default() += 1;
    }

    pub fn leave_out_position(&mut self, filter: Filter) {
        *self.positions_left_out.entry(filter).or_default() += 1;
    }

    /// Keeps a row that came without a game's tags, if the selection wants it.
    pub fn keep(&mut self, row: Row, selection: &Selection) {
        self.keep_move_of("", row, selection);
    }

    /// Likewise, for a row whose mover has this name.
    pub fn keep_move_of(&mut self, player: &str, row: Row, selection: &Selection) {
        match selection.keeps_lone_row(&row, player) {
            Ok(()) => {
                let starts_game =
                    row.game.is_some() && self.rows.last().is_none_or(|last| last.game != row.game);
                self.numbered_games += u64::from(starts_game);
                self.rows.push(row);
            }
            Err(filter) => self.leave_out_position(filter),
        }
    }

    /// Likewise for a puzzle's rows, which then get the next game number.
    pub fn keep_as_game(&mut self, rows: impl Iterator<Item = Row>, selection: &Selection) {
        let first = self.rows.len();
        let numbered_games = self.numbered_games;
        for row in rows {
            self.keep(row, selection);
        }
        self.numbered_games = numbered_games;
        if self.rows.len() > first {
            let number = self.next_game();
            for row in &mut self.rows[first..] {
                row.game = Some(number);
            }
        }
    }

    /// Keeps only the first rows, and counts only their games.
    pub fn truncate(&mut self, rows: usize) {
        self.rows.truncate(rows);
        let last_game = self.rows.last().and_then(|row| row.game).unwrap_or(0);
        self.games = self.games.min(last_game.max(0));
        let runs = self.rows.chunk_by(|a, b| a.game == b.game).count();
        self.numbered_games = self.numbered_games.min(runs as u64);
    }
}
