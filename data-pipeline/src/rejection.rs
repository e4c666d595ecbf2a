//! Records that could not be used, and harmless faults that were put right.

use std::fmt;

use serde::Serialize;

/// The kind of fault, by which summaries group rejections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    BrokenFen,
    ImpossiblePosition,
    UnreadableMove,
    IllegalMove,
    AmbiguousMove,
    AmbiguousLanguage,
    BrokenMovetext,
    BrokenRow,
    BadValue,
    Variant,
    OverLimit,
    CutShort,
    UnreadableFile,
}

impl Reason {
    pub(crate) fn because(self, detail: impl Into<String>) -> Fault {
        Fault {
            reason: self,
            detail: detail.into(),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::BrokenFen => "broken FEN",
            Reason::ImpossiblePosition => "impossible position",
            Reason::UnreadableMove => "unreadable move",
            Reason::IllegalMove => "illegal move",
            Reason::AmbiguousMove => "ambiguous move",
            Reason::AmbiguousLanguage => "ambiguous piece letters",
            Reason::BrokenMovetext => "broken movetext",
            Reason::BrokenRow => "broken row",
            Reason::BadValue => "bad value",
            Reason::Variant => "not standard chess",
            Reason::OverLimit => "over a limit",
            Reason::CutShort => "file cut short",
            Reason::UnreadableFile => "unreadable file",
        })
    }
}

/// What is wrong with a piece of text, wherever it stood.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{reason}: {detail}")]
#[non_exhaustive]
pub struct Fault {
    /// The kind of fault.
    pub reason: Reason,
    /// The particulars, with the fix where one is known.
    pub detail: String,
}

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
    /// Where the record stands.
    #[serde(flatten)]
    pub place: Place,
    /// What is wrong with it.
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

/// Something that was changed or passed over in a record that was kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Repair {
    CastlingRights,
    EnPassant,
    NullMove,
    Translated,
    TextBetweenGames,
    NoClock,
    Rating,
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Repair::CastlingRights => "castling rights cut to those the pieces allow",
            Repair::EnPassant => "impossible en passant square dropped",
            Repair::NullMove => "null move played, with no row for it",
            Repair::Translated => "record read with piece letters other than English",
            Repair::TextBetweenGames => "title or note between records passed over",
            Repair::Rating => "unreadable rating left empty",
            Repair::NoClock => "game with no clock times kept despite --min-clock",
        })
    }
}

/// The start of a user's text, on one line and with no control codes, fit for a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 120;
    let mut chars = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut shown: String = chars.by_ref().take(SHOWN).collect();
    if chars.next().is_some() {
        shown.push('…');
    }
    shown
}
