//! Model repositories on Hugging Face and Kaggle: uploading to them, and fetching from the first.

mod fetch;
mod hugging_face;
mod kaggle;

use std::fmt;
use std::ops::ControlFlow;

pub use fetch::{Fetched, fetch, fetch_pinned};

use super::client::{Client, Failure};
use crate::Progress;
use crate::atomic::IfExists;
use crate::error::{Error, Result};

/// The file that lists the others' SHA-256 sums, as `sha256sum` writes it.
pub const SUMS_FILE: &str = "SHA256SUMS";

/// A file of a repository.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct File {
    /// Its name.
    pub name: String,
    /// Its bytes.
    pub content: Vec<u8>,
    /// Their SHA-256 sum, in hexadecimal.
    pub sha256: String,
}

impl File {
    /// Computes the sum.
    pub fn new(name: &str, content: impl Into<Vec<u8>>) -> Self {
        let content = content.into();
        File {
            name: name.to_owned(),
            sha256: sha256(&content),
            content,
        }
    }

    /// The [`SUMS_FILE`] of some files.
    pub fn sums(files: &[File]) -> Self {
        File::new(
            SUMS_FILE,
            files
                .iter()
                .map(|file| format!("{}  {}\n", file.sha256, file.name))
                .collect::<String>(),
        )
    }
}

fn sha256(bytes: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, bytes)
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Service {
    HuggingFace,
    Kaggle,
}

/// `hf:owner/name` or `kaggle:owner/name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    service: Service,
    owner: String,
    name: String,
}

/// Who may read a repository.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    /// Its owner.
    #[default]
    Private,
    /// Anyone.
    Public,
}

impl Visibility {
    fn of(is_private: bool) -> Self {
        if is_private {
            Visibility::Private
        } else {
            Visibility::Public
        }
    }

    /// Fails if the repository is more open than was asked for.
    fn allows(self, actual: Visibility) -> Result<Visibility, Failure> {
        if (self, actual) == (Visibility::Private, Visibility::Public) {
            let advice = "it exists and is public, so nothing was sent; add --public, or choose another name";
            return Err(advice.to_owned().into());
        }
        Ok(actual)
    }
}

/// Where an upload went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Uploaded {
    /// The repository's page.
    pub url: String,
    /// Who may read it. A repository that was already there keeps its own.
    pub visibility: Visibility,
}

/// One upload's files and terms.
struct Upload<'a> {
    client: Client,
    repository: &'a Repository,
    authorization: String,
    files: &'a [File],
    visibility: Visibility,
    if_exists: IfExists,
    sent: u64,
    progress: &'a mut dyn FnMut(Progress) -> ControlFlow<()>,
}

impl Upload<'_> {
    fn count(&mut self, bytes: usize) -> Result<(), Failure> {
        self.sent += bytes as u64;
        let total = self.files.iter().map(|file| file.content.len() as u64).sum();
        if (self.progress)(Progress::new(0, self.sent, total)).is_break() {
            return Err("stopped before the end; run the command again to finish"
                .to_owned()
                .into());
        }
        Ok(())
    }
}

impl Repository {
    /// `None` for text that starts with neither `hf:` nor `kaggle:`, in any case.
    pub fn parse(text: &str) -> Option<Result<Self>> {
        let (scheme, path) = text.split_once(':')?;
        let service = match scheme.to_ascii_lowercase().as_str() {
            "hf" => Service::HuggingFace,
            "kaggle" => Service::Kaggle,
            _ => return None,
        };
        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let parts = path
            .trim_matches('/')
            .split_once('/')
            .filter(|(owner, name)| is_name(owner) && is_name(name));
        let repository = parts.map(|(owner, name)| Repository {
            service,
            owner: owner.into(),
            name: name.into(),
        });
        let advice = format!("write it as {scheme}:user/name, with only letters, digits, '-', '_' and '.'");
        Some(repository.ok_or_else(|| Error::input(text, advice)))
    }

    /// Fails unless there is a token for its service. It asks the service nothing.
    pub fn check_token(&self) -> Result<()> {
        self.authorization().map(drop)
    }

    fn authorization(&self) -> Result<String> {
        let (found, advice) = match self.service {
            Service::HuggingFace => (Ok(super::hugging_face::authorization()), hugging_face::NO_TOKEN),
            Service::Kaggle => (super::kaggle::authorization(), kaggle::NO_TOKEN),
        };
        found
            .and_then(|found| found.ok_or(advice.to_owned()))
            .map_err(|problem| Error::input(self, problem))
    }

    /// Makes the repository if need be, and adds the files in one step, so that none appears unless
    /// all do. `progress` counts bytes.
    ///
    /// # Errors
    /// When the service refuses or stays out of reach, when the repository is public and
    /// `visibility` is not, or when files would be replaced against `if_exists`.
    pub fn upload(
        &self,
        files: &[File],
        visibility: Visibility,
        if_exists: IfExists,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Uploaded> {
        let client = Client::new();
        let authorization = self.authorization()?;
        let mut upload = Upload {
            client,
            repository: self,
            authorization,
            files,
            visibility,
            if_exists,
            sent: 0,
            progress,
        };
        let uploaded = match self.service {
            Service::HuggingFace => hugging_face::upload(&mut upload),
            Service::Kaggle => kaggle::upload(&mut upload),
        };
        uploaded.map_err(|failure| Error::input(self, failure.problem))
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.service == Service::Kaggle {
            "kaggle"
        } else {
            "hf"
        };
        write!(f, "{scheme}:{}/{}", self.owner, self.name)
    }
}
