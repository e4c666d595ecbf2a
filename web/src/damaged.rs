//! A file that cannot be read is set aside under another name, so that the class goes on and nothing writes over it.

use std::path::{Path, PathBuf};

use chessmarro_io::{AtPath, rename_over, with_suffix};

const ENDING: &str = ".damaged";

pub fn set_aside(path: &Path) -> chessmarro_io::Result<()> {
    let numbered = (2..).map(|number| format!(".{number}{ENDING}"));
    let mut names = [ENDING.to_owned()]
        .into_iter()
        .chain(numbered)
        .map(|ending| with_suffix(path, &ending));
    let free = names
        .find(|name| !name.exists())
        .expect("there are numbers enough");
    rename_over(path, &free).at(path)
}

pub fn was_set_aside(path: &Path) -> bool {
    with_suffix(path, ENDING).exists()
}

/// The paths in a folder; none if it is not there.
pub fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

pub fn set_aside_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    paths_in(folder).filter(|path| path.to_string_lossy().ends_with(ENDING))
}
