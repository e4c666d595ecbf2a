//! A review's findings, by game and by player.

use std::collections::BTreeMap;

use chessmarro_data::{FenText, WrittenGame};
use serde::Serialize;
use shakmaty::{Color, Position};

use super::Options;
use super::decision::{Decision, Label, Standing};
use super::judge::Assessment;
use super::outlook::{Impact, Outlook, Tally};
use crate::game::Game;
use crate::pgn::result_text;

/// How many of a game's decisions are listed as its most decisive.
const DECISIVE: usize = 5;

/// All that a review found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Who judged, and how hard.
    pub judge: String,
    /// In the order given.
    pub games: Vec<Reviewed>,
    /// Those with the most games first.
    pub players: Vec<Marks>,
    /// If there were any.
    pub rollouts: Option<PlayedOut>,
}

/// How a review's rollouts went.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlayedOut {
    /// For each position.
    pub each: u32,
    /// In all.
    pub played: u64,
    /// Those of them that were left out.
    pub unfinished: u64,
    /// The positions that went through a network.
    pub positions_per_second: Option<f64>,
}

/// One game.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reviewed {
    /// How White played.
    pub white: Marks,
    /// How Black played.
    pub black: Marks,
    /// As PGN writes it.
    pub result: &'static str,
    /// Its name, if it has one.
    pub opening: Option<&'static str>,
    /// The first position.
    pub fen: String,
    /// Its worth.
    pub start: Standing,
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
pub struct Marks {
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

impl Marks {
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
        Marks {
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

    fn together(all: &[&Marks]) -> Self {
        let sum = |count: fn(&Marks) -> usize| all.iter().copied().map(count).sum();
        let accuracies: Vec<_> = all.iter().filter_map(|marks| marks.accuracy).collect();
        Marks {
            name: all[0].name.clone(),
            games: all.len(),
            points: all.iter().map(|marks| marks.points).sum(),
            moves: sum(|marks| marks.moves),
            accuracy: (!accuracies.is_empty())
                .then(|| accuracies.iter().sum::<f32>() / accuracies.len() as f32),
            best: sum(|marks| marks.best),
            inaccuracies: sum(|marks| marks.inaccuracies),
            mistakes: sum(|marks| marks.mistakes),
            blunders: sum(|marks| marks.blunders),
        }
    }
}

impl Reviewed {
    /// There is an assessment for each position, and a tally for each or for none.
    pub(super) fn of(
        written: WrittenGame,
        game: Game,
        assessments: &[Assessment],
        tallies: &[Tally],
    ) -> Self {
        let outlook = |ply: usize| tallies.get(ply).copied().map(Outlook::from);
        let decide = |ply: usize| {
            let mut decision = Decision::of(&game.until(ply), &assessments[ply - 1], &assessments[ply])?;
            decision.after.rollouts = outlook(ply);
            decision.impact = outlook(ply - 1)
                .zip(outlook(ply))
                .and_then(|(before, after)| Impact::between(before, after, decision.side));
            Some(decision)
        };
        let moves: Vec<_> = (1..assessments.len()).filter_map(decide).collect();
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
        Reviewed {
            white: Marks::of(&written, Color::White, result, &moves),
            black: Marks::of(&written, Color::Black, result, &moves),
            result: result_text(result),
            opening: game.opening(),
            fen: FenText::of(game.start()).to_string(),
            start: Standing {
                rollouts: outlook(0),
                ..Standing::of(&assessments[0], game.start().turn())
            },
            decisive: impacts.into_iter().take(DECISIVE).map(|(_, ply)| ply).collect(),
            moves,
            stopped,
            written,
            game,
        }
    }

    /// Of the first position, and then of the one after each move.
    pub fn standings(&self) -> impl Iterator<Item = &Standing> {
        [&self.start]
            .into_iter()
            .chain(self.moves.iter().map(|decision| &decision.after))
    }

    /// How many of its rollouts were played, and how many of those did not finish.
    pub fn rollouts(&self) -> (u64, u64) {
        let tallies = self
            .standings()
            .filter_map(|standing| standing.rollouts)
            .map(|outlook| outlook.tally);
        tallies.fold((0, 0), |(all, open), tally| {
            (all + tally.finished() + tally.unfinished, open + tally.unfinished)
        })
    }
}

impl Report {
    pub(super) fn of(options: &Options, games: Vec<Reviewed>, positions_per_second: Option<f64>) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for marks in games.iter().flat_map(|game| [&game.white, &game.black]) {
            by_name.entry(marks.name.to_lowercase()).or_default().push(marks);
        }
        let mut players: Vec<_> = by_name.values().map(|own| Marks::together(own)).collect();
        players.sort_by_key(|player| std::cmp::Reverse(player.games));
        let rollouts = options.rollouts.as_ref().map(|rollouts| PlayedOut {
            each: rollouts.count,
            played: games.iter().map(|game| game.rollouts().0).sum(),
            unfinished: games.iter().map(|game| game.rollouts().1).sum(),
            positions_per_second,
        });
        Report {
            judge: options.judge.describe(),
            games,
            players,
            rollouts,
        }
    }
}
