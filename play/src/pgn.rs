//! Writes a game in PGN's export format.

use shakmaty::Position;

use crate::game::Game;

const WIDTH: usize = 79;

/// White's result as PGN writes it.
pub(crate) fn result_text(result: Option<i8>) -> &'static str {
    result.map_or("*", |result| ["0-1", "1/2-1/2", "1-0"][(result.signum() + 1) as usize])
}

impl Game {
    /// The game with these tags, a closing comment and White's result. Those of the seven usual tags
    /// that are not given are written as unknown. No text can break out of its tag or comment.
    pub fn to_pgn(&self, tags: &[(&str, &str)], comment: &str, result: Option<i8>) -> String {
        let roster = [
            ("Event", "?"),
            ("Site", "?"),
            ("Date", "????.??.??"),
            ("Round", "?"),
            ("White", "?"),
            ("Black", "?"),
        ];
        let mut all =
            roster.map(|usual| *tags.iter().find(|tag| tag.0 == usual.0).unwrap_or(&usual)).to_vec();
        all.push(("Result", result_text(result)));
        let fen = self.unusual_start();
        all.extend(fen.iter().flat_map(|fen| [("SetUp", "1"), ("FEN", fen.as_str())]));
        all.extend(tags.iter().filter(|tag| roster.iter().all(|usual| usual.0 != tag.0)));
        let header: String =
            all.iter().map(|(name, value)| format!("[{name} \"{}\"]\n", quoted(value))).collect();

        let first =
            2 * (self.start().fullmoves().get() as usize - 1) + usize::from(self.start().turn().is_black());
        let numbered = (first..).zip(self.san()).map(|(ply, san)| match (ply % 2, ply == first) {
            (0, _) => format!("{}. {san} ", ply / 2 + 1),
            (_, true) => format!("{}... {san} ", ply / 2 + 1),
            _ => format!("{san} "),
        });
        let mut text: String = numbered.collect();
        if !comment.is_empty() {
            // Readers take % and [ at the start of a line for an escape and a tag, even in a comment.
            let plain =
                comment.replace(char::is_control, " ").replace(['{', '['], "(").replace(['}', ']'], ")");
            text += &format!("{{{}}} ", plain.replace(" %", "%"));
        }
        text += result_text(result);
        let lines = textwrap::Options::new(WIDTH)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        format!("{header}\n{}\n\n", textwrap::fill(&text, lines))
    }
}

fn quoted(value: &str) -> String {
    value.replace(char::is_control, " ").replace('\\', "\\\\").replace('"', "\\\"")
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
