//! What one game says of one of its players.
//!
//! Every legal move is scored, and the network says how often each rating plays it. That gives what is usually lost
//! in these very positions, so a player is not blamed for having had hard ones.

use std::collections::BTreeMap;

use chessmarro_chess::game::Game;
use chessmarro_chess::pgn::comments::clock_after;
use chessmarro_chess::{FenText, Phase, Sentence, WrittenGame, excerpt};
use chessmarro_engine::coach::Motif;
use chessmarro_engine::review::{Grade, JudgedPosition, Label};
use chessmarro_engine::{Classic, Line, LookingAhead, Score, Signals};
use serde::{Deserialize, Serialize};
use shakmaty::uci::UciMove;
use shakmaty::{Color, Move, Position};
use utoipa::ToSchema;
use xxhash_rust::xxh3::xxh3_128;

use super::rating::{self, ByRating, as_in_policy, policies_by_rating};
use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::exercise::Exercise;
use crate::exercise::move_table::MoveTable;

const NODES: u64 = 25_000;
const TABLE_MEGABYTES: usize = 2;
/// A move that no rating plays this often is not looked at for its motif.
const MIN_SHARE: f32 = 0.003;
/// People lose this share of what the network's policy would: they calculate, and the more so the stronger they are.
/// It is fitted to Lichess games.
const USUAL_SHARE: ByRating = [1.1, 1.06, 0.97, 0.89, 0.76, 0.75];

/// A way to divide a player's moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    Phase,
    /// Only mistakes and blunders have one.
    Motif,
    /// Only the opening's moves have one.
    Opening,
    /// `plenty` is half the starting time or more, and `little` under a fifth.
    TimeLeft,
}

/// A game, and whose moves in it are meant.
#[derive(Clone, Debug)]
pub struct PlayersGame {
    pub written: WrittenGame,
    pub side: Color,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// The player's own.
    pub moves: usize,
    pub(super) log_likelihoods: ByRating,
    pub(super) tallies: BTreeMap<Split, BTreeMap<String, Tally>>,
    pub mistakes: Vec<Mistake>,
    pub exercises: Vec<Exercise>,
}

/// Win probability lost over some moves, and what each rating would have lost in their place.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub moves: usize,
    pub lost: f32,
    pub usual: ByRating,
}

/// A mistake or a blunder. Its moves are in UCI.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Mistake {
    pub fen: String,
    pub played: String,
    /// `None` where it is kept from the student.
    pub better: Option<String>,
    /// What the coach says of it, if anything. It is kept from the student when `better` is.
    #[serde(default)]
    pub reason: Option<Sentence>,
    /// The game that it is from: in a classroom its id, and otherwise its players and date.
    #[serde(default)]
    pub game: String,
    /// In win probability, from 0 to 1.
    pub lost: f32,
    /// What it counts under.
    #[schema(value_type = BTreeMap<String, String>)]
    pub kinds: BTreeMap<Split, String>,
    /// The id of the exercise that was made from it.
    pub exercise: Option<String>,
}

impl Tally {
    pub fn add(&mut self, other: &Tally) {
        self.moves += other.moves;
        self.lost += other.lost;
        rating::add(&mut self.usual, &other.usual);
    }
}

