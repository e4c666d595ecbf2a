//! Plays through a game that the lexer has cut out.

use shakmaty::{Chess, Color, Move, Position};

use super::lexer::{Break, Ply, RawGame};
use super::tags::{Tag, check_variant, parse_rating, tags_of};
use crate::fault::{Fault, Reason, Repair};
use crate::fen::{legalise, parse_fen_noting};
use crate::limits::{VARIATION_DEPTH, check_length};
use crate::notation::{Letters, Reader, parse_result};
use crate::sentence;

/// A fault, and its offset in the text where it has one.
pub type LocatedFault = (Fault, Option<u32>);

/// Sees each real move while a game is played through, so that no second pass is needed.
pub trait MoveVisitor {
    /// Forgets the moves so far. The game may be played once for each language that it could be in.
    fn restart(&mut self, _start: &Chess) {}
    fn before_move(&mut self, _position: &Chess, _played: Move) {}
    fn after_move(&mut self, _position: &Chess, _played: Move) {}
}

impl MoveVisitor for () {}

pub struct MainLine {
    /// `None` is a null move.
    pub moves: Vec<Option<Move>>,
    pub last: Chess,
    /// The piece letters were other than English.
    pub translated: bool,
}

/// A game's tags and the words of its main line.
#[derive(Clone, Copy)]
pub struct PgnGame<'a> {
    pub(super) text: &'a str,
    pub(super) raw: &'a RawGame,
    pub(super) plies: &'a [Ply],
    /// By [`Tag`]; empty where not given.
    pub tags: [&'a str; Tag::COUNT],
}

impl<'a> PgnGame<'a> {
    /// `text` and `plies` are those that the lexer was given.
    pub fn of(text: &'a str, raw: &'a RawGame, plies: &'a [Ply]) -> Self {
        PgnGame::with_tags(text, raw, plies, [])
    }

    /// Likewise, with values for any tags that the text lacks. Of two for one tag, the first counts.
    pub fn with_tags(
        text: &'a str,
        raw: &'a RawGame,
        plies: &'a [Ply],
        more: impl IntoIterator<Item = (Tag, &'a str)>,
    ) -> Self {
        let mut game = PgnGame {
            text,
            raw,
            plies: &plies[raw.plies.clone()],
            tags: raw.tags.map(|span| span.of(text).trim()),
        };
        for (tag, value) in more {
            if game.tag(tag).is_empty() {
                game.tags[tag as usize] = value;
            }
        }
        if matches!(game.tag(Tag::Fen), "?" | "-") {
            game.tags[Tag::Fen as usize] = "";
        }
        if game.ends_in_double_forfeit() {
            game.plies = &game.plies[..game.plies.len() - 1];
        }
        game
    }

    /// Whether its last word is the result `0-0`, which is written as castling may be.
    fn ends_in_double_forfeit(&self) -> bool {
        let Some((last, earlier)) = self.plies.split_last() else {
            return false;
        };
        if self.raw.result.is_some() || last.word.of(self.text) != "0-0" {
            return false;
        }
        let previous = earlier.last().map(|ply| ply.word);
        let between = &self.text
            [previous.map_or(self.raw.span.start, |word| word.end) as usize..last.word.start as usize];
        let has_number = between
            .trim_end()
            .ends_with(|c: char| matches!(c, '.' | '…' | '0'..='9'));
        let lacks_number = self.raw.first_number.is_some() && self.mover(earlier.len()).is_white();
        let follows_mate = previous.is_some_and(|word| word.of(self.text).contains('#'));
        let castles_with_letters = earlier
            .iter()
            .any(|ply| ply.word.of(self.text).starts_with("O-O"));
        let is_stated = self.tag(Tag::Result) == "0-0";
        let has_other_result = parse_result(self.tag(Tag::Result)).is_some();
        !has_number
            && (is_stated || follows_mate || !has_other_result && (lacks_number || castles_with_letters))
    }

    /// The number of its words that are moves, or are meant as moves.
    #[inline]
    pub fn plies(&self) -> usize {
        self.plies.len()
    }

    /// Who makes a ply, as far as the text says.
    pub fn mover(&self, ply: usize) -> Color {
        let black_starts = self
            .tag(Tag::Fen)
            .split_ascii_whitespace()
            .nth(1)
            .is_some_and(|turn| turn.eq_ignore_ascii_case("b"));
        Color::from_black(black_starts ^ (ply % 2 == 1))
    }

    /// White's result, as its tag or its closing mark gives it.
    pub fn written_result(&self) -> Option<i8> {
        parse_result(self.tag(Tag::Result)).or(self.raw.result.flatten())
    }

    #[inline]
    pub fn tag(&self, tag: Tag) -> &'a str {
        self.tags[tag as usize]
    }

    /// Every tag in its text, as it came.
    pub(crate) fn all_tags(&self) -> Vec<(String, String)> {
        tags_of(self.raw.span.of(self.text))
    }

    pub fn rating(&self, side: Color) -> Option<u16> {
        parse_rating(self.tag(side.fold_wb(Tag::WhiteElo, Tag::BlackElo)))
    }

