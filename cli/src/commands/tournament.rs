//! `chessmarro tournament`

use std::ffi::OsString;
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use chessmarro_chess::plural;
use chessmarro_data::Input;
use chessmarro_io::Progress;
use chessmarro_play::tournament::{Entrant, Entry, Event, Openings, Rules, Sprt, Tournament};
use chessmarro_play::{Sampling, Style, TimeControl};
use clap::Args;

use crate::console::Console;
use crate::data::{Force, tell_findings};
use crate::kept_networks::{FOLDER, KeptNetworks};
use crate::models::Loading;
use crate::playing::{Chance, LookaheadFlag};
use crate::running::{Running, leave_out, with_setup};

const PLAYERS: &str = "\
Players:
  run, net.pth, starter     a model
  models/                   every model in a folder
  classic                   the built-in engine
  level:3                   starter at a level from 1 to 6
  stockfish, uci:./engine   an outside UCI engine
Settings follow after commas: run,nodes=1,name=policy or run,level=4 or
run,lookahead=true or stockfish,UCI_LimitStrength=true,UCI_Elo=1500";

#[derive(Args)]
#[command(after_help = PLAYERS)]
pub struct Match {
    /// Models, folders of models, levels and engines
    #[arg(value_name = "PLAYER", required = true)]
    players: Vec<OsString>,
    /// The folder for the games and results. Run the same command again to resume
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// The number of games between each pair of players; each opening is played twice, with the colours swapped
    #[arg(long, value_name = "N", default_value = "10")]
    games: NonZeroUsize,
    /// Play only the first player against each of the others, instead of a round robin
    #[arg(long)]
    gauntlet: bool,
    /// The nodes that every player searches per move [default: 100 for a network, 50000 for an engine, or set by the
    /// level]
    #[arg(long, value_name = "N")]
    nodes: Option<u64>,
    /// Play on a clock: seconds for the game plus the increment per move, as in 10+0.1
    #[arg(long, value_name = "BASE+INC", visible_alias = "tc", alias = "time-control")]
    clock: Option<TimeControl>,
    /// Games or positions to start from, in any file that `prepare` reads, or `none` for the initial position
    /// [default: 500 built-in openings]
    #[arg(long, value_name = "FILE")]
    openings: Option<OsString>,
    /// The number of plies to take from each game in --openings
    #[arg(long, value_name = "N", default_value_t = 16, requires = "openings")]
    opening_plies: usize,
    /// Play every game to its end, even when the result is clear
    #[arg(long)]
    no_adjudication: bool,
    /// If a network's value head is untrained, search with the classic engine's evaluation instead; the results say
    /// so
    #[arg(long)]
    classic_value: bool,
    /// Call a game a draw after this many plies
    #[arg(long, value_name = "N", default_value = "400")]
    max_plies: NonZeroU16,
    /// For two players, run a sequential test: stop once it is clear whether the first one's Elo advantage is closer
    /// to ELO0 or to ELO1
    #[arg(long, value_name = "ELO0,ELO1", allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    /// The number of games played at once [default: depends on the players and the machine]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroU16>,
    /// Without --clock, a UCI engine that takes longer than this for a move loses the game
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// Continue from the games already in DIR; this is the default
    #[arg(long, conflicts_with = "force")]
    resume: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    chance: Chance,
    #[command(flatten)]
    lookahead: LookaheadFlag,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
}

