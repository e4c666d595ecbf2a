//! Tree search (PUCT) over a network's policy and value.

mod batch;
mod lines;
mod priors;
mod tree;

use std::time::Duration;

use batch::{Depths, Grower};
pub use lines::Branch;
use priors::SEARCH_TEMPERATURE;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use shakmaty::Position;
use tree::{ROOT, Tree};

use crate::analysis::Analysis;
use crate::classic::Classic;
use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::game::Game;
use crate::limits::{Limits, Stopwatch};

const REPORT_EVERY: Duration = Duration::from_millis(500);
/// Far enough below 2³² for one more batch.
const MOST_VISITS: u64 = 1 << 31;
/// The leaves of one search at a time, when many share a network. Fewer search a little better.
const SHARED_BATCH: usize = 8;

/// A tree that is kept from move to move of a game.
pub struct Search {
    evaluator: Evaluator,
    tree: Tree,
    /// The game up to the tree's root.
    game: Game,
    counter: Option<Classic>,
    noise: Option<(f32, Pcg64Mcg)>,
    largest_batch: usize,
    most_bytes: usize,
    rating: Option<u16>,
}

impl Search {
    /// A search ends when its tree takes `megabytes`, which hold some 1,700 nodes each.
    pub fn new(evaluator: &Evaluator, megabytes: usize) -> Self {
        Search {
            evaluator: evaluator.clone(),
            tree: Tree::default(),
            game: Game::default(),
            counter: (!evaluator.has_value()).then(|| Classic::new(0)),
            noise: None,
            largest_batch: evaluator.search_batch(),
            most_bytes: megabytes << 20,
            rating: None,
        }
    }

    /// For one of many searches, which together fill the batches.
    pub fn among_many(self) -> Self {
        Search {
            largest_batch: SHARED_BATCH,
            ..self
        }
    }

    /// Tells a rating-aware network whom to play like.
    pub fn with_rating(self, rating: Option<u16>) -> Self {
        Search { rating, ..self }
    }

    /// Makes this share of the root's priors noise.
    pub(crate) fn with_noise(self, share: f32, seed: u64) -> Self {
        Search {
            noise: (share > 0.0).then(|| (share, Pcg64Mcg::seed_from_u64(seed))),
            ..self
        }
    }

    /// Drops the tree.
    pub fn forget(&mut self) {
        self.tree = Tree::default();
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
        let stopwatch = Stopwatch::start(limits);
        let by_depth = limits.depth.map(|depth| 16 * u64::from(depth).pow(2));
        let most_nodes = limits
            .nodes
            .into_iter()
            .chain(by_depth)
            .fold(MOST_VISITS, u64::min);
        let is_bare = most_nodes <= 1;
        let mut moves = game.position().legal_moves().to_vec();
        moves.retain(|&played| limits.allows(played));
        let onward = game
            .moves_since(&self.game)
            .filter(|_| limits.moves.is_empty() && !is_bare);
        self.tree = onward
            .and_then(|moves| std::mem::take(&mut self.tree).after(moves))
            .unwrap_or_default();
        self.game = game.clone();
        if moves.is_empty() {
            return Ok(Analysis::default());
        }

        let kept = u64::from(self.tree.root().visits);
        let tree = &mut self.tree;
        let seat = self.evaluator.seat();
        let counter = self.counter.as_mut();
        let mut grower = Grower {
            tree,
            game,
            seat,
            rating: self.rating,
            counter,
            depths: Depths::default(),
        };
        if kept == 0 {
            grower.open_root(moves, if is_bare { 1.0 } else { SEARCH_TEMPERATURE })?;
        }
        let root = &mut grower.tree.nodes[ROOT];
        root.is_whole = limits.moves.is_empty() && !is_bare && self.noise.is_none();
        if let Some((share, rng)) = &mut self.noise {
            priors::add_noise(&mut root.edges, *share, rng);
        }
        if !is_bare {
            grower.find_mates();
        }

        let mut next_report = REPORT_EVERY;
        while grower.tree.bytes() < self.most_bytes && !stopwatch.is_up() {
            let visits = u64::from(grower.tree.root().visits);
            let in_time = stopwatch.left().map_or(u64::MAX, |left| {
                ((visits - kept + 1) as f64 * left.as_secs_f64() / stopwatch.elapsed().as_secs_f64()) as u64
            });
            let to_come = most_nodes.saturating_sub(visits).min(in_time.max(1));
            // A small tree has few leaves worth looking at, so its batches are small too.
            let size = (visits.min(3 * (visits - kept) + 12) / 3).max(2) as usize;
            let size = (1 << size.ilog2())
                .min(self.largest_batch)
                .min(in_time.div_ceil(2).max(1) as usize);
            if to_come == 0
                || is_decided(grower.tree, limits, to_come, visits > kept)
                || !grower.grow(size, to_come)?
            {
                break;
            }
            if stopwatch.elapsed() >= next_report {
                next_report = stopwatch.elapsed() + REPORT_EVERY;
                report(&analysis(&grower, kept, &stopwatch));
            }
        }
        Ok(analysis(&grower, kept, &stopwatch))
    }
}

/// A mate in two cannot be bettered, since every mate in one is known. A longer one may be.
fn is_decided(tree: &Tree, limits: &Limits, to_come: u64, knows_its_speed: bool) -> bool {
    let win = tree.root().plies_to_mate.filter(|plies| plies % 2 == 1);
    let cannot_change = (knows_its_speed || limits.time.is_none()) && u64::from(tree.lead()) > to_come;
    limits.lines <= 1
        && (win.is_some_and(|plies| plies <= 3 || limits.may_hurry) || limits.may_hurry && cannot_change)
}

fn analysis(grower: &Grower, kept: u64, stopwatch: &Stopwatch) -> Analysis {
    let nodes = u64::from(grower.tree.root().visits);
    let depths = &grower.depths;
    let lines = grower.tree.lines();
    let depth = (depths.total.div_ceil(depths.visits.max(1)) as u32).max(1);
    let deepest = depths.deepest.max(lines[0].moves.len() as u32);
    Analysis {
        lines,
        nodes,
        new_nodes: nodes - kept,
        depth,
        deepest,
        elapsed: stopwatch.elapsed(),
    }
}
