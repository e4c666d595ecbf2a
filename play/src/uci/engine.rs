//! Carries out commands, one after another.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use chessmarro_chess::TimeControl;
use chessmarro_chess::game::Game;
use chessmarro_chess::game::uci_line;
use chessmarro_engine::SearchResult;
use chessmarro_engine::{Clock, Level, Limits, Line};
use chessmarro_model::Model;
use shakmaty::Position;
use shakmaty::uci::UciMove;

use super::command::{Command, Go};
use super::fault::UciFault;
use super::options::{Stale, UciOptions};
use crate::error::Error;
use crate::evaluator::Evaluator;
use crate::player::{EngineKind, Player};

/// Reads a model, or says why not.
pub type Load<'a> = dyn Fn(&Path) -> Result<Model, String> + Sync + 'a;
/// Sends one or more lines, without the last one's ending.
pub type Say<'a> = dyn Fn(&str) + Sync + 'a;

/// For so many plies a clock is still near its start. lichess-bot sends none with the first two, and may play more
/// from a book.
const OPENING_PLIES: usize = 20;

pub(super) struct Engine<'a> {
    options: UciOptions,
    load: &'a Load<'a>,
    say: &'a Say<'a>,
    /// A model that failed to load is never swapped for another: each `go` says so again.
    kind: Option<Result<EngineKind, UciFault>>,
    is_announced: bool,
    player: Option<Player>,
    game: Result<Game, UciFault>,
    /// UCI has no word for it, so it is read from the first clock that a game shows.
    time_control: Option<TimeControl>,
}

impl<'a> Engine<'a> {
    /// Loads the first model.
    pub fn start(options: UciOptions, load: &'a Load<'a>, say: &'a Say<'a>) -> Result<Self, Error> {
        Ok(Engine {
            kind: Some(Ok(load_model(&options, load)?)),
            options,
            load,
            say,
            is_announced: false,
            player: None,
            game: Ok(Game::default()),
            time_control: None,
        })
    }

    fn note(&self, text: impl std::fmt::Display) {
        (self.say)(&format!(
            "info string {}",
            text.to_string().replace(char::is_control, " ")
        ));
    }

    pub fn execute(&mut self, command: Command) {
        match command {
            Command::Uci => {
                let name = if self.options.is_classic() {
                    "Chessmarro classic"
                } else if self.options.style.lookahead {
                    "Chessmarro with lookahead"
                } else {
                    "Chessmarro"
                };
                (self.say)(&format!(
                    "id name {name} {}\nid author the Chessmarro project",
                    env!("CARGO_PKG_VERSION")
                ));
                (self.say)(&format!("{}\nuciok", self.options.declarations().join("\n")));
            }
            Command::IsReady => {
                if let Err(problem) = self.player() {
                    self.note(format_args!("error: {problem}"));
                }
                (self.say)("readyok");
            }
            Command::NewGame => {
                self.time_control = None;
                if let Some(player) = &mut self.player {
                    player.new_game();
                }
            }
            Command::SetOption { name, value } => match self.options.set(&name, &value) {
                Ok(Stale::Nothing) => {}
                Ok(Stale::Player) => self.player = None,
                Ok(Stale::Model) => {
                    self.player = None;
                    self.kind = None;
                    self.is_announced = false;
                }
                Err(problem) => self.note(format_args!("error: option {name:.40}: {problem}")),
            },
            Command::Position(game) => {
                self.game = *game;
                if let Err(problem) = &self.game {
                    self.note(format_args!("error: {problem}"));
                }
            }
            Command::Go(_) | Command::Stop | Command::PonderHit | Command::Quit | Command::Ignored => {}
        }
    }

    fn player(&mut self) -> Result<&mut Player, UciFault> {
        if self.kind.is_none() {
            self.kind = Some(load_model(&self.options, self.load).map_err(UciFault::from));
        }
        if self.player.is_none() {
            let kind = self.kind.clone().expect("just set")?;
            let mut style = self.options.style;
            style.seed = self.options.seed.unwrap_or_else(fresh_seed);
            if self.options.limits_strength {
                let is_rating_aware = kind.network().is_some_and(Evaluator::is_rating_aware);
                if is_rating_aware {
                    style.rating = Some(self.options.elo);
                }
                // A full search plays far above the rating that guides it.
                if !is_rating_aware
                    || kind
                        .network()
                        .is_some_and(|network| !network.input_sets().is_empty())
                {
                    style.level = Some(Level::nearest(self.options.elo));
                }
            }
            self.player = Some(Player::new(&kind, style));
        }
        Ok(self.player.as_mut().expect("just set"))
    }

    /// Once for each model, and within a search: python-chess logs a warning for any line outside one.
    fn announce(&mut self, go: &Go) {
        if !std::mem::replace(&mut self.is_announced, true)
            && let Some(Ok(EngineKind::Network(evaluator))) = &self.kind
        {
            self.note(format_args!(
                "{} on {}",
                self.options.model.display(),
                evaluator.setup()
            ));
            if let Some(warning) = evaluator.warning() {
                self.note(warning);
            }
            let level_nodes = self.options.style.level.map(|level| level.nodes(false));
            if evaluator.is_of_lc0() && ![self.options.nodes, go.nodes, level_nodes].contains(&Some(1)) {
                self.note("Maia plays like a person only with no search, and this one searches; for that, set the option Nodes to 1");
            }
        }
    }

