//! Text that came from a user, made fit to parse or to show, and counts in English.

use std::borrow::Cow;
use std::fmt::Display;

/// Undoes what word processors and spreadsheets slip into text unseen: byte-order marks and other
/// characters of no width, hard spaces, and typeset minus signs.
pub fn clean_text(text: &str) -> Cow<'_, str> {
    let mut cleaned = String::new();
    let mut copied = 0;
    // In UTF-8, every character that is changed starts with one of these bytes.
    for at in memchr::memchr3_iter(0xc2, 0xe2, 0xef, text.as_bytes()) {
        let found = text[at..].chars().next().expect("a character starts here");
        cleaned += &text[copied..at];
        copied = at + found.len_utf8();
        match found {
            // Inside an emoji or a Persian word, a joiner is part of the text.
            '\u{200c}' | '\u{200d}' if cleaned.ends_with(|before: char| !before.is_ascii()) => {
                cleaned.push(found)
            }
            '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{ad}' => {}
            '\u{a0}' | '\u{2009}' | '\u{202f}' => cleaned.push(' '),
            '\u{2010}'..='\u{2013}' | '\u{2212}' => cleaned.push('-'),
            other => cleaned.push(other),
        }
    }
    if copied == 0 {
        return text.into();
    }
    (cleaned + &text[copied..]).into()
}

/// The start of a user's text, on one line and with no control codes, fit for a terminal.
pub fn excerpt(text: &str) -> String {
    const SHOWN: usize = 120;
    let mut chars = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut shown: String = chars.by_ref().take(SHOWN).collect();
    if chars.next().is_some() {
        shown.push('…');
    }
    shown
}

/// A number and a regular English noun, which is plural unless the number is written `1`: `1 game`, `2 games`.
pub fn plural(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    let ending = match number.as_str() {
        "1" => "",
        _ if noun.ends_with("search") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_is_singular() {
        assert_eq!(plural(1, "game"), "1 game");
        assert_eq!(plural(0, "game"), "0 games");
        assert_eq!(plural("1,001", "search"), "1,001 searches");
        assert_eq!(plural(1.0, "epoch"), "1 epoch");
        assert_eq!(plural(1.5, "epoch"), "1.5 epochs");
    }

    #[test]
    fn only_unseen_characters_are_changed() {
        assert_eq!(
            clean_text("\u{feff}½\u{2013}½\u{a0}e\u{ad}4\u{200d} ♞"),
            "½-½ e4 ♞"
        );
        assert_eq!(clean_text("👩\u{200d}🏫"), "👩\u{200d}🏫");
        assert!(matches!(clean_text("Grünfeld"), Cow::Borrowed(_)));
    }
}
