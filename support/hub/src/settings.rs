//! What the environment says: the services' addresses, saved tokens and the cache's folder.

use std::path::{Path, PathBuf};

use encoding_rs::{UTF_8, WINDOWS_1252};
use url::Url;

use crate::error::Problem;

const MAX_TOKEN_FILE_BYTES: u64 = 64 << 10;

/// An environment variable, unless it is blank.
pub(crate) fn setting(variable: &str) -> Option<String> {
    trimmed(&std::env::var(variable).ok()?)
}

fn trimmed(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// A service's address, or the one in its variable, with each of `path` added as one segment.
pub(crate) fn address<'a>(
    variable: &'static str,
    default: &str,
    path: impl IntoIterator<Item = &'a str>,
) -> Result<Url, Problem> {
    let base = setting(variable).unwrap_or_else(|| default.to_owned());
    let mut url = Url::parse(&base).map_err(|_| Problem::BadEndpoint { variable })?;
    url.path_segments_mut()
        .map_err(|()| Problem::BadEndpoint { variable })?
        .pop_if_empty()
        .extend(path);
    Ok(url)
}

/// A token that a service's own tool saved, or that someone pasted into an editor.
pub(crate) fn token_in(path: &Path) -> Option<String> {
    decode_token(&chessmarro_io::read_limited(path, MAX_TOKEN_FILE_BYTES).ok()?)
}

fn decode_token(bytes: &[u8]) -> Option<String> {
    /// The zero halves of UTF-16 that has no byte-order mark, and the mark that DOS ends a file with.
    const FILLER: [char; 2] = ['\0', '\u{1a}'];
    let guess = if str::from_utf8(bytes).is_ok() {
        UTF_8
    } else {
        WINDOWS_1252
    };
    // A byte-order mark overrides the guess.
    let (text, ..) = guess.decode(bytes);
    trimmed(&chessmarro_chess::clean_text(&text).replace(FILLER, ""))
}

pub(crate) fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(std::env::temp_dir)
}

pub(crate) fn user_cache() -> PathBuf {
    setting("XDG_CACHE_HOME").map_or_else(|| home().join(".cache"), PathBuf::from)
}

/// Where the toolkit keeps what it can fetch or work out again.
pub fn cache_root() -> PathBuf {
    setting("CHESSMARRO_CACHE").map_or_else(|| user_cache().join("chessmarro"), PathBuf::from)
}

pub(crate) fn cache_folder() -> PathBuf {
    cache_root().join("downloads")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_reads_the_same_from_any_editor() {
        let saved: [&[u8]; 6] = [
            b"hf\r\n",
            b"\xef\xbb\xbfhf",
            b"\xff\xfeh\0f\0\r\0\n\0",
            b"\0h\0f",
            b"hf\xa0",
            "h\u{200b}f".as_bytes(),
        ];
        for bytes in saved {
            assert_eq!(decode_token(bytes).as_deref(), Some("hf"), "{bytes:?}");
        }
        assert_eq!(decode_token(b" \n"), None);
    }
}
