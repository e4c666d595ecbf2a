//! JSON Lines, and JSON in the shapes that pandas and web services write.

mod document;
mod fields;

use chessmarro_chess::sentence;
use chessmarro_chess::{Fault, Reason, excerpt};
use fields::{Fields, is_record};
use serde_json::Value;

use super::planes;
use super::reader::Table;
use super::record::Record;
use crate::parallel::map_ordered;
use crate::read::lines::{Line, batches, lines};
use crate::read::pipeline::ReadPipeline;
use crate::read::stop::{ReadResult, Stop};
use crate::record::Place;
use crate::text::Text;

pub(in crate::read) fn looks_like_json(head: &str) -> bool {
    let mut marks = head.chars().filter(|c| !c.is_whitespace());
    match (marks.next(), marks.next()) {
        (Some('{'), Some('"')) => {
            head.contains(':') && !head.contains("\"}")
                || head.split(['}', '\n']).take(4).any(|part| part.contains(':'))
        }
        (Some('['), Some('{' | '[' | '"' | ']')) => true,
        _ => head.starts_with('[') && head.lines().next().is_some_and(planes::resemble),
    }
}

pub(in crate::read) fn read(text: &mut Text, pipeline: &mut ReadPipeline) -> ReadResult {
    let head = text.head().trim_start();
    // A few lines are tried, in case the first is the broken one. The last of a list's lines is a
    // record by itself too, so lines count only if they start as the text does.
    let first_lines = head.lines().filter(|line| line.get(..1) == head.get(..1)).take(4);
    let is_lines = first_lines
        .filter_map(|line| serde_json::from_str(line).ok())
        .any(|value| is_record(&value))
        && !head.starts_with("[\n");
    let is_records = serde_json::Deserializer::from_str(head)
        .into_iter()
        .next()
        .is_some_and(|first| first.is_ok_and(|value: Value| value.is_object() && is_record(&value)));
    let mut table = Table::new(pipeline, Some(Vec::new()));
    let reading = if is_lines {
        read_lines(text, &mut table)
    } else {
        document::read(text, is_records, &mut table)
    };
    match reading {
        Err(cut @ Stop::CutShort(_)) if table.has_pending_rows() => table.finish().and(Err(cut)),
        reading => reading.and_then(|()| table.finish()),
    }
}

fn read_lines(text: &mut Text, table: &mut Table) -> ReadResult {
    let filled = lines(text).filter(|line| line.is_too_long || !line.text.trim().is_empty());
    let parse_batch = |batch: Vec<Line>| {
        let parse = |line: &Line| {
            let fields = parse_line(line).map_err(|fault| (fault, excerpt(&line.text)));
            (Place::line(line.number), fields)
        };
        batch.iter().map(parse).collect::<Vec<_>>()
    };
    for (place, fields) in map_ordered(batches(filled), parse_batch).flatten() {
        match fields {
            Ok(fields) => fields.push_to(table, place)?,
            Err((fault, text)) => table.push(Record::broken(place, fault, &text))?,
        }
    }
    Ok(())
}

fn parse_line(line: &Line) -> Result<Fields, Fault> {
    serde_json::from_str(line.whole_text()?.trim().trim_end_matches(','))
        .map(Fields::of)
        .map_err(|error| {
            Reason::BrokenRow.because(sentence!(
                "not_json",
                "the line is not JSON ({error})",
                error = error.to_string()
            ))
        })
}
