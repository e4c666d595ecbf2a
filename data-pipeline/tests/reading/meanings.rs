//! Columns that change what other columns mean, and the other ways in which games are written down.

use chessmarro_chess::{Reason, Repair};
use chessmarro_data::prepare::{Column, EvalUnit, ResultUnit, Viewpoint};

use super::{AFTER_E4, Read, START, assert_refused, read, read_with, try_read};

/// Black is to move and two rooks up; then Black mates in one; then White is a rook up and to move.
const BLACK_AHEAD: &str = "1r4k1/5ppp/8/8/8/6P1/r4P1P/6K1 b - - 0 1";
const BLACK_MATES: &str = "7k/6pp/8/8/8/8/1r4PP/7K b - - 0 1";
const WHITE_AHEAD: &str = "7k/1R4p1/7p/8/8/7P/6P1/7K w - - 0 1";

impl Read {
    /// White's result in each game.
    fn results(&self) -> Vec<Option<i8>> {
        let games = self.rows.chunk_by(|a, b| a.game == b.game);
        games.map(|rows| rows[0].result).collect()
    }

    fn time_control(&self) -> String {
        self.rows[0].context.time_control.unwrap().to_string()
    }
}

#[test]
fn a_mate_is_one_however_it_is_marked() {
    for (header, [ahead, mates], plies) in [
        ("kind;value", ["cp;-900", "mate;-1"], Some(1)),
        ("eval;is_mate", ["-900;False", "-1;True"], Some(1)),
        ("eval;mate", ["-900;0", "-32000;1"], None),
        ("cp;mate_in", ["-900;", ";1"], Some(1)),
        ("cp;mate", ["-900;", ";-1"], Some(1)),
        ("score", ["cp 900", "mate 1"], Some(1)),
        ("score", ["Cp(+900)", "Mate(+1)"], Some(1)),
        (
            "score",
            ["PovScore(Cp(+900), BLACK)", "PovScore(Mate(-1), WHITE)"],
            Some(1),
        ),
        (
            "eval",
            ["{'cp': -900, 'mate': None}", "{'cp': None, 'mate': -1}"],
            Some(1),
        ),
    ] {
        let got = read(format!(
            "fen;{header}\n{BLACK_AHEAD};{ahead}\n{BLACK_AHEAD};{ahead}\n{BLACK_MATES};{mates}\n"
        ));
        assert_eq!(
            (got.centipawns(), got.rows[2].plies_to_mate),
            (vec![900, 900, 9_999], plies),
            "{mates}"
        );
    }
}

#[test]
fn a_mate_of_minus_one_beside_a_small_score_means_none() {
    assert_eq!(
        read(format!("fen,cp,mate\n{START},35,-1\n{START},20,-1\n")).centipawns(),
        [35, 20]
    );
}

#[test]
fn a_chance_may_have_a_percent_sign() {
    for (header, cell) in [("win_chance", "75%"), ("Win%", "75")] {
        assert_eq!(
            read(format!("fen,{header}\n{START},{cell}\n")).centipawns(),
            [298]
        );
    }
}

#[test]
fn half_of_the_draws_count_towards_a_chance_of_winning() {
    assert_eq!(
        read(format!("fen,win_prob,draw_prob\n{START},0.1,0.8\n")).centipawns(),
        [0]
    );
}

#[test]
fn a_question_lists_the_readings_and_each_answer_settles_it() {
    let table = "moves,outcome\ne4 e5 Nf3,1\nd4 d5 c4,0\n";
    let message = try_read(table, |_| {}).unwrap_err();
    for (unit, second) in [(ResultUnit::Points, -1), (ResultUnit::Signs, 0)] {
        assert!(
            message.contains(&format!("Choose(ResultSide(White)) Choose(ResultUnit({unit:?}))")),
            "{message}"
        );
        let got = read_with(table, |options| {
            (options.result_side, options.result_unit) = (Some(Viewpoint::White), Some(unit))
        });
        assert_eq!(got.results(), [Some(1), Some(second)]);
    }
    let without = read_with(table, |options| {
        options.columns.push((Column::Result, String::new()))
    });
    assert_eq!(without.results(), [None, None]);
    assert_refused("moves,result\ne4 e5 Nf3,win\n", "NoColumn(Result)");
}

