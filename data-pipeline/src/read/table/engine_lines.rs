//! Tables with a row for each of an engine's lines.

use std::collections::HashMap;

use chessmarro_chess::Repair;
use chessmarro_chess::value::Eval;

use super::cells;
use super::layout::Cells;
use super::positions::PositionRow;
use crate::read::chunk::ParsedChunk;
use crate::record::{Analysis, Column};

/// The depth and the merit of each position's best rejected row, by its FEN's cell.
#[derive(Default)]
pub(super) struct RejectedLines<'a>(HashMap<&'a str, (Option<i64>, f32)>);

impl<'a> RejectedLines<'a> {
    /// With no score, it may have been the best.
    pub fn add(&mut self, row: Cells<'a>, score: Option<Eval>) {
        let line = (depth(row), score.map_or(f32::MAX, Analysis::merit));
        let best = self.0.entry(row.get(Column::Fen)).or_insert(line);
        if line > *best {
            *best = line;
        }
    }

    pub fn has_position_of(&self, line: &PositionRow) -> bool {
        self.0.contains_key(line.cells.get(Column::Fen))
    }

    fn outdo(&self, line: &PositionRow) -> bool {
        let rejected = self.0.get(line.cells.get(Column::Fen));
        line.cells.get(Column::Rank).is_empty()
            && rejected.is_some_and(|&(deep, best)| {
                (deep.or(depth(line.cells)), best) > (depth(line.cells).or(deep), merit(line))
            })
    }
}

fn depth(row: Cells) -> Option<i64> {
    cells::whole(row.get(Column::Depth))
}

fn merit(line: &PositionRow) -> f32 {
    line.score.map_or(f32::MIN, Analysis::merit)
}

/// Makes one row of those that score a position's different moves. Only the best of them is best play.
pub(super) fn merge<'a>(
    rows: Vec<PositionRow<'a>>,
    rejected: &RejectedLines,
    are_best: bool,
    chunk: &mut ParsedChunk,
) -> Vec<PositionRow<'a>> {
    let rank = |line: &PositionRow| cells::whole(line.cells.get(Column::Rank));
    let mut merged = Vec::with_capacity(rows.len());
    let mut rows = rows.into_iter().peekable();
    while let Some(first) = rows.next() {
        let layout = first.cells.layout;
        let is_listed = layout.has(Column::Line) || layout.has(Column::Rank);
        // People's moves from one position are each a record.
        let is_line = |line: &PositionRow| {
            let is_somebodys =
                line.row.game.is_some() || line.row.result.is_some() || layout.has(Column::Author);
            line.row.played.is_some()
                && !layout.is_ours()
                && (is_listed || line.score.is_some() && (are_best || !is_somebodys))
        };
        let is_sibling =
            |next: &PositionRow| next.row.fen == first.row.fen && is_line(&first) && is_line(next);
        let mut lines: Vec<_> = std::iter::from_fn(|| rows.next_if(is_sibling)).collect();
        if is_line(&first) && lines.iter().chain([&first]).all(|line| rejected.outdo(line)) {
            chunk.repair_all(vec![Repair::LesserLine; lines.len() + 1]);
            continue;
        }
        if lines.is_empty() && rank(&first) <= Some(1) {
            merged.push(first);
            continue;
        }
        let differ = lines
            .iter()
            .any(|line| line.row.played != first.row.played && line.score != first.score);
        lines.insert(0, first);
        if !differ && !is_listed {
            merged.extend(lines);
            continue;
        }
        let count = lines.len();
        let deepest = lines.iter().filter_map(|line| depth(line.cells)).max();
        lines.retain(|line| depth(line.cells).is_none_or(|depth| Some(depth) == deepest));
        lines.sort_by(|a, b| rank(a).cmp(&rank(b)).then(merit(b).total_cmp(&merit(a))));
        let mut analysis = Analysis(Vec::new());
        for line in &lines {
            let is_new = |played: &_| analysis.0.iter().all(|(known, _)| known != played);
            analysis
                .0
                .extend(line.row.played.filter(is_new).map(|played| (played, line.score)));
        }
        // The best line may stand elsewhere in the table.
        let best = lines.into_iter().next().filter(|best| rank(best) <= Some(1));
        chunk.repair_all(vec![Repair::LesserLine; count - usize::from(best.is_some())]);
        merged.extend(best.map(|mut best| {
            analysis.apply(&mut best.row);
            best
        }));
    }
    merged
}
