//! A download that is read as it arrives, saved as it is read, and resumed where it broke off.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use backon::BlockingRetryable;
use chessmarro_io::{AtPath, make_folder, open_locked, rename_over, with_suffix};
use ureq::BodyReader;
use xxhash_rust::xxh3::xxh3_64;

use crate::client::{Client, PAUSES, header};
use crate::error::{Error, Problem, Result};
use crate::source::Source;

/// A file in the cache.
pub enum Cached<'a> {
    Whole(PathBuf),
    Arriving(Box<Download<'a>>),
}

/// Reading it gives the bytes that an earlier run saved, and then the rest from the server.
pub struct Download<'a> {
    client: &'a Client,
    source: &'a Source,
    name: String,
    /// Where the whole file will be. Until then it is `.part`, with its `.version` beside it.
    path: PathBuf,
    part: File,
    /// Bytes in the part.
    saved: u64,
    /// Bytes handed to the reader.
    given: u64,
    size: Option<u64>,
    /// The ETag or the date, which tells whether the part is of the file that the server has now.
    version: Option<String>,
    /// `None` once the file is whole.
    body: Option<BodyReader<'static>>,
}

/// `name` is what errors call the source.
pub(crate) fn open<'a>(
    client: &'a Client,
    source: &'a Source,
    folder: &Path,
    name: &str,
) -> Result<Cached<'a>> {
    let path = folder.join(cache_name(source));
    if path.is_file() {
        return Ok(Cached::Whole(path));
    }
    make_folder(folder)?;
    let part = open_locked(&with_suffix(&path, ".part"), &path)?;
    let version = fs::read_to_string(with_suffix(&path, ".version"))
        .ok()
        .filter(|version| !version.is_empty());
    let saved = part.metadata().at(&path)?.len();
    let mut download = Download {
        client,
        source,
        name: name.to_owned(),
        path,
        part,
        saved,
        given: 0,
        size: None,
        version,
        body: None,
    };
    if let Err(error) = download.connect() {
        if download.saved == 0 {
            download.discard();
        }
        return Err(error);
    }
    Ok(Cached::Arriving(Box::new(download)))
}

/// Unique to the address, and ending like it so that a person can tell the files apart.
fn cache_name(source: &Source) -> String {
    let last = source.url.path().rsplit('/').next().unwrap_or_default();
    let readable: String = last
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "._-".contains(*c))
        .take(80)
        .collect();
    format!("{:016x}-{readable}", xxh3_64(source.url.as_str().as_bytes()))
}

impl Download<'_> {
    /// In bytes, if the server has said.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// Where the file will be, once it is whole.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Deletes all of it from the cache.
    pub fn discard(&self) {
        for suffix in ["", ".part", ".version"] {
            let _ = fs::remove_file(with_suffix(&self.path, suffix));
        }
    }

    pub(crate) fn read_some(&mut self, out: &mut [u8]) -> Result<usize> {
        let read = if out.is_empty() {
            0
        } else if self.given < self.saved {
            self.part.read(out).at(&self.path)?
        } else {
            self.receive_or_reconnect(out)?
        };
        self.given += read as u64;
        Ok(read)
    }

    /// Asks for what is missing.
    fn connect(&mut self) -> Result<()> {
        let mut headers = Vec::new();
        // With no version, a part from an earlier run could be of another file.
        if self.saved > 0 && (self.version.is_some() || self.given > 0) {
            headers.push(("range", format!("bytes={}-", self.saved)));
            headers.extend(self.version.clone().map(|version| ("if-range", version)));
        }
        let response = self
            .client
            .get(self.source, &headers)
            .map_err(|problem| problem.about(&self.name))?;
        let version = header(&response, "etag")
            .filter(|tag| !tag.starts_with("W/"))
            .or(header(&response, "last-modified"))
            .map(str::to_owned);
        let range = header(&response, "content-range")
            .and_then(|range| range.strip_prefix("bytes ")?.split_once('/'));
        let start = range.and_then(|(span, _)| span.split('-').next()?.parse().ok());
        let size = range.map_or(response.body().content_length(), |(_, size)| size.parse().ok());
        let is_same_file =
            (version == self.version || version.is_none()) && (self.size.is_none() || size == self.size);
        let already_have = match response.status().as_u16() {
            416 if size == Some(self.saved) => return self.complete(),
            206 if is_same_file && start == Some(self.saved) => 0,
            200 if self.given == 0 => {
                return self.start_afresh(version, size, response.into_body().into_reader());
            }
            200 if is_same_file => self.saved,
            _ if self.given == 0 && !headers.is_empty() => {
                self.version = None;
                return self.connect();
            }
            _ => {
                self.discard();
                return Err(Problem::FileChanged.about(&self.name));
            }
        };
        let mut body = response.into_body().into_reader();
        // If this fails, so does the next read, which then connects again.
        let _ = io::copy(&mut body.by_ref().take(already_have), &mut io::sink());
        self.size = size;
        self.body = Some(body);
        Ok(())
    }

    fn start_afresh(
        &mut self,
        version: Option<String>,
        size: Option<u64>,
        body: BodyReader<'static>,
    ) -> Result<()> {
        self.part.set_len(0).at(&self.path)?;
        self.part.rewind().at(&self.path)?;
        let version_file = with_suffix(&self.path, ".version");
        fs::write(version_file, version.as_deref().unwrap_or_default()).at(&self.path)?;
        self.saved = 0;
        self.version = version;
        self.size = size;
        self.body = Some(body);
        Ok(())
    }

    fn complete(&mut self) -> Result<()> {
        self.body = None;
        self.size = Some(self.saved);
        self.part.sync_all().at(&self.path)?;
        rename_over(&with_suffix(&self.path, ".part"), &self.path).at(&self.path)?;
        // On Windows a lock keeps readers out too.
        let _ = self.part.unlock();
        Ok(fs::remove_file(with_suffix(&self.path, ".version")).at(&self.path)?)
    }

    fn receive_or_reconnect(&mut self, out: &mut [u8]) -> Result<usize> {
        let mut is_retry = false;
        let attempt = || {
            if is_retry {
                self.connect()?;
            }
            is_retry = true;
            self.receive(out)
        };
        let broke_off = |error: &Error| {
            matches!(
                error,
                Error::Remote {
                    problem: Problem::DownloadBrokeOff { .. },
                    ..
                }
            )
        };
        attempt.retry(PAUSES.into_iter()).when(broke_off).call()
    }

    fn receive(&mut self, out: &mut [u8]) -> Result<usize> {
        let Some(body) = &mut self.body else {
            return Ok(0);
        };
        let cause = match body.read(out) {
            Ok(0) if self.size.is_none_or(|size| size == self.saved) => {
                self.complete()?;
                return Ok(0);
            }
            Ok(0) => io::ErrorKind::UnexpectedEof.into(),
            Ok(read) => {
                self.part.write_all(&out[..read]).at(&self.path)?;
                self.saved += read as u64;
                if self.size == Some(self.saved) {
                    self.complete()?;
                }
                return Ok(read);
            }
            Err(cause) => cause,
        };
        Err(Problem::DownloadBrokeOff { cause }.about(&self.name))
    }
}

impl Read for Download<'_> {
    /// Errors hold an [`Error`], so that a broken connection is not taken for a short file.
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.read_some(out).map_err(io::Error::other)
    }
}
