//! Runs the readers' jobs on the pool, and hands their results to a sink in order.

use std::cell::Cell;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

use chessmarro_chess::notation::Letters;
use chessmarro_chess::sentence;
use chessmarro_chess::{Fault, Reason, excerpt};

use super::chunk::ParsedChunk;
use super::options::ReadOptions;
use super::stop::{ReadResult, Stop};
use super::tally::Tally;
use crate::dataset::Notes;
use crate::error::{AtPath, Error, Result};
use crate::parallel::OrderedJobs;
use crate::record::Place;

/// Counts the bytes of input. Clones share the counts.
#[derive(Clone, Default)]
pub(super) struct Meter {
    read: Rc<Cell<u64>>,
    expected: Rc<Cell<u64>>,
}

impl Meter {
    pub fn advance(&self, bytes: u64) {
        self.read.update(|read| read + bytes);
    }

    pub fn expect(&self, bytes: u64) {
        self.expected.update(|total| total.saturating_add(bytes));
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

/// Takes what the readers yield.
pub(crate) trait ChunkSink {
    /// It breaks when it wants no more.
    fn chunk(&mut self, chunk: ParsedChunk) -> Result<ControlFlow<()>>;
    /// How a file was understood, for the user.
    fn note(&mut self, note: String);
    /// What was selected when a dataset that is being read was prepared.
    fn carry_over(&mut self, notes: Notes);
    fn progress(&mut self, read_bytes: u64, expected_bytes: u64) -> Result<()>;
}

pub(super) struct ReadPipeline<'a> {
    pub options: Arc<ReadOptions>,
    sink: &'a mut dyn ChunkSink,
    jobs: OrderedJobs<ParsedChunk>,
    file: Arc<str>,
    meter: Meter,
    tally: Tally,
}

impl<'a> ReadPipeline<'a> {
    pub fn new(options: ReadOptions, sink: &'a mut dyn ChunkSink) -> Self {
        ReadPipeline {
            options: Arc::new(options),
            sink,
            jobs: OrderedJobs::new(),
            file: "".into(),
            meter: Meter::default(),
            tally: Tally::default(),
        }
    }

    pub fn file_name(&self) -> &str {
        &self.file
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    /// Reads a file that the user named: it is an error if it cannot be read at all.
    pub fn file(&mut self, name: String, read: impl FnOnce(&mut Self) -> ReadResult) -> ReadResult {
        self.named(name, |pipeline| match read(pipeline) {
            Err(Stop::Unreadable(problem)) => {
                let message = problem.message(pipeline.options.wording);
                Err(Error::input(&pipeline.file, message).into())
            }
            other => other,
        })
    }

    /// Reads one of many files in a folder or an archive.
    pub fn member(&mut self, name: String, read: impl FnOnce(&mut Self) -> ReadResult) -> ReadResult {
        self.named(name, |pipeline| match read(pipeline) {
            Err(Stop::Unreadable(problem)) => {
                let message = problem.message(pipeline.options.wording);
                pipeline.reject(Place::default(), Reason::UnreadableFile.because(message), "")
            }
            other => other,
        })
    }

    fn named(&mut self, name: String, read: impl FnOnce(&mut Self) -> ReadResult) -> ReadResult {
        let outer = std::mem::replace(&mut self.file, name.into());
        let outcome = match read(self) {
            Err(Stop::CutShort(cause)) => {
                let detail = sentence!(
                    "cut_short",
                    "it is truncated or damaged ({cause}); the complete records before that point are kept",
                    cause = cause.to_string()
                );
                self.reject(Place::default(), Reason::CutShort.because(detail), "")
            }
            other => other,
        };
        self.file = outer;
        outcome
    }

    /// Tells the user how the current file was understood.
    pub fn note(&mut self, note: impl std::fmt::Display) {
        self.sink.note(format!("{}: {note}", self.file));
    }

    pub fn carry_over(&mut self, notes: Notes) {
        self.sink.carry_over(notes);
    }

    /// Works out the current file's piece letters from a sample of its moves.
    pub fn letters<'t>(&mut self, sample: impl IntoIterator<Item = &'t str>) -> Letters {
        let letters = Letters::of_file(self.options.language, sample);
        if let Some(finding) = letters.finding() {
            self.note(finding);
        }
        letters
    }

    pub fn submit(
        &mut self,
        job: impl FnOnce(&mut ParsedChunk, &ReadOptions) + Send + 'static,
    ) -> ReadResult {
        let options = self.options.clone();
        let file = self.file.clone();
        let oldest = self.jobs.push(move || {
            let mut chunk = ParsedChunk::new(file, options.wording);
            job(&mut chunk, &options);
            chunk
        });
        oldest.map_or(Ok(()), |chunk| self.deliver(chunk))
    }

    /// Rejects a record that the reader could not even hand to a worker.
    pub fn reject(&mut self, place: Place, fault: Fault, text: &str) -> ReadResult {
        let text = excerpt(text);
        self.submit(move |chunk, _| {
            chunk.records += u64::from(place != Place::default());
            chunk.reject(place, fault, &text);
        })
    }

    /// Copies a stream to a temporary file, with progress.
    pub fn copy(&mut self, source: &mut dyn Read, spool: &mut dyn Write) -> ReadResult {
        let mut block = Vec::new();
        while source.take(1 << 20).read_to_end(&mut block)? > 0 {
            spool.write_all(&block).at(&std::env::temp_dir())?;
            block.clear();
            self.show_progress()?;
        }
        Ok(())
    }

    pub fn show_progress(&mut self) -> Result<()> {
        self.sink
            .progress(self.meter.read.get(), self.meter.expected.get())
    }

    fn deliver(&mut self, chunk: ParsedChunk) -> ReadResult {
        // Its earlier rows have been handed on, so even one file among many cannot just be left out.
        if let Err(problem) = self.tally.add(&chunk, &self.options) {
            return Err(Error::input(&chunk.file, problem.message(self.options.wording)).into());
        }
        let flow = self.sink.chunk(chunk)?;
        self.show_progress()?;
        match flow {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Stop::Enough),
        }
    }

    /// Waits for the jobs that are still running.
    pub fn finish(&mut self) -> ReadResult {
        while let Some(chunk) = self.jobs.pop() {
            self.deliver(chunk)?;
        }
        Ok(())
    }
}
