//! Piece letters in each language, and which languages a text could be in.

use std::fmt;
use std::str::FromStr;

use shakmaty::Role;

/// A set of piece letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language(u8);

struct Alphabet {
    /// Codes and names, separated by spaces. Languages with the same letters share an entry.
    names: &'static str,
    /// King, queen, rook, bishop and knight.
    letters: [char; 5],
}

const ALPHABETS: [Alphabet; 12] = [
    Alphabet {
        names: "en english",
        letters: ['K', 'Q', 'R', 'B', 'N'],
    },
    Alphabet {
        names: "es spanish it italian ca catalan",
        letters: ['R', 'D', 'T', 'A', 'C'],
    },
    Alphabet {
        names: "fr french",
        letters: ['R', 'D', 'T', 'F', 'C'],
    },
    Alphabet {
        names: "pt portuguese",
        letters: ['R', 'D', 'T', 'B', 'C'],
    },
    Alphabet {
        names: "de german sv swedish da danish no norwegian",
        letters: ['K', 'D', 'T', 'L', 'S'],
    },
    Alphabet {
        names: "nl dutch",
        letters: ['K', 'D', 'T', 'L', 'P'],
    },
    Alphabet {
        names: "pl polish",
        letters: ['K', 'H', 'W', 'G', 'S'],
    },
    Alphabet {
        names: "cs czech sk slovak",
        letters: ['K', 'D', 'V', 'S', 'J'],
    },
    // The king is two letters, Кр, which the move reader turns into a figurine.
    Alphabet {
        names: "ru russian",
        letters: ['♔', 'Ф', 'Л', 'С', 'К'],
    },
    Alphabet {
        names: "hu hungarian",
        letters: ['K', 'V', 'B', 'F', 'H'],
    },
    Alphabet {
        names: "ro romanian",
        letters: ['R', 'D', 'T', 'N', 'C'],
    },
    Alphabet {
        names: "fi finnish",
        letters: ['K', 'D', 'T', 'L', 'R'],
    },
];

/// The rest give English letters other meanings, which would make a slip in an English game look
/// legal, so they are used only when asked for.
const DETECTED: usize = 9;

const ROLES: [Role; 5] = [Role::King, Role::Queen, Role::Rook, Role::Bishop, Role::Knight];

impl Language {
    /// K, Q, R, B and N, as the PGN standard has them.
    pub const ENGLISH: Language = Language(0);

    pub(crate) fn role(self, letter: char) -> Option<Role> {
        let listed = ALPHABETS[usize::from(self.0)]
            .letters
            .iter()
            .position(|&known| known == letter)
            .map(|place| ROLES[place]);
        listed.or((letter == 'P').then_some(Role::Pawn))
    }
}

impl FromStr for Language {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = |alphabet: &Alphabet| {
            alphabet
                .names
                .split(' ')
                .any(|known| known.eq_ignore_ascii_case(name))
        };
        ALPHABETS
            .iter()
            .position(known)
            .map(|index| Language(index as u8))
            .ok_or_else(|| {
                let codes: Vec<_> = ALPHABETS
                    .iter()
                    .flat_map(|alphabet| alphabet.names.split(' ').step_by(2))
                    .collect();
                format!("known languages: {}", codes.join(", "))
            })
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&ALPHABETS[usize::from(self.0)].names[..2])
    }
}

/// The languages that are still possible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Languages(u16);

impl Languages {
    pub const ANY: Languages = Languages((1 << DETECTED) - 1);
    pub const ENGLISH: Languages = Languages::only(Language::ENGLISH);

    pub const fn only(language: Language) -> Self {
        Languages(1 << language.0)
    }

    /// The languages that have every one of the letters. Where English is among them and a letter
    /// other than the widely shared R and P says so, English it is: a slip in an English game
    /// must be rejected, not read as Portuguese.
    pub fn spelling(letters: impl IntoIterator<Item = char>) -> Self {
        let mut possible = Languages::ANY;
        let mut telling = false;
        for letter in letters {
            possible = possible.having(letter);
            telling |= !matches!(letter, 'R' | 'P');
        }
        if telling && possible.contains(Language::ENGLISH) {
            Languages::ENGLISH
        } else {
            possible
        }
    }

    /// The languages of a whole file, judged by the piece letters in a sample of its moves.
    pub fn of_sample(letters: impl Iterator<Item = char>) -> Self {
        // Rarer letters are typing slips, or one foreign game, which is then judged alone.
        const ONE_IN: usize = 50;
        let mut counts = std::collections::BTreeMap::new();
        for letter in letters {
            *counts.entry(letter).or_insert(0) += 1;
        }
        let total: usize = counts.values().sum();
        let common = counts.into_iter().filter(|&(_, count)| count * ONE_IN >= total);
        Languages::spelling(common.map(|(letter, _)| letter)).or(Languages::ANY)
    }

    /// Those of these languages in which a letter is a piece.
    pub fn having(self, letter: char) -> Self {
        let having = self.iter().filter(|language| language.role(letter).is_some());
        Languages(having.fold(0, |set, language| set | 1 << language.0))
    }

    pub fn contains(self, language: Language) -> bool {
        self.0 >> language.0 & 1 == 1
    }

    /// This set, or `other` if it is empty.
    pub fn or(self, other: Languages) -> Self {
        if self.0 == 0 { other } else { self }
    }

    pub fn iter(self) -> impl Iterator<Item = Language> {
        (0..ALPHABETS.len() as u8)
            .map(Language)
            .filter(move |&language| self.contains(language))
    }
}
