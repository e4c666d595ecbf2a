//! Plays a game through and makes its rows. PGN and tables of games both end here.

use shakmaty::uci::UciMove;
use shakmaty::{ByColor, Chess, Color, Move, Position};

use crate::WrittenGame;
use crate::dataset::Row;
use crate::dataset::row::fold_of;
use crate::fen::{FenText, FenWriter};
use crate::limits::{GAME_PLIES, VARIATION_DEPTH};
use crate::notation::{Letters, Reader};
use crate::pgn::lexer::{Break, Ply, RawGame};
use crate::pgn::{Tag, comments};
use crate::position::parse_fen_noting;
use crate::prepare::{Harvest, Options};
use crate::rejection::{Fault, Reason, Repair, excerpt};
use crate::score::Score;

/// A fault, and its offset in the game's text where it has one.
pub(crate) type Located = (Fault, Option<u32>);

/// Reads a result as White's: 1, 0 or −1.
pub(crate) fn parse_result(text: &str) -> Option<i8> {
    match text {
        "1-0" | "1:0" | "1—0" => Some(1),
        "0-1" | "0:1" | "0—1" => Some(-1),
        "1/2-1/2" | "½-½" | "1/2" | "½" | "½:½" | "0.5-0.5" | "1/2:1/2" => Some(0),
        _ => None,
    }
}

/// Reads a rating. `?`, `-` and 0 are all ways to say that there is none.
pub(crate) fn parse_rating(text: &str) -> Option<u16> {
    let whole = text.trim().trim_end_matches('?');
    let whole = whole
        .strip_suffix(".0")
        .or(whole.strip_suffix(",0"))
        .unwrap_or(whole);
    // No rating has decimals in threes, so `1,500` and `1.500` are both 1500.
    match whole.as_bytes() {
        [_, b',' | b'.' | b' ' | b'\'', _, _, _] => format!("{}{}", &whole[..1], &whole[2..]).parse().ok(),
        _ => whole
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|rating| (1.0..1e4).contains(rating))
            .map(|rating: f32| rating.round() as u16),
    }
}

/// The repair to count for text that looks meant as a rating and is none.
pub(crate) fn lost_rating(text: &str) -> Option<Repair> {
    (text.chars().any(|c| c.is_numeric() && c != '0') && parse_rating(text).is_none())
        .then_some(Repair::Rating)
}

pub(crate) fn check_variant(variant: &str) -> Result<(), Fault> {
    const STANDARD: [&str; 9] = [
        "",
        "?",
        "-",
        "standard",
        "chess",
        "normal",
        "classical",
        "from position",
        "fromposition",
    ];
    if STANDARD.iter().any(|name| name.eq_ignore_ascii_case(variant)) {
        return Ok(());
    }
    Err(Reason::Variant.because(format!("the variant is {}", excerpt(variant))))
}

pub(crate) fn check_length(plies: usize) -> Result<(), Fault> {
    if plies <= GAME_PLIES {
        return Ok(());
    }
    Err(Reason::OverLimit.because(format!("the game has more than {GAME_PLIES} plies")))
}

pub(crate) struct Game<'a> {
    text: &'a str,
    raw: &'a RawGame,
    plies: &'a [Ply],
    /// Empty where not given.
    pub tags: [&'a str; Tag::COUNT],
}

impl<'a> Game<'a> {
    pub fn of(text: &'a str, raw: &'a RawGame, plies: &'a [Ply]) -> Self {
        Game {
            text,
            raw,
            plies: &plies[raw.plies.clone()],
            tags: raw.tags.map(|span| span.of(text).trim()),
        }
    }

