//! The files that `prepare` writes: the rows, and beside them the list of rejected records.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use chessmarro_io::IfExists;
use chessmarro_io::{AtomicFile, OnProgress, folder_of, with_suffix};

use super::collector::Destination;
use super::dedupe::Dedupe;
use super::report::PrepareReport;
use crate::dataset::Notes;
use crate::error::{AtPath, Result};
use crate::files::REJECTED_SUFFIX;
use crate::output::{Format, Writer};
use crate::record::{Filter, Rejection, Row};

pub(super) struct FileOutput {
    writer: Writer,
    format: Format,
    /// While it is there, rows wait in it.
    dedupe: Option<Dedupe>,
    /// Begun at the first rejection.
    rejected: Option<(AtomicFile, BufWriter<File>)>,
    rejected_path: PathBuf,
}

impl FileOutput {
    pub fn create(path: &Path, format: Format, if_exists: IfExists, dedupe: bool) -> Result<Self> {
        Ok(FileOutput {
            writer: Writer::create(path, format, if_exists)?,
            format,
            dedupe: dedupe.then(|| Dedupe::new(folder_of(path))).transpose()?,
            rejected: None,
            rejected_path: with_suffix(path, REJECTED_SUFFIX),
        })
    }

    /// Writes the rows that were waiting to be merged, if any.
    pub fn write_merged_rows(&mut self, report: &mut PrepareReport, progress: &mut OnProgress) -> Result<()> {
        match self.dedupe.take() {
            Some(dedupe) => dedupe.finish(report, progress, &mut |rows, report| self.add_rows(rows, report)),
            None => Ok(()),
        }
    }

    /// Returns where the rejections are listed, if there are any.
    pub fn finish(mut self, report: &PrepareReport) -> Result<Option<PathBuf>> {
        self.writer.note(&Notes {
            filters: report.filters.clone(),
            teachers: report.teachers.clone(),
        });
        self.writer.finish()?;
        let Some((file, mut lines)) = self.rejected else {
            // A list from an earlier run would describe a file that is gone.
            let _ = std::fs::remove_file(&self.rejected_path);
            return Ok(None);
        };
        lines.flush().at(&self.rejected_path)?;
        file.commit()?;
        Ok(Some(self.rejected_path))
    }
}

impl Destination for FileOutput {
    fn add_rows(&mut self, mut rows: Vec<Row>, report: &mut PrepareReport) -> Result<()> {
        if let Some(dedupe) = &mut self.dedupe {
            return dedupe.add(rows);
        }
        if self.format == Format::Planes {
            let without_move = rows.extract_if(.., |row| row.played.is_none()).count();
            report.leave_out_positions(Filter::NoMove, without_move as u64);
        }
        report.count_rows(&rows);
        self.writer.write(rows)
    }

    fn add_rejection(&mut self, rejection: &Rejection) -> Result<()> {
        let (_, lines) = match &mut self.rejected {
            Some(open) => open,
            none => {
                let file = AtomicFile::create(&self.rejected_path, chessmarro_io::IfExists::Replace)?;
                let lines = BufWriter::new(file.handle()?);
                none.insert((file, lines))
            }
        };
        serde_json::to_writer(&mut *lines, rejection).at(&self.rejected_path)?;
        writeln!(lines).at(&self.rejected_path)
    }
}