impl PlayersGame {
    /// Each game's two sides, where `is_wanted` takes the player's name.
    pub fn sides_of(
        games: &[WrittenGame],
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (String, Self)> {
        let sides = games.iter().flat_map(|game| Color::ALL.map(|side| (game, side)));
        sides.filter_map(move |(written, side)| {
            let tag = written
                .tag(side.fold_wb("White", "Black"))
                .replace(char::is_control, " ");
            let name = tag.trim();
            let written = (!name.is_empty() && is_wanted(name)).then(|| written.clone())?;
            Some((name.to_owned(), PlayersGame { written, side }))
        })
    }

    /// What its findings depend on: the moves, the clock times and the side. Two games may have the same.
    pub fn key(&self) -> String {
        let game = self.game();
        let clocks: Vec<_> = (0..game.moves().len()).map(|ply| self.clock_after(ply)).collect();
        let control = self.written.tag("TimeControl");
        let text = format!(
            "{:?} {} {clocks:?} {control} {}",
            game.unusual_start(),
            game.uci(),
            self.side
        );
        format!("{:032x}", xxh3_128(text.as_bytes()))
    }

    /// It sorts games by when they were played, and is empty if the game does not say.
    pub fn time_of(written: &WrittenGame) -> String {
        let known = |tag| Some(written.tag(tag)).filter(|date| date.starts_with(char::is_numeric));
        let date = known("UTCDate").or_else(|| known("Date"));
        date.map(|date| format!("{date} {}", written.tag("UTCTime")))
            .unwrap_or_default()
    }

    /// As in `Owl – Fox, 2024.05.01`.
    pub fn title(&self) -> String {
        let names = ["White", "Black"].map(|tag| excerpt(self.written.tag(tag)));
        let title = format!(
            "{}, {}",
            names.join(" – "),
            excerpt(&PlayersGame::time_of(&self.written))
        );
        title.trim_end_matches([',', ' ']).to_owned()
    }

    fn game(&self) -> Game {
        Game::of(self.written.start.clone(), &self.written.moves)
    }

    fn clock_after(&self, ply: usize) -> Option<f32> {
        clock_after(self.written.comments.get(ply)?).ok().flatten()
    }

    /// `network` must be rating-aware. It is never told the players' own ratings. Without `judges`, only the rating
    /// is found, which takes an eighth of the time.
    ///
    /// # Errors
    /// When the network fails, or `signals` are stopped.
    pub fn examine(&self, network: &Evaluator, judges: bool, signals: &Signals) -> Result<Findings> {
        let whole = self.game();
        let family = whole.opening().and_then(|name| name.split(':').next());
        let mut classic = Classic::new(TABLE_MEGABYTES);
        let looking_ahead = LookingAhead(network.clone());
        let mut findings = Findings::default();
        let mut game = whole.until(0);
        game.players.time_control = self.written.tag("TimeControl").parse().ok();
        for (ply, &played) in whole.moves().iter().enumerate() {
            if signals.is_stopped() {
                return Err(Error::Interrupted);
            }
            let turn = game.position().turn();
            if turn == self.side {
                let policies = policies_by_rating(&game, &looking_ahead)?;
                let shares_of = |played| -> ByRating {
                    let share = |policy: &Vec<(UciMove, f32)>| {
                        policy
                            .iter()
                            .find(|(uci, _)| *uci == as_in_policy(played))
                            .map(|&(_, share)| share)
                    };
                    std::array::from_fn(|place| share(&policies[place]).unwrap_or(0.0))
                };
                findings.moves += 1;
                rating::add(
                    &mut findings.log_likelihoods,
                    &shares_of(played).map(|share| share.max(1e-6).ln()),
                );
                if judges {
                    let turn = Turn {
                        table: MoveTable::of(&mut classic, &game, NODES),
                        kinds: kinds_of(&game, family),
                        game: &game,
                    };
                    findings.count_usual(&turn, shares_of);
                    findings.count_played(&turn, played, &mut classic, network)?;
                }
            }
            game.play(played);
            *game.players.clocks.get_mut(turn) = self.clock_after(ply);
        }
        Ok(findings)
    }
}

/// What a move here counts under, whichever move it is.
fn kinds_of(game: &Game, opening: Option<&str>) -> BTreeMap<Split, String> {
    let phase = FenText::of(game.position()).phase();
    let left = game.players.clocks.get(game.position().turn());
    let share_left = left
        .zip(game.players.time_control)
        .map(|(left, control)| left / control.base.get() as f32);
    let time = share_left.map(|share| match share {
        0.5.. => "plenty",
        0.2.. => "some",
        _ => "little",
    });
    let kinds = [
        (
            Split::Phase,
            Some(["opening", "middlegame", "endgame"][phase as usize]),
        ),
        (Split::Opening, opening.filter(|_| phase == Phase::Opening)),
        (Split::TimeLeft, time),
    ];
    kinds
        .into_iter()
        .filter_map(|(split, name)| Some((split, name?.to_owned())))
        .collect()
}

/// One of the player's turns.
struct Turn<'a> {
    game: &'a Game,
    table: MoveTable,
    kinds: BTreeMap<Split, String>,
}