    pub fn tag(&self, tag: Tag) -> &'a str {
        self.tags[tag as usize]
    }

    pub fn rating(&self, side: Color) -> Option<u16> {
        parse_rating(self.tag(side.fold_wb(Tag::WhiteElo, Tag::BlackElo)))
    }

    /// Adds the game's selected rows to `harvest`, or none of them: after a slip, even the
    /// earlier moves are in doubt.
    pub fn harvest(&self, letters: Letters, options: &Options, harvest: &mut Harvest) -> Result<(), Located> {
        if options.whole_games.is_some() {
            match options.selection.sides_of(self) {
                Ok(_) => harvest.whole_games.push(self.written(letters)?),
                Err(filter) => harvest.leave_out(filter),
            }
            return Ok(());
        }
        let mut repairs = Vec::new();
        let start = self.start(&mut repairs).map_err(|fault| (fault, None))?;
        self.check_structure()?;
        let sides = match options.selection.sides_of(self) {
            Ok(sides) => sides,
            Err(filter) => {
                harvest.leave_out(filter);
                return Ok(());
            }
        };
        let first_row = harvest.rows.len();
        let (moves, last, translated) = self
            .read_moves(&start, letters, &mut harvest.rows)
            .inspect_err(|_| harvest.rows.truncate(first_row))?;
        let result = self
            .result(&last)
            .inspect_err(|_| harvest.rows.truncate(first_row))?;
        let identity = identity(&start, &moves);
        if let Err(filter) = options.selection.keeps_game(result, &identity) {
            harvest.rows.truncate(first_row);
            harvest.leave_out(filter);
            return Ok(());
        }

        let fold = fold_of(&identity);
        let number = harvest.next_game();
        let mated = last.is_checkmate();
        let ratings = ByColor::new_with(|side| self.rating(side));
        let comment = |back: usize, ply: usize| {
            ply.checked_sub(back)
                .map_or("", |ply| self.plies[ply].comment.of(self.text))
        };
        let real_plies = moves
            .iter()
            .enumerate()
            .filter(|(_, played)| played.is_some())
            .map(|(ply, _)| ply);
        let selection = &options.selection;
        let mut has_clock = false;
        let mut kept = first_row;
        for (index, ply) in (first_row..).zip(real_plies) {
            let row = &mut harvest.rows[index];
            let mover = start.turn() ^ (ply % 2 == 1);
            let after_last_move =
                comments::white_score_after(comment(1, ply)).map(|score| mover.fold_wb(score, -score));
            row.value = after_last_move
                .or_else(|| comments::mover_score_before(comment(0, ply)))
                .map(Score::value);
            if let Some(result) = result {
                row.set_result(result, mover);
            }
            row.fold = fold;
            row.game = Some(number);
            row.rating = *ratings.get(mover);
            row.plies_to_mate = mated.then_some((moves.len() - ply) as u16);
            let clock = selection
                .min_clock
                .and_then(|_| comments::clock_after(comment(2, ply)));
            has_clock |= clock.is_some();
            match selection.keeps_move(row, *sides.get(mover), clock) {
                Ok(()) => {
                    if kept < index {
                        harvest.rows.swap(kept, index);
                    }
                    kept += 1;
                }
                Err(filter) => harvest.leave_out_position(filter),
            }
        }
        harvest.rows.truncate(kept);
        repairs.extend(
            [Tag::WhiteElo, Tag::BlackElo]
                .into_iter()
                .filter_map(|tag| lost_rating(self.tag(tag))),
        );
        repairs.extend(translated.then_some(Repair::Translated));
        repairs.extend((options.selection.min_clock.is_some() && !has_clock).then_some(Repair::NoClock));
        repairs.extend(
            moves
                .iter()
                .filter(|played| played.is_none())
                .map(|_| Repair::NullMove),
        );
        repairs.into_iter().for_each(|repair| harvest.repair(repair));
        Ok(())
    }

    /// The first position, and the moves up to the first null move.
    pub fn main_line(&self, letters: Letters) -> Result<(Chess, Vec<Move>), Located> {
        let start = self.start(&mut Vec::new()).map_err(|fault| (fault, None))?;
        self.check_structure()?;
        let (moves, ..) = self.read_moves(&start, letters, &mut Vec::new())?;
        Ok((start, moves.into_iter().map_while(|played| played).collect()))
    }

    /// The first comment after each of the first plies.
    pub fn comments(&self, plies: usize) -> Vec<String> {
        let comments = self.plies.iter().take(plies).map(|ply| {
            let comment = ply.comment.of(self.text).trim_start_matches(['{', ';']);
            comment
                .split('}')
                .next()
                .unwrap_or_default()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        });
        comments.collect()
    }

    /// The game as far as it can be played.
    fn written(&self, letters: Letters) -> Result<WrittenGame, Located> {
        let start = self.start(&mut Vec::new()).map_err(|fault| (fault, None))?;
        let mut sound = Game { ..*self };
        let mut fault = None;
        let mut outcome = self
            .check_structure()
            .and_then(|()| self.read_moves(&start, letters, &mut Vec::new()));
        while let Err((cause, Some(at))) = outcome {
            sound.plies = &sound.plies[..sound.plies.partition_point(|ply| ply.word.start < at)];
            check_length(sound.plies.len()).map_err(|fault| (fault, None))?;
            fault = Some(cause);
            outcome = sound.read_moves(&start, letters, &mut Vec::new());
        }
        let moves: Vec<_> = outcome?.0.into_iter().map_while(|played| played).collect();
        if moves.len() < sound.plies.len() {
            fault = Some(Reason::IllegalMove.because("it is a null move"));
        }
        let mut tags = crate::pgn::tags_of(self.raw.span.of(self.text));
        let mut known = self.tags;
        if let (None, Some(result)) = (parse_result(self.tag(Tag::Result)), self.raw.result.flatten()) {
            known[Tag::Result as usize] = ["0-1", "1/2-1/2", "1-0"][(result + 1) as usize];
            tags.retain(|(name, _)| Tag::named(name) != Some(Tag::Result));
        }
        for (name, tag) in Tag::NAMES {
            if !known[tag as usize].is_empty() && tags.iter().all(|(own, _)| Tag::named(own) != Some(tag)) {
                tags.push((name.to_owned(), known[tag as usize].to_owned()));
            }
        }
        Ok(WrittenGame {
            tags,
            start,
            comments: self.comments(moves.len()),
            moves,
            fault,
        })
    }

    fn start(&self, repairs: &mut Vec<Repair>) -> Result<Chess, Fault> {
        check_variant(self.tag(Tag::Variant))?;
        if self.tag(Tag::Fen).is_empty() {
            return Ok(Chess::new());
        }
        let start = parse_fen_noting(self.tag(Tag::Fen), &mut |repair| repairs.push(repair))?;
        if repairs.contains(&Repair::CastlingRights) && is_chess960_start(&start) {
            return Err(Reason::Variant.because("the game starts from a Chess960 position"));
        }
        Ok(start)
    }

    fn check_structure(&self) -> Result<(), Located> {
        let broken = |problem: String| Reason::BrokenMovetext.because(problem);
        if let Some((kind, at)) = self.raw.broken {
            let fault = match kind {
                Break::OpenComment => broken("a comment opened with { is never closed".into()),
                Break::OpenVariation => broken("a variation opened with ( is never closed".into()),
                Break::StrayParenthesis => broken("a ) closes no variation".into()),
                Break::TooDeep => Reason::OverLimit
                    .because(format!("variations are nested more than {VARIATION_DEPTH} deep")),
            };
            return Err((fault, Some(at)));
        }
        match self.raw.first_number {
            Some(number) if number > 1 && self.tag(Tag::Fen).is_empty() && !self.plies.is_empty() => Err((
                broken(format!(
                    "the moves start at number {number}, with no FEN tag to say from where"
                )),
                None,
            )),
            _ => check_length(self.plies.len()).map_err(|fault| (fault, None)),
        }
    }

    /// Adds a row with the FEN and the move for each real move. Returns the moves, null ones as
    /// `None`, the last position, and whether the letters were other than English.
    fn read_moves(
        &self,
        start: &Chess,
        letters: Letters,
        rows: &mut Vec<Row>,
    ) -> Result<(Vec<Option<Move>>, Chess, bool), Located> {
        let first_row = rows.len();
        let mut fault_at = None;
        let mut rows_are_of = None;
        let mut replay = |reader: Reader, rows: &mut Vec<Row>| {
            rows.truncate(first_row);
            let mut position = start.clone();
            let mut fen = FenWriter::new(start);
            let mut moves = Vec::with_capacity(self.plies.len());
            for ply in self.plies {
                let located = |fault| {
                    if matches!(reader, Reader::Lenient { .. }) {
                        fault_at.get_or_insert(ply.word.start);
                    }
                    fault
                };
                let step = reader
                    .parse(ply.word.of(self.text), &position)
                    .and_then(|played| {
                        match played {
                            Some(played) => {
                                let row = rows.push_mut(Row::new(FenText::BLANK, 0));
                                fen.write(&position, &mut row.fen);
                                row.played = Some(UciMove::from_standard(played));
                                position.play_unchecked(played);
                                fen.follow(played, &position);
                            }
                            None => position = pass(&position)?,
                        }
                        Ok(played)
                    });
                moves.push(step.map_err(located)?);
            }
            Ok((moves, position))
        };
        let mut accepted = None;
        let words = self.plies.iter().map(|ply| ply.word.of(self.text));
        let read = letters.read(words, |reader| {
            let replayed = replay(reader, rows);
            rows_are_of = replayed.is_ok().then_some(reader);
            accepted = accepted.or(rows_are_of);
            replayed
        });
        // A language that was tried afterwards, and failed, has left its own rows.
        if let (Ok(_), None, Some(reader)) = (&read, rows_are_of, accepted) {
            replay(reader, rows).map_err(|fault| (fault, None))?;
        }
        let ((moves, last), translated) = read.map_err(|fault| (fault, fault_at))?;
        Ok((moves, last, translated))
    }

    /// White's result. The board has the last word, then the tag or the closing mark.
    fn result(&self, last: &Chess) -> Result<Option<i8>, Located> {
        if last.is_checkmate() {
            return Ok(Some(last.turn().fold_wb(-1, 1)));
        }
        match (parse_result(self.tag(Tag::Result)), self.raw.result.flatten()) {
            (Some(tag), Some(mark)) if tag != mark => Err((
                Reason::BadValue.because("the Result tag and the result after the moves differ"),
                None,
            )),
            (tag, mark) => Ok(tag.or(mark).or_else(|| last.is_stalemate().then_some(0))),
        }
    }
}

