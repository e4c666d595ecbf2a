//! A review as annotated PGN.

use chessmarro_chess::pgn_writer::{Annotation, without_coachs_words};
use chessmarro_engine::review::{Decision, ReviewedGame};

use super::report::ReviewReport;
use super::text;

/// The tags that the PGN writer makes itself.
const OWN_TAGS: [&str; 5] = ["Result", "FEN", "SetUp", "Annotator", "PlyCount"];

impl ReviewReport {
    /// The games with marks, evaluations, the coach's words and the better lines.
    pub fn to_pgn(&self) -> String {
        self.games
            .iter()
            .map(|game| annotated(game, &self.judge))
            .collect()
    }
}

fn annotation(game: &ReviewedGame, decision: &Decision) -> Annotation {
    let evaluation = match (decision.after.mate, decision.after.centipawns) {
        (Some(0), _) | (None, None) => None,
        (Some(moves), _) => Some(format!("#{moves}")),
        (None, Some(centipawns)) => Some(format!("{:.2}", f64::from(centipawns) / 100.0)),
    };
    let comment = text::comment(decision);
    let mut variations = Vec::new();
    if let Some(line) = decision.line_instead()
        && !comment.is_empty()
    {
        variations.push(line.to_vec());
    }
    if let Some(line) = decision.line_after() {
        let played = game.game.moves()[decision.ply - 1];
        variations.push([&[played], line].concat());
    }
    let written = without_commands(&without_coachs_words(&game.written.comments[decision.ply - 1]));
    Annotation {
        glyph: decision.label.glyph(),
        evaluation,
        // An export of the earlier releases does not mark the coach's words.
        comment: written.replace(&comment, ""),
        remarks: comment,
        variations,
    }
}

fn annotated(game: &ReviewedGame, judge: &str) -> String {
    let is_kept = |name: &str| !OWN_TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(name));
    let mut tags: Vec<_> = game
        .written
        .tags
        .iter()
        .map(|(name, value)| (&name[..], &value[..]))
        .collect();
    tags.retain(|(name, _)| is_kept(name));
    let annotator = format!("Chessmarro, {judge}");
    tags.push(("Annotator", &annotator));
    if let Some(name) = game.opening
        && game.written.tag("Opening").is_empty()
    {
        tags.push(("Opening", name));
    }
    let annotations: Vec<_> = game
        .moves
        .iter()
        .map(|decision| annotation(game, decision))
        .collect();
    let closing: Vec<_> = text::summary(game)
        .iter()
        .map(|line| line.trim().trim_end_matches(['.', ':']).to_owned())
        .collect();
    game.game
        .to_annotated_pgn(&tags, &annotations, &closing.join(". "), game.white_result)
}

/// A comment's words, without its `[%clk …]` and the like.
fn without_commands(comment: &str) -> String {
    let mut parts = comment.split("[%");
    let first = parts.next().unwrap_or_default();
    parts.fold(first.to_owned(), |text, part| {
        text + part.split_once(']').map_or(part, |(_, rest)| rest)
    })
}
