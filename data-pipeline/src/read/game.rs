//! Plays a game through and makes its rows. PGN and tables of games both end here.

use chessmarro_chess::fen::{FenText, FenWriter};
use chessmarro_chess::notation::Letters;
use chessmarro_chess::pgn::{LocatedFault, MainLine, MoveVisitor, PgnGame, Tag, comments, lost_rating};
use chessmarro_chess::value::Eval;
use chessmarro_chess::{Repair, WrittenGame};
use shakmaty::uci::UciMove;
use shakmaty::{ByColor, Chess, Color, Move, Position};

use super::chunk::ParsedChunk;
use super::options::{ReadOptions, Yield};
use super::selection::Selection;
use crate::record::{Row, fold_of, game_identity};

/// Adds a row with the FEN and the move for each real move.
struct RowWriter<'a> {
    rows: &'a mut Vec<Row>,
    first_row: usize,
    fen: FenWriter,
}

impl MoveVisitor for RowWriter<'_> {
    fn restart(&mut self, start: &Chess) {
        // The writer is still at the start unless a move has been played.
        if self.rows.len() > self.first_row {
            self.rows.truncate(self.first_row);
            self.fen = FenWriter::new(start);
        }
    }

    #[inline]
    fn before_move(&mut self, position: &Chess, played: Move) {
        let row = self.rows.push_mut(Row::new(FenText::BLANK, 0));
        row.fen.write(&self.fen, position);
        row.played = Some(UciMove::from_standard(played));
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
        let clock = selection.min_clock.and_then(|_| clock_before(game, ply));
        has_clock |= clock.is_some();
        match selection.keeps_move(row, *sides.get(mover), clock) {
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
fn clock_before(game: &PgnGame, ply: usize) -> Option<f32> {
    comments::clock_after(game.comment(ply.checked_sub(2)?))
}
