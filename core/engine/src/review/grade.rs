//! What a move lost, what was better, and what the coach says of it.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move};

use super::label::Label;
use crate::analysis::Score;
use crate::coach::{self, Bearing, Fact, Motif, PROVED_MATE, Remark};
use crate::mate;

/// A better line is cut to so many plies, unless it mates.
const SHOWN_PLIES: usize = 8;

/// A position with a judge's verdict. One serves as "after" for a move and as "before" for the next.
#[derive(Clone, Debug)]
pub struct JudgedPosition<'a> {
    position: Chess,
    score: Score,
    line: &'a [Move],
    /// The most telling tactic in the line.
    fact: Option<Fact>,
}

impl<'a> JudgedPosition<'a> {
    /// `last` is the move that led here. `score` is for the side to move, and being mated is a mate in 0.
    /// `line` is the judge's best play.
    pub fn new(position: Chess, last: Option<Move>, score: Score, line: &'a [Move]) -> Self {
        let fact = coach::facts(&position, last, line, score).into_iter().next();
        JudgedPosition {
            position,
            score,
            line,
            fact,
        }
    }

    pub fn position(&self) -> &Chess {
        &self.position
    }

    pub fn score(&self) -> Score {
        self.score
    }

    fn is_being_mated(&self) -> bool {
        self.score.mate().is_some_and(|moves| moves <= 0)
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grade {
    pub label: Label,
    /// The win probability that the move lost, from 0 to 1.
    pub lost: f32,
    /// From 0 to 100.
    pub accuracy: f32,
    /// The judge's line in the move's place; empty if the move was the best.
    pub better: Vec<Move>,
    pub remarks: Vec<Remark>,
}

impl Grade {
    /// For the move that leads from `before` to `after`.
    pub fn of(played: Move, before: &JudgedPosition, after: &JudgedPosition) -> Self {
        let is_best = before.line.first() == Some(&played) || after.score == Score::Mate(0);
        if is_best {
            let found = before
                .fact
                .iter()
                .filter(|fact| fact.line[0] == played && fact.motif != Motif::Material);
            return Grade {
                label: Label::Best,
                lost: 0.0,
                accuracy: accuracy(0.0),
                better: Vec::new(),
                remarks: found
                    .map(|fact| fact.remark(Bearing::Found, &before.position))
                    .collect(),
            };
        }
        let lost = (before.score.chance() - (1.0 - after.score.chance())).max(0.0);
        let label = Label::of(lost);
        let is_bad = label >= Label::Inaccuracy;
        // A mate is worth a word even where the game was as good as decided.
        let mut remarks = Vec::new();
        if let Some(fact) = &after.fact
            && (is_bad || is_mate(fact) && !before.is_being_mated())
        {
            remarks.push(fact.remark(Bearing::Allowed, &after.position));
        }
        if let Some(fact) = &before.fact
            && (is_bad || is_mate(fact) && misses_mate(played, fact, before, after))
        {
            remarks.push(fact.remark(Bearing::Missed, &before.position));
        }
        let shown = if before.score.is_win() {
            usize::MAX
        } else {
            SHOWN_PLIES
        };
        Grade {
            label,
            lost,
            accuracy: accuracy(lost),
            better: before.line.iter().take(shown).copied().collect(),
            remarks,
        }
    }
}

fn is_mate(fact: &Fact) -> bool {
    matches!(fact.motif, Motif::Mate | Motif::BackRankMate)
}

/// A mate in one is always missed. A longer one is not, if the move still mates.
fn misses_mate(played: Move, mate: &Fact, before: &JudgedPosition, after: &JudgedPosition) -> bool {
    if mate.line.len() == 1 {
        return true;
    }
    if after.is_being_mated() {
        return false;
    }
    let moves = mate.line.len().div_ceil(2).min(PROVED_MATE.into());
    !mate::is_forced_by(&before.position, UciMove::from_standard(played), moves as u8)
}

/// Lichess's curve, from points of win probability lost to a mark out of 100.
fn accuracy(lost: f32) -> f32 {
    (103.1668 * (-4.354 * lost).exp() - 3.1668).clamp(0.0, 100.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_games::game;

    /// White could mate with Ra8. `score` is Black's after the move.
    fn graded(played: &str, score: Score) -> Grade {
        let fen = "6k1/5ppp/8/8/8/8/8/R3K3 w - -";
        let best = game(fen, "a1a8");
        let own = game(fen, played);
        let played = own.moves()[0];
        let before = JudgedPosition::new(best.start().clone(), None, Score::Mate(1), best.moves());
        let after = JudgedPosition::new(own.position().clone(), Some(played), score, &[]);
        Grade::of(played, &before, &after)
    }

    #[test]
    fn a_missed_mate_is_named_even_when_little_is_lost() {
        for (played, score, label, bearing) in [
            ("a1a8", Score::Mate(0), Label::Best, Bearing::Found),
            ("a1a7", Score::Value(-0.98), Label::Good, Bearing::Missed),
            ("a1a7", Score::Value(-0.85), Label::Inaccuracy, Bearing::Missed),
            ("a1a7", Score::Value(-0.75), Label::Mistake, Bearing::Missed),
            ("a1a7", Score::Value(0.0), Label::Blunder, Bearing::Missed),
        ] {
            let grade = graded(played, score);
            assert_eq!((grade.label, grade.remarks[0].bearing), (label, bearing));
            assert_eq!(grade.better.is_empty(), label == Label::Best);
        }
    }
}
