//! Reads the `info` and `bestmove` lines of one search.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use super::Analysis;
use crate::rejection::excerpt;
use chessmarro_chess::value::{Eval, parse_finite};

struct Info<'a> {
    rank: usize,
    score: Eval,
    first_move: Option<&'a str>,
    /// The moves after that one, and whatever else ends the line.
    onward: &'a str,
}

fn parse(line: &str) -> Option<Info<'_>> {
    let mut words = line.split_ascii_whitespace();
    words.next().filter(|&word| word == "info")?;
    let mut rank = 1;
    let mut score = None;
    let mut expectation = None;
    let mut first_move = None;
    while let Some(word) = words.next() {
        match word {
            "string" => break,
            "multipv" => rank = words.next()?.parse().ok()?,
            "cp" => score = Some(Eval::Centipawns(parse_finite(words.next()?)?)),
            "mate" => score = Some(Eval::Mate(words.next()?.parse().ok()?)),
            "wdl" => {
                let [win, draw, loss] = [(); 3].map(|()| {
                    words
                        .next()
                        .and_then(|count| count.parse::<u16>().ok())
                        .map(f32::from)
                });
                expectation = Some((win? - loss?) / (win? + draw? + loss?).max(1.0));
            }
            "pv" => first_move = words.next(),
            _ => {}
        }
    }
    // Lc0's centipawns are a curve of its own, so its win, draw and loss counts say more.
    let score = match score {
        Some(mate @ Eval::Mate(_)) => mate,
        _ => expectation.map(Eval::Value).or(score)?,
    };
    let onward = line
        .split_once(" pv ")
        .and_then(|(_, moves)| moves.trim_start().split_once(' '));
    Some(Info {
        rank,
        score,
        first_move,
        onward: onward.map_or("", |(_, onward)| onward),
    })
}

/// A line that an engine expects, with its score for the side to move.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variation {
    /// At least one, and all legal.
    pub moves: Vec<Move>,
    /// In −1…1.
    pub value: f32,
    /// If the engine spoke in those.
    pub centipawns: Option<i32>,
    /// The moves to mate; negative for being mated.
    pub mate: Option<i16>,
}

/// The engine's choice first. `lines` end with the `bestmove`.
pub(crate) fn variations_of(
    lines: &[String],
    position: &Chess,
    multipv: usize,
) -> Result<Vec<Variation>, String> {
    let variation = |(uci, score): (UciMove, Option<Eval>)| {
        let score = score.ok_or("it gives no score with its move")?;
        let legal = |text: &str, position: &Chess| text.parse::<UciMove>().ok()?.to_move(position).ok();
        let first = uci.to_move(position).expect("it was checked");
        let mut infos = lines.iter().rev().filter_map(|line| parse(line));
        let own = infos.find(|info| info.first_move.and_then(|text| legal(text, position)) == Some(first));
        let mut later = position.clone();
        let mut moves = vec![first];
        for text in own.map_or("", |info| info.onward).split_ascii_whitespace() {
            later.play_unchecked(moves[moves.len() - 1]);
            let Some(next) = legal(text, &later) else {
                break;
            };
            moves.push(next);
        }
        let (centipawns, mate) = match score {
            Eval::Centipawns(centipawns) => (Some(centipawns as i32), None),
            Eval::Mate(moves) => (None, Some(moves)),
            Eval::Value(_) => (None, None),
        };
        Ok(Variation {
            moves,
            value: score.value(),
            centipawns,
            mate,
        })
    };
    analysis_of(lines, position, multipv)?
        .0
        .into_iter()
        .map(variation)
        .collect()
}

/// `lines` end with the `bestmove`.
pub(crate) fn analysis_of(lines: &[String], position: &Chess, multipv: usize) -> Result<Analysis, String> {
    // Some engines castle onto the rook; this gives the one form that datasets use.
    let legal = |text: &str| {
        text.parse::<UciMove>()
            .ok()?
            .to_move(position)
            .ok()
            .map(UciMove::from_standard)
    };
    let chosen = lines
        .last()
        .and_then(|line| line.split_ascii_whitespace().nth(1))
        .unwrap_or_default();
    let best = legal(chosen).ok_or_else(|| format!("its move \"{}\" is not legal", excerpt(chosen)))?;
    let latest_first = || lines.iter().rev().filter_map(|line| parse(line));
    let own = latest_first().find(|info| info.first_move.and_then(legal) == Some(best));
    let mut moves = vec![(
        best,
        own.or_else(|| latest_first().find(|info| info.rank == 1))
            .map(|info| info.score),
    )];
    for rank in 1..=multipv {
        let line = latest_first()
            .find(|info| info.rank == rank)
            .and_then(|info| Some((legal(info.first_move?)?, Some(info.score))));
        moves.extend(
            line.filter(|(uci, _)| moves.len() < multipv && moves.iter().all(|(known, _)| known != uci)),
        );
    }
    Ok(Analysis(moves))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn analysis(output: &str, multipv: usize) -> Result<String, String> {
        let lines: Vec<_> = output.lines().map(str::to_owned).collect();
        analysis_of(&lines, &Chess::new(), multipv).map(|analysis| analysis.to_text())
    }

    #[test]
    fn the_last_word_on_each_line_counts() {
        let output = "info depth 1 multipv 1 score cp 9 pv d2d4\n\
            info string score cp 999 pv e2e4\n\
            info depth 2 multipv 1 score cp 31 lowerbound nodes 5 pv e2e4 e7e5\n\
            info depth 2 multipv 2 score mate -4 pv f2f3\n\
            bestmove e2e4 ponder e7e5";
        assert_eq!(analysis(output, 2).unwrap(), "e2e4:c31 f2f3:m-4 ");
        assert_eq!(analysis(output, 1).unwrap(), "e2e4:c31 ");
    }

    #[test]
    fn a_line_ends_before_its_first_illegal_move() {
        let lines = ["info score cp 31 pv e2e4 e7e5 e4e5 g1f3", "bestmove e2e4"].map(str::to_owned);
        let variations = variations_of(&lines, &Chess::new(), 1).unwrap();
        assert_eq!(
            (variations[0].moves.len(), variations[0].centipawns),
            (2, Some(31))
        );
        assert!(
            variations_of(&lines[1..], &Chess::new(), 1)
                .unwrap_err()
                .contains("no score")
        );
    }

    #[test]
    fn lc0_is_read_by_its_wdl() {
        let output = "info depth 3 seldepth 5 time 9 nodes 99 score cp 20 wdl 400 450 150 movesleft 60 tbhits 0 pv g1f3\nbestmove g1f3";
        assert_eq!(analysis(output, 1).unwrap(), "g1f3:v0.25 ");
    }

    #[test]
    fn an_illegal_answer_is_refused() {
        assert!(analysis("bestmove e2e5", 1).unwrap_err().contains("e2e5"));
        assert!(analysis("bestmove (none)", 1).is_err());
    }
}
