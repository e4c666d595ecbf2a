//! The data files that a name stands for.

use url::Url;

use crate::client::Client;
use crate::download::{self, Cached};
use crate::error::{Problem, Result};
use crate::settings::cache_folder;
use crate::source::Source;
use crate::{hugging_face, kaggle, lichess};

/// A data file on the web.
pub struct RemoteFile {
    client: Client,
    source: Source,
    member_name: Option<String>,
}

impl RemoteFile {
    /// The files of `lichess:2013-01`, `kaggle:owner/name`, `hf:owner/name` or a URL. Only `hf:` can have
    /// several, and only for it is a server asked.
    pub fn list(name: &str) -> Result<Vec<RemoteFile>, Problem> {
        let client = Client::new();
        let file = |source, member_name| RemoteFile {
            client: client.clone(),
            source,
            member_name,
        };
        let source = match name.split_once(':') {
            Some(("hf", which)) => {
                let members = hugging_face::datasets::sources(which, &client)?.into_iter();
                return Ok(members.map(|(name, source)| file(source, Some(name))).collect());
            }
            Some(("lichess", which)) => lichess::source(which)?,
            Some(("kaggle", which)) => kaggle::datasets::source(which)?,
            _ => Source::public(
                Url::parse(name).map_err(Problem::NotAnAddress)?,
                "check the address",
            ),
        };
        Ok(vec![file(source, None)])
    }

    /// `hf:owner/name/path` for one file of a Hugging Face dataset; `None` where the name given was the
    /// file's own.
    pub fn member_name(&self) -> Option<&str> {
        self.member_name.as_deref()
    }

    /// Finds it in the cache, or starts or resumes its download. `name` is what errors call it.
    pub fn open(&self, name: &str) -> Result<Cached<'_>> {
        download::open(&self.client, &self.source, &cache_folder(), name)
    }
}
