//! Reads the `info` and `bestmove` lines of one search.

use shakmaty::Chess;
use shakmaty::uci::UciMove;

use super::Analysis;
use crate::rejection::excerpt;
use crate::score::{Score, parse_finite};

struct Info<'a> {
    rank: usize,
    score: Score,
    first_move: Option<&'a str>,
}

fn parse(line: &str) -> Option<Info<'_>> {
    let mut words = line.split_ascii_whitespace();
    words.next().filter(|&word| word == "info")?;
    let (mut rank, mut score, mut expectation, mut first_move) = (1, None, None, None);
    while let Some(word) = words.next() {
        match word {
            "string" => break,
            "multipv" => rank = words.next()?.parse().ok()?,
            "cp" => score = Some(Score::Centipawns(parse_finite(words.next()?)?)),
            "mate" => score = Some(Score::Mate(words.next()?.parse().ok()?)),
            "wdl" => {
                let [win, draw, loss] =
                    [(); 3].map(|()| words.next().and_then(|count| count.parse::<u16>().ok()).map(f32::from));
                expectation = Some((win? - loss?) / (win? + draw? + loss?).max(1.0));
            }
            "pv" => first_move = words.next(),
            _ => {}
        }
    }
    // Lc0's centipawns are a curve of its own, so its win, draw and loss counts say more.
    let score = match score {
        Some(mate @ Score::Mate(_)) => mate,
        _ => expectation.map(Score::Value).or(score)?,
    };
    Some(Info { rank, score, first_move })
}

/// `lines` end with the `bestmove`.
pub(crate) fn analysis_of(lines: &[String], position: &Chess, multipv: usize) -> Result<Analysis, String> {
    // Some engines castle onto the rook; this gives the one form that datasets use.
    let legal = |text: &str| text.parse::<UciMove>().ok()?.to_move(position).ok().map(UciMove::from_standard);
    let chosen = lines.last().and_then(|line| line.split_ascii_whitespace().nth(1)).unwrap_or_default();
    let best = legal(chosen).ok_or_else(|| format!("its move \"{}\" is not legal", excerpt(chosen)))?;
    let latest_first = || lines.iter().rev().filter_map(|line| parse(line));
    let own = latest_first().find(|info| info.first_move.and_then(legal) == Some(best));
    let mut moves =
        vec![(best, own.or_else(|| latest_first().find(|info| info.rank == 1)).map(|info| info.score))];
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
