//! When two names are the same, and what has become of those that were changed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chessmarro_chess::sentence;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Error;
use crate::problem::{Code, Problem, Result};
use crate::stored::Stored;

/// An imported answer that is no student's has an author that begins with this.
pub const NAMELESS: char = '#';

/// The same for a name in any letter case, and however its accents were typed.
pub fn name_key(name: &str) -> String {
    let folded = name.nfkc().collect::<String>().to_uppercase().to_lowercase();
    folded.nfkc().collect()
}

pub fn is_same_name(first: &str, second: &str) -> bool {
    first == second || name_key(first) == name_key(second)
}

/// Of several spellings, the exact one comes first. An older classroom may have both `Fox` and `fox`.
pub fn find_name<T>(
    name: &str,
    all: impl Iterator<Item = T> + Clone,
    name_of: impl Fn(&T) -> String,
) -> Option<T> {
    let key = name_key(name);
    let exact = all.clone().find(|item| name_of(item) == name);
    exact.or_else(|| all.clone().find(|item| name_key(&name_of(item)) == key))
}

pub fn check_new_nickname(name: &str) -> Result<()> {
    if name.starts_with(NAMELESS) {
        let rule = sentence!("nickname_mark", "a nickname cannot begin with #");
        return Err(Problem::new(Code::BadName, rule));
    }
    Ok(())
}

#[derive(Clone)]
pub enum Who {
    /// By their present nickname.
    Known(String),
    Erased,
    New,
}

/// What has become of each name that was changed or erased. The names are hashed, so an erased one is not kept.
pub struct FormerNames(Stored<BTreeMap<String, Option<String>>>);

fn hashed(name: &str) -> String {
    format!("{:016x}", xxh3_64(name_key(name).as_bytes()))
}

impl FormerNames {
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        Stored::open(path).map(FormerNames)
    }

    pub fn who(&self, name: &str) -> Option<Who> {
        let meant = self.0.get().get(&hashed(name))?.clone();
        Some(meant.map_or(Who::Erased, Who::Known))
    }

    /// The first of `names`, and all that led to it, now mean `to`; with none, they are erased. The others are
    /// earlier names of the same student.
    pub fn record(&self, names: &[String], to: Option<&str>) -> Result<()> {
        let to = to.map(str::to_owned);
        self.0.change(|all| {
            for earlier in &names[1..] {
                all.entry(hashed(earlier)).or_insert(to.clone());
            }
            for meant in all.values_mut().filter(|meant| meant.as_ref() == names.first()) {
                meant.clone_from(&to);
            }
            all.insert(hashed(&names[0]), to.clone());
            if let Some(to) = &to {
                all.remove(&hashed(to));
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_the_way_that_an_accent_is_typed_do_not_count() {
        for (first, second) in [
            ("José", "JOSE\u{301}"),
            ("Weiß", "WEISS"),
            ("ｆｏｘ", "Fox"),
            ("Οδος", "ΟΔΟΣ"),
        ] {
            assert!(is_same_name(first, second), "{first}");
        }
        assert!(!is_same_name("peña", "pena"));
    }
}
