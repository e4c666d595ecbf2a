//! Runs the engine's two searches on the real clock, and tree search on a shared network.

use std::time::{Duration, Instant};

use chessmarro_chess::game::Game;
use chessmarro_engine::Limits;
use chessmarro_engine::search::{Branch, TreeOptions, TreeSearch};

use crate::analysis::Analysis;
use crate::error::Result;
use crate::evaluator::Evaluator;

const REPORT_EVERY: Duration = Duration::from_millis(500);
/// The leaves of one search at a time, when many share a network. Fewer search a little better.
const SHARED_BATCH: usize = 8;

/// A tree that is kept from move to move of a game.
pub struct Search {
    evaluator: Evaluator,
    tree: TreeSearch,
}

impl Search {
    /// A search ends when its tree takes `megabytes`, which hold some 1,700 nodes each.
    pub fn new(evaluator: &Evaluator, megabytes: usize) -> Self {
        let mut options = TreeOptions::default();
        options.megabytes = megabytes;
        options.max_batch = evaluator.search_batch();
        options.has_value = !evaluator.borrows_value();
        Search {
            evaluator: evaluator.clone(),
            tree: TreeSearch::new(options),
        }
    }

    /// For one of many searches, which together fill the batches.
    pub fn among_many(mut self) -> Self {
        self.tree.options.max_batch = SHARED_BATCH;
        self
    }

    /// Tells a rating-aware network whom to play like.
    pub fn with_rating(mut self, rating: Option<u16>) -> Self {
        self.set_rating(rating);
        self
    }

    pub(crate) fn set_rating(&mut self, rating: Option<u16>) {
        self.tree.options.rating = rating;
    }

    /// Makes this share of the root's priors noise.
    pub(crate) fn with_noise(mut self, share: f32, seed: u64) -> Self {
        self.tree.set_noise(share, seed);
        self
    }

    /// Drops the tree.
    pub fn forget(&mut self) {
        self.tree.forget();
    }

    /// The last search's tree, so many plies deep.
    pub fn branches(&self, plies: usize) -> Branch {
        self.tree.branches(plies)
    }

    /// Searches the game's present position. `report` hears how it stands, twice a second.
    ///
    /// # Errors
    /// When the network fails.
    pub fn think(
        &mut self,
        game: &Game,
        limits: &Limits,
        report: &mut dyn FnMut(&Analysis),
    ) -> Result<Analysis> {
        let began = Instant::now();
        self.tree.start(game, limits);
        let mut client = self.evaluator.client();
        let mut next_report = REPORT_EVERY;
        while let Some(batch) = self.tree.next_batch(began.elapsed()) {
            let evaluations = client.evaluate_observed(batch)?;
            self.tree.receive(&evaluations);
            let elapsed = began.elapsed();
            if elapsed >= next_report {
                next_report = elapsed + REPORT_EVERY;
                report(&Analysis::new(self.tree.result(), elapsed));
            }
        }
        Ok(Analysis::new(self.tree.result(), began.elapsed()))
    }
}

/// The alpha-beta engine, with what it remembers from move to move.
pub struct Classic(chessmarro_engine::Classic);

impl Classic {
    /// An engine with a transposition table of this size.
    pub fn new(megabytes: usize) -> Self {
        Classic(chessmarro_engine::Classic::new(megabytes))
    }

    /// Makes it play as a new one would.
    pub fn forget(&mut self) {
        self.0.forget();
    }

    /// Searches one ply deeper at a time, and tells `report` of each. A limit of nodes does not cut the first.
    pub fn think(&mut self, game: &Game, limits: &Limits, report: &mut dyn FnMut(&Analysis)) -> Analysis {
        let began = Instant::now();
        let elapsed = || began.elapsed();
        let result = self.0.think(game, limits, &elapsed, &mut |result| {
            report(&Analysis::new(result.clone(), elapsed()))
        });
        Analysis::new(result, elapsed())
    }
}
