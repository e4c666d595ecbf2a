//! The coach's sentences, from a table of templates.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use chessmarro_chess::Sentence;
use chessmarro_chess::pgn_writer::numbered;
use shakmaty::{Chess, Move, Role, Square};

static TEMPLATES: LazyLock<HashMap<String, String>> =
    LazyLock::new(|| serde_json::from_str(include_str!("sentences.json")).expect("a table of templates"));

/// Blanks that the template does not have are dropped.
pub(super) fn say(name: &str, blanks: impl IntoIterator<Item = (&'static str, Sentence)>) -> Sentence {
    let key = format!("coach.{name}");
    let mut text = TEMPLATES[&key].clone();
    let mut blanks: BTreeMap<_, _> = blanks
        .into_iter()
        .map(|(blank, value)| (blank.to_owned(), value))
        .collect();
    blanks.retain(|blank, value| {
        let blank = format!("{{{blank}}}");
        let is_used = text.contains(&blank);
        text = text.replace(&blank, &value.text);
        is_used
    });
    Sentence { text, key, blanks }
}

pub(super) fn moves(position: &Chess, moves: &[Move]) -> Sentence {
    Sentence {
        key: "moves".to_owned(),
        ..Sentence::plain(numbered(position, moves).join(" "))
    }
}

/// As in "the rook on a1".
pub(super) fn man((role, square): (Role, Square)) -> Sentence {
    say(
        &format!("the.{}", name_of(role)),
        [("square", Sentence::plain(square))],
    )
}

/// As in "a rook".
pub(super) fn kind(role: Role) -> Sentence {
    say(&format!("a.{}", name_of(role)), [])
}

fn name_of(role: Role) -> &'static str {
    ["pawn", "knight", "bishop", "rook", "queen", "king"][role as usize - 1]
}
