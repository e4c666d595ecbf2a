//! Any supported file in, a dataset out.
//!
//! ```
//! use chessmarro_data::{Input, prepare};
//!
//! let game = Input::Bytes(b"1. e4 e5 2. Cf3 Cc6 *".to_vec());
//! let (rows, report) = prepare::read(&[game], &prepare::Options::default())?;
//! assert_eq!((report.games, report.positions), (1, 4));
//! assert_eq!(rows[2].played, "g1f3".parse().ok());
//! # Ok::<(), chessmarro_data::Error>(())
//! ```

mod dedupe;
mod harvest;
mod intake;
mod report;
mod selection;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use dedupe::Dedupe;
pub(crate) use harvest::Harvest;
use intake::Outlet;
pub(crate) use intake::{Intake, Reading, Stop};
pub use report::Report;
pub use selection::{Filter, Selection, Speed};

use crate::atomic::{AtomicFile, IfExists, folder_of, with_suffix};
use crate::dataset::Row;
use crate::error::{AtPath, Error, Result};
use crate::output::{Format, Writer};
use crate::rejection::Rejection;
pub use crate::table::{Column, EvalSide, EvalUnit};
use crate::{Input, Progress, WrittenGame};
use chessmarro_chess::Language;

/// Added to the output's name to name the list of rejected records.
pub const REJECTED_SUFFIX: &str = ".rejected.jsonl";

/// How to read the inputs. The default keeps everything and detects the rest.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What to keep.
    pub selection: Selection,
    /// Stop at the first bad record.
    pub strict: bool,
    /// The language of the piece letters.
    pub language: Option<Language>,
    /// Table columns that the user chose, each by its header or by its number from 1.
    pub columns: Vec<(Column, String)>,
    /// Whose side a table's evaluations are from.
    pub eval_side: Option<EvalSide>,
    /// What a table's evaluations are measured in.
    pub eval_unit: Option<EvalUnit>,
    /// Merge rows that have the same position into one with a soft target.
    pub dedupe: bool,
    /// Set by [`read_games`]: games are kept whole, up to so many, and make no rows.
    pub(crate) whole_games: Option<usize>,
}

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
    options: &Options,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<Report> {
    let writer = Writer::create(output, format, if_exists)?;
    let rejected_path = with_suffix(output, REJECTED_SUFFIX);
    let mut outlet = Files {
        writer,
        format,
        dedupe: options
            .dedupe
            .then(|| Dedupe::new(folder_of(output)))
            .transpose()?,
        rejected: None,
        rejected_path: rejected_path.clone(),
    };
    let mut report = Intake::new(options, &mut outlet, progress).run(inputs)?;
    if let Some(dedupe) = outlet.dedupe.take() {
        dedupe.finish(&mut report, progress, &mut |rows, report| {
            outlet.rows(rows, report)
        })?;
    }
    if report.positions == 0 {
        return Err(Error::NoPositions(report.explain_nothing()));
    }
    outlet.writer.finish()?;
    match outlet.rejected {
        Some((file, mut lines)) => {
            lines.flush().at(&rejected_path)?;
            file.commit()?;
            report.rejected_file = Some(rejected_path);
        }
        // A list from an earlier run would describe a file that is gone.
        None => drop(std::fs::remove_file(&rejected_path)),
    }
    Ok(report)
}

/// Reads the inputs into memory, for small files. [`Options::dedupe`] does not apply.
///
/// # Errors
/// When an input cannot be read at all. Having no usable position is not an error here.
pub fn read(inputs: &[Input], options: &Options) -> Result<(Vec<Row>, Report)> {
    let mut rows = Vec::new();
    let report = Intake::new(options, &mut rows, &mut |_| ControlFlow::Continue(())).run(inputs)?;
    Ok((rows, report))
}

/// Reads the first `most` games of PGN or of a table, whole. One with a bad move is kept up to there, with
/// its [`fault`](WrittenGame::fault). Of the selection, only what the tags decide applies.
///
/// # Errors
/// When an input cannot be read at all, or when `progress` breaks.
pub fn read_games(
    inputs: &[Input],
    options: &Options,
    most: usize,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<(Vec<WrittenGame>, Report)> {
    let options = Options {
        whole_games: Some(most),
        ..options.clone()
    };
    let mut games = Vec::new();
    let report = Intake::new(&options, &mut games, progress).run(inputs)?;
    games.truncate(most);
    Ok((games, report))
}

impl Outlet for Vec<WrittenGame> {
    fn rows(&mut self, _: Vec<Row>, _: &mut Report) -> Result<()> {
        Ok(())
    }

    fn rejection(&mut self, _: &Rejection) -> Result<()> {
        Ok(())
    }

    fn games(&mut self, games: Vec<WrittenGame>) -> usize {
        self.extend(games);
        self.len()
    }
}

fn count(rows: &[Row], report: &mut Report) {
    report.positions += rows.len() as u64;
    report.unlabelled += rows.iter().filter(|row| !row.is_labelled()).count() as u64;
}

impl Outlet for Vec<Row> {
    fn rows(&mut self, rows: Vec<Row>, report: &mut Report) -> Result<()> {
        count(&rows, report);
        self.extend(rows);
        Ok(())
    }

    fn rejection(&mut self, _: &Rejection) -> Result<()> {
        Ok(())
    }
}

struct Files {
    writer: Writer,
    format: Format,
    dedupe: Option<Dedupe>,
    rejected: Option<(AtomicFile, BufWriter<File>)>,
    rejected_path: PathBuf,
}

impl Outlet for Files {
    fn rows(&mut self, mut rows: Vec<Row>, report: &mut Report) -> Result<()> {
        if let Some(dedupe) = &mut self.dedupe {
            return dedupe.add(rows);
        }
        if self.format == Format::Planes {
            let moveless = rows.extract_if(.., |row| row.played.is_none()).count();
            report::add_counts(
                &mut report.positions_left_out,
                (moveless > 0).then_some((Filter::NoMove, moveless as u64)),
            );
        }
        count(&rows, report);
        self.writer.write(rows)
    }

    fn rejection(&mut self, rejection: &Rejection) -> Result<()> {
        let (_, lines) = match &mut self.rejected {
            Some(open) => open,
            none => {
                let file = AtomicFile::create(&self.rejected_path, IfExists::Replace)?;
                let lines = BufWriter::new(file.handle()?);
                none.insert((file, lines))
            }
        };
        serde_json::to_writer(&mut *lines, rejection).at(&self.rejected_path)?;
        writeln!(lines).at(&self.rejected_path)
    }
}
