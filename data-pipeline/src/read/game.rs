//! Plays a game through and makes its rows. PGN and tables of games both end here.

use chessmarro_chess::fen::{FenText, FenWriter};
use chessmarro_chess::game::FIFTY_MOVES;
use chessmarro_chess::notation::Letters;
use chessmarro_chess::pgn::{LocatedFault, MainLine, MoveVisitor, PgnGame, Tag, comments, lost_rating};
use chessmarro_chess::value::Eval;
use chessmarro_chess::{History, Repair, WrittenGame};
use shakmaty::uci::UciMove;
use shakmaty::{Bitboard, ByColor, Chess, Color, Move, Position};

use super::chunk::ParsedChunk;
use super::options::{ReadOptions, Yield};
use super::selection::Selection;
use crate::record::{Row, fold_of, game_identity};

const USUAL_PLIES: usize = 128;

/// Adds a row with the FEN, the history and the move for each real move.
struct RowWriter<'a> {
    rows: &'a mut Vec<Row>,
    first_row: usize,
    fen: FenWriter,
    history: History,
    /// The last move, and who made it.
    last: Option<(Move, Color)>,
    /// For each of the last rows that follow one another with no null move, the squares in use.
    occupied: Vec<Bitboard>,
}

impl RowWriter<'_> {
    /// Whether the game has had the last row's position before. Comparing the squares in use first spares
    /// nearly every comparison of FENs, and costs far less than hashing each position would.
    #[inline]
    fn is_repeated(&self, halfmoves: u32) -> bool {
        let ply = self.occupied.len() - 1;
        let key = |back: usize| self.rows[self.rows.len() - 1 - back].fen.position_key();
        let mut distances = (4..=ply.min(halfmoves.min(FIFTY_MOVES) as usize)).step_by(2);
        distances.any(|back| self.occupied[ply - back] == self.occupied[ply] && key(back) == key(0))
    }
}

impl MoveVisitor for RowWriter<'_> {
    fn restart(&mut self, start: &Chess) {
        // The writer is still at the start unless a move has been played.
        if self.rows.len() > self.first_row {
            self.rows.truncate(self.first_row);
            self.fen = FenWriter::new(start);
            self.last = None;
        }
    }

    #[inline]
    fn before_move(&mut self, position: &Chess, played: Move) {
        let row = self.rows.push_mut(Row::new(FenText::BLANK, 0));
        row.fen.write(&self.fen, position);
        row.played = Some(UciMove::from_standard(played));
        let turn = position.turn();
        let last = self
            .last
            .replace((played, turn))
            .filter(|&(_, mover)| mover != turn);
        if last.is_none() {
            self.history = History::default();
            self.occupied.clear();
        }
        self.occupied.push(position.board().occupied());
        if let Some((last, _)) = last {
            self.history.push(last, self.is_repeated(position.halfmoves()));
            self.rows.last_mut().expect("just added").context.history = self.history;
        }
    }

    #[inline]
    fn after_move(&mut self, position: &Chess, played: Move) {
        self.fen.follow(played, position);
    }
}

/// Adds the game's selected rows to `chunk`, or none of them: after a slip, even the earlier moves
/// are in doubt.
pub(super) fn add_game(
    game: &PgnGame,
    letters: Letters,
    options: &ReadOptions,
    chunk: &mut ParsedChunk,
) -> Result<(), LocatedFault> {
    if options.yields == Yield::WholeGames {
        match options.selection.sides_of(game) {
            Ok(_) => {
                let mut whole = WrittenGame::up_to_fault(game, letters)?;
                whole.fault = whole.fault.map(|fault| chunk.worded(fault));
                chunk.whole_games.push(whole);
            }
            Err(filter) => chunk.leave_out_game(filter),
        }
        return Ok(());
    }
    let first_row = chunk.rows.len();
    add_rows(game, letters, &options.selection, chunk).inspect_err(|_| chunk.rows.truncate(first_row))
}

fn add_rows(
    game: &PgnGame,
    letters: Letters,
    selection: &Selection,
    chunk: &mut ParsedChunk,
) -> Result<(), LocatedFault> {
    let mut repairs = Vec::new();
    let start = game.start(&mut repairs).map_err(|fault| (fault, None))?;
    game.check_structure()?;
    let sides = match selection.sides_of(game) {
        Ok(sides) => sides,
        Err(filter) => {
            chunk.leave_out_game(filter);
            return Ok(());
        }
    };
    let first_row = chunk.rows.len();
    let mut writer = RowWriter {
        rows: &mut chunk.rows,
        first_row,
        fen: FenWriter::new(&start),
        history: History::default(),
        last: None,
        occupied: Vec::with_capacity(USUAL_PLIES),
    };
    let MainLine {
        moves,
        last,
        translated,
    } = game.play(&start, letters, &mut writer)?;
    let result = game.result(&last)?;
    let identity = game_identity(&start, &moves);
    if let Err(filter) = selection.keeps_game(result, &identity) {
        chunk.rows.truncate(first_row);
        chunk.leave_out_game(filter);
        return Ok(());
    }

    let fold = fold_of(&identity);
    let number = chunk.next_game();
    let mated = last.is_checkmate();
    let ratings = ByColor::new_with(|side| game.rating(side));
    let time_control = game.tag(Tag::TimeControl).parse().ok();
    let real_plies = (0..moves.len()).filter(|&ply| moves[ply].is_some());
    let mut has_clock = false;
    let mut kept = first_row;
    for (index, ply) in (first_row..).zip(real_plies) {
        let row = &mut chunk.rows[index];
        let mover = start.turn() ^ (ply % 2 == 1);
        row.value = eval_before(game, ply, mover).map(Eval::value);
        if let Some(result) = result {
            row.set_result(result, mover);
        }
        row.fold = fold;
        row.game = Some(number);
        row.rating = *ratings.get(mover);
        row.plies_to_mate = mated.then_some((moves.len() - ply) as u16);
        row.context.opponent_rating = *ratings.get(!mover);
        row.context.clock = clock_before(game, ply);
        row.context.time_control = time_control;
        has_clock |= row.context.clock.is_some();
        match selection.keeps_move(row, *sides.get(mover)) {
            Ok(()) => {
                if kept < index {
                    chunk.rows.swap(kept, index);
                }
                kept += 1;
            }
            Err(filter) => chunk.leave_out_position(filter),
        }
    }
    chunk.rows.truncate(kept);

    for tag in [Tag::WhiteElo, Tag::BlackElo] {
        repairs.extend(lost_rating(game.tag(tag)));
    }
    repairs.extend(translated.then_some(Repair::Translated));
    repairs.extend((selection.min_clock.is_some() && !has_clock).then_some(Repair::NoClock));
    repairs.extend(
        moves
            .iter()
            .filter(|played| played.is_none())
            .map(|_| Repair::NullMove),
    );
    chunk.repair_all(repairs);
    Ok(())
}

/// The mover's score before a ply, from the comment on the move before or on the move itself.
#[inline]
fn eval_before(game: &PgnGame, ply: usize, mover: Color) -> Option<Eval> {
    ply.checked_sub(1)
        .and_then(|before| comments::white_score_after(game.comment(before)))
        .map(|for_white| mover.fold_wb(for_white, -for_white))
        .or_else(|| comments::mover_score_before(game.comment(ply)))
}

/// The mover's seconds before a ply: those left after their last move.
#[inline]
fn clock_before(game: &PgnGame, ply: usize) -> Option<f32> {
    comments::clock_after(game.comment(ply.checked_sub(2)?))
        .filter(|seconds| seconds.is_finite())
        .map(|seconds| seconds.max(0.0))
}
