//! Answers a page's requests.

use std::collections::HashMap;

use chessmarro_chess::{WrittenGame, sentence};
use chessmarro_engine::requests::RefusalKind::{BadFile, BadModel, BadPosition, NotFound};
use chessmarro_engine::requests::{
    self, Batch, Choice, CoachRequest, Coaching, MoveRequest, Refusal, TypedMove, game_after,
};
use chessmarro_engine::review::{Assessor, CLASSIC_NODES, NETWORK_NODES, NODES_WITH_CLASSIC};
use chessmarro_engine::{CLASSIC, Engine, Limits, Network, Player, Style, Workload};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Result;
use crate::network::LoadedNetwork;
use crate::review::{Findings, OnProgress, examine, review};
use crate::text::{self, Moves};

/// The networks that a page has loaded, by name.
#[derive(Default)]
pub struct Module {
    networks: HashMap<String, LoadedNetwork>,
}

/// A request for a judge. With no model of its own, that is the server's default one together with `classic`.
#[derive(Deserialize)]
struct Judged<T> {
    request: T,
    default_model: String,
}

#[derive(Deserialize)]
struct PartOfReview {
    pgn: String,
    model: Option<String>,
    rollouts: u32,
    /// The positions are divided into `parts` equal runs, counted from 0.
    part: usize,
    parts: usize,
}

#[derive(Deserialize)]
struct WholeReview {
    pgn: String,
    parts: Vec<Findings>,
}

fn first_game(pgn: &str) -> Result<WrittenGame> {
    let first = WrittenGame::all_in(pgn).into_iter().next();
    let written =
        first.ok_or_else(|| BadFile.because(sentence!("no_game", "there is no game in it; give PGN")))?;
    written.map_err(|fault| BadPosition.because(fault))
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
            self.networks.insert(name.to_owned(), LoadedNetwork::open(file)?);
        }
        Ok(())
    }

    pub fn answer(&self, route: &str, body: &[u8], progress: OnProgress) -> Result<Value> {
        match route {
            "move" => through_json(body, |asked: MoveRequest| {
                let name = asked.model.as_deref().unwrap_or_default();
                asked
                    .search(name, &self.engine(name)?, Limits::default())
                    .map(Choice::from)
            }),
            "evaluate" => through_json(body, |asked: Batch| {
                let name = asked.model.as_deref().unwrap_or_default();
                asked.evaluate(name, self.network(name)?)
            }),
            "coach" => through_json(body, |asked| self.coach(asked)),
            "examine" => through_json(body, |asked| self.examine(asked, progress)),
            "review" => through_json(body, |asked: WholeReview| {
                review(first_game(&asked.pgn)?, asked.parts).map_err(Refusal::bad_request)
            }),
            "planes" => through_json(body, |asked: Moves| {
                Ok(requests::planes(asked.game()?.position()))
            }),
            "read-move" => through_json(body, |typed: TypedMove| typed.read()),
            "read-games" => through_json(body, text::read_games),
            "write-games" => through_json(body, text::write_games),
            "opening" => through_json(body, text::opening),
            _ => Err(NotFound.because(format!("there is no route called {route}"))),
        }
    }

    fn network(&self, name: &str) -> Result<&LoadedNetwork> {
        self.networks
            .get(name)
            .ok_or_else(|| Refusal::unknown_model(name))
    }

    fn engine(&self, name: &str) -> Result<Engine<LoadedNetwork>> {
        Ok(if name == CLASSIC {
            Engine::Classic
        } else {
            Engine::Network(self.network(name)?.clone())
        })
    }

    fn judge(&self, model: Option<&str>, default_model: &str) -> Result<Assessor<Player<LoadedNetwork>>> {
        let player = |engine| Player::for_workload(&engine, Style::default(), Workload::ManyPositions);
        let Some(name) = model else {
            let network = self.network(default_model)?;
            return Ok(Assessor::with_classic(
                player(Engine::Classic),
                player(Engine::Network(network.clone())),
                Limits::nodes(NODES_WITH_CLASSIC),
                network.abilities().knows_every_strength,
            ));
        };
        let engine = self.engine(name)?;
        let nodes = engine.network().map_or(CLASSIC_NODES, |_| NETWORK_NODES);
        Ok(Assessor::new(player(engine), Limits::nodes(nodes)))
    }

    fn coach(
        &self,
        Judged {
            request,
            default_model,
        }: Judged<CoachRequest>,
    ) -> Result<Coaching> {
        let mut judge = self.judge(request.model.as_deref(), &default_model)?;
        let game = game_after(request.fen.as_deref(), &request.moves)?;
        Coaching::of(&game, request.hint_only, |game, is_claimed| {
            judge.assess(game, is_claimed)
        })
        .map_err(|error| BadModel.because(error))
    }

    fn examine(
        &self,
        Judged {
            request,
            default_model,
        }: Judged<PartOfReview>,
        progress: OnProgress,
    ) -> Result<Findings> {
        let written = first_game(&request.pgn)?;
        let first_of = |part: usize| (written.moves.len() + 1) * part / request.parts;
        let plies = first_of(request.part)..first_of(request.part + 1);
        let player = request.model.as_deref().filter(|&name| name != CLASSIC);
        let network = (request.rollouts > 0)
            .then(|| self.network(player.unwrap_or(&default_model)))
            .transpose()?;
        let rollouts = network.map(|network| (network, request.rollouts));
        let mut judge = self.judge(request.model.as_deref(), &default_model)?;
        examine(&written, plies, &mut judge, rollouts, progress).map_err(|error| BadModel.because(error))
    }
}
