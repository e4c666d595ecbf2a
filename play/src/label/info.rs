//! Reads the `info` and `bestmove` lines of one search.

use chessmarro_chess::excerpt;
use chessmarro_chess::value::{Eval, parse_finite};
use chessmarro_data::Analysis;
use chessmarro_engine::Score;
use chessmarro_engine::review::Assessment;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use super::problem::EngineProblem;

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

impl From<Variation> for Assessment {
    fn from(variation: Variation) -> Self {
        let score = match (variation.mate, variation.centipawns) {
            (Some(moves), _) => Score::Mate(moves),
            (None, Some(centipawns)) => Score::Centipawns(centipawns),
            (None, None) => Score::Value(variation.value),
        };
        Assessment::new(score, variation.moves)
    }
}

impl Variation {
    /// `onward` is cut before its first illegal move.
    fn new(position: &Chess, first: Move, onward: &str, score: Eval) -> Self {
        let mut later = position.clone();
        let mut moves = vec![first];
        for text in onward.split_ascii_whitespace() {
            later.play_unchecked(moves[moves.len() - 1]);
            let Some(next) = legal_move(text, &later) else {
                break;
            };
            moves.push(next);
        }
        let (centipawns, mate) = match score {
            Eval::Centipawns(centipawns) => (Some(centipawns as i32), None),
            Eval::Mate(moves) => (None, Some(moves)),
            Eval::Value(_) => (None, None),
        };
        Variation {
            moves,
            value: score.value(),
            centipawns,
            mate,
        }
    }
}

fn legal_move(text: &str, position: &Chess) -> Option<Move> {
    text.parse::<UciMove>().ok()?.to_move(position).ok()
}

/// One of the moves that a search ranks.
struct RankedMove<'a> {
    played: Move,
    score: Option<Eval>,
    /// The rest of the latest line that starts with it.
    onward: &'a str,
}

/// The engine's choice first. `lines` end with the `bestmove`.
fn ranked_moves<'a>(
    lines: &'a [String],
    position: &Chess,
    multipv: usize,
) -> Result<Vec<RankedMove<'a>>, EngineProblem> {
    let chosen = lines
        .last()
        .and_then(|line| line.split_ascii_whitespace().nth(1))
        .unwrap_or_default();
    let best = legal_move(chosen, position).ok_or_else(|| EngineProblem::IllegalMove(excerpt(chosen)))?;
    let latest_first: Vec<_> = lines.iter().rev().filter_map(|line| parse(line)).collect();
    let first_move = |info: &Info| legal_move(info.first_move?, position);
    let starting_with = |played| latest_first.iter().find(|info| first_move(info) == Some(played));
    let of_rank = |rank| latest_first.iter().find(|info| info.rank == rank);
    let ranked = |played, scored_by: Option<&Info>| RankedMove {
        played,
        score: scored_by.map(|info| info.score),
        onward: starting_with(played).map_or("", |info| info.onward),
    };
    let mut moves = vec![ranked(best, starting_with(best).or_else(|| of_rank(1)))];
    for info in (1..=multipv).filter_map(of_rank) {
        if let Some(played) = first_move(info)
            && moves.len() < multipv
            && moves.iter().all(|known| known.played != played)
        {
            moves.push(ranked(played, Some(info)));
        }
    }
    Ok(moves)
}

/// The engine's choice first. `lines` end with the `bestmove`.
pub(super) fn variations_of(
    lines: &[String],
    position: &Chess,
    multipv: usize,
) -> Result<Vec<Variation>, EngineProblem> {
    let variation = |ranked: RankedMove| {
        let score = ranked.score.ok_or(EngineProblem::NoScore)?;
        Ok(Variation::new(position, ranked.played, ranked.onward, score))
    };
    ranked_moves(lines, position, multipv)?
        .into_iter()
        .map(variation)
        .collect()
}

/// `lines` end with the `bestmove`.
pub(crate) fn analysis_of(
    lines: &[String],
    position: &Chess,
    multipv: usize,
) -> Result<Analysis, EngineProblem> {
    let moves = ranked_moves(lines, position, multipv)?.into_iter();
    // Some engines castle onto the rook; this gives the one form that datasets use.
    Ok(Analysis(
        moves
            .map(|ranked| (UciMove::from_standard(ranked.played), ranked.score))
            .collect(),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn analysis(output: &str, multipv: usize) -> Result<String, String> {
        let lines: Vec<_> = output.lines().map(str::to_owned).collect();
        analysis_of(&lines, &Chess::new(), multipv)
            .map(|analysis| analysis.to_text())
            .map_err(|problem| problem.to_string())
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
                .to_string()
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
