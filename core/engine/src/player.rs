//! Whoever chooses a move: a network or `classic`, at some level and temperature.

use std::sync::Arc;
use std::time::Duration;

use chessmarro_chess::Observation;
use chessmarro_chess::game::Game;
use chessmarro_network::Evaluation;

use crate::analysis::SearchResult;
use crate::classic::Classic;
use crate::limits::Limits;
use crate::lookahead::{Lookahead, Scout};
use crate::review::{self, Assessment, FindLines};
use crate::search::{Branch, TreeOptions, TreeSearch};
use crate::style::{MoveChooser, Style};

/// The name that stands for the built-in engine wherever a model could.
pub const CLASSIC: &str = "classic";
const REPORT_EVERY: Duration = Duration::from_millis(500);

/// A handle to a network, as the program and the browser each run one. It brings their clock too.
pub trait Network: Clone {
    type Error;

    fn abilities(&self) -> Abilities;

    fn lookahead(&self) -> &Lookahead;

    /// What evaluates one search's batches.
    fn connect(&self) -> impl FnMut(&[Observation]) -> Result<Vec<Arc<Evaluation>>, Self::Error>;

    /// What gives the time since this call.
    fn stopwatch() -> impl Fn() -> Duration;
}

/// A network whose answers are all re-ranked.
#[derive(Clone)]
pub struct LookingAhead<N>(pub N);

impl<N: Network> Network for LookingAhead<N> {
    type Error = N::Error;

    fn abilities(&self) -> Abilities {
        self.0.abilities()
    }

    fn lookahead(&self) -> &Lookahead {
        self.0.lookahead()
    }

    fn connect(&self) -> impl FnMut(&[Observation]) -> Result<Vec<Arc<Evaluation>>, N::Error> {
        let mut evaluate = self.0.connect();
        let mut scout = Scout::default();
        move |observations| {
            let mut evaluations = evaluate(observations)?;
            for (observation, evaluation) in observations.iter().zip(&mut evaluations) {
                self.lookahead()
                    .rerank(&mut scout, observation, Arc::make_mut(evaluation));
            }
            Ok(evaluations)
        }
    }

    fn stopwatch() -> impl Fn() -> Duration {
        N::stopwatch()
    }
}

/// What a player must know of its network.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// Whether it has one that was trained.
    pub has_value_head: bool,
    /// Whether search takes its values from `classic`.
    pub borrows_value: bool,
    pub is_rating_aware: bool,
    /// Whether it learned both players' ratings and best play.
    pub knows_every_strength: bool,
    /// Whether its owner has said whom it plays like. No level or search then picks another rating.
    pub has_chosen_rating: bool,
    /// The fewest positions that keep its device busy.
    pub search_batch: usize,
}

impl Abilities {
    /// Whether a player may tell it whom to play like, where nobody else has.
    pub fn is_free_to_take_a_rating(self) -> bool {
        self.knows_every_strength && !self.has_chosen_rating
    }
}

/// Where a player's lines come from.
#[derive(Clone)]
pub enum Engine<N> {
    /// Tree search over a network.
    Network(N),
    Classic,
}

impl<N> Engine<N> {
    pub fn network(&self) -> Option<&N> {
        match self {
            Engine::Network(network) => Some(network),
            Engine::Classic => None,
        }
    }
}

/// What a player is made for, which decides the size of `classic`'s table.
#[derive(Clone, Copy)]
pub enum Workload {
    OneGame,
    /// Each game has its own table.
    ManyGames,
    /// Short searches, each with an empty table.
    ManyPositions,
}

impl Workload {
    pub fn table_megabytes(self) -> usize {
        match self {
            Workload::OneGame => 16,
            Workload::ManyGames => 8,
            Workload::ManyPositions => review::TABLE_MEGABYTES,
        }
    }
}

/// A player, with what it remembers from move to move.
pub struct Player<N> {
    search: Search<N>,
    chooser: MoveChooser,
    looks_ahead: bool,
}

enum Search<N> {
    Tree(Box<TreeSearch>, N),
    Classic(Box<Classic>),
}

impl<N: Network> Player<N> {
    pub fn new(engine: &Engine<N>, style: Style) -> Self {
        Player::for_workload(engine, style, Workload::OneGame)
    }

