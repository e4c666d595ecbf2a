//! What a job in a child process tells the program that started it.
//!
//! The parent names a file in [`EVENTS_VARIABLE`], and the child appends one line of JSON for each
//! [`JobEvent`]. A file, unlike an extra pipe, works on every system, takes lines from several ranks, and
//! never blocks a job whose parent has stopped reading.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// The environment variable that holds the path of the file for events.
pub const EVENTS_VARIABLE: &str = "CHESSMARRO_EVENTS";

/// With this variable set, a job stops when its standard input ends. A parent that holds the other end of
/// that pipe takes the job with it however it dies.
pub const STOP_WITH_INPUT_VARIABLE: &str = "CHESSMARRO_STOP_WITH_INPUT";

/// A job that ends with neither `Finished` nor `Failed` was killed, or crashed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum JobEvent {
    Progress {
        /// One word, such as `training`.
        task: String,
        /// From 0 to 1.
        share: f64,
        message: String,
    },
    /// A note or a warning.
    Message {
        message: String,
    },
    Finished,
    /// The message is the library's own, so it names no command-line flag.
    Failed {
        message: String,
    },
}

/// The child's end.
#[derive(Debug)]
pub struct EventWriter(File);

impl EventWriter {
    /// `None` unless the parent asked for events, in a file that it has made.
    pub fn from_environment() -> Option<Self> {
        let path = std::env::var_os(EVENTS_VARIABLE)?;
        EventWriter::open(Path::new(&path)).ok()
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        File::options().append(true).open(path).map(EventWriter)
    }

    /// A job goes on even if nobody can hear of it, so a failure is ignored.
    pub fn send(&self, event: &JobEvent) {
        let line = serde_json::to_string(event).expect("plain data") + "\n";
        // One write, since other ranks append to the same file.
        let _ = (&self.0).write_all(line.as_bytes());
    }
}

/// The parent's end.
#[derive(Debug)]
pub struct EventReader {
    file: File,
    /// The start of a line whose end has not arrived.
    pending: Vec<u8>,
}

impl EventReader {
    /// Makes the empty file that the child will append to.
    pub fn create(path: &Path) -> io::Result<Self> {
        File::create(path)?;
        Ok(EventReader {
            file: File::open(path)?,
            pending: Vec::new(),
        })
    }

    /// The events since the last call. It does not wait, and skips kinds that it does not know.
    pub fn read_new(&mut self) -> io::Result<Vec<JobEvent>> {
        self.file.read_to_end(&mut self.pending)?;
        let Some(last_break) = self.pending.iter().rposition(|&byte| byte == b'\n') else {
            return Ok(Vec::new());
        };
        let whole_lines: Vec<u8> = self.pending.drain(..=last_break).collect();
        Ok(whole_lines
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_event_arrives_once_and_only_when_its_line_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("events");
        let mut reader = EventReader::create(&path).unwrap();
        let writer = EventWriter::open(&path).unwrap();
        let failed = JobEvent::Failed {
            message: "two\nlines".to_owned(),
        };
        writer.send(&failed);
        (&writer.0)
            .write_all(b"{\"event\":\"new\"}\n{\"event\":\"fini")
            .unwrap();
        assert_eq!(reader.read_new().unwrap(), [failed]);
        assert_eq!(reader.read_new().unwrap(), []);
        (&writer.0).write_all(b"shed\"}\n").unwrap();
        assert_eq!(reader.read_new().unwrap(), [JobEvent::Finished]);
    }
}
