//! A profile in words.

use super::findings::Split;
use super::report::{Loss, MIN_GAMES, Profile, ProfileReport, Weakness};

/// What a player would call it.
pub(super) fn plain_name(split: Split, name: &str) -> String {
    match (split, name) {
        (Split::Phase, _) => format!("the {name}"),
        (Split::TimeLeft, _) => format!("moves with {} time left", name.replace("plenty", "plenty of")),
        (Split::Motif, "other") => "mistakes with no tactic".to_owned(),
        (Split::Motif, _) => {
            let spaced = |letter: char| letter.is_uppercase().then_some(' ').into_iter().chain([letter]);
            name.chars().flat_map(spaced).collect::<String>().to_lowercase()
        }
        (Split::Opening, _) => name.to_owned(),
    }
}

impl Weakness {
    pub(super) fn sentence(&self) -> String {
        let Loss {
            name, lost, usual, ..
        } = &self.loss;
        format!(
            "{}: {lost:.1} points lost, where {usual:.1} is usual",
            plain_name(self.split, name)
        )
    }
}

impl Profile {
    pub(super) fn summary(&self) -> String {
        let games = chessmarro_chess::plural(self.games, "game");
        let rating = match self.plays_like.zip(self.plays_like_interval) {
            Some((rating, [low, high])) => format!("plays like {rating} ({low} to {high}), from {games}"),
            None => format!("has too few moves for a rating, in {games}"),
        };
        let advice = if self.has_enough_games {
            String::new()
        } else {
            format!(" That is too few to say what to work on, which takes {MIN_GAMES}.")
        };
        format!("{} {rating}.{advice}", self.name)
    }
}

impl ProfileReport {
    pub fn to_text(&self) -> String {
        let advice = |weaknesses: &[Weakness]| -> String {
            weaknesses
                .iter()
                .map(|weakness| format!("\n  work on {}", weakness.sentence()))
                .collect()
        };
        let of_player = |profile: &Profile| profile.summary() + &advice(&profile.work_on);
        let mut parts: Vec<_> = self.players.iter().map(of_player).collect();
        if self.players.len() > 1 && !self.class_work_on.is_empty() {
            parts.push(format!("All together:{}", advice(&self.class_work_on)));
        }
        parts.join("\n")
    }
}