#[test]
fn a_mate_on_the_board_shows_what_zero_is() {
    let got = read("moves,outcome\nf3 e5 g4 Qh4,0\nd4 d5 c4,0\ne4 e5 Nf3,1\n");
    assert_eq!(got.results(), [Some(-1), Some(-1), Some(1)]);
}

#[test]
fn results_go_to_the_right_player() {
    for (header, first, second) in [
        (
            "white_player_name,black_player_name,winner",
            "Ant,Bee,bee",
            "Cat,Draw,Cat",
        ),
        ("white_id,black_id,winner_id_x,winner", "7,1,,1", "0,5,,0"),
        ("white,black,result", "Ant,Bee,loss", "Ant,Cat,win"),
        (
            "username,white,black,result",
            "Bee,Ant,Bee,win",
            "Bee,Cat,Bee,resigned",
        ),
        ("played_as,result", "Black,W", "Black,L"),
        ("is_white,result", "False,1", "False,0"),
        ("opponent_color,result", "white,won", "white,lost"),
        ("colour,score", "b,1", "b,0"),
        ("result,winner", "resigned,black", "timeout,white"),
        ("white_result", "0.0", "1.0\nc4 c5 Nc3,0.5"),
    ] {
        let got = read(format!("moves,{header}\ne4 e5 Nf3,{first}\nd4 d5 c4,{second}\n"));
        assert_eq!(got.results()[..2], [Some(-1), Some(1)], "{header}");
    }
    for ending in [
        "stalemate",
        "Threefold repetition",
        "50-move rule",
        "insufficient_material",
    ] {
        assert_eq!(
            read(format!("moves,winner,why\ne4 e5 Nf3,,{ending}\n")).results(),
            [Some(0)]
        );
    }
    assert_eq!(
        read("moves,winner,status\ne4 e5 Nf3,,aborted\n").results(),
        [None]
    );
}

#[test]
fn ratings_go_to_the_right_player_or_to_none() {
    for (header, cells, expected) in [
        ("white_ranking,black_ranking", "1500,900", [Some(1500), Some(900)]),
        ("elo_white,BlackPlayerRating", "1500,900", [Some(1500), Some(900)]),
        (
            "color,my_rating,opponent_elo",
            "black,900,1500",
            [Some(1500), Some(900)],
        ),
        ("color,rating", "black,900", [None, Some(900)]),
        ("rating,opponent_rating", "900,1500", [None, None]),
        ("white_elo,black_elo", "9999,\"9,999\"", [None, None]),
    ] {
        let got = read(format!("moves,{header}\ne4 e5 Nf3,{cells}\n"));
        assert_eq!([got.rows[0].rating, got.rows[1].rating], expected, "{header}");
    }
}

#[test]
fn a_square_alone_is_never_taken_for_a_pawns_move() {
    for (header, cells) in [
        ("from,to", "g1,f3"),
        ("a,b", "f3,g1"),
        ("piece,to", "knight,f3"),
        ("piece,move", "N,f3"),
        ("src,dst", "6,21"),
    ] {
        assert_eq!(
            read(format!("fen,{header}\n{START},{cells}\n")).moves(),
            "g1f3",
            "{header}"
        );
    }
    assert_refused(format!("fen,to_square\n{START},f3\n"), "ColumnSetting(From)");
    let board = AFTER_E4.split(' ').next().unwrap();
    assert_eq!(read(format!("fen,turn,move\n{board},black,e5\n")).moves(), "e7e5");
}

