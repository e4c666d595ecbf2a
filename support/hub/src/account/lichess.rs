//! Lichess's export of a user's games, a page at a time.

use std::path::PathBuf;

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
            .map(|page| self.folder.join(page.file_name()))
            .collect())
    }

    fn page(&self, query: &[(&str, String)]) -> Result<Vec<Game>> {
        let ask = || {
            let mut url = address(
                ENDPOINT,
                "https://lichess.org",
                ["api", "games", "user", self.account.user()],
            )?;
            url.query_pairs_mut()
                .extend_pairs([("pgnInJson", "true"), ("clocks", "true")])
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

    /// Returns how many games were new.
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
            games: games.len(),
        };
        index.pages.push(page);
        index.pages.sort_by_key(|page| std::cmp::Reverse(page.newest));
        let texts: Vec<_> = games.into_iter().map(|game| game.pgn).collect();
        self.keep(&page.file_name(), &texts, index)?;
        self.tell(index.games())?;
        Ok(page.games)
    }
}
