//! A review's findings, by game and by player.

use std::collections::BTreeMap;

use chessmarro_chess::FenText;
use chessmarro_chess::WrittenGame;
use chessmarro_chess::pgn_writer::result_text;
use chessmarro_engine::review::Label;
use serde::Serialize;
use shakmaty::{Color, Position};

use super::assessment::Assessment;
use super::decision::{Decision, PositionScore};
use super::options::ReviewOptions;
use super::rollout_score::{Impact, RolloutCounts, RolloutScore};
use crate::game::Game;

/// How many of a game's decisions are listed as its most decisive.
const DECISIVE: usize = 5;

/// All that a review found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReviewReport {
    /// Who judged, and how hard.
    pub judge: String,
    /// In the order given.
    pub games: Vec<ReviewedGame>,
    /// Those with the most games first.
    pub players: Vec<PlayerSummary>,
    /// If there were any.
    pub rollouts: Option<RolloutSummary>,
}

/// How a review's rollouts went.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RolloutSummary {
    /// For each position.
    pub each: u32,
    /// In all.
    pub played: u64,
    /// Those of them that were left out.
    pub unfinished: u64,
    /// The positions that went through a network.
    pub positions_per_second: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReviewedGame {
    pub white: PlayerSummary,
    pub black: PlayerSummary,
    /// As PGN writes it.
    pub result: &'static str,
    /// Its name, if it has one.
    pub opening: Option<&'static str>,
    /// The first position.
    pub fen: String,
    /// Its worth.
    pub start: PositionScore,
    /// Every move that could be played.
    pub moves: Vec<Decision>,
    /// The plies with the largest impact in rollouts, the largest first.
    pub decisive: Vec<usize>,
    /// Why the review ends before the game's text does.
    pub stopped: Option<Stop>,
    #[serde(skip)]
    pub(super) written: WrittenGame,
    #[serde(skip)]
    pub(super) game: Game,
    /// `result` as a number: 1, 0 or −1.
    #[serde(skip)]
    pub(super) white_result: Option<i8>,
}

/// Where a game could not be played on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stop {
    /// The move that was not made, from 1.
    pub ply: usize,
    /// Which that is, and what is wrong with it.
    pub text: String,
}

/// How someone played, in one game or in several.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlayerSummary {
    pub name: String,
    pub games: usize,
    pub points: f32,
    pub moves: usize,
    /// From 0 to 100: halfway between the moves' mean and their harmonic mean, so that one bad move shows.
    /// Of several games, the mean of theirs.
    pub accuracy: Option<f32>,
    pub best: usize,
    pub inaccuracies: usize,
    pub mistakes: usize,
    pub blunders: usize,
}

impl PlayerSummary {
    fn of(written: &WrittenGame, side: Color, result: Option<i8>, decisions: &[Decision]) -> Self {
        let own: Vec<_> = decisions
            .iter()
            .filter(|decision| decision.side == side)
            .collect();
        let name = side.fold_wb("White", "Black");
        let moves = own.len() as f32;
        let count = |label| own.iter().filter(|decision| decision.label == label).count();
        let mean = own.iter().map(|decision| decision.accuracy).sum::<f32>() / moves;
        let harmonic = moves
            / own
                .iter()
                .map(|decision| decision.accuracy.max(1.0).recip())
                .sum::<f32>();
        let named = written.tag(name).replace(char::is_control, " ").trim().to_owned();
        PlayerSummary {
            name: if named.is_empty() { name.to_owned() } else { named },
            games: 1,
            points: result.map_or(0.0, |result| f32::from(1 + side.fold_wb(result, -result)) / 2.0),
            moves: own.len(),
            accuracy: (!own.is_empty()).then(|| f32::midpoint(mean, harmonic).min(100.0)),
            best: count(Label::Best),
            inaccuracies: count(Label::Inaccuracy),
            mistakes: count(Label::Mistake),
            blunders: count(Label::Blunder),
        }
    }

