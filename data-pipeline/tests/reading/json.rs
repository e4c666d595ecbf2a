use chessmarro_chess::encoding::Planes;
use chessmarro_chess::{Reason, parse_fen};
use chessmarro_data::limits;

use super::{AFTER_E4, START, assert_refused, read};

fn filled(template: &str) -> String {
    template
        .replace('\'', "\"")
        .replace('@', START)
        .replace('&', AFTER_E4)
}

#[test]
fn every_shape_gives_the_same_rows() {
    for template in [
        "{'fen':'@','move':'e4'}\n\n{'move':'e5','fen':'&','note':[1]}\n",
        "{\n 'fen': '@',\n 'move': 'e4'\n}\n{\n 'fen': '&',\n 'move': 'e5'\n}",
        "[{'fen':'@','move':'e4'},{'fen':'&','move':'e5'}]",
        "[\n{'fen':'@','move':'e4'},\n{'fen':'&','move':'e5'}\n]",
        "{'fen':{'0':'@','1':'&'},'move':{'0':'e4','1':'e5'}}",
        "{'fen':['@','&'],'move':['e4','e5']}",
        "{'0':{'fen':'@','move':'e4'},'1':{'fen':'&','move':'e5'}}",
        "{'columns':['move','fen'],'index':[0,1],'data':[['e4','@'],['e5','&']]}",
        "{'schema':{'fields':[]},'count':2,'data':[{'fen':'@','move':'e4'},{'fen':'&','move':'e5'}]}",
        "[['@','e4'],['&','e5']]",
        "[\n['@','e4'],\n['&','e5']\n]",
        "['@','e4']\n['&','e5']\n",
        "{'games':[{'pgn':'1. e4 e5 *','white':{'rating':900}}]}",
        "{'id':'x','moves':['e4','e5']}\n",
    ] {
        assert_eq!(read(filled(template)).moves(), "e2e4 e7e5", "{template}");
    }
}

#[test]
fn a_key_may_first_appear_late() {
    let got = read(filled("{'fen':'@'}\n").repeat(10_000) + &filled("{'fen':'@','move':'d4'}"));
    assert!(got.moves().ends_with("- d2d4"));
}

#[test]
fn damage_is_reported_and_what_came_before_is_kept() {
    let lines = read(filled("{'fen':'@',\n{'fen':'@','move':'e4'}\n"));
    assert!(lines.rejection(Reason::BrokenRow).contains("line 1") && lines.kept_moves() == "e2e4");
    let cut = read(filled("[{'fen':'@','move':'e4'},{'fen':'&','mo"));
    assert!(cut.rejection(Reason::CutShort).contains("line 1") && cut.kept_moves() == "e2e4");
    assert_refused(filled("{'fen':['@','&'],'move':['e4']}"), "do not line up");
    assert_refused(
        filled("{'fen':{'0':'@','1':'&'},'move':{'1':'e5','0':'e4'}}"),
        "do not line up",
    );
    assert_refused("[".repeat(100_000), "recursion limit");
    assert_refused(
        format!("[\"{}\"]", "x".repeat(2 * limits::RECORD_BYTES)),
        "longer than 4 MB",
    );
}

#[test]
fn lichess_evaluations_are_whites_and_castle_onto_the_rook() {
    let got = read(filled(
        "{'fen':'r3k3/8/8/8/8/8/8/4K3 b q -','evals':[{'pvs':[{'cp':1,'line':'a8a1'}],'depth':9},\
         {'pvs':[{'mate':-9,'line':'e8a8 e1e2'},{'cp':-500,'line':'a8a2'}],'depth':30}]}",
    ));
    assert_eq!((got.moves().as_str(), got.centipawns()), ("e8c8", vec![9_999]));
    let details = got.rows[0].details();
    assert!(
        details.policy[0].1 > 0.9 && details.move_values[1].1 > 0.7,
        "{details:?}"
    );
}

#[test]
fn planes_alone_give_the_position_in_any_bit_order() {
    let fen = "r3k3/8/8/3pP3/8/8/8/4K2R w K d6 0 1";
    let planes = Planes::of(&parse_fen(fen).unwrap());
    let orders: [fn(u64) -> u64; 4] = [
        |x| x,
        u64::reverse_bits,
        u64::swap_bytes,
        |x| x.swap_bytes().reverse_bits(),
    ];
    let mut boards = Vec::from(orders.map(|order| format!("{:?}", planes.0.map(order))));
    boards.push(format!("{:?}", planes.0.map(u64::cast_signed)));
    boards.push(format!("{:?}", Vec::from_iter(planes.cells())));
    for board in boards {
        for template in [
            "[{'board':B,'best':476}]",
            "{'board':{'0':B},'best':{'0':476}}",
            "{'board':[B],'best':[476]}",
        ] {
            let got = read(filled(template).replace('B', &board));
            assert_eq!(got.moves(), "e5d6");
            assert_eq!(Planes::of(&parse_fen(got.rows[0].fen.as_str()).unwrap()), planes);
        }
    }
}

#[test]
fn a_game_from_lichess_keeps_all_that_it_says() {
    let game = serde_json::json!({
        "id": "aaaaaaaa", "variant": "standard", "speed": "blitz", "status": "draw", "moves": "e4 e5 Nf3 Nc6",
        "players": {
            "white": {"user": {"name": "Owl", "id": "owl"}, "rating": 1500},
            "black": {"user": {"name": "Fox", "id": "fox"}, "rating": 1600},
        },
        "clock": {"initial": 300, "increment": 3, "totalTime": 420},
        "clocks": [30003, 30003, 29950, 29000],
        "analysis": [{"eval": 20}, {"eval": 25}, {"mate": -3, "best": "d2d4"}, {"eval": 30}],
    });
    let got = super::read_with(game.to_string(), |options| {
        options.selection.players = vec!["fox".into()]
    });
    let row = &got.rows[1];
    assert_eq!(
        (got.moves().as_str(), got.centipawns()),
        ("e7e5 b8c6", vec![-20, 9_999])
    );
    assert_eq!(
        (row.rating, row.context.opponent_rating, row.result),
        (Some(1600), Some(1500), Some(0))
    );
    assert_eq!(row.context.clock, Some(300.03));
    assert_eq!(row.context.time_control.unwrap().to_string(), "300+3");
}
