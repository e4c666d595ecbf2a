//! An engine's lines for one position, as in the `evals` of Lichess's evaluation database.

use chessmarro_chess::notation::Reader;
use chessmarro_chess::value::Eval;
use chessmarro_chess::{Fault, Reason, excerpt};
use serde::Deserialize;
use shakmaty::{Chess, Position};

use crate::record::Analysis;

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
