//! Kaggle's address, and the credentials that its own tools use.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use crate::error::Problem;
use crate::settings::{home, setting, token_in};

pub(super) const ENDPOINT: &str = "KAGGLE_API_ENDPOINT";
pub(super) const SITE: &str = "https://www.kaggle.com";
pub(crate) const HOW_TO_GET_A_TOKEN: &str =
    "make one at kaggle.com/settings, then set KAGGLE_API_TOKEN or put kaggle.json in ~/.kaggle";

#[derive(Deserialize)]
struct Login {
    username: String,
    key: String,
}

impl Login {
    fn header(&self) -> String {
        let pair = format!("{}:{}", self.username, self.key);
        format!("Basic {}", BASE64_STANDARD.encode(pair))
    }
}

pub(crate) fn authorization() -> Result<Option<String>, Problem> {
    // The variable holds the token, or the path of a file that does.
    if let Some(token) = setting("KAGGLE_API_TOKEN") {
        let token = token_in(token.as_ref()).unwrap_or(token);
        return Ok(Some(format!("Bearer {token}")));
    }
    if let Some((username, key)) = setting("KAGGLE_USERNAME").zip(setting("KAGGLE_KEY")) {
        return Ok(Some(Login { username, key }.header()));
    }
    for folder in config_folders() {
        for name in ["access_token", "access_token.txt"] {
            if let Some(token) = token_in(&folder.join(name)) {
                return Ok(Some(format!("Bearer {token}")));
            }
        }
        let path = folder.join("kaggle.json");
        if let Some(text) = token_in(&path) {
            let login: Login = serde_json::from_str(&text).map_err(|_| Problem::BadLoginFile(path))?;
            return Ok(Some(login.header()));
        }
    }
    Ok(None)
}

/// In the order that they are looked in.
fn config_folders() -> impl Iterator<Item = PathBuf> {
    let config = setting("XDG_CONFIG_HOME").map_or_else(|| home().join(".config"), PathBuf::from);
    let chosen = setting("KAGGLE_CONFIG_DIR").map(PathBuf::from);
    chosen
        .into_iter()
        .chain([home().join(".kaggle"), config.join("kaggle")])
}
