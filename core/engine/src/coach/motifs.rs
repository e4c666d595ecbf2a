//! Finds the tactics that a line carries out. A pattern on the board is not enough: the line must cash it in.

use serde::Serialize;
use shakmaty::uci::UciMove;
use shakmaty::{Bitboard, Chess, Move, Position, Role, Square, attacks};

use super::played_line::{MIN_GAIN, PlayedLine};
use super::spoils::Spoils;
use super::tactics::Found;
use crate::analysis::Score;
use crate::classic::exchange::{gain, net_gain};
use crate::mate;

/// The longest mate that is proved here. A longer one is taken from whoever gave the line.
pub(crate) const PROVED_MATE: u8 = 3;
/// A tactic starts with one of the line's first three moves.
const KEY_PLIES: [usize; 3] = [0, 2, 4];

/// What a line shows. Each [tactic](Self::is_tactic) is named as a Lichess puzzle theme is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Motif {
    /// A forced mate of a king behind its own men.
    BackRankMate,
    /// Any forced mate.
    Mate,
    /// A piece that is taken for nothing.
    HangingPiece,
    /// One man attacks two, and takes one of them.
    Fork,
    /// A piece steps off a line, and the lesser one behind it is taken.
    Skewer,
    /// A move opens another man's line.
    DiscoveredAttack,
    /// A man that is pinned to its king is won, or cannot take.
    Pin,
    /// The line wins more than a pawn.
    Material,
    /// A piece that has no safe square is won.
    TrappedPiece,
    /// A defender is taken, and then the man that it defended.
    CapturingDefender,
    Promotion,
    /// The line ends in stalemate. It is empty if the move itself did.
    Stalemate,
    /// The move itself draws the game by another rule.
    Draw,
    /// With no tactic to name, the line ends at least a pawn up.
    Gain,
    /// The line takes back what was just taken.
    Recapture,
    /// Its last move threatens mate in one.
    MateThreat,
    /// Its last move threatens to win a man.
    Threat,
    /// It gives check.
    Check,
    /// It leaves its side with one more passed pawn.
    PassedPawn,
}

impl Motif {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// False for what is only a count of material, or a plain fact of the board.
    pub fn is_tactic(self) -> bool {
        self != Motif::Material && self <= Motif::Stalemate
    }
}

/// A tactic, and the line that shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub motif: Motif,
    /// Up to mate, or to where the material is won.
    pub line: Vec<Move>,
    /// Which of those moves it is made by, from 0.
    pub key: usize,
    /// The men that it is aimed at, where they stand when that move is made.
    pub targets: Vec<(Role, Square)>,
    /// What it wins, where its sentence is to say so.
    pub(super) spoils: Option<Spoils>,
}

impl Fact {
    pub(super) fn new(motif: Motif, line: &[Move], key: usize, targets: Vec<(Role, Square)>) -> Self {
        Fact {
            motif,
            line: line.to_vec(),
            key,
            targets,
            spoils: None,
        }
    }
}

type Detector<'a> = fn(&PlayedLine<'a>, usize) -> Found;

/// The tactics in a line of legal moves, the most telling first. `last` is the move that led to `position`.
pub fn facts(position: &Chess, last: Option<Move>, moves: &[Move], score: Score) -> Vec<Fact> {
    let line = PlayedLine::new(position, moves);
    let mut facts = line.mates(score);
    let is_mate = !facts.is_empty();
    let paid = |from, owed| {
        if is_mate {
            Some(moves.len())
        } else {
            line.paid(from, owed)
        }
    };
    let fact = |motif, key, squares, end| Fact::new(motif, &moves[..end], key, line.men(key, squares));
    // Taking back is no gain.
    let owed = last.map_or(0, gain);
    if let Some((square, end)) = line.hanging(owed).zip(paid(1, owed)) {
        facts.push(fact(Motif::HangingPiece, 0, vec![square], end));
    }
    let detectors: [(Motif, Detector); 7] = [
        (Motif::Fork, PlayedLine::fork),
        (Motif::Skewer, PlayedLine::skewer),
        (Motif::DiscoveredAttack, PlayedLine::discovered_attack),
        (Motif::CapturingDefender, PlayedLine::capturing_defender),
        (Motif::TrappedPiece, PlayedLine::trapped_piece),
        (Motif::Promotion, PlayedLine::promotion),
        (Motif::Pin, PlayedLine::pin),
    ];
    for key in KEY_PLIES.into_iter().filter(|&key| key < moves.len()) {
        for (motif, detect) in detectors {
            // A mating line wins no material to speak of, and a pawn on its way needs no forcing moves.
            let applies = match motif {
                Motif::Promotion => true,
                Motif::Pin => is_mate || line.is_forcing(key),
                _ => !is_mate && key <= 2 && line.is_forcing(key),
            };
            if applies
                && let Some((squares, done_by)) = detect(&line, key)
                && let Some(end) = paid(done_by, 0)
            {
                facts.push(fact(motif, key, squares, end));
            }
        }
    }
    if !is_mate {
        facts.extend(line.material(last));
    }
    facts
}

impl PlayedLine<'_> {
    fn material(&self, last: Option<Move>) -> Option<Fact> {
        let owed = last.map_or(0, gain);
        let end = self.paid(1, owed)?;
        let first = self.moves[0];
        let shown = &self.moves[..end];
        if first.is_capture() && net_gain(&self.positions[0], first) - owed >= MIN_GAIN {
            return Some(Fact::new(Motif::Material, shown, 0, self.men(0, [first.to()])));
        }
        self.winning(Motif::Material, last, 2)
            .filter(|_| end <= 3 || self.is_forcing(end - 1))
    }

    /// The line as far as it has [won](Self::won) so many points. Its sentence shows the moves up to the last capture.
    pub(super) fn winning(&self, motif: Motif, last: Option<Move>, points: i32) -> Option<Fact> {
        let (plies, spoils) = self.won(last, points)?;
        let shown = &self.moves[..plies];
        let key = shown.iter().rposition(|&played| gain(played) > 0)?;
        Some(Fact {
            spoils: Some(spoils),
            ..Fact::new(motif, shown, key, Vec::new())
        })
    }

    fn mates(&self, score: Score) -> Vec<Fact> {
        let plies = self.moves.len();
        let end = &self.positions[self.moves.len()];
        let is_forced = || match u8::try_from(plies.div_ceil(2)) {
            Ok(moves @ ..=PROVED_MATE) => {
                mate::is_forced_by(&self.positions[0], UciMove::from_standard(self.moves[0]), moves)
            }
            _ => score.is_win(),
        };
        let Some(king) = end
            .board()
            .king_of(!self.side)
            .filter(|_| plies % 2 == 1 && end.is_checkmate() && is_forced())
        else {
            return Vec::new();
        };
        let rank = Bitboard::from_rank((!self.side).backrank());
        let ahead = attacks::king_attacks(king) & !rank;
        let is_free = |square| {
            end.board()
                .attacks_to(square, self.side, end.board().occupied())
                .is_empty()
        };
        let is_shut_in = rank.contains(king)
            && end.checkers().intersects(rank)
            && ahead
                .into_iter()
                .all(|square| end.us().contains(square) && is_free(square));
        let motifs = is_shut_in
            .then_some(Motif::BackRankMate)
            .into_iter()
            .chain([Motif::Mate]);
        motifs
            .map(|motif| Fact::new(motif, self.moves, 0, vec![(Role::King, king)]))
            .collect()
    }
}
