//! CSV and its kin. Rows are cut here and not by the `csv` crate, which lets one unclosed quote
//! swallow the rows after it without a word.

use std::collections::VecDeque;

use chessmarro_chess::Reason;
use chessmarro_chess::fen::split_fen;
use chessmarro_chess::notation::move_words;
use chessmarro_chess::pgn::{starts_with_moves, starts_with_tag};
use chessmarro_chess::sentence;
use csv::StringRecord;

use super::cells;
use super::reader::Table;
use super::record::Record;
use crate::limits::{COLUMNS, RECORD_BYTES};
use crate::output::FORMULA_STARTS;
use crate::read::lines::{LINE_OVERHEAD_BYTES, Line, lines};
use crate::read::pipeline::ReadPipeline;
use crate::read::stop::ReadResult;
use crate::record::{Column, Place, column};
use crate::text::Text;

/// In rising order of preference, where two fit equally: a decimal comma is likelier than a stray tab.
const SEPARATORS: [char; 4] = [',', '|', ';', '\t'];

/// Whether a line names a column of chess among others, or opens a quoted cell of PGN.
pub(in crate::read) fn looks_like_header(line: &str) -> bool {
    let names_chess = |cell| column::is_header_of(cell, [Column::Fen, Column::Moves, Column::Planes]);
    let quotes_pgn = line
        .match_indices("\"[")
        .any(|(at, _)| starts_with_tag(&line[at + 1..]))
        || line.strip_prefix('"').is_some_and(starts_with_moves);
    !line.starts_with(['[', '{'])
        && (quotes_pgn || line.contains(SEPARATORS) && line.split(SEPARATORS).any(names_chess))
}

/// Whether a line has a cell that is not movetext beside the others, as no line of PGN has.
pub(in crate::read) fn has_several_cells(line: &str) -> bool {
    let uncommented = line
        .trim_start_matches(';')
        .split(['{', '('])
        .next()
        .unwrap_or_default()
        .split(" ;")
        .next()
        .unwrap_or_default();
    let is_other = |cell: &str| {
        move_words(cell).next().is_some()
            && !cells::holds_move(cell)
            && cells::whole(cell.trim()).is_none_or(|number| number > 300)
    };
    uncommented.contains(SEPARATORS) && uncommented.split(SEPARATORS).any(is_other)
}

pub(in crate::read) fn read(text: &mut Text, pipeline: &mut ReadPipeline) -> ReadResult {
    let separator = separator_of(text.head());
    let mut table = Table::new(pipeline, None);
    for record in Records::new(lines(text), separator) {
        table.push(record)?;
    }
    table.finish()
}

/// The separator under which the header has the most known names, or else the most rows are of
/// one width. `None` if there is none.
fn separator_of(head: &str) -> Option<char> {
    const ROWS_LOOKED_AT: usize = 100;
    let fit = |separator: char| {
        let lines = head.lines().zip(1..).map(|(text, number)| Line {
            number,
            text: text.to_owned(),
            is_too_long: false,
        });
        let records: Vec<_> = Records::new(lines, Some(separator))
            .take(ROWS_LOOKED_AT)
            .filter(|record| record.cells.len() > 1)
            .collect();
        let known = records
            .iter()
            .map(|record| record.cells.iter().filter(|cell| column::is_known(cell)).count())
            .max()?;
        let alike = records
            .iter()
            .map(|record| {
                records
                    .iter()
                    .filter(|other| other.cells.len() == record.cells.len())
                    .count()
            })
            .max()?;
        Some((known, alike))
    };
    SEPARATORS
        .into_iter()
        .filter_map(|separator| Some((fit(separator)?, separator)))
        .max_by_key(|(fit, _)| *fit)
        .map(|(_, separator)| separator)
}

struct Records<L> {
    lines: L,
    /// Lines that an unclosed quote took, to be read again.
    returned: VecDeque<Line>,
    separator: Option<char>,
}

