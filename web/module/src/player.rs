//! A search on the calling thread, with no clock.

use std::rc::Rc;
use std::time::Duration;

use chessmarro_chess::game::Game;
use chessmarro_engine::review::{Assessment, FindLines};
use chessmarro_engine::search::{Branch, TreeOptions, TreeSearch};
use chessmarro_engine::{Classic, Limits, MoveChooser, SearchResult, Style};

use crate::network::Network;
use crate::refusal::{Refusal, Result};

pub(crate) struct Player {
    search: Search,
    chooser: MoveChooser,
}

enum Search {
    Tree(Box<TreeSearch>, Rc<Network>),
    Classic(Box<Classic>),
}

impl Player {
    /// With no network it is `classic`, with a table of so many megabytes.
    pub fn new(network: Option<Rc<Network>>, style: Style, table_megabytes: usize) -> Self {
        let chooser = MoveChooser::new(style, network.is_none())
            .trusting_ratings(network.as_ref().is_some_and(|own| own.knows_every_strength()));
        let search = match network {
            None => Search::Classic(Box::new(Classic::new(table_megabytes))),
            Some(network) => {
                let mut options = TreeOptions::default();
                options.rating = style.rating;
                options.has_value = network.has_value;
                Search::Tree(Box::new(TreeSearch::new(options)), network)
            }
        };
        Player { search, chooser }
    }

    pub fn usual_nodes(&self) -> u64 {
        self.chooser.usual_nodes()
    }

    /// Searches afresh, and puts the line that it plays first.
    pub fn choose(&mut self, game: &Game, limits: &Limits) -> Result<SearchResult> {
        let limits = self.chooser.limits(limits);
        let mut result = match &mut self.search {
            Search::Classic(classic) => {
                classic.forget();
                classic.think(game, &limits, &|| Duration::ZERO, &mut |_| {})
            }
            Search::Tree(tree, network) => {
                if network.knows_every_strength() && !network.has_chosen_rating {
                    tree.options.rating = self.chooser.rating(game, &limits);
                }
                tree.forget();
                tree.start(game, &limits);
                while let Some(batch) = tree.next_batch(Duration::ZERO) {
                    let evaluations = network.evaluate(batch)?;
                    tree.receive(&evaluations);
                }
                tree.result()
            }
        };
        self.chooser.choose(game, &limits, &mut result.lines);
        Ok(result)
    }

    /// A network's last tree, so many plies deep.
    pub fn branches(&self, plies: usize) -> Option<Branch> {
        match &self.search {
            Search::Tree(tree, _) => Some(tree.branches(plies)),
            Search::Classic(_) => None,
        }
    }
}

impl FindLines for Player {
    type Error = Refusal;

    fn find_lines(&mut self, game: &Game, limits: &Limits) -> Result<Vec<Assessment>> {
        Ok(self
            .choose(game, limits)?
            .lines
            .into_iter()
            .map(Assessment::from)
            .collect())
    }
}
