//! The licence of published weights, within what their ancestors' licences allow.

use chessmarro_model::Provenance;

use crate::anonymous::PRIVATE_MODEL;
use crate::error::{Error, Result};

pub(super) const NO_LICENSE: &str = "unknown";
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

/// Whether a work that is made from one under `source` may be under `license`.
fn allows(source: &str, license: &str) -> bool {
    let is_gpl = matches!(license, "gpl-3.0" | "agpl-3.0");
    match source {
        _ if license == source => true,
        "gpl-3.0" => license == "agpl-3.0",
        "lgpl-3.0" | "mpl-2.0" => is_gpl,
        "cc-by-sa-4.0" => license == "gpl-3.0",
        "cc-by-nc-4.0" => license.starts_with("cc-by-nc-"),
        "gpl-2.0" | "agpl-3.0" | "cc-by-nc-sa-4.0" | "cc-by-nc-nd-4.0" => false,
        "cc0-1.0" | "unlicense" => true,
        // The others ask only for credit, which these two would give up.
        _ => !matches!(license, "cc0-1.0" | "unlicense"),
    }
}

/// The one that is `asked` for, or else one that the model has inherited.
///
/// # Errors
/// When it is no licence's name, or the model's own licence or an ancestor's does not allow it.
pub(super) fn choose(asked: Option<&str>, provenance: &Provenance) -> Result<&'static str> {
    let ancestors = provenance
        .ancestors
        .iter()
        .map(|ancestor| (&ancestor.name, &ancestor.license));
    let sources: Vec<_> = [(&provenance.name, &provenance.license)]
        .into_iter()
        .chain(ancestors)
        .filter_map(|(name, license)| Some((name.as_deref(), license.as_deref()?)))
        .collect();
    let is_allowed = |license: &&str| sources.iter().all(|(_, source)| allows(source, license));
    let allowed: Vec<_> = LICENSES.into_iter().filter(is_allowed).collect();
    let known = |name: &str| {
        LICENSES
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(name.trim()))
    };
    let inherited = || {
        sources
            .iter()
            .filter_map(|(_, source)| known(source))
            .find(is_allowed)
    };
    let license = match asked {
        Some(name) => known(name).ok_or_else(|| Error::UnknownLicense(LICENSES.join(", ")))?,
        None => inherited().unwrap_or(NO_LICENSE),
    };
    match sources.iter().find(|(_, source)| !allows(source, license)) {
        None => Ok(license),
        Some(&(name, source)) => Err(Error::LicenseNotAllowed {
            source_name: name.unwrap_or(PRIVATE_MODEL).escape_debug().to_string(),
            license: source.escape_debug().to_string(),
            advice: if allowed.is_empty() {
                "no licence suits all that they come from, so they cannot be published".to_owned()
            } else {
                format!("publish them as {}", allowed.join(" or "))
            },
        }),
    }
}

#[cfg(test)]
mod tests {
    use chessmarro_model::{Ancestor, Relation};

    use super::*;

    fn taught_by(licenses: &[&str]) -> Provenance {
        let teacher = |license: &&str| Ancestor {
            relation: Relation::Teacher,
            name: None,
            license: Some((*license).to_owned()),
        };
        Provenance {
            ancestors: licenses.iter().map(teacher).collect(),
            ..Provenance::default()
        }
    }

    #[test]
    fn the_strictest_ancestor_decides() {
        let chosen = |asked, licenses: &[&str]| choose(asked, &taught_by(licenses)).ok();
        assert_eq!(chosen(None, &[]), Some(NO_LICENSE));
        assert_eq!(chosen(None, &["mit", "gpl-3.0"]), Some("gpl-3.0"));
        assert_eq!(chosen(Some("Apache-2.0"), &["mit"]), Some("apache-2.0"));
        assert_eq!(chosen(Some("mit"), &["gpl-3.0"]), None);
        assert_eq!(chosen(Some("unknown"), &["gpl-3.0"]), None);
        assert_eq!(chosen(None, &["cc-by-nc-4.0", "gpl-3.0"]), None);
    }
}
