//! The steps of a search, and when it ends.

use std::borrow::Borrow;
use std::time::Duration;

use chessmarro_chess::Observation;
use chessmarro_chess::game::Game;
use chessmarro_network::Evaluation;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use shakmaty::{ByColor, Position};

use super::batch::{Depths, Leaf, LeafSelector};
use super::lines::Branch;
use super::priors::{self, SEARCH_TEMPERATURE};
use super::tree::{ROOT, Tree};
use crate::analysis::SearchResult;
use crate::classic::Classic;
use crate::limits::{Deadline, Limits};

/// Far enough below 2³² for one more batch.
const MAX_VISITS: u64 = 1 << 31;

#[derive(Clone, Copy, Debug)]
pub struct TreeOptions {
    /// A search ends when its tree takes so many. Each holds some 1,700 nodes.
    pub megabytes: usize,
    /// The most observations that it asks for at once. Fewer search a little better.
    pub max_batch: usize,
    /// Whom a rating-aware network is to play like, in place of the rating that the game gives its side.
    pub rating: Option<u16>,
    /// Without this, values come from `classic`; see [`value_check`](super::value_check).
    pub has_value: bool,
}

impl Default for TreeOptions {
    fn default() -> Self {
        TreeOptions {
            megabytes: 256,
            max_batch: 8,
            rating: None,
            has_value: true,
        }
    }
}

/// A tree that is kept from move to move of a game.
///
/// After [`start`](Self::start), call [`next_batch`](Self::next_batch) and [`receive`](Self::receive) in
/// turn until there is no batch. [`result`](Self::result) may be read at any time.
pub struct TreeSearch {
    pub options: TreeOptions,
    tree: Tree,
    /// The game up to the tree's root.
    game: Game,
    /// Gives the values, for a network that has none.
    classic: Option<Classic>,
    noise: Option<(f32, Pcg64Mcg)>,
    run: Run,
}

/// The search of one position.
#[derive(Default)]
struct Run {
    stage: Stage,
    limits: Limits,
    deadline: Deadline,
    max_nodes: u64,
    /// The root's visits from earlier searches.
    kept_nodes: u64,
    depths: Depths,
    /// The batch that waits for the network.
    leaves: Vec<Leaf>,
    observations: Vec<Observation>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    AwaitingRoot,
    Selecting,
    AwaitingLeaves,
    #[default]
    Done,
}

impl Run {
    /// With one node, the moves' shares are the network's own.
    fn is_bare_policy(&self) -> bool {
        self.max_nodes <= 1
    }
}

impl TreeSearch {
    pub fn new(options: TreeOptions) -> Self {
        TreeSearch {
            options,
            tree: Tree::default(),
            game: Game::default(),
            classic: None,
            noise: None,
            run: Run::default(),
        }
    }

    /// Makes this share, from 0 to 1, of the root's priors noise.
    pub fn set_noise(&mut self, share: f32, seed: u64) {
        self.noise = (share > 0.0).then(|| (share, Pcg64Mcg::seed_from_u64(seed)));
    }

    /// Drops the tree, and ends any search of it.
    pub fn forget(&mut self) {
        self.tree = Tree::default();
        self.run = Run::default();
    }

    /// The tree, so many plies deep.
    pub(crate) fn branches(&self, plies: usize) -> Branch {
        self.tree.branches(plies)
    }

    /// Begins on the game's present position, with what is left of the last tree.
    pub fn start(&mut self, game: &Game, limits: &Limits) {
        let by_depth = limits.depth.map(|depth| 16 * u64::from(depth).pow(2));
        let max_nodes = limits
            .nodes
            .into_iter()
            .chain(by_depth)
            .fold(MAX_VISITS, u64::min);
        self.run = Run {
            limits: limits.clone(),
            max_nodes,
            ..Run::default()
        };
        let may_reuse = limits.moves.is_empty() && !self.run.is_bare_policy();
        let onward = game.moves_since(&self.game).filter(|_| may_reuse);
        let old_tree = std::mem::take(&mut self.tree);
        self.tree = onward.and_then(|moves| old_tree.after(moves)).unwrap_or_default();
        self.game = game.clone();
        self.run.kept_nodes = self.nodes();

        let moves = limits.allowed_moves(game.position());
        if moves.is_empty() {
            return;
        }
        if self.run.kept_nodes > 0 {
            self.prepare_root();
        } else {
            let root = Leaf {
                path: vec![ROOT],
                position: game.position().clone(),
                history: game.history(),
                moves,
            };
            self.ask_for(vec![root], Stage::AwaitingRoot);
        }
    }

    /// What the network is to evaluate next, or `None` when the search is over. `elapsed` is the time
    /// since [`Self::start`].
    ///
    /// The root is asked for even if there is no time. A batch is empty when the rules decided all its leaves.
    pub fn next_batch(&mut self, elapsed: Duration) -> Option<&[Observation]> {
        if self.run.stage == Stage::Selecting {
            match self.select_leaves(elapsed) {
                Some(leaves) => self.ask_for(leaves, Stage::AwaitingLeaves),
                None => self.run.stage = Stage::Done,
            }
        }
        (self.run.stage != Stage::Done).then_some(&self.run.observations)
    }

