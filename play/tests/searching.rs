//! The searches and the levels, on positions with known answers.

use std::sync::OnceLock;

use chessmarro_chess::Observation;
use chessmarro_engine::mate;
use chessmarro_infer::Runner;
use chessmarro_model::{Architecture, Model, Tower};
use chessmarro_network::Evaluate;
use chessmarro_play::{
    EngineKind, Evaluator, EvaluatorOptions, Game, Level, Limits, Player, Score, SearchResult, Style,
};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use shakmaty::{Position, Role};

fn untrained() -> Model {
    Model::random(Architecture::Tower(Tower::new(1, 16)), 0).unwrap()
}

/// `classic`, `starter`, and a network that knows nothing.
fn kinds() -> &'static [EngineKind; 3] {
    static KINDS: OnceLock<[EngineKind; 3]> = OnceLock::new();
    let start = |model| EngineKind::Network(Evaluator::start(model, &Default::default()).unwrap());
    KINDS.get_or_init(|| [EngineKind::Classic, start(Model::starter()), start(untrained())])
}

fn game(fen: &str, moves: &str) -> Game {
    Game::new(chessmarro_chess::parse_fen(fen).unwrap())
        .with_moves(moves.split_whitespace())
        .unwrap()
}

fn limits(kind: &EngineKind, nodes: u64) -> Limits {
    Limits::nodes(if kind.network().is_some() {
        nodes
    } else {
        100 * nodes
    })
}

fn think(kind: &EngineKind, game: &Game, nodes: u64) -> SearchResult {
    Player::new(kind, Style::default())
        .choose(game, &limits(kind, nodes), &mut |_| {})
        .unwrap()
}

/// Every unfinished position of some random games.
fn positions(games: usize) -> Vec<Game> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let mut all = Vec::new();
    for _ in 0..games {
        let mut game = Game::default();
        while game.ending().is_none() && game.moves().len() < 120 {
            all.push(game.clone());
            game.play(*game.position().legal_moves().choose(&mut rng).unwrap());
        }
    }
    all
}

#[test]
fn underpromotions_are_found() {
    for (fen, key) in [
        ("8/k1P5/2K5/8/8/8/8/8 w - -", "c7c8r"),
        ("6br/5Ppk/7p/8/8/8/8/K5R1 w - -", "f7f8n"),
    ] {
        for kind in kinds() {
            let analysis = think(kind, &game(fen, ""), 3_000);
            let best = &analysis.lines[0];
            assert!(
                best.score.is_win() && best.uci().to_string() == key,
                "{fen}: {best:?}"
            );
        }
    }
}

#[test]
fn a_found_mate_is_real_and_is_never_let_go() {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    let mut found = 0;
    let mating = positions(30)
        .into_iter()
        .filter(|game| mate::fastest(game.position(), 2).is_some_and(|mate| mate.moves == 2));
    for start in mating.step_by(3).take(12) {
        for kind in kinds() {
            let mut player = Player::new(kind, Style::default());
            let mut game = Game::new(start.position().clone());
            let first = player.choose(&game, &limits(kind, 150), &mut |_| {}).unwrap();
            let Some(Score::Mate(moves @ 1..=4)) = first.score() else {
                continue;
            };
            assert!(mate::is_forced_by(
                game.position(),
                first.lines[0].uci(),
                moves as u8
            ));
            game.play(first.best().unwrap());
            for _ in 1..moves {
                let Some(&defence) = game.position().legal_moves().choose(&mut rng) else {
                    break;
                };
                game.play(defence);
                game.play(
                    player
                        .choose(&game, &limits(kind, 20), &mut |_| {})
                        .unwrap()
                        .best()
                        .unwrap(),
                );
            }
            assert!(game.position().is_checkmate());
            found += 1;
        }
    }
    assert!(found >= 24, "{found}");
}

#[test]
fn draws_come_from_the_games_history() {
    let best = |kind, game: &Game| think(kind, game, 200).lines.swap_remove(0);
    for kind in kinds() {
        // Black is a queen down, and going back to g8 repeats the first position for the third time.
        let losing = game(
            "6k1/5pp1/7p/8/8/8/5PPP/NQ4K1 w - -",
            "a1b3 g8h8 b3a1 h8g8 a1b3 g8h8 b3a1",
        );
        let line = best(kind, &losing);
        assert_eq!(
            (line.uci().to_string().as_str(), line.score.value()),
            ("h8g8", 0.0)
        );
        assert!(best(kind, &Game::new(losing.position().clone())).score.value() < -0.3);
        // Only a pawn's move keeps the fifty-move rule off.
        let line = best(kind, &game("6k1/8/8/8/8/8/7P/1Q4K1 w - - 99 90", ""));
        assert_eq!(line.moves[0].role(), Role::Pawn);
        // Taking the last pawn leaves too little to mate with.
        let line = best(kind, &game("8/8/8/3k4/3P4/8/8/KN6 b - -", ""));
        assert_eq!(
            (line.uci().to_string().as_str(), line.score.value()),
            ("d5d4", 0.0)
        );
    }
}

