//! The Hub's address, and the token that its own tools use.

use std::path::PathBuf;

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
    let saved = || token_in(&setting("HF_TOKEN_PATH").map_or_else(|| home.join("token"), PathBuf::from));
    let token = setting("HF_TOKEN")
        .or_else(|| setting("HUGGING_FACE_HUB_TOKEN"))
        .or_else(saved)?;
    Some(Token {
        header: format!("Bearer {token}"),
        if_expired: IF_EXPIRED,
    })
}
