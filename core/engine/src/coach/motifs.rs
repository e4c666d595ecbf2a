//! Finds the tactics that a line carries out. A pattern on the board is not enough: the line must cash it in.

use serde::Serialize;
use shakmaty::uci::UciMove;
use shakmaty::{Bitboard, Board, Chess, Color, Move, Position, Role, Square, attacks};

use crate::analysis::Score;
use crate::classic::exchange::{gain, net_gain, price};
use crate::mate;

/// The longest mate that is proved here. A longer one is taken from whoever gave the line.
pub(crate) const PROVED_MATE: u8 = 3;
/// More than a pawn, and no more than a rook for a bishop.
const MIN_GAIN: i32 = 150;
/// A tactic starts with the line's first move or its next.
const KEY_PLIES: [usize; 2] = [0, 2];
/// And it has paid off so many plies later.
const PAYS_WITHIN: usize = 5;

/// A kind of tactic. Each but the last is named as a Lichess puzzle theme is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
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
}

/// A tactic, and the line that shows it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fact {
    pub motif: Motif,
    /// Up to mate, or to where the material is won.
    pub line: Vec<Move>,
    /// Which of those moves it is made by, from 0.
    pub key: usize,
    /// The men that it is aimed at, where they stand when that move is made.
    pub targets: Vec<(Role, Square)>,
}

/// A line, with the position before each move and after the last.
struct PlayedLine<'a> {
    moves: &'a [Move],
    positions: Vec<Chess>,
    side: Color,
}

/// The squares of a tactic's targets, and the ply by which it has been carried out.
type Found = Option<(Vec<Square>, usize)>;
type Detector<'a> = fn(&PlayedLine<'a>, usize) -> Found;

/// The tactics in a line of legal moves, the most telling first. `last` is the move that led to `position`.
pub fn facts(position: &Chess, last: Option<Move>, moves: &[Move], score: Score) -> Vec<Fact> {
    let mut positions = vec![position.clone()];
    for &played in moves {
        let mut next = positions[positions.len() - 1].clone();
        next.play_unchecked(played);
        positions.push(next);
    }
    let line = PlayedLine {
        moves,
        positions,
        side: position.turn(),
    };
    let mut facts = line.mates(score);
    if !facts.is_empty() {
        return facts;
    }
    let fact = |motif, key: usize, squares: Vec<Square>, end: usize| {
        let man = |square| Some((line.board(key).role_at(square)?, square));
        Fact {
            motif,
            line: moves[..end].to_vec(),
            key,
            targets: squares.into_iter().filter_map(man).collect(),
        }
    };
    // Taking back is no gain.
    let owed = last.map_or(0, gain);
    if let Some((square, end)) = line.hanging(owed).zip(line.paid(1, owed)) {
        facts.push(fact(Motif::HangingPiece, 0, vec![square], end));
    }
    let detectors: [(Motif, Detector); 4] = [
        (Motif::Fork, PlayedLine::fork),
        (Motif::Skewer, PlayedLine::skewer),
        (Motif::DiscoveredAttack, PlayedLine::discovered_attack),
        (Motif::Pin, PlayedLine::pin),
    ];
    for key in KEY_PLIES
        .into_iter()
        .filter(|&key| key < moves.len() && line.is_forcing(key))
    {
        for (motif, detect) in detectors {
            if let Some((squares, done_by)) = detect(&line, key)
                && let Some(end) = line.paid(done_by, 0)
            {
                facts.push(fact(motif, key, squares, end));
            }
        }
    }
    facts.extend(line.paid(1, owed).and_then(|end| match moves[0] {
        first if first.is_capture() && net_gain(position, first) - owed >= MIN_GAIN => {
            Some(fact(Motif::Material, 0, vec![first.to()], end))
        }
        _ => (end <= 3 || line.is_forcing(end - 1)).then(|| fact(Motif::Material, end - 1, Vec::new(), end)),
    }));
    facts
}

