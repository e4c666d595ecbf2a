//! Games are written as tables in conventions that are crossed at random. The rows that come back are right, or there
//! is an error that asks.

use std::sync::LazyLock;

use chessmarro_chess::game::Game;
use chessmarro_chess::value::Eval;
use chessmarro_chess::{FenText, parse_fen};
use chessmarro_data::Row;
use chessmarro_data::prepare::{EvalUnit, Viewpoint};
use chessmarro_engine::{Classic, Limits, Score, nnue};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use shakmaty::san::SanPlus;
use shakmaty::{CastlingMode, Chess, Color, Move, Position, Rank, Role};

use super::{read, read_with, try_read};

#[derive(Clone)]
struct Ply {
    game: usize,
    before: Chess,
    played: Move,
    after: Chess,
    /// White's, before the move and after it.
    scores: [Eval; 2],
    result: i8,
}

/// With `CHESSMARRO_SCORED_GAMES`, the games are those of that file that have scores. Otherwise they are the
/// sample's, scored by a search with noise on it.
static GAMES: LazyLock<Vec<Vec<Ply>>> = LazyLock::new(|| {
    let given = std::env::var_os("CHESSMARRO_SCORED_GAMES").map(|path| std::fs::read(path).unwrap());
    let limit = if given.is_some() { 200_000 } else { 6_000 };
    let file = given
        .as_deref()
        .unwrap_or(include_bytes!("../../../sample/games.pgn.zst"));
    let rows = read_with(file, |options| options.selection.limit = Some(limit)).rows;
    let (mut engine, mut rng) = (Classic::new(1), Pcg64Mcg::seed_from_u64(0));
    let mut score_of = |row: &Row, position: &Chess| {
        let centipawns = match row.value.filter(|_| given.is_some()) {
            Some(value) if value.abs() == 1.0 => return Eval::Mate(3 * value as i16),
            Some(value) => Eval::Value(value).centipawns(),
            None => match engine
                .search(&Game::new(position.clone()), &Limits::nodes(300))
                .score()
            {
                Some(Score::Centipawns(found)) => {
                    found as f32 * rng.random_range(0.6..1.4) + rng.random_range(-40.0..40.0)
                }
                Some(Score::Mate(moves)) => return Eval::Mate(moves),
                _ => unreachable!("a position with a move has a score"),
            },
        };
        Eval::Centipawns(centipawns.round())
    };
    let is_scored = |rows: &&[Row]| {
        given.is_none()
            || rows
                .get(5)
                .is_some_and(|row| row.value.is_some_and(|value| value.fract() != 0.0))
    };
    let games = rows
        .chunk_by(|a, b| a.game == b.game)
        .filter(|rows| rows[0].result.is_some())
        .filter(is_scored);
    let plies_of = |(game, rows): (usize, &[Row])| {
        let positions: Vec<_> = rows
            .iter()
            .map(|row| parse_fen(row.fen.as_str()).unwrap())
            .collect();
        let mut scores: Vec<_> = rows
            .iter()
            .zip(&positions)
            .map(|(row, position)| {
                let score = score_of(row, position);
                position.turn().fold_wb(score, -score)
            })
            .collect();
        scores[0] = Eval::Centipawns(20.0);
        let ply = |at: usize| Ply {
            game,
            before: positions[at].clone(),
            played: rows[at].played.unwrap().to_move(&positions[at]).unwrap(),
            after: positions[at + 1].clone(),
            scores: [scores[at], scores[at + 1]],
            result: rows[0].result.unwrap(),
        };
        (0..rows.len() - 1).map(ply).collect()
    };
    games.enumerate().map(plies_of).collect()
});

