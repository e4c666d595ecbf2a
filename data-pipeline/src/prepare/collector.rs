//! Takes the readers' chunks in order: applies the limit, numbers the games and keeps the report.

use std::ops::ControlFlow;

use chessmarro_chess::{Reason, WrittenGame};
use chessmarro_io::{OnProgress, Progress};
use rayon::prelude::*;

use super::critical;
use super::report::{PrepareReport, add_counts};
use crate::dataset::Notes;
use crate::error::{Error, Result};
use crate::read::{ChunkSink, Input, ParsedChunk, ReadOptions, read_inputs};
use crate::record::{Filter, Rejection, Row};

/// For each thread, between two reports of progress.
const GAMES_AT_ONCE: usize = 16;

/// Where records go. What a destination has no use for is dropped.
pub(super) trait Destination {
    /// It counts in the report the rows that it keeps.
    fn add_rows(&mut self, _rows: Vec<Row>, _report: &mut PrepareReport) -> Result<()> {
        Ok(())
    }

    fn add_rejection(&mut self, _rejection: &Rejection) -> Result<()> {
        Ok(())
    }

    fn add_games(&mut self, _games: Vec<WrittenGame>) {}

    fn is_full(&self) -> bool {
        false
    }
}

/// `strict` makes the first bad record an error.
pub(super) fn collect(
    inputs: &[Input],
    options: ReadOptions,
    strict: bool,
    destination: &mut dyn Destination,
    progress: &mut OnProgress,
) -> Result<PrepareReport> {
    let mut collector = Collector {
        destination,
        progress,
        strict,
        max_rows: options.selection.limit.unwrap_or(u64::MAX),
        critical: options.selection.critical,
        rows: 0,
        games_numbered: 0,
        bytes: [0; 2],
        report: PrepareReport::default(),
    };
    collector.report.filters.extend(options.selection.in_words());
    read_inputs(inputs, options, &mut collector)?;
    Ok(collector.report)
}

struct Collector<'a> {
    destination: &'a mut dyn Destination,
    progress: &'a mut OnProgress<'a>,
    strict: bool,
    max_rows: u64,
    critical: Option<u16>,
    rows: u64,
    /// Those that gave no position too.
    games_numbered: i64,
    /// Read, and expected.
    bytes: [u64; 2],
    report: PrepareReport,
}

fn by_game(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|a, b| a.game.is_some() && a.game == b.game)
}

impl Collector<'_> {
    /// This takes far longer than reading, so it goes a few games at a time, and only until there is no more `room`.
    fn keep_critical(&mut self, chunk: &mut ParsedChunk, last_moves: u16, room: u64) -> Result<()> {
        let games: Vec<_> = by_game(&chunk.rows).collect();
        let mut kept = Vec::new();
        let mut passed = 0;
        for games in games.chunks(GAMES_AT_ONCE * rayon::current_num_threads()) {
            let found: Vec<_> = games
                .par_iter()
                .map(|game| critical::positions(game, last_moves))
                .collect();
            for (game, rows) in games.iter().zip(found) {
                if (kept.len() as u64) < room {
                    passed += game.len();
                    kept.extend(rows);
                }
            }
            let [read, expected] = self.bytes;
            Progress::new(self.rows + kept.len() as u64, read, expected).report(self.progress)?;
            if kept.len() as u64 >= room {
                chunk.truncate(passed);
                break;
            }
        }
        chunk.narrow_to(kept, Filter::Critical);
        Ok(())
    }
}

impl ChunkSink for Collector<'_> {
    fn chunk(&mut self, mut chunk: ParsedChunk) -> Result<ControlFlow<()>> {
        let room = self.max_rows - self.rows;
        if let Some(last_moves) = self.critical {
            self.keep_critical(&mut chunk, last_moves, room)?;
        }
        let reaches_limit = chunk.rows.len() as u64 >= room;
        if reaches_limit {
            chunk.truncate(room as usize);
        }
        for rejection in chunk.rejections {
            // A variant is a sound record of another game, so even a strict run goes on.
            if self.strict && rejection.fault.reason != Reason::Variant {
                return Err(Error::BadRecord(Box::new(rejection)));
            }
            self.destination.add_rejection(&rejection)?;
            self.report.add_rejection(rejection);
        }
        let games = by_game(&chunk.rows).filter_map(|game| game[0].game);
        let games: Vec<_> = games.collect();
        for game in &games {
            let names = chunk.players.remove(game);
            self.report
                .players
                .extend(names.map(|names| (self.games_numbered + game, names)));
        }
        if chunk.games > 0 {
            for game in chunk.rows.iter_mut().filter_map(|row| row.game.as_mut()) {
                *game += self.games_numbered;
            }
        }
        self.rows += chunk.rows.len() as u64;
        self.report.games += games.len() as u64;
        self.games_numbered += chunk.games.max(games.len() as i64);
        self.report.records += chunk.records;
        add_counts(&mut self.report.repairs, chunk.repairs);
        for (repair, example) in chunk.repair_examples {
            self.report.repair_examples.entry(repair).or_insert(example);
        }
        add_counts(&mut self.report.games_left_out, chunk.games_left_out);
        add_counts(&mut self.report.positions_left_out, chunk.positions_left_out);
        self.destination.add_rows(chunk.rows, &mut self.report)?;
        self.destination.add_games(chunk.whole_games);
        if reaches_limit || self.destination.is_full() {
            return Ok(ControlFlow::Break(()));
        }
        Ok(ControlFlow::Continue(()))
    }

    fn note(&mut self, note: String) {
        self.report.notes.push(note);
    }

    fn carry_over(&mut self, notes: Notes) {
        self.report.filters.extend(notes.filters);
        self.report.teachers.extend(notes.teachers);
    }

    fn progress(&mut self, read_bytes: u64, expected_bytes: u64) -> Result<()> {
        self.bytes = [read_bytes, expected_bytes];
        Ok(Progress::new(self.rows, read_bytes, expected_bytes).report(self.progress)?)
    }
}
