//! The searches, driven with a plain function for a network and a made-up clock.

use std::cell::Cell;
use std::time::Duration;

use chessmarro_chess::game::Game;
use chessmarro_chess::{Observation, parse_fen};
use chessmarro_engine::search::{TreeOptions, TreeSearch, value_check};
use chessmarro_engine::{Classic, Limits, SearchResult};
use chessmarro_network::Evaluation;

const BATCH_TIME: Duration = Duration::from_millis(10);

/// It likes the move with the highest index, and finds every position level.
fn network(observation: &Observation) -> Evaluation {
    let mut logits: Vec<f32> = observation.planes.legal_indices().map(|_| 0.0).collect();
    *logits.last_mut().unwrap() = 5.0;
    Evaluation::new(logits, 0.0)
}

/// Each batch takes [`BATCH_TIME`]. Also returns the time at the end.
fn run(search: &mut TreeSearch, game: &Game, limits: &Limits) -> (SearchResult, Duration) {
    let options = search.options;
    let mut elapsed = Duration::ZERO;
    search.start(game, limits);
    while let Some(batch) = search.next_batch(elapsed) {
        assert!(batch.len() <= options.max_batch);
        assert!(
            batch
                .iter()
                .all(|observation| observation.rating == options.rating)
        );
        let evaluations: Vec<_> = batch.iter().map(network).collect();
        search.receive(&evaluations);
        elapsed += BATCH_TIME;
    }
    (search.result(), elapsed)
}

fn for_time(time: Duration) -> Limits {
    Limits {
        time: Some(time),
        ..Limits::default()
    }
}

#[test]
fn the_policy_leads_the_search_and_the_tree_is_kept() {
    let mut search = TreeSearch::new(TreeOptions::default());
    search.options.rating = Some(1_500);
    let mut game = Game::default();
    let (first, _) = run(&mut search, &game, &Limits::nodes(200));
    let favourite = Observation::of(game.position()).planes.legal_indices().last();
    let best = &first.lines[0];
    assert_eq!(chessmarro_chess::encoding::policy_index(best.uci()), favourite);
    assert_eq!(first.nodes, 200);
    game.play(best.moves[0]);
    let (second, _) = run(&mut search, &game, &Limits::nodes(200));
    assert_eq!(second.new_nodes, 200 - u64::from(best.visits));
}

#[test]
fn the_callers_clock_ends_the_search() {
    let timed = |time| {
        run(
            &mut TreeSearch::new(TreeOptions::default()),
            &Game::default(),
            &for_time(time),
        )
    };
    let (result, elapsed) = timed(30 * BATCH_TIME);
    assert_eq!(elapsed, 30 * BATCH_TIME);
    assert_eq!(result, timed(30 * BATCH_TIME).0);
    let (hurried, _) = timed(Duration::ZERO);
    assert_eq!((hurried.nodes, hurried.lines.len()), (1, 20));
}

#[test]
fn a_batch_is_offered_until_it_is_answered() {
    let mut search = TreeSearch::new(TreeOptions::default());
    assert!(search.next_batch(Duration::ZERO).is_none());
    search.start(&Game::default(), &Limits::nodes(10));
    for _ in 0..2 {
        assert_eq!(search.next_batch(Duration::ZERO).map(<[_]>::len), Some(1));
    }
    assert!(search.result().lines.is_empty());
}

#[test]
fn a_finished_game_needs_no_network() {
    let mated = Game::new(parse_fen("R5k1/5ppp/8/8/8/8/8/4K3 b - -").unwrap());
    let outcome = run(
        &mut TreeSearch::new(TreeOptions::default()),
        &mated,
        &Limits::nodes(10),
    );
    assert_eq!(outcome, (SearchResult::default(), Duration::ZERO));
}

#[test]
fn a_value_that_ignores_the_queens_fails_the_check() {
    let mut evaluations: Vec<_> = value_check::observations().iter().map(network).collect();
    assert!(!value_check::passes(&evaluations));
    for queen_up in evaluations.iter_mut().step_by(2) {
        queen_up.value = 0.5;
    }
    assert!(value_check::passes(&evaluations));
}

#[test]
fn classic_stops_by_the_callers_clock() {
    let nodes_within = |milliseconds| {
        let now = Cell::new(Duration::ZERO);
        let elapsed = || now.replace(now.get() + Duration::from_millis(1));
        let limits = for_time(Duration::from_millis(milliseconds));
        Classic::new(1)
            .think(&Game::default(), &limits, &elapsed, &mut |_| {})
            .nodes
    };
    let nodes = nodes_within(20);
    assert!((5_000..25_000).contains(&nodes), "{nodes}");
    assert_eq!(nodes_within(20), nodes);
    assert!(nodes_within(40) > nodes + 10_000);
}
