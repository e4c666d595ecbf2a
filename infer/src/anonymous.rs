//! Where a model came from, as far as that may be told. A file's name is often a student's, so only
//! public sources keep theirs.

use chessmarro_hub::Repository;
use chessmarro_model::{LICHESS_DATA, Model, Provenance, Relation, STOCKFISH_DATA};

pub(crate) const PRIVATE_DATA: &str = "private data";
pub(crate) const PRIVATE_MODEL: &str = "a private model";

/// What any file that is made for others may say of a model.
pub(crate) fn public_provenance(model: &Model) -> Provenance {
    let mut provenance = model.full_provenance();
    for name in &mut provenance.data {
        *name = public_name(name).unwrap_or(PRIVATE_DATA.to_owned());
    }
    provenance.data.sort();
    provenance.data.dedup();
    for ancestor in &mut provenance.ancestors {
        if let Some(name) = ancestor.name.as_ref().filter(|name| name.starts_with("hf:")) {
            ancestor.name = public_name(name);
        }
    }
    let parent = provenance
        .ancestors
        .iter()
        .find(|ancestor| ancestor.relation == Relation::Parent);
    provenance.parent = parent.map(|parent| parent.name.clone().unwrap_or(PRIVATE_MODEL.to_owned()));
    provenance
}

/// A Lichess database, or a hub's repository without any file or revision within it.
fn public_name(name: &str) -> Option<String> {
    if name == STOCKFISH_DATA {
        return Some(name.to_owned());
    }
    if let Some(which) = name.strip_prefix("lichess:") {
        let is_month = which.len() == 7 && which.chars().all(|c| c.is_ascii_digit() || c == '-');
        return (is_month || matches!(which, "puzzles" | "evals") || name == LICHESS_DATA)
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
