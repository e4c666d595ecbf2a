//! Sentences from templates. A sentence carries its template's key and its blanks, so that a page can say
//! it in another language.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use chessmarro_chess::pgn_writer::numbered;
use serde::Serialize;
use shakmaty::{Chess, Move, Role, Square};

static TEMPLATES: LazyLock<HashMap<String, String>> =
    LazyLock::new(|| serde_json::from_str(include_str!("sentences.json")).expect("a table of templates"));

/// A template, filled in.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sentence {
    /// In English.
    pub text: String,
    /// The template's name. It is empty for text that is in no language, and `moves` for moves in SAN.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub key: String,
    /// What went into the template.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub blanks: BTreeMap<&'static str, Sentence>,
}

impl Sentence {
    /// Blanks that the template does not have are dropped.
    pub(super) fn new(name: &str, blanks: impl IntoIterator<Item = (&'static str, Sentence)>) -> Self {
        let key = format!("coach.{name}");
        let mut text = TEMPLATES[&key].clone();
        let mut blanks = BTreeMap::from_iter(blanks);
        blanks.retain(|blank, value| {
            let blank = format!("{{{blank}}}");
            let is_used = text.contains(&blank);
            text = text.replace(&blank, &value.text);
            is_used
        });
        Sentence { text, key, blanks }
    }

    pub(super) fn plain(text: impl ToString) -> Self {
        Sentence {
            text: text.to_string(),
            key: String::new(),
            blanks: BTreeMap::new(),
        }
    }

    pub(super) fn moves(position: &Chess, moves: &[Move]) -> Self {
        Sentence {
            key: "moves".to_owned(),
            ..Sentence::plain(numbered(position, moves).join(" "))
        }
    }

    /// As in "the rook on a1".
    pub(super) fn man((role, square): (Role, Square)) -> Self {
        Sentence::new(
            &format!("the.{}", name_of(role)),
            [("square", Sentence::plain(square))],
        )
    }

    /// As in "a rook".
    pub(super) fn kind(role: Role) -> Self {
        Sentence::new(&format!("a.{}", name_of(role)), [])
    }
}

fn name_of(role: Role) -> &'static str {
    ["pawn", "knight", "bishop", "rook", "queen", "king"][role as usize - 1]
}
