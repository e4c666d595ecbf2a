//! A game with a grade for each of its moves.

use chessmarro_chess::game::Game;
use chessmarro_chess::pgn_writer::result_text;
use chessmarro_chess::{FenText, WrittenGame};
use serde::Serialize;
use shakmaty::{Color, Position};

use super::assessment::Assessment;
use super::decision::{Decision, PositionScore};
use super::player_summary::PlayerSummary;
use super::rollout_score::{Impact, RolloutCounts, RolloutScore};

/// How many of a game's decisions are listed as its most decisive.
const DECISIVE: usize = 5;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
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
    /// The plies with the largest impact in rollouts, the largest first. None is within the noise.
    pub decisive: Vec<usize>,
    /// Why the review ends before the game's text does.
    pub stopped: Option<Stop>,
    #[serde(skip)]
    pub written: WrittenGame,
    #[serde(skip)]
    pub game: Game,
    /// `result` as a number: 1, 0 or −1.
    #[serde(skip)]
    pub white_result: Option<i8>,
}

/// Where a game could not be played on.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Stop {
    /// The move that was not made, from 1.
    pub ply: usize,
    /// Which that is, and what is wrong with it.
    pub text: String,
}

impl ReviewedGame {
    /// Whether a draw that its last position allows was taken. Nobody has to claim a repetition or fifty moves.
    pub fn is_draw_claimed(written: &WrittenGame) -> bool {
        written.result() == Some(0) || written.after(usize::MAX).is_insufficient_material()
    }

    /// There is an assessment for each position, and a tally for each or for none.
    pub fn of(written: WrittenGame, assessments: &[Assessment], tallies: &[RolloutCounts]) -> Self {
        let game = Game::of(written.start.clone(), &written.moves);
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
            .filter(|decision| decision.impact.is_some_and(|impact| !impact.within_noise))
            .filter_map(|decision| Some((decision.impact?.change.abs(), decision.ply)))
            .collect();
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
