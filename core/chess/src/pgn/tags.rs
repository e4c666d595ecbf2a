//! The `[Name "value"]` pairs above a game.

use std::ops::Range;

use crate::fault::{Fault, Reason, Repair};
use crate::players::MAX_RATING;
use crate::sentence;
use crate::text::excerpt;

/// The facts about a game that are read, whether from PGN tags or from a table's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    White,
    Black,
    WhiteElo,
    BlackElo,
    WhiteTitle,
    BlackTitle,
    Result,
    Fen,
    Variant,
    TimeControl,
    Date,
    UtcDate,
}

impl Tag {
    pub const COUNT: usize = 12;
    pub const NAMES: [(&str, Tag); Tag::COUNT] = [
        ("White", Tag::White),
        ("Black", Tag::Black),
        ("WhiteElo", Tag::WhiteElo),
        ("BlackElo", Tag::BlackElo),
        ("WhiteTitle", Tag::WhiteTitle),
        ("BlackTitle", Tag::BlackTitle),
        ("Result", Tag::Result),
        ("FEN", Tag::Fen),
        ("Variant", Tag::Variant),
        ("TimeControl", Tag::TimeControl),
        ("Date", Tag::Date),
        ("UTCDate", Tag::UtcDate),
    ];

    /// In any letter case, and with or without a space or a `_` between its words.
    pub fn named(name: &str) -> Option<Tag> {
        let found = Tag::NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        match found {
            None if name.contains([' ', '_']) => Tag::named(&name.replace([' ', '_'], "")),
            found => found.map(|&(_, tag)| tag),
        }
    }
}

/// A tag at the start of some text.
pub(super) struct TagLine<'a> {
    pub name: &'a str,
    pub value: Range<usize>,
    pub len: usize,
}

/// A word processor makes the last two of the first.
const QUOTES: [char; 4] = ['"', '\'', '“', '”'];

/// The name after a `[`, and what follows it.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('[')?.trim_start_matches(' ');
    let len = inside
        .bytes()
        .take_while(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
        .count();
    let (name, rest) = inside.split_at(len);
    let rest = rest.trim_start_matches([' ', '\t']);
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic());
    if is_plain && rest.starts_with(QUOTES) {
        return Some((name, rest));
    }
    split_unusual_name(inside).or(is_plain.then_some((name, rest)))
}

/// A name that the standard does not allow, such as `Événement` or `White Elo`, before a quoted value.
fn split_unusual_name(inside: &str) -> Option<(&str, &str)> {
    const MAX_CHARS: usize = 64;
    let is_in_name = |c: char| c.is_alphanumeric() || " _-./".contains(c);
    let (end, _) = inside
        .char_indices()
        .take(MAX_CHARS)
        .find(|&(_, c)| !is_in_name(c))?;
    let (name, rest) = inside.split_at(end);
    let name = name.trim_end();
    let is_whole = !name.contains(' ') || Tag::named(name).is_some();
    (!name.is_empty() && is_whole && rest.starts_with('"')).then_some((name, rest))
}

/// Where a quoted value ends that was wrapped onto further lines: at a line's closing `"]`, if that comes
/// before any other tag.
fn end_of_wrapped(body: &str) -> Option<usize> {
    const MAX_LINES: usize = 50;
    let mut end = 0;
    for line in body.split_inclusive('\n').take(MAX_LINES) {
        if end > 0 && line.trim_start().starts_with('[') {
            return None;
        }
        if let Some(value) = line.trim_end().strip_suffix("\"]") {
            return (end == 0 || !value.contains('[')).then_some(end + value.len() + 1);
        }
        end += line.len();
    }
    None
}

/// Whether the text starts with what can only be a tag, as opposed to a remark in brackets.
pub fn starts_with_tag(text: &str) -> bool {
    split_name(text)
        .is_some_and(|(name, rest)| rest.starts_with(QUOTES) || name == "Event" || Tag::named(name).is_some())
}

