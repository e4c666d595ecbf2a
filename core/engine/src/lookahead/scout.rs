//! Finds the facts about a position's likeliest moves.

use chessmarro_chess::encoding::policy_index;
use chessmarro_chess::{History, Observation};
use chessmarro_network::Evaluation;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position, Role, Square};

use super::facts::{Fact, Facts};
use crate::classic::Classic;
use crate::classic::exchange::net_gain;

/// The candidates are the moves with at least this probability, within these counts.
const MIN_SHARE: f32 = 0.02;
const MIN_CANDIDATES: usize = 3;
const MAX_CANDIDATES: usize = 8;
/// Only the first two, and those with this probability, are searched to the third ply.
const DEEP_SHARE: f32 = 0.06;
/// With these, a position takes a little less time than `starter` does.
const MAX_NODES: u64 = 2_500;

/// One of the likeliest moves.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    /// Its place among the logits.
    pub slot: usize,
    pub log_share: f32,
    pub facts: Facts,
}

/// The memory of one thread's searches. What it finds never depends on what it has seen before.
pub struct Scout(Classic);

impl Default for Scout {
    fn default() -> Self {
        Scout(Classic::new(1))
    }
}

impl Scout {
    /// The likeliest first. There are none where there is no choice.
    pub(super) fn candidates(
        &mut self,
        observation: &Observation,
        assumed_rating: Option<u16>,
        evaluation: &Evaluation,
    ) -> Vec<Candidate> {
        let Some(position) = observation
            .planes
            .decode()
            .ok()
            .filter(|_| evaluation.logits.len() > 1)
        else {
            return Vec::new();
        };
        let likeliest = likeliest(&position, observation, evaluation);
        let context = &observation.context;
        let mut common = Facts::unknown();
        common.set(Fact::Rating, observation.rating.or(assumed_rating).map(i32::from));
        let game_seconds = context
            .time_control
            .map(|control| control.seconds_for_forty_moves());
        common.set(Fact::GameSeconds, game_seconds.map(|seconds| seconds as i32));
        common.set(Fact::ClockSeconds, context.clock.map(|seconds| seconds as i32));
        common.set(Fact::Men, position.board().occupied().count() as i32);
        common.set(Fact::TopShare, (1_000.0 * likeliest[0].share) as i32);

        let before = Before::of(&position);
        let mut candidates = Vec::with_capacity(likeliest.len());
        for (rank, likely) in (0..).zip(&likeliest) {
            let mut facts = common;
            facts.set(Fact::Share, (1_000.0 * likely.share) as i32);
            facts.set(Fact::Rank, rank);
            before.describe(likely.played, &context.history, &mut facts);
            candidates.push(Candidate {
                slot: likely.slot,
                log_share: likely.share.max(f32::MIN_POSITIVE).ln(),
                facts,
            });
        }
        self.search(&position, &likeliest, &mut candidates);
        candidates
    }

    fn search(&mut self, position: &Chess, likeliest: &[Likely], candidates: &mut [Candidate]) {
        let moves: Vec<_> = likeliest.iter().map(|likely| likely.played).collect();
        let deep = likeliest
            .partition_point(|likely| likely.share >= DEEP_SHARE)
            .max(2);
        let by_depth = self
            .0
            .score_moves(position, &[&moves, &moves, &moves[..deep]], MAX_NODES);
        let kinds = [
            (Fact::Loss1, Fact::Gain1),
            (Fact::Loss2, Fact::Gain2),
            (Fact::Loss3, Fact::Gain3),
        ];
        for (scored, (loss, gain)) in by_depth.iter().zip(kinds) {
            let best = scored.iter().fold(i32::MIN, |best, &(score, _)| best.max(score));
            for ((&(score, reply), &played), candidate) in scored.iter().zip(&moves).zip(&mut *candidates) {
                let facts = &mut candidate.facts;
                facts.set(loss, best - score);
                facts.set(gain, score - scored[0].0);
                facts.set(Fact::Lead, best);
                facts.set(
                    Fact::SearchRank,
                    scored.iter().filter(|other| other.0 > score).count() as i32,
                );
                facts.set(
                    Fact::Reply,
                    reply.map(|reply| kind_of_reply(position, played, reply)),
                );
            }
        }
    }
}

struct Likely {
    played: Move,
    slot: usize,
    share: f32,
}

fn likeliest(position: &Chess, observation: &Observation, evaluation: &Evaluation) -> Vec<Likely> {
    let shares = evaluation.probabilities();
    let in_policy = |played: &Move| played.promotion().is_none_or(|role| role == Role::Queen);
    let with_share = |played| {
        let slot = observation
            .planes
            .legal_moves_before(policy_index(UciMove::from_standard(played))?);
        Some(Likely {
            played,
            slot,
            share: shares[slot],
        })
    };
    let mut moves: Vec<_> = position
        .legal_moves()
        .into_iter()
        .filter(in_policy)
        .filter_map(with_share)
        .collect();
    moves.sort_by(|a, b| b.share.total_cmp(&a.share));
    let likely = moves.partition_point(|likely| likely.share >= MIN_SHARE);
    moves.truncate(likely.clamp(MIN_CANDIDATES, MAX_CANDIDATES));
    moves
}

/// What is at stake in the position before any move.
struct Before<'a> {
    position: &'a Chess,
    our_capture: i32,
    /// If we passed: where each of their captures would be, and what it would win.
    threats: Option<Vec<(Square, i32)>>,
}

