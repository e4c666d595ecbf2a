//! Writes a game in PGN's export format.

use shakmaty::san::SanPlus;
use shakmaty::{Chess, Move, Position};

use crate::game::Game;
use crate::notation;

const WIDTH: usize = 79;
/// A space that no line may end at, until the lines are made. No comment keeps a control code of its own.
pub(crate) const NO_BREAK_SPACE: char = '\u{1}';
/// What stands around the coach's words in a comment, so that the next review can replace them.
const COACH_MARKS: [&str; 2] = ["[%coach begin]", "[%coach end]"];

/// What goes after a move.
pub struct Annotation {
    /// The number of a mark such as `??`.
    pub glyph: Option<u8>,
    /// In pawns or as `#3`, from White's side.
    pub evaluation: Option<String>,
    /// What the game's own text said.
    pub comment: String,
    /// What the coach says.
    pub remarks: String,
    /// Lines that start in the move's place.
    pub variations: Vec<Vec<Move>>,
}

impl Annotation {
    fn text(&self, before: &Chess) -> String {
        let mut text = self.glyph.map(|glyph| format!("${glyph} ")).unwrap_or_default();
        let mut words = Vec::new();
        if let Some(score) = &self.evaluation {
            words.push(format!("[%eval{NO_BREAK_SPACE}{score}]"));
        }
        words.extend([safe_comment(&self.comment), coachs_comment(&self.remarks)]);
        words.retain(|part| !part.is_empty());
        if !words.is_empty() {
            text += &format!(
                "{{{}}} ",
                words
                    .join(" ")
                    .replace(" %", "%")
                    .replace(" [", &format!("{NO_BREAK_SPACE}["))
            );
        }
        for line in &self.variations {
            text += &format!("({}) ", numbered(before, line).join(" "));
        }
        text
    }
}

/// Readers take % and [ at the start of a line for an escape and a tag, even in a comment.
fn safe_comment(comment: &str) -> String {
    let text = comment
        .replace(char::is_control, " ")
        .replace(['{', '['], "(")
        .replace(['}', ']'], ")");
    text.split(' ')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
        .replace(" %", "%")
}

fn coachs_comment(remarks: &str) -> String {
    let [begin, end] = COACH_MARKS.map(|mark| mark.replace(' ', &NO_BREAK_SPACE.to_string()));
    match safe_comment(remarks) {
        words if words.is_empty() => words,
        words => format!("{begin} {words}{NO_BREAK_SPACE}{end}"),
    }
}

/// A comment that is on one line, without what an earlier review wrote in it.
pub fn without_coachs_words(comment: &str) -> String {
    let mut parts = comment.split(COACH_MARKS[0]);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + part.split_once(COACH_MARKS[1]).map_or(part, |(_, rest)| rest)
    })
}

/// Moves in SAN, with a number before the first and before each of White's.
pub fn numbered(position: &Chess, moves: &[Move]) -> Vec<String> {
    let mut position = position.clone();
    moves
        .iter()
        .enumerate()
        .map(|(ply, &played)| play_named(&mut position, played, ply == 0))
        .collect()
}

/// What goes before the next move: its number, which Black's has only where it is needed.
pub(crate) fn move_number(position: &Chess, needs_number: bool) -> String {
    match (position.turn().is_white(), needs_number) {
        (true, _) => format!("{}. ", position.fullmoves()),
        (false, true) => format!("{}... ", position.fullmoves()),
        (false, false) => String::new(),
    }
}

pub(crate) fn play_named(position: &mut Chess, played: Move, needs_number: bool) -> String {
    let number = move_number(position, needs_number);
    format!(
        "{number}{}",
        SanPlus::from_move_and_play_unchecked(position, played)
    )
}

/// White's result as PGN writes it, with `*` for none.
pub fn result_text(result: Option<i8>) -> &'static str {
    result.map_or("*", notation::result_text)
}

impl Game {
    /// The game with these tags, a closing comment and White's result. Those of the seven usual tags
    /// that are not given are written as unknown. No text can break out of its tag or comment.
    pub fn to_pgn(&self, tags: &[(&str, &str)], comment: &str, result: Option<i8>) -> String {
        self.write_pgn(tags, &[], &safe_comment(comment), result)
    }

    /// With an annotation for each of its first moves, and the coach's summary.
    pub fn to_annotated_pgn(
        &self,
        tags: &[(&str, &str)],
        annotations: &[Annotation],
        summary: &str,
        result: Option<i8>,
    ) -> String {
        self.write_pgn(tags, annotations, &coachs_comment(summary), result)
    }

    fn write_pgn(
        &self,
        tags: &[(&str, &str)],
        annotations: &[Annotation],
        comment: &str,
        result: Option<i8>,
    ) -> String {
        let mut text = String::new();
        let mut position = self.start().clone();
        let mut needs_number = true;
        for (ply, &played) in self.moves().iter().enumerate() {
            let after_move = annotations
                .get(ply)
                .map(|part| part.text(&position))
                .unwrap_or_default();
            text += &format!("{} {after_move}", play_named(&mut position, played, needs_number));
            needs_number = !after_move.is_empty();
        }
        if !comment.is_empty() {
            text += &format!("{{{comment}}} ");
        }
        text += result_text(result);
        format!("{}\n{}\n\n", self.header(tags, result), wrapped(&text))
    }

    pub(crate) fn header(&self, tags: &[(&str, &str)], result: Option<i8>) -> String {
        let roster = [
            ("Event", "?"),
            ("Site", "?"),
            ("Date", "????.??.??"),
            ("Round", "?"),
            ("White", "?"),
            ("Black", "?"),
        ];
        let mut all = roster
            .map(|usual| *tags.iter().find(|tag| tag.0 == usual.0).unwrap_or(&usual))
            .to_vec();
        all.push(("Result", result_text(result)));
        let fen = self.unusual_start();
        all.extend(fen.iter().flat_map(|fen| [("SetUp", "1"), ("FEN", fen.as_str())]));
        all.extend(
            tags.iter()
                .filter(|tag| roster.iter().all(|usual| usual.0 != tag.0)),
        );
        all.iter()
            .map(|(name, value)| format!("[{name} \"{}\"]\n", quoted(value)))
            .collect()
    }
}

pub(crate) fn wrapped(movetext: &str) -> String {
    let lines = textwrap::Options::new(WIDTH)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(movetext, lines).replace(NO_BREAK_SPACE, " ")
}

fn quoted(value: &str) -> String {
    value
        .replace(char::is_control, " ")
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
}

#[cfg(test)]
mod tests {
    use crate::game::tests::game;

    #[test]
    fn names_and_comments_stay_text() {
        let game = game("4k3/8/8/8/8/8/8/R3K3 b Q - 0 7", "e8e7 e1c1");
        let pgn = game.to_pgn(&[("White", "a\"]\n[Result \"0-1")], "} 0-1", Some(1));
        assert!(
            pgn.contains(
                "[White \"a\\\"] [Result \\\"0-1\"]\n[Black \"?\"]\n[Result \"1-0\"]\n[SetUp \"1\"]"
            )
        );
        assert!(pgn.ends_with("\n\n7... Ke7 8. O-O-O {) 0-1} 1-0\n\n"), "{pgn}");
    }
}
