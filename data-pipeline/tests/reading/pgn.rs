use chessmarro_chess::{Reason, Repair};
use chessmarro_data::limits;
use chessmarro_data::prepare::Filter;

use super::{read, read_with, try_read};

#[test]
fn blank_lines_neither_end_nor_join_games() {
    let got = read("[White \"A\"]\n\n[Result \"1-0\"]\n\n\n1. e4 e5\n\n2. Nf3 1-0\n[White \"B\"]\n1. d4 *");
    assert_eq!(
        (got.report.games, got.moves().as_str()),
        (2, "e2e4 e7e5 g1f3 d2d4")
    );
    assert_eq!(
        Vec::from_iter(got.rows.iter().map(|row| row.result)),
        [Some(1), Some(-1), Some(1), None]
    );
    assert_eq!(read("1. e4 e5\n\n1. d4 d5\n1. c4").report.games, 3);
}

#[test]
fn a_game_with_no_result_may_end_the_file() {
    assert_eq!(
        read("[White \"A\"]\n1. e4 e5\n\n[White \"B\"]\n1. d4 d5 2. c4\n").moves(),
        "e2e4 e7e5 d2d4 d7d5 c2c4"
    );
}

#[test]
fn every_way_to_write_a_game_gives_its_moves() {
    for text in [
        "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Bxc6 dxc6 5. O-O Qd6 *",
        "1. e4 e5 2. Cf3 Cc6 3. Ab5 a6 4. Axc6 dxc6 5. 0-0 Dd6 *",
        "1. e4 e5 2. Sf3 Sc6 3. Lb5 a6 4. L:c6 d:c6 5. o-o Dd6",
        "1. e4 e5 2. ♘f3 ♞c6 3. ♗b5 a6 4. ♗xc6 dxc6 5. O–O ♛d6",
        "1.e2-e4 e7-e5 2.Ng1-f3 Nb8-c6 3.Bf1-b5 a7-a6 4.Bb5xc6 d7xc6 5.O-O Qd8-d6",
        "1. e2e4 e7e5 2. g1f3 b8c6 3. f1b5 a7a6 4. b5c6 d7c6 5. e1h1 d8d6",
        "1. e4 e5 2. nf3 nc6 3. bb5 a6 4. bxc6 dxc6 5. o-o qd6",
        "1. E4 E5 2. NF3 NC6 3. BB5 A6 4. BXC6 DXC6 5. O-O QD6",
        "My game\n\n1) e4, e5 2) Nf3! Nc6?! $14 3) Bb5 a6 ; why?\n4) Bxc6 +/- dxc6 5) O-O Qd6",
    ] {
        assert_eq!(
            read(text).moves(),
            "e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 b5c6 d7c6 e1g1 d8d6",
            "{text}"
        );
    }
    assert_eq!(
        read("1. e4 e5 2. Cf3 Cc6 3. d4 d6 *").moves(),
        "e2e4 e7e5 g1f3 b8c6 d2d4 d7d6"
    );
}

#[test]
fn the_file_or_the_user_says_whether_r_is_king_or_rook() {
    let ambiguous = "[FEN \"4k3/8/8/8/8/8/8/R3K3 w - - 0 1\"]\n1. Rd1 *\n";
    assert!(
        read(ambiguous)
            .rejection(Reason::AmbiguousLanguage)
            .contains("ChooseLanguage")
    );
    assert_eq!(
        read_with(ambiguous, |options| options.language = "es".parse().ok()).moves(),
        "e1d1"
    );
    assert_eq!(read(format!("{ambiguous}1. Cf3 *")).moves(), "e1d1 g1f3");
    assert_eq!(read(format!("{ambiguous}1. Nf3 *")).moves(), "a1d1 g1f3");
}

#[test]
fn promotions_are_read_in_every_spelling() {
    let game = |text| read(format!("[FEN \"8/4P3/8/8/8/8/k7/6K1 w - - 0 1\"]\n1. {text} *"));
    for text in ["e8Q", "e8=q", "e7-e8Q", "e8=Q", "e7e8q", "e8/Q", "e8=D", "e8♕"] {
        assert_eq!(game(text).moves(), "e7e8q", "{text}");
    }
    assert_eq!(game("e8=N").moves(), "e7e8n");
    game("e8").rejection(Reason::AmbiguousMove);
}

#[test]
fn comments_and_variations_are_passed_over() {
    assert_eq!(
        read("1. e4 {fine :) [sic]} (1. d4 d5 (1... f5)) 1... e5 *").moves(),
        "e2e4 e7e5"
    );
    assert_eq!(
        read("{intro} 1. e4 {a\n\n1. d4 1-0} (1. d4 {)} 1-0) e5 *").moves(),
        "e2e4 e7e5"
    );
}

#[test]
fn no_token_vanishes() {
    for (slip, reason) in [
        ("Nf9", Reason::UnreadableMove),
        ("oops", Reason::UnreadableMove),
        ("Ke3", Reason::IllegalMove),
        ("Nf3 (", Reason::BrokenMovetext),
        ("Nf3 )", Reason::BrokenMovetext),
        ("Nf3 {", Reason::BrokenMovetext),
    ] {
        let got = read(format!(
            "[White \"A\"]\n1. c4 *\n[White \"B\"]\n\n1. e4 e5\n2. {slip} Nc6 *\n[White \"C\"]\n1. d4 *"
        ));
        assert!(
            got.rejection(reason).contains("game 2, line 6"),
            "{slip}: {}",
            got.report.examples[0]
        );
        assert_eq!(got.kept_moves(), "c2c4 d2d4");
    }
}

