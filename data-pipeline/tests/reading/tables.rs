use chessmarro_chess::{Reason, Repair};
use chessmarro_data::limits;
use chessmarro_data::prepare::Column;

use super::{AFTER_E4, START, assert_refused, read, read_with, try_read};

fn filled(template: &str) -> String {
    template.replace('@', START).replace('&', AFTER_E4)
}

#[test]
fn sheets_as_people_save_them_give_the_same_rows() {
    let clean = read(filled("fen,move\n@,e2e4\n&,g8f6\n"));
    assert_eq!(clean.moves(), "e2e4 g8f6");
    for template in [
        "FEN;Move\r\n@;e4\r\n&;Nf6",
        "\u{feff}fen\tmove\r@\te2-e4\r&\tNg8-f6\r",
        "sep=|\nfen|move\n@|E2E4\n&|G8F6\n",
        "Class 3B, spring\n,,\n\nPosición,Jugada,Nota\n@,e4,bien\n,,\n\n&,Cf6,\n",
        "\"fen\", \"move\"\n \"@\" , \"1. e4\"\n \"&\" , \"1... Nf6!\"\n",
        ",fen,move\n0,@,e2e4\n,fen,move\n1,&,g8f6\n",
        "\tfen\tmove\n\t@\te2e4\n\t&\tg8f6\n",
        "@,e2e4\n&,g8f6\n",
        "e2e4;@\ng8f6;&\n",
        "@ e2e4\n& g8f6\n",
        "alpha,beta,gamma\nx,e2e4,@\ny,g8f6,&\n",
        "fen,moves\n@,e4\n&,Nf6\n",
        "fen,solution\n@,1. e4 e5 2. Nf3\n&,Nf6 e5\n",
        "position,bestmove\n@,\"['e2e4',]\"\n&,['g8f6']\n",
        "fen,note,move\n@,\"two\nlines, \"\"quoted\"\"\",e4\n&,5\" tall,Nf6\n",
        "after,before\n&,@\nrnbqkb1r/pppppppp/5n2/8/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 1 2,&\n",
    ] {
        let got = read(filled(template));
        let mut expected = clean.rows.clone();
        for row in &mut expected {
            row.context.is_best_play = template.contains("solution") || template.contains("best");
        }
        assert_eq!(
            (&got.rows, &got.report.examples),
            (&expected, &vec![]),
            "{template}"
        );
    }
}

#[test]
fn several_moves_in_a_cell_are_all_right() {
    let got = read(filled("fen,move\n@,\"e4, d4\"\n"));
    assert_eq!(
        got.rows[0].right_moves(),
        ["e2e4".parse().unwrap(), "d2d4".parse().unwrap()]
    );
}

#[test]
fn a_king_onto_its_rook_is_castling_and_a_rook_move_stays_one() {
    assert_eq!(read("4k3/8/8/8/8/8/8/4K2R w K - 0 1,e1h1").moves(), "e1g1");
    assert_eq!(read("r3k3/8/8/8/8/8/8/4K3 b q - 0 1,e8a8").moves(), "e8c8");
    assert_eq!(read("3k4/8/8/8/8/8/8/K3R3 w - - 0 1,e1h1").moves(), "e1h1");
}

#[test]
fn fens_are_repaired_and_the_repairs_counted() {
    let got =
        read("4k3/8/8/8/8/8/8/4K2R w KQkq - 0 1\n4k3/8/8/8/8/8/8/4K2R b - e3 0 0\n4k3/8/8/8/8/8/8/4K2R w");
    let ends = got
        .rows
        .iter()
        .map(|row| row.fen.as_str().split_once(' ').unwrap().1);
    assert_eq!(Vec::from_iter(ends), ["w K - 0 1", "b - - 0 1", "w - - 0 1"]);
    assert_eq!(
        got.report.repairs,
        [(Repair::CastlingRights, 1), (Repair::EnPassant, 1)].into()
    );
    assert_eq!(got.report.unlabelled, 3);
}

