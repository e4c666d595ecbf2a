//! Where a model came from, as far as that may be told. A file's name is often a student's, so only
//! public sources keep theirs.

use chessmarro_hub::Repository;
use chessmarro_model::{Model, Provenance, STARTER, Shipped};

use super::options::{NO_LICENSE_WARNING, PRIVACY_WARNING, PublishOptions, UNDESCRIBED_DATA_WARNING};
use crate::error::{Error, Result};

pub(super) const PRIVATE_DATA: &str = "private data";
pub(super) const PRIVATE_MODEL: &str = "a private model";
pub(super) const STARTER_DATA: &str = "lichess:games and puzzles";
pub(super) const STOCKFISH_DATA: &str = "stockfish:labels";
const STARTER_LICENSE: &str = "gpl-3.0";
const NO_LICENSE: &str = "unknown";
/// The Hub refuses a card whose licence is not on its list. These are the usual ones of that list.
const LICENSES: [&str; 17] = [
    "apache-2.0",
    "mit",
    "bsd-2-clause",
    "bsd-3-clause",
    "cc0-1.0",
    "cc-by-4.0",
    "cc-by-sa-4.0",
    "cc-by-nc-4.0",
    "cc-by-nc-sa-4.0",
    "cc-by-nc-nd-4.0",
    "gpl-2.0",
    "gpl-3.0",
    "agpl-3.0",
    "lgpl-3.0",
    "mpl-2.0",
    "unlicense",
    NO_LICENSE,
];

pub(super) struct Origin<'a> {
    pub provenance: Provenance,
    pub license: &'static str,
    pub options: &'a PublishOptions,
    is_starter: bool,
}

impl<'a> Origin<'a> {
    pub fn of(model: &Model, options: &'a PublishOptions) -> Result<Self> {
        let mut provenance = model.provenance.clone();
        let shipped = Shipped::newest_where(|shipped| model.weights() == shipped.weights());
        let is_starter = shipped.is_some();
        let names = provenance
            .data
            .iter()
            .map(|name| public_name(name).unwrap_or(PRIVATE_DATA.to_owned()));
        provenance.data = if let Some(shipped) = shipped {
            let teacher = shipped.is_taught_by_stockfish.then_some(STOCKFISH_DATA);
            [STARTER_DATA]
                .into_iter()
                .chain(teacher)
                .map(str::to_owned)
                .collect()
        } else {
            names.collect()
        };
        if is_starter {
            // They chose only a small part of its mix.
            provenance.filters.clear();
        }
        provenance.data.sort();
        provenance.data.dedup();
        let public_parent = |name: String| match Shipped::named(&name) {
            Some(_) if name == STARTER => Shipped::parent_of(model).name.to_owned(),
            Some(_) => name,
            None => public_name(&name).unwrap_or(PRIVATE_MODEL.to_owned()),
        };
        provenance.parent = match shipped {
            Some(shipped) => shipped.parent.map(str::to_owned),
            None => provenance.parent.map(public_parent),
        };
        let is_child = provenance.parent.as_deref().and_then(Shipped::named).is_some();
        let license = match &options.license {
            Some(name) => LICENSES
                .into_iter()
                .find(|known| known.eq_ignore_ascii_case(name.trim())),
            None if is_starter || is_child => Some(STARTER_LICENSE),
            None => Some(NO_LICENSE),
        };
        Ok(Origin {
            provenance,
            license: license.ok_or_else(|| Error::UnknownLicense(LICENSES.join(", ")))?,
            options,
            is_starter,
        })
    }

    fn has_private_data(&self) -> bool {
        self.provenance.data.is_empty() || self.provenance.data.iter().any(|name| name == PRIVATE_DATA)
    }

    pub fn warnings(&self) -> Vec<String> {
        let all = [
            // One person's games can be selected out of public games too.
            (!self.is_starter, PRIVACY_WARNING),
            (
                self.has_private_data() && self.options.data.is_none(),
                UNDESCRIBED_DATA_WARNING,
            ),
            (self.license == NO_LICENSE, NO_LICENSE_WARNING),
        ];
        all.into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, warning)| warning.to_owned())
            .collect()
    }
}

/// A Lichess database, or a hub's repository without any file or revision within it.
fn public_name(name: &str) -> Option<String> {
    if let Some(which) = name.strip_prefix("lichess:") {
        let is_month = which.len() == 7 && which.chars().all(|c| c.is_ascii_digit() || c == '-');
        return (is_month || matches!(which, "puzzles" | "evals") || name == STARTER_DATA)
            .then(|| name.to_owned());
    }
    let name = name.replacen("://", ":", 1).replacen(":datasets/", ":", 1);
    let parts: Vec<_> = name.split('@').next()?.split('/').take(2).collect();
    Some(Repository::parse(&parts.join("/"))?.ok()?.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_sources_keep_a_name() {
        for name in [
            "ana.pgn",
            "lichess:ana",
            "https://school.example/ana.pgn",
            "hf:ana",
            "standard input",
        ] {
            assert_eq!(public_name(name), None, "{name}");
        }
        for (name, kept) in [
            ("lichess:2013-01", "lichess:2013-01"),
            ("kaggle:club/games/ana.csv", "kaggle:club/games"),
            ("hf://datasets/club/games@ana/ana.pgn", "hf:club/games"),
        ] {
            assert_eq!(public_name(name).as_deref(), Some(kept));
        }
    }
}
