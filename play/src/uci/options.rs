//! The options that a GUI can set.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use chessmarro_engine::Workload;
use chessmarro_engine::search::TreeOptions;
use chessmarro_engine::{Level, Style, USUAL_OVERHEAD};
use chessmarro_model::STARTER;

use super::fault::BadOption;
use crate::evaluator::EvaluatorOptions;

/// How the engine begins. A GUI can change all of it.
#[derive(Clone, Debug)]
pub struct UciOptions {
    /// A model, or `classic`.
    pub model: PathBuf,
    /// How to run it.
    pub evaluator: EvaluatorOptions,
    pub style: Style,
    /// Takes the place of the style's. With none, each start draws anew.
    pub seed: Option<u64>,
    /// The most nodes for a move, whatever the clock allows.
    pub nodes: Option<u64>,
    pub(super) lines: usize,
    pub(super) overhead: Duration,
    pub(super) shows_wdl: bool,
    pub(super) limits_strength: bool,
    pub(super) elo: u16,
    /// Whether a search ends with a line for each move, as Lc0 has it.
    pub(super) shows_moves: bool,
}

impl Default for UciOptions {
    fn default() -> Self {
        UciOptions {
            model: STARTER.into(),
            evaluator: EvaluatorOptions::default(),
            style: Style::default(),
            seed: None,
            nodes: None,
            lines: 1,
            overhead: USUAL_OVERHEAD,
            shows_wdl: false,
            limits_strength: false,
            elo: 1_500,
            shows_moves: false,
        }
    }
}

/// What has to be made again after an option is set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stale {
    Nothing,
    Player,
    Model,
}

struct Spin {
    name: &'static str,
    range: RangeInclusive<u64>,
    stale: Stale,
    get: fn(&UciOptions) -> u64,
    set: fn(&mut UciOptions, u64),
}

const SPINS: [Spin; 8] = [
    Spin {
        name: "Threads",
        range: 1..=1_024,
        stale: Stale::Model,
        get: |options| {
            options
                .evaluator
                .threads
                .unwrap_or_else(rayon::current_num_threads) as u64
        },
        set: |options, threads| options.evaluator.threads = Some(threads as usize),
    },
    Spin {
        name: "Hash",
        range: 1..=16_384,
        stale: Stale::Player,
        get: |options| {
            let usual = if options.is_classic() {
                Workload::OneGame.table_megabytes()
            } else {
                TreeOptions::default().megabytes
            };
            options.style.megabytes.unwrap_or(usual) as u64
        },
        set: |options, megabytes| options.style.megabytes = Some(megabytes as usize),
    },
    Spin {
        name: "MultiPV",
        range: 1..=256,
        stale: Stale::Nothing,
        get: |options| options.lines as u64,
        set: |options, lines| options.lines = lines as usize,
    },
    Spin {
        name: "Move Overhead",
        range: 0..=10_000,
        stale: Stale::Nothing,
        get: |options| options.overhead.as_millis() as u64,
        set: |options, milliseconds| options.overhead = Duration::from_millis(milliseconds),
    },
    Spin {
        name: "Nodes",
        range: 0..=i32::MAX as u64,
        stale: Stale::Nothing,
        get: |options| options.nodes.unwrap_or(0),
        set: |options, nodes| options.nodes = Some(nodes).filter(|&nodes| nodes > 0),
    },
    Spin {
        name: "Level",
        range: 0..=6,
        stale: Stale::Player,
        get: |options| options.style.level.map_or(0, |level| level.number().into()),
        set: |options, number| options.style.level = Level::try_from(number as u8).ok(),
    },
    Spin {
        name: "UCI_Elo",
        range: 100..=4_000,
        stale: Stale::Player,
        get: |options| options.elo.into(),
        set: |options, elo| options.elo = elo as u16,
    },
    Spin {
        name: "Seed",
        range: 0..=i32::MAX as u64,
        stale: Stale::Player,
        // A GUI saves the default and sends it back, so that must not be a seed that was drawn.
        get: |options| options.seed.unwrap_or(0),
        set: |options, seed| options.seed = Some(seed).filter(|&seed| seed > 0),
    },
];

