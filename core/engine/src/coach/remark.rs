//! Puts a tactic into words, as a remark on a move or as a hint.

use chessmarro_chess::Sentence;
use chessmarro_chess::game::uci_moves;
use serde::Serialize;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use super::motifs::{Fact, Motif};
use super::sentence;

/// How a tactic bears on a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Bearing {
    /// The opponent now has it. Its line starts after the move.
    Allowed,
    /// Another move had it. Its line starts before the move.
    Missed,
    /// The move begins its line.
    Found,
}

/// What the coach says of a move.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Remark {
    /// Whose tactic it is.
    pub bearing: Bearing,
    pub motif: Motif,
    /// [`Motif::is_tactic`], for readers of the JSON.
    pub is_tactic: bool,
    #[serde(flatten)]
    pub sentence: Sentence,
    /// The moves that show it.
    #[serde(serialize_with = "crate::as_text::each")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>))]
    pub line: Vec<UciMove>,
    /// The same moves, ready to be played.
    #[serde(skip)]
    pub moves: Vec<Move>,
}

/// Help in three steps.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Hint {
    /// The idea, the piece, and the move.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Sentence>))]
    pub steps: [Sentence; 3],
    /// The move, and what shows the idea.
    #[serde(serialize_with = "crate::as_text::each")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>))]
    pub line: Vec<UciMove>,
}

impl Fact {
    fn clause(&self, prefix: &str) -> Sentence {
        if let Some(spoils) = self.spoils.as_ref().filter(|_| prefix.is_empty()) {
            return spoils.clause();
        }
        let name = match self.motif {
            Motif::Mate if self.line.len() == 1 => "mateInOne",
            Motif::Mate => "mate",
            Motif::BackRankMate => "backRank",
            Motif::HangingPiece => "hanging",
            Motif::Fork => "fork",
            Motif::Skewer => "skewer",
            Motif::DiscoveredAttack => "discoveredAttack",
            Motif::Pin => "pin",
            Motif::Material if self.targets.is_empty() => "material",
            Motif::Material => "exchange",
            Motif::Gain => "material",
            Motif::TrappedPiece => "trapped",
            Motif::CapturingDefender => "defender",
            Motif::Promotion => "promotion",
            Motif::Stalemate if self.line.is_empty() => "stalemates",
            Motif::Stalemate => "stalemate",
            Motif::Draw => "draws",
            Motif::Recapture => "recapture",
            Motif::MateThreat => "mateThreat",
            Motif::Threat => "threat",
            Motif::Check => "check",
            Motif::PassedPawn => "passedPawn",
        };
        let men = ["first", "second"]
            .into_iter()
            .zip(self.targets.iter().copied().map(sentence::man));
        sentence::say(
            &format!("{prefix}{name}"),
            men.chain([("count", Sentence::plain(self.line.len().div_ceil(2)))]),
        )
    }

    /// `position` is where its line starts.
    pub fn remark(&self, bearing: Bearing, position: &Chess) -> Remark {
        let frame = match bearing {
            Bearing::Allowed => "allowed",
            Bearing::Missed => "missed",
            Bearing::Found => "found",
        };
        let clause = self.clause("");
        let sentence = match self.line.get(..=self.key) {
            Some(shown) => sentence::say(
                frame,
                [("line", sentence::moves(position, shown)), ("clause", clause)],
            ),
            // The move itself has ended the game.
            None => clause,
        };
        Remark {
            bearing,
            motif: self.motif,
            is_tactic: self.motif.is_tactic(),
            sentence,
            line: uci_moves(&self.line),
            moves: self.line.clone(),
        }
    }
}

