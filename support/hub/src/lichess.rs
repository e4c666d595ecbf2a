//! The files of Lichess's open database.

use crate::error::Problem;
use crate::settings::address;
use crate::source::Source;

const ENDPOINT: &str = "CHESSMARRO_LICHESS_ENDPOINT";
const SITE: &str = "https://database.lichess.org";

/// `which` is `puzzles`, `evals`, or a month of games.
pub(crate) fn source(which: &str) -> Result<Source, Problem> {
    let path = match which {
        "puzzles" => "lichess_db_puzzle.csv.zst".to_owned(),
        "evals" => "lichess_db_eval.jsonl.zst".to_owned(),
        month if is_month(month) => format!("standard/lichess_db_standard_rated_{month}.pgn.zst"),
        _ => return Err(Problem::NotOnLichess),
    };
    let url = address(ENDPOINT, SITE, path.split('/'))?;
    Ok(Source::public(url, "a month appears some days after it ends"))
}

/// `2013-01`, or a later one.
fn is_month(text: &str) -> bool {
    let Some((year, month)) = text.split_once('-') else {
        return false;
    };
    text.len() == 7
        && year.parse().is_ok_and(|year: u16| year >= 2013)
        && month.parse().is_ok_and(|month: u8| (1..=12).contains(&month))
}
