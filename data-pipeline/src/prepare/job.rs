//! Reads inputs into a file, or into memory.

use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_chess::WrittenGame;
use chessmarro_io::IfExists;
use chessmarro_io::OnProgress;

use super::collector::{Destination, collect};
use super::file_output::FileOutput;
use super::options::PrepareOptions;
use super::report::PrepareReport;
use crate::error::{Error, Result};
use crate::output::Format;
use crate::read::{Input, ReadOptions, Yield};
use crate::record::{Rejection, Row};

/// Reads the inputs and writes `output`, with the rejected records in a file beside it.
///
/// # Errors
/// When an input cannot be read at all, when no position is usable, or when `progress` breaks.
/// No output is left behind then.
pub fn prepare(
    inputs: &[Input],
    output: &Path,
    format: Format,
    if_exists: IfExists,
    options: &PrepareOptions,
    progress: &mut OnProgress,
) -> Result<PrepareReport> {
    let mut files = FileOutput::create(output, format, if_exists, options.dedupe)?;
    let mut report = collect(
        inputs,
        options.for_readers(Yield::Rows),
        options.strict,
        &mut files,
        progress,
    )?;
    files.write_merged_rows(&mut report, progress)?;
    if report.positions == 0 {
        return Err(Error::NoPositions(report.explain_nothing(options.wording)));
    }
    report.rejected_file = files.finish(&report)?;
    Ok(report)
}

/// Reads the inputs into memory, for small files. [`PrepareOptions::dedupe`] does not apply.
///
/// # Errors
/// When an input cannot be read at all. Having no usable position is not an error here.
pub fn read(inputs: &[Input], options: &PrepareOptions) -> Result<(Vec<Row>, PrepareReport)> {
    let mut rows = Vec::new();
    let for_readers = options.for_readers(Yield::Rows);
    let report = collect(inputs, for_readers, options.strict, &mut rows, &mut |_| {
        ControlFlow::Continue(())
    })?;
    Ok((rows, report))
}

/// Hands the rows to `visit` a piece at a time, until it breaks.
pub(crate) fn visit_rows(
    input: Input,
    options: ReadOptions,
    visit: &mut dyn FnMut(Vec<Row>) -> Result<ControlFlow<()>>,
) -> Result<PrepareReport> {
    let mut visitor = RowVisitor {
        visit,
        has_enough: false,
    };
    collect(&[input], options, false, &mut visitor, &mut |_| {
        ControlFlow::Continue(())
    })
}

/// Reads the first `max` games of PGN or of a table, whole. One with a bad move is rejected, or with
/// [`keeps_broken_games`](PrepareOptions::keeps_broken_games) kept up to its [`fault`](WrittenGame::fault). One with
/// no moves is passed over. Of the selection, only what the tags decide applies.
///
/// # Errors
/// When an input cannot be read at all, or when `progress` breaks.
pub fn read_games(
    inputs: &[Input],
    options: &PrepareOptions,
    max: usize,
    progress: &mut OnProgress,
) -> Result<(Vec<WrittenGame>, PrepareReport)> {
    let mut list = GameList {
        games: Vec::new(),
        max,
        without_moves: 0,
        rejected: 0,
    };
    let mut report = collect(
        inputs,
        options.for_readers(Yield::WholeGames),
        options.strict,
        &mut list,
        progress,
    )?;
    if list.without_moves > 0 {
        report
            .notes
            .push(format!("{} × game with no moves passed over", list.without_moves));
    }
    Ok((list.games, report))
}

impl Destination for Vec<Row> {
    fn add_rows(&mut self, rows: Vec<Row>, report: &mut PrepareReport) -> Result<()> {
        report.count_rows(&rows);
        self.extend(rows);
        Ok(())
    }
}

struct RowVisitor<'a> {
    visit: &'a mut dyn FnMut(Vec<Row>) -> Result<ControlFlow<()>>,
    has_enough: bool,
}

impl Destination for RowVisitor<'_> {
    fn add_rows(&mut self, rows: Vec<Row>, _: &mut PrepareReport) -> Result<()> {
        self.has_enough = (self.visit)(rows)?.is_break();
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.has_enough
    }
}

struct GameList {
    games: Vec<WrittenGame>,
    max: usize,
    without_moves: u64,
    rejected: usize,
}

impl Destination for GameList {
    /// Without a limit, a small archive of endless bad games would never fill the list.
    fn add_rejection(&mut self, rejection: &Rejection) -> Result<()> {
        self.rejected += 1;
        if self.rejected > self.max.max(10_000) {
            return Err(Error::input(
                &rejection.file,
                format!("too many games cannot be read, such as {rejection}"),
            ));
        }
        Ok(())
    }

    fn add_games(&mut self, games: Vec<WrittenGame>) {
        for game in games {
            if self.is_full() {
                break;
            } else if game.moves.is_empty() && game.fault.is_none() {
                self.without_moves += 1;
            } else {
                self.games.push(game);
            }
        }
    }

    fn is_full(&self) -> bool {
        self.games.len() >= self.max
    }
}

/// The positions of some games that an engine played, which are compiled in. They stand in where a job
/// needs realistic positions and the user has given none.
pub fn engine_games() -> Result<Vec<Row>> {
    let games = Input::Bytes(include_bytes!("../../../sample/test-games.pgn.zst").to_vec());
    Ok(read(&[games], &PrepareOptions::default())?.0)
}
