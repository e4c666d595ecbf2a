//! An engine's lines for one position: the `evals` of Lichess's evaluation database, or a row for each line.

use chessmarro_chess::notation::Reader;
use chessmarro_chess::value::Eval;
use chessmarro_chess::{Fault, Reason, Repair, excerpt};
use serde::Deserialize;
use shakmaty::{Chess, Position};

use super::cells;
use super::layout::Cells;
use super::positions::PositionRow;
use crate::read::chunk::ParsedChunk;
use crate::record::{Analysis, Column};

#[derive(Deserialize)]
struct Search<'a> {
    #[serde(borrow)]
    pvs: Vec<Variation<'a>>,
    #[serde(default)]
    depth: u32,
}

#[derive(Deserialize)]
struct Variation<'a> {
    cp: Option<f32>,
    mate: Option<i16>,
    line: &'a str,
}

/// Takes the deepest search, as Lichess advises. Its scores are White's.
pub(super) fn read(cell: &str, position: &Chess) -> Result<Analysis, Fault> {
    let broken = |problem: &str| Reason::BrokenRow.because(format!("the evals {problem}"));
    let searches: Vec<Search> =
        serde_json::from_str(cell).map_err(|error| broken(&format!("are unreadable ({error})")))?;
    let deepest = searches
        .iter()
        .rev()
        .filter(|search| !search.pvs.is_empty())
        .max_by_key(|search| search.depth);
    let scored = |variation: &Variation| {
        let first = variation.line.split(' ').next().unwrap_or_default();
        let illegal = |_| Reason::IllegalMove.because(format!("{} cannot be played", excerpt(first)));
        let played = Reader::Standard.parse_real(first, position).map_err(illegal)?;
        let score = variation
            .mate
            .map(Eval::Mate)
            .or(variation.cp.map(Eval::Centipawns))
            .ok_or_else(|| broken("have a line with no score"))?;
        Ok((
            shakmaty::uci::UciMove::from_standard(played),
            Some(position.turn().fold_wb(score, -score)),
        ))
    };
    Ok(Analysis(
        deepest
            .ok_or_else(|| broken("have no line"))?
            .pvs
            .iter()
            .map(scored)
            .collect::<Result<_, Fault>>()?,
    ))
}

/// Whether two rows are of one position, searched to one depth.
pub(super) fn is_same_search(row: Cells, next: Cells) -> bool {
    !row.get(Column::Fen).is_empty()
        && [Column::Fen, Column::Depth]
            .into_iter()
            .all(|role| row.get(role) == next.get(role))
}

/// Makes one row of those that score a position's different moves. Only the best of them is best play.
pub(super) fn merge_lines<'a>(
    rows: Vec<PositionRow<'a>>,
    are_best: bool,
    chunk: &mut ParsedChunk,
) -> Vec<PositionRow<'a>> {
    let number = |line: &PositionRow, role| cells::whole(line.cells.get(role));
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
        if lines.is_empty() && number(&first, Column::Rank) <= Some(1) {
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
        let deepest = lines
            .iter()
            .map(|line| number(line, Column::Depth))
            .max()
            .flatten();
        lines.retain(|line| number(line, Column::Depth).is_none_or(|depth| Some(depth) == deepest));
        let merit = |line: &PositionRow| line.score.map_or(f32::MIN, Analysis::merit);
        lines.sort_by(|a, b| {
            number(a, Column::Rank)
                .cmp(&number(b, Column::Rank))
                .then(merit(b).total_cmp(&merit(a)))
        });
        let mut analysis = Analysis(Vec::new());
        for line in &lines {
            let is_new = |played: &_| analysis.0.iter().all(|(known, _)| known != played);
            analysis
                .0
                .extend(line.row.played.filter(is_new).map(|played| (played, line.score)));
        }
        // The best line may stand elsewhere in the table.
        let best = lines
            .into_iter()
            .next()
            .filter(|best| number(best, Column::Rank) <= Some(1));
        chunk.repair_all(vec![Repair::LesserLine; count - usize::from(best.is_some())]);
        merged.extend(best.map(|mut best| {
            analysis.apply(&mut best.row);
            best
        }));
    }
    merged
}
