//! Tells PGN, EPD, JSON and delimited tables apart by how they begin.

use super::text::Text;
use crate::prepare::{Intake, Reading, Stop};
use crate::{epd, pgn, table};

/// Titles and notes may stand above the content, but not more lines of them than this.
const LINES_LOOKED_AT: usize = 200;

pub(super) fn read_text(mut text: Text, intake: &mut Intake) -> Reading {
    let head = text.head().trim_start();
    let reading = if head.is_empty() {
        Err(Stop::unreadable("is empty"))
    } else if head.bytes().take(1_024).any(|byte| byte == 0) {
        Err(Stop::unreadable(
            "is not text, Parquet, .xlsx or an archive of them",
        ))
    } else if head
        .get(..15)
        .is_some_and(|start| start.eq_ignore_ascii_case("<!doctype html>"))
    {
        Err(Stop::unreadable("is a web page; download the file that it shows"))
    } else if table::looks_like_json(head) {
        table::read_json(&mut text, intake)
    } else {
        match first_telling_line(head) {
            Some(Line::Pgn) => pgn::read(&mut text, intake),
            Some(Line::Epd) => epd::read(&mut text, intake),
            Some(Line::Table) | None => table::read_delimited(&mut text, intake),
        }
    };
    match (reading, text.into_failure()) {
        (Ok(()) | Err(Stop::Unreadable(_) | Stop::CutShort(_)), Some(failure)) => Err(failure.into()),
        (reading, _) => reading,
    }
}

enum Line {
    Pgn,
    Epd,
    Table,
}

fn first_telling_line(head: &str) -> Option<Line> {
    let lines = || {
        head.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .take(LINES_LOOKED_AT)
    };
    // A table's cells may hold PGN, so a header above it comes first; but a lone word such as
    // "Moves" above a game is a title.
    let mut found = lines().find_map(|line| match () {
        () if pgn::starts_with_tag(line)
            || pgn::starts_with_moves(line) && !table::has_several_cells(line) =>
        {
            Some(Line::Pgn)
        }
        () if table::looks_like_header(line) => Some(Line::Table),
        () if epd::has_operations(line) => Some(Line::Epd),
        () => None,
    });
    if found.is_none() && lines().any(pgn::holds_moves) && !lines().any(table::has_several_cells) {
        found = Some(Line::Pgn);
    }
    found
}
