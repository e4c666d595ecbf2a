//! A table's results: what each row says, and what the other columns say of whose they are.

use chessmarro_chess::Fault;
use chessmarro_chess::notation::{Letters, is_no_result, parse_result};
use chessmarro_chess::pgn::check_variant;
use shakmaty::Color;

use super::layout::{Cells, Layout};
use super::{cells, evaluation, movetext};
use crate::read::meaning::{Question, Scoring, Seat, WrittenResult, narrowed, scorings, weigh_results};
use crate::read::pipeline::ReadPipeline;
use crate::read::successive::fen_follows;
use crate::record::{Column, ResultUnit, Viewpoint};

/// A result that is written as a number.
pub(super) fn numbered(cell: &str) -> Option<WrittenResult> {
    let text = cell.trim_matches(['[', ']', '"', ';']);
    // Most cells are scores such as `1-0`, which are not worth parsing twice.
    match cells::decimal(Some(text).filter(|text| parse_result(text).is_none())?)? {
        1.0 => Some(WrittenResult::ForSomeone(1)),
        0.5 => Some(WrittenResult::Half),
        0.0 => Some(WrittenResult::Zero),
        -1.0 => Some(WrittenResult::ForSomeone(-1)),
        _ => None,
    }
}

/// A result in words, Chess.com's among them, or as a score. `Some(None)` says that there is none.
pub(super) fn worded(cell: &str) -> Option<Option<WrittenResult>> {
    if let Some(for_white) = parse_result(cell) {
        return Some(Some(WrittenResult::ForWhite(for_white)));
    }
    let cell = cell.to_lowercase().replace([' ', '_'], "");
    Some(Some(match cell.as_str() {
        score if matches!(score, "" | "unknown" | "unfinished") || is_no_result(score) => return Some(None),
        "white" | "w" | "whitewin" | "whitewins" | "whitewon" | "blancas" => WrittenResult::ForWhite(1),
        "black" | "b" | "blackwin" | "blackwins" | "blackwon" | "negras" => WrittenResult::ForWhite(-1),
        "win" | "won" | "victory" | "victoria" => WrittenResult::ForSomeone(1),
        "loss" | "l" | "lose" | "lost" | "defeat" | "derrota" | "checkmated" | "timeout" | "resigned"
        | "abandoned" => WrittenResult::ForSomeone(-1),
        ending if ending == "d" || is_drawn(ending) => WrittenResult::ForWhite(0),
        _ => return None,
    }))
}

/// Whether this way for a game to end is a draw.
pub(super) fn is_drawn(ending: &str) -> bool {
    let words = [
        "draw",
        "tablas",
        "stalemate",
        "agree",
        "repetition",
        "threefold",
        "insufficient",
        "50move",
        "fiftymove",
    ];
    let ending = ending.to_lowercase().replace([' ', '_', '-'], "");
    ending == "tie" || words.iter().any(|word| ending.contains(word)) && !ending.contains("withdraw")
}

/// How a table's results are read.
#[derive(Clone, Default)]
pub(super) struct Results {
    /// Whether `W` is a win, beside `L`, or White.
    w_is_a_win: bool,
    /// Whether the cells are names, which may be any word or number.
    are_names: bool,
    is_lichess_export: bool,
    /// The scorings that the rows so far allow. They read those rows alike.
    open: Vec<Scoring>,
}

/// The side whose name is in the result's cell.
fn named_winner(row: Cells) -> Option<Color> {
    let winner = row.record.words(row.layout.index(Column::Result)?);
    let [white, black] = Color::ALL.map(|side| row.name(side, row.player()).eq_ignore_ascii_case(winner));
    (white != black && !winner.is_empty()).then_some(Color::from_white(white))
}

impl Results {
    pub fn is_settled(&self) -> bool {
        self.open.len() == 1
    }

