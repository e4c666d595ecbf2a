//! Chess.com's published data, which has an archive for each month that a user played in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Fetch;
use crate::client::{header, json_of};
use crate::error::{Problem, Result};
use crate::settings::address;
use crate::source::Source;

const ENDPOINT: &str = "CHESSMARRO_CHESSCOM_API";

/// By file name.
type Index = BTreeMap<String, Month>;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Month {
    games: usize,
    etag: Option<String>,
    /// Whether a later month had begun when it was fetched, so that it can no longer change.
    is_over: bool,
}

#[derive(Deserialize)]
struct Archives {
    archives: Vec<String>,
}

#[derive(Deserialize)]
struct Archive {
    games: Vec<Game>,
}

#[derive(Deserialize)]
struct Game {
    /// Bughouse games have none.
    pgn: Option<String>,
    #[serde(default)]
    end_time: u64,
}

/// The year and the month that an archive's address ends in. Nothing else of that address is used.
fn month_of(address: &str) -> Option<(u16, u8)> {
    let mut parts = address.rsplit('/');
    let month = parts.next()?.parse().ok()?;
    Some((parts.next()?.parse().ok()?, month))
}

impl Fetch<'_, '_> {
    fn source(&self, more: &[&str]) -> Result<Source, Problem> {
        let path = ["pub", "player", self.account.user(), "games"];
        let url = address(
            ENDPOINT,
            "https://api.chess.com",
            path.iter().chain(more).copied(),
        )?;
        Ok(Source::public(
            url,
            "set CHESSMARRO_CONTACT to an address at which Chess.com can reach you",
        ))
    }

    pub(super) fn chess_com_files(&mut self) -> Result<Vec<PathBuf>> {
        let list = || json_of::<Archives>(&mut self.client.get(&self.source(&["archives"])?, &[])?);
        let archives = list().map_err(|problem| self.failed(problem))?.archives;
        let mut months: Vec<_> = archives.iter().filter_map(|address| month_of(address)).collect();
        months.sort();
        let mut index: Index = self.index();
        let mut files = Vec::new();
        let mut games = 0;
        for (age, &month) in months.iter().rev().enumerate() {
            let name = format!("{}-{:02}.pgn", month.0, month.1);
            let known = index.get(&name).cloned().unwrap_or_default();
            if !known.is_over
                && let Some((texts, etag)) = self
                    .month(month, &known)
                    .map_err(|problem| self.failed(problem))?
            {
                let fetched = Month {
                    games: texts.len(),
                    etag,
                    is_over: age > 0,
                };
                index.insert(name.clone(), fetched);
                self.keep(&name, &texts, &index)?;
            }
            let in_month = index.get(&name).map_or(0, |month| month.games);
            files.extend((in_month > 0).then(|| self.folder.join(&name)));
            games += in_month;
            self.tell(games)?;
            if games >= self.wanted {
                break;
            }
        }
        Ok(files)
    }

    /// Its games, the newest first, and its tag. `None` if it has not changed.
    fn month(&self, (year, month): (u16, u8), known: &Month) -> Result<Option<Fetched>, Problem> {
        let source = self.source(&[&year.to_string(), &format!("{month:02}")])?;
        let condition = known.etag.clone().map(|etag| ("if-none-match", etag));
        let mut response = self.client.get(&source, condition.as_slice())?;
        if response.status() == 304 {
            return Ok(None);
        }
        let mut games = json_of::<Archive>(&mut response)?.games;
        games.sort_by_key(|game| std::cmp::Reverse(game.end_time));
        let texts = games.into_iter().filter_map(|game| game.pgn).collect();
        Ok(Some((texts, header(&response, "etag").map(str::to_owned))))
    }
}

type Fetched = (Vec<String>, Option<String>);
