//! For each line of standard input, `FEN;last move and then a line, in UCI`, prints the coach's motifs.
//! With a number of nodes as its argument, `classic` finds the line itself.

use chessmarro_engine::coach;
use chessmarro_play::review::Judge;
use chessmarro_play::{EngineKind, Game, Score};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let nodes = std::env::args().nth(1).map(|nodes| nodes.parse()).transpose()?;
    for line in std::io::stdin().lines() {
        let line = line?;
        let (fen, moves) = line.split_once(';').ok_or("a line has no semicolon")?;
        let whole = Game::new(chessmarro_chess::parse_fen(fen)?).with_moves(moves.split(' '))?;
        let game = whole.until(1);
        let given = &whole.moves()[1..];
        let facts = match nodes {
            Some(nodes) => Judge::built_in("", EngineKind::Classic)
                .with_nodes(nodes)
                .assess(&game, true, &Default::default())?
                .facts(&game),
            None => coach::facts(game.position(), Some(whole.moves()[0]), given, Score::Value(0.0)),
        };
        println!(
            "{}",
            serde_json::to_string(&facts.iter().map(|fact| fact.motif).collect::<Vec<_>>())?
        );
    }
    Ok(())
}
