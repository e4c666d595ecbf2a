//! The operations after an EPD line's position, as people type them: semicolons may be missing, and
//! collections carry all sorts of notes between them.

use chessmarro_chess::notation::looks_like_move;
use chessmarro_chess::value::parse_finite;

const OF_MOVES: [&str; 5] = ["bm", "am", "sm", "pm", "pv"];
const OF_NUMBERS: [&str; 7] = ["dm", "ce", "acd", "acn", "acs", "hmvc", "fmvn"];
const OF_TEXT: [&str; 3] = ["id", "eco", "noop"];
const QUOTES: [char; 3] = ['"', '“', '”'];

pub(super) struct Operation<'a> {
    /// In small letters.
    pub code: String,
    /// Without their quotes.
    pub operands: Vec<&'a str>,
}

impl Operation<'_> {
    pub fn is_known(&self) -> bool {
        is_among(&self.code, &[&OF_MOVES, &OF_NUMBERS, &OF_TEXT]) || is_comment(&self.code)
    }

    /// Whether a word is the code of another operation, though no semicolon came before it.
    fn ends_at(&self, word: &str, next: &str) -> bool {
        let code = code_of(word);
        let is_plainly_one = is_among(&code, &[&OF_MOVES])
            && (looks_like_move(next) || next.starts_with('#'))
            || is_among(&code, &[&OF_NUMBERS]) && parse_finite(next).is_some()
            || is_among(&code, &[&OF_TEXT]) && next.starts_with(QUOTES);
        let could_be_one = next.starts_with(QUOTES)
            || word.len() > 1
                && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
                && !matches!(word, "or" | "ep");
        let takes_no_words = is_among(&self.code, &[&OF_MOVES, &OF_NUMBERS]);
        !self.operands.is_empty()
            && next != ";"
            && (is_plainly_one && !is_comment(&self.code) || could_be_one && takes_no_words)
    }
}

fn is_among(code: &str, lists: &[&[&str]]) -> bool {
    lists.iter().any(|list| list.contains(&code))
}

fn is_comment(code: &str) -> bool {
    matches!(code.as_bytes(), [b'c', b'0'..=b'9'])
}

fn code_of(word: &str) -> String {
    word.trim_end_matches(':').to_ascii_lowercase()
}

/// Words, semicolons and quoted texts. Where a quote has no partner, the next semicolon closes each.
fn tokens(mut text: &str) -> Vec<&str> {
    let are_paired = text.matches(QUOTES).count().is_multiple_of(2);
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else {
            return tokens;
        };
        let rest = &text[first.len_utf8()..];
        let after = match first {
            ';' => Some(rest),
            _ if !QUOTES.contains(&first) => rest
                .find(|c: char| c == ';' || c.is_whitespace())
                .map(|at| &rest[at..]),
            _ if are_paired => rest.split_once(QUOTES).map(|(_, after)| after),
            _ => rest.find(';').map(|at| &rest[at..]),
        };
        let (token, after) = text.split_at(text.len() - after.map_or(0, str::len));
        tokens.push(token);
        text = after;
    }
}

pub(super) fn operations(text: &str) -> Vec<Operation<'_>> {
    let tokens = tokens(text);
    let mut operations: Vec<Operation> = Vec::new();
    for (place, &token) in tokens.iter().enumerate().filter(|&(_, &token)| token != ";") {
        let previous = tokens[..place].last().copied().unwrap_or(";");
        let next = tokens.get(place + 1).copied().unwrap_or(";");
        let follows_text = previous.starts_with(QUOTES) && !token.starts_with(QUOTES) && next != ";";
        match operations.last_mut() {
            Some(open) if previous != ";" && !follows_text && !open.ends_at(token, next) => {
                open.operands.push(token.trim_matches(QUOTES));
            }
            _ => operations.push(Operation {
                code: code_of(token),
                operands: Vec::new(),
            }),
        }
    }
    operations
}
