//! Runs one game: the clocks, forfeits and adjudication.

use std::collections::HashMap;
use std::time::{Instant, SystemTime};

use chessmarro_chess::game::Game;
use chessmarro_engine::Classic;
use chessmarro_engine::Limits;
use chessmarro_engine::Workload;
use shakmaty::{ByColor, Color, Position};

use super::active_player::{ActivePlayer, Forfeit, GRACE};
use super::entrant::Entrant;
use super::record::{Pairing, Reason, Record};
use super::rules::Rules;
use crate::label::Session;

/// `classic` judges, since a student's network may be sure of anything.
const JUDGE_NODES: u64 = 2_000;
/// A lead of so many centipawns, for so many plies running, wins.
const WINNING_LEAD: i32 = 900;
const WINNING_PLIES: usize = 8;
/// After so many plies with no capture or pawn move, a lead that stayed under this draws.
const DRAWN_PLIES: usize = 30;
const DRAWN_LEAD: i32 = 30;

/// One thread's games, and the outside engines that it keeps running between them.
pub(super) struct Referee<'a> {
    entrants: &'a [Entrant],
    rules: &'a Rules,
    limits: &'a Limits,
    is_among_many: bool,
    sessions: HashMap<usize, Session>,
    judge: Classic,
}

/// White's result, the reason, and more on a forfeit.
type Outcome = (i8, Reason, String);

impl<'a> Referee<'a> {
    pub fn new(entrants: &'a [Entrant], rules: &'a Rules, limits: &'a Limits, is_among_many: bool) -> Self {
        Referee {
            entrants,
            rules,
            limits,
            is_among_many,
            sessions: HashMap::new(),
            judge: Classic::new(Workload::ManyPositions.table_megabytes()),
        }
    }

    /// `None` if the tournament was stopped. `watch` sees the game after each move.
    pub fn play(&mut self, pairing: Pairing, watch: &dyn Fn(&Game)) -> Option<Record> {
        let rules = self.rules;
        let mut game = rules.openings.game(pairing.round / 2, rules.seed);
        let mut kept = std::mem::take(&mut self.sessions);
        let players = pairing.players().map(|player| {
            let identity = [pairing.round, pairing.white, pairing.black, player]
                .map(|number| (number as u64).to_le_bytes());
            let seed = xxhash_rust::xxh3::xxh3_64_with_seed(identity.as_flattened(), rules.seed);
            self.entrants[player].start_game(
                kept.remove(&player),
                seed,
                self.is_among_many,
                self.limits.signals.stop_flag(),
            )
        });
        drop(kept);
        let (result, reason, detail) = match (players.white, players.black) {
            (Err(forfeit), _) => lost_by(Color::White, forfeit, &game),
            (_, Err(forfeit)) => lost_by(Color::Black, forfeit, &game),
            (Ok(white), Ok(black)) => {
                let mut players = ByColor { white, black };
                let outcome = self.play_out(
                    &mut game,
                    &mut players,
                    pairing.players().map(|player| &self.entrants[player]),
                    watch,
                )?;
                for (player, active) in pairing
                    .players()
                    .zip(players)
                    .into_iter()
                    .filter(|_| !outcome.1.is_forfeit())
                {
                    if let ActivePlayer::Outside(session) = active {
                        self.sessions.insert(player, session);
                    }
                }
                outcome
            }
        };
        let date = humantime::format_rfc3339(SystemTime::now()).to_string()[..10].replace('-', ".");
        let record = Record {
            pairing,
            result,
            reason,
            detail,
            date,
            fen: game.unusual_start(),
            moves: game.uci(),
        };
        (!self.limits.signals.is_stopped()).then_some(record)
    }

    fn play_out(
        &mut self,
        game: &mut Game,
        players: &mut ByColor<ActivePlayer>,
        entrants: ByColor<&Entrant>,
        watch: &dyn Fn(&Game),
    ) -> Option<Outcome> {
        let rules = self.rules;
        let mut clocks = rules.clock.map(|control| ByColor::new_with(|_| control.clock()));
        game.players.time_control = clocks.and_then(|clocks| clocks.white.as_time_control());
        let mut leads = Vec::new();
        self.judge.forget();
        while !self.limits.signals.is_stopped() {
            watch(game);
            if let Some(outcome) = self.decide(game, rules, &mut leads) {
                return Some(outcome);
            }
            let mover = game.position().turn();
            game.players.clocks = ByColor::new_with(|side| Some(clocks?.get(side).left.as_secs_f32()));
            let began = Instant::now();
            let mut limits = self.limits.clone();
            limits.nodes = entrants.get(mover).nodes_given(rules.nodes, clocks.is_some());
            let played = players
                .get_mut(mover)
                .play(game, &limits, clocks, rules.patience)
                .and_then(|played| {
                    let Some(clock) = clocks.as_mut().map(|clocks| clocks.get_mut(mover)) else {
                        return Ok(played);
                    };
                    let spent = began.elapsed();
                    let is_in_time = spent <= clock.left + GRACE;
                    clock.left = clock.left.saturating_sub(spent) + clock.increment;
                    is_in_time
                        .then_some(played)
                        .ok_or(Forfeit(Reason::Time, String::new()))
                });
            match played {
                Ok(played) => game.play(played),
                Err(forfeit) => return Some(lost_by(mover, forfeit, game)),
            }
        }
        None
    }

    /// `leads` has White's lead before each earlier ply.
    fn decide(&mut self, game: &Game, rules: &Rules, leads: &mut Vec<i32>) -> Option<Outcome> {
        let by = |result, reason| Some((result, reason, String::new()));
        if let Some((ending, result)) = game.ending().zip(game.result()) {
            return by(result, Reason::Rules(ending));
        }
        if game.moves().len() >= rules.most_plies {
            return by(0, Reason::Length);
        }
        if !rules.adjudicates {
            return None;
        }
        let analysis = self.judge.search(game, &Limits::nodes(JUDGE_NODES));
        let score = analysis.score()?;
        leads.push(score.centipawns() * game.position().turn().fold_wb(1, -1));
        let held = |plies: usize, holds: &dyn Fn(i32) -> bool| {
            leads.iter().rev().take_while(|&&lead| holds(lead)).count() >= plies
        };
        // A mate that is near is played out: those are the moves that a class wants to see.
        let winner = [1, -1]
            .into_iter()
            .find(|&side| held(WINNING_PLIES, &|lead| i32::from(side) * lead >= WINNING_LEAD));
        let is_level = game.position().halfmoves() as usize >= DRAWN_PLIES
            && held(DRAWN_PLIES, &|lead| lead.abs() < DRAWN_LEAD);
        by(
            winner
                .filter(|_| score.mate().is_none())
                .or(is_level.then_some(0))?,
            Reason::Adjudication,
        )
    }
}

/// As over the board, a flag loses nothing to someone who could never mate.
fn lost_by(loser: Color, Forfeit(reason, detail): Forfeit, game: &Game) -> Outcome {
    let is_spared = reason == Reason::Time && game.position().has_insufficient_material(!loser);
    (if is_spared { 0 } else { loser.fold_wb(-1, 1) }, reason, detail)
}
