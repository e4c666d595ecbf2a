//! Which games and positions to keep.

use chessmarro_chess::notation::result_text;
use chessmarro_chess::pgn::{PgnGame, Tag};
use chessmarro_chess::plural;
use shakmaty::{ByColor, Color};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::record::{Filter, Row, Speed};

pub(crate) const NO_BOTS: &str = "games without bots";

/// What a table says of a position beyond its row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Source<'a> {
    /// The mover's name.
    pub player: &'a str,
    pub has_bot: bool,
    /// Whether an empty opponent's rating means that the opponent had none.
    pub rates_both_sides: bool,
}

/// Conditions that must all hold. A record that lacks what a condition asks about is left out.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The lowest rating, of both players (or of the chosen one) or of a puzzle.
    pub min_rating: Option<u16>,
    /// The highest rating, likewise.
    pub max_rating: Option<u16>,
    /// The speeds to keep; all when empty.
    pub speeds: Vec<Speed>,
    /// The fewest seconds on the mover's clock. Games with no clock times are kept, and counted.
    pub min_clock: Option<f32>,
    /// Leave out games in which a player has the title `BOT`.
    pub no_bots: bool,
    /// Keep only these players' moves. A name matches whole or by its part before a comma.
    pub players: Vec<String>,
    /// White's results to keep, as 1, 0 and −1; all when empty.
    pub results: Vec<i8>,
    /// The first ply to keep; White's first move is ply 0.
    pub min_ply: Option<u32>,
    /// The last ply to keep.
    pub max_ply: Option<u32>,
    /// Keep only the winner's last so many moves of games that end in mate.
    pub pre_mate: Option<u16>,
    /// Keep only proved mates, and those of the winner's last so many moves that a search finds clearly best.
    pub critical: Option<u16>,
    /// The share of games to keep, or of positions where there are no games.
    pub sample: Option<f64>,
    /// Chooses which ones `sample` keeps.
    pub seed: u64,
    /// Stop reading after this many positions.
    pub limit: Option<u64>,
}

fn require(holds: bool, filter: Filter) -> Result<(), Filter> {
    if holds { Ok(()) } else { Err(filter) }
}

pub(crate) fn has_bot(titles: [&str; 2]) -> bool {
    titles.iter().any(|title| title.eq_ignore_ascii_case("BOT"))
}

fn within<T: PartialOrd + Copy>(min: Option<T>, max: Option<T>, known: impl FnOnce() -> Option<T>) -> bool {
    min.is_none() && max.is_none()
        || known()
            .is_some_and(|known| min.is_none_or(|min| known >= min) && max.is_none_or(|max| known <= max))
}

impl Selection {
    /// How the choice of some players is noted in a dataset, and in the models that are trained on it.
    pub const CHOSEN_PLAYERS: &str = "the moves of chosen players";

    /// Each condition that is set, for a model's card. No player is named.
    pub(crate) fn in_words(&self) -> Vec<String> {
        let speeds: Vec<&str> = self.speeds.iter().map(Into::into).collect();
        let results: Vec<_> = self.results.iter().copied().map(result_text).collect();
        let conditions = [
            self.min_rating.map(|rating| format!("ratings from {rating}")),
            self.max_rating.map(|rating| format!("ratings up to {rating}")),
            (!speeds.is_empty()).then(|| format!("{} games", speeds.join(" and "))),
            self.min_clock
                .map(|seconds| format!("moves with {} left or more", plural(seconds, "second"))),
            self.no_bots.then(|| NO_BOTS.to_owned()),
            (!self.players.is_empty()).then(|| Self::CHOSEN_PLAYERS.to_owned()),
            (!results.is_empty()).then(|| format!("games that ended {}", results.join(" or "))),
            self.min_ply.map(|ply| format!("moves from ply {ply}")),
            self.max_ply.map(|ply| format!("moves up to ply {ply}")),
            self.pre_mate
                .map(|moves| format!("the winner's last {} before a mate", plural(moves, "move"))),
            self.critical.map(|moves| {
                format!(
                    "proved mates, and the clearly best of the winner's last {}",
                    plural(moves, "move")
                )
            }),
            self.sample.map(|share| format!("a random share of {share}")),
            self.limit
                .map(|positions| format!("the first {}", plural(positions, "position"))),
        ];
        conditions.into_iter().flatten().collect()
    }

