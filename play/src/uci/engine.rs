//! Carries out commands, one after another.

use std::time::{Duration, Instant};

use shakmaty::Position;
use shakmaty::uci::UciMove;

use super::command::{Command, Go};
use super::options::{Options, Stale};
use super::{Load, Say};
use crate::analysis::Analysis;
use crate::evaluator::Evaluator;
use crate::game::{Game, uci_line};
use crate::level::Level;
use crate::limits::Limits;
use crate::player::{Brain, Player};

pub(super) struct Engine<'a> {
    options: Options,
    load: &'a Load<'a>,
    say: &'a Say<'a>,
    /// A model that failed to load is never swapped for another: each `go` says so again.
    brain: Option<Result<Brain, String>>,
    is_announced: bool,
    player: Option<Player>,
    game: Result<Game, String>,
}

impl<'a> Engine<'a> {
    pub fn new(options: Options, load: &'a Load<'a>, say: &'a Say<'a>) -> Self {
        Engine {
            options,
            load,
            say,
            brain: None,
            is_announced: false,
            player: None,
            game: Ok(Game::default()),
        }
    }

    fn note(&self, text: impl std::fmt::Display) {
        (self.say)(&format!(
            "info string {}",
            text.to_string().replace(char::is_control, " ")
        ));
    }

    pub fn obey(&mut self, command: Command) {
        match command {
            Command::Uci => {
                let name = if self.options.is_classic() {
                    "Chessmarro classic"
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
                let _ = self
                    .player()
                    .map(drop)
                    .inspect_err(|problem| self.note(format_args!("error: {problem}")));
                (self.say)("readyok");
            }
            Command::NewGame => self.player.iter_mut().for_each(Player::new_game),
            Command::SetOption { name, value } => match self.options.set(&name, &value) {
                Ok(Stale::Nothing) => {}
                Ok(Stale::Player) => self.player = None,
                Ok(Stale::Brain) => (self.player, self.brain, self.is_announced) = (None, None, false),
                Err(problem) => self.note(format_args!("error: option {name:.40}: {problem}")),
            },
            Command::Position(game) => {
                self.game = *game;
                let _ = self
                    .game
                    .as_ref()
                    .inspect_err(|problem| self.note(format_args!("error: {problem}")));
            }
            Command::Go(_) | Command::Stop | Command::PonderHit | Command::Quit | Command::Ignored => {}
        }
    }

    pub fn open_brain(&self) -> Result<Brain, String> {
        if self.options.is_classic() {
            return Ok(Brain::Classic);
        }
        let model = (self.load)(&self.options.model)?;
        Evaluator::start(model, &self.options.evaluator)
            .map(Brain::Network)
            .map_err(|error| error.to_string())
    }

    pub fn with_brain(self, brain: Brain) -> Self {
        Engine {
            brain: Some(Ok(brain)),
            ..self
        }
    }

    fn player(&mut self) -> Result<&mut Player, String> {
        if self.brain.is_none() {
            self.brain = Some(self.open_brain());
        }
        if self.player.is_none() {
            let brain = self.brain.clone().expect("just set")?;
            let mut style = self.options.style;

            match brain.evaluator().is_some_and(Evaluator::is_rating_aware) {
                _ if !self.options.limits_strength => {}
                true => style.rating = Some(self.options.elo),
                false => style.level = Some(Level::nearest(self.options.elo)),
            }
            self.player = Some(Player::new(&brain, style));
        }
        Ok(self.player.as_mut().expect("just set"))
    }

    /// Once for each model, and within a search: python-chess logs a warning for any line outside one.
    fn announce(&mut self) {
        if !std::mem::replace(&mut self.is_announced, true)
            && let Some(Ok(Brain::Network(evaluator))) = &self.brain
        {
            self.note(format_args!(
                "{} on {}",
                self.options.model.display(),
                evaluator.setup()
            ));
            evaluator
                .warning()
                .into_iter()
                .for_each(|warning| self.note(warning));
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

    fn think(&mut self, go: &Go, mut limits: Limits, asked: Instant) -> Result<Analysis, String> {
        let game = self.game.clone()?;
        let usual_nodes = self.player()?.usual_nodes();
        self.announce();
        for text in &go.moves {
            limits.moves.extend(
                game.legal(text)
                    .inspect_err(|error| self.note(format_args!("error: {error}"))),
            );
        }
        if limits.moves.is_empty() && !go.moves.is_empty() {
            return Err("none of the searchmoves is legal".to_owned());
        }
        let Options {
            lines,
            shows_wdl,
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
        let mut report = |analysis: &Analysis| say(&info(analysis, lines, shows_wdl));
        let analysis = self
            .player()?
            .choose(&game, &limits, &mut report)
            .map_err(|error| error.to_string())?;
        match analysis.lines.is_empty() {
            true => say(if game.position().is_check() {
                "info depth 0 score mate 0"
            } else {
                "info depth 0 score cp 0"
            }),
            false => report(&analysis),
        }
        Ok(analysis)
    }
}

fn info(analysis: &Analysis, lines: usize, shows_wdl: bool) -> String {
    let Analysis {
        depth,
        deepest,
        nodes,
        elapsed,
        ..
    } = analysis;
    let lines = analysis.lines.iter().take(lines).zip(1..).map(|(line, number)| {
        let score = line.score.mate().map_or_else(|| format!("cp {}", line.score.centipawns()), |moves| format!("mate {moves}"));
        let [wins, draws, losses] = line.score.wdl();
        let wdl = if shows_wdl { format!(" wdl {wins} {draws} {losses}") } else { String::new() };
        format!(
            "info depth {depth} seldepth {deepest} multipv {number} score {score}{wdl} nodes {nodes} nps {:.0} time {} pv {}",
            analysis.nodes_per_second(),
            elapsed.as_millis(),
            uci_line(&line.moves)
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}
