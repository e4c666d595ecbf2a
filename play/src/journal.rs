//! The finished games of a long job, a line each, so that a kill loses none of them.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use chessmarro_data::atomic::{IfExists, open_locked};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Error, Result};

const FORMAT_VERSION: u64 = 1;

/// Its first line holds the job's settings.
pub(crate) struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    /// Opens or begins one, and locks it. `Replace` begins again. Errors name `output`, which the user knows.
    pub fn open(path: &Path, output: &Path, settings: &Value, if_exists: IfExists) -> Result<Self> {
        let mut journal = Journal {
            file: open_locked(path, output)?,
            path: path.to_owned(),
        };
        if if_exists == IfExists::Replace || journal.file.metadata().map_err(Error::at(path))?.len() == 0 {
            journal.cut(0)?;
            journal.add(&json!({ "version": FORMAT_VERSION, "settings": settings }))?;
            return Ok(journal);
        }
        let (_, header) = journal.lines()?.next().transpose()?.unwrap_or_default();
        let header: Value = serde_json::from_slice(&header).map_err(|error| journal.damaged(1, error))?;
        if let Some(version) = header["version"]
            .as_u64()
            .filter(|&version| version > FORMAT_VERSION)
        {
            return Err(Error::NewerVersion {
                path: path.to_owned(),
                version,
            });
        }
        let mut keys = settings.as_object().into_iter().flatten();
        match keys.find(|&(key, value)| header["settings"][key] != *value) {
            Some((key, _)) => Err(Error::OtherSettings {
                path: output.to_owned(),
                difference: key.clone(),
            }),
            None => Ok(journal),
        }
    }

    /// Hands each record to `take`, which may refuse it. A last line that a kill cut short is dropped.
    pub fn replay<T: DeserializeOwned>(&mut self, mut take: impl FnMut(T) -> Result<()>) -> Result<()> {
        let mut whole = 0;
        for line in self.lines()? {
            let (number, line) = line?;
            whole += line.len() as u64;
            if number > 1 && !line.trim_ascii().is_empty() {
                match take(serde_json::from_slice(&line).map_err(|error| self.damaged(number, error))?) {
                    Err(
                        error @ (Error::IllegalMove { .. } | Error::RecordedFen(_) | Error::ForeignRecord),
                    ) => {
                        return Err(self.damaged(number, error));
                    }
                    taken => taken?,
                }
            }
        }
        self.cut(whole)
    }

    pub fn add(&mut self, record: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(record).expect("plain data") + "\n";
        self.file
            .seek(SeekFrom::End(0))
            .and_then(|_| self.file.write_all(line.as_bytes()))
            .map_err(Error::at(&self.path))?;
        self.file.sync_data().map_err(Error::at(&self.path))
    }

    pub fn remove(self) -> Result<()> {
        std::fs::remove_file(&self.path).map_err(Error::at(&self.path))
    }

    /// The whole lines, numbered from 1.
    fn lines(&self) -> Result<impl Iterator<Item = Result<(usize, Vec<u8>)>>> {
        (&self.file).rewind().map_err(Error::at(&self.path))?;
        let mut reader = BufReader::new(&self.file);
        Ok((1..).map_while(move |number| {
            let mut line = Vec::new();
            match reader.read_until(b'\n', &mut line) {
                Ok(_) => line.ends_with(b"\n").then_some(Ok((number, line))),
                Err(cause) => Some(Err(Error::at(&self.path)(cause))),
            }
        }))
    }

    fn cut(&mut self, length: u64) -> Result<()> {
        self.file.set_len(length).map_err(Error::at(&self.path))
    }

    fn damaged(&self, line: usize, problem: impl ToString) -> Error {
        Error::Damaged {
            path: self.path.clone(),
            line,
            problem: problem.to_string(),
        }
    }
}