impl UciOptions {
    pub(super) fn is_classic(&self) -> bool {
        crate::player::names_classic(&self.model)
    }

    /// The `option` lines.
    pub(super) fn declarations(&self) -> Vec<String> {
        let sampling = self.style.sampling;
        let texts = [
            (
                "Model",
                self.model.display().to_string().replace(char::is_control, " "),
            ),
            ("Device", self.evaluator.running.device.to_string()),
            ("Temperature", sampling.temperature().to_string()),
            ("TopP", sampling.top_p().to_string()),
            ("UCI_Opponent", "<empty>".to_owned()),
        ];
        let checks = [
            ("Ponder", false),
            ("Lookahead", self.style.lookahead),
            ("UCI_ShowWDL", self.shows_wdl),
            ("UCI_LimitStrength", self.limits_strength),
            ("VerboseMoveStats", self.shows_moves),
        ];
        let spin = |Spin { name, range, get, .. }: &Spin| {
            let min = *range.start();
            let max = *range.end();
            format!(
                "{name} type spin default {} min {min} max {max}",
                get(self).clamp(min, max)
            )
        };
        (texts
            .iter()
            .map(|(name, value)| format!("{name} type string default {value}")))
        .chain(SPINS.iter().map(spin))
        .chain(
            checks
                .iter()
                .map(|(name, value)| format!("{name} type check default {value}")),
        )
        .chain(["Clear Hash type button".to_owned()])
        .map(|declaration| format!("option name {declaration}"))
        .collect()
    }

    /// A value that is refused leaves the option as it was.
    pub(super) fn set(&mut self, name: &str, value: &str) -> Result<Stale, BadOption> {
        if let Some(Spin {
            range,
            stale,
            get,
            set,
            ..
        }) = SPINS.iter().find(|spin| spin.name.eq_ignore_ascii_case(name))
        {
            let number = value.parse().ok().filter(|number| range.contains(number));
            let number = number.ok_or(BadOption::NotInRange {
                min: *range.start(),
                max: *range.end(),
            })?;
            if number == get(self) {
                return Ok(Stale::Nothing);
            }
            set(self, number);
            return Ok(*stale);
        }
        let check = || {
            value
                .to_ascii_lowercase()
                .parse::<bool>()
                .map_err(|_| BadOption::NotABool)
        };
        let fraction = || {
            value
                .replace(',', ".")
                .parse::<f32>()
                .map_err(|_| BadOption::NotANumber)
        };
        match name.to_ascii_lowercase().as_str() {
            "model" => {
                let path = value.trim_matches('"');
                self.model = if matches!(path, "" | "<empty>") {
                    STARTER
                } else {
                    path
                }
                .into();
                return Ok(Stale::Model);
            }
            "device" => {
                self.evaluator.running.device = value.parse().map_err(BadOption::refused)?;
                return Ok(Stale::Model);
            }
            "ponder" => return check().map(|_| Stale::Nothing),
            "uci_showwdl" => {
                self.shows_wdl = check()?;
                return Ok(Stale::Nothing);
            }
            "verbosemovestats" => {
                self.shows_moves = check()?;
                return Ok(Stale::Nothing);
            }
            // GUIs send it, and how a player plays is for its own settings alone.
            "uci_opponent" => return Ok(Stale::Nothing),
            "temperature" => {
                self.style.sampling = self
                    .style
                    .sampling
                    .with_temperature(fraction()?)
                    .map_err(BadOption::refused)?
            }
            "topp" => {
                self.style.sampling = self
                    .style
                    .sampling
                    .with_top_p(fraction()?)
                    .map_err(BadOption::refused)?
            }
            "lookahead" => self.style.lookahead = check()?,
            "uci_limitstrength" => self.limits_strength = check()?,
            "clear hash" => {}
            _ => return Err(BadOption::Unknown),
        }
        Ok(Stale::Player)
    }
}