    fn together(all: &[&PlayerSummary]) -> Self {
        let sum = |count: fn(&PlayerSummary) -> usize| all.iter().copied().map(count).sum();
        let accuracies: Vec<_> = all.iter().filter_map(|player| player.accuracy).collect();
        PlayerSummary {
            name: all[0].name.clone(),
            games: all.len(),
            points: all.iter().map(|player| player.points).sum(),
            moves: sum(|player| player.moves),
            accuracy: (!accuracies.is_empty())
                .then(|| accuracies.iter().sum::<f32>() / accuracies.len() as f32),
            best: sum(|player| player.best),
            inaccuracies: sum(|player| player.inaccuracies),
            mistakes: sum(|player| player.mistakes),
            blunders: sum(|player| player.blunders),
        }
    }
}

impl ReviewedGame {
    /// There is an assessment for each position, and a tally for each or for none.
    pub(super) fn of(
        written: WrittenGame,
        game: Game,
        assessments: &[Assessment],
        tallies: &[RolloutCounts],
    ) -> Self {
        let rollouts_at = |ply: usize| tallies.get(ply).copied().map(RolloutScore::from);
        let mut moves = Vec::new();
        let mut so_far = game.until(0);
        let mut before = assessments[0].at(&so_far);
        for (&played, ply) in game.moves().iter().zip(1usize..) {
            so_far.play(played);
            let after = assessments[ply].at(&so_far);
            let mut decision = Decision::between(ply, played, &before, &after);
            decision.after.rollouts = rollouts_at(ply);
            decision.impact = rollouts_at(ply - 1)
                .zip(rollouts_at(ply))
                .and_then(|(before, after)| Impact::between(before, after, decision.side));
            moves.push(decision);
            before = after;
        }
        let mut impacts: Vec<_> = moves
            .iter()
            .filter_map(|own| Some((own.impact?.change.abs(), own.ply)))
            .collect();
        impacts.retain(|&(size, _)| size > 0.0);
        impacts.sort_by(|first, second| second.0.total_cmp(&first.0));
        let end = game.position();
        let stopped = written.fault.as_ref().map(|fault| Stop {
            ply: moves.len() + 1,
            text: format!(
                "The review stops at {}'s move {} ({fault}).",
                end.turn().fold_wb("White", "Black"),
                end.fullmoves()
            ),
        });
        let result = game.result().filter(|&result| result != 0).or(written.result());
        ReviewedGame {
            white: PlayerSummary::of(&written, Color::White, result, &moves),
            black: PlayerSummary::of(&written, Color::Black, result, &moves),
            result: result_text(result),
            opening: game.opening(),
            fen: FenText::of(game.start()).to_string(),
            start: PositionScore {
                rollouts: rollouts_at(0),
                ..PositionScore::of(assessments[0].score, game.start().turn())
            },
            decisive: impacts.into_iter().take(DECISIVE).map(|(_, ply)| ply).collect(),
            moves,
            stopped,
            written,
            game,
            white_result: result,
        }
    }

    /// Of the first position, and then of the one after each move.
    pub fn standings(&self) -> impl Iterator<Item = &PositionScore> {
        [&self.start]
            .into_iter()
            .chain(self.moves.iter().map(|decision| &decision.after))
    }

    /// How many of its rollouts were played, and how many of those did not finish.
    pub fn rollouts(&self) -> (u64, u64) {
        let tallies = self
            .standings()
            .filter_map(|standing| standing.rollouts)
            .map(|score| score.tally);
        tallies.fold((0, 0), |(all, open), tally| {
            (all + tally.finished() + tally.unfinished, open + tally.unfinished)
        })
    }
}

impl ReviewReport {
    pub(super) fn of(
        options: &ReviewOptions,
        games: Vec<ReviewedGame>,
        positions_per_second: Option<f64>,
    ) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for player in games.iter().flat_map(|game| [&game.white, &game.black]) {
            by_name
                .entry(player.name.to_lowercase())
                .or_default()
                .push(player);
        }
        let mut players: Vec<_> = by_name.values().map(|own| PlayerSummary::together(own)).collect();
        players.sort_by_key(|player| std::cmp::Reverse(player.games));
        let rollouts = options.rollouts.as_ref().map(|rollouts| RolloutSummary {
            each: rollouts.count,
            played: games.iter().map(|game| game.rollouts().0).sum(),
            unfinished: games.iter().map(|game| game.rollouts().1).sum(),
            positions_per_second,
        });
        ReviewReport {
            judge: options.judge.describe(),
            games,
            players,
            rollouts,
        }
    }
}
