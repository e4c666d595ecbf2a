//! What a move lost, what was better, and what the coach says of it.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move};

use super::label::Label;
use crate::analysis::Score;
use crate::coach::reasons::{self, Outlook};
use crate::coach::{self, Bearing, Fact, Motif, PROVED_MATE, Remark};
use crate::mate;

/// A line is cut to so many plies, unless it mates.
const SHOWN_PLIES: usize = 8;

/// A position with a judge's verdict. One serves as "after" for a move and as "before" for the next.
#[derive(Clone, Debug)]
pub struct JudgedPosition<'a> {
    position: Chess,
    last: Option<Move>,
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
            last,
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

    fn outlook(&self) -> Outlook<'a> {
        Outlook::new(&self.position, self.last, self.line)
    }

    fn shown_line(&self) -> Vec<Move> {
        let plies = if self.score.is_win() {
            usize::MAX
        } else {
            SHOWN_PLIES
        };
        self.line.iter().take(plies).copied().collect()
    }

    fn is_being_mated(&self) -> bool {
        self.score.mate().is_some_and(|moves| moves <= 0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Grade {
    pub label: Label,
    /// The win probability that the move lost, from 0 to 1.
    pub lost: f32,
    /// From 0 to 100.
    pub accuracy: f32,
    /// The judge's line in the move's place; empty if the move was the best.
    pub better: Vec<Move>,
    /// The judge's answer to the move; empty unless the move was an inaccuracy or worse.
    pub refutation: Vec<Move>,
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
                refutation: Vec::new(),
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
        if is_bad {
            add_reasons(&mut remarks, before, after);
        }
        Grade {
            label,
            lost,
            accuracy: accuracy(lost),
            better: before.shown_line(),
            refutation: if is_bad { after.shown_line() } else { Vec::new() },
            remarks,
        }
    }
}

/// Says of a bad move that it draws, and finds it a reason if it has none yet.
fn add_reasons(remarks: &mut Vec<Remark>, before: &JudgedPosition, after: &JudgedPosition) {
    let allowed = |fact: Fact| fact.remark(Bearing::Allowed, &after.position);
    let missed = |fact: Fact| fact.remark(Bearing::Missed, &before.position);
    let best = before.outlook();
    let answer = after.outlook();
    let ends_drawn = after.line.is_empty() && after.score == Score::Centipawns(0);
    if let Some(draw) = answer.stalemate().or_else(|| ends_drawn.then(reasons::draw)) {
        remarks.insert(0, allowed(draw));
    }
    if !remarks.is_empty() {
        return;
    }
    // Material that the best move would have lost as well is no reason.
    if best.points_from_here() + answer.points() > 0 {
        remarks.extend(answer.gain().map(allowed));
        remarks.extend(best.gain().or_else(|| best.recapture()).map(missed));
    }
    if remarks.is_empty() {
        let saving = best.stalemate().map(missed);
        let pressure = || {
            answer
                .pressure(&best)
                .map(allowed)
                .or_else(|| best.pressure(&answer).map(missed))
        };
        remarks.extend(saving.or_else(pressure));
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
        let played_game = game(fen, played);
        let played = played_game.moves()[0];
        let before = JudgedPosition::new(best.start().clone(), None, Score::Mate(1), best.moves());
        let after = JudgedPosition::new(played_game.position().clone(), Some(played), score, &[]);
        Grade::of(played, &before, &after)
    }

    /// What is said of White's move, which throws a win away. Both lines are in UCI.
    fn said(fen: &str, best: &str, played_and_answer: &str) -> Vec<String> {
        let best = game(fen, best);
        let played_game = game(fen, played_and_answer);
        let played = played_game.moves()[0];
        let before = JudgedPosition::new(best.start().clone(), None, Score::Value(0.8), best.moves());
        let position = played_game.until(1).position().clone();
        let after = JudgedPosition::new(
            position,
            Some(played),
            Score::Centipawns(0),
            &played_game.moves()[1..],
        );
        let grade = Grade::of(played, &before, &after);
        assert_eq!(grade.refutation, played_game.moves()[1..]);
        grade
            .remarks
            .into_iter()
            .map(|remark| remark.sentence.text)
            .collect()
    }

    #[test]
    fn a_bad_move_with_no_tactic_gets_a_reason() {
        for (fen, best, played, expected) in [
            (
                "k7/8/8/2K5/8/8/8/1Q6 w - -",
                "c5c6",
                "b1b6",
                "This is stalemate, a draw: the king on a8 is not in check, and its side has no move.",
            ),
            (
                "3r2k1/8/8/8/3P4/8/8/3R2K1 w - -",
                "g1f2",
                "d1a1 d8d4",
                "This allows 1... Rxd4, which wins a pawn.",
            ),
            (
                "6k1/8/8/3p4/8/8/8/3R2K1 w - -",
                "d1d5",
                "d1a1 g8f8",
                "This misses 1. Rxd5, which wins a pawn.",
            ),
            ("6k1/8/2p5/8/8/4N3/8/6K1 w - -", "g1f2", "e3c2 c6c5 c2e3", ""),
            (
                "6k1/2p5/8/8/8/2N5/8/6K1 w - -",
                "g1f2",
                "c3d5 c7c6",
                "This allows 1... c6, which threatens to take the knight on d5.",
            ),
        ] {
            assert_eq!(said(fen, best, played).join(" "), expected);
        }
    }

    #[test]
    fn a_line_that_stops_within_an_exchange_wins_nothing() {
        // Black has yet to take back on f6.
        let fen = "6k1/5ppp/5n2/6B1/6b1/5N2/4QPPP/6K1 w - -";
        let words = said(fen, "g5f6 g4f3 e2f3", "g1h1 h7h6").join(" ");
        assert!(!words.contains("wins"), "{words}");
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
