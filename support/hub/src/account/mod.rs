//! A player's own games, from Lichess or Chess.com. What was fetched is kept in a folder, so that the next call
//! asks only for what is new.

mod chess_com;
mod lichess;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use chessmarro_io::{AtomicFile, IfExists, OnProgress, Progress, make_folder, open_locked};

use crate::client::Client;
use crate::error::{Problem, Result};
use crate::settings::cache_folder;

const FORM: &str = "lichess:@USER or chesscom:@USER, with only letters, digits, '-' and '_' in the name";
const MAX_NAME_CHARS: usize = 50;

/// Both services ask for one request at a time.
static FETCHING: Mutex<()> = Mutex::new(());

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    service: Service,
    user: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Service {
    Lichess,
    ChessCom,
}

/// An account's games, as far as they could be had.
#[derive(Default)]
pub struct Fetched {
    /// PGN, the newest games first.
    pub files: Vec<PathBuf>,
    /// For each month that the service did not give, why not. The next call asks for it again.
    pub missing: Vec<crate::Error>,
}

/// One call's work.
struct Fetch<'a, 'b> {
    account: &'a Account,
    client: Client,
    folder: PathBuf,
    wanted: usize,
    progress: &'a mut OnProgress<'b>,
}

impl Account {
    /// Whether a name is meant as an account, however well it is written.
    pub fn is_meant(name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        ["lichess:@", "chesscom:", "chess.com:"]
            .iter()
            .any(|start| name.starts_with(start))
    }

    /// Reads `lichess:@USER` or `chesscom:@USER`.
    pub fn parse(name: &str) -> Result<Self, Problem> {
        let lower = name.trim().to_ascii_lowercase();
        let (service, user) = match lower.split_once(":@") {
            Some(("lichess", user)) => (Service::Lichess, user),
            Some(("chesscom" | "chess.com", user)) => (Service::ChessCom, user),
            _ => return Err(Problem::BadName { form: FORM }),
        };
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if !(1..=MAX_NAME_CHARS).contains(&user.len()) || !user.bytes().all(is_allowed) {
            return Err(Problem::BadName { form: FORM });
        }
        Ok(Account {
            service,
            user: user.to_owned(),
        })
    }

    /// In lower case, as both services take it.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// Brings the copy in `cache`, or else in the user's own cache, up to date. It goes back until it has
    /// `wanted` games of standard chess, and may have more. `progress` counts games.
    ///
    /// # Errors
    /// For an unknown account or one with no games, and when the service cannot be reached.
    pub fn fetch(&self, cache: Option<&Path>, wanted: usize, progress: &mut OnProgress) -> Result<Fetched> {
        let _one_at_a_time = FETCHING.lock().unwrap_or_else(PoisonError::into_inner);
        let cache = cache.map_or_else(cache_folder, Path::to_owned);
        let folder = cache.join(self.to_string().replace(":@", "-"));
        make_folder(&folder)?;
        let _lock = open_locked(&folder.join("lock"), &folder)?;
        let mut fetch = Fetch {
            account: self,
            client: Client::for_accounts(),
            folder,
            wanted,
            progress,
        };
        let mut fetched = match self.service {
            Service::Lichess => Fetched {
                files: fetch.lichess_files()?,
                ..Fetched::default()
            },
            Service::ChessCom => fetch.chess_com_files()?,
        };
        if fetched.files.is_empty() {
            return Err(fetched.missing.pop().unwrap_or(Problem::NoGames.about(self)));
        }
        Ok(fetched)
    }

    /// What the user should know of the service's games.
    pub fn caveat(&self) -> Option<&'static str> {
        (self.service == Service::ChessCom)
            .then_some("Chess.com may not list the games of the last twelve hours yet")
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let service = match self.service {
            Service::Lichess => "lichess",
            Service::ChessCom => "chesscom",
        };
        write!(f, "{service}:@{}", self.user)
    }
}

impl Fetch<'_, '_> {
    fn failed(&self, problem: Problem) -> crate::Error {
        match problem {
            // Chess.com answers 404 for its own failures too.
            Problem::Refused {
                status,
                said: Some(said),
                ..
            } if said.to_lowercase().contains("internal error") => Problem::Unavailable {
                status,
                said: Some(said),
                wait_seconds: None,
            },
            _ if matches!(problem.status(), Some(404 | 410)) => Problem::NoAccount,
            _ => problem,
        }
        .about(self.account)
    }

    fn tell(&mut self, games: usize) -> Result<()> {
        let flow = (self.progress)(Progress::new(games as u64, 0, 0));
        Ok(flow.continue_value().ok_or(chessmarro_io::Error::Cancelled)?)
    }

    /// What an earlier call noted of the files.
    fn index<T: serde::de::DeserializeOwned + Default>(&self) -> T {
        // Without it, everything is simply fetched again.
        let bytes = std::fs::read(self.folder.join("index.json")).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// The games first, so that the index never names a file that is not there.
    fn keep(&self, name: &str, games: &[String], index: &impl serde::Serialize) -> Result<()> {
        let text: String = games.iter().map(|pgn| format!("{}\n\n", pgn.trim())).collect();
        AtomicFile::write(&self.folder.join(name), text.as_bytes(), IfExists::Replace)?;
        let index = serde_json::to_vec(index).expect("plain data");
        Ok(AtomicFile::write(
            &self.folder.join("index.json"),
            &index,
            IfExists::Replace,
        )?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_only_ever_a_name() {
        assert_eq!(
            Account::parse(" Chess.com:@Owl_1").unwrap().to_string(),
            "chesscom:@owl_1"
        );
        for name in [
            "lichess:@",
            "lichess:@../x",
            "lichess:@a?b",
            "chesscom:owl",
            "http:@owl",
        ] {
            assert!(Account::parse(name).is_err(), "{name}");
        }
    }
}
