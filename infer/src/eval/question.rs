//! A row made ready to score: which moves are right, and which groups it counts in.

use std::num::NonZeroU16;

use chessmarro_chess::encoding::policy_index;
use chessmarro_chess::{FenText, Observation, Phase, parse_fen};
use chessmarro_data::Row;
use chessmarro_data::prepare::PlayerNames;
use chessmarro_engine::mate::{self, Mate};
use serde::Serialize;
use shakmaty::uci::UciMove;
use shakmaty::{ByColor, Chess, Position, Role};

use crate::error::{Error, Result};

/// Longer mates are one group.
const LONG_MATE: u16 = 6;

/// A way to divide a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    Suite,
    MateDistance,
    Phase,
    Rating,
    Theme,
    Player,
}

impl Split {
    pub(super) fn title(self) -> &'static str {
        ["suite", "mate distance", "phase", "rating", "theme", "player"][self as usize]
    }
}

/// One group of a split. They sort in the order that they are shown in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Suite(usize),
    MateIn(u16),
    /// A game went on to mate, but the loser could have held out longer than the solver looks.
    Unforced,
    Mated,
    Phase(usize),
    /// The lowest and the highest.
    Rating([u16; 2]),
    Theme(String),
    Player(String),
}

impl Key {
    pub fn describe(&self, suites: &[String]) -> (Split, String) {
        match self {
            &Key::Suite(part) => (Split::Suite, suites[part].clone()),
            Key::MateIn(LONG_MATE) => (Split::MateDistance, format!("mate in {LONG_MATE} or more")),
            Key::MateIn(moves) => (Split::MateDistance, format!("mate in {moves}")),
            Key::Unforced => (Split::MateDistance, "no mate proved".to_owned()),
            Key::Mated => (Split::MateDistance, "being mated".to_owned()),
            &Key::Phase(phase) => (
                Split::Phase,
                ["opening", "middlegame", "endgame"][phase].to_owned(),
            ),
            Key::Rating([lowest, highest]) => (Split::Rating, format!("{lowest}-{highest}")),
            Key::Theme(theme) => (Split::Theme, theme.clone()),
            Key::Player(name) => (Split::Player, name.clone()),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub players: &'a PlayerNames,
    pub groups_by_player: bool,
    pub is_pre_mate: bool,
    /// Whether each row's answers are known to be all the keys of its fastest mate.
    pub is_solved: bool,
    pub mate_depth: u8,
    pub rating_band: NonZeroU16,
    pub part: usize,
}

/// Some moves, and where a network's policy has them.
#[derive(Clone, Debug, Default)]
pub(super) struct Moves {
    pub named: Vec<UciMove>,
    pub slots: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Question {
    pub fen: FenText,
    pub position: Chess,
    pub observation: Observation,
    pub ply: u32,
    pub right: Moves,
    /// Whether `right` is only what someone played or proposed, which may be a blunder.
    pub is_only_played: bool,
    /// What log-loss is taken against.
    pub shares: Vec<(usize, f32)>,
    pub value: Option<f32>,
    /// The game or puzzle, within its part of the suite.
    pub game: Option<(usize, i64)>,
    pub game_name: Option<String>,
    pub puzzle: Option<Puzzle>,
    /// It is said to be a mate, of more moves than the solver was allowed, and has no answer.
    pub is_too_deep: bool,
    pub groups: Vec<Key>,
}

#[derive(Clone, Debug)]
pub(super) struct Puzzle {
    pub rating: Option<u16>,
    /// The moves that keep to its line.
    pub line: Moves,
}

/// Whether a puzzle, a test suite or an engine vouches for the row's move.
fn is_judged(row: &Row) -> bool {
    let details = row.details();
    let has_answers =
        !details.best.is_empty() || !details.avoid.is_empty() || !details.move_values.is_empty();
    has_answers || row.is_of_puzzle() || row.context.is_best_play
}

impl Question {
    /// `None` for a row with nothing to score.
    pub fn of(row: &Row, rules: Rules) -> Result<Option<Self>> {
        let avoid = &row.details().avoid;
        if !row.is_labelled() && avoid.is_empty() {
            return Ok(None);
        }
        let edited = || Error::EditedRow(row.fen.to_string());
        let position = parse_fen(row.fen.as_str()).map_err(|_| edited())?;
        let observation = row.question(&position);
        let planes = &observation.planes;
        let is_game = row.game.is_some() && !row.is_of_puzzle();
        let slot = |uci| {
            let index = policy_index(uci).filter(|&index| planes.is_legal(index));
            index
                .map(|index| planes.legal_moves_before(index))
                .ok_or_else(edited)
        };
        let mate = proved_mate(row, &position, rules, is_game);
        // The policy's promotion is to a queen. Only guessing a game's move asks for no more than its index.
        let is_in_policy = |uci: &&UciMove| {
            is_game && mate.is_none() || uci.promotion().is_none_or(|role| role == Role::Queen)
        };
        let moves = |named: Vec<UciMove>| {
            let slots = named
                .iter()
                .filter(is_in_policy)
                .map(|&uci| slot(uci))
                .collect::<Result<Vec<_>>>()?;
            Ok::<_, Error>(Moves {
                slots: without_repeats(slots),
                named,
            })
        };

        let mut right = row.right_moves().to_vec();
        match &mate {
            // A player may have passed over the fastest mate.
            Some(mate) if is_game => right.clone_from(&mate.keys),
            Some(mate) => right = without_repeats([right, mate.keys.clone()].concat()),
            None if right.is_empty() && !avoid.is_empty() => {
                right.extend(position.legal_moves().into_iter().map(UciMove::from_standard));
                right.retain(|uci| !avoid.contains(uci));
            }
            None => {}
        }
        let shares: Vec<_> = if right == row.right_moves() {
            row.policy_target().collect()
        } else {
            right
                .iter()
                .map(|&uci| (uci, (right.len() as f32).recip()))
                .collect()
        };
        let line = row
            .is_of_puzzle()
            .then(|| moves(row.right_moves().to_vec()))
            .transpose()?;
        Ok(Some(Question {
            fen: row.fen,
            ply: row.fen.ply(),
            is_only_played: mate.is_none() && !is_judged(row),
            shares: shares
                .into_iter()
                .map(|(uci, share)| Ok((slot(uci)?, share)))
                .collect::<Result<_>>()?,
            is_too_deep: right.is_empty()
                && stated_mate(row).is_some_and(|moves| moves > rules.mate_depth.into()),
            right: moves(right)?,
            value: row.value,
            game: row.game.map(|game| (rules.part, game)),
            game_name: game_name(row, rules),
            puzzle: line.map(|line| Puzzle {
                rating: row.rating,
                line,
            }),
            groups: groups(row, mate.as_ref(), rules, is_game),
            position,
            observation,
        }))
    }
}

/// As in `Tal – Larsen, 1965, move 16`.
fn game_name(row: &Row, rules: Rules) -> Option<String> {
    let ByColor { white, black } = rules.players.get(&row.game?)?;
    let year = row
        .date
        .map(|date| format!(", {}", date / 10_000))
        .unwrap_or_default();
    Some(format!("{white} – {black}{year}, move {}", row.fen.ply() / 2 + 1))
}

fn without_repeats<T: PartialEq>(items: Vec<T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

/// The moves in which the data says that the mover mates.
fn stated_mate(row: &Row) -> Option<u16> {
    row.plies_to_mate
        .filter(|plies| plies % 2 == 1)
        .map(|plies| plies.div_ceil(2))
}

/// Whole games are scored on the move played, as training scores them. Elsewhere the solver looks
/// wherever the data, or its answer, points to a mate.
fn proved_mate(row: &Row, position: &Chess, rules: Rules, is_game: bool) -> Option<Mate> {
    let depth = rules.mate_depth;
    let is_likely = match stated_mate(row) {
        _ if is_game => rules.is_pre_mate,
        Some(moves) if moves > depth.into() => false,
        Some(moves) if rules.is_solved => {
            return Some(Mate {
                moves: moves as u8,
                keys: row.right_moves().to_vec(),
            });
        }
        Some(_) => true,
        None => row
            .right_moves()
            .iter()
            .any(|&answer| mate::is_forced_by(position, answer, depth)),
    };
    is_likely.then(|| mate::fastest(position, depth)).flatten()
}

fn groups(row: &Row, mate: Option<&Mate>, rules: Rules, is_game: bool) -> Vec<Key> {
    let distance = match mate {
        Some(mate) => Some(Key::MateIn(mate.moves.into())),
        None if is_game && !is_judged(row) => rules.is_pre_mate.then_some(Key::Unforced),
        None => stated_mate(row)
            .map(|moves| Key::MateIn(moves.min(LONG_MATE)))
            .or(row.plies_to_mate.map(|_| Key::Mated)),
    };
    let phase = match row.fen.phase() {
        Phase::Opening => 0,
        Phase::Middlegame => 1,
        Phase::Endgame => 2,
    };
    let themes = row
        .details()
        .themes
        .iter()
        .flat_map(|themes| themes.split_whitespace());
    let themes = without_repeats(
        themes
            .map(|theme| Key::Theme(theme.to_owned()))
            .take(32)
            .collect(),
    );
    let band = rules.rating_band;
    let lowest = row.rating.map(|rating| rating - rating % band);
    let rating = lowest.map(|lowest| Key::Rating([lowest, lowest.saturating_add(band.get() - 1)]));
    let of_game = row.game.and_then(|game| rules.players.get(&game));
    let mover = of_game
        .map(|names| names.get(row.fen.turn()))
        .or(row.details().author.as_ref());
    let player = mover.filter(|_| rules.groups_by_player).cloned().map(Key::Player);
    [Key::Suite(rules.part), Key::Phase(phase)]
        .into_iter()
        .chain(distance)
        .chain(rating)
        .chain(themes)
        .chain(player)
        .collect()
}
