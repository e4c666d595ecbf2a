//! What an engine found in one position, and how it becomes a row's targets.

use chessmarro_chess::value::Eval;
use shakmaty::uci::UciMove;

use super::row::{Details, Row};

/// A move that is worse by this much value, about half a pawn in a level position, gets 1/e of
/// the better one's share of a soft target.
const TEMPERATURE: f32 = 0.1;

/// Moves with their scores for the mover, the engine's choice first. A finished game has the null
/// move and its result.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis(pub Vec<(UciMove, Option<Eval>)>);

impl Analysis {
    /// The value, but with quicker mates ahead of slower ones and of any mere advantage.
    pub(crate) fn merit(score: Eval) -> f32 {
        match score {
            Eval::Mate(moves) if moves != 0 => score.value() + 0.5 / f32::from(moves),
            _ => score.value(),
        }
    }

    /// Replaces whatever the row said of its moves.
    pub fn apply(&self, row: &mut Row) {
        let Some(&(best, score)) = self.0.first() else {
            return;
        };
        row.played = (best != UciMove::Null).then_some(best);
        row.context.is_best_play = true;
        if let Some(score) = score {
            row.set_score(score);
        }
        let scored: Vec<_> = self
            .0
            .iter()
            .filter_map(|&(uci, score)| Some((uci, score?)))
            .collect();
        if scored.len() < 2 && !row.has_details() {
            return;
        }
        let Details {
            policy,
            move_values,
            best,
            avoid,
            ..
        } = row.details_mut();
        policy.clear();
        move_values.clear();
        best.clear();
        avoid.clear();
        if scored.len() > 1 {
            let odds = |score| (Analysis::merit(score) / TEMPERATURE).exp();
            let total: f32 = scored.iter().map(|&(_, score)| odds(score)).sum();
            policy.extend(scored.iter().map(|&(uci, score)| (uci, odds(score) / total)));
            move_values.extend(scored.iter().map(|&(uci, score)| (uci, score.value())));
        }
    }

    /// As `e2e4:c35 d2d4:m-3`, for the journal.
    pub fn to_text(&self) -> String {
        let entry = |(uci, score): &(UciMove, Option<Eval>)| match score {
            Some(Eval::Centipawns(centipawns)) => format!("{uci}:c{centipawns} "),
            Some(Eval::Mate(moves)) => format!("{uci}:m{moves} "),
            Some(Eval::Value(value)) => format!("{uci}:v{value} "),
            None => format!("{uci}:- "),
        };
        self.0.iter().map(entry).collect()
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let entry = |word: &str| {
            let (uci, score) = word.split_once(':')?;
            let score = match score.split_at_checked(1)? {
                ("c", number) => Some(Eval::Centipawns(number.parse().ok()?)),
                ("m", number) => Some(Eval::Mate(number.parse().ok()?)),
                ("v", number) => Some(Eval::Value(number.parse().ok()?)),
                _ => None,
            };
            Some((uci.parse().ok()?, score))
        };
        text.split_whitespace()
            .map(entry)
            .collect::<Option<_>>()
            .map(Analysis)
    }
}
