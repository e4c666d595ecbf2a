//! The Hub's address, and the token that its own tools use.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use url::Url;

use crate::error::Problem;
use crate::settings::{address, setting, token_in, user_cache};
use crate::source::Token;

pub(crate) const HOW_TO_GET_A_TOKEN: &str =
    "make one that may write at huggingface.co/settings/tokens, then set HF_TOKEN or run `hf auth login`";
const IF_EXPIRED: &str = "the token has expired, was withdrawn or is mistyped; make a new one at \
    huggingface.co/settings/tokens, then set HF_TOKEN or run `hf auth login`";

pub(crate) fn hub_address<'a>(path: impl IntoIterator<Item = &'a str>) -> Result<Url, Problem> {
    address("HF_ENDPOINT", "https://huggingface.co", path)
}

pub(crate) fn authorization() -> Option<Token> {
    let home = setting("HF_HOME").map_or_else(|| user_cache().join("huggingface"), PathBuf::from);
    let file = setting("HF_TOKEN_PATH").map_or_else(|| home.join("token"), PathBuf::from);
    let saved = || renewed(&file).or_else(|| token_in(&file));
    let token = setting("HF_TOKEN")
        .or_else(|| setting("HUGGING_FACE_HUB_TOKEN"))
        .or_else(saved)?;
    Some(Token {
        header: format!("Bearer {token}"),
        if_expired: IF_EXPIRED,
    })
}

/// A sign-in through the browser gives a token that expires. Only the Hub's own client may renew it, so that is asked.
fn renewed(token_file: &Path) -> Option<String> {
    static RENEWED: OnceLock<Option<String>> = OnceLock::new();
    let ask = || {
        token_in(&token_file.with_file_name("stored_tokens"))
            .filter(|stored| stored.contains("refresh_token"))?;
        let done = Command::new("hf")
            .args(["auth", "token"])
            .stdin(Stdio::null())
            .output()
            .ok()?;
        let printed = String::from_utf8(done.stdout)
            .ok()
            .filter(|_| done.status.success())?;
        printed.split_whitespace().next().map(str::to_owned)
    };
    RENEWED.get_or_init(ask).clone()
}