#[test]
fn an_engines_lines_make_one_row() {
    for (header, lines) in [
        (
            "pv,cp,depth",
            ["a2a1 g1g2,-950,20", "a2a3 g1g2,-900,20", "b8b1 g1g2,-990,8"],
        ),
        ("move,cp,multipv", ["a2a3,900,2", "a2a1,950,1", "b8b1,700,3"]),
        ("move,cp", ["a2a3,-900", "b8b1,-700", "a2a1,-950"]),
    ] {
        let table = format!("fen,{header}\n") + &lines.map(|line| format!("{BLACK_AHEAD},{line}\n")).concat();
        let got = read_with(table, |options| {
            options.eval_side = Some(if lines[0].contains('-') {
                Viewpoint::White
            } else {
                Viewpoint::Mover
            })
        });
        assert_eq!(
            (got.moves().as_str(), got.centipawns()),
            ("a2a1", vec![950]),
            "{header}"
        );
        assert!(got.rows[0].context.is_best_play && got.rows[0].details().policy.len() >= 2);
        assert_eq!(got.report.repairs[&Repair::LesserLine], 2);
    }
    let apart = read(format!(
        "fen,move,multipv\n{START},e4,1\n{AFTER_E4},e5,1\n{START},a3,2\n"
    ));
    assert_eq!(apart.moves(), "e2e4 e7e5");
}

#[test]
fn the_second_line_is_not_best_where_the_first_is_rejected() {
    let others = [
        (AFTER_E4, "e7e5"),
        (BLACK_AHEAD, "a2a1"),
        (BLACK_MATES, "b2b1"),
        (WHITE_AHEAD, "b7b8"),
    ];
    let others = String::from_iter(others.map(|(fen, best)| format!("{fen},{best},0,20\n")));
    for header in ["pv", "best_move"] {
        for (lines, kept) in [
            (&["e2e5,30,20", "a2a3,-10,20", "h2h4,-40,20"][..], ""),
            (&["a2a3,-10,20", "e2e5,30,20"], ""),
            (&["e2e4,30,20", "a2a5,-10,20", "h2h4,-40,20"], "e2e4 "),
            (&["e2e5,90,5", "e2e4,30,20"], "e2e4 "),
            (&["e2e4,90,5", "e2e5,30,20"], ""),
        ] {
            let rows = String::from_iter(lines.iter().map(|line| format!("{START},{line}\n")));
            let got = read_with(format!("fen,{header},cp,depth\n{rows}{others}"), |options| {
                options.eval_side = Some(Viewpoint::White);
                options.eval_unit = Some(EvalUnit::Centipawns);
            });
            assert_eq!(
                got.kept_moves(),
                format!("{kept}e7e5 a2a1 b2b1 b7b8"),
                "{header}: {lines:?}"
            );
        }
    }
}

#[test]
fn a_puzzle_may_start_with_either_side() {
    let fen = "2r4k/2r3pp/8/8/8/8/6PP/R6K";
    for header in ["PuzzleId,FEN,Moves", "rating,fen,moves", "rating,fen,solution"] {
        let solver_first = format!("900,{fen} b - - 0 1,Rc1+ Rxc1 Rxc1#\n").repeat(2);
        let opponent_first = format!("900,{fen} w - - 0 1,a1b1 c7c1 b1c1 c8c1\n").repeat(2);
        for rows in [solver_first, opponent_first] {
            assert_eq!(read(format!("{header}\n{rows}")).moves(), "c7c1 c8c1 c7c1 c8c1");
        }
    }
}