impl PlayedLine<'_> {
    fn board(&self, ply: usize) -> &Board {
        self.positions[ply].board()
    }

    fn worth(&self, ply: usize, square: Square) -> i32 {
        self.board(ply).role_at(square).map_or(0, price)
    }

    /// Whether the mover's earlier moves were checks or captures, so that the line was not merely likely.
    fn is_forcing(&self, key: usize) -> bool {
        (0..key)
            .step_by(2)
            .all(|ply| self.moves[ply].is_capture() || self.positions[ply + 1].is_check())
    }

    /// The first length from `from` on at which the mover is well over `owed` up, whatever is taken next.
    fn paid(&self, from: usize, owed: i32) -> Option<usize> {
        (from..=self.moves.len().min(from + PAYS_WITHIN))
            .filter(|end| end % 2 == 1)
            .find(|&end| {
                let signs = [1, -1].into_iter().cycle();
                let won: i32 = self.moves[..end]
                    .iter()
                    .zip(signs)
                    .map(|(&played, sign)| sign * gain(played))
                    .sum();
                let position = &self.positions[end];
                let captures = position
                    .legal_moves()
                    .into_iter()
                    .filter(|&reply| gain(reply) > 0);
                let lost = captures.map(|reply| net_gain(position, reply)).fold(0, i32::max);
                won - lost - owed >= MIN_GAIN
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
            .map(|motif| Fact {
                motif,
                line: self.moves.to_vec(),
                key: 0,
                targets: vec![(Role::King, king)],
            })
            .collect()
    }

    /// With a capture in reply it is one step of a trade, whoever ends up ahead.
    fn hanging(&self, owed: i32) -> Option<Square> {
        let played = *self
            .moves
            .first()
            .filter(|played| played.capture().is_some_and(|role| role != Role::Pawn))?;
        let board = self.board(1);
        let square = played.to();
        let is_undefended = board.attacks_to(square, !self.side, board.occupied()).is_empty();
        let is_answered = self.moves.get(1).is_some_and(|reply| reply.is_capture());
        let is_free = is_undefended && !is_answered && net_gain(&self.positions[0], played) == gain(played);
        (is_free && gain(played) - owed >= MIN_GAIN).then_some(square)
    }

    /// The square that the man on `from` takes on, two plies after `key`.
    fn follow_up(&self, key: usize, from: Square) -> Option<Square> {
        self.moves
            .get(key + 2)
            .filter(|next| next.is_capture() && next.from() == Some(from))
            .map(|next| next.to())
    }

    fn is_defended(&self, ply: usize, square: Square) -> bool {
        self.board(ply)
            .attacks_to(square, !self.side, self.board(ply).occupied())
            .any()
    }

    fn fork(&self, key: usize) -> Found {
        let from = self.moves[key].to();
        let after = key + 1;
        let board = self.board(after);
        let own = self.worth(after, from);
        let taken = self
            .follow_up(key, from)
            .filter(|_| !board.kings().contains(from))?;
        let attackers = board.attacks_to(from, !self.side, board.occupied());
        let is_safe = attackers.is_empty()
            || board.attacks_to(from, self.side, board.occupied()).any()
                && attackers
                    .into_iter()
                    .all(|square| self.worth(after, square) >= own);
        let attacked = board.attacks_from(from) & board.by_color(!self.side) & !board.pawns();
        let is_target = |&square: &Square| {
            self.worth(after, square) > own || !self.is_defended(after, square) && !attackers.contains(square)
        };
        let mut targets: Vec<_> = attacked.into_iter().filter(is_target).collect();
        targets.sort_by_key(|&square| (square != taken, -self.worth(after, square)));
        targets.truncate(2);
        let is_cashed = targets.len() == 2 && targets[0] == taken;
        targets.sort_by_key(|&square| -self.worth(after, square));
        (is_safe && is_cashed).then_some((targets, key + 3))
    }

    fn skewer(&self, key: usize) -> Found {
        let from = self.moves[key].to();
        let after = key + 1;
        let behind = self.follow_up(key, from)?;
        let reply = self.moves[after];
        let front = reply
            .from()
            .filter(|&front| attacks::between(from, behind).contains(front))?;
        let is_won =
            self.worth(after, behind) > self.worth(after, from) || !self.is_defended(key + 3, behind);
        let is_lesser_piece =
            (price(Role::Knight)..self.worth(after, front)).contains(&self.worth(after, behind));
        (reply.to() != behind && is_lesser_piece && is_won).then_some((vec![front, behind], key + 3))
    }

    fn discovered_attack(&self, key: usize) -> Found {
        let played = self.moves[key];
        let after = &self.positions[key + 1];
        let left = played.from().filter(|_| !played.is_castle())?;
        if after.checkers().without(played.to()).any() {
            return Some((vec![after.board().king_of(!self.side)?], key + 1));
        }
        let from = self
            .moves
            .get(key + 2)?
            .from()
            .filter(|&from| from != played.to())?;
        let target = self.follow_up(key, from)?;
        let is_opened = attacks::between(from, target).contains(left)
            && after.board().attacks_from(from).contains(target);
        (is_opened && target != played.to() && self.moves[key + 1].to() != target)
            .then_some((vec![target], key + 3))
    }

    fn pin(&self, key: usize) -> Found {
        let played = self.moves[key];
        let after = key + 1;
        let board = self.board(after);
        let king = board.king_of(!self.side)?;
        let sliders = attacks::rook_attacks(king, Bitboard::EMPTY) & board.rooks_and_queens()
            | attacks::bishop_attacks(king, Bitboard::EMPTY) & (board.bishops() | board.queens());
        (sliders & board.by_color(self.side))
            .into_iter()
            .find_map(|pinner| {
                let blocker = (attacks::between(king, pinner) & board.occupied()).single_square();
                let pinned = blocker.filter(|&square| board.by_color(!self.side).contains(square))?;
                let is_dearer = |than| self.worth(after, than) > self.worth(after, pinned);
                let is_alone =
                    board.attacks_to(played.to(), !self.side, board.occupied()) == Bitboard::from(pinned);
                let is_unguarded = board
                    .attacks_to(played.to(), self.side, board.occupied())
                    .is_empty();
                let cannot_take = is_alone
                    && !attacks::aligned(king, pinner, played.to())
                    && (is_dearer(played.to()) || is_unguarded);
                let takes_pinner = |reply: &Move| reply.from() == Some(pinned) && reply.to() == pinner;
                let takes_pinned = |next: &Move| next.to() == pinned && next.is_capture();
                let is_traded = self.moves.get(after).is_some_and(takes_pinner)
                    || self.moves.get(key + 2).is_some_and(takes_pinned);
                let is_won = is_traded && self.worth(after, pinned) > self.worth(after, pinner);
                (cannot_take || is_won).then(|| (vec![pinned], if cannot_take { after } else { key + 3 }))
            })
    }
}
