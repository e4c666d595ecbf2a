//! Plays a game through and makes its rows. PGN and tables of games both end here.

use chessmarro_chess::fen::{FenText, FenWriter};
use chessmarro_chess::game::FIFTY_MOVES;
use chessmarro_chess::notation::{Letters, is_no_result};
use chessmarro_chess::pgn::{LocatedFault, MainLine, MoveVisitor, PgnGame, Tag, TimeUnit, comments};
use chessmarro_chess::value::Eval;
use chessmarro_chess::{History, Repair, WrittenGame};
use shakmaty::uci::UciMove;
use shakmaty::{Bitboard, ByColor, Chess, Color, Move, Position};

use super::chunk::ParsedChunk;
use super::meaning::{GameScores, Neighbours};
use super::options::{ReadOptions, Yield};
use crate::record::{Filter, Row, Speed, fold_of, game_identity, parse_date};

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

/// What is known of a game from outside its own text.
pub(super) struct Surroundings<'a> {
    pub neighbours: &'a Neighbours<'a>,
    /// From a table's columns, in place of those in comments.
    pub scores: Option<GameScores>,
    pub clocks: Option<Vec<Option<f32>>>,
    /// What the table's other time controls are in.
    pub time_unit: Option<TimeUnit>,
}

/// Adds the game's selected rows to `chunk`, or none of them: after a slip, even the earlier moves
/// are in doubt.
pub(super) fn add_game(
    game: &PgnGame,
    surroundings: &Surroundings,
    letters: Letters,
    options: &ReadOptions,
    chunk: &mut ParsedChunk,
) -> Result<(), LocatedFault> {
    let time_control = game.time_control_in_seconds(surroundings.time_unit);
    let mut game = *game;
    game.tags[Tag::TimeControl as usize] = &time_control;
    let game = &game;
    if options.yields == Yield::WholeGames {
        match options.selection.sides_of(game) {
            Ok(_) => {
                if !options.keeps_broken_games {
                    let start = game.start(&mut Vec::new()).map_err(|fault| (fault, None))?;
                    game.check_structure()?;
                    game.result(&game.play(&start, letters, &mut ())?.last)?;
                }
                let mut whole = WrittenGame::up_to_fault(game, letters)?;
                if let Some(null_move) = whole.fault.take_if(|_| !options.keeps_broken_games) {
                    return Err((null_move, None));
                }
                whole.fault = whole.fault.map(|fault| chunk.worded(fault));
                chunk.whole_games.push(whole);
            }
            Err(filter) => chunk.leave_out_game(filter),
        }
        return Ok(());
    }
    let first_row = chunk.rows.len();
    add_rows(game, surroundings, letters, options, chunk).inspect_err(|_| chunk.rows.truncate(first_row))
}

fn add_rows(
    game: &PgnGame,
    surroundings: &Surroundings,
    letters: Letters,
    options: &ReadOptions,
    chunk: &mut ParsedChunk,
) -> Result<(), LocatedFault> {
    let selection = &options.selection;
    let mut repairs = Vec::new();
    let start = game.start(&mut repairs).map_err(|fault| (fault, None))?;
    game.check_structure()?;
    if game.plies() == 0 {
        chunk.leave_out_game(Filter::NoMoves);
        return Ok(());
    }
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
    let names = ByColor::new_with(|side| game.tag(side.fold_wb(Tag::White, Tag::Black)));
    if options.keeps_names && names.iter().any(|name| !matches!(*name, "" | "?")) {
        chunk.players.insert(number, names.map(chessmarro_chess::excerpt));
    }
    let mated = last.is_checkmate();
    let ratings =
        ByColor::new_with(|side| chunk.rating(game.tag(side.fold_wb(Tag::WhiteElo, Tag::BlackElo))));
    let time_control = chunk.time_control(game.tag(Tag::TimeControl));
    let speed = Speed::beyond(game.tag(Tag::TimeControl), time_control);
    let date = [Tag::Date, Tag::UtcDate]
        .into_iter()
        .find_map(|tag| parse_date(game.tag(tag)));
    let written_result = game.tag(Tag::Result);
    if result.is_none() && !matches!(written_result, "" | "?") && !is_no_result(written_result) {
        chunk.pass_over(Repair::Result, written_result);
    }
    let scores = GameScores::read(game, surroundings.neighbours, options, chunk, first_row);
    let scores = surroundings.scores.as_ref().unwrap_or(&scores);
    let clocks = clocks_of(game, chunk);
    let clocks = surroundings.clocks.as_ref().unwrap_or(&clocks);
    let real_plies = (0..moves.len()).filter(|&ply| moves[ply].is_some());
    let mut has_clock = false;
    let mut kept = first_row;
    for (index, ply) in (first_row..).zip(real_plies) {
        let row = &mut chunk.rows[index];
        let mover = start.turn() ^ (ply % 2 == 1);
        row.value = scores.before(ply, mover).map(Eval::value);
        if let Some(result) = result {
            row.set_result(result, mover);
        }
        row.fold = fold;
        row.game = Some(number);
        row.rating = *ratings.get(mover);
        row.plies_to_mate = mated.then_some((moves.len() - ply) as u16);
        row.context.opponent_rating = *ratings.get(!mover);
        // What the mover had left after their last move.
        row.context.clock = ply.checked_sub(2).and_then(|last| *clocks.get(last)?);
        row.context.time_control = time_control;
        row.speed = speed;
        row.date = date;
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

/// The mover's seconds after each ply. It is empty if the comments give none.
fn clocks_of(game: &PgnGame, chunk: &mut ParsedChunk) -> Vec<Option<f32>> {
    let mut clocks = Vec::new();
    for ply in (0..game.plies()).filter(|&ply| !game.comment(ply).is_empty()) {
        match comments::clock_after(game.comment(ply)) {
            Ok(None) => {}
            Ok(seconds) => {
                clocks.resize(game.plies(), None);
                clocks[ply] = seconds;
            }
            Err(text) => chunk.pass_over(Repair::Clock, text),
        }
    }
    clocks
}
