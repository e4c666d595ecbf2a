//! Where a Kaggle dataset is downloaded from.

use super::access::{ENDPOINT, SITE, authorization};
use crate::error::Problem;
use crate::settings::address;
use crate::source::{Source, split_repository};

const ADVICE: &str = "check the name; a private dataset needs KAGGLE_API_TOKEN, or kaggle.json in ~/.kaggle";

/// `which` is `owner/name` for the whole dataset, or `owner/name/file` for one file of it.
pub(crate) fn source(which: &str) -> Result<Source, Problem> {
    let (owner, name, file) = split_repository(which).ok_or(Problem::BadName {
        form: "kaggle:owner/name or kaggle:owner/name/file",
    })?;
    let path = ["api", "v1", "datasets", "download", owner, name]
        .into_iter()
        .chain(file);
    Ok(Source {
        url: address(ENDPOINT, SITE, path)?,
        authorization: authorization()?,
        advice: ADVICE,
    })
}
