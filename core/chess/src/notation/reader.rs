//! Moves as text, turned into legal moves. Text that could mean two moves is refused.

use shakmaty::san::San;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use super::plain;
use super::written::Written;
use crate::fault::{Fault, Reason};
use crate::fen::FenText;
use crate::language::{Language, Languages};
use crate::sentence;
use crate::text::excerpt;

/// What is known of how a file writes its moves.
#[derive(Clone, Copy, Debug)]
pub struct Letters {
    languages: Languages,
    /// The user named the language. Otherwise the file's first records suggested it, and a record
    /// that shows another is read on its own.
    stated: bool,
    /// The file does not keep capitals for pieces, so `bxc3` may be a bishop's move.
    caseless: bool,
}

impl Letters {
    pub fn of_file<'a>(stated: Option<Language>, sample: impl IntoIterator<Item = &'a str>) -> Self {
        const SAMPLE_MOVES: usize = 5_000;
        let written: Vec<_> = sample
            .into_iter()
            .take(SAMPLE_MOVES)
            .filter_map(Written::parse)
            .collect();
        let detected = || Languages::of_sample(written.iter().flat_map(Written::piece_letters));
        Letters {
            languages: stated.map_or_else(detected, Languages::only),
            stated: stated.is_some(),
            caseless: written.iter().filter(|written| written.ignores_case()).count() * 10 > written.len(),
        }
    }

    /// What to tell the user about a file that was found not to be in English.
    pub fn finding(self) -> Option<String> {
        let codes: Vec<_> = self
            .languages
            .iter()
            .map(|language| language.to_string())
            .collect();
        let foreign = !self.stated && !self.languages.contains(Language::ENGLISH);
        foreign.then(|| format!("piece letters read as {}", codes.join(" or ")))
    }

    /// Runs `read` on a record whose moves are `texts`, in the one way that makes them legal.
    /// Returns its result, and whether the letters were other than English.
    pub fn read<'a, T: PartialEq>(
        self,
        texts: impl Iterator<Item = &'a str> + Clone,
        mut read: impl FnMut(Reader) -> Result<T, Fault>,
    ) -> Result<(T, bool), Fault> {
        let letterless = || {
            !texts
                .clone()
                .any(|text| text.bytes().any(|byte| byte.is_ascii_uppercase()))
        };
        if !self.caseless
            && (self.languages == Languages::ENGLISH || letterless())
            && let Ok(done) = read(Reader::Standard)
        {
            return Ok((done, false));
        }
        let written: Vec<_> = texts.filter_map(Written::parse).collect();
        let caseless = self.caseless || written.iter().any(Written::ignores_case);
        let letters: Vec<_> = written.iter().flat_map(Written::piece_letters).collect();
        let candidates = if self.stated {
            self.languages
        } else {
            let likely = letters
                .iter()
                .fold(self.languages, |likely, &letter| likely.having(letter));
            likely
                .or(Languages::spelling(letters.iter().copied()))
                .or(self.languages)
        };
        // Case-blind text may hide piece letters among the files; otherwise only these matter.
        let same_meaning =
            |a: Language, b: Language| !caseless && letters.iter().all(|&c| a.role(c) == b.role(c));
        let mut tried = Vec::new();
        let mut found: Option<(T, Language)> = None;
        let mut first_fault = None;
        for language in candidates.iter() {
            if tried.iter().any(|&earlier| same_meaning(earlier, language)) {
                continue;
            }
            tried.push(language);
            match (read(Reader::Lenient { language, caseless }), &found) {
                (Ok(done), None) => found = Some((done, language)),
                (Ok(done), Some((first, other))) if done != *first => {
                    return Err(Fault::ambiguous_language(*other, language));
                }
                (Ok(_), Some(_)) => {}
                (Err(fault), _) => drop(first_fault.get_or_insert(fault)),
            }
        }
        match (found, first_fault) {
            (Some((done, language)), _) => Ok((done, language != Language::ENGLISH && !letters.is_empty())),
            (None, fault) => Err(fault.expect("there is always a language to try")),
        }
    }
}

/// One way of reading moves.
#[derive(Clone, Copy, Debug)]
pub enum Reader {
    /// Exact English SAN or UCI: nearly every move of a large file, and the fast path.
    Standard,
    Lenient {
        language: Language,
        caseless: bool,
    },
}

impl Reader {
    /// The legal move that `text` names, or `None` for a null move.
    #[inline]
    pub fn parse(self, text: &str, position: &Chess) -> Result<Option<Move>, Fault> {
        if let Reader::Standard = self
            && let Some(played) = plain::plain_move(text.as_bytes(), position)
        {
            return Ok(Some(played));
        }
        self.parse_any(text, position)
    }

    fn parse_any(self, text: &str, position: &Chess) -> Result<Option<Move>, Fault> {
        let Reader::Lenient { language, caseless } = self else {
            // The lenient reader explains the failure, so this one does not spend time on it.
            return standard(text, position)
                .map(Some)
                .ok_or_else(|| Reason::UnreadableMove.because(""));
        };
        let readings = match Written::parse(text) {
            None => {
                return Err(Reason::UnreadableMove.because(sentence!(
                    "not_a_move",
                    "\"{text}\" is not a move",
                    text = excerpt(text)
                )));
            }
            Some(Written::Null) => return Ok(None),
            Some(Written::Castle(side)) => position.castling_moves(side).to_vec(),
            Some(Written::Step(step)) => step.readings(position, language, caseless),
        };
        let text = || excerpt(text);
        let fen = || FenText::of(position);
        match readings[..] {
            [only] => Ok(Some(only)),
            [] => Err(Reason::IllegalMove.because(sentence!(
                "cannot_be_played",
                "{played} cannot be played in {fen}",
                played = text(),
                fen = fen()
            ))),
            _ => {
                let choices: Vec<_> = readings
                    .iter()
                    .map(|&m| UciMove::from_standard(m).to_string())
                    .collect();
                Err(Reason::AmbiguousMove.because(sentence!(
                    "could_be",
                    "{played} could be {first} or {last} in {fen}",
                    played = text(),
                    first = choices[..choices.len() - 1].join(", "),
                    last = &choices[choices.len() - 1],
                    fen = fen()
                )))
            }
        }
    }

    /// As [`parse`](Self::parse), where a null move makes no sense.
    pub fn parse_real(self, text: &str, position: &Chess) -> Result<Move, Fault> {
        self.parse(text, position)?.ok_or_else(|| {
            Reason::IllegalMove.because(sentence!("null_move", "a null move cannot be learned"))
        })
    }
}

fn standard(text: &str, position: &Chess) -> Option<Move> {
    let mut text = text.as_bytes();
    while let [rest @ .., b'!' | b'?'] = text {
        text = rest;
    }
    let san = || San::from_ascii(text).ok()?.to_move(position).ok();
    san().or_else(|| UciMove::from_ascii(text).ok()?.to_move(position).ok())
}

/// Whether the text has the shape of a move, legal or not.
pub fn looks_like_move(text: &str) -> bool {
    Written::parse(text).is_some()
}
