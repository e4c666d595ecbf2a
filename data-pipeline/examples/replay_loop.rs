//! The benchmark's ceiling for `prepare`: pgn-reader and shakmaty only replay the moves, on a
//! thread for each `.zst` file given. Prints the number of moves.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;

use pgn_reader::{Reader, SanPlus, Visitor};
use shakmaty::{Chess, Position};

struct Replay(u64);

impl Visitor for Replay {
    type Tags = ();
    type Movetext = Chess;
    type Output = ();

    fn begin_tags(&mut self) -> ControlFlow<(), ()> {
        ControlFlow::Continue(())
    }

    fn begin_movetext(&mut self, (): ()) -> ControlFlow<(), Chess> {
        ControlFlow::Continue(Chess::new())
    }

    fn san(&mut self, position: &mut Chess, written: SanPlus) -> ControlFlow<()> {
        let Ok(played) = written.san.to_move(position) else {
            return ControlFlow::Break(());
        };
        position.play_unchecked(played);
        self.0 += 1;
        ControlFlow::Continue(())
    }

    fn end_game(&mut self, _: Chess) {}
}

fn replay(path: String) -> io::Result<u64> {
    let mut reader = Reader::new(zstd::Decoder::new(File::open(path)?)?);
    let mut replay = Replay(0);
    while reader.read_game(&mut replay)?.is_some() {}
    Ok(replay.0)
}

fn main() -> io::Result<()> {
    let threads: Vec<_> = std::env::args()
        .skip(1)
        .map(|path| std::thread::spawn(|| replay(path)))
        .collect();
    println!(
        "{}",
        threads
            .into_iter()
            .map(|thread| thread.join().expect("no panic"))
            .sum::<io::Result<u64>>()?
    );
    Ok(())
}
