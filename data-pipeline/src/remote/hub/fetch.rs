//! A published file from Hugging Face, kept under its sum and checked against it at every use.

use std::fs;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::{SUMS_FILE, sha256};
use crate::Progress;
use crate::atomic::{AtomicFile, IfExists};
use crate::error::{AtPath, Error, Result};
use crate::remote::client::{Client, text_of};
use crate::remote::download::{self, Cached};
use crate::remote::hugging_face::{authorization, hub_address};
use crate::remote::{Source, cache_folder, repository};

const ADVICE: &str = "check the name, and that `chessmarro publish` made it; a private model needs HF_TOKEN, or `hf auth login`";
const LARGEST_FILE: u64 = 2 << 30;

/// A file in the cache whose sum is right.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fetched {
    /// Where it is.
    pub path: PathBuf,
    /// Why the Hub could not be asked whether there is a newer one.
    pub offline: Option<String>,
}

/// Fetches `file` from `hf:owner/name` or `hf:owner/name@revision`. `progress` counts bytes.
///
/// # Errors
/// When the repository has no sum for it, or when two downloads in a row do not match that sum.
pub fn fetch(
    name: &str,
    file: &str,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<Fetched> {
    let failed = |problem| Error::input(name, problem);
    let which = name
        .split_once(':')
        .map_or(name, |(_, which)| which)
        .trim_start_matches('/');
    let (which, revision) = which.split_once('@').unwrap_or((which, "main"));
    let Some((owner, model, None)) = repository(which).filter(|_| !matches!(revision, "" | "." | ".."))
    else {
        return Err(failed(
            "write it as hf:user/name or hf:user/name@revision".to_owned(),
        ));
    };
    let source = |file| {
        let url = hub_address([owner, model, "resolve", revision, file]).map_err(failed)?;
        Ok::<_, Error>(Source {
            url,
            authorization: authorization(),
            advice: ADVICE,
        })
    };
    let client = Client::new();
    let folder = cache_folder().join("models");
    let sums_source = source(SUMS_FILE)?;
    let saved = folder.join(format!(
        "{:016x}.sums",
        xxh3_64(sums_source.url.as_str().as_bytes())
    ));
    let is_commit = revision.len() == 40 && is_hexadecimal(revision);
    let (sums, offline) = match fs::read_to_string(&saved).ok() {
        Some(known) if is_commit => (known, None),
        known => match (
            client
                .get(&sums_source, &[])
                .and_then(|mut response| text_of(&mut response)),
            known,
        ) {
            (Ok(sums), _) => (sums, None),
            (Err(failure), Some(known)) if failure.is_passing() => (known, Some(failure.problem)),
            (Err(failure), _) => return Err(failed(failure.problem)),
        },
    };
    let sum = sum_of(&sums, file).ok_or_else(|| failed(format!("its {SUMS_FILE} has no sum for {file}")))?;
    for _ in 0..2 {
        let path = download(&client, &source(file)?, &folder.join(&sum), name, progress)?;
        if sha256(&fs::read(&path).at(&path)?) == sum {
            // Only for a later use with no connection, so a cache that cannot be written is no failure.
            let _ = AtomicFile::write(&saved, sums.as_bytes(), IfExists::Replace);
            return Ok(Fetched { path, offline });
        }
        fs::remove_file(&path).at(&path)?;
    }
    Err(failed(format!(
        "{file} does not match its SHA-256 sum, so it was not used; try again, or ask its owner to publish it again"
    )))
}

/// The bytes that have this SHA-256 sum: those kept from an earlier call, else those that `other_way` gives,
/// else those at `url`. `progress` counts bytes.
///
/// # Errors
/// When the download fails, or has another sum.
pub fn fetch_pinned(
    url: &str,
    sum: &str,
    other_way: impl FnOnce() -> Option<Vec<u8>>,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<Vec<u8>> {
    let kept = cache_folder().join(sum);
    let is_right = |bytes: &Vec<u8>| sha256(bytes) == sum;
    if let Some(bytes) = fs::read(&kept).ok().filter(is_right) {
        return Ok(bytes);
    }
    let downloaded = || {
        let address = url.parse().map_err(|error| Error::input(url, error))?;
        let source = Source {
            url: address,
            authorization: None,
            advice: "try again later",
        };
        let path = download(&Client::new(), &source, &cache_folder(), url, progress)?;
        let bytes = fs::read(&path)
            .and_then(|bytes| fs::remove_file(&path).map(|()| bytes))
            .at(&path)?;
        Some(bytes).filter(is_right).ok_or(Error::input(
            url,
            "it does not match its SHA-256 sum, so it was not used",
        ))
    };
    let bytes = other_way().filter(is_right).map_or_else(downloaded, Ok)?;
    // A cache that cannot be written only costs another download.
    let _ = AtomicFile::write(&kept, &bytes, IfExists::Replace);
    Ok(bytes)
}

fn is_hexadecimal(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn sum_of(sums: &str, file: &str) -> Option<String> {
    let entries = sums
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(|line| line.split_once(' '));
    let mut own = entries.filter(|(_, name)| name.trim().trim_start_matches('*') == file);
    own.find(|(sum, _)| sum.len() == 64 && is_hexadecimal(sum))
        .map(|(sum, _)| sum.to_ascii_lowercase())
}

fn download(
    client: &Client,
    source: &Source,
    folder: &Path,
    name: &str,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<PathBuf> {
    let mut download = match download::open(client, source, folder, name)? {
        Cached::Whole(path) => return Ok(path),
        Cached::Arriving(download) => download,
    };
    let mut buffer = vec![0; 1 << 16];
    let mut done = 0;
    let total = download.size().unwrap_or(0);
    while done.max(total) <= LARGEST_FILE {
        match download
            .read(&mut buffer)
            .map_err(|error| error.downcast().unwrap_or_else(|error| Error::input(name, error)))?
        {
            0 => return Ok(download.path().to_owned()),
            read => done += read as u64,
        }
        if progress(Progress::new(0, done, total)).is_break() {
            return Err(Error::Cancelled);
        }
    }
    download.discard();
    Err(Error::input(
        name,
        format!("a model may have at most {} GB", LARGEST_FILE >> 30),
    ))
}
