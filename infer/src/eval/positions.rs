//! A row of CSV for each position and contestant.

use chessmarro_data::output::spreadsheet;
use serde_json::Value;
use shakmaty::uci::UciMove;

use super::contestant::{Contestant, Reply};
use super::question::Question;

const HEADER: [&str; 12] = [
    "suite",
    "game",
    "ply",
    "fen",
    "rating",
    "right_moves",
    "model",
    "move",
    "is_right",
    "right_probability",
    "log_loss",
    "value",
];

pub(super) fn header() -> Vec<u8> {
    spreadsheet([HEADER.map(Value::from).to_vec()].into_iter())
}

/// `replies` has each contestant's, in the order of the questions.
pub(super) fn rows(
    suite: &str,
    questions: &[Question],
    contestants: &[Contestant],
    replies: &[Vec<Reply>],
) -> Vec<u8> {
    let row = |question: &Question, contestant: &Contestant, reply: &Reply| {
        let mark = reply.mark(question, contestant);
        let right = &question.right.named;
        let has_answer = !right.is_empty();
        vec![
            suite.into(),
            question.game.map(|(_, game)| game).into(),
            question.ply.into(),
            question.fen.as_str().into(),
            question.observation.rating.into(),
            Vec::from_iter(right.iter().map(UciMove::to_string))
                .join(" ")
                .into(),
            contestant.name.as_str().into(),
            reply
                .policy(question)
                .first()
                .map(|(uci, _)| uci.to_string())
                .into(),
            has_answer.then(|| mark.is_hit()).into(),
            mark.right_share.filter(|_| has_answer).into(),
            mark.log_loss.filter(|_| has_answer).into(),
            mark.value.into(),
        ]
    };
    spreadsheet(questions.iter().enumerate().flat_map(|(number, question)| {
        let answers = contestants.iter().zip(replies);
        answers.map(move |(contestant, replies)| row(question, contestant, &replies[number]))
    }))
}