#[test]
fn a_bad_row_is_named_and_the_rest_kept() {
    for (row, reason, detail) in [
        (
            "4k3/8/8/8/8/8/8/K3K3 w - - 0 1,a1a2",
            Reason::ImpossiblePosition,
            "two white kings",
        ),
        (
            "4k3/8/8/8/8/8/8/K3R3 w - - 0 1,a1a2",
            Reason::ImpossiblePosition,
            "not to move (black) is in check",
        ),
        ("4k3/8/8/8/8/8/K7 w - - 0 1,a1a2", Reason::BrokenFen, "8 ranks"),
        (",e2e4", Reason::BrokenFen, "empty"),
        ("@,e2e5", Reason::IllegalMove, "e2e5"),
        ("@,castle", Reason::UnreadableMove, "castle"),
        ("@,e2e4,extra", Reason::BrokenRow, "3 cells"),
        ("@,\"e2e4", Reason::BrokenRow, "quote"),
        (&"x".repeat(limits::RECORD_BYTES + 9), Reason::OverLimit, "4 MB"),
    ] {
        let got = read(filled(&format!("fen,move\n@,c4\n{row}\n@,d4\n@,\"f4\"\n")));
        let message = got.rejection(reason);
        assert!(
            message.contains("line 3") && message.contains(detail),
            "{message}"
        );
        assert_eq!(got.kept_moves(), "c2c4 d2d4 f2f4");
    }
}

#[test]
fn a_broken_first_row_is_not_taken_for_a_header() {
    for row in ["nonsense,e2e4", "8/8/8/8/8/8/8 w - - 0 1,e2e4"] {
        assert!(
            read(filled(&format!("{row}\n@,d2d4\n")))
                .rejection(Reason::BrokenFen)
                .contains("line 1")
        );
    }
}

#[test]
fn where_two_columns_fit_the_user_chooses() {
    let table = filled("where,first,second\n@,e4,d4\n");
    assert_refused(&table, "ChooseColumn { role: Move, first: 2, second: 3 }");
    for choice in ["Second", "3"] {
        assert_eq!(
            read_with(&table, |options| options
                .columns
                .push((Column::Move, choice.into())))
            .moves(),
            "d2d4"
        );
    }
    let missing = try_read(&table, |options| {
        options.columns.push((Column::Fen, "board".into()))
    })
    .unwrap_err();
    assert!(missing.contains("\"where\""), "{missing}");
    assert_refused("name,age\nA,3\n", "NameChessColumn");
}

#[test]
fn a_row_may_be_a_game() {
    for template in [
        "winner,white_rating,black_rating,moves\nblack,1500,1600,e4 e5 Nf3\n",
        "Result,WhiteElo,BlackElo,AN\n0-1,1500.0,\"1,600\",1. e4 e5 2. Nf3 0-1\n",
        "outcome;white_elo;black_elo;moves\n-1;1500;1600;['e2e4', 'e7e5', 'g1f3']\n",
        "w_result,w_rating,b_rating,moves\nresigned,1500,1600,1. e4  1... e5  2. Nf3\n",
        "fen,text\n&,\"[WhiteElo \"\"1500\"\"]\n[BlackElo \"\"1600\"\"]\n\n1. e4 e5 2. Nf3 0-1\n\"\n",
        "pgn\n\"[WhiteElo \"\"1500\"\"]\n[BlackElo \"\"1600\"\"]\n\n1. e4 e5 2. Nf3 0-1\"\n",
    ] {
        let got = read(filled(template));
        assert_eq!(
            (got.report.games, got.moves().as_str()),
            (1, "e2e4 e7e5 g1f3"),
            "{template}"
        );
        let facts = got.rows[..2]
            .iter()
            .map(|row| (row.result.unwrap(), row.rating.unwrap()));
        assert_eq!(Vec::from_iter(facts), [(-1, 1500), (1, 1600)], "{template}");
    }
}

