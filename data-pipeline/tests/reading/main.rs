//! Small files as people write them, and what must come of each.

mod containers;
mod conventions;
mod epd;
mod evaluations;
mod games;
mod json;
mod loader;
mod meanings;
mod pgn;
mod plain;
mod scores;
mod selection;
mod split;
mod tables;

use chessmarro_chess::Reason;
use chessmarro_data::prepare::{self, PrepareOptions, PrepareReport};
use chessmarro_data::{Input, Row, Wording};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
const AFTER_E4: &str = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1";
const SAMPLE: &[u8] = include_bytes!("../../../sample/test-games.pgn.zst");

#[derive(Debug)]
struct Read {
    rows: Vec<Row>,
    report: PrepareReport,
}

fn try_read(file: impl AsRef<[u8]>, set: impl FnOnce(&mut PrepareOptions)) -> Result<Read, String> {
    // Messages then show which hint they carry.
    let mut options = PrepareOptions {
        wording: Wording(|hint| format!("{hint:?}")),
        ..PrepareOptions::default()
    };
    set(&mut options);
    let read = prepare::read(&[Input::Bytes(file.as_ref().to_vec())], &options);
    read.map(|(rows, report)| Read { rows, report })
        .map_err(|error| error.to_string())
}

#[track_caller]
fn read_with(file: impl AsRef<[u8]>, set: impl FnOnce(&mut PrepareOptions)) -> Read {
    try_read(file, set).unwrap()
}

#[track_caller]
fn read(file: impl AsRef<[u8]>) -> Read {
    read_with(file, |_| {})
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, advice: &str) {
    let message = try_read(file, |_| {}).unwrap_err();
    assert!(message.contains(advice), "{message}");
}

impl Read {
    /// The moves of a file with no bad record.
    #[track_caller]
    fn moves(&self) -> String {
        assert_eq!(self.report.examples, []);
        self.kept_moves()
    }

    fn kept_moves(&self) -> String {
        let moves = self
            .rows
            .iter()
            .map(|row| row.played.map_or("-".to_owned(), |uci| uci.to_string()));
        moves.collect::<Vec<_>>().join(" ")
    }

    /// Each row's value, in centipawns by Lichess's curve; a certain result is ±9999.
    fn centipawns(&self) -> Vec<i32> {
        let of = |value: f32| {
            (2.0 * value.atanh() / 0.003_682_08)
                .clamp(-9_999.0, 9_999.0)
                .round() as i32
        };
        self.rows.iter().filter_map(|row| row.value).map(of).collect()
    }

    /// The one rejection's message.
    #[track_caller]
    fn rejection(&self, reason: Reason) -> String {
        assert_eq!(
            Vec::from_iter(&self.report.reasons),
            [(&reason, &1)],
            "{:?}",
            self.report.examples
        );
        self.report.examples[0].to_string()
    }

    fn notes(&self) -> String {
        self.report.notes.join("\n")
    }
}
