//! A dataset's name on the Hub: `owner/name`, then perhaps `@revision`, then perhaps a path.

use crate::source::split_repository;

/// The Hub's own revisions. Their slashes begin no path.
const REFERENCES: [&str; 2] = ["refs/convert/", "refs/pr/"];

#[derive(Debug, PartialEq)]
pub(crate) struct Name<'a> {
    pub owner: &'a str,
    pub repository: &'a str,
    pub revision: String,
    /// A file or a folder in it.
    pub within: Option<&'a str>,
}

impl<'a> Name<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (owner, repository, within) = split_repository(text)?;
        let Some((repository, _)) = repository.split_once('@') else {
            return Some(Name {
                owner,
                repository,
                revision: "main".to_owned(),
                within,
            });
        };
        let rest = text[owner.len() + repository.len() + "/@".len()..].trim_end_matches('/');
        let prefix = REFERENCES.into_iter().find(|&prefix| rest.starts_with(prefix));
        let start = prefix.map_or(0, str::len);
        let end = rest[start..].find('/').map_or(rest.len(), |at| start + at);
        let revision = with_slashes(&rest[..end]);
        let is_named = !repository.is_empty() && !matches!(revision.as_str(), "" | "." | "..");
        is_named.then(|| Name {
            owner,
            repository,
            revision,
            within: rest.get(end + 1..),
        })
    }
}

/// A revision that may have been copied from a browser's address bar.
pub(crate) fn with_slashes(revision: &str) -> String {
    revision.replace("%2F", "/").replace("%2f", "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revision_ends_where_the_path_begins() {
        for (text, revision, within) in [
            ("a/b", "main", None),
            ("a/b/c@d/e", "main", Some("c@d/e")),
            ("a/b@v1/c", "v1", Some("c")),
            ("a/b@refs/pr/12/", "refs/pr/12", None),
            (
                "a/b@refs/convert/parquet/c/d",
                "refs/convert/parquet",
                Some("c/d"),
            ),
            (
                "a/b@refs%2Fconvert%2Fparquet/c",
                "refs/convert/parquet",
                Some("c"),
            ),
        ] {
            let name = Name::parse(text).unwrap();
            assert_eq!(
                (name.repository, name.revision.as_str(), name.within),
                ("b", revision, within)
            );
        }
        for text in ["a/b@", "a/b@..", "a/@v1", "a/b@refs/pr/../c"] {
            assert_eq!(Name::parse(text), None, "{text}");
        }
    }
}
