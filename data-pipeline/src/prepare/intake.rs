//! Where readers hand in their work. It runs their jobs on the pool and takes the results in order.

use std::cell::Cell;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

use super::report::add_counts;
use super::{Harvest, Options, Progress, Report};
use crate::dataset::Row;
use crate::error::{Error, Result};
use crate::parallel::Ordered;
use crate::rejection::{Fault, Place, Reason, Rejection};
use chessmarro_chess::notation::Letters;

/// How reading one file ended.
pub(crate) type Reading = Result<(), Stop>;

pub(crate) enum Stop {
    /// The limit on positions is reached.
    Enough,
    /// The file is not something we can read. The text goes after its name.
    Unreadable(String),
    /// The file ended early or is damaged; what came before was kept.
    CutShort(io::Error),
    Fatal(Error),
}

impl Stop {
    pub fn unreadable(problem: impl ToString) -> Self {
        Stop::Unreadable(problem.to_string())
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Fatal(error)
    }
}

impl From<io::Error> for Stop {
    /// A download that fails for good passes its error up through the decoders.
    fn from(error: io::Error) -> Self {
        error.downcast::<Error>().map_or_else(Stop::CutShort, Stop::Fatal)
    }
}

/// Bytes of input read, and expected.
#[derive(Clone, Default)]
pub(crate) struct Meter(Rc<(Cell<u64>, Cell<u64>)>);

impl Meter {
    pub fn advance(&self, bytes: u64) {
        self.0.0.update(|read| read + bytes);
    }

    pub fn expect(&self, bytes: u64) {
        self.0.1.update(|total| total.saturating_add(bytes));
    }

    pub fn counting<R: Read>(&self, source: R) -> impl Read + use<R> {
        struct Counting<R>(R, Meter);
        impl<R: Read> Read for Counting<R> {
            fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
                self.0.read(out).inspect(|&read| self.1.advance(read as u64))
            }
        }
        Counting(source, self.clone())
    }
}

/// Where the intake's results go.
pub(super) trait Outlet {
    fn rows(&mut self, rows: Vec<Row>, report: &mut Report) -> Result<()>;
    fn rejection(&mut self, rejection: &Rejection) -> Result<()>;
    /// Returns how many it has now.
    fn games(&mut self, _: Vec<crate::WrittenGame>) -> usize {
        0
    }
}

