//! Where a Kaggle dataset is downloaded from.

use super::access::{ENDPOINT, SITE, authorization};
use crate::error::Problem;
use crate::settings::address;
use crate::source::{Source, split_repository};

const ADVICE: &str = "check the name; a private dataset needs KAGGLE_API_TOKEN, or kaggle.json in ~/.kaggle";
const ADVICE_WITH_NO_SIGN_IN: &str = "check the name; the sign-in in credentials.json has expired, so for a private dataset run `kaggle auth login`";

/// `which` is `owner/name` for the whole dataset, or `owner/name/file` for one file of it.
pub(crate) fn source(which: &str) -> Result<Source, Problem> {
    let (owner, name, file) = split_repository(which).ok_or(Problem::BadName {
        form: "kaggle:owner/name or kaggle:owner/name/file",
    })?;
    let path = ["api", "v1", "datasets", "download", owner, name]
        .into_iter()
        .chain(file);
    let url = address(ENDPOINT, SITE, path)?;
    match authorization() {
        Ok(authorization) => Ok(Source {
            url,
            authorization,
            advice: ADVICE,
        }),
        Err(problem @ (Problem::BadLoginFile(_) | Problem::BadSignInFile(_))) => Err(problem),
        // A public dataset, or one in the cache, needs no sign-in.
        Err(_) => Ok(Source::public(url, ADVICE_WITH_NO_SIGN_IN)),
    }
}
