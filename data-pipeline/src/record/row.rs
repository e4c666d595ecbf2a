//! One row of a dataset.

use chessmarro_chess::game::Game;
use chessmarro_chess::value::Eval;
use chessmarro_chess::{Context, FenText, Observation};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Color, Move, Position};
use xxhash_rust::xxh3::xxh3_64;

use super::speed::Speed;
use super::teaching::Teaching;

/// Rows fall into this many folds. Training holds out the lowest.
pub const FOLDS: u8 = 50;

/// The fold of whatever these bytes identify: a game's moves, or a position.
pub(crate) fn fold_of(identity: &[u8]) -> u8 {
    (xxh3_64(identity) % u64::from(FOLDS)) as u8
}

/// What makes two games the same whatever file they came in, and so puts them in the same fold.
pub(crate) fn game_identity(start: &Chess, moves: &[Option<Move>]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(2 * moves.len());
    if *start != Chess::new() {
        bytes.extend_from_slice(FenText::of(start).position_key().as_bytes());
    }
    bytes.extend(
        moves
            .iter()
            .flatten()
            .flat_map(|played| [played.from().map_or(0, u8::from), u8::from(played.to())]),
    );
    bytes
}

/// A position and what is known of it. Everything is from the side to move.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub fen: FenText,
    /// The move to learn.
    pub played: Option<UciMove>,
    /// In −1…1: an engine's evaluation, or else the game's result.
    pub value: Option<f32>,
    /// The same for every row of a game; see [`FOLDS`].
    pub fold: u8,
    /// The game or puzzle that the row belongs to.
    pub game: Option<i64>,
    /// 1, 0 or −1 for a game won, drawn or lost.
    pub result: Option<i8>,
    /// The player's rating, or a puzzle's.
    pub rating: Option<u16>,
    /// Plies until mate is on the board: odd for the winner, and 1 if this move mates.
    pub plies_to_mate: Option<u16>,
    /// What else is known of the game at this point.
    pub context: Context,
    /// The day of the game, as YYYYMMDD.
    pub date: Option<u32>,
    /// The game's class, where it does not follow from the context's time control.
    pub speed: Option<Speed>,
    details: Option<Box<Details>>,
}

/// The columns that rows of plain games leave empty, boxed to keep those rows small.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    /// How much the row counts in training; 1 when absent.
    pub weight: Option<f32>,
    /// How many rows were merged into this one; 1 when absent.
    pub count: Option<u32>,
    /// A soft target: moves and their shares, which add up to 1.
    pub policy: Vec<(UciMove, f32)>,
    /// An engine's value for each of its best moves.
    pub move_values: Vec<(UciMove, f32)>,
    /// Every right answer, where there are several.
    pub best: Vec<UciMove>,
    /// Moves known to be wrong.
    pub avoid: Vec<UciMove>,
    /// Themes, separated by spaces, or a test position's name.
    pub themes: Option<String>,
    /// Who proposed the move.
    pub author: Option<String>,
    pub teaching: Teaching,
    /// Read only for a classroom's import, and never stored in a dataset.
    pub(crate) caption: Option<Box<Caption>>,
}

/// The cells of a table's title, comment and hint columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Caption {
    pub title: String,
    pub comment: String,
    pub hint: String,
    /// In a puzzle's first row: its start, all its moves, and how many of them come before the solver's first.
    pub puzzle: Option<(Chess, Vec<Move>, usize)>,
}

static NO_DETAILS: Details = Details {
    weight: None,
    count: None,
    policy: Vec::new(),
    move_values: Vec::new(),
    best: Vec::new(),
    avoid: Vec::new(),
    themes: None,
    author: None,
    teaching: Teaching {
        policy: Vec::new(),
        value: None,
    },
    caption: None,
};

impl Row {
    /// A row that belongs to no game, so that its position decides its fold.
    pub fn of(position: &Chess) -> Self {
        let fen = FenText::of(position);
        Row::new(fen, fold_of(fen.position_key().as_bytes()))
    }