    /// The comments after a ply, with their braces.
    #[inline]
    pub fn comment(&self, ply: usize) -> &'a str {
        self.plies[ply].comment.of(self.text)
    }

    pub fn start(&self, repairs: &mut Vec<Repair>) -> Result<Chess, Fault> {
        check_variant(self.tag(Tag::Variant))?;
        if self.tag(Tag::Fen).is_empty() {
            return Ok(Chess::new());
        }
        let start = parse_fen_noting(self.tag(Tag::Fen), &mut |repair| repairs.push(repair))?;
        if repairs.contains(&Repair::CastlingRights) && is_chess960_start(&start) {
            return Err(
                Reason::Variant.because(sentence!("chess960", "the game starts from a Chess960 position"))
            );
        }
        Ok(start)
    }

    pub fn check_structure(&self) -> Result<(), LocatedFault> {
        let broken = |problem: crate::Sentence| Reason::BrokenMovetext.because(problem);
        if let Some((kind, at)) = self.raw.broken {
            let fault = match kind {
                Break::OpenComment => broken(sentence!(
                    "open_comment",
                    "a comment opened with {{ is never closed"
                )),
                Break::OpenVariation => broken(sentence!(
                    "open_variation",
                    "a variation opened with ( is never closed"
                )),
                Break::StrayParenthesis => broken(sentence!("stray_parenthesis", "a ) closes no variation")),
                Break::TooDeep => Reason::OverLimit.because(sentence!(
                    "deep_variations",
                    "variations are nested more than {max} deep",
                    max = VARIATION_DEPTH
                )),
            };
            return Err((fault, Some(at)));
        }
        match self.raw.first_number {
            Some(number) if number > 1 && self.tag(Tag::Fen).is_empty() && !self.plies.is_empty() => Err((
                broken(sentence!(
                    "late_start",
                    "the moves start at number {number}, with no FEN tag to say from where",
                    number = number.to_string()
                )),
                None,
            )),
            _ => check_length(self.plies.len()).map_err(|fault| (fault, None)),
        }
    }

    /// Finds the one reading in which every move is legal. `visitor` is left with that reading.
    pub fn play(
        &self,
        start: &Chess,
        letters: Letters,
        visitor: &mut impl MoveVisitor,
    ) -> Result<MainLine, LocatedFault> {
        let mut fault_at = None;
        let mut accepted = None;
        let mut last_try_failed = false;
        let words = self.plies.iter().map(|ply| ply.word.of(self.text));
        let read = letters.read(words, |reader| {
            let played = self.play_with(reader, start, visitor);
            last_try_failed = played.is_err();
            match &played {
                Ok(_) => accepted = accepted.or(Some(reader)),
                Err((_, at)) if matches!(reader, Reader::Lenient { .. }) => fault_at = fault_at.or(*at),
                Err(_) => {}
            }
            played.map_err(|(fault, _)| fault)
        });
        let ((moves, last), translated) = read.map_err(|fault| (fault, fault_at))?;
        // A language that was tried afterwards, and failed, has left its own moves with the visitor.
        if let Some(reader) = accepted.filter(|_| last_try_failed) {
            self.play_with(reader, start, visitor)?;
        }
        Ok(MainLine {
            moves,
            last,
            translated,
        })
    }

    fn play_with(
        &self,
        reader: Reader,
        start: &Chess,
        visitor: &mut impl MoveVisitor,
    ) -> Result<(Vec<Option<Move>>, Chess), LocatedFault> {
        visitor.restart(start);
        let mut position = start.clone();
        let mut moves = Vec::with_capacity(self.plies.len());
        for ply in self.plies {
            let located = |fault| (fault, Some(ply.word.start));
            let parsed = reader.parse(ply.word.of(self.text), &position).map_err(located)?;
            match parsed {
                Some(played) => {
                    visitor.before_move(&position, played);
                    position.play_unchecked(played);
                    visitor.after_move(&position, played);
                }
                None => position = pass(&position).map_err(located)?,
            }
            moves.push(parsed);
        }
        Ok((moves, position))
    }

    /// White's result. The board has the last word, then the tag or the closing mark.
    pub fn result(&self, last: &Chess) -> Result<Option<i8>, LocatedFault> {
        if last.is_checkmate() {
            return Ok(Some(last.turn().fold_wb(-1, 1)));
        }
        match (parse_result(self.tag(Tag::Result)), self.raw.result.flatten()) {
            (Some(tag), Some(mark)) if tag != mark => Err((
                Reason::BadValue.because(sentence!(
                    "results_differ",
                    "the Result tag and the result after the moves differ"
                )),
                None,
            )),
            (tag, mark) => Ok(tag.or(mark).or_else(|| last.is_stalemate().then_some(0))),
        }
    }
}

/// The position after a null move.
pub(crate) fn pass(position: &Chess) -> Result<Chess, Fault> {
    let mut setup = position.to_setup(shakmaty::EnPassantMode::Legal);
    setup.swap_turn();
    setup.halfmoves += 1;
    setup.fullmoves = setup
        .fullmoves
        .saturating_add(u32::from(position.turn().is_black()));
    legalise(setup, &mut |_| {}).map_err(|_| {
        Reason::IllegalMove.because(sentence!(
            "null_move_in_check",
            "a null move cannot be played in check"
        ))
    })
}

/// Full pawn ranks and mirrored back ranks, as when an exporter leaves out the `Variant` tag.
fn is_chess960_start(position: &Chess) -> bool {
    let board = position.board();
    let standard = shakmaty::Board::new();
    board.occupied() == standard.occupied()
        && board.pawns() == standard.pawns()
        && board.clone().into_mirrored() == *board
}