    pub fn for_workload(engine: &Engine<N>, style: Style, workload: Workload) -> Self {
        let Engine::Network(network) = engine else {
            let classic = Classic::new(style.megabytes.unwrap_or(workload.table_megabytes()));
            return Player {
                search: Search::Classic(Box::new(classic)),
                chooser: MoveChooser::new(style, true),
                looks_ahead: false,
            };
        };
        let abilities = network.abilities();
        let usual = TreeOptions::default();
        let is_among_many = style.is_among_many || matches!(workload, Workload::ManyPositions);
        let options = TreeOptions {
            megabytes: style.megabytes.unwrap_or(usual.megabytes),
            // Many searches together fill the batches.
            max_batch: if is_among_many {
                usual.max_batch
            } else {
                abilities.search_batch
            },
            rating: style.rating,
            has_value: !abilities.borrows_value,
        };
        Player {
            search: Search::Tree(Box::new(TreeSearch::new(options)), network.clone()),
            chooser: MoveChooser::new(style, false).trusting_ratings(abilities.knows_every_strength),
            looks_ahead: style.lookahead,
        }
    }

    /// The nodes to give it where nobody says: its level's, or some tenths of a second's worth.
    pub fn usual_nodes(&self) -> u64 {
        self.chooser.usual_nodes()
    }

    /// Forgets its earlier searches.
    pub fn new_game(&mut self) {
        match &mut self.search {
            Search::Tree(tree, _) => tree.forget(),
            Search::Classic(classic) => classic.forget(),
        }
    }

    /// A network's last tree, so many plies deep.
    pub(crate) fn branches(&self, plies: usize) -> Option<Branch> {
        match &self.search {
            Search::Tree(tree, _) => Some(tree.branches(plies)),
            Search::Classic(_) => None,
        }
    }

    /// Searches, and puts the line that it plays first. `report` hears how the search stands.
    pub fn choose(
        &mut self,
        game: &Game,
        limits: &Limits,
        report: &mut dyn FnMut(&SearchResult),
    ) -> Result<SearchResult, N::Error> {
        let limits = self.chooser.limits(limits);
        let mut result = match &mut self.search {
            Search::Tree(tree, network) => {
                if network.abilities().is_free_to_take_a_rating() {
                    tree.options.rating = self.chooser.rating(game, &limits);
                }
                if self.looks_ahead {
                    tree.think(&LookingAhead(network.clone()), game, &limits, report)?
                } else {
                    tree.think(network, game, &limits, report)?
                }
            }
            Search::Classic(classic) => {
                let elapsed = N::stopwatch();
                let timed = |result| SearchResult {
                    elapsed: elapsed(),
                    ..result
                };
                timed(classic.think(game, &limits, &elapsed, &mut |result| {
                    report(&timed(result.clone()))
                }))
            }
        };
        self.chooser.choose(game, &limits, &mut result.lines);
        Ok(result)
    }
}

impl<N: Network> FindLines for Player<N> {
    type Error = N::Error;

    fn find_lines(&mut self, game: &Game, limits: &Limits) -> Result<Vec<Assessment>, N::Error> {
        self.new_game();
        let lines = self.choose(game, limits, &mut |_| {})?.lines;
        Ok(lines.into_iter().map(Assessment::from).collect())
    }
}

impl TreeSearch {
    /// Searches the game's present position to the end of its limits. `report` hears how it stands, twice a second.
    pub fn think<N: Network>(
        &mut self,
        network: &N,
        game: &Game,
        limits: &Limits,
        report: &mut dyn FnMut(&SearchResult),
    ) -> Result<SearchResult, N::Error> {
        let elapsed = N::stopwatch();
        let timed = |result| SearchResult {
            elapsed: elapsed(),
            ..result
        };
        self.start(game, limits);
        let mut evaluate = network.connect();
        let mut next_report = REPORT_EVERY;
        while let Some(batch) = self.next_batch(elapsed()) {
            let evaluations = evaluate(batch)?;
            self.receive(&evaluations);
            if elapsed() >= next_report {
                next_report = elapsed() + REPORT_EVERY;
                report(&timed(self.result()));
            }
        }
        Ok(timed(self.result()))
    }
}
