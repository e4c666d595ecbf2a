//! Kaggle's addresses, and the credentials that its own tools use.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, TimeDelta, Utc};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::client::Client;
use crate::error::Problem;
use crate::settings::{address, home, setting, token_in};
use crate::source::{Source, Token};

pub(super) const ENDPOINT: &str = "KAGGLE_API_ENDPOINT";
pub(super) const SITE: &str = "https://www.kaggle.com";
pub(crate) const HOW_TO_GET_A_TOKEN: &str =
    "make one at kaggle.com/settings, then set KAGGLE_API_TOKEN or put kaggle.json in ~/.kaggle";
const IF_EXPIRED: &str = "the token has expired, was withdrawn or is mistyped; make a new one at \
    kaggle.com/settings, then set KAGGLE_API_TOKEN or put kaggle.json in ~/.kaggle";
/// A token with less time left could end during the job.
const LEAST_LIFE: TimeDelta = TimeDelta::minutes(30);

/// What kaggle.json holds.
#[derive(Deserialize)]
struct Login {
    username: String,
    key: String,
}

/// What `kaggle auth login` keeps in credentials.json.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SignIn {
    refresh_token: String,
    access_token: String,
    access_token_expiration: String,
}

pub(crate) enum Credentials {
    /// An `Authorization` header.
    Ready(String),
    /// A refresh token, for which Kaggle gives a new access token.
    Renewable(String),
}

impl Credentials {
    fn bearer(token: &str) -> Self {
        Credentials::Ready(format!("Bearer {token}"))
    }
}

impl From<Login> for Credentials {
    fn from(login: Login) -> Self {
        let pair = format!("{}:{}", login.username, login.key);
        Credentials::Ready(format!("Basic {}", BASE64_STANDARD.encode(pair)))
    }
}

impl From<SignIn> for Credentials {
    fn from(saved: SignIn) -> Self {
        let end = DateTime::parse_from_rfc3339(&saved.access_token_expiration);
        let lasts = !saved.access_token.is_empty() && end.is_ok_and(|end| end > Utc::now() + LEAST_LIFE);
        if lasts || saved.refresh_token.is_empty() {
            Credentials::bearer(&saved.access_token)
        } else {
            Credentials::Renewable(saved.refresh_token)
        }
    }
}

/// The address of one of the API's calls.
pub(super) fn call_address(service: &str, method: &str) -> Result<Url, Problem> {
    // Only the real service has a host for its API alone.
    let prefix = setting(ENDPOINT).map(|_| "api");
    let path = prefix.into_iter().chain(["v1", service, method]);
    address(ENDPOINT, "https://api.kaggle.com", path)
}

/// It asks Kaggle for a new token if the saved one has run out.
pub(crate) fn authorization() -> Result<Option<Token>, Problem> {
    let header = match credentials()? {
        None => return Ok(None),
        Some(Credentials::Ready(header)) => header,
        Some(Credentials::Renewable(refresh_token)) => format!("Bearer {}", renew(&refresh_token)?),
    };
    Ok(Some(Token {
        header,
        if_expired: IF_EXPIRED,
    }))
}

fn renew(refresh_token: &str) -> Result<String, Problem> {
    #[derive(Deserialize)]
    struct Renewed {
        token: String,
    }
    let source = Source::public(call_address("users.AccountService", "GenerateAccessToken")?, "");
    let request = json!({
        "refreshToken": refresh_token,
        "apiVersion": "API_VERSION_V1",
        "expirationDuration": "43200s",
    });
    match Client::new().call::<Renewed>(&source, &request) {
        Ok(renewed) => Ok(renewed.token),
        Err(problem) if problem.is_temporary() => Err(problem),
        // The server's words are left out, since they may repeat the token.
        Err(_) => Err(Problem::SignInExpired),
    }
}

/// The first that is found. It asks Kaggle nothing.
pub(crate) fn credentials() -> Result<Option<Credentials>, Problem> {
    // Kaggle's notebooks name a file in the first. The second holds a token, or the path of a file that does.
    let notebooks = setting("KAGGLE_API_V1_TOKEN").and_then(|path| token_in(path.as_ref()));
    let users = || setting("KAGGLE_API_TOKEN").map(|token| token_in(token.as_ref()).unwrap_or(token));
    if let Some(token) = notebooks.or_else(users) {
        return Ok(Some(Credentials::bearer(&token)));
    }
    if let Some((username, key)) = setting("KAGGLE_USERNAME").zip(setting("KAGGLE_KEY")) {
        return Ok(Some(Login { username, key }.into()));
    }
    let found = config_folders().find_map(|folder| credentials_in(&folder));
    found.transpose()
}

fn credentials_in(folder: &Path) -> Option<Result<Credentials, Problem>> {
    for name in ["access_token", "access_token.txt"] {
        if let Some(token) = token_in(&folder.join(name)) {
            return Some(Ok(Credentials::bearer(&token)));
        }
    }
    let path = folder.join("kaggle.json");
    if let Some(text) = token_in(&path) {
        let login = serde_json::from_str::<Login>(&text);
        return Some(login.map(Into::into).map_err(|_| Problem::BadLoginFile(path)));
    }
    let path = folder.join("credentials.json");
    let saved = serde_json::from_str::<SignIn>(&token_in(&path)?).ok();
    let saved = saved.filter(|saved| !saved.access_token.is_empty() || !saved.refresh_token.is_empty());
    Some(saved.map(Into::into).ok_or(Problem::BadSignInFile(path)))
}

/// In the order that they are looked in.
fn config_folders() -> impl Iterator<Item = PathBuf> {
    let config = setting("XDG_CONFIG_HOME").map_or_else(|| home().join(".config"), PathBuf::from);
    let chosen = setting("KAGGLE_CONFIG_DIR").map(PathBuf::from);
    chosen
        .into_iter()
        .chain([home().join(".kaggle"), config.join("kaggle")])
}