#[test]
fn a_network_with_no_value_is_searched_on_material() {
    let [_, starter, untrained] = kinds();
    assert!(starter.network().unwrap().has_value() && !untrained.network().unwrap().has_value());
    let hanging = game("rnb1kbnr/pppp1ppp/8/4p3/4P2q/5N2/PPPP1PPP/RNBQKB1R w KQkq -", "");
    assert_eq!(
        think(untrained, &hanging, 1_500).lines[0].uci().to_string(),
        "f3h4"
    );
}

#[test]
fn one_node_is_the_bare_policy() {
    let runner = Runner::open(&Model::starter(), chessmarro_torch_client::DeviceChoice::Cpu).unwrap();
    for game in positions(1) {
        let policy = runner.predict_game(&game).unwrap().policy;
        let analysis = think(&kinds()[1], &game, 1);
        assert!(policy[0].0 == analysis.lines[0].uci() || policy[0].1 - policy[1].1 < 1e-2);
    }
}

#[test]
fn the_tree_is_reused_and_stays_within_its_memory() {
    let style = Style {
        megabytes: Some(1),
        ..Style::default()
    };
    let mut player = Player::new(&kinds()[2], style);
    let mut game = Game::default();
    let first = player.choose(&game, &Limits::default(), &mut |_| {}).unwrap();
    assert!((1_000..4_000).contains(&first.nodes), "{}", first.nodes);
    game.play(first.best().unwrap());
    let kept = first.lines[0].visits;
    let second = player
        .choose(&game, &Limits::nodes(u64::from(kept) + 50), &mut |_| {})
        .unwrap();
    assert!(kept > 50 && second.new_nodes == 50);
    assert_eq!(
        second.lines.iter().map(|line| line.visits).sum::<u32>(),
        kept + 49
    );
}

#[test]
fn no_level_hangs_its_queen_or_misses_a_mate_in_one() {
    let after = |game: &Game, played| game.position().clone().play(played).unwrap();
    // It can be taken, with nothing taken before or after.
    let hangs_queen = |game: &Game, played: shakmaty::Move| {
        let after = after(game, played);
        let is_free = |take: &shakmaty::Move| {
            let taken = after.clone().play(*take).unwrap();
            take.capture() == Some(Role::Queen)
                && taken.capture_moves().is_empty()
                && taken.promotion_moves().is_empty()
        };
        !played.is_capture() && after.legal_moves().iter().any(is_free)
    };
    let is_calm = |game: &Game, played| {
        !after(game, played).is_check() && after(game, played).capture_moves().is_empty()
    };
    let all = positions(25);
    let mates: Vec<_> = all
        .iter()
        .filter(|game| mate::fastest(game.position(), 1).is_some())
        .take(20)
        .collect();
    let is_risky = |game: &&Game| {
        let legal = game.position().legal_moves();
        legal.iter().any(|&played| hangs_queen(game, played))
            && legal.iter().any(|&played| is_calm(game, played))
    };
    let risky: Vec<_> = all.iter().filter(is_risky).take(25).collect();
    assert_eq!((mates.len(), risky.len()), (20, 25));
    for (kind, level) in kinds()
        .iter()
        .flat_map(|kind| Level::ALL.map(|level| (kind, level)))
    {
        let style = Style {
            level: Some(level),
            ..Style::default()
        };
        let mut player = Player::new(kind, style);
        let mut choose = |game| {
            player
                .choose(game, &Limits::nodes(6), &mut |_| {})
                .unwrap()
                .best()
                .unwrap()
        };
        assert!(
            mates.iter().all(|game| after(game, choose(game)).is_checkmate()),
            "level {level}"
        );
        for &game in &risky {
            let played = choose(game);
            assert!(
                !hangs_queen(game, played)
                    || mate::is_forced_by(
                        game.position(),
                        played.to_uci(shakmaty::CastlingMode::Standard),
                        3
                    ),
                "level {level}: {}",
                game.uci()
            );
        }
    }
}

#[test]
fn classic_ends_its_search_among_many_queens() {
    let crowded = game("k1qqqqqq/qqqqqq2/q1q4q/8/8/Q1Q4Q/1QQQQQQ1/KQQQQQQ1 w - -", "");
    assert!(think(&EngineKind::Classic, &crowded, 1).best().is_some());
}

#[test]
fn each_caller_gets_its_own_answers_to_the_last_digit() {
    let mut options = EvaluatorOptions::default();
    options.running.is_repeatable = true;
    options.running.device = chessmarro_torch_client::DeviceChoice::Cpu;
    options.cache_megabytes = 0;
    let evaluator = Evaluator::start(untrained(), &options).unwrap();
    let runner = Runner::with(&untrained(), &options.running).unwrap();
    let observations: Vec<_> = positions(8)
        .iter()
        .map(|game| Observation::of(game.position()))
        .collect();
    let expected = runner.evaluations(&observations).unwrap();
    // A client that never asks must hold nobody up for good.
    let _idle = evaluator.client();
    std::thread::scope(|scope| {
        for size in 1..12 {
            let mut client = evaluator.client();
            let batches = observations.chunks(size).zip(expected.chunks(size));
            scope.spawn(move || {
                for (observations, expected) in batches.step_by(3) {
                    assert!(
                        client
                            .evaluate_observed(observations)
                            .unwrap()
                            .iter()
                            .map(|answer| &**answer)
                            .eq(expected)
                    );
                }
            });
        }
    });
}