fn pass(position: &Chess) -> Result<Chess, Fault> {
    let mut setup = position.to_setup(shakmaty::EnPassantMode::Legal);
    setup.swap_turn();
    setup.halfmoves += 1;
    setup.fullmoves = setup
        .fullmoves
        .saturating_add(u32::from(position.turn().is_black()));
    crate::position::legalise(setup, &mut |_| {})
        .map_err(|_| Reason::IllegalMove.because("a null move cannot be played in check"))
}

/// What makes two games the same whatever file they came in, and so puts them in the same fold.
pub(crate) fn identity(start: &Chess, moves: &[Option<Move>]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(2 * moves.len());
    if *start != Chess::new() {
        bytes.extend_from_slice(FenText::of(start).position_key().as_bytes());
    }
    bytes.extend(
        moves
            .iter()
            .flatten()
            .flat_map(|played| [played.from().map_or(0, u8::from), u8::from(played.to())]),
    );
    bytes
}

/// Full pawn ranks and mirrored back ranks, as when an exporter leaves out the `Variant` tag.
fn is_chess960_start(position: &Chess) -> bool {
    let board = position.board();
    let standard = shakmaty::Board::new();
    board.occupied() == standard.occupied()
        && board.pawns() == standard.pawns()
        && board.clone().into_mirrored() == *board
}
