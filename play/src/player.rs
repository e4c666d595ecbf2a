//! Whoever chooses a move: a network or `classic`, at some level and temperature.

use chessmarro_chess::game::Game;
use chessmarro_engine::search::Branch;
use chessmarro_engine::{Limits, MoveChooser, Style};

use crate::analysis::Analysis;
use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::search::{Classic, Search};

/// The name that stands for the built-in engine wherever a model could.
pub const CLASSIC: &str = "classic";
/// Unless a [`Style`] says otherwise, the memory that a search tree may take.
pub(crate) const TREE_MEGABYTES: usize = 256;

/// Whether a MODEL argument means the built-in engine. A file of that name comes first.
pub fn names_classic(argument: &std::path::Path) -> bool {
    argument.as_os_str().eq_ignore_ascii_case(CLASSIC)
        && !argument.is_file()
        && !argument.join(chessmarro_model::MODEL_FILE).exists()
}

/// Where a player's lines come from.
#[derive(Clone)]
pub enum EngineKind {
    /// Tree search over a network.
    Network(Evaluator),
    /// The built-in engine.
    Classic,
}

impl EngineKind {
    /// The network, if it is one.
    pub fn evaluator(&self) -> Option<&Evaluator> {
        match self {
            EngineKind::Network(evaluator) => Some(evaluator),
            EngineKind::Classic => None,
        }
    }

    /// How many searches at once keep the machine busy.
    pub(crate) fn workers(&self) -> usize {
        self.evaluator()
            .map_or_else(rayon::current_num_threads, Evaluator::workers)
    }
}

/// What a player is made for, which decides the size of `classic`'s table.
#[derive(Clone, Copy)]
pub(crate) enum Workload {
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
            Workload::ManyPositions => chessmarro_engine::review::TABLE_MEGABYTES,
        }
    }
}

/// A player, with what it remembers from move to move.
pub struct Player {
    search: AnySearch,
    chooser: MoveChooser,
    /// Whether it is for the chooser to say whom the network plays like.
    picks_rating: bool,
}

enum AnySearch {
    Tree(Box<Search>),
    Classic(Box<Classic>),
}

impl Player {
    pub fn new(kind: &EngineKind, style: Style) -> Self {
        Player::for_workload(kind, style, Workload::OneGame)
    }

    pub(crate) fn for_workload(kind: &EngineKind, style: Style, workload: Workload) -> Self {
        let search = match kind {
            EngineKind::Classic => {
                let megabytes = style.megabytes.unwrap_or(workload.table_megabytes());
                AnySearch::Classic(Box::new(Classic::new(megabytes)))
            }
            EngineKind::Network(evaluator) => {
                let megabytes = style.megabytes.unwrap_or(TREE_MEGABYTES);
                let mut search = Search::new(evaluator, megabytes).with_rating(style.rating);
                if style.is_among_many || matches!(workload, Workload::ManyPositions) {
                    search = search.among_many();
                }
                AnySearch::Tree(Box::new(search))
            }
        };
        let evaluator = kind.evaluator();
        let chooser = MoveChooser::new(style, evaluator.is_none())
            .trusting_ratings(evaluator.is_some_and(Evaluator::knows_every_strength));
        Player {
            search,
            chooser,
            picks_rating: evaluator.is_some_and(Evaluator::is_free_to_take_a_rating),
        }
    }

    /// The nodes to give it where nobody says: its level's, or some tenths of a second's worth.
    pub fn usual_nodes(&self) -> u64 {
        self.chooser.usual_nodes()
    }

    /// Forgets its earlier searches.
    pub fn new_game(&mut self) {
        match &mut self.search {
            AnySearch::Tree(search) => search.forget(),
            AnySearch::Classic(classic) => classic.forget(),
        }
    }

    /// A network's last tree, so many plies deep.
    pub fn branches(&self, plies: usize) -> Option<Branch> {
        match &self.search {
            AnySearch::Tree(search) => Some(search.branches(plies)),
            AnySearch::Classic(_) => None,
        }
    }

    /// Searches, and puts the line that it plays first. `report` hears how the search stands.
    ///
    /// # Errors
    /// When the network fails.
    pub fn choose(
        &mut self,
        game: &Game,
        limits: &Limits,
        report: &mut dyn FnMut(&Analysis),
    ) -> Result<Analysis> {
        let limits = self.chooser.limits(limits);
        let mut analysis = match &mut self.search {
            AnySearch::Tree(search) => {
                if self.picks_rating {
                    search.set_rating(self.chooser.rating(game, &limits));
                }
                search.think(game, &limits, report)?
            }
            AnySearch::Classic(classic) => classic.think(game, &limits, report),
        };
        self.chooser.choose(game, &limits, &mut analysis.lines);
        Ok(analysis)
    }
}
