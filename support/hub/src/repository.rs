//! A model repository on Hugging Face or Kaggle, or a Space, and uploading to it.

use std::fmt;

use chessmarro_io::{IfExists, OnProgress};

use crate::checksum::File;
use crate::client::Client;
use crate::error::{Error, Problem, Result};
use crate::source::Token;
use crate::upload::{Upload, Uploaded, Visibility};
use crate::{hugging_face, kaggle};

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
    is_space: bool,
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
        Some(match path.trim_matches('/').split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => Ok(Repository {
                service,
                owner: owner.into(),
                name: name.into(),
                is_space: false,
            }),
            _ => Err(Problem::BadRepository {
                scheme: scheme.into(),
            }
            .about(text)),
        })
    }

    /// The static Hugging Face Space of this name, which serves its files as a site. Kaggle has none.
    pub fn as_space(&self) -> Option<Self> {
        (self.service == Service::HuggingFace).then(|| Repository {
            is_space: true,
            ..self.clone()
        })
    }

    /// Fails unless there is a token for its service. It asks the service nothing.
    pub fn check_token(&self) -> Result<()> {
        let has_one = match self.service {
            Service::HuggingFace => hugging_face::access::authorization().is_some(),
            Service::Kaggle => kaggle::access::credentials()
                .map_err(|problem| problem.about(self))?
                .is_some(),
        };
        has_one.then_some(()).ok_or_else(|| self.no_token())
    }

    fn authorization(&self) -> Result<Token> {
        let found = match self.service {
            Service::HuggingFace => hugging_face::access::authorization(),
            Service::Kaggle => kaggle::access::authorization().map_err(|problem| problem.about(self))?,
        };
        found.ok_or_else(|| self.no_token())
    }

    fn no_token(&self) -> Error {
        let advice = match self.service {
            Service::HuggingFace => hugging_face::access::HOW_TO_GET_A_TOKEN,
            Service::Kaggle => kaggle::access::HOW_TO_GET_A_TOKEN,
        };
        Problem::NoToken { advice }.about(self)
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
        progress: &mut OnProgress,
    ) -> Result<Uploaded> {
        let mut upload = Upload {
            client: Client::new(),
            owner: &self.owner,
            name: &self.name,
            is_space: self.is_space,
            authorization: self.authorization()?,
            files,
            visibility,
            if_exists,
            sent_bytes: 0,
            progress,
        };
        let uploaded = match self.service {
            Service::HuggingFace => hugging_face::upload::upload(&mut upload),
            Service::Kaggle => kaggle::upload::upload(&mut upload),
        };
        uploaded.map_err(|problem| problem.about(self))
    }
}

fn is_name(part: &str) -> bool {
    let starts_well = part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    starts_well
        && part
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = match self.service {
            Service::HuggingFace => "hf",
            Service::Kaggle => "kaggle",
        };
        write!(f, "{scheme}:{}/{}", self.owner, self.name)
    }
}
