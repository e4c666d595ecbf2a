//! Chooses among the readings of a file, or makes a question of them.
//!
//! A reading starts with some doubt, for being unusual or for not being what a header says. It gains more for each
//! thing on the board that it explains badly. Doubt is a negative log-likelihood, so it adds up.

use crate::hint::{Hint, Setting, Wording};

/// The lead with which a reading wins: it is 90 times as likely as the next. A convention is worth just this much,
/// so it decides where the board is silent, and leads to a question where the board leans the other way.
pub(in crate::read) const CLEAR: f32 = 4.5;
/// With this lead, no more evidence is looked at.
const CERTAIN: f32 = 6.0 * CLEAR;
const MAX_SHOWN: usize = 6;

#[derive(Clone)]
pub(in crate::read) struct Candidate<R> {
    pub reading: R,
    pub doubt: f32,
    /// Where such a reading fits best, the search may as well be wrong, so the user is asked.
    pub is_rare: bool,
    pub description: String,
    /// How the user asks for it.
    pub settings: Vec<Setting>,
}

impl<R> Candidate<R> {
    pub fn new(reading: R, doubt: f32, description: impl ToString, settings: &[Setting]) -> Self {
        Candidate {
            reading,
            doubt,
            is_rare: false,
            description: description.to_string(),
            settings: settings.to_vec(),
        }
    }
}

/// The readings that the board does not tell apart, the likeliest first.
pub(in crate::read) struct Question {
    pub subject: String,
    pub readings: Vec<(String, Vec<Setting>)>,
}

impl Question {
    pub fn new<R>(subject: &str, candidates: impl IntoIterator<Item = Candidate<R>>) -> Self {
        let shown = candidates.into_iter().take(MAX_SHOWN);
        Question {
            subject: subject.to_owned(),
            readings: shown.map(|shown| (shown.description, shown.settings)).collect(),
        }
    }

    pub fn message(&self, wording: Wording) -> String {
        let mut text = format!(
            "the positions do not show how to read {}; say which is right:",
            self.subject
        );
        for (description, settings) in &self.readings {
            text += &format!("\n  {description}:");
            text.extend(
                settings
                    .iter()
                    .map(|&setting| format!(" {}", wording.of(Hint::Choose(setting)))),
            );
        }
        text
    }
}

/// Those of `fresh` that earlier rows left open. There are none if these rows fit none of them.
pub(in crate::read) fn narrowed<R: PartialEq>(mut fresh: Vec<Candidate<R>>, open: &[R]) -> Vec<Candidate<R>> {
    fresh.retain(|candidate| open.is_empty() || open.contains(&candidate.reading));
    fresh
}

/// The reading that clearly wins, and after it those that make the `same` rows of the sample. `evidence` is
/// taken only as far as it is needed.
pub(super) fn choose<R: Copy, E>(
    subject: &str,
    mut candidates: Vec<Candidate<R>>,
    same: impl Fn(R, R) -> bool,
    mut evidence: impl Iterator<Item = E>,
    doubt_from: impl Fn(R, &E) -> f32,
) -> Result<Vec<Candidate<R>>, Question> {
    candidates.sort_by(|a, b| a.doubt.total_cmp(&b.doubt));
    let mut rivals: Vec<Vec<Candidate<R>>> = Vec::new();
    for candidate in candidates {
        match rivals
            .iter_mut()
            .find(|alike| same(alike[0].reading, candidate.reading))
        {
            Some(alike) => alike.push(candidate),
            None => rivals.push(vec![candidate]),
        }
    }
    let lead = |rivals: &[Vec<Candidate<R>>]| match rivals {
        [first, second, ..] => second[0].doubt - first[0].doubt,
        _ => f32::INFINITY,
    };
    while lead(&rivals) < CERTAIN
        && let Some(fact) = evidence.next()
    {
        for alike in &mut rivals {
            alike[0].doubt += doubt_from(alike[0].reading, &fact);
        }
        rivals.sort_by(|a, b| a[0].doubt.total_cmp(&b[0].doubt));
    }
    let Some(best) = rivals.first().map(|alike| &alike[0]) else {
        return Ok(Vec::new());
    };
    // The allowance is for rounding.
    if lead(&rivals) > CLEAR - 0.01 && !best.is_rare {
        return Ok(rivals.swap_remove(0));
    }
    let mut leaders: Vec<_> = rivals.into_iter().map(|mut alike| alike.swap_remove(0)).collect();
    let usual = leaders.iter().find(|candidate| !candidate.is_rare);
    let most_doubt = usual.map_or(f32::INFINITY, |usual| usual.doubt + CLEAR);
    leaders.retain(|candidate| candidate.doubt < most_doubt);
    Err(Question::new(subject, leaders))
}
