//! Whose scores those in a game's comments are, and in what unit.

use chessmarro_chess::Repair;
use chessmarro_data::prepare::{EvalUnit, Viewpoint};

use super::{read, read_with};

/// White gives the queen away. Each move has White's centipawns after it.
const GAME: [(&str, i32); 8] = [
    ("1.e4", 20),
    ("e5", 20),
    ("2.Qh5", -30),
    ("Nc6", -30),
    ("3.Qxf7+", -800),
    ("Kxf7", -800),
    ("4.Nf3", -810),
    ("Nf6", -810),
];
const FOR_MOVER: [i32; 7] = [-20, 20, 30, -30, 800, -800, 810];

/// `signs` are those that turn White's score into the written one, after White's moves and after Black's.
fn written(signs: [i32; 2], comment: fn(i32) -> String) -> String {
    let plies = GAME.iter().zip(signs.iter().cycle());
    let words = plies.map(|((san, score), sign)| format!("{san} {{{}}} ", comment(sign * score)));
    words.collect::<String>() + "0-1\n\n"
}

#[test]
fn the_game_shows_the_side_and_the_unit() {
    let comments: [fn(i32) -> String; 3] = [
        |score| format!("[%eval {score},15]"),
        |score| format!("[%eval {score}]"),
        |score| format!("[%eval {:.2}]", score as f32 / 100.0),
    ];
    for comment in comments {
        for (signs, repair) in [
            ([1, 1], None),
            ([1, -1], Some(Repair::MoversScores)),
            ([-1, 1], Some(Repair::NextMoversScores)),
        ] {
            let text = written(signs, comment);
            let got = read(&text);
            assert_eq!(got.centipawns()[1..], FOR_MOVER, "{text}");
            assert_eq!(got.report.repairs.keys().next(), repair.as_ref(), "{text}");
        }
    }
}

#[test]
fn an_engine_match_may_be_scored_from_either_side() {
    let comment = |score| format!("{:+.2}/15 0.1s", score as f32 / 100.0);
    for signs in [[1, 1], [1, -1]] {
        assert_eq!(
            read(written(signs, comment)).centipawns(),
            [20, -20, -30, 30, -800, 800, -810, 810]
        );
    }
}

#[test]
fn a_game_that_cannot_tell_follows_its_file_or_waits_for_the_user() {
    let short = "1. e4 e5 {[%eval 40,15]} 2. Nf3 *\n\n";
    let alone = read(short);
    assert!(alone.centipawns().is_empty() && alone.report.repairs.contains_key(&Repair::ScoreSide));
    for (side, signs, expected) in [(Viewpoint::White, [1, 1], 40), (Viewpoint::Mover, [1, -1], -40)] {
        assert_eq!(
            read_with(short, |options| options.eval_side = Some(side)).centipawns(),
            [expected]
        );
        let file = format!("{short}{}", written(signs, |score| format!("[%eval {score},15]")));
        assert_eq!(read(file).centipawns()[0], expected);
    }
}

#[test]
fn small_whole_numbers_wait_for_their_unit() {
    let text = "1. e4 {[%eval 1]} e5 *";
    assert!(read(text).report.repairs.contains_key(&Repair::ScoreUnit));
    assert_eq!(
        read_with(text, |options| options.eval_unit = Some(EvalUnit::Pawns)).centipawns(),
        [-100]
    );
}

#[test]
fn a_stated_side_holds_but_is_questioned() {
    let text = written([1, -1], |score| format!("[%eval {score},15]"));
    let got = read_with(text, |options| options.eval_side = Some(Viewpoint::White));
    assert_eq!(got.centipawns()[6], 800);
    assert!(got.report.repairs.contains_key(&Repair::ScoresDisagree));
}
