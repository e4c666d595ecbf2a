//! Lichess's export of a user's games, a page at a time.

use std::collections::BTreeSet;
use std::path::PathBuf;

use chessmarro_io::AtPath;
use serde::{Deserialize, Serialize};

use super::Fetch;
use crate::client::text_of;
use crate::error::{Problem, Result};
use crate::settings::address;
use crate::source::Source;

const ENDPOINT: &str = "CHESSMARRO_LICHESS_API";
/// Lichess sends some twenty games a second, so a page takes five.
const PAGE: usize = 100;

/// The pages cover one unbroken stretch of time.
#[derive(Default, Serialize, Deserialize)]
struct Index {
    /// The newest first.
    pages: Vec<Page>,
    has_first_game: bool,
    /// When the games began that were still being played. Lichess files a game under its start, however late it ends.
    unfinished: BTreeSet<u64>,
}

/// Times are those at which games began, in milliseconds.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Page {
    oldest: u64,
    newest: u64,
    games: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Game {
    created_at: u64,
    pgn: String,
    status: Option<String>,
    variant: Option<String>,
}

impl Game {
    fn is_unfinished(&self) -> bool {
        matches!(self.status.as_deref(), Some("created" | "started"))
    }

    fn is_wanted(&self) -> bool {
        !self.is_unfinished() && matches!(self.variant.as_deref(), None | Some("standard" | "fromPosition"))
    }
}

impl Page {
    fn file_name(&self) -> String {
        format!("{}.pgn", self.newest)
    }
}

impl Index {
    fn games(&self) -> usize {
        self.pages.iter().map(|page| page.games).sum()
    }
}

impl Fetch<'_, '_> {
    pub(super) fn lichess_files(&mut self) -> Result<Vec<PathBuf>> {
        let mut index: Index = self.index();
        self.add_late_games(&mut index)?;
        while let Some(known) = index.pages.first() {
            let games = self.page(&[
                ("since", (known.newest + 1).to_string()),
                ("sort", "dateAsc".into()),
            ])?;
            if self.add_page(&mut index, games)? < PAGE {
                break;
            }
        }
        while !index.has_first_game && index.games() < self.wanted {
            let until = index
                .pages
                .last()
                .map(|known| ("until", known.oldest.saturating_sub(1).to_string()));
            let games = self.page(until.as_slice())?;
            index.has_first_game = games.len() < PAGE;
            if self.add_page(&mut index, games)? == 0 {
                break;
            }
        }
        Ok(index
            .pages
            .iter()
            .filter(|page| page.games > 0)
            .map(|page| self.folder.join(page.file_name()))
            .collect())
    }

    /// Puts each game that has ended since the last call into the page of its start.
    fn add_late_games(&mut self, index: &mut Index) -> Result<()> {
        if index.unfinished.is_empty() {
            return Ok(());
        }
        let playing = self.page(&[("finished", "false".into())])?;
        for began in index.unfinished.clone() {
            if playing
                .iter()
                .any(|game| game.created_at == began && game.is_unfinished())
            {
                continue;
            }
            let mut games = self.page(&[("since", began.to_string()), ("until", (began + 1).to_string())])?;
            games.retain(|game| game.created_at == began);
            let page = index
                .pages
                .iter_mut()
                .find(|page| (page.oldest..=page.newest).contains(&began));
            let Some(page) = page.filter(|_| !games.iter().any(Game::is_unfinished)) else {
                continue;
            };
            let (name, path) = (page.file_name(), self.folder.join(page.file_name()));
            let earlier = std::fs::read_to_string(&path).at(&path)?;
            let mut texts: Vec<_> = games
                .into_iter()
                .filter(Game::is_wanted)
                .map(|game| game.pgn)
                .collect();
            page.games += texts.len();
            // A call that was stopped may have written the file, but not the index.
            texts.retain(|pgn| !earlier.starts_with(pgn.trim()));
            texts.push(earlier);
            index.unfinished.remove(&began);
            self.keep(&name, &texts, index)?;
        }
        Ok(())
    }

    fn page(&self, query: &[(&str, String)]) -> Result<Vec<Game>> {
        let ask = || {
            let mut url = address(
                ENDPOINT,
                "https://lichess.org",
                ["api", "games", "user", self.account.user()],
            )?;
            url.query_pairs_mut()
                .extend_pairs([("pgnInJson", "true"), ("clocks", "true"), ("ongoing", "true")])
                .append_pair("max", &PAGE.to_string())
                .extend_pairs(query);
            let accept = [("accept", "application/x-ndjson".to_owned())];
            let text = text_of(
                &mut self
                    .client
                    .get(&Source::public(url, "try again later"), &accept)?,
            )?;
            let games = serde_json::Deserializer::from_str(&text)
                .into_iter()
                .collect::<Result<Vec<_>, _>>();
            games.map_err(|error| Problem::AnswerUnreadable {
                column: error.column(),
            })
        };
        ask().map_err(|problem| self.failed(problem))
    }

    /// Returns how many games were new, wanted or not.
    fn add_page(&mut self, index: &mut Index, mut games: Vec<Game>) -> Result<usize> {
        let known = index.pages.last().zip(index.pages.first());
        let is_known = |time| known.is_some_and(|(last, first)| (last.oldest..=first.newest).contains(&time));
        games.retain(|game| !is_known(game.created_at));
        games.sort_by_key(|game| std::cmp::Reverse(game.created_at));
        let Some((newest, oldest)) = games.first().zip(games.last()) else {
            return Ok(0);
        };
        let page = Page {
            oldest: oldest.created_at,
            newest: newest.created_at,
            games: games.iter().filter(|game| game.is_wanted()).count(),
        };
        let new_games = games.len();
        index.unfinished.extend(
            games
                .iter()
                .filter(|game| game.is_unfinished())
                .map(|game| game.created_at),
        );
        index.pages.push(page);
        index.pages.sort_by_key(|page| std::cmp::Reverse(page.newest));
        let texts: Vec<_> = games
            .into_iter()
            .filter(Game::is_wanted)
            .map(|game| game.pgn)
            .collect();
        self.keep(&page.file_name(), &texts, index)?;
        self.tell(index.games())?;
        Ok(new_games)
    }
}
