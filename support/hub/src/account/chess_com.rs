//! Chess.com's published data, which has an archive for each month that a user played in.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Fetch, Fetched};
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
    /// Whether it was fetched so long after its end that it can no longer change.
    is_final: bool,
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
    rules: Option<String>,
    #[serde(default)]
    end_time: u64,
}

/// The year and the month that an archive's address ends in. Nothing else of that address is used.
fn month_of(address: &str) -> Option<(u16, u8)> {
    let mut parts = address.rsplit('/');
    let month = parts.next()?.parse().ok()?;
    Some((parts.next()?.parse().ok()?, month))
}

/// Whether a month's last games must have been published. That may take twelve hours.
fn is_long_over((year, month): (u16, u8)) -> bool {
    /// No month ends more than three days from where months of mean length put it.
    const MEAN_MONTH: Duration = Duration::from_secs(2_629_746);
    const MARGIN: Duration = Duration::from_hours(5 * 24);
    let months = 12 * u32::from(year.saturating_sub(1970)) + u32::from(month);
    SystemTime::UNIX_EPOCH
        .elapsed()
        .is_ok_and(|now| now > MEAN_MONTH * months + MARGIN)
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
            "try again later, with CHESSMARRO_CONTACT set to an address at which Chess.com can reach you",
        ))
    }

    pub(super) fn chess_com_files(&mut self) -> Result<Fetched> {
        let list = || json_of::<Archives>(&mut self.client.get(&self.source(&["archives"])?, &[])?);
        let archives = list().map_err(|problem| self.failed(problem))?.archives;
        let mut months: Vec<_> = archives.iter().filter_map(|address| month_of(address)).collect();
        months.sort();
        let mut index: Index = self.index();
        let mut fetched = Fetched::default();
        let mut games = 0;
        for (age, &month) in months.iter().rev().enumerate() {
            let name = format!("{}-{:02}.pgn", month.0, month.1);
            let known = index.get(&name).cloned().unwrap_or_default();
            let is_final = age > 0 && is_long_over(month);
            match (!known.is_final).then(|| self.month(month, &known)) {
                None | Some(Ok(None)) => {}
                Some(Ok(Some((texts, etag)))) => {
                    index.insert(
                        name.clone(),
                        Month {
                            games: texts.len(),
                            etag,
                            is_final,
                        },
                    );
                    self.keep(&name, &texts, &index)?;
                }
                // These would be the same for every month.
                Some(Err(
                    problem @ (Problem::Unreachable { .. }
                    | Problem::Unavailable {
                        wait_seconds: Some(_),
                        ..
                    }),
                )) => {
                    return Err(problem.about(self.account));
                }
                Some(Err(problem)) => fetched
                    .missing
                    .push(problem.about(format!("{}, {}-{:02}", self.account, month.0, month.1))),
            }
            let in_month = index.get(&name).map_or(0, |month| month.games);
            fetched
                .files
                .extend((in_month > 0).then(|| self.folder.join(&name)));
            games += in_month;
            self.tell(games)?;
            if games >= self.wanted {
                break;
            }
        }
        Ok(fetched)
    }

    /// Its games, the newest first, and its tag. `None` if it has not changed.
    fn month(&self, (year, month): (u16, u8), known: &Month) -> Result<Option<Games>, Problem> {
        let source = self.source(&[&year.to_string(), &format!("{month:02}")])?;
        let condition = known.etag.clone().map(|etag| ("if-none-match", etag));
        let mut response = self.client.get(&source, condition.as_slice())?;
        if response.status() == 304 {
            return Ok(None);
        }
        let mut games = json_of::<Archive>(&mut response)?.games;
        games.retain(|game| {
            game.rules
                .as_deref()
                .is_none_or(|rules| matches!(rules, "chess" | "oddschess"))
        });
        games.sort_by_key(|game| std::cmp::Reverse(game.end_time));
        let texts = games.into_iter().filter_map(|game| game.pgn).collect();
        Ok(Some((texts, header(&response, "etag").map(str::to_owned))))
    }
}

type Games = (Vec<String>, Option<String>);
