//! Text in any usual encoding and line ending, turned into clean UTF-8 with `\n`.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use chessmarro_chess::clean_text;
use encoding_rs::WINDOWS_1252;
use encoding_rs_io::DecodeReaderBytesBuilder;

const BLOCK_BYTES: usize = 128 << 10;

/// Bytes that are not UTF-8 are taken as Windows-1252, which covers Latin-1, so a file joined from
/// pieces in both comes out right.
fn utf8_or_windows_1252(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut text = String::new();
        for piece in error.as_bytes().utf8_chunks() {
            text += piece.valid();
            text += &WINDOWS_1252.decode_without_bom_handling(piece.invalid()).0;
        }
        text
    })
}

/// A program that writes C strings whole leaves a NUL at each line's end, or in its place.
fn drop_nuls_at_line_ends(bytes: &mut Vec<u8>) {
    if memchr::memchr(0, bytes).is_none() {
        return;
    }
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let has_lines = bytes.iter().any(is_break);
    let mut kept = Vec::with_capacity(bytes.len());
    let mut runs = bytes.chunk_by(|a, b| (*a == 0) == (*b == 0)).peekable();
    while let Some(run) = runs.next() {
        let is_at_end = kept.last().is_none_or(is_break) || runs.peek().is_none_or(|next| is_break(&next[0]));
        match run[0] {
            0 if !has_lines => kept.push(b'\n'),
            0 if is_at_end => {}
            _ => kept.extend_from_slice(run),
        }
    }
    *bytes = kept;
}

/// Reads text a block at a time.
pub(crate) struct Text<'a> {
    source: Box<dyn Read + 'a>,
    /// The start of a character that the last block cut in two.
    carried: Vec<u8>,
    after_return: bool,
    /// Decoded, and not yet taken.
    ready: String,
    taken: usize,
    ended: bool,
    failure: Option<io::Error>,
}

impl<'a> Text<'a> {
    pub fn new(source: impl Read + 'a) -> Self {
        let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(source);
        Text {
            source: Box::new(decoder),
            carried: Vec::new(),
            after_return: false,
            ready: String::new(),
            taken: 0,
            ended: false,
            failure: None,
        }
    }

    /// How the text begins, without taking it.
    pub fn head(&mut self) -> &str {
        if self.ready.is_empty() {
            self.ready = self.decode_block();
        }
        &self.ready
    }

    /// The next block of text; `None` at the end, or where reading failed.
    pub fn next_block(&mut self) -> Option<String> {
        if !self.ready.is_empty() {
            return Some(std::mem::take(&mut self.ready));
        }
        (!self.ended).then(|| self.decode_block())
    }

    /// Whether the block just taken was the last.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// Whether reading stopped early, so that the last record may be incomplete.
    pub fn failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Why reading stopped early, if it did.
    pub fn into_failure(self) -> Option<io::Error> {
        self.failure
    }

    fn decode_block(&mut self) -> String {
        if self.ended {
            return String::new();
        }
        let mut bytes = std::mem::take(&mut self.carried);
        bytes.reserve(BLOCK_BYTES);
        // What was read before a failure is kept: a cut archive still gives its complete games.
        match self
            .source
            .by_ref()
            .take(BLOCK_BYTES as u64)
            .read_to_end(&mut bytes)
        {
            Ok(read) => self.ended = read < BLOCK_BYTES,
            Err(error) => {
                self.ended = true;
                self.failure = Some(error);
            }
        }
        if !self.ended {
            let last_start = bytes.iter().rev().take(3).position(|&byte| byte >= 0xc0);
            self.carried = bytes.split_off(bytes.len() - last_start.map_or(0, |back| back + 1));
        }
        drop_nuls_at_line_ends(&mut bytes);
        self.unify_line_ends(&mut bytes);
        let text = utf8_or_windows_1252(bytes);
        match clean_text(&text) {
            Cow::Borrowed(_) => text,
            Cow::Owned(cleaned) => cleaned,
        }
    }

    fn unify_line_ends(&mut self, bytes: &mut Vec<u8>) {
        /// DOS programs end a file with it.
        const END_OF_FILE_MARK: u8 = 0x1a;
        if self.after_return || memchr::memchr2(b'\r', END_OF_FILE_MARK, bytes).is_some() {
            bytes.retain_mut(|byte| {
                let ends_pair = self.after_return && *byte == b'\n';
                self.after_return = *byte == b'\r';
                if self.after_return {
                    *byte = b'\n';
                }
                !ends_pair && *byte != END_OF_FILE_MARK
            });
        }
    }
}

impl Read for Text<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.taken == self.ready.len() && !self.ended {
            self.ready = self.decode_block();
            self.taken = 0;
        }
        let read = (&self.ready.as_bytes()[self.taken..]).read(out)?;
        self.taken += read;
        if read == 0 && self.failed() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(read)
    }
}

/// Reads a small text file in whatever encoding and line ending it was saved with.
///
/// # Errors
/// When it cannot be read, or is longer than `max_bytes`.
pub fn read_text(path: &Path, max_bytes: u64) -> io::Result<String> {
    decode(&chessmarro_io::read_limited(path, max_bytes)?)
}

pub(crate) fn decode(bytes: &[u8]) -> io::Result<String> {
    let mut text = String::new();
    Text::new(bytes).read_to_string(&mut text)?;
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf8_and_latin1_may_be_mixed() {
        assert_eq!(
            decode(b"\xef\xbb\xbfMu\xc3\xb1oz\r\nMu\xf1oz\x1a").unwrap(),
            "Muñoz\nMuñoz"
        );
    }

    #[test]
    fn marked_utf16_is_read_in_either_order() {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = "\u{feff}1. e4 {sí}".encode_utf16().flat_map(order).collect();
            assert_eq!(decode(&bytes).unwrap(), "1. e4 {sí}");
        }
    }

    #[test]
    fn a_character_and_a_line_end_may_straddle_two_blocks() {
        let padding = "x".repeat(BLOCK_BYTES - 1);
        for (end, expected) in [("♞", "♞"), ("\r\n", "\n")] {
            let text = decode(format!("{padding}{end}").as_bytes()).unwrap();
            assert_eq!(&text[padding.len()..], expected);
        }
    }
}