    /// The sides whose moves are wanted, judged before the game is played through.
    pub(crate) fn sides_of(&self, game: &PgnGame) -> Result<ByColor<bool>, Filter> {
        let sides =
            ByColor::new_with(|side| self.wants_player(game.tag(side.fold_wb(Tag::White, Tag::Black))));
        require(sides.white || sides.black, Filter::Player)?;
        let rated =
            |side: Color| !sides.get(side) || within(self.min_rating, self.max_rating, || game.rating(side));
        require(Color::ALL.into_iter().all(rated), Filter::Rating)?;
        self.keeps_speed(|| Speed::of(game.tag(Tag::TimeControl)))?;
        let titles = [Tag::WhiteTitle, Tag::BlackTitle].map(|title| game.tag(title));
        require(!self.no_bots || !has_bot(titles), Filter::Bots)?;
        Ok(sides)
    }

    fn keeps_speed(&self, speed: impl FnOnce() -> Option<Speed>) -> Result<(), Filter> {
        let is_wanted = self.speeds.is_empty() || speed().is_some_and(|speed| self.speeds.contains(&speed));
        require(is_wanted, Filter::TimeControl)
    }

    /// Whether a name is one of its players, or has the surname of one. With no players, any is.
    pub fn wants_player(&self, name: &str) -> bool {
        let is_named = |wanted: &String| {
            let wanted = wanted.trim().to_lowercase();
            let name = name.to_lowercase();
            name == wanted
                || name
                    .split_once(',')
                    .is_some_and(|(surname, _)| surname.trim() == wanted)
        };
        self.players.is_empty() || self.players.iter().any(is_named)
    }

    pub(crate) fn keeps_game(&self, result: Option<i8>, identity: &[u8]) -> Result<(), Filter> {
        require(
            self.results.is_empty() || result.is_some_and(|result| self.results.contains(&result)),
            Filter::Result,
        )?;
        // The fold is the unseeded hash of the same bytes; the sample must not follow it.
        let draw = || xxh3_64_with_seed(identity, !self.seed) as f64 / u64::MAX as f64;
        require(self.sample.is_none_or(|share| draw() < share), Filter::Sample)
    }

    /// The conditions on a move of a game that is kept.
    pub(crate) fn keeps_move(&self, row: &Row, by_wanted_player: bool) -> Result<(), Filter> {
        let clock = row.context.clock;
        require(by_wanted_player, Filter::Player)?;
        require(clock.is_none() || clock >= self.min_clock, Filter::Clock)?;
        require(
            within(self.min_ply, self.max_ply, || Some(row.fen.ply())),
            Filter::Ply,
        )?;
        let is_near_mate = |moves: u16| {
            row.plies_to_mate
                .is_some_and(|plies| plies % 2 == 1 && plies / 2 < moves)
        };
        require(self.pre_mate.is_none_or(is_near_mate), Filter::PreMate)
    }

    /// Every condition, on a row that comes without its game's tags. It keeps what the game's own text would.
    /// `identity` is the game's, and may be empty unless there is a `sample`.
    pub(crate) fn keeps_row(&self, row: &Row, source: Source, identity: &[u8]) -> Result<(), Filter> {
        let author = row.details().author.as_deref().unwrap_or_default();
        require(
            self.wants_player(author) || self.wants_player(source.player),
            Filter::Player,
        )?;
        let opponent = row.context.opponent_rating;
        let has_opponent = opponent.is_some() || source.rates_both_sides;
        let is_within = |rating| within(self.min_rating, self.max_rating, || rating);
        require(
            is_within(row.rating) && (!has_opponent || !self.players.is_empty() || is_within(opponent)),
            Filter::Rating,
        )?;
        self.keeps_speed(|| {
            row.speed
                .or_else(|| row.context.time_control.map(Speed::of_control))
        })?;
        require(!self.no_bots || !source.has_bot, Filter::Bots)?;
        let result = row.result.filter(|_| !self.results.is_empty());
        self.keeps_game(
            result.map(|result| row.fen.turn().fold_wb(result, -result)),
            identity,
        )?;
        self.keeps_move(row, true)
    }
}