impl Turn<'_> {
    /// For a mistake or a blunder: the tactic that it allows or misses, or else `material` or `other`; and the coach's words.
    fn motif(&self, line: &Line) -> Option<(&'static str, Option<Sentence>)> {
        if Label::of(self.table.loss(line)) < Label::Mistake {
            return None;
        }
        let position = self.game.position();
        let best = self.table.best();
        let before = JudgedPosition::new(
            position.clone(),
            self.game.moves().last().copied(),
            best.score,
            &best.moves,
        );
        let played = line.moves[0];
        let score = match line.score {
            Score::Mate(moves) if moves < 0 => Score::Mate(-moves),
            score => Score::Value(-score.value()),
        };
        let next = position.clone().play(played).expect("a line's moves are legal");
        let after = JudgedPosition::new(next, Some(played), score, &line.moves[1..]);
        let remarks = Grade::of(played, &before, &after).remarks;
        let name = remarks.first().map_or("other", |remark| match remark.motif {
            motif if motif.is_tactic() => motif.name(),
            Motif::Material | Motif::Gain | Motif::Recapture => "material",
            _ => "other",
        });
        Some((name, remarks.into_iter().next().map(|remark| remark.sentence)))
    }
}

impl Findings {
    /// Names the game in each of its mistakes.
    pub fn of_game(mut self, game: &str) -> Self {
        for mistake in &mut self.mistakes {
            game.clone_into(&mut mistake.game);
        }
        self
    }

    fn tally(&mut self, split: Split, name: &str) -> &mut Tally {
        self.tallies
            .entry(split)
            .or_default()
            .entry(name.to_owned())
            .or_default()
    }

    fn count_usual(&mut self, turn: &Turn, shares_of: impl Fn(Move) -> ByRating) {
        let is_in_policy = |line: &&Line| line.uci() == as_in_policy(line.moves[0]);
        for line in turn.table.0.iter().filter(is_in_policy) {
            let shares = shares_of(line.moves[0]);
            let losses =
                std::array::from_fn(|rating| USUAL_SHARE[rating] * shares[rating] * turn.table.loss(line));
            for (&split, name) in &turn.kinds {
                rating::add(&mut self.tally(split, name).usual, &losses);
            }
            if shares.iter().any(|&share| share >= MIN_SHARE)
                && let Some((motif, _)) = turn.motif(line)
            {
                rating::add(&mut self.tally(Split::Motif, motif).usual, &losses);
            }
        }
    }

    fn count_played(
        &mut self,
        turn: &Turn,
        played: Move,
        classic: &mut Classic,
        network: &Evaluator,
    ) -> Result<()> {
        let line = turn.table.line_of(played);
        let lost = turn.table.loss(line);
        let (motif, reason) = turn.motif(line).unzip();
        let mut kinds = turn.kinds.clone();
        kinds.extend(motif.map(|motif| (Split::Motif, motif.to_owned())));
        for (&split, name) in &kinds {
            let tally = self.tally(split, name);
            tally.moves += 1;
            tally.lost += lost;
        }
        if motif.is_some() {
            let exercise = Exercise::of_mistake(turn.game, played, &turn.table, classic, network)?;
            self.mistakes.push(Mistake {
                fen: FenText::of(turn.game.position()).to_string(),
                played: line.uci().to_string(),
                better: Some(turn.table.best().uci().to_string()),
                reason: reason.flatten(),
                game: String::new(),
                lost,
                kinds,
                exercise: exercise.as_ref().map(|exercise| exercise.id.clone()),
            });
            self.exercises.extend(exercise);
        }
        Ok(())
    }
}
