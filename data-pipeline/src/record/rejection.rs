//! Records that could not be used.

use std::fmt;

use chessmarro_chess::Fault;
use serde::Serialize;

/// Where a record stands in its file. Every count starts at 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The line, in a text file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The row, in a table that has no lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u64>,
    /// The game, in a PGN file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<u64>,
}

impl Place {
    pub(crate) fn line(line: u64) -> Self {
        Place {
            line: Some(line),
            ..Place::default()
        }
    }

    pub(crate) fn row(row: u64) -> Self {
        Place {
            row: Some(row),
            ..Place::default()
        }
    }
}

/// A record that was left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rejection {
    /// The input, with the member's name after it for an archive.
    pub file: String,
    #[serde(flatten)]
    pub place: Place,
    #[serde(flatten)]
    pub fault: Fault,
    /// How the record begins.
    pub text: String,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        let Place { line, row, game } = self.place;
        for (name, number) in [("game", game), ("line", line), ("row", row)] {
            if let Some(number) = number {
                write!(f, ", {name} {number}")?;
            }
        }
        write!(f, ": {}", self.fault)
    }
}
