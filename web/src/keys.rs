//! The class code and the teacher's token.

use std::io::Write;
use std::path::Path;

use chessmarro_io::{AtPath, AtomicFile, IfExists};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use crate::damaged::set_aside;
use crate::error::{Error, KeysProblem};

/// Without the letters and digits that look alike on a blackboard. Each of the 32 is five bits.
const ALPHABET: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
const CODE_CHARS: usize = 8;
const TOKEN_CHARS: usize = 26;
// A teacher may write keys of their own into the file.
const MIN_CODE_CHARS: usize = 4;
const MIN_TOKEN_CHARS: usize = 12;
const MAX_FILE_BYTES: u64 = 4 << 10;

#[derive(Serialize, Deserialize)]
pub struct Keys {
    pub teacher_token: String,
    pub class_code: String,
}

impl Keys {
    pub fn random() -> Result<Self, Error> {
        let mut bytes = [0u8; CODE_CHARS + TOKEN_CHARS];
        getrandom::fill(&mut bytes).map_err(|cause| Error::NoRandomNumbers {
            cause: cause.to_string(),
        })?;
        let text = String::from_iter(bytes.map(|byte| char::from(ALPHABET[usize::from(byte % 32)])));
        Ok(Keys {
            class_code: text[..CODE_CHARS].to_owned(),
            teacher_token: text[CODE_CHARS..].to_owned(),
        })
    }

    /// They last, so that a restart throws nobody out. Deleting the file makes new ones.
    pub fn load_or_create(path: &Path) -> Result<Self, Error> {
        match path.exists().then(|| Keys::load(path)) {
            None => {}
            Some(Ok(keys)) => return Ok(keys),
            Some(Err(KeysProblem::Json(_))) => set_aside(path)?,
            Some(Err(problem)) => {
                let path = path.to_owned();
                return Err(Error::Keys { path, problem });
            }
        }
        let keys = Keys::random()?;
        let file = AtomicFile::create(path, IfExists::Refuse)?;
        let mut handle = file.handle()?;
        #[cfg(unix)]
        let _ = handle.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
        writeln!(handle, "{}", serde_json::json!(keys)).at(path)?;
        file.commit()?;
        Ok(keys)
    }

    fn load(path: &Path) -> Result<Self, KeysProblem> {
        let keys: Keys = serde_json::from_str(&chessmarro_data::read_text(path, MAX_FILE_BYTES)?)?;
        if keys.class_code.len() < MIN_CODE_CHARS || keys.teacher_token.len() < MIN_TOKEN_CHARS {
            return Err(KeysProblem::TooShort {
                min_code: MIN_CODE_CHARS,
                min_token: MIN_TOKEN_CHARS,
            });
        }
        Ok(keys)
    }

    pub fn is_teacher_token(&self, given: &str) -> bool {
        is_same_key(given, &self.teacher_token)
    }

    pub fn is_class_code(&self, given: &str) -> bool {
        is_same_key(given, &self.class_code)
    }
}

/// Case, spaces and hyphens do not count. The time taken does not tell how much of a guess was right.
pub fn is_same_key(given: &str, key: &str) -> bool {
    let plain = |key: &str| key.to_ascii_uppercase().replace([' ', '-'], "");
    plain(given).as_bytes().ct_eq(plain(key).as_bytes()).into()
}
