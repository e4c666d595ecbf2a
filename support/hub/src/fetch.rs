//! Whole files that are kept under their SHA-256 sum, and checked against it at every use.

use std::fs;
use std::path::{Path, PathBuf};

use chessmarro_io::{AtPath, AtomicFile, IfExists, OnProgress, Progress};
use xxhash_rust::xxh3::xxh3_64;

use crate::checksum::{SUMS_FILE, is_hexadecimal, sha256, sum_of};
use crate::client::Client;
use crate::download::{self, Cached};
use crate::error::{Problem, Result};
use crate::hugging_face::access::{authorization, hub_address};
use crate::hugging_face::name::with_slashes;
use crate::settings::cache_folder;
use crate::source::{Source, split_repository};

const ADVICE: &str = "check the name, and that `chessmarro publish` made it; a private model needs HF_TOKEN, or `hf auth login`";
const MAX_FILE_BYTES: u64 = 2 << 30;
/// The first copy may be a spoilt one from the cache.
const TRIES: usize = 2;

/// A file in the cache whose sum is right.
#[derive(Clone, Debug)]
pub struct Fetched {
    pub path: PathBuf,
    /// The bytes that were checked.
    pub content: Vec<u8>,
    /// Why the Hub could not be asked whether there is a newer one.
    pub offline: Option<String>,
}

/// One revision of a model on Hugging Face.
struct Revision<'a> {
    owner: &'a str,
    model: &'a str,
    revision: String,
}

impl<'a> Revision<'a> {
    fn parse(name: &'a str) -> Result<Self, Problem> {
        let path = name.split_once(':').map_or(name, |(_, path)| path);
        let path = path.trim_start_matches('/');
        let (path, revision) = path.split_once('@').unwrap_or((path, "main"));
        match split_repository(path) {
            Some((owner, model, None)) if !matches!(revision, "" | "." | "..") => Ok(Revision {
                owner,
                model,
                revision: with_slashes(revision),
            }),
            _ => Err(Problem::BadName {
                form: "hf:user/name or hf:user/name@revision",
            }),
        }
    }

    /// A commit never changes, unlike a branch or a tag.
    fn is_commit(&self) -> bool {
        is_hexadecimal(&self.revision, 40)
    }

    fn source(&self, file: &str) -> Result<Source, Problem> {
        Ok(Source {
            url: hub_address([self.owner, self.model, "resolve", &self.revision, file])?,
            authorization: authorization(),
            advice: ADVICE,
        })
    }
}

/// Fetches `file` from `hf:owner/name` or `hf:owner/name@revision`. `progress` counts bytes.
///
/// # Errors
/// When the repository has no sum for it, or when two downloads in a row do not match that sum.
pub fn fetch(name: &str, file: &str, progress: &mut OnProgress) -> Result<Fetched> {
    let named = |problem: Problem| problem.about(name);
    let revision = Revision::parse(name).map_err(named)?;
    let client = Client::new();
    let folder = cache_folder().join("models");
    let sums_source = revision.source(SUMS_FILE).map_err(named)?;
    let key = xxh3_64(sums_source.url.as_str().as_bytes());
    let saved_sums = folder.join(format!("{key:016x}.sums"));
    let (sums, offline) = match fs::read_to_string(&saved_sums).ok() {
        Some(known) if revision.is_commit() => (known, None),
        known => match (client.get_text(&sums_source), known) {
            (Ok(sums), _) => (sums, None),
            (Err(problem), Some(known)) if problem.is_temporary() => (known, Some(problem.to_string())),
            (Err(problem), _) => return Err(named(problem)),
        },
    };
    let sum = sum_of(&sums, file).ok_or_else(|| named(Problem::NoSum { file: file.into() }))?;
    let source = revision.source(file).map_err(named)?;
    for _ in 0..TRIES {
        let path = download_whole(&client, &source, &folder.join(&sum), name, progress)?;
        let content = fs::read(&path).at(&path)?;
        if sha256(&content) == sum {
            // Only for a later use with no connection, so a cache that cannot be written is no failure.
            let _ = AtomicFile::write(&saved_sums, sums.as_bytes(), IfExists::Replace);
            return Ok(Fetched {
                path,
                content,
                offline,
            });
        }
        fs::remove_file(&path).at(&path)?;
    }
    Err(named(Problem::WrongSum { file: file.into() }))
}

fn download_whole(
    client: &Client,
    source: &Source,
    folder: &Path,
    name: &str,
    progress: &mut OnProgress,
) -> Result<PathBuf> {
    let mut download = match download::open(client, source, folder, name)? {
        Cached::Whole(path) => return Ok(path),
        Cached::Arriving(download) => download,
    };
    let mut buffer = vec![0; 1 << 16];
    let mut done = 0;
    let total = download.size().unwrap_or(0);
    while done.max(total) <= MAX_FILE_BYTES {
        match download.read_some(&mut buffer)? {
            0 => return Ok(download.path().to_owned()),
            read => done += read as u64,
        }
        Progress::new(0, done, total).report(progress)?;
    }
    download.discard();
    let max_gigabytes = MAX_FILE_BYTES >> 30;
    Err(Problem::TooLarge { max_gigabytes }.about(name))
}
