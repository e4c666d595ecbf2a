//! The text of Kaggle's 35 million games from ChessDB. A line has a game's facts, `###`, and `W1.d4 B1.d5`.

use chessmarro_chess::Reason;

use super::reader::Table;
use super::record::Record;
use crate::read::lines::lines;
use crate::read::pipeline::ReadPipeline;
use crate::read::stop::ReadResult;
use crate::record::Place;
use crate::text::Text;

const NAMES: [&str; 6] = ["number", "date", "result", "white_elo", "black_elo", "moves"];

pub(in crate::read) fn looks_like_chess_db(line: &str) -> bool {
    line.contains(" ### W1.")
}

pub(in crate::read) fn read(text: &mut Text, pipeline: &mut ReadPipeline) -> ReadResult {
    let mut table = Table::new(pipeline, Some(NAMES.map(str::to_owned).into()));
    for line in lines(text).filter(|line| !line.text.starts_with(['#', '@'])) {
        let place = Place::line(line.number);
        let broken = |fault| Record::broken(place, fault, &line.text);
        table.push(match line.whole_text().map(|text| text.split_once("###")) {
            Ok(Some((facts, _))) if facts.contains("setup_true") => {
                broken(Reason::Variant.because("the game starts from a position that the file does not give"))
            }
            Ok(Some((facts, moves))) => {
                let facts = facts.split_whitespace().chain([""; 5]).take(5);
                Record::new(place, facts.chain([moves]).collect())
            }
            Ok(None) if line.text.trim().is_empty() => Record::new(place, Default::default()),
            Ok(None) => broken(Reason::BrokenRow.because("the line has no ### before its moves")),
            Err(fault) => broken(fault),
        })?;
    }
    table.finish()
}