impl Match {
    pub fn run(self, console: &Console, host: &dyn crate::Host) -> Result<()> {
        let rules = self.rules(console)?;
        let mut loader = self.running.loader_for_play(console)?;
        loader.isolate(host)?;
        let style = Style {
            sampling: self.chance.sampling(Sampling::default()),
            lookahead: self.lookahead.is_on,
            ..Style::default()
        };
        loader.options.is_repeatable = self.clock.is_none();
        loader.allows_classic_value = rules.allows_classic_value;
        let entries = self
            .players
            .iter()
            .map(|player| Entry::parse(player, style))
            .collect::<Result<Vec<_>, _>>()?;
        let kept = KeptNetworks::new(self.output.join(FOLDER), !self.force.force, || {
            Tournament::starter_of(&self.output)
        });
        let mut left_out = Vec::new();
        let entrants = Entrant::open_all(
            entries.concat(),
            |path| loader.evaluator(&kept.resolve(path, console)?, self.loading, console),
            |path, error| {
                leave_out(path, &error, console);
                left_out.push(path.display().to_string());
            },
        )?;
        for entrant in &entrants {
            if entrant.searches_with_lc0s_network(rules.nodes, rules.clock.is_some()) {
                console.say(format_args!(
                    "{} will search. Maia plays like a person only with no search; for that, add ,nodes=1 to it",
                    entrant.name
                ));
            }
        }
        let tournament = Tournament::new(entrants, rules)?;
        let names = tournament.names();
        let total = tournament.games();
        console.say(format_args!(
            "{} players, {}; {}",
            names.len(),
            plural(total, "game"),
            tournament.terms()
        ));

        let bar = console.bar("playing");
        let mut resumed = 0;
        let mut played = 0;
        let standings = tournament.play(&self.output, self.force.into(), &mut |event| {
            kept.save(console);
            match event {
                Event::Began(records) if !records.is_empty() => {
                    resumed = records.len();
                    bar.say(format_args!(
                        "going on from {} in {}",
                        plural(resumed, "game"),
                        self.output.display()
                    ));
                }
                Event::Finished([.., last]) => {
                    played += 1;
                    if last.reason.is_forfeit() {
                        let white = &names[last.pairing.white];
                        let black = &names[last.pairing.black];
                        bar.say(format_args!("warning: {white} - {black}: {}", last.verdict()));
                    }
                }
                _ => {}
            }
            bar.follow_games(Progress::new(0, played, total.saturating_sub(resumed) as u64))
        })?;
        drop(bar);
        let mut json = serde_json::to_value(&standings)?;
        json["resumed"] = resumed.into();
        json["left_out"] = left_out.into();
        let crosstable = if (3..=10).contains(&names.len()) {
            format!("\n{}\n", standings.crosstable())
        } else {
            String::new()
        };
        let text = format!(
            "{}{crosstable}{}\nThe games are in {}, and to replay in {}.",
            standings.table(),
            standings.remarks(&names).join("\n"),
            self.output.join("games.pgn").display(),
            self.output.join("report.html").display()
        );
        console.result(&loader.setup().into_iter().fold(json, with_setup), text)
    }

    fn rules(&self, console: &Console) -> Result<Rules> {
        let mut rules = Rules::new(self.games.get());
        rules.is_gauntlet = self.gauntlet;
        rules.nodes = self.nodes;
        rules.clock = self.clock;
        rules.sprt = self.sprt;
        rules.adjudicates = !self.no_adjudication;
        let goes_on_helped = !self.force.force && Tournament::began_with_classic_value(&self.output);
        rules.allows_classic_value = self.classic_value || goes_on_helped;
        rules.most_plies = self.max_plies.get().into();
        rules.patience = self.timeout;
        rules.seed = self.chance.seed.unwrap_or(0);
        rules.concurrency = self.concurrency.map(|games| games.get().into());
        match &self.openings {
            None => {}
            Some(none) if none == "none" => rules.openings = Openings::none(),
            Some(file) => {
                let (rows, report) = Openings::read_rows(Input::parse(file)?)?;
                tell_findings(&report, console);
                rules.openings = Openings::of_rows(&rows, self.opening_plies)?;
            }
        }
        if rules.games % 2 == 1 {
            console.say(
                "warning: with an odd number of games, the first player of each pair gets one more game as White",
            );
        }
        if rules.games > 2 * rules.openings.count() {
            console.say(format_args!(
                "warning: with {} there are only {} different games; players with no randomness will repeat them", plural(rules.openings.count(), "opening"),
                2 * rules.openings.count()
            ));
        }
        Ok(rules)
    }
}