    /// Takes the last batch's evaluations, in its order.
    ///
    /// # Panics
    /// Unless there is one for each observation, with a logit for each legal move.
    pub fn receive(&mut self, evaluations: &[impl Borrow<Evaluation>]) {
        let leaves = std::mem::take(&mut self.run.leaves);
        assert_eq!(
            evaluations.len(),
            leaves.len(),
            "one evaluation for each observation"
        );
        let temperature = if self.run.is_bare_policy() {
            1.0
        } else {
            SEARCH_TEMPERATURE
        };
        for ((leaf, observation), evaluation) in leaves.iter().zip(&self.run.observations).zip(evaluations) {
            let evaluation: &Evaluation = evaluation.borrow();
            let node = leaf.path[leaf.path.len() - 1];
            let edges = priors::edges(&leaf.moves, &observation.planes, evaluation, temperature);
            self.tree.set_edges(node, edges);
            self.tree.nodes[node].is_whole = true;
            let value = if self.options.has_value {
                evaluation.value
            } else {
                let classic = self.classic.get_or_insert_with(|| Classic::new(0));
                classic.quiet_score(&leaf.position).value()
            };
            self.tree.back_up(&leaf.path, value);
        }
        match self.run.stage {
            Stage::AwaitingRoot => self.prepare_root(),
            Stage::AwaitingLeaves => self.run.stage = Stage::Selecting,
            Stage::Selecting | Stage::Done => {}
        }
    }

    /// How the search stands. It has no lines until the root is evaluated, or if there is no move.
    pub fn result(&self) -> SearchResult {
        let lines = self.tree.lines();
        let Some(best) = lines.first() else {
            return SearchResult::default();
        };
        let depths = &self.run.depths;
        SearchResult {
            nodes: self.nodes(),
            new_nodes: self.nodes() - self.run.kept_nodes,
            depth: (depths.total.div_ceil(depths.visits.max(1)) as u32).max(1),
            deepest: depths.deepest.max(best.moves.len() as u32),
            lines,
            elapsed: Duration::ZERO,
        }
    }

    fn nodes(&self) -> u64 {
        self.tree.root().visits.into()
    }

    fn selector(&mut self) -> LeafSelector<'_> {
        LeafSelector {
            tree: &mut self.tree,
            game: &self.game,
            depths: &mut self.run.depths,
        }
    }

    fn ask_for(&mut self, leaves: Vec<Leaf>, stage: Stage) {
        let mut players = self.game.players;
        let mover = self.game.position().turn();
        let movers_rating = self.options.rating.or(*players.ratings.get(mover));
        // People meet their equals, so a network that is told the opponent's rating plays like the opponent.
        players.ratings = ByColor::new_with(|side| movers_rating.filter(|_| side == mover));
        let observe = |leaf: &Leaf| {
            let observation = Observation::in_game(&leaf.position, leaf.history, &players);
            // The opponent is taken to be our equal.
            let rating = observation.rating.or(movers_rating);
            observation.with_rating(rating)
        };
        self.run.observations = leaves.iter().map(observe).collect();
        self.run.leaves = leaves;
        self.run.stage = stage;
    }

    fn prepare_root(&mut self) {
        let is_bare_policy = self.run.is_bare_policy();
        let root = &mut self.tree.nodes[ROOT];
        root.is_whole = self.run.limits.moves.is_empty() && !is_bare_policy && self.noise.is_none();
        if let Some((share, rng)) = &mut self.noise {
            priors::add_noise(&mut root.edges, *share, rng);
        }
        if !is_bare_policy {
            self.selector().find_mates();
        }
        self.run.stage = Stage::Selecting;
    }

    /// `None` when a limit is reached, or more search could not change the answer.
    fn select_leaves(&mut self, elapsed: Duration) -> Option<Vec<Leaf>> {
        let time_left = self.run.deadline.left(&self.run.limits, elapsed);
        if time_left == Some(Duration::ZERO) || self.tree.bytes() >= self.options.megabytes << 20 {
            return None;
        }
        let nodes = self.nodes();
        let new_nodes = nodes - self.run.kept_nodes;
        let nodes_in_time = time_left.map_or(u64::MAX, |left| {
            ((new_nodes + 1) as f64 * left.as_secs_f64() / elapsed.as_secs_f64()) as u64
        });
        let nodes_to_come = self.run.max_nodes.saturating_sub(nodes).min(nodes_in_time.max(1));
        if nodes_to_come == 0 || self.is_decided(nodes_to_come, new_nodes) {
            return None;
        }
        // A small tree has few leaves worth looking at, so its batches are small too.
        let useful = (nodes.min(3 * new_nodes + 12) / 3).max(2);
        let size = (1u64 << useful.ilog2())
            .min(self.options.max_batch.max(1) as u64)
            .min(nodes_in_time.div_ceil(2).max(1));
        self.selector().select(size as usize, nodes_to_come)
    }

    fn is_decided(&self, nodes_to_come: u64, new_nodes: u64) -> bool {
        let limits = &self.run.limits;
        if limits.lines > 1 {
            return false;
        }
        if let Some(plies) = self.tree.root().plies_to_mate
            && plies % 2 == 1
        {
            // A mate in two cannot be bettered, since every mate in one is known. A longer one may be.
            return plies <= 3 || limits.may_hurry;
        }
        let knows_nodes_to_come = new_nodes > 0 || limits.time.is_none();
        limits.may_hurry && knows_nodes_to_come && u64::from(self.tree.lead()) > nodes_to_come
    }
}
