//! Text in any usual encoding and line ending, turned into clean UTF-8 with `\n`.

use std::borrow::Cow;
use std::io::{self, Read};

pub use chessmarro_chess::clean_text as clean;
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

const BLOCK_BYTES: usize = 128 << 10;

/// UTF-16 shows by its mark or, without one, by the zero half of each ASCII character.
fn utf16_of(head: &[u8]) -> Option<&'static Encoding> {
    let zeros = |half: usize| {
        head.iter()
            .skip(half)
            .step_by(2)
            .filter(|&&byte| byte == 0)
            .count()
    };
    match head {
        [0xff, 0xfe, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ if 4 * zeros(1) > head.len() && 16 * zeros(0) < head.len() => Some(UTF_16LE),
        _ if 4 * zeros(0) > head.len() && 16 * zeros(1) < head.len() => Some(UTF_16BE),
        _ => None,
    }
}

/// Reads text. Bytes that are not UTF-8 are taken as Windows-1252, which covers Latin-1, so a
/// file joined from pieces in both comes out right.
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
    /// `head` is how `source` begins.
    pub fn new(source: impl Read + 'a, head: &[u8]) -> Self {
        let source: Box<dyn Read> = match utf16_of(head) {
            Some(encoding) => Box::new(
                DecodeReaderBytesBuilder::new()
                    .encoding(Some(encoding))
                    .build(source),
            ),
            None => Box::new(source),
        };
        Text {
            source,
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
            Err(error) => (self.ended, self.failure) = (true, Some(error)),
        }
        if !self.ended {
            let last_start = bytes.iter().rev().take(3).position(|&byte| byte >= 0xc0);
            self.carried = bytes.split_off(bytes.len() - last_start.map_or(0, |back| back + 1));
        }
        self.unify_line_ends(&mut bytes);
        let text = String::from_utf8(bytes).unwrap_or_else(|error| {
            let pieces = error.as_bytes().utf8_chunks();
            pieces
                .flat_map(|piece| {
                    [
                        piece.valid().into(),
                        WINDOWS_1252.decode_without_bom_handling(piece.invalid()).0,
                    ]
                })
                .collect()
        });
        match clean(&text) {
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
/// When it cannot be read, or is longer than `most_bytes`.
pub fn read_text(path: &std::path::Path, most_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    if std::fs::File::open(path)?
        .take(most_bytes + 1)
        .read_to_end(&mut bytes)? as u64
        > most_bytes
    {
        return Err(io::Error::other(format!("it is longer than {most_bytes} bytes")));
    }
    decode(&bytes)
}

pub(crate) fn decode(bytes: &[u8]) -> io::Result<String> {
    let mut text = String::new();
    Text::new(bytes, bytes).read_to_string(&mut text)?;
    Ok(text)
}

/// Why a line that is over the limit is rejected.
pub(crate) fn long_line() -> crate::Fault {
    crate::Reason::OverLimit.because(format!(
        "a line is longer than {} MB",
        crate::limits::RECORD_BYTES >> 20
    ))
}

/// The lines of a text, with their numbers. A line over the limit is `Err`, with its start.
pub(crate) fn lines<'t>(text: &'t mut Text<'_>) -> impl Iterator<Item = (u64, Result<String, String>)> + 't {
    use std::io::BufRead;
    let mut reader = io::BufReader::new(text as &mut dyn Read);
    (1..).map_while(move |number| {
        let mut line = Vec::new();
        let limit = crate::limits::RECORD_BYTES;
        let read = reader
            .by_ref()
            .take(limit as u64 + 1)
            .read_until(b'\n', &mut line)
            .ok()
            .filter(|&read| read > 0)?;
        let too_long = read > limit && !line.ends_with(b"\n");
        let line = String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(&line)).into_owned();
        if too_long {
            reader.skip_until(b'\n').ok()?;
        }
        Some((number, if too_long { Err(line) } else { Ok(line) }))
    })
}
