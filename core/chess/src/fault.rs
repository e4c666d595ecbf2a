//! What can be wrong with a piece of chess text, and the harmless faults that are put right.

use serde::Serialize;

use crate::language::Language;
use crate::{Sentence, sentence};

/// The kind of fault, by which summaries group rejections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    #[strum(to_string = "broken FEN")]
    BrokenFen,
    #[strum(to_string = "impossible position")]
    ImpossiblePosition,
    #[strum(to_string = "unreadable move")]
    UnreadableMove,
    #[strum(to_string = "illegal move")]
    IllegalMove,
    #[strum(to_string = "ambiguous move")]
    AmbiguousMove,
    #[strum(to_string = "ambiguous piece letters")]
    AmbiguousLanguage,
    #[strum(to_string = "broken movetext")]
    BrokenMovetext,
    #[strum(to_string = "broken row")]
    BrokenRow,
    #[strum(to_string = "bad value")]
    BadValue,
    #[strum(to_string = "not standard chess")]
    Variant,
    #[strum(to_string = "over a limit")]
    OverLimit,
    #[strum(to_string = "file cut short")]
    CutShort,
    #[strum(to_string = "unreadable file")]
    UnreadableFile,
}

impl Reason {
    pub fn because(self, detail: impl Into<Sentence>) -> Fault {
        Fault {
            reason: self,
            detail: Box::new(detail.into()),
            languages: None,
        }
    }
}

/// What is wrong with a piece of text, wherever it stood.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{reason}: {detail}")]
pub struct Fault {
    pub reason: Reason,
    /// The particulars, with the fix where one is known.
    #[serde(serialize_with = "Sentence::serialize_text")]
    pub detail: Box<Sentence>,
    /// For [`Reason::AmbiguousLanguage`], two languages to choose between.
    #[serde(skip)]
    pub languages: Option<[Language; 2]>,
}

impl Fault {
    /// For moves that mean one thing in the first language and another in the second.
    pub fn ambiguous_language(first: Language, second: Language) -> Fault {
        let detail = sentence!(
            "ambiguous_language",
            "the moves are legal, but different, in the languages {first} and {second}; say which it is",
            first = first.to_string(),
            second = second.to_string()
        );
        Fault {
            languages: Some([first, second]),
            ..Reason::AmbiguousLanguage.because(detail)
        }
    }

    /// The games of a text are numbered from 1.
    pub fn in_game(self, number: usize) -> Sentence {
        sentence!("in_game", "game {number}: {fault}", number = number, fault = self)
    }
}

impl From<Fault> for Sentence {
    fn from(fault: Fault) -> Self {
        let reason = Sentence {
            key: format!("error.reason.{:?}", fault.reason),
            ..Sentence::plain(fault.reason)
        };
        sentence!(
            "fault",
            "{reason}: {detail}",
            reason = reason,
            detail = *fault.detail
        )
    }
}

/// Something that was changed or passed over in a record that was kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Repair {
    #[strum(to_string = "castling rights cut to those the pieces allow")]
    CastlingRights,
    #[strum(to_string = "impossible en passant square dropped")]
    EnPassant,
    #[strum(to_string = "null move played, with no row for it")]
    NullMove,
    #[strum(to_string = "record read with piece letters other than English")]
    Translated,
    #[strum(to_string = "title or note between records passed over")]
    TextBetweenGames,
    #[strum(to_string = "engine's lesser line kept out of best play")]
    LesserLine,
    #[strum(to_string = "game with no clock times kept despite the lowest clock time")]
    NoClock,
    #[strum(to_string = "unreadable rating left empty")]
    Rating,
    #[strum(to_string = "unreadable score left empty")]
    Score,
    #[strum(to_string = "unreadable clock time left empty")]
    Clock,
    #[strum(to_string = "unreadable result left empty")]
    Result,
    #[strum(to_string = "unreadable time control left empty")]
    TimeControl,
    #[strum(to_string = "unreadable move counter passed over")]
    Counter,
    #[strum(to_string = "game's scores left out, since they could be White's or the mover's")]
    ScoreSide,
    #[strum(to_string = "game's scores left out, since they could be pawns or centipawns")]
    ScoreUnit,
    #[strum(to_string = "game whose scores were read for the player who moved, as they show")]
    MoversScores,
    #[strum(to_string = "game whose scores were read for the side to move next, as they show")]
    NextMoversScores,
    #[strum(to_string = "game whose engine scores were read from White's side, as they show")]
    WhitesScores,
    #[strum(to_string = "game whose scores do not look like the side or the unit that was stated")]
    ScoresDisagree,
}
