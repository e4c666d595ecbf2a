//! Finds the header among a sheet's first rows.

use chessmarro_chess::excerpt;
use chessmarro_chess::notation::parse_result;

use super::record::Record;
use super::{cells, planes};
use crate::read::stop::FileProblem;
use crate::record::column;

/// Lichess's puzzle file had no header until 2023.
const PUZZLE_HEADER: &str = "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags,OpeningVariation";

fn holds_chess(record: &Record) -> bool {
    let is_chess = |cell| cells::resembles_fen(cell) || cells::holds_game(cell) || planes::resemble(cell);
    record.cells.iter().map(str::trim).any(is_chess)
}

/// Removes the row under the header if it only gives units or says what the columns are, and returns its text.
pub(super) fn take_units(records: &mut Vec<Record>) -> Option<String> {
    let filled: Vec<_> = records
        .first()?
        .cells
        .iter()
        .map(str::trim)
        .filter(|cell| !cell.is_empty())
        .collect();
    let is_bracketed =
        |cell: &&str| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']) && cell.len() > 2;
    let is_data = |cell: &&str| {
        cells::holds_move(cell)
            || cells::decimal(cell).is_some()
            || parse_result(cell).is_some()
            || cell.contains('/') && cell.len() > 15
    };
    let is_units = records[0].broken.is_none()
        && !holds_chess(&records[0])
        && records.get(1).is_some_and(holds_chess)
        && !filled.iter().any(is_data)
        && (filled.iter().any(is_bracketed) || filled.len() > 1 && filled.len() == records[0].cells.len());
    let text = is_units.then(|| excerpt(&filled.join(", ")))?;
    records.remove(0);
    Some(text)
}

/// Removes the header and whatever stands above it. Returns the columns' names, of which there
/// are none if the table has no header, and the number of rows above the table.
pub(super) fn take(records: &mut Vec<Record>) -> Result<(Vec<String>, usize), FileProblem> {
    let first_data = records.iter().position(holds_chess);
    let above = &records[..first_data.unwrap_or(records.len())];
    // Without its header, the rest would be read by guesswork.
    if above
        .iter()
        .any(|record| record.broken == Some(Record::too_wide()))
    {
        return Err(FileProblem::TooManyColumns);
    }
    let filled = |record: &Record| record.cells.iter().filter(|cell| !cell.trim().is_empty()).count();
    let known = |record: &Record| record.cells.iter().filter(|cell| column::is_known(cell)).count();
    let by_names = (0..above.len())
        .rev()
        .filter(|&row| known(&above[row]) > 0)
        .max_by_key(|&row| known(&above[row]));
    // Unknown names still make a header if they span the table. A broken first row does not.
    let by_shape = || {
        let (data, row) = first_data.map_or(Some((&records[0], 0)), |first| {
            Some((&records[first], first.checked_sub(1)?))
        })?;
        let is_data = records[row]
            .cells
            .iter()
            .any(|cell| cells::holds_move(cell) && cell.len() > 2);
        (!is_data && (filled(&records[row]) > 1 || filled(data) == 1)).then_some(row)
    };
    if let Some(row) = by_names.or_else(by_shape) {
        let header = records.drain(..=row).next_back().expect("the range is not empty");
        return Ok((
            header.cells.iter().map(|name| name.trim().to_owned()).collect(),
            row,
        ));
    }
    let titles = above
        .iter()
        .take_while(|record| record.broken.is_none() && filled(record) == 1)
        .count();
    records.drain(..titles);
    // Its first columns may be all that someone kept.
    let is_puzzle = |record: &Record| {
        let has_its_start =
            cells::resembles_puzzle_id(record.cell(0)) && cells::holds_move_pairs(record.cell(2));
        let has_rating = cells::whole(record.cell(3)).is_some();
        cells::resembles_fen(record.cell(1))
            && (has_its_start && has_rating || record.cell(8).contains("lichess.org"))
    };
    let names = if records.first().is_some_and(is_puzzle) {
        PUZZLE_HEADER.split(',').map(str::to_owned).collect()
    } else {
        Vec::new()
    };
    Ok((names, titles))
}