pub(crate) struct Intake<'a> {
    pub options: Arc<Options>,
    outlet: &'a mut dyn Outlet,
    progress: &'a mut dyn FnMut(Progress) -> ControlFlow<()>,
    jobs: Ordered<Harvest>,
    file: Arc<str>,
    meter: Meter,
    taken: u64,
    report: Report,
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        options: &Options,
        outlet: &'a mut dyn Outlet,
        progress: &'a mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Self {
        let jobs = Ordered::new();
        let meter = Meter::default();
        let report = Report::default();
        Intake {
            options: Arc::new(options.clone()),
            outlet,
            progress,
            jobs,
            file: "".into(),
            meter,
            taken: 0,
            report,
        }
    }

    pub fn file_name(&self) -> &str {
        &self.file
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    /// Reads a file that the user named: it is an error if it cannot be read at all.
    pub fn file(&mut self, name: String, read: impl FnOnce(&mut Self) -> Reading) -> Reading {
        self.named(name, |intake| match read(intake) {
            Err(Stop::Unreadable(problem)) => Err(Error::input(&intake.file, problem).into()),
            other => other,
        })
    }

    /// Reads one of many files in a folder or an archive.
    pub fn member(&mut self, name: String, read: impl FnOnce(&mut Self) -> Reading) -> Reading {
        self.named(name, |intake| match read(intake) {
            Err(Stop::Unreadable(problem)) => {
                intake.reject(Place::default(), Reason::UnreadableFile.because(problem), "")
            }
            other => other,
        })
    }

    fn named(&mut self, name: String, read: impl FnOnce(&mut Self) -> Reading) -> Reading {
        let outer = std::mem::replace(&mut self.file, name.into());
        let reading = match read(self) {
            Err(Stop::CutShort(cause)) => {
                let detail = format!(
                    "it is truncated or damaged ({cause}); the complete records before that point are kept"
                );
                self.reject(Place::default(), Reason::CutShort.because(detail), "")
            }
            other => other,
        };
        self.file = outer;
        reading
    }

    /// Tells the user how the current file was understood.
    pub fn note(&mut self, note: impl std::fmt::Display) {
        self.report.notes.push(format!("{}: {note}", self.file));
    }

    /// Works out the current file's piece letters from a sample of its moves.
    pub fn letters<'t>(&mut self, sample: impl IntoIterator<Item = &'t str>) -> Letters {
        let letters = Letters::of_file(self.options.language, sample);
        letters
            .finding()
            .into_iter()
            .for_each(|finding| self.note(finding));
        letters
    }

    pub fn submit(&mut self, job: impl FnOnce(&mut Harvest, &Options) + Send + 'static) -> Reading {
        let options = self.options.clone();
        let file = self.file.clone();
        let oldest = self.jobs.push(move || {
            let mut harvest = Harvest {
                file,
                ..Harvest::default()
            };
            job(&mut harvest, &options);
            harvest
        });
        oldest.map_or(Ok(()), |harvest| self.take(harvest))
    }

    /// Rejects a record that the reader could not even hand to a worker.
    pub fn reject(&mut self, place: Place, fault: Fault, text: &str) -> Reading {
        let text = crate::rejection::excerpt(text);
        self.submit(move |harvest, _| {
            harvest.records += u64::from(place != Place::default());
            harvest.reject(place, fault, &text);
        })
    }

    /// Copies a stream to a temporary file, with progress.
    pub fn copy(&mut self, source: &mut dyn Read, spool: &mut dyn Write) -> Reading {
        let mut block = Vec::new();
        while source.take(1 << 20).read_to_end(&mut block)? > 0 {
            spool.write_all(&block).map_err(|cause| Error::Io {
                path: std::env::temp_dir(),
                cause,
            })?;
            block.clear();
            self.show_progress()?;
        }
        Ok(())
    }

    pub fn show_progress(&mut self) -> Result<()> {
        let (read, total) = &*self.meter.0;
        let progress = Progress {
            positions: self.taken,
            done: read.get(),
            total: total.get(),
        };
        if (self.progress)(progress).is_break() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    fn take(&mut self, mut harvest: Harvest) -> Reading {
        let room = self
            .options
            .selection
            .limit
            .map_or(u64::MAX, |limit| limit - self.taken);
        let is_last = harvest.rows.len() as u64 >= room;
        if is_last {
            harvest.rows.truncate(room as usize);
            harvest.games = harvest
                .games
                .min(harvest.rows.last().and_then(|row| row.game).unwrap_or(0).max(0));
            harvest.numbered_games = harvest
                .numbered_games
                .min(harvest.rows.chunk_by(|a, b| a.game == b.game).count() as u64);
        }
        for rejection in harvest.rejections {
            // A variant is a sound record of another game, so even a strict run goes on.
            if self.options.strict && rejection.fault.reason != Reason::Variant {
                return Err(Error::BadRecord(Box::new(rejection)).into());
            }
            self.outlet.rejection(&rejection)?;
            self.report.add_rejection(rejection);
        }
        if harvest.games > 0 {
            let earlier = self.report.games as i64;
            harvest
                .rows
                .iter_mut()
                .filter_map(|row| row.game.as_mut())
                .for_each(|game| *game += earlier);
        }
        self.taken += harvest.rows.len() as u64;
        self.report.games += harvest.games as u64 + harvest.numbered_games;
        self.report.records += harvest.records;
        add_counts(&mut self.report.repairs, harvest.repairs);
        add_counts(&mut self.report.games_left_out, harvest.games_left_out);
        add_counts(&mut self.report.positions_left_out, harvest.positions_left_out);
        self.outlet.rows(harvest.rows, &mut self.report)?;
        let held = self.outlet.games(harvest.whole_games);
        self.show_progress()?;
        let is_full = self.options.whole_games.is_some_and(|most| held >= most);
        if is_last || is_full {
            Err(Stop::Enough)
        } else {
            Ok(())
        }
    }

    /// Reads every input to its end, or to the limit.
    pub(super) fn run(mut self, inputs: &[crate::Input]) -> Result<Report> {
        inputs
            .iter()
            .for_each(|input| self.meter.expect(input.size().unwrap_or(0)));
        let mut read_all = || {
            inputs
                .iter()
                .try_for_each(|input| crate::input::read(input, &mut self))?;
            while let Some(harvest) = self.jobs.pop() {
                self.take(harvest)?;
            }
            Ok(())
        };
        match read_all() {
            Err(Stop::Fatal(error)) => Err(error),
            // `file` has turned the other stops into an error or a rejection.
            _ => Ok(self.report),
        }
    }
}