fn captures(position: &Chess) -> impl Iterator<Item = (Square, i32)> {
    let moves = position.capture_moves().into_iter();
    moves.map(|capture| (capture.to(), net_gain(position, capture)))
}

fn best_of(captures: impl Iterator<Item = (Square, i32)>) -> i32 {
    captures.fold(0, |best, (_, gain)| best.max(gain))
}

fn after(position: &Chess, played: Move) -> Chess {
    let mut after = position.clone();
    after.play_unchecked(played);
    after
}

fn piece_number(role: Role) -> i32 {
    role as i32 - 1
}

impl<'a> Before<'a> {
    fn of(position: &'a Chess) -> Self {
        let passed = position.clone().swap_turn().ok();
        Before {
            position,
            our_capture: best_of(captures(position)),
            threats: passed.map(|passed| captures(&passed).collect()),
        }
    }

    fn describe(&self, played: Move, history: &History, facts: &mut Facts) {
        let position = self.position;
        let from = played.from().expect("there are no drops");
        let to = played.to();
        let piece = piece_number(played.role());
        let advance = position.turn().fold_wb(1, -1) * (to.rank() - from.rank());
        facts.set(
            Fact::PieceAndVictim,
            6 * piece + played.capture().map_or(0, |role| role as i32),
        );
        facts.set(Fact::PieceAndAdvance, 5 * piece + advance.clamp(-2, 2) + 2);
        facts.set(Fact::Exchange, net_gain(position, played));

        let after = after(position, played);
        let check = match (after.is_check(), after.legal_moves().is_empty()) {
            (is_check, false) => i32::from(is_check),
            (true, true) => 2,
            (false, true) => 3,
        };
        facts.set(Fact::Check, check);
        let their_capture = best_of(captures(&after));
        facts.set(Fact::TheirCapture, their_capture);
        if let Some(threats) = &self.threats {
            let threats = threats.iter().copied();
            facts.set(
                Fact::Danger,
                best_of(threats.clone().filter(|&(square, _)| square == from)),
            );
            facts.set(Fact::TheirCaptureChange, their_capture - best_of(threats));
        }
        if let Ok(again) = after.clone().swap_turn() {
            let our_capture = best_of(captures(&again));
            facts.set(Fact::OurCapture, our_capture);
            facts.set(Fact::OurCaptureChange, our_capture - self.our_capture);
            let mates = |&next: &Move| {
                let next = self::after(&again, next);
                next.is_check() && next.is_checkmate()
            };
            facts.set(
                Fact::ThreatensMate,
                i32::from(again.legal_moves().iter().any(mates)),
            );
        }

        let mut earlier = history.moves();
        let to_last_move = earlier.next().map(|last| match () {
            () if last.to == to => i32::from(last.capture.is_some()),
            () if position.board().attacks_from(last.to).contains(from) => 2,
            () if after.board().attacks_from(to).contains(last.to) => 3,
            () => 3 + last.to.distance(to).min(4) as i32,
        });
        facts.set(Fact::ToLastMove, to_last_move);
        let to_own_move = earlier
            .next()
            .map(|own| 2 * i32::from(own.to == from) + i32::from(own.from == to));
        facts.set(Fact::ToOwnMove, to_own_move);
    }
}

/// People see a reply that takes the piece which moved more easily than any other.
fn kind_of_reply(position: &Chess, played: Move, reply: Move) -> i32 {
    let kind = match () {
        () if reply.to() == played.to() => 0,
        () if reply.is_capture() => 1,
        () if after(&after(position, played), reply).is_check() => 2,
        () => 3,
    };
    4 * piece_number(reply.role()) + kind
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lookahead::Reranker;
    use crate::test_games::{game, random_games};

    fn facts_of(scout: &mut Scout, observation: &Observation, favourite: usize) -> Vec<Facts> {
        let logits =
            (0..observation.planes.legal_move_count()).map(|slot| 3.0 * f32::from(slot == favourite));
        let candidates = scout.candidates(observation, None, &Evaluation::new(logits.collect(), 0.0));
        candidates.iter().map(|candidate| candidate.facts).collect()
    }

    #[test]
    fn it_sees_a_queen_thrown_away() {
        let observation = game("", "e2e4 e7e5 d1h5 b8c6").observation();
        let slot = observation
            .planes
            .legal_moves_before(policy_index("h5f7".parse().unwrap()).unwrap());
        let found = facts_of(&mut Scout::default(), &observation, slot)[0];
        for (fact, value) in [
            (Fact::PieceAndVictim, 25),
            (Fact::Check, 1),
            (Fact::Exchange, -850),
            (Fact::TheirCapture, 950),
            (Fact::Loss3, 800),
            (Fact::Reply, 20),
        ] {
            let mut expected = found;
            expected.set(fact, value);
            assert_eq!(found, expected, "{fact:?}");
        }
    }

    #[test]
    fn it_remembers_nothing_of_earlier_positions() {
        let mut used = Scout::default();
        for observation in random_games(40).map(|game| game.observation()) {
            assert_eq!(
                facts_of(&mut used, &observation, 0),
                facts_of(&mut Scout::default(), &observation, 0)
            );
        }
    }

    /// Stored models have this shape.
    #[test]
    fn the_facts_have_not_changed() {
        assert_eq!(Reranker::SHAPE, [365, 48]);
    }
}
