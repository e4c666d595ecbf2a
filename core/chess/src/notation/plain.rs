//! The usual kinds of SAN move, found without listing moves. This is a tenth of the time of `prepare`.

use shakmaty::{Bitboard, Chess, Color, File, Move, Position, Rank, Role, Square, attacks};

/// The move, if the text is exact SAN for one that is not castling, a promotion or en passant.
/// `None` says nothing: a slower reader has the last word.
#[inline]
pub(super) fn plain_move(text: &[u8], position: &Chess) -> Option<Move> {
    let text = if let [rest @ .., b'+' | b'#'] = text {
        rest
    } else {
        text
    };
    let [origin @ .., file, rank] = text else {
        return None;
    };
    let to = Square::from_coords(
        File::from_char(char::from(*file))?,
        Rank::from_char(char::from(*rank))?,
    );
    let (origin, captures) = if let [rest @ .., b'x'] = origin {
        (rest, true)
    } else {
        (origin, false)
    };
    let board = position.board();
    let us = position.turn();
    let ours = position.us();
    let theirs = position.them();
    let occupied = board.occupied();
    if ours.contains(to) || theirs.contains(to) != captures {
        return None;
    }
    let (role, sources) = match *origin {
        [] if !captures => {
            let behind = |square: Square| square.offset(us.fold_wb(-8, 8));
            let from = behind(to)?;
            let is_double = to.rank() == us.relative_rank(Rank::Fourth) && !occupied.contains(from);
            (
                Role::Pawn,
                Bitboard::from(if is_double { behind(from)? } else { from }),
            )
        }
        [file @ b'a'..=b'h'] if captures => (Role::Pawn, attacks::pawn_attacks(!us, to) & line(file)?),
        [piece] => reaching(piece, to)?,
        [piece, hint] => reaching(piece, to)
            .zip(line(hint))
            .map(|((role, all), line)| (role, all & line))?,
        _ => return None,
    };
    let sees = |a: Square, b: Square, occupied: Bitboard| (attacks::between(a, b) & occupied).is_empty();
    let mut sources = (sources & ours & board.by_role(role))
        .into_iter()
        .filter(|&from| sees(from, to, occupied));
    let from = sources.next().filter(|_| sources.next().is_none())?;
    let king = if role == Role::King {
        to
    } else {
        board.king_of(us)?
    };
    let aimed = attacks::pawn_attacks(us, king) & board.pawns()
        | reach(Role::Knight, king) & board.knights()
        | reach(Role::Bishop, king) & board.bishops_and_queens()
        | reach(Role::Rook, king) & board.rooks_and_queens()
        | reach(Role::King, king) & board.kings();
    let after = occupied.without(from).with(to);
    let is_check = (aimed & theirs.without(to))
        .into_iter()
        .any(|checker| sees(checker, king, after));
    let promotes = role == Role::Pawn && Bitboard::BACKRANKS.contains(to);
    (!is_check && !promotes).then(|| Move::Normal {
        role,
        from,
        capture: if captures { board.role_at(to) } else { None },
        to,
        promotion: None,
    })
}

/// The piece that a letter names, and the squares from which it reaches `to` on an empty board.
#[inline]
fn reaching(letter: u8, to: Square) -> Option<(Role, Bitboard)> {
    let role = PIECES[usize::from(letter)]?;
    Some((role, reach(role, to)))
}

static PIECES: [Option<Role>; 256] = {
    let mut pieces = [None; 256];
    let mut role = 1;
    while role < 6 {
        pieces[Role::ALL[role].upper_char() as usize] = Some(Role::ALL[role]);
        role += 1;
    }
    pieces
};

/// Lines are checked square by square afterwards: shakmaty's tables for blocked lines are too large
/// to stay in the cache while rows stream through it.
#[inline]
fn reach(role: Role, square: Square) -> Bitboard {
    static REACH: [[Bitboard; 64]; 6] = {
        let mut reach = [[Bitboard::EMPTY; 64]; 6];
        let mut i = 0;
        while i < 6 * 64 {
            let piece = Role::ALL[i / 64].of(Color::White);
            reach[i / 64][i % 64] = attacks::attacks(Square::ALL[i % 64], piece, Bitboard::EMPTY);
            i += 1;
        }
        reach
    };
    REACH[role as usize - 1][square.to_usize()]
}

#[inline]
fn line(name: u8) -> Option<Bitboard> {
    let name = char::from(name);
    File::from_char(name)
        .map(Bitboard::from_file)
        .or_else(|| Rank::from_char(name).map(Bitboard::from_rank))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;
    use shakmaty::san::San;

    use super::*;

    #[test]
    fn whatever_it_accepts_shakmaty_reads_alike() {
        let origins = [
            "", "a", "e", "h", "N", "Nb", "N1", "B", "R", "Ra", "R8", "Q", "Qd", "K",
        ];
        let starts = origins
            .into_iter()
            .flat_map(|origin| [origin.to_owned(), format!("{origin}x")]);
        let texts: Vec<_> = starts
            .flat_map(|start| Square::ALL.map(|to| format!("{start}{to}")))
            .collect();
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let mut position = Chess::new();
        let mut accepted = 0;
        for _ in 0..10_000 {
            for text in &texts {
                let Some(found) = plain_move(text.as_bytes(), &position) else {
                    continue;
                };
                assert_eq!(
                    text.parse::<San>().unwrap().to_move(&position),
                    Ok(found),
                    "{text} in {position:?}"
                );
                accepted += 1;
            }
            match position.legal_moves().choose(&mut rng) {
                Some(&chosen) if position.fullmoves().get() < 100 => position.play_unchecked(chosen),
                _ => position = Chess::new(),
            }
        }
        assert!(accepted > 200_000);
    }
}