impl<L: Iterator<Item = Line>> Records<L> {
    fn new(lines: L, separator: Option<char>) -> Self {
        Records {
            lines,
            returned: VecDeque::new(),
            separator,
        }
    }

    fn next_line(&mut self) -> Option<Line> {
        self.returned.pop_front().or_else(|| self.lines.next())
    }

    /// Cuts a row into cells, taking more lines into `taken` while a quote is open. `None` if it
    /// is never properly closed.
    fn cut(&mut self, first: &str, taken: &mut Vec<Line>) -> Option<StringRecord> {
        let separator = self.separator.unwrap_or('\n');
        let unpadded = |text: &str| text.len() - text.trim_start_matches(' ').len();
        let mut line = std::borrow::Cow::Borrowed(first);
        let mut at = 0;
        let mut bytes = first.len();
        let mut record = StringRecord::with_capacity(first.len(), 8);
        while record.len() <= COLUMNS {
            let start = at + unpadded(&line[at..]);
            let mut quoted = None;
            if line[start..].starts_with('"') {
                let mut cell = String::new();
                let mut from = start + 1;
                let lines_before = taken.len();
                loop {
                    let Some(quote) = line[from..].find('"').map(|offset| from + offset) else {
                        cell.extend([&line[from..], "\n"]);
                        taken.push(self.next_line()?);
                        line = taken.last()?.whole_text().ok()?.to_owned().into();
                        from = 0;
                        bytes = Some(bytes + line.len() + LINE_OVERHEAD_BYTES)
                            .filter(|&bytes| bytes <= RECORD_BYTES)?;
                        continue;
                    };
                    let is_doubled = line[quote + 1..].starts_with('"');
                    cell += &line[from..quote + usize::from(is_doubled)];
                    from = quote + 1 + usize::from(is_doubled);
                    if !is_doubled {
                        break;
                    }
                }
                from += unpadded(&line[from..]);
                if from == line.len() || line[from..].starts_with(separator) {
                    quoted = Some((cell, from));
                } else if taken.len() > lines_before {
                    return None;
                }
            }
            let end = quoted.as_ref().map_or_else(
                || {
                    line[at..]
                        .find(separator)
                        .map_or(line.len(), |offset| at + offset)
                },
                |(_, end)| *end,
            );
            record.push_field(unguarded(
                quoted.as_ref().map_or_else(|| &line[at..end], |(cell, _)| cell),
            ));
            if end == line.len() {
                break;
            }
            at = end + 1;
        }
        Some(record)
    }
}

/// A cell without the `'` that keeps a spreadsheet from running it.
fn unguarded(cell: &str) -> &str {
    let is_formula = |rest: &&str| rest.trim_start_matches(['\'', ' ']).starts_with(FORMULA_STARTS);
    cell.strip_prefix('\'').filter(is_formula).unwrap_or(cell)
}

impl<L: Iterator<Item = Line>> Iterator for Records<L> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let line = self.next_line()?;
        let place = Place::line(line.number);
        let text = match line.whole_text() {
            Ok(text) => text,
            Err(fault) => return Some(Record::broken(place, fault, &line.text)),
        };
        // Excel's hint is not a row.
        if line.number == 1 && text.trim_matches('"').to_ascii_lowercase().starts_with("sep=") {
            return self.next();
        }
        if self.separator.is_none()
            && let Some((fen, rest)) = split_fen(text)
        {
            return Some(Record::new(
                place,
                [fen].into_iter().chain(rest.split_whitespace()).collect(),
            ));
        }
        let mut taken = Vec::new();
        if let Some(cells) = self.cut(text, &mut taken) {
            return Some(Record::new(place, cells));
        }
        for later in taken.into_iter().rev() {
            self.returned.push_front(later);
        }
        let fault = Reason::BrokenRow.because(sentence!(
            "open_quote",
            "a cell opens with a quote that is never closed"
        ));
        Some(Record::broken(place, fault, text))
    }
}