    /// The `bestmove` line. `limits` have only the signals so far, and the clock has run since `asked`.
    pub fn go(&mut self, go: &Go, limits: Limits, asked: Instant) -> String {
        if !go.unread.is_empty() {
            self.note(format_args!(
                "error: go has no use for {:.60}",
                go.unread.join(" ")
            ));
        }
        let signals = limits.signals.clone();
        let analysis = self
            .think(go, limits, asked)
            .inspect_err(|problem| self.note(format_args!("error: {problem}")));
        while (go.is_infinite || signals.is_pondering()) && !signals.is_stopped() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let line = analysis
            .ok()
            .and_then(|analysis| analysis.lines.into_iter().next());
        let moves: Vec<_> = line
            .into_iter()
            .flat_map(|line| line.moves)
            .map(UciMove::from_standard)
            .collect();
        match moves.as_slice() {
            [] => "bestmove 0000".to_owned(),
            [best] => format!("bestmove {best}"),
            [best, reply, ..] => format!("bestmove {best} ponder {reply}"),
        }
    }

    /// The game, with the clocks that `go` gives.
    fn game_for(&mut self, go: &Go) -> Result<Game, UciFault> {
        let mut game = self.game.clone()?;
        let mover = game.position().turn();
        let plies = game.moves().len();
        let is_open = plies < 2 || self.time_control.is_none() && plies < OPENING_PLIES;
        if is_open && game.unusual_start().is_none() {
            self.time_control = go.clocks.get(mover).and_then(Clock::as_time_control);
        }
        game.players.time_control = self.time_control;
        game.players.clocks = go.clocks.map(|clock| Some(clock?.left.as_secs_f32()));
        Ok(game)
    }

    fn think(&mut self, go: &Go, mut limits: Limits, asked: Instant) -> Result<SearchResult, UciFault> {
        let game = self.game_for(go)?;
        let usual_nodes = self.player()?.usual_nodes();
        self.announce(go);
        for text in &go.moves {
            match game.legal(text) {
                Ok(played) => limits.moves.push(played),
                Err(error) => self.note(format_args!("error: {error}")),
            }
        }
        if limits.moves.is_empty() && !go.moves.is_empty() {
            return Err(UciFault::NoSearchMove);
        }
        let UciOptions {
            lines,
            shows_wdl,
            shows_moves,
            overhead,
            nodes,
            ..
        } = self.options.clone();
        let say = self.say;
        let clock = *go.clocks.get(game.position().turn());
        if !go.is_infinite {
            let time = clock
                .map(|clock| clock.allowance(overhead))
                .into_iter()
                .chain(go.move_time)
                .min();
            limits.time = time.map(|time| time.saturating_sub(asked.elapsed()));
            limits.may_hurry = clock.is_some();
            limits.nodes = go.nodes.into_iter().chain(nodes).min();
            limits.depth = go.depth;
            let is_unlimited = time.is_none() && go.depth.is_none();
            limits.nodes = limits.nodes.or(is_unlimited.then_some(usual_nodes));
        }
        limits.lines = lines;
        let mut report = |analysis: &SearchResult| say(&info(analysis, lines, shows_wdl));
        let analysis = self.player()?.choose(&game, &limits, &mut report)?;
        for line in analysis.lines.iter().filter(|_| shows_moves) {
            say(&format!(
                "info string {} visits {} share {}",
                line.uci(),
                line.visits,
                line.share
            ));
        }
        if !analysis.lines.is_empty() {
            report(&analysis);
        } else if game.position().is_check() {
            say("info depth 0 score mate 0");
        } else {
            say("info depth 0 score cp 0");
        }
        Ok(analysis)
    }
}

/// Or a level would play the same game every time that it is started.
fn fresh_seed() -> u64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .map_or(0, |time| time.subsec_nanos().into())
}

fn load_model(options: &UciOptions, load: &Load) -> Result<EngineKind, Error> {
    if options.is_classic() {
        return Ok(EngineKind::Classic);
    }
    let model = load(&options.model).map_err(|problem| Error::ModelNotLoaded {
        path: options.model.clone(),
        problem,
    })?;
    Evaluator::start(model, &options.evaluator).map(EngineKind::Network)
}

/// An `info` line for each of the best `lines`.
fn info(analysis: &SearchResult, lines: usize, shows_wdl: bool) -> String {
    let SearchResult {
        depth,
        deepest,
        nodes,
        ..
    } = analysis;
    let speed = analysis.nodes_per_second();
    let time = analysis.elapsed.as_millis();
    let mut texts = Vec::new();
    for (line, number) in analysis.lines.iter().take(lines).zip(1..) {
        let score = score_text(line, shows_wdl);
        let moves = uci_line(&line.moves);
        texts.push(format!(
            "info depth {depth} seldepth {deepest} multipv {number} score {score} \
     nodes {nodes} nps {speed:.0} time {time} pv {moves}"
        ));
    }
    texts.join("\n")
}

fn score_text(line: &Line, shows_wdl: bool) -> String {
    let mut text = match line.score.mate() {
        Some(moves) => format!("mate {moves}"),
        None => format!("cp {}", line.score.centipawns()),
    };
    if shows_wdl {
        let [wins, draws, losses] = line.score.wdl();
        text += &format!(" wdl {wins} {draws} {losses}");
    }
    text
}
