//! Plays a game through and makes its rows. PGN and tables of games both end here.

use chessmarro_chess::Repair;
use chessmarro_chess::WrittenGame;
use chessmarro_chess::fen::{FenText, FenWriter};
use chessmarro_chess::notation::Letters;
use chessmarro_chess::pgn::{LocatedFault, MainLine, MoveVisitor, PgnGame, Tag, comments, lost_rating};
use chessmarro_chess::value::Eval;
use shakmaty::uci::UciMove;
use shakmaty::{ByColor, Chess, Move, Position};

use crate::dataset::Row;
use crate::dataset::row::fold_of;
use crate::prepare::{Harvest, Options};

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

/// Adds the game's selected rows to `harvest`, or none of them: after a slip, even the
/// earlier moves are in doubt.
pub(crate) fn harvest(
    game: &PgnGame,
    letters: Letters,
    options: &Options,
    harvest: &mut Harvest,
) -> Result<(), LocatedFault> {
    if options.whole_games.is_some() {
        match options.selection.sides_of(game) {
            Ok(_) => harvest.whole_games.push(WrittenGame::up_to_fault(game, letters)?),
            Err(filter) => harvest.leave_out(filter),
        }
        return Ok(());
    }
    let mut repairs = Vec::new();
    let start = game.start(&mut repairs).map_err(|fault| (fault, None))?;
    game.check_structure()?;
    let sides = match options.selection.sides_of(game) {
        Ok(sides) => sides,
        Err(filter) => {
            harvest.leave_out(filter);
            return Ok(());
        }
    };
    let first_row = harvest.rows.len();
    let MainLine {
        moves,
        last,
        translated,
    } = game
        .play(
            &start,
            letters,
            &mut RowWriter {
                rows: &mut harvest.rows,
                first_row,
                fen: FenWriter::new(&start),
            },
        )
        .inspect_err(|_| harvest.rows.truncate(first_row))?;
    let result = game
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
    let ratings = ByColor::new_with(|side| game.rating(side));
    let comment = |back: usize, ply: usize| ply.checked_sub(back).map_or("", |ply| game.comment(ply));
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
            .map(Eval::value);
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
            .filter_map(|tag| lost_rating(game.tag(tag))),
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
