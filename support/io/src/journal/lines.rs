//! The journal of JSON lines: first the settings, then one record a line.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::error::{JournalError, Result};
use crate::atomic::IfExists;
use crate::error::AtPath;
use crate::files::open_locked;

const FORMAT_VERSION: u64 = 1;

/// It is locked while it is open, and each record is on the disk when [`add`](Self::add) returns.
#[derive(Debug)]
pub struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    /// Opens or begins one. `Replace` begins again. Errors name `output`, which the user knows. A last line
    /// that a kill cut short is dropped.
    pub fn open(path: &Path, output: &Path, settings: &Value, if_exists: IfExists) -> Result<Self> {
        let mut journal = Journal {
            file: open_locked(path, output)?,
            path: path.to_owned(),
        };
        let length = journal.file.metadata().at(path)?.len();
        if if_exists == IfExists::Replace || length == 0 {
            journal.file.set_len(0).at(path)?;
            journal.add(&json!({ "version": FORMAT_VERSION, "settings": settings }))?;
        } else {
            journal.check_header(output, settings)?;
            journal.drop_torn_line(length).at(path)?;
        }
        Ok(journal)
    }

    /// The settings that the journal at `path` began with, if there is one and it can be read.
    pub fn settings_in(path: &Path) -> Option<Value> {
        let line = BufReader::new(File::open(path).ok()?).lines().next()?.ok()?;
        let header: Value = serde_json::from_str(&line).ok()?;
        header.get("settings").cloned()
    }

    /// Every record, with its line's number for [`damaged`](Self::damaged). Blank lines are skipped.
    pub fn records<T: DeserializeOwned>(&self) -> Result<impl Iterator<Item = Result<(usize, T)>>> {
        let lines = self.reader()?.split(b'\n').zip(1..).skip(1);
        Ok(lines.filter_map(|(line, number)| match line.at(&self.path) {
            Ok(line) if line.trim_ascii().is_empty() => None,
            Ok(line) => Some(self.parse(&line, number).map(|record| (number, record))),
            Err(error) => Some(Err(error.into())),
        }))
    }

    pub fn add(&mut self, record: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(record).expect("plain data") + "\n";
        self.file.seek(SeekFrom::End(0)).at(&self.path)?;
        self.file.write_all(line.as_bytes()).at(&self.path)?;
        Ok(self.file.sync_data().at(&self.path)?)
    }

    pub fn remove(self) -> Result<()> {
        Ok(fs::remove_file(&self.path).at(&self.path)?)
    }

    /// The error for a record that is valid JSON, but makes no sense to its job.
    pub fn damaged(&self, line: usize, problem: impl ToString) -> JournalError {
        JournalError::Damaged {
            path: self.path.clone(),
            line,
            problem: problem.to_string(),
        }
    }

    fn reader(&self) -> Result<BufReader<&File>> {
        (&self.file).rewind().at(&self.path)?;
        Ok(BufReader::new(&self.file))
    }

    fn parse<T: DeserializeOwned>(&self, line: &[u8], number: usize) -> Result<T> {
        serde_json::from_slice(line).map_err(|error| self.damaged(number, error))
    }

    fn check_header(&self, output: &Path, settings: &Value) -> Result<()> {
        let mut line = Vec::new();
        self.reader()?.read_until(b'\n', &mut line).at(&self.path)?;
        let whole_line = line.strip_suffix(b"\n").unwrap_or_default();
        let header: Value = self.parse(whole_line, 1)?;
        if let Some(version) = header["version"].as_u64()
            && version > FORMAT_VERSION
        {
            return Err(JournalError::NewerVersion {
                path: self.path.clone(),
                version,
            });
        }
        for (key, value) in settings.as_object().into_iter().flatten() {
            if header["settings"][key] != *value {
                return Err(JournalError::OtherSettings {
                    path: output.to_owned(),
                    difference: key.clone(),
                });
            }
        }
        Ok(())
    }

    /// Cuts the file after its last line break, which it looks for from the end.
    fn drop_torn_line(&mut self, length: u64) -> std::io::Result<()> {
        let mut block = [0; 4096];
        let mut end = length;
        while end > 0 {
            let start = end.saturating_sub(block.len() as u64);
            let block = &mut block[..(end - start) as usize];
            self.file.seek(SeekFrom::Start(start))?;
            self.file.read_exact(block)?;
            if let Some(last_break) = block.iter().rposition(|&byte| byte == b'\n') {
                return self.file.set_len(start + last_break as u64 + 1);
            }
            end = start;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    const HEADER: &str = "{\"version\":1,\"settings\":{\"seed\":7}}\n";

    fn file_of(content: &str) -> tempfile::TempPath {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        fs::write(&path, content).unwrap();
        path
    }

    fn open(path: &Path, seed: u64, if_exists: IfExists) -> Result<Journal> {
        Journal::open(path, Path::new("output"), &json!({ "seed": seed }), if_exists)
    }

    fn numbers(journal: &Journal) -> Result<Vec<(usize, u32)>> {
        journal.records()?.collect()
    }

    #[test]
    fn a_second_run_goes_on_from_the_first() {
        let path = file_of("");
        open(&path, 7, IfExists::Refuse).unwrap().add(&10).unwrap();
        let mut journal = open(&path, 7, IfExists::Refuse).unwrap();
        assert_eq!(numbers(&journal).unwrap(), [(2, 10)]);
        journal.add(&20).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), format!("{HEADER}10\n20\n"));
        journal.remove().unwrap();
        assert!(!path.exists());
    }

    #[test]
    fn a_torn_last_line_is_dropped_whatever_its_length() {
        for torn in [0, 1, 4095, 4096, 10_000] {
            let path = file_of(&format!("{HEADER}10\n\n{}", "9".repeat(torn)));
            let mut journal = open(&path, 7, IfExists::Refuse).unwrap();
            journal.add(&20).unwrap();
            assert_eq!(numbers(&journal).unwrap(), [(2, 10), (4, 20)]);
        }
    }

    #[test]
    fn a_damaged_line_is_named() {
        let path = file_of(&format!("{HEADER}10\nten\n20\n"));
        let read = numbers(&open(&path, 7, IfExists::Refuse).unwrap());
        assert!(matches!(read, Err(JournalError::Damaged { line: 3, .. })));
        let opened = open(&file_of(HEADER.trim_end()), 7, IfExists::Refuse);
        assert!(matches!(opened, Err(JournalError::Damaged { line: 1, .. })));
    }

    #[test]
    fn other_settings_are_refused_or_replaced() {
        let content = format!("{HEADER}10\n2");
        let path = file_of(&content);
        let refused = open(&path, 8, IfExists::Refuse);
        assert!(
            matches!(refused, Err(JournalError::OtherSettings { difference, .. }) if difference == "seed")
        );
        assert_eq!(fs::read_to_string(&path).unwrap(), content);
        assert_eq!(numbers(&open(&path, 8, IfExists::Replace).unwrap()).unwrap(), []);
    }

    #[test]
    fn a_newer_format_is_refused() {
        let opened = open(&file_of("{\"version\":2}\n"), 7, IfExists::Refuse);
        assert!(matches!(
            opened,
            Err(JournalError::NewerVersion { version: 2, .. })
        ));
    }

    #[test]
    fn an_open_journal_cannot_be_taken_over() {
        let path = file_of(&format!("{HEADER}10\n"));
        let first = open(&path, 7, IfExists::Refuse).unwrap();
        let second = open(&path, 7, IfExists::Replace);
        assert!(matches!(second, Err(JournalError::File(Error::Busy(_)))));
        assert_eq!(numbers(&first).unwrap(), [(2, 10)]);
    }
}
