//! What can be wrong with a piece of chess text, and the harmless faults that are put right.

use std::fmt;

use serde::Serialize;

use crate::language::Language;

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
    pub fn because(self, detail: impl Into<String>) -> Fault {
        Fault {
            reason: self,
            detail: detail.into(),
            languages: None,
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
    pub reason: Reason,
    /// The particulars, with the fix where one is known.
    pub detail: String,
    /// For [`Reason::AmbiguousLanguage`], two languages to choose between.
    #[serde(skip)]
    pub languages: Option<[Language; 2]>,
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
            Repair::NoClock => "game with no clock times kept despite the lowest clock time",
        })
    }
}
