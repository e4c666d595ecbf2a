//! Answers a page's requests. Those that the server has too take the fields that the pages use.

use std::collections::HashMap;
use std::rc::Rc;

use chessmarro_chess::{Situation, WrittenGame};
use chessmarro_engine::review::{
    Assessor, CLASSIC_NODES, NETWORK_NODES, NODES_WITH_CLASSIC, ReviewedGame, TABLE_MEGABYTES,
};
use chessmarro_engine::{Level, Limits, Style};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shakmaty::Position;

use crate::answers::{self, CLASSIC_MEGABYTES, Choice, Coaching, DEFAULT_LINES, DEFAULT_NODES, Evaluation};
use crate::network::Network;
use crate::player::Player;
use crate::refusal::{Refusal, Result};
use crate::review::{OnProgress, review};
use crate::text::{self, Moves};

const CLASSIC: &str = "classic";

/// The networks that a page has loaded, by name.
#[derive(Default)]
pub struct Module {
    networks: HashMap<String, Rc<Network>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct MoveRequest {
    #[serde(flatten)]
    game: Moves,
    model: String,
    nodes: Option<u64>,
    level: Option<u8>,
    temperature: Option<f32>,
    top_p: Option<f32>,
    seed: u64,
    elo: Option<u16>,
    lines: Option<u8>,
    tree_plies: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Batch {
    fens: Vec<String>,
    moves: Vec<Vec<String>>,
    model: String,
    elo: Option<u16>,
    context: Context,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context {
    opponent_elo: Option<u16>,
}

/// With no `model`, the judge is the default model together with `classic`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct JudgeRequest {
    #[serde(flatten)]
    game: Moves,
    model: Option<String>,
    default_model: String,
    hint_only: bool,
    pgn: String,
    rollouts: u32,
}

/// Reads a request, and writes what `answer` makes of it.
fn through_json<Q: DeserializeOwned, A: Serialize>(
    body: &[u8],
    answer: impl FnOnce(Q) -> Result<A>,
) -> Result<Value> {
    let request = serde_json::from_slice(body).map_err(Refusal::bad_request)?;
    Ok(json!(answer(request)?))
}

impl Module {
    /// Takes a [`NetworkFile`](crate::NetworkFile)'s bytes. No bytes unload the network.
    pub fn load(&mut self, name: &str, file: &[u8]) -> Result<()> {
        self.networks.remove(name);
        if !file.is_empty() {
            self.networks
                .insert(name.to_owned(), Rc::new(Network::open(file)?));
        }
        Ok(())
    }

    pub fn answer(&self, route: &str, body: &[u8], progress: OnProgress) -> Result<Value> {
        match route {
            "move" => through_json(body, |asked| self.choose(asked)),
            "evaluate" => through_json(body, |asked| self.evaluate(asked)),
            "coach" => through_json(body, |asked| self.coach(asked)),
            "review" => through_json(body, |asked| {
                Ok(json!({ "report": { "games": [self.review(asked, progress)?] } }))
            }),
            "planes" => through_json(body, |asked: Moves| Ok(answers::planes(asked.game()?.position()))),
            "read-move" => through_json(body, text::read_move),
            "read-games" => through_json(body, text::read_games),
            "write-games" => through_json(body, text::write_games),
            "opening" => through_json(body, text::opening),
            _ => Err(Refusal::new(
                "not_found",
                format_args!("there is no route called {route}"),
            )),
        }
    }

    fn network(&self, name: &str) -> Result<Rc<Network>> {
        let unknown = || Refusal::new("not_found", format_args!("there is no model called {name}"));
        self.networks.get(name).cloned().ok_or_else(unknown)
    }

    /// `None` is `classic`.
    fn engine(&self, name: &str) -> Result<Option<Rc<Network>>> {
        (name != CLASSIC).then(|| self.network(name)).transpose()
    }

    fn choose(&self, asked: MoveRequest) -> Result<Choice> {
        let game = asked.game.game()?;
        let network = self.engine(&asked.model)?;
        let is_classic = network.is_none();
        let mut style = Style::default();
        style.level = asked
            .level
            .map(Level::try_from)
            .transpose()
            .map_err(Refusal::bad_request)?;
        style.sampling = style
            .sampling
            .with_temperature(asked.temperature.unwrap_or(0.0))
            .and_then(|sampling| sampling.with_top_p(asked.top_p.unwrap_or(1.0)))
            .map_err(Refusal::bad_request)?;
        style.seed = asked.seed;
        style.rating = asked.elo;
        let mut player = Player::new(network, style, CLASSIC_MEGABYTES);
        let default_nodes = if is_classic || style.level.is_some() {
            player.usual_nodes()
        } else {
            DEFAULT_NODES
        };
        let mut limits = Limits::nodes(asked.nodes.unwrap_or(default_nodes));
        // A tree scores every move anyway; `classic` searches once more for each line.
        limits.lines = asked.lines.filter(|_| is_classic).unwrap_or(1).into();
        let result = player.choose(&game, &limits)?;
        let tree = player.branches(asked.tree_plies).filter(|_| asked.tree_plies > 0);
        let shown = asked.lines.unwrap_or(DEFAULT_LINES);
        Ok(Choice::of(&game, &result.lines, shown, result.nodes, tree))
    }

    fn evaluate(&self, batch: Batch) -> Result<Vec<Evaluation>> {
        let mut situation = Situation::default();
        situation.rating = batch.elo;
        situation.opponent_rating = batch.context.opponent_elo;
        let mut lists = batch.moves.into_iter();
        let mut games = Vec::new();
        for fen in batch.fens {
            let moves = lists.next().unwrap_or_default();
            let mut game = Moves {
                fen: Some(fen),
                moves,
            }
            .game()?;
            game.players = situation
                .players(game.position().turn())
                .map_err(Refusal::bad_request)?;
            games.push(game);
        }
        let observations: Vec<_> = games.iter().map(|game| game.observation()).collect();
        let network = self.network(&batch.model)?;
        let evaluations = network.evaluate(&observations)?;
        let pairs = games.iter().zip(evaluations);
        Ok(pairs
            .map(|(game, answer)| Evaluation::of(game.position(), &answer, network.has_value_head))
            .collect())
    }

    fn judge(&self, asked: &JudgeRequest) -> Result<Assessor<Player>> {
        let player = |network| Player::new(network, Style::default(), TABLE_MEGABYTES);
        let Some(name) = &asked.model else {
            let network = self.network(&asked.default_model)?;
            let knows_theory = network.knows_every_strength();
            let limits = Limits::nodes(NODES_WITH_CLASSIC);
            return Ok(Assessor::with_classic(
                player(None),
                player(Some(network)),
                limits,
                knows_theory,
            ));
        };
        let network = self.engine(name)?;
        let nodes = if network.is_some() {
            NETWORK_NODES
        } else {
            CLASSIC_NODES
        };
        Ok(Assessor::new(player(network), Limits::nodes(nodes)))
    }

    fn coach(&self, asked: JudgeRequest) -> Result<Coaching> {
        let mut judge = self.judge(&asked)?;
        Coaching::of(&asked.game.game()?, asked.hint_only, |game| {
            judge.assess(game, true)
        })
    }

    fn review(&self, asked: JudgeRequest, progress: OnProgress) -> Result<ReviewedGame> {
        let first = WrittenGame::all_in(&asked.pgn).into_iter().next();
        let written = first.ok_or_else(|| Refusal::new("bad_file", "there is no game in it"))?;
        let player = asked.model.as_deref().filter(|&name| name != CLASSIC);
        let network = (asked.rollouts > 0)
            .then(|| self.network(player.unwrap_or(&asked.default_model)))
            .transpose()?;
        let rollouts = network.as_deref().map(|network| (network, asked.rollouts));
        review(
            written.map_err(Refusal::bad_position)?,
            &mut self.judge(&asked)?,
            rollouts,
            progress,
        )
    }
}
