//! A game's result as text.

/// Reads a result as White's: 1, 0 or −1.
pub fn parse_result(text: &str) -> Option<i8> {
    match text {
        "1-0" | "1:0" | "1—0" => Some(1),
        "0-1" | "0:1" | "0—1" => Some(-1),
        "1/2-1/2" | "½-½" | "1/2" | "½" | "½:½" | "0.5-0.5" | "1/2:1/2" => Some(0),
        _ => spaced_result(text)
            .filter(|&(_, len)| len == text.len())
            .map(|(result, _)| result),
    }
}

/// A result such as `1 - 0` at the start of a text, and its length.
pub(crate) fn spaced_result(text: &str) -> Option<(i8, usize)> {
    let scores = [
        ("1/2", "1/2", 0),
        ("½", "½", 0),
        ("0.5", "0.5", 0),
        ("1", "0", 1),
        ("0", "1", -1),
    ];
    scores.into_iter().find_map(|(white, black, result)| {
        let rest = text
            .strip_prefix(white)?
            .trim_ascii_start()
            .strip_prefix(['-', ':', '—'])?;
        let rest = rest.trim_ascii_start().strip_prefix(black)?;
        let ends = !rest.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '/' | '-'));
        ends.then_some((result, text.len() - rest.len()))
    })
}

/// Whether a text says that a game has no winner and was not drawn either, as when both sides forfeit.
pub fn is_no_result(text: &str) -> bool {
    matches!(text, "*" | "0-0" | "0:0" | "1/2-0" | "0-1/2" | "½-0" | "0-½")
}

/// White's result, 1, 0 or −1, as PGN writes it.
pub fn result_text(for_white: i8) -> &'static str {
    match for_white {
        1.. => "1-0",
        0 => "1/2-1/2",
        _ => "0-1",
    }
}