impl Hint {
    /// For the best move, and the most telling fact of its line.
    pub fn new(position: &Chess, best: Move, fact: Option<&Fact>) -> Self {
        let mut after = position.clone();
        after.play_unchecked(best);
        let kind = if after.is_check() {
            "check"
        } else if best.is_capture() {
            "capture"
        } else if position.is_check() {
            "escape"
        } else {
            "quiet"
        };
        let mover = sentence::man((best.role(), best.from().expect("no move is a drop")));
        let steps = [
            fact.map_or_else(
                || sentence::say(&format!("idea.{kind}"), []),
                |fact| fact.clause("idea."),
            ),
            sentence::say("piece", [("first", mover)]),
            sentence::say("move", [("line", sentence::moves(position, &[best]))]),
        ];
        Hint {
            steps,
            line: uci_moves(fact.map_or(&[best], |fact| &fact.line)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Score;
    use crate::coach::motifs::facts;
    use crate::test_games::{game, random_games};

    fn said(board: &str, line: &str) -> Option<String> {
        let game = game(&format!("{board} w - -"), line);
        let facts = facts(game.start(), None, game.moves(), Score::Value(0.5));
        facts.first().map(|fact| {
            fact.remark(Bearing::Missed, game.start())
                .sentence
                .text
                .replace("This misses ", "")
        })
    }

    #[test]
    fn each_motif_is_named_with_its_men() {
        for (board, line, expected) in [
            (
                "r3k3/8/8/3N4/8/8/8/4K3",
                "d5c7 e8d7 c7a8",
                "1. Nc7+, which forks the king on e8 and the rook on a8.",
            ),
            (
                "8/1q6/8/3k4/8/8/4B3/4K3",
                "e2f3 d5d4 f3b7",
                "1. Bf3+, which skewers the king on d5 and wins the queen on b7.",
            ),
            (
                "4k3/8/2q5/8/8/8/P7/1R2KB2",
                "f1b5 c6b5 b1b5",
                "1. Bb5, which uses the pin on the queen on c6.",
            ),
            (
                "3q2k1/7p/8/8/8/3B4/8/3RK3",
                "d3h7 g8h7 d1d8",
                "1. Bxh7+, which uncovers an attack on the queen on d8.",
            ),
            (
                "4k3/8/8/n7/8/8/8/R3K3",
                "a1a5",
                "1. Rxa5, which takes the knight on a5, left hanging.",
            ),
            (
                "4k3/8/1p6/q7/8/8/8/R5K1",
                "a1a5 b6a5",
                "1. Rxa5, which takes the queen on a5 at a profit.",
            ),
            (
                "4k3/8/8/8/8/1P6/b1P5/3RK3",
                "d1a1 a2b3 c2b3",
                "1. Ra1, which traps the bishop on a2.",
            ),
            (
                "6k1/5ppp/5n2/3n2B1/8/8/5PPP/3R2K1",
                "g5f6 g7f6 d1d5",
                "1. Bxf6, which takes the knight on f6, the defender of the knight on d5.",
            ),
            (
                "8/8/P7/8/8/8/7k/K7",
                "a6a7 h2g3 a7a8q",
                "1. a7 Kg3 2. a8=Q, which promotes a pawn.",
            ),
            (
                "k7/8/2K5/8/8/8/8/7R",
                "c6b6 a8b8 h1h8",
                "1. Kb6, which mates in 2.",
            ),
            (
                "6k1/5ppp/8/8/8/8/8/R3K3",
                "a1a8",
                "1. Ra8#, which mates on the back rank, where the king on g8 is shut in by its own men.",
            ),
        ] {
            assert_eq!(said(board, line).as_deref(), Some(expected));
        }
    }

    #[test]
    fn what_the_line_does_not_show_is_not_said() {
        assert_eq!(
            said("r3k3/8/8/3N4/8/8/8/4K3", "d5c7 e8d7"),
            None,
            "the fork is not cashed in"
        );
        assert_eq!(
            said("6k1/5ppp/8/8/8/8/8/R3K3", "a1a7 g8h8 a7a8"),
            None,
            "the mate is not forced"
        );
        let trade = game("4k3/8/2n5/4N3/8/8/8/4R1K1 b - -", "c6e5 e1e5");
        let between = trade.until(1);
        let moves = trade.moves();
        assert!(facts(between.position(), Some(moves[0]), &moves[1..], Score::Value(0.0)).is_empty());
    }

    #[test]
    fn any_line_gives_whole_sentences() {
        for game in random_games(300) {
            for ply in 0..game.moves().len() {
                let position = game.until(ply).position().clone();
                let line = &game.moves()[ply..];
                for fact in facts(&position, None, line, Score::Value(0.0)) {
                    let hint = Hint::new(&position, line[0], Some(&fact));
                    let text = fact.remark(Bearing::Allowed, &position).sentence.text + &hint.steps[0].text;
                    assert!(!text.contains('{') && line.starts_with(&fact.line), "{text}");
                }
            }
        }
    }
}
