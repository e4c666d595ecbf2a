//! Cuts PGN text into games, and games into tags and main-line moves. Every word of the main line
//! that is not known decoration is passed on as a move, so a typing slip is rejected, never dropped.

use std::ops::Range;

use memchr::{memchr, memchr2};

use super::tags::{Tag, TagLine, starts_with_tag};
use crate::limits::VARIATION_DEPTH;
use crate::notation::{is_mark, is_no_result, looks_like_move, parse_result, spaced_result};

/// A stretch of the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Span {
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    #[inline]
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// A main-line move and the comments after it.
#[derive(Clone, Copy, Debug)]
pub struct Ply {
    pub word: Span,
    pub comment: Span,
}

/// A game that has been cut out, but not yet played through.
#[derive(Clone, Debug, Default)]
pub struct RawGame {
    pub span: Span,
    pub tags: [Span; Tag::COUNT],
    pub has_tags: bool,
    /// Its moves, in the list that the lexer was given.
    pub plies: Range<usize>,
    /// The number before its first move.
    pub first_number: Option<u32>,
    /// The mark that ends the moves: `Some(None)` for `*`.
    pub result: Option<Option<i8>>,
    /// The first break in the structure, and where it is.
    pub broken: Option<(Break, u32)>,
}

impl RawGame {
    /// Whether it is a game at all, rather than a title or a note between games.
    pub fn is_game(&self, text: &str, plies: &[Ply]) -> bool {
        let is_move = |ply: &Ply| looks_like_move(ply.word.of(text));
        self.has_tags || plies[self.plies.clone()].iter().any(is_move)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Break {
    OpenComment,
    OpenVariation,
    StrayParenthesis,
    TooDeep,
}

pub struct Lexer<'a> {
    pub(super) text: &'a str,
    pub(super) at: usize,
}

/// Bytes that end a word.
static ENDS_WORD: [bool; 256] = {
    let mut ends = [false; 256];
    let marks = b" \t\n\x0b\x0c,{();$[*";
    let mut i = 0;
    while i < marks.len() {
        ends[marks[i] as usize] = true;
        i += 1;
    }
    ends
};

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Lexer { text, at: 0 }
    }

    /// Whether the last game ran to the end of the text, so that more text could still change it.
    pub fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// The next game, with its moves added to `plies`.
    pub fn next_game(&mut self, plies: &mut Vec<Ply>) -> Option<RawGame> {
        self.skip_space(true);
        if self.is_at_end() {
            return None;
        }
        self.at += usize::from(self.starts_transcript());
        let start = self.at;
        let first_ply = plies.len();
        let mut game = RawGame {
            plies: first_ply..first_ply,
            ..RawGame::default()
        };
        if self.read_tags(&mut game) {
            self.read_moves(&mut game, plies);
        }
        game.span = Span::new(start..self.at);
        game.plies.end = plies.len();
        Some(game)
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Whether a game begins here as in language models' training text, where `;1.` is no comment.
    fn starts_transcript(&self) -> bool {
        self.rest().starts_with(b";1.")
    }

    /// Passes white space and `%` or `;` lines, and counts the line ends.
    fn skip_space(&mut self, is_between_games: bool) -> usize {
        let mut line_ends = 0;
        while let Some(&byte) = self.rest().first() {
            match byte {
                b';' if is_between_games && self.starts_transcript() => break,
                b'%' | b';' => self.skip_line(),
                _ if byte.is_ascii_whitespace() => {
                    line_ends += usize::from(byte == b'\n');
                    self.at += 1;
                }
                _ => break,
            }
        }
        line_ends
    }

    pub(super) fn skip_line(&mut self) {
        self.at += memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
    }

    /// Returns false if the next game's tags follow with no moves between.
    pub(super) fn read_tags(&mut self, game: &mut RawGame) -> bool {
        let mut first_name = None;
        let mut after_blank_line = false;
        while let Some(TagLine { name, value, len }) = TagLine::parse(&self.text[self.at..]) {
            let tag = Tag::named(name);
            let repeated = first_name == Some(name) || tag.is_some_and(|tag| game.tags[tag as usize].end > 0);
            if repeated && (after_blank_line || name == "Event") {
                return false;
            }
            first_name.get_or_insert(name);
            game.has_tags = true;
            if let Some(tag) = tag {
                game.tags[tag as usize] = Span::new(self.at + value.start..self.at + value.end);
            }
            self.at += len;
            after_blank_line = self.skip_space(false) > 1;
        }
        true
    }

    fn read_moves(&mut self, game: &mut RawGame, plies: &mut Vec<Ply>) {
        let mut depth = 0;
        let mut opened_at = 0;
        let mut line_start = true;
        // Comments straight after a move are its own; one after a variation may not be.
        let mut takes_comments = false;
        while let Some(&byte) = self.rest().first() {
            let start = self.at;
            let mut note = |kind| _ = game.broken.get_or_insert((kind, start as u32));
            match byte {
                b' ' | b'\t' | b',' | 0x0b | 0x0c | b'\n' => {
                    line_start |= byte == b'\n';
                    self.at += 1;
                    continue;
                }
                b'%' if line_start => self.skip_line(),
                b';' if line_start
                    && !game.has_tags
                    && plies.len() > game.plies.start
                    && self.starts_transcript() =>
                {
                    break;
                }
                b'{' | b';' => {
                    if byte == b';' {
                        self.skip_line();
                    } else if !self.skip_comment() {
                        note(Break::OpenComment);
                        break;
                    }
                    if let (true, Some(Ply { comment, .. })) = (takes_comments, plies.last_mut()) {
                        *comment = Span {
                            start: if comment.end == 0 {
                                start as u32
                            } else {
                                comment.start
                            },
                            end: self.at as u32,
                        };
                    }
                }
                b'(' => {
                    if depth == 0 {
                        opened_at = start;
                    }
                    depth += 1;
                    if depth > VARIATION_DEPTH {
                        note(Break::TooDeep);
                    }
                    takes_comments = false;
                    self.at += 1;
                }
                b')' => {
                    if depth == 0 {
                        note(Break::StrayParenthesis);
                    }
                    depth = depth.saturating_sub(1);
                    self.at += 1;
                }
                b'[' if starts_with_tag(&self.text[start..]) => break,
                b'$' if self.rest().get(1).is_some_and(u8::is_ascii_digit) => {
                    self.at += 1 + self.rest()[1..]
                        .iter()
                        .take_while(|byte| byte.is_ascii_digit())
                        .count();
                }
                _ => {
                    let has_moves = plies.len() > game.plies.start;
                    match self.read_word(depth == 0) {
                        _ if depth > 0 => {}
                        Word::Number {
                            number: 1,
                            for_black: false,
                        } if line_start && has_moves => {
                            self.at = start;
                            break;
                        }
                        Word::Number { number, .. } if !has_moves => {
                            _ = game.first_number.get_or_insert(number)
                        }
                        Word::Number { .. } | Word::Decoration => {}
                        Word::Result(result) => {
                            game.result = Some(result);
                            break;
                        }
                        Word::Move if line_start && self.ends_title(game, plies, start) => {
                            self.at = start;
                            break;
                        }
                        Word::Move => {
                            plies.push(Ply {
                                word: Span::new(start..self.at),
                                comment: Span::default(),
                            });
                            takes_comments = true;
                        }
                    }
                }
            }
            line_start = false;
        }
        if depth > 0 {
            game.broken
                .get_or_insert((Break::OpenVariation, opened_at as u32));
        }
    }

    /// Whether the word just read, from `start`, is the first move after some lines of other words.
    fn ends_title(&self, game: &RawGame, plies: &[Ply], start: usize) -> bool {
        let words = &plies[game.plies.start..];
        !game.has_tags
            && game.first_number.is_none()
            && !words.is_empty()
            && looks_like_move(&self.text[start..self.at])
            && !words.iter().any(|ply| looks_like_move(ply.word.of(self.text)))
    }

    /// Passes a comment. If it runs into the next game's tags, stops there and returns false, so
    /// that one missing brace does not swallow the games after it.
    pub(super) fn skip_comment(&mut self) -> bool {
        loop {
            self.at += 1;
            let brace = memchr2(b'}', b'{', self.rest());
            let end = brace.map_or(self.text.len(), |offset| self.at + offset);
            if self.text.as_bytes().get(end) == Some(&b'}') {
                self.at = end + 1;
                return true;
            }
            let line_starts = memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.at..end])
                .map(|offset| self.at + offset + 1);
            let next_game = line_starts
                .into_iter()
                .find(|&start| starts_with_tag(&self.text[start..]));
            self.at = next_game.unwrap_or(end);
            if next_game.is_some() || brace.is_none() {
                return false;
            }
        }
    }

    #[inline]
    pub(super) fn read_word(&mut self, in_main_line: bool) -> Word {
        let rest = self.rest();
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = || {
            rest[..digits].iter().fold(0u32, |number, digit| {
                number.saturating_mul(10).saturating_add(u32::from(digit - b'0'))
            })
        };
        // `12.`, `12...`, `12.-` and `12)` may run straight into the move; `0.5-0.5` is a result.
        if digits > 0
            && rest[0] != b'0'
            && (rest.get(digits) == Some(&b'.') || in_main_line && rest.get(digits) == Some(&b')'))
        {
            let mut len = digits + 1;
            len += usize::from(rest.get(len) == Some(&b'-') && rest.get(len + 1) != Some(&b'-'));
            let dots = rest[len..]
                .iter()
                .take_while(|&&byte| matches!(byte, b'.' | b' '))
                .count();
            self.at += len + dots;
            let for_black = rest[len..len + dots].contains(&b'.') || self.text[self.at..].starts_with('…');
            return Word::Number {
                number: number(),
                for_black,
            };
        }
        let len = 1 + rest[1..]
            .iter()
            .take_while(|&&byte| !ENDS_WORD[usize::from(byte)])
            .count();
        let word = &self.text[self.at..self.at + if rest[0] == b'*' { 1 } else { len }];
        if matches!(rest[0], b'a'..=b'h' | b'A'..=b'Z') && len > 1 && !word.ends_with('.') && word != "ep" {
            // ChessDB numbers its moves `W1.d4 B1.d5`.
            if rest[1].is_ascii_digit()
                && matches!(rest[0], b'W' | b'B')
                && let Some((number, _)) = word.split_once('.')
                && let Ok(value) = number[1..].parse()
            {
                self.at += number.len() + 1;
                return Word::Number {
                    number: value,
                    for_black: rest[0] == b'B',
                };
            }
            self.at += len;
            return Word::Move;
        }
        if let Some((result, len)) = spaced_result(&self.text[self.at..]) {
            self.at += len;
            return Word::Result(Some(result));
        }
        let dots = word.len() - word.trim_start_matches(['.', '…']).len();
        self.at += if dots > 0 { dots } else { word.len() };
        match word {
            _ if dots > 0 => Word::Decoration,
            // Whether the last is castling shows only from the whole game.
            "--" | "0000" | "0-0" => Word::Move,
            _ if is_no_result(word) => Word::Result(None),
            "N" | "e.p." | "ep" => Word::Decoration,
            _ if digits == word.len() && rest[0] != b'0' => Word::Number {
                number: number(),
                for_black: true,
            },
            _ if word.chars().all(is_mark) => Word::Decoration,
            _ => parse_result(word.trim_end_matches('.'))
                .map_or(Word::Move, |result| Word::Result(Some(result))),
        }
    }
}

pub(super) enum Word {
    Number { number: u32, for_black: bool },
    Move,
    Result(Option<i8>),
    Decoration,
}

/// Whether a line starts with a numbered move.
pub fn starts_with_moves(line: &str) -> bool {
    let mut plies = Vec::new();
    let game = Lexer::new(line).next_game(&mut plies);
    game.is_some_and(|game| game.first_number.is_some())
        && plies
            .first()
            .is_some_and(|ply| looks_like_move(ply.word.of(line)))
}

/// Whether a text starts with moves that have no numbers, and a comment or a result among them.
pub fn starts_with_bare_moves(text: &str) -> bool {
    let mut plies = Vec::new();
    Lexer::new(text).next_game(&mut plies).is_some_and(|game| {
        (game.result.is_some() || plies.iter().any(|ply| ply.comment.of(text).starts_with('{')))
            && !plies.is_empty()
            && plies.iter().all(|ply| looks_like_move(ply.word.of(text)))
    })
}

/// Whether a line has a numbered first move anywhere in it.
pub fn holds_moves(line: &str) -> bool {
    line.match_indices("1.")
        .take(4)
        .any(|(at, _)| starts_with_moves(&line[at..]))
}
