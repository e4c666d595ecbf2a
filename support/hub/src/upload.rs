//! What uploads to either service have in common.

use chessmarro_io::{IfExists, OnProgress, Progress};

use crate::checksum::File;
use crate::client::Client;
use crate::error::Problem;
use crate::source::Token;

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
    pub(crate) fn of(is_private: bool) -> Self {
        if is_private {
            Visibility::Private
        } else {
            Visibility::Public
        }
    }

    /// Fails if the repository is more open than was asked for.
    pub(crate) fn allows(self, actual: Visibility) -> Result<Visibility, Problem> {
        if (self, actual) == (Visibility::Private, Visibility::Public) {
            return Err(Problem::IsPublic);
        }
        Ok(actual)
    }
}

/// Where an upload went.
#[derive(Clone, Debug)]
pub struct Uploaded {
    /// The repository's page.
    pub url: String,
    /// Who may read it. A repository that was already there keeps its own.
    pub visibility: Visibility,
}

/// One upload under way.
pub(crate) struct Upload<'a> {
    pub client: Client,
    pub owner: &'a str,
    pub name: &'a str,
    pub is_space: bool,
    pub authorization: Token,
    pub files: &'a [File],
    pub visibility: Visibility,
    pub if_exists: IfExists,
    pub sent_bytes: u64,
    pub progress: &'a mut OnProgress<'a>,
}

impl Upload<'_> {
    pub fn report_sent(&mut self, bytes: usize) -> Result<(), Problem> {
        self.sent_bytes += bytes as u64;
        let total = self.files.iter().map(|file| file.content.len() as u64).sum();
        Progress::new(0, self.sent_bytes, total)
            .report(self.progress)
            .map_err(|_| Problem::UploadCancelled)
    }
}
