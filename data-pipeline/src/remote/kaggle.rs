//! Kaggle's datasets, and the credentials that its own tools use.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use super::{Source, address, home, repository, setting, token_in};

pub(super) const ENDPOINT: &str = "KAGGLE_API_ENDPOINT";
pub(super) const SITE: &str = "https://www.kaggle.com";
const ADVICE: &str = "check the name; a private dataset needs KAGGLE_API_TOKEN, or kaggle.json in ~/.kaggle";

/// `which` is `owner/name` for the whole dataset, or `owner/name/file` for one file of it.
pub(super) fn source(which: &str) -> Result<Source, String> {
    let (owner, name, file) =
        repository(which).ok_or("write it as kaggle:owner/name or kaggle:owner/name/file")?;
    let path = ["api", "v1", "datasets", "download", owner, name]
        .into_iter()
        .chain(file);
    Ok(Source {
        url: address(ENDPOINT, SITE, path)?,
        authorization: authorization()?,
        advice: ADVICE,
    })
}

pub(super) fn authorization() -> Result<Option<String>, String> {
    #[derive(Deserialize)]
    struct Login {
        username: String,
        key: String,
    }
    let basic = |Login { username, key }| {
        Some(format!(
            "Basic {}",
            BASE64_STANDARD.encode(format!("{username}:{key}"))
        ))
    };
    let bearer = |token| Ok(Some(format!("Bearer {token}")));
    // The variable holds the token, or the path of a file that does.
    if let Some(token) = setting("KAGGLE_API_TOKEN") {
        return bearer(token_in(token.as_ref()).unwrap_or(token));
    }
    if let Some((username, key)) = setting("KAGGLE_USERNAME").zip(setting("KAGGLE_KEY")) {
        return Ok(basic(Login { username, key }));
    }
    let usual = [
        home().join(".kaggle"),
        setting("XDG_CONFIG_HOME")
            .map_or_else(|| home().join(".config"), PathBuf::from)
            .join("kaggle"),
    ];
    for folder in setting("KAGGLE_CONFIG_DIR")
        .map(PathBuf::from)
        .into_iter()
        .chain(usual)
    {
        if let Some(token) = ["access_token", "access_token.txt"]
            .iter()
            .find_map(|name| token_in(&folder.join(name)))
        {
            return bearer(token);
        }
        let path = folder.join("kaggle.json");
        if let Some(text) = token_in(&path) {
            let unreadable = |_| {
                format!(
                    "{} must hold a username and a key; download it again from Kaggle's settings",
                    path.display()
                )
            };
            return serde_json::from_str(&text).map(basic).map_err(unreadable);
        }
    }
    Ok(None)
}