type Columns = Vec<(&'static str, String)>;

/// Each list has `""` for a table with no such column.
#[derive(Debug)]
struct Convention {
    moves: &'static str,
    fens_follow_moves: bool,
    scores: &'static str,
    score_header: &'static str,
    are_scores_whites: bool,
    results: &'static str,
    result_header: &'static str,
    are_results_whites: bool,
    has_header: bool,
    is_shuffled: bool,
}

impl Convention {
    fn random(rows: usize, rng: &mut Pcg64Mcg) -> Self {
        let mut pick = |all: &[&'static str]| *all.choose(rng).unwrap();
        let moves = pick(&["uci", "san", "squares", "numbers", "fen", ""]);
        let scores = pick(&[
            "cp",
            "pawns",
            "value",
            "probability",
            "percent",
            "type",
            "dict",
            "pov",
            "flag",
            "mates",
            "",
        ]);
        let results = pick(&["pgn", "spaced", "winner", "names", "points", "signs", "words", ""]);
        let named = match scores {
            "cp" | "flag" | "mates" => "cp",
            "pawns" => "pawns",
            "probability" | "percent" => "win_prob",
            _ => "value",
        };
        let score_header = pick(&[named, "eval", "score", "Evaluation"]);
        let fens_follow_moves = !["fen", ""].contains(&moves) && rng.random_bool(0.25);
        let is_shuffled = !fens_follow_moves && rng.random();
        let are_results_whites: bool = rng.random();
        let needs_header = ["type", "flag", "mates"].contains(&scores)
            || ["winner", "names", "words"].contains(&results)
            || moves == "numbers";
        // A few rows of points are White's unless something says otherwise, so the header must.
        let names_side = !are_results_whites && results == "points" && rows < 16;
        Convention {
            moves,
            fens_follow_moves,
            scores,
            score_header,
            are_scores_whites: rng.random(),
            results,
            result_header: if names_side { "result_stm" } else { "result" },
            are_results_whites,
            has_header: needs_header || names_side || rng.random_bool(0.8),
            is_shuffled,
        }
    }

    fn move_cells(&self, ply: &Ply) -> Columns {
        let uci = ply.played.to_uci(shakmaty::CastlingMode::Standard);
        let shakmaty::uci::UciMove::Normal { from, to, .. } = uci else {
            unreachable!("a move of standard chess")
        };
        let promotion = ply.played.promotion();
        match self.moves {
            "uci" => vec![("move", uci.to_string())],
            "san" => vec![(
                "san",
                SanPlus::from_move(ply.before.clone(), ply.played).to_string(),
            )],
            "squares" => vec![
                ("from", from.to_string()),
                ("to", to.to_string()),
                ("promotion", String::from_iter(promotion.map(Role::char))),
            ],
            "numbers" => vec![
                ("from_square", u8::from(from).to_string()),
                ("to_square", u8::from(to).to_string()),
                (
                    "promotion",
                    promotion.map_or(String::new(), |role| u8::from(role).to_string()),
                ),
            ],
            "fen" => vec![("next_fen", FenText::of(&ply.after).to_string())],
            _ => vec![],
        }
    }

    fn score_cells(&self, for_white: Eval, turn: Color) -> Columns {
        let side = if self.are_scores_whites {
            Color::White
        } else {
            turn
        };
        let score = side.fold_wb(for_white, -for_white);
        let (kind, number) = match score {
            Eval::Mate(moves) => ("mate", f32::from(moves)),
            other => ("cp", other.centipawns()),
        };
        let is_mate = kind == "mate";
        let one = |text: String| vec![(self.score_header, text)];
        let two = |text: String, other| vec![(self.score_header, text), other];
        match self.scores {
            "cp" | "pawns" if is_mate => one(format!("#{number}")),
            "cp" => one(number.to_string()),
            "pawns" => one(format!("{:.2}", number / 100.0)),
            "value" => one(format!("{:.4}", score.value())),
            "probability" => one(format!("{:.4}", (score.value() + 1.0) / 2.0)),
            "percent" => one(format!("{:.1}", 50.0 * (score.value() + 1.0))),
            "type" => two(number.to_string(), ("type", kind.into())),
            "dict" => one(format!("\"{{'type': '{kind}', 'value': {number}}}\"")),
            "pov" => one(format!(
                "\"PovScore({}({number:+}), {})\"",
                if is_mate { "Mate" } else { "Cp" },
                side.fold_wb("WHITE", "BLACK")
            )),
            "flag" => two(
                if is_mate {
                    9_999.0 * number.signum()
                } else {
                    number
                }
                .to_string(),
                ("mate", is_mate.to_string()),
            ),
            "mates" if is_mate => two(String::new(), ("mate", number.to_string())),
            "mates" => two(number.to_string(), ("mate", String::new())),
            _ => vec![],
        }
    }

    fn result_cells(&self, ply: &Ply) -> Columns {
        let own = if self.are_results_whites {
            ply.result
        } else {
            ply.before.turn().fold_wb(ply.result, -ply.result)
        };
        let text = |result: i8, texts: [&str; 3]| texts[(1 - result) as usize].to_owned();
        match self.results {
            "pgn" => vec![("result", text(ply.result, ["1-0", "1/2-1/2", "0-1"]))],
            "spaced" => vec![("result", text(ply.result, ["1 - 0", "½ - ½", "0 - 1"]))],
            "winner" => vec![
                ("winner", text(ply.result, ["white", "", "black"])),
                ("how", text(ply.result, ["resigned", "repetition", "resigned"])),
            ],
            "names" => {
                let [white, black] = [format!("owl{}", ply.game), format!("fox{}", ply.game)];
                vec![
                    ("winner", text(ply.result, [&white, "draw", &black])),
                    ("white_player", white),
                    ("black_player", black),
                ]
            }
            "points" => vec![(self.result_header, text(own, ["1", "0.5", "0"]))],
            "signs" => vec![(self.result_header, own.to_string())],
            "words" => vec![(self.result_header, text(own, ["win", "draw", "loss"]))],
            _ => vec![],
        }
    }

    fn table(&self, plies: &[Ply]) -> String {
        let row = |ply: &Ply| {
            let position = if self.fens_follow_moves {
                &ply.after
            } else {
                &ply.before
            };
            let score = ply.scores[usize::from(self.fens_follow_moves)];
            let fen = vec![("fen", FenText::of(position).to_string())];
            [
                fen,
                self.move_cells(ply),
                self.score_cells(score, position.turn()),
                self.result_cells(ply),
            ]
            .concat()
        };
        let header = Vec::from_iter(row(&plies[0]).iter().map(|(name, _)| *name)).join(",");
        let lines = plies
            .iter()
            .map(|ply| Vec::from_iter(row(ply).into_iter().map(|(_, cell)| cell)).join(","));
        Vec::from_iter(self.has_header.then_some(header).into_iter().chain(lines)).join("\n")
    }

    /// What is wrong with the rows, if anything is.
    fn check(&self, plies: &[Ply], rows: &[Row]) -> Result<(), String> {
        // A FEN that follows its move says nothing of the position before the first.
        let is_lost = self.fens_follow_moves && plies[0].before != Chess::new();
        let plies = &plies[usize::from(is_lost)..];
        if rows.len() != plies.len() {
            return Err(format!("{} rows for {}", rows.len(), plies.len()));
        }
        for (row, ply) in rows.iter().zip(plies) {
            let sign = ply.before.turn().fold_wb(1, -1);
            let played =
                (!self.moves.is_empty()).then(|| ply.played.to_uci(shakmaty::CastlingMode::Standard));
            let result = (!self.results.is_empty()).then_some(sign * ply.result);
            let has_score = !(self.scores.is_empty() || self.fens_follow_moves && ply.before == Chess::new());
            let value = has_score
                .then(|| f32::from(sign) * ply.scores[0].value())
                .or(result.map(f32::from));
            let is_near = row
                .value
                .zip(value)
                .map_or(row.value == value, |(a, b)| (a - b).abs() < 0.02);
            if (row.fen, row.played, row.result) != (FenText::of(&ply.before), played, result) || !is_near {
                return Err(format!(
                    "{row:?} should have {played:?}, {value:?} and {result:?}"
                ));
            }
        }
        Ok(())
    }
}

/// So many plies: one after another from somewhere in a game, or from all over.
fn some_plies(count: usize, is_shuffled: bool, rng: &mut Pcg64Mcg) -> Vec<Ply> {
    let mut games: Vec<_> = GAMES.iter().collect();
    games.shuffle(rng);
    let all: Vec<_> = games.iter().copied().flatten().collect();
    match is_shuffled {
        true => all.choose_multiple(rng, count).copied().cloned().collect(),
        false => all
            .into_iter()
            .skip(rng.random_range(0..games[0].len()))
            .take(count)
            .cloned()
            .collect(),
    }
}

/// `CHESSMARRO_TRIALS` multiplies their number.
fn trials(usual: u64) -> u64 {
    usual * std::env::var("CHESSMARRO_TRIALS").map_or(1, |times| times.parse().unwrap())
}

/// The share of tables that ask.
fn share_that_asks(rows: usize, tables: u64) -> f32 {
    let tables = trials(tables);
    let (mut asked, mut wrong) = (0, Vec::new());
    for seed in 0..tables {
        let mut rng = Pcg64Mcg::seed_from_u64(seed << 16 | rows as u64);
        let convention = Convention::random(rows, &mut rng);
        let plies = some_plies(rows, convention.is_shuffled, &mut rng);
        let table = convention.table(&plies);
        // Three moves may all be a rook's, or a Spanish king's.
        let outcome = match try_read(&table, |options| options.language = "en".parse().ok()) {
            Ok(got) => convention
                .check(&plies, &got.rows)
                .map_err(|fault| format!("{fault}\n{}", got.notes())),
            Err(message) if message.contains("Choose") => {
                asked += 1;
                Ok(())
            }
            Err(message) => Err(message),
        };
        let start = Vec::from_iter(table.lines().take(4)).join("\n");
        wrong.extend(
            outcome
                .err()
                .map(|fault| format!("seed {seed}, {convention:?}\n{start}\n{fault}\n")),
        );
    }
    println!(
        "of {tables} tables of {rows} rows, {asked} ask and {} are wrong",
        wrong.len()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    asked as f32 / tables as f32
}

#[test]
fn three_rows_are_right_or_ask() {
    assert!(share_that_asks(3, 200) < 0.8);
}

#[test]
fn thirty_rows_are_right_or_ask() {
    assert!(share_that_asks(30, 60) < 0.4);
}

#[test]
fn hundreds_of_rows_are_right_and_seldom_ask() {
    assert!(share_that_asks(300, 40) < 0.05);
}

#[test]
fn thousands_of_rows_are_right_and_seldom_ask() {
    assert!(share_that_asks(3_000, 12) < 0.05);
}

#[test]
fn whole_games_are_right_or_ask_whoever_their_results_are_for() {
    for seed in 0..60 {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let count = [3, 30][seed as usize % 2];
        let texts = *[
            ["1", "0.5", "0"],
            ["1", "0", "-1"],
            ["win", "draw", "loss"],
            ["W", "D", "L"],
        ]
        .choose(&mut rng)
        .unwrap();
        // In one player's games, 0 is a loss unless something says otherwise.
        let has_player = rng.random() && (count > 3 || texts[2] != "-1");
        let games: Vec<_> = GAMES.choose_multiple(&mut rng, count).collect();
        let mut table = format!("moves,result{}\n", if has_player { ",color" } else { "" });
        for game in &games {
            let side = Color::from_white(!has_player || rng.random());
            let moves = Vec::from_iter(
                game.iter()
                    .map(|ply| SanPlus::from_move(ply.before.clone(), ply.played).to_string()),
            );
            let result = texts[(1 - side.fold_wb(game[0].result, -game[0].result)) as usize];
            let colour = if has_player {
                format!(",{side}")
            } else {
                String::new()
            };
            table += &format!("{},{result}{colour}\n", moves.join(" "));
        }
        match try_read(&table, |_| {}) {
            Err(message) => assert!(message.contains("Choose") && count == 3, "{seed}: {message}"),
            Ok(got) => {
                let results = got
                    .rows
                    .chunk_by(|a, b| a.game == b.game)
                    .map(|rows| rows[0].result);
                assert!(
                    results.eq(games.iter().map(|game| Some(game[0].result))),
                    "{seed}: {}",
                    got.notes()
                );
            }
        }
    }
}

#[test]
fn a_table_sorted_by_side_is_judged_when_black_first_moves() {
    let mut plies = some_plies(5_000, true, &mut Pcg64Mcg::seed_from_u64(1));
    plies.extend(plies.clone());
    plies.sort_by_key(|ply| ply.before.turn().is_black());
    let convention = Convention {
        moves: "",
        fens_follow_moves: false,
        scores: "cp",
        score_header: "eval",
        are_scores_whites: false,
        results: "",
        result_header: "",
        are_results_whites: true,
        has_header: true,
        is_shuffled: true,
    };
    assert_eq!(
        convention.check(&plies, &read(convention.table(&plies)).rows),
        Ok(())
    );
}

/// `score` gives White's centipawns for each ply and its row.
fn scored_table(header: &str, plies: &[Ply], score: impl Fn(usize, &Ply) -> f32) -> String {
    let mut table = format!("fen,move,{header}\n");
    for (row, ply) in plies.iter().enumerate() {
        let played = ply.played.to_uci(CastlingMode::Standard);
        table += &format!("{},{played},{:.0}\n", FenText::of(&ply.before), score(row, ply));
    }
    table
}

#[test]
fn scores_of_the_positions_after_the_moves_are_not_used() {
    for seed in 0..trials(4) {
        let plies = some_plies(1_000, seed % 2 == 0, &mut Pcg64Mcg::seed_from_u64(seed));
        for are_after in [false, true] {
            let got = read(scored_table("eval", &plies, |_, ply| {
                ply.scores[usize::from(are_after)]
                    .centipawns()
                    .clamp(-9_999.0, 9_999.0)
            }));
            let has_values = got.rows.iter().any(|row| row.value.is_some());
            assert_eq!(
                (got.rows.len(), has_values),
                (plies.len(), !are_after),
                "{seed}: {}",
                got.notes()
            );
        }
    }
}

fn are_scores_used(plies: &[Ply], score: impl Fn(usize, &Ply) -> f32) -> bool {
    let got = read_with(scored_table("white_cp", plies, score), |options| {
        options.eval_side = Some(Viewpoint::White);
        options.eval_unit = Some(EvalUnit::Centipawns);
    });
    assert_eq!(got.rows.len(), plies.len());
    got.rows.iter().any(|row| row.value.is_some())
}

#[test]
fn scores_that_drop_a_row_before_each_mistake_are_not_used_though_no_search_finds_the_mistakes() {
    for game in GAMES.iter().filter(|game| game.len() >= 40).take(5) {
        let plies = &game[..40];
        // Every third move gives away a pawn and a half, White's and Black's in turn.
        let before = |row: usize| -150.0 * (row.div_ceil(3) % 2) as f32;
        assert!(are_scores_used(plies, |row, _| before(row)));
        assert!(!are_scores_used(plies, |row, _| before(row + 1)));
    }
}

#[test]
fn scores_of_an_engine_that_does_not_search_are_used() {
    for seed in 0..trials(4) {
        let plies = some_plies(1_000, false, &mut Pcg64Mcg::seed_from_u64(seed));
        // Material, and a bonus for advanced pawns, which quiet moves earn and never lose.
        let counted = |_, ply: &Ply| {
            let board = ply.before.board();
            let advanced = |side: Color| {
                let pawns = board.by_piece(side.pawn()).into_iter();
                pawns
                    .filter(|square| side.relative_rank(square.rank()) >= Rank::Fifth)
                    .count() as f32
            };
            nnue::material(board) as f32 + 110.0 * (advanced(Color::White) - advanced(Color::Black))
        };
        assert!(are_scores_used(&plies, counted), "{seed}");
    }
}

#[test]
fn a_header_that_names_centipawns_needs_no_negative_score() {
    let start = FenText::of(&Chess::default());
    for header in [
        "white_cp",
        "CP (White)",
        "white_centipawns",
        "stm_cp",
        "stockfish_cp",
    ] {
        let got = read(format!("fen,move,{header}\n{start},e2e4,30\n"));
        assert_eq!(
            got.rows[0].value,
            Some(Eval::Centipawns(30.0).value()),
            "{header}"
        );
    }
}