#[test]
fn a_puzzle_starts_with_the_opponents_move() {
    let puzzle =
        "abc,6k1/p4ppp/8/8/8/8/8/1RR3K1 b - - 0 1,a7a6 c1c8,900,80,90,10,mateIn1 short,https://lichess.org/x";
    for header in [
        "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl\n",
        "",
    ] {
        let got = read(format!("{header}{puzzle}"));
        let row = &got.rows[0];
        assert_eq!(
            (got.moves().as_str(), row.rating, row.plies_to_mate),
            ("c1c8", Some(900), Some(1))
        );
        assert_eq!(
            (row.right_moves().len(), row.details().themes.as_deref()),
            (2, Some("mateIn1 short"))
        );
    }
}

#[test]
fn positions_of_one_game_share_a_fold() {
    let rows: String = (0..3_000)
        .map(|game| filled(&format!("g{game},@,e4\ng{game},&,e5\ng{game},&,c5\n")))
        .collect();
    let got = read(format!("game_id,fen,move\n{rows}"));
    assert_eq!(got.report.games, 3_000);
    assert!(
        got.rows
            .chunks(3)
            .all(|game| game.iter().all(|row| row.fold == game[0].fold))
    );
    assert!((30..100).contains(&got.rows.chunks(3).filter(|game| game[0].fold == 0).count()));
}

#[test]
fn a_rating_is_read_in_any_spelling_or_its_loss_is_counted() {
    let table = "fen;move;rating\n@;e4;1.5E+03\n@;e4;1,500\n@;e4;1499,6\n@;e4;?\n@;e4;about 1500\n";
    let got = read(filled(table));
    assert_eq!(
        Vec::from_iter(got.rows.iter().map(|row| row.rating)),
        [Some(1500), Some(1500), Some(1500), None, None]
    );
    assert_eq!(got.report.repairs[&Repair::Rating], 1);
    assert_eq!(
        read("[WhiteElo \"15OO\"]\n1. e4 *").report.repairs[&Repair::Rating],
        1
    );
}

#[test]
fn a_joiner_stays_inside_an_emoji_and_nowhere_else() {
    let got = read(filled("fen,move,author\n@,e2\u{200d}e4,👩\u{200d}🔧\n"));
    assert_eq!(
        (got.moves(), got.rows[0].details().author.as_deref()),
        ("e2e4".to_owned(), Some("👩\u{200d}🔧"))
    );
}

#[test]
fn lines_may_end_in_nul() {
    assert_eq!(
        read(format!("fen,move\0\n{START},e4\0\r\n{START},d4\0")).moves(),
        "e2e4 d2d4"
    );
}

#[test]
fn a_row_of_units_is_no_record() {
    let got = read("white_elo,moves,clock\n(Elo),(SAN),(s)\n1500,e4 e5 Nf3,60\n");
    assert_eq!((got.report.games, got.moves().as_str()), (1, "e2e4 e7e5 g1f3"));
    assert!(got.notes().contains("(Elo)"));
}

#[test]
fn puzzles_with_no_header_never_teach_the_opponents_move() {
    assert_eq!(
        read(format!("0aB3x,{START},f2f3 e7e5 g2g4 d8h4\n")).moves(),
        "e7e5 d8h4"
    );
    assert_refused(
        format!("1,{START},f2f3 e7e5 g2g4 d8h4\n"),
        "Choose(Column(Puzzle, 3))",
    );
}

#[test]
fn maias_table_has_pawns_under_cp_and_names_its_players() {
    let rows =
        ["0.1", "0.25", "-8.0"].map(|cp| format!("{START},e2e4,{cp},owl,fox\n{AFTER_E4},e7e5,0,owl,fox\n"));
    let table = format!("board,move,cp,white_player,black_player\n{}", rows.concat());
    let got = read_with(table, |options| options.selection.players = vec!["owl".into()]);
    assert_eq!(got.centipawns(), [10, 25, -800]);
}

#[test]
fn a_nickname_that_looks_like_no_value_is_kept() {
    for name in ["Nan", "NA", "None", "null", "-", "?"] {
        let got = read(format!("fen,move,author\n{START},e4,{name}\n"));
        assert_eq!(got.rows[0].details().author.as_deref(), Some(name));
    }
}
