//! What can be read, and how an argument names it.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use chessmarro_chess::plural;

use super::classroom::{MARK, SCENARIOS, is_classroom};
use crate::error::{AtPath, Error, Result};
use crate::files::files_in;

/// Something to read positions from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// A file that must be readable.
    File(PathBuf),
    /// The files of a folder or a pattern. One that holds no chess is reported, and the rest go on.
    Files(Vec<PathBuf>),
    Stdin,
    /// A file's content, already in memory.
    Bytes(Vec<u8>),
    /// `lichess:2013-01`, `lichess:@USER`, `chesscom:@USER`, `kaggle:owner/name`, `hf:owner/name` or a URL.
    Remote(String),
    /// The scenarios of a folder that `serve` keeps.
    Classroom(PathBuf),
    /// A file's content, with the name that messages give it.
    NamedBytes {
        name: String,
        bytes: Vec<u8>,
    },
}

impl Input {
    /// Reads an argument: a file, a folder, a pattern, `-` or a named source.
    ///
    /// # Errors
    /// When it names nothing.
    pub fn parse(argument: &OsStr) -> Result<Self> {
        let path = Path::new(argument);
        let text = argument.to_string_lossy();
        let files = if text == "-" {
            return Ok(Input::Stdin);
        } else if is_classroom(path) {
            return Ok(Input::Classroom(path.to_owned()));
        } else if path.is_dir() {
            files_in(path)?
        } else if path.exists() {
            return Ok(Input::File(path.to_owned()));
        } else if [
            "lichess:",
            "chesscom:",
            "chess.com:",
            "kaggle:",
            "hf:",
            "http://",
            "https://",
        ]
        .iter()
        .any(|scheme| text.starts_with(scheme))
        {
            return Ok(Input::Remote(text.into_owned()));
        } else if text.contains(['*', '?', '[']) {
            let matches = glob::glob(&text).map_err(|error| Error::input(&text, error.to_string()))?;
            let mut files = Vec::new();
            for found in matches {
                let found = found.at(path)?;
                files.extend(if found.is_dir() {
                    files_in(&found)?
                } else {
                    vec![found]
                });
            }
            // `**/*` finds a file both by itself and through its folder.
            files.sort();
            files.dedup();
            files
        } else {
            return Err(Error::input(text, "there is no such file or folder"));
        };
        if files.is_empty() {
            return Err(Error::input(text, "there are no files to read"));
        }
        Ok(Input::Files(files))
    }

    /// An argument's name with no folders and no secrets, fit to be stored in a model.
    pub fn public_name(argument: &OsStr) -> String {
        match Input::parse(argument) {
            Ok(input @ (Input::Remote(_) | Input::Stdin)) => input.to_string(),
            _ => Path::new(argument)
                .file_name()
                .unwrap_or(".".as_ref())
                .to_string_lossy()
                .into_owned(),
        }
    }

    /// The files on this machine that reading it opens.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Input::File(path) => vec![path.clone()],
            Input::Files(paths) => paths.clone(),
            Input::Classroom(folder) => {
                let scenarios = files_in(&folder.join(SCENARIOS)).unwrap_or_default();
                scenarios.into_iter().chain([folder.join(MARK)]).collect()
            }
            Input::Stdin | Input::Remote(_) | Input::Bytes(_) | Input::NamedBytes { .. } => Vec::new(),
        }
    }

    /// The size in bytes, where it is known beforehand.
    pub(crate) fn size(&self) -> Option<u64> {
        let size = |path: &PathBuf| {
            path.metadata()
                .ok()
                .filter(|metadata| metadata.is_file())
                .map(|metadata| metadata.len())
        };
        match self {
            Input::File(path) => size(path),
            Input::Files(paths) => paths.iter().map(size).sum(),
            Input::Bytes(bytes) | Input::NamedBytes { bytes, .. } => Some(bytes.len() as u64),
            Input::Stdin | Input::Remote(_) | Input::Classroom(_) => Some(0),
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Input::File(path) | Input::Classroom(path) => path.display().fmt(f),
            Input::Files(paths) => f.write_str(&plural(paths.len(), "file")),
            Input::Stdin => f.write_str("standard input"),
            Input::Bytes(_) => f.write_str("the given bytes"),
            Input::NamedBytes { name, .. } => f.write_str(name),
            // A query or a user's name in a URL may be a secret.
            Input::Remote(name) => {
                let name = name.split(['?', '#']).next().unwrap_or_default();
                match name.split_once("://") {
                    Some((scheme, rest)) => {
                        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                        write!(f, "{scheme}://{}{path}", host.rsplit('@').next().unwrap_or(host))
                    }
                    None => f.write_str(name),
                }
            }
        }
    }
}