/// The names and values at the start of a game's text.
pub(super) fn tags_of(mut text: &str) -> Vec<(String, String)> {
    let next = || {
        text = text.trim_start();
        let TagLine { name, value, len } = TagLine::parse(text)?;
        let parts: Vec<_> = text[value]
            .split("\\\\")
            .map(|part| part.replace("\\\"", "\""))
            .collect();
        text = &text[len..];
        Some((name.to_owned(), parts.join("\\")))
    };
    std::iter::from_fn(next).collect()
}

impl<'a> TagLine<'a> {
    /// Quotes and the closing bracket may be missing.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (name, rest) = split_name(text)?;
        let after_quote = rest.strip_prefix(QUOTES);
        let body = after_quote.unwrap_or(rest);
        let start = text.len() - body.len();
        // A value may hold brackets, so it ends at a bracket that follows a quote. That quote may
        // follow a backslash: ChessBase does not escape one at the end of a value.
        let closes = |at: usize| {
            body.as_bytes()[at] == b'\n' || after_quote.is_none() || body[..at].trim_end().ends_with(QUOTES)
        };
        let mut end = memchr::memchr2_iter(b']', b'\n', body.as_bytes())
            .find(|&at| closes(at))
            .unwrap_or(body.len());
        // The value holds a quote and a bracket of its own if they come again before the next tag or line.
        let rest_of_tag = body[end..].split(['[', '\n']).next().unwrap_or_default();
        if let Some(more) = rest_of_tag.trim_end().strip_suffix("\"]") {
            end += more.len() + 1;
        }
        let is_open = body[end..].starts_with('\n') && !body[..end].trim_end().ends_with(['"', ']']);
        if is_open && rest.starts_with('"') {
            end = end_of_wrapped(body).unwrap_or(end);
        }
        let value = body[..end].trim_end().trim_end_matches(']');
        let value = value.strip_suffix(QUOTES).unwrap_or(value);
        Some(TagLine {
            name,
            value: start..start + value.len(),
            len: start + end + usize::from(body[end..].starts_with(']')),
        })
    }
}

/// Reads a rating. `?`, `-` and 0 are all ways to say that there is none.
pub fn parse_rating(text: &str) -> Option<u16> {
    let whole = text.trim().trim_end_matches('?');
    let whole = whole
        .strip_suffix(".0")
        .or(whole.strip_suffix(",0"))
        .unwrap_or(whole);
    // No rating has decimals in threes, so `1,500` and `1.500` are both 1500.
    let rating = match whole.as_bytes() {
        [_, b',' | b'.' | b' ' | b'\'', _, _, _] => format!("{}{}", &whole[..1], &whole[2..]).parse().ok(),
        _ => whole
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|&rating| rating >= 1.0)
            .map(|rating: f32| rating.round() as u16),
    };
    rating.filter(|rating| (1..=MAX_RATING).contains(rating))
}

/// The repair to count for text that is no rating, and does not say that there is none.
pub fn lost_rating(text: &str) -> Option<Repair> {
    const NONE: [&str; 9] = [
        "unrated", "unr", "nr", "unknown", "none", "null", "nan", "na", "n/a",
    ];
    let says_none = || {
        !text.chars().any(|c| c.is_alphanumeric() && c != '0')
            || NONE.iter().any(|word| word.eq_ignore_ascii_case(text.trim()))
    };
    (parse_rating(text).is_none() && !says_none()).then_some(Repair::Rating)
}

/// Fails unless the name is one for standard chess.
pub fn check_variant(variant: &str) -> Result<(), Fault> {
    const STANDARD: [&str; 9] = [
        "",
        "?",
        "-",
        "standard",
        "chess",
        "normal",
        "classical",
        "from position",
        "fromposition",
    ];
    if STANDARD.iter().any(|name| name.eq_ignore_ascii_case(variant)) {
        return Ok(());
    }
    Err(Reason::Variant.because(sentence!(
        "variant",
        "the variant is {name}",
        name = excerpt(variant)
    )))
}