#[test]
fn a_time_control_is_in_the_unit_that_the_clocks_show() {
    for (control, more, clock, expected) in [
        ("15+10", "", "0:15:07", "900+10"),
        ("15+10", "", "0:00:15", "15+10"),
        ("60+30", "", "1:00:21", "3600+30"),
        ("40/90+30:30+30", "", "1:30:00", "5400+30"),
        ("90+30", "", "", "5400+30"),
        ("3+2", "", "", "180+2"),
        ("30+30", "[Site \"https://lichess.org/abcdefgh\"]", "", "30+30"),
        ("15+0", "", "", "15+0"),
        ("10+0.1", "", "", "10+0"),
        ("2700d5", "", "", "2700+5"),
        ("G/45;d5", "", "", "2700+5"),
        ("15|0", "", "", "900+0"),
        ("90 min + 30 sec", "", "", "5400+30"),
    ] {
        let comment = if clock.is_empty() {
            String::new()
        } else {
            format!("{{[%clk {clock}]}}")
        };
        let got = read(format!(
            "[TimeControl \"{control}\"]\n{more}\n1. e4 {comment} e5 *"
        ));
        assert_eq!(got.time_control(), expected, "{control}");
    }
    for (other, expected) in [("3+2", "900+0"), ("300+3", "15+0")] {
        assert_eq!(
            read(format!("moves,time_control\ne4 e5 Nf3,15+0\nd4 d5 c4,{other}\n")).time_control(),
            expected
        );
    }
}

#[test]
fn engine_matches_of_every_kind_keep_their_scores() {
    for [first, second] in [
        [
            "d=20, pv=e4 e5, tl=61000, wv=0.31,",
            "d=20, tl=00:01:02, wv=0.22,",
        ],
        ["(e2e4 e7e5) +0.31/20 3", "(Nf3) -0.22/19 60s"],
        ["[%emt 0:00:03] 0.31/20", "-0,22/20 3"],
    ] {
        assert_eq!(
            read(format!("1. e4 {{{first}}} e5 {{{second}}} *")).centipawns(),
            [31, -22],
            "{first}"
        );
    }
    let got = read("1. e4 {tl=61000, wv=big,} e5 {(see 3/4)} 2. d4 {1/2 a pawn} *");
    assert_eq!(
        (got.report.repairs[&Repair::Score], got.rows[2].context.clock),
        (1, Some(61.0))
    );
}

#[test]
fn a_game_is_found_wherever_it_stands() {
    let facts = "2001.05.06 0-1 2000 None 3 date_false setup_false fen_false";
    for text in [
        ";1.e4 e5 2.Nf3 0-1\n;1.e4 e5 2.Nf3 0-1\n".to_owned(),
        "result,transcript\n0 - 1,;1.e4 e5 2.Nf3\n0-1,; 1. e4 e5 2. Nf3\n".to_owned(),
        format!(
            "# notes\n1 {facts} ### W1.e4 B1.e5 W2.Nf3 \n2 {facts} ### \n3 {facts} ### W1.e4 B1.e5 W2.Nf3\n"
        ),
        format!(
            "fen_early,fen_late,PGN\n{}",
            format!("{AFTER_E4},{WHITE_AHEAD},1. e4 e5 2. Nf3 0-1\n").repeat(2)
        ),
        "1. e4 e5 2. Nf3 0 - 1\n\n1. e4 e5 2. Nf3 0 - 1".to_owned(),
    ] {
        let got = read(&text);
        assert_eq!(
            (got.moves().as_str(), got.results()),
            ("e2e4 e7e5 g1f3 e2e4 e7e5 g1f3", vec![Some(-1); 2]),
            "{text}"
        );
    }
}

#[test]
fn most_rows_rejected_for_one_reason_is_an_error() {
    let table = format!("fen,move\n{START},e4\n{START},e5\n{START},d5\n");
    assert_refused(&table, "2 of 3 rows are rejected");
    assert_eq!(
        read_with(&table, |options| options.lenient = true).report.reasons[&Reason::IllegalMove],
        2
    );
}

#[test]
fn endless_rows_end_early() {
    let first = format!("{{\"fen\":\"{START}\"}}");
    assert_refused(
        format!("[{first}{}]", ",{\"fen\":\"x\"}".repeat(200_000)),
        " of 8192 rows",
    );
    assert_refused(format!("[{first}{}]", ",[]".repeat(1_100_000)), "empty rows");
}

#[test]
fn a_header_over_the_limit_is_an_error() {
    assert_refused(
        format!("fen,move{}\n{START},e4\n", ",x".repeat(999)),
        "more than 1000 columns",
    );
}
