//! Files with their SHA-256 sums, and the list of sums that is published beside them.

/// The file that lists the others' SHA-256 sums, as `sha256sum` writes it.
pub const SUMS_FILE: &str = "SHA256SUMS";

/// A file of a repository.
#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    pub content: Vec<u8>,
    /// In hexadecimal.
    pub sha256: String,
}

impl File {
    /// Computes the sum.
    pub fn new(name: &str, content: impl Into<Vec<u8>>) -> Self {
        let content = content.into();
        File {
            name: name.to_owned(),
            sha256: sha256(&content),
            content,
        }
    }

    /// The [`SUMS_FILE`] of some files.
    pub fn sums(files: &[File]) -> Self {
        let lines = files
            .iter()
            .map(|file| format!("{}  {}\n", file.sha256, file.name));
        File::new(SUMS_FILE, lines.collect::<String>())
    }
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, bytes)
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

pub(crate) fn is_hexadecimal(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The sum that the text of a [`SUMS_FILE`] gives for `file`.
pub(crate) fn sum_of(sums: &str, file: &str) -> Option<String> {
    sums.trim_start_matches('\u{feff}')
        .lines()
        .filter_map(|line| line.split_once(' '))
        .find(|(sum, name)| name.trim().trim_start_matches('*') == file && is_hexadecimal(sum, 64))
        .map(|(sum, _)| sum.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_is_found_in_the_list_that_was_written() {
        let files = [File::new("a", "one"), File::new("b", "")];
        let sums = String::from_utf8(File::sums(&files).content).unwrap();
        assert!(sum_of(&sums, "b").unwrap().starts_with("e3b0c44298fc1c14"));
        assert_eq!(sum_of(&sums, "c"), None);
        assert_eq!(sum_of("../../x  a", "a"), None);
    }
}
