//! Sources by name. A file is read as it arrives and kept in a cache, so a job with a limit
//! downloads only what it needs, and the next job goes on from there.

mod client;
mod download;
pub mod hub;
mod hugging_face;
mod kaggle;

use std::path::PathBuf;

use client::Client;
use download::Cached;
use url::Url;

use crate::input::{read_counted, read_file};
use crate::prepare::{Intake, Reading, Stop};

const LICHESS: &str = "https://database.lichess.org";

/// A file on the web.
struct Source {
    url: Url,
    /// The `Authorization` header, for this URL's own server alone.
    authorization: Option<String>,
    /// What to do if the server refuses, or has no such file.
    advice: &'static str,
}

impl Source {
    /// An address that this server gave for sending a file to. It is signed, and gets no token.
    fn storage(&self, href: &str) -> Result<Source, String> {
        let url = Url::parse(href)
            .ok()
            .filter(|url| url.scheme() == "https" || url.scheme() == self.url.scheme());
        let url = url.ok_or("the server gave an address that is broken or not secure")?;
        Ok(Source {
            url,
            authorization: None,
            advice: "run the command again",
        })
    }
}

pub(crate) fn read(name: &str, intake: &mut Intake) -> Reading {
    let client = Client::new();
    let source = match name.split_once(':') {
        Some(("lichess", which)) => lichess(which),
        Some(("kaggle", which)) => kaggle::source(which),
        Some(("hf", which)) => {
            for (file, source) in hugging_face::sources(which, &client).map_err(Stop::Unreadable)? {
                intake.member(format!("hf:{file}"), |intake| fetch(&client, &source, intake))?;
            }
            return Ok(());
        }
        _ => Url::parse(name)
            .map(|url| Source {
                url,
                authorization: None,
                advice: "check the address",
            })
            .map_err(|error| format!("is not an address: {error}")),
    };
    fetch(&client, &source.map_err(Stop::Unreadable)?, intake)
}

fn fetch(client: &Client, source: &Source, intake: &mut Intake) -> Reading {
    match download::open(client, source, &cache_folder(), intake.file_name())? {
        Cached::Whole(path) => {
            intake.note(format_args!(
                "read from {}; delete that to download it again",
                path.display()
            ));
            intake
                .meter()
                .expect(path.metadata().map_or(0, |metadata| metadata.len()));
            read_file(&path, intake)
        }
        Cached::Arriving(mut download) => {
            intake.meter().expect(download.size().unwrap_or(0));
            let reading = read_counted(&mut download, intake);
            if matches!(reading, Err(Stop::Unreadable(_))) {
                // Perhaps a login page; keeping it would hide the real file next time.
                download.discard();
            }
            reading
        }
    }
}

fn lichess(which: &str) -> Result<Source, String> {
    let is_month = |(year, month): (&str, &str)| {
        which.len() == 7
            && year.parse().is_ok_and(|year: u16| year >= 2013)
            && month.parse().is_ok_and(|month: u8| (1..=12).contains(&month))
    };
    let file = match which {
        "puzzles" => vec!["lichess_db_puzzle.csv.zst".to_owned()],
        "evals" => vec!["lichess_db_eval.jsonl.zst".to_owned()],
        month if month.split_once('-').is_some_and(is_month) => {
            vec![
                "standard".to_owned(),
                format!("lichess_db_standard_rated_{month}.pgn.zst"),
            ]
        }
        _ => {
            return Err("write a month from lichess:2013-01 on, lichess:puzzles or lichess:evals".to_owned());
        }
    };
    let url = address(
        "CHESSMARRO_LICHESS_ENDPOINT",
        LICHESS,
        file.iter().map(String::as_str),
    )?;
    Ok(Source {
        url,
        authorization: None,
        advice: "a month appears some days after it ends",
    })
}

/// A service's address, or the one in its variable, with each of `path` added as one segment.
fn address<'a>(variable: &str, usual: &str, path: impl IntoIterator<Item = &'a str>) -> Result<Url, String> {
    let not_an_address = || format!("{variable} is not an http or https address");
    let mut url =
        Url::parse(&setting(variable).unwrap_or_else(|| usual.to_owned())).map_err(|_| not_an_address())?;
    url.path_segments_mut()
        .map_err(|()| not_an_address())?
        .pop_if_empty()
        .extend(path);
    Ok(url)
}

/// Splits `owner/name/more/of/a/path`.
fn repository(which: &str) -> Option<(&str, &str, Option<&str>)> {
    let mut parts = which.trim_end_matches('/').splitn(3, '/');
    let is_sound = which
        .trim_end_matches('/')
        .split('/')
        .all(|part| !matches!(part, "" | "." | ".."));
    Some((parts.next()?, parts.next()?, parts.next())).filter(|_| is_sound)
}

fn setting(variable: &str) -> Option<String> {
    std::env::var(variable)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

/// A token that a service's own tool saved.
fn token_in(path: &std::path::Path) -> Option<String> {
    crate::read_text(path, 64 << 10)
        .ok()
        .map(|token| token.trim().to_owned())
        .filter(|token| !token.is_empty())
}

fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(std::env::temp_dir)
}

fn user_cache() -> PathBuf {
    setting("XDG_CACHE_HOME").map_or_else(|| home().join(".cache"), PathBuf::from)
}

fn cache_folder() -> PathBuf {
    setting("CHESSMARRO_CACHE")
        .map_or_else(|| user_cache().join("chessmarro"), PathBuf::from)
        .join("downloads")
}
