use std::ops::ControlFlow;

use chessmarro_chess::WrittenGame;
use chessmarro_data::Input;
use chessmarro_data::prepare::{PrepareOptions, PrepareReport, read_games};

fn read_named(
    text: &str,
    max: usize,
    keeps_broken_games: bool,
) -> chessmarro_data::Result<(Vec<WrittenGame>, PrepareReport)> {
    let input = Input::NamedBytes {
        name: "the text".into(),
        bytes: text.into(),
    };
    let options = PrepareOptions {
        keeps_broken_games,
        ..PrepareOptions::default()
    };
    read_games(&[input], &options, max, &mut |_| ControlFlow::Continue(()))
}

#[test]
fn a_game_with_no_moves_is_passed_over_and_takes_no_place() {
    let text =
        "[Event \"A\"]\n*\n\n[Event \"B\"]\n1. e5 *\n\n[Event \"C\"]\n1. e4 *\n\n[Event \"D\"]\n1. d4 *\n";
    let (games, report) = read_named(text, 2, true).unwrap();
    assert_eq!(
        Vec::from_iter(games.iter().map(|game| game.tag("Event"))),
        ["B", "C"]
    );
    assert_eq!(report.notes, ["1 × game with no moves passed over"]);
}

#[test]
fn messages_use_the_inputs_name_and_no_flag() {
    let message = read_named("name,age\nA,3\n", 1, false).unwrap_err().to_string();
    assert!(
        message.starts_with("the text: ") && message.ends_with("the header fen or moves"),
        "{message}"
    );
}

#[test]
fn a_game_with_a_bad_move_is_rejected_as_it_is_for_a_dataset() {
    let text = "1. e4 e5 *\n\n1. d4 d5\n2. Ke3 *\n";
    let (games, report) = read_named(text, 9, false).unwrap();
    let place = |report: PrepareReport| report.examples[0].place;
    assert_eq!((games.len(), place(report)), (1, place(super::read(text).report)));
    assert!(read_named(&"1. e5 *\n".repeat(11_000), 9, false).is_err());
}
