//! What one worker made of one piece of input.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Filter, Selection};
use crate::dataset::Row;
use crate::rejection::{Fault, Place, Rejection, Repair, excerpt};

#[derive(Default)]
pub(crate) struct Harvest {
    pub(super) file: Arc<str>,
    pub rows: Vec<Row>,
    pub whole_games: Vec<crate::WrittenGame>,
    pub(super) records: u64,
    /// Games begun here. Their rows carry numbers from 1, which the intake makes global.
    pub(super) games: i64,
    /// Games whose rows came with a number of their own, which they keep.
    pub(super) numbered_games: u64,
    pub(super) rejections: Vec<Rejection>,
    pub(super) repairs: BTreeMap<Repair, u64>,
    pub(super) games_left_out: BTreeMap<Filter, u64>,
    pub(super) positions_left_out: BTreeMap<Filter, u64>,
}

impl Harvest {
    pub fn count_record(&mut self) {
        self.records += 1;
    }

    pub fn next_game(&mut self) -> i64 {
        self.games += 1;
        self.games
    }

    pub fn reject(&mut self, place: Place, fault: Fault, text: &str) {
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

    pub fn leave_out(&mut self, filter: Filter) {
        *self.games_left_out.entry(filter).or_default() += 1;
    }

    pub fn leave_out_position(&mut self, filter: Filter) {
        *self.positions_left_out.entry(filter).or_default() += 1;
    }

    /// Keeps a row that came without a game's tags, if the selection wants it.
    pub fn keep(&mut self, row: Row, selection: &Selection) {
        match selection.keeps_lone_row(&row) {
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
        rows.for_each(|row| self.keep(row, selection));
        self.numbered_games = numbered_games;
        if self.rows.len() > first {
            let number = self.next_game();
            self.rows[first..]
                .iter_mut()
                .for_each(|row| row.game = Some(number));
        }
    }
}
