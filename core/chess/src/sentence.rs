//! Text for users. A sentence carries its template's key and its blanks, so that a page can say it in another
//! language.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

/// A template, filled in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(from = "Stored")]
pub struct Sentence {
    /// In English.
    pub text: String,
    /// The template's name. It is left out for text that has no translation, and is `moves` for moves in SAN.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[cfg_attr(feature = "openapi", schema(required = false))]
    pub key: String,
    /// What went into the template.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(required = false, no_recursion))]
    pub blanks: BTreeMap<String, Sentence>,
}

/// Version 1 of students' records and of the browser's games has the English alone.
#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    English(String),
    Whole {
        text: String,
        #[serde(default)]
        key: String,
        #[serde(default)]
        blanks: BTreeMap<String, Sentence>,
    },
}

impl From<Stored> for Sentence {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::English(text) => text.into(),
            Stored::Whole { text, key, blanks } => Sentence { text, key, blanks },
        }
    }
}

/// An error's sentence: its key, its English, and each blank by name. The key in `web/assets/locales` begins with `error.`.
///
/// ```
/// let sentence = chessmarro_chess::sentence!("most", "{what}: the most is {max}", what = "nodes", max = 9u64);
/// assert_eq!((&*sentence.key, &*sentence.text), ("error.most", "nodes: the most is 9"));
/// ```
#[macro_export]
macro_rules! sentence {
    ($key:literal, $english:literal $(, $blank:ident = $value:expr)* $(,)?) => {{
        let ($($blank,)*) = ($($crate::Sentence::from($value),)*);
        $crate::Sentence {
            text: format!($english $(, $blank = $blank.text)*),
            key: concat!("error.", $key).to_owned(),
            blanks: [$((stringify!($blank).to_owned(), $blank)),*].into(),
        }
    }};
}

impl Sentence {
    /// Text that is in no language, or that a library wrote.
    pub fn plain(text: impl fmt::Display) -> Self {
        Sentence {
            text: text.to_string(),
            ..Sentence::default()
        }
    }

    /// For an enum whose variants' names are the keys, as in `error.model.damaged`.
    pub fn of_error<'a, E: fmt::Display>(kind: &str, error: &'a E) -> Self
    where
        &'a E: Into<&'static str>,
    {
        Sentence {
            key: format!("error.{kind}.{}", error.into()),
            ..Sentence::plain(error)
        }
    }

    pub(crate) fn serialize_text<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

macro_rules! plain_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Sentence {
            fn from(text: $source) -> Self {
                Sentence::plain(text)
            }
        }
    )*};
}

plain_from!(&str, String, &String, usize, u64, u32, crate::FenText);