    /// A row for each of a game's legal moves, as `prepare` would make from its PGN. `result` is White's.
    pub fn of_game(start: &Chess, moves: &[Move], number: i64, result: i8) -> Vec<Row> {
        let plies: Vec<_> = moves.iter().copied().map(Some).collect();
        let fold = fold_of(&game_identity(start, &plies));
        let mut game = Game::new(start.clone());
        let mut rows = Vec::with_capacity(moves.len());
        for &played in moves {
            let row = rows.push_mut(Row::new(FenText::of(game.position()), fold));
            row.context.history = game.history();
            row.played = Some(UciMove::from_standard(played));
            row.game = Some(number);
            row.set_result(result, game.position().turn());
            game.play(played);
        }
        if game.position().is_checkmate() {
            for (row, plies) in rows.iter_mut().rev().zip(1..) {
                row.plies_to_mate = Some(plies);
            }
        }
        rows
    }

    pub(crate) fn new(fen: FenText, fold: u8) -> Self {
        Row {
            fen,
            played: None,
            value: None,
            fold,
            game: None,
            result: None,
            rating: None,
            plies_to_mate: None,
            context: Context::default(),
            date: None,
            speed: None,
            details: None,
        }
    }

    /// The less usual columns.
    pub fn details(&self) -> &Details {
        self.details.as_deref().unwrap_or(&NO_DETAILS)
    }

    pub(crate) fn has_details(&self) -> bool {
        self.details.is_some()
    }

    /// The less usual columns, to change.
    pub fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    /// Whether it has anything to learn from. The other rows are waiting for `label`.
    pub fn is_labelled(&self) -> bool {
        self.played.is_some() || self.value.is_some()
    }

    /// Whether it is a move of a puzzle's solution.
    pub fn is_of_puzzle(&self) -> bool {
        self.game.is_some() && self.details().themes.is_some()
    }

    /// Whether it is a move that someone played in a game, and not a solution or an engine's label.
    pub fn is_players_move(&self) -> bool {
        self.played.is_some() && self.game.is_some() && !self.is_of_puzzle() && !self.context.is_best_play
    }

    /// The rating, unless it is a puzzle's.
    pub(crate) fn player_rating(&self) -> Option<u16> {
        self.rating.filter(|_| self.details().themes.is_none())
    }

    /// All that a network may be told of it. `position` is its FEN's.
    pub fn observation(&self, position: &Chess) -> Observation {
        Observation::of(position)
            .with_context(self.context)
            .with_rating(self.player_rating())
    }

    /// What a network is told when it is asked about the row. `best_play` says where the row's move came from, and
    /// only the user may ask for best play.
    pub fn question(&self, position: &Chess) -> Observation {
        let mut observation = self.observation(position);
        observation.context.is_best_play = false;
        observation
    }

    /// The moves that count as right.
    pub fn right_moves(&self) -> &[UciMove] {
        match self.details().best.as_slice() {
            [] => self.played.as_slice(),
            several => several,
        }
    }

    /// What the policy should learn: the soft target, or else the right moves in equal shares.
    pub fn policy_target(&self) -> impl Iterator<Item = (UciMove, f32)> + '_ {
        super::move_lists::policy_target(&self.details().policy, self.right_moves())
    }

    /// Makes these moves the soft target, in proportion to their weights, and the first the move to learn.
    pub fn set_policy(&mut self, mut weights: Vec<(UciMove, f32)>) {
        let total: f32 = weights.iter().map(|(_, weight)| weight).sum();
        for (_, weight) in &mut weights {
            *weight /= total;
        }
        self.played = weights.first().map(|&(uci, _)| uci);
        self.details_mut().policy = weights;
    }

    pub(crate) fn set_right_moves(&mut self, moves: Vec<UciMove>) {
        self.played = moves.first().copied();
        if moves.len() > 1 {
            self.details_mut().best = moves;
        }
    }

    pub(crate) fn set_score(&mut self, for_mover: Eval) {
        self.value = Some(for_mover.value());
        self.plies_to_mate = for_mover.plies_to_mate();
    }

    /// Records a game's result, which is also the value where there is no better one.
    pub(crate) fn set_result(&mut self, for_white: i8, mover: Color) {
        let result = mover.fold_wb(for_white, -for_white);
        self.result = Some(result);
        self.value.get_or_insert(f32::from(result));
    }
}