#[test]
fn strict_stops_at_the_first_bad_record() {
    let message = try_read("1. e4 *\n1. e5 *\n1. e6 *", |options| options.strict = true).unwrap_err();
    assert!(message.contains("game 2") && message.contains("e5"), "{message}");
}

#[test]
fn an_eval_is_whites_and_belongs_to_the_next_position() {
    let got = read("1. f3 {[%eval -0.9]} e5 {[%eval #-2]} 2. g4 *");
    assert_eq!((got.rows[0].value, got.centipawns()), (None, vec![90, -9_999]));
}

#[test]
fn an_engines_score_is_the_movers() {
    assert_eq!(
        read("1. f3 {-0.90/9 0.1s} e5 {+1.10/12 2s} 2. g4 {-M2/30} *").centipawns(),
        [-90, 110, -9_999]
    );
}

#[test]
fn variants_are_never_read_as_chess() {
    for tags in [
        "[Variant \"Chess960\"]",
        "[Variant \"Three-check\"]",
        "[FEN \"bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w HFhf - 0 1\"]",
        "[FEN \"bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq - 0 1\"]",
    ] {
        let got = read(format!("{tags}\n1. e4 e5 *\n[White \"A\"]\n1. d4 *"));
        got.rejection(Reason::Variant);
        assert_eq!(got.kept_moves(), "d2d4");
    }
}

#[test]
fn a_null_move_gives_no_row() {
    let got = read("1. e4 -- 2. d4 Z0 3. c4 *");
    assert_eq!(
        (got.moves().as_str(), got.report.repairs[&Repair::NullMove]),
        ("e2e4 d2d4 c2c4", 2)
    );
}

#[test]
fn games_past_a_limit_are_rejected_alone() {
    for long in [
        format!("1. {}", "Nf3 Nf6 Ng1 Ng8 ".repeat(limits::GAME_PLIES)),
        format!("1. e4 {}{}", "(".repeat(100_000), ")".repeat(100_000)),
        format!("1. e4 {{{}}}", "x".repeat(2 * limits::GAME_BYTES)),
    ] {
        let got = read(format!("[White \"A\"]\n{long} *\n[White \"B\"]\n1. d4 *"));
        got.rejection(Reason::OverLimit);
        assert_eq!(got.kept_moves(), "d2d4");
    }
}

#[test]
fn a_double_forfeit_is_no_castling() {
    let opening = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5";
    for (text, plies) in [
        (format!("{opening} 0-0"), 6),
        (format!("[Result \"0-0\"]\n{opening} 4. O-O Nf6 5. d3 0-0"), 9),
        (format!("{opening} 4. O-O Nf6 5. d3 0-0"), 9),
        ("1. f3 e5 2. g4 Qh4# 0-0".to_owned(), 4),
        (format!("{opening} 4. 0-0"), 7),
        (format!("{opening} 4. 0-0 Nf6 5. d3 0-0 *"), 10),
        (format!("[Result \"1-0\"]\n{opening} 4. 0-0 Nf6 5. d3 0-0"), 10),
    ] {
        assert_eq!(read(&text).moves().split(' ').count(), plies, "{text}");
    }
}

#[test]
fn a_command_may_be_wrapped_and_may_have_a_depth() {
    let got = read("1. e4 {[%clk\n0:00:05] [%eval\n0.20/16]} e5 {[%\neval 0.30,\n16]} 2. Nf3 *");
    assert_eq!(
        (got.rows[2].context.clock, got.centipawns()),
        (Some(5.0), vec![-20, 30])
    );
}

#[test]
fn what_is_not_understood_is_counted_with_an_example() {
    let tags = "[Result \"won\"]\n[WhiteElo \"strong\"]\n[TimeControl \"slow\"]\n";
    let got = read(format!("{tags}1. e4 {{[%eval good] [%clk soon]}} e5"));
    for (repair, example) in [
        (Repair::Result, "won"),
        (Repair::Rating, "strong"),
        (Repair::TimeControl, "slow"),
        (Repair::Score, "good"),
        (Repair::Clock, "soon"),
    ] {
        assert_eq!(got.report.repairs[&repair], 1);
        assert!(got.report.repair_examples[&repair].contains(example));
    }
}

#[test]
fn a_game_with_no_moves_gets_its_reason() {
    let report = read("[White \"A\"]\n1-0\n\n[White \"B\"]\n1. d4 *").report;
    assert_eq!((report.games, report.games_left_out[&Filter::NoMoves]), (1, 1));
}

#[test]
fn a_tag_that_is_not_used_never_costs_the_game() {
    for tag in [
        "[Événement \"a\"]",
        "[Event \"a\nb\"]",
        "[2ndRound \"a\"]",
        "[Site \"a \"b\" ]c\"]",
        "[FEN \"?\"]",
    ] {
        assert_eq!(
            read(format!("{tag}\n[White \"A\"]\n1. e4 e5 *")).moves(),
            "e2e4 e7e5",
            "{tag}"
        );
    }
}

#[test]
fn moves_need_no_numbers_and_no_tags() {
    for text in ["e4 {fine} e5 *", "e4 e5 1-0", "My game\ne4 {fine,\nI think} e5 *"] {
        assert_eq!(read(text).moves(), "e2e4 e7e5", "{text}");
    }
}
