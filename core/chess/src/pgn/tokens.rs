//! All of a game's movetext, for a reader that keeps variations and comments. The lexer itself passes over them,
//! which is far quicker.

use super::lexer::{Lexer, RawGame, Word};
use super::replay::PgnGame;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Token<'a> {
    Move(&'a str),
    Comment(&'a str),
    /// As in `$4`.
    Glyph(u8),
    /// As in `+-`.
    Mark(&'a str),
    Open,
    Close,
}

impl<'a> Token<'a> {
    pub fn word(&self) -> Option<&'a str> {
        match *self {
            Token::Move(word) => Some(word),
            _ => None,
        }
    }
}

impl<'a> PgnGame<'a> {
    pub(crate) fn tokens(&self) -> Vec<Token<'a>> {
        let text = self.raw.span.of(self.text);
        let mut lexer = Lexer::new(text);
        lexer.read_tags(&mut RawGame::default());
        let mut tokens = Vec::new();
        let mut depth = 0usize;
        while let Some(&byte) = lexer.rest().first() {
            let start = lexer.at;
            match byte {
                b' ' | b'\t' | b',' | 0x0b | 0x0c | b'\n' => lexer.at += 1,
                b'%' if text[..start].trim_end_matches(' ').ends_with('\n') => lexer.skip_line(),
                b';' => {
                    lexer.skip_line();
                    tokens.push(Token::Comment(&text[start + 1..lexer.at]));
                }
                b'{' => {
                    lexer.skip_comment();
                    tokens.push(Token::Comment(text[start + 1..lexer.at].trim_end_matches('}')));
                }
                b'(' => {
                    lexer.at += 1;
                    depth += 1;
                    tokens.push(Token::Open);
                }
                b')' => {
                    lexer.at += 1;
                    depth = depth.saturating_sub(1);
                    tokens.push(Token::Close);
                }
                b'$' => {
                    lexer.at += 1 + lexer.rest()[1..]
                        .iter()
                        .take_while(|byte| byte.is_ascii_digit())
                        .count();
                    tokens.extend(text[start + 1..lexer.at].parse().map(Token::Glyph));
                }
                _ => match (lexer.read_word(depth == 0), &text[start..lexer.at]) {
                    // The lexer has told a closing `0-0` that is a result from one that castles.
                    (Word::Move, _) if depth == 0 && self.is_past_last_move(start) => {}
                    (Word::Move, word) => tokens.push(Token::Move(word)),
                    (Word::Decoration, mark) if !mark.contains(['.', '…']) => {
                        tokens.push(Token::Mark(mark))
                    }
                    _ => {}
                },
            }
        }
        tokens
    }

    /// `offset` counts from the game's start.
    fn is_past_last_move(&self, offset: usize) -> bool {
        let at = self.raw.span.start as usize + offset;
        self.plies.last().is_none_or(|ply| at > ply.word.start as usize)
    }
}
