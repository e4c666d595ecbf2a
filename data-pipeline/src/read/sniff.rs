//! Tells PGN, EPD, JSON, `.plain` and delimited tables apart by how they begin.

use chessmarro_chess::notation::Letters;
use chessmarro_chess::pgn::{
    Lexer, PgnGame, holds_moves, starts_with_bare_moves, starts_with_moves, starts_with_tag,
};

use super::pipeline::ReadPipeline;
use super::stop::{FileProblem, ReadResult, Stop};
use super::{epd, pgn, plain, table};
use crate::text::Text;

/// Titles and notes may stand above the content, but not more lines of them than this.
const LINES_LOOKED_AT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TextFormat {
    Pgn,
    Epd,
    Json,
    Plain,
    ChessDb,
    Delimited,
}

impl TextFormat {
    /// `head` is how the text begins.
    pub fn of(head: &str) -> Self {
        if table::looks_like_json(head.trim_start()) {
            return TextFormat::Json;
        }
        let lines = || {
            head.lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .take(LINES_LOOKED_AT)
        };
        if let Some(format) = lines().find_map(TextFormat::shown_by) {
            format
        } else if (lines().any(holds_moves) || holds_bare_game(head))
            && !lines().any(table::has_several_cells)
        {
            TextFormat::Pgn
        } else {
            TextFormat::Delimited
        }
    }

    /// A table's cells may hold PGN, so a header above it comes first; but a lone word such as
    /// "Moves" above a game is a title.
    fn shown_by(line: &str) -> Option<Self> {
        if table::looks_like_chess_db(line) {
            Some(TextFormat::ChessDb)
        } else if starts_with_tag(line) || starts_with_moves(line) && !table::has_several_cells(line) {
            Some(TextFormat::Pgn)
        } else if plain::starts_record(line) {
            Some(TextFormat::Plain)
        } else if table::looks_like_header(line) {
            Some(TextFormat::Delimited)
        } else {
            epd::has_operations(line).then_some(TextFormat::Epd)
        }
    }
}

/// Whether the first game has no tags and no numbers, but ends in a result. A list with a game on each line
/// is a table, and its lines do not play as one game.
fn holds_bare_game(head: &str) -> bool {
    let mut plies = Vec::new();
    let mut lexer = Lexer::new(head);
    while let Some(raw) = lexer.next_game(&mut plies) {
        if raw.is_game(head, &plies) {
            let game = PgnGame::of(head, &raw, &plies);
            let is_one_line = raw.span.of(head).trim().lines().count() == 1;
            let plays = || {
                game.play(&shakmaty::Chess::new(), Letters::of_file(None, []), &mut ())
                    .is_ok()
            };
            return raw.result.is_some()
                && (is_one_line && starts_with_bare_moves(raw.span.of(head)) || plays());
        }
    }
    false
}

pub(super) fn read_text(mut text: Text, pipeline: &mut ReadPipeline) -> ReadResult {
    let read = match check_is_text(text.head().trim_start()) {
        Err(problem) => Err(problem.into()),
        Ok(()) => match TextFormat::of(text.head()) {
            TextFormat::Pgn => pgn::read(&mut text, pipeline),
            TextFormat::Epd => epd::read(&mut text, pipeline),
            TextFormat::Plain => plain::read(&mut text, pipeline),
            TextFormat::ChessDb => table::read_chess_db(&mut text, pipeline),
            TextFormat::Json => table::read_json(&mut text, pipeline),
            TextFormat::Delimited => table::read_delimited(&mut text, pipeline),
        },
    };
    match (read, text.into_failure()) {
        (Ok(()) | Err(Stop::Unreadable(_) | Stop::CutShort(_)), Some(failure)) => Err(failure.into()),
        (read, _) => read,
    }
}

fn check_is_text(head: &str) -> Result<(), FileProblem> {
    if head.is_empty() {
        Err(FileProblem::Empty)
    } else if head.bytes().take(1_024).any(|byte| byte < b'\t') {
        Err(FileProblem::Binary)
    } else if head
        .get(..15)
        .is_some_and(|start| start.eq_ignore_ascii_case("<!doctype html>"))
    {
        Err(FileProblem::WebPage)
    } else {
        Ok(())
    }
}