    /// Narrows the scorings down by these rows.
    pub fn weigh<'a>(
        &mut self,
        layout: &Layout,
        rows: &[Cells<'a>],
        letters: Letters,
        pipeline: &mut ReadPipeline,
    ) -> Result<(), Question> {
        let settled = |unit, side| {
            vec![Scoring {
                unit,
                side: Some(side),
            }]
        };
        if layout.is_ours() || !layout.has(Column::Result) {
            self.open = settled(ResultUnit::Signs, Viewpoint::Mover);
            return Ok(());
        }
        let header = layout.header(Column::Result);
        let filled = rows
            .iter()
            .map(|row| row.get(Column::Result))
            .filter(|cell| !cell.is_empty());
        let has = |letter: &str| filled.clone().any(|cell| cell.eq_ignore_ascii_case(letter));
        let has_player = rows.iter().any(|row| row.player().is_some());
        if self.open.is_empty() {
            self.is_lichess_export = layout.is_lichess_export();
            self.w_is_a_win =
                has("l") || layout.has(Column::Color) && !has("b") && !header.contains("winner");
            let is_name =
                |row: &&Cells| header.contains("winner") || numbered(row.get(Column::Result)).is_none();
            self.are_names = rows
                .iter()
                .filter(is_name)
                .any(|&row| named_winner(row).is_some());
        }
        let names_no_colour = |&row: &Cells<'a>| match self.written(row).ok()?? {
            WrittenResult::ForWhite(_) => None,
            written => Some((row, (written, row.seat()))),
        };
        let (rows, written): (Vec<_>, Vec<_>) = rows.iter().filter_map(names_no_colour).unzip();
        if rows.is_empty() {
            if self.open.is_empty() && filled.count() > 100 {
                self.open = settled(ResultUnit::Points, Viewpoint::White);
            }
            return Ok(());
        }
        let are_games = layout.has(Column::Moves);
        let are_words = rows.iter().any(|row| numbered(row.get(Column::Result)).is_none());
        let possible = [
            (Viewpoint::White, true),
            (Viewpoint::Mover, !are_games),
            (Viewpoint::Player, has_player),
            (Viewpoint::Opponent, layout.fens_follow_moves),
        ];
        let sides: Vec<_> = possible
            .into_iter()
            .filter_map(|(side, is_possible)| is_possible.then_some(side))
            .collect();
        let is_one_players = has_player
            && (are_words || layout.player.is_none() || header.starts_with("my"))
            && (are_games || written.iter().any(|(_, seat)| seat.player != Some(seat.turn)));
        let named = evaluation::side_in(&header).filter(|side| sides.contains(side));
        let named = named.or(is_one_players.then_some(Viewpoint::Player));
        let candidates = narrowed(
            scorings(&written, &sides, named, are_words, &pipeline.options),
            &self.open,
        );
        let position = |row: usize| match are_games {
            true => movetext::last_position(rows[row], letters),
            false => rows[row].position(&mut |_| {}).ok(),
        };
        let continues = |row: usize| match [Column::Game, Column::Fen]
            .map(|role| [rows[row - 1].get(role), rows[row].get(role)])
        {
            _ if are_games => false,
            [["", _], [before, after]] => fen_follows(before, after),
            [[before, after], _] => before == after,
        };
        let left = weigh_results(
            &layout.subject(Column::Result),
            candidates,
            &written,
            position,
            continues,
        )?;
        if let Some(best) = left.first() {
            if self.open.first() != Some(&best.reading) {
                pipeline.note(format_args!("results read as {}", best.description));
            }
            self.open = left.iter().map(|candidate| candidate.reading).collect();
        }
        Ok(())
    }

    fn written(&self, row: Cells) -> Result<Option<WrittenResult>, Fault> {
        if let Some(winner) = self.are_names.then(|| named_winner(row)).flatten() {
            return Ok(Some(WrittenResult::ForWhite(winner.fold_wb(1, -1))));
        }
        let read = |cell| match cell {
            "w" | "W" if self.w_is_a_win => Some(Some(WrittenResult::ForSomeone(1))),
            _ => numbered(cell).map(Some).or_else(|| worded(cell)),
        };
        Ok(row.parse(Column::Result, read)?.flatten())
    }

    /// The row's result for White.
    pub fn read(&self, row: Cells, seat: Seat) -> Result<Option<i8>, Fault> {
        // Chess.com's tables may show a variant only by how the game was lost.
        let fates = [Column::WhiteResult, Column::BlackResult].map(|role| row.get(role));
        let variant = fates
            .into_iter()
            .find(|fate| ["kingofthehill", "threecheck", "bughousepartnerlose"].contains(fate));
        check_variant(variant.unwrap_or_default())?;
        let whites = Scoring {
            unit: ResultUnit::Points,
            side: Some(Viewpoint::White),
        };
        let result = self
            .written(row)?
            .and_then(|written| self.open.first().unwrap_or(&whites).read(written, seat));
        let fate = row
            .parse(Column::WhiteResult, worded)?
            .flatten()
            .and_then(|fate| whites.read(fate, seat));
        // A draw has no winner. On Lichess that may also be a flag that fell against a bare king.
        let status = row.get(Column::Status);
        let drawn = || (is_drawn(status) || self.is_lichess_export && status == "outoftime").then_some(0);
        Ok(result.or(fate).or_else(|| (!status.is_empty()).then(drawn)?))
    }
}
