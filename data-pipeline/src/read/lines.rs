//! A text's numbered lines, each of limited length.

use std::io::{BufRead, BufReader, Read};

use chessmarro_chess::sentence;
use chessmarro_chess::{Fault, Reason};

use crate::limits::RECORD_BYTES;
use crate::text::Text;

/// Enough for a job to be worth a thread's wake-up.
const BATCH_BYTES: usize = 256 << 10;
/// What a line costs beyond its text, so that a batch of empty lines is bounded too.
pub(super) const LINE_OVERHEAD_BYTES: usize = 32;

pub(super) struct Line {
    /// From 1.
    pub number: u64,
    /// Only its start, if it is too long.
    pub text: String,
    pub is_too_long: bool,
}

impl Line {
    pub fn whole_text(&self) -> Result<&str, Fault> {
        if self.is_too_long {
            return Err(Reason::OverLimit.because(sentence!(
                "long_line",
                "a line is longer than {megabytes} MB",
                megabytes = RECORD_BYTES >> 20
            )));
        }
        Ok(&self.text)
    }
}

pub(super) fn lines<'t>(text: &'t mut Text<'_>) -> impl Iterator<Item = Line> + 't {
    let mut reader = BufReader::new(text as &mut dyn Read);
    (1..).map_while(move |number| {
        let mut bytes = Vec::new();
        let mut limited = reader.by_ref().take(RECORD_BYTES as u64 + 1);
        let read = limited
            .read_until(b'\n', &mut bytes)
            .ok()
            .filter(|&read| read > 0)?;
        let is_too_long = read > RECORD_BYTES && !bytes.ends_with(b"\n");
        if is_too_long {
            reader.skip_until(b'\n').ok()?;
        }
        let text = String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into_owned();
        Some(Line {
            number,
            text,
            is_too_long,
        })
    })
}

/// Lines in batches of a size that suits one job.
pub(super) fn batches(mut lines: impl Iterator<Item = Line>) -> impl Iterator<Item = Vec<Line>> {
    std::iter::from_fn(move || {
        let mut batch = Vec::new();
        let mut bytes = 0;
        for line in lines.by_ref() {
            bytes += line.text.len() + LINE_OVERHEAD_BYTES;
            batch.push(line);
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        (!batch.is_empty()).then_some(batch)
    })
}
