use std::ops::ControlFlow;

use chessmarro_chess::WrittenGame;
use chessmarro_data::Input;
use chessmarro_data::prepare::{PrepareOptions, PrepareReport, read_games};

fn read_named(text: &str, max: usize) -> chessmarro_data::Result<(Vec<WrittenGame>, PrepareReport)> {
    let input = Input::NamedBytes {
        name: "the text".into(),
        bytes: text.into(),
    };
    read_games(&[input], &PrepareOptions::default(), max, &mut |_| {
        ControlFlow::Continue(())
    })
}

#[test]
fn a_game_with_no_moves_is_passed_over_and_takes_no_place() {
    let text =
        "[Event \"A\"]\n*\n\n[Event \"B\"]\n1. e5 *\n\n[Event \"C\"]\n1. e4 *\n\n[Event \"D\"]\n1. d4 *\n";
    let (games, report) = read_named(text, 2).unwrap();
    assert_eq!(
        Vec::from_iter(games.iter().map(|game| game.tag("Event"))),
        ["B", "C"]
    );
    assert_eq!(report.notes, ["1 × game with no moves passed over"]);
}

#[test]
fn messages_use_the_inputs_name_and_no_flag() {
    let message = read_named("name,age\nA,3\n", 1).unwrap_err().to_string();
    assert!(
        message.starts_with("the text: ") && message.ends_with("the header fen or moves"),
        "{message}"
    );
}
