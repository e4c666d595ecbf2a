//! Records that could not be used.

use std::fmt;

use chessmarro_chess::{Fault, Sentence, sentence};
use serde::Serialize;

/// Where a record stands in its file. Every count starts at 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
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

impl Rejection {
    /// With this name for its file.
    pub fn sentence(&self, file: Sentence) -> Sentence {
        let mut place = file;
        if let Some(number) = self.place.game {
            place = sentence!(
                "at_game",
                "{place}, game {number}",
                place = place,
                number = number
            );
        }
        if let Some(number) = self.place.line {
            place = sentence!(
                "at_line",
                "{place}, line {number}",
                place = place,
                number = number
            );
        }
        if let Some(number) = self.place.row {
            place = sentence!("at_row", "{place}, row {number}", place = place, number = number);
        }
        sentence!(
            "in_file",
            "{file}: {problem}",
            file = place,
            problem = self.fault.clone()
        )
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sentence(Sentence::plain(&self.file)).fmt(f)
    }
}
