//! `chessmarro sweep`

mod grid;
mod processes;

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chessmarro_chess::plural;
use chessmarro_data::Dataset;
use chessmarro_io::{AtomicFile, IfExists, make_folder, open_locked};
use chessmarro_torch_client::{Device, DeviceChoice};
use chessmarro_train::Config;
use chessmarro_train::compare::compare;
use clap::Args;
use grid::{Combination, Tried, combinations, parse_tried};
use processes::{Places, Task};

use super::train::Train;
use crate::Host;
use crate::console::Console;

/// In the sweep's folder. The first marks it as one.
const LOCK_FILE: &str = ".sweep";
/// Without `--config`: the usual settings, which are chosen once for all its runs.
const USUAL_FILE: &str = "usual.toml";
const REPORT_FILE: &str = "report.html";
/// A combination whose log-loss is so many times the best has clearly lost. Seeds differ by about a tenth as much.
const LOSING: f64 = 1.03;

#[derive(Args)]
#[command(mut_arg("output", |output| output.value_name("DIR").help("The folder for the runs. Run the same command again to resume")))]
#[command(mut_arg("gpus", |gpus| gpus.help("Use this many GPUs, with one run on each at a time")))]
pub struct Sweep {
    /// Try each of these values of a setting, or presets with config=A,B; repeat it to try every combination
    #[arg(long = "try", value_name = "KEY=A,B", value_parser = parse_tried)]
    tried: Vec<Tried>,
    /// Run each combination with this many seeds, counting up from --seed
    #[arg(long, value_name = "N", default_value = "2")]
    seeds: NonZeroU16,
    /// After each seed, drop the combinations whose log-loss is over 3% above the best
    #[arg(long)]
    drop_losers: bool,
    #[command(flatten)]
    train: Train,
}

/// Where a source of the mix, counted from 1, is prepared.
pub fn data_file(home: &Path, source: usize) -> PathBuf {
    home.join(format!("data-{source}.parquet"))
}

impl Sweep {
    pub fn run(self, console: &Console, host: &dyn Host) -> Result<()> {
        let home = &self.train.output;
        let seeds = usize::from(self.seeds.get());
        let mut alive = combinations(&self.tried, seeds)?;
        let device = Device::open(self.train.device_choice()?)?;
        let settings = [self.train.keys(), self.train.length()].concat();
        for combination in &alive {
            let settings = [&settings[..], &combination.settings].concat();
            match self.config_of(combination) {
                Some(source) => Config::resolve(&source, &settings),
                None => Config::usual(&device, 0, &settings),
            }
            .with_context(|| combination.name(0))?;
        }
        let _lock = self.open_folder()?;
        let data = self.shared_data(console)?;
        let usual = home.join(USUAL_FILE);
        let needs_usual = alive
            .iter()
            .any(|combination| self.config_of(combination).is_none());
        if needs_usual && (self.train.force.force || !usual.exists()) {
            let sizes = data.iter().map(|path| Ok(Dataset::open(path)?.positions()));
            let config = Config::usual(&device, sizes.sum::<Result<u64>>()?, &settings)?;
            AtomicFile::write(&usual, config.to_toml().as_bytes(), IfExists::Replace)?;
        }

        let all = alive.len() * seeds;
        let places = self.places(&device, all);
        console.say(format_args!(
            "{}, {} at a time",
            plural(all, "run"),
            places.arguments.len()
        ));
        let first_seed = self.train.seed.unwrap_or(0) as u64;
        let all_seeds: Vec<_> = (first_seed..).take(seeds).collect();
        let bar = console.bar("training");
        let mut names = Vec::new();
        let mut failures = Vec::new();
        for round in all_seeds.chunks(if self.drop_losers { 1 } else { seeds }) {
            let tasks = round
                .iter()
                .flat_map(|&seed| alive.iter().map(move |combination| (combination, seed)));
            let tasks: Vec<_> = tasks
                .map(|(combination, seed)| self.task(combination, seed, &data))
                .collect();
            let done = names.len();
            names.extend(tasks.iter().map(|task| task.name.clone()));
            let left = alive.len() * all_seeds.iter().filter(|&&seed| seed >= round[0]).count();
            failures.extend(places.run(tasks, done, done + left, &bar, host)?);
            if self.drop_losers {
                self.drop_losers(&mut alive, first_seed..=round[0]);
            }
        }
        drop(bar);

        names.retain(|name| failures.iter().all(|(failed, _)| failed != name));
        ensure!(
            !names.is_empty(),
            "every run failed; the first: {}",
            failures[0].1
        );
        let comparison = compare(&Vec::from_iter(names.iter().map(|name| home.join(name))))?;
        let page = home.join(REPORT_FILE);
        AtomicFile::write(&page, comparison.to_html().as_bytes(), IfExists::Replace)?;
        let mut json = serde_json::to_value(&comparison)?;
        json["failed"] = failures
            .into_iter()
            .map(|(name, error)| (name, error.into()))
            .collect::<serde_json::Map<_, _>>()
            .into();
        let text = super::compare::text(&comparison);
        console.result(
            &json,
            format_args!("{text}\nThe curves are in {}.", page.display()),
        )
    }

    fn config_of(&self, combination: &Combination) -> Option<PathBuf> {
        combination
            .config
            .as_ref()
            .map(PathBuf::from)
            .or(self.train.settings.config.clone())
    }

    fn open_folder(&self) -> Result<std::fs::File> {
        let home = &self.train.output;
        let lock = home.join(LOCK_FILE);
        let is_empty = home
            .read_dir()
            .map_or(true, |mut entries| entries.next().is_none());
        ensure!(
            is_empty || lock.exists() || self.train.force.force,
            "{} is not empty, and holds no sweep; choose another folder",
            home.display()
        );
        make_folder(home)?;
        Ok(open_locked(&lock, home)?)
    }

    /// A dataset for each source of the mix. What has to be prepared is, once, into the sweep's folder.
    fn shared_data(&self, console: &Console) -> Result<Vec<PathBuf>> {
        let Train {
            data,
            mix,
            reading,
            output,
            ..
        } = &self.train;
        ensure!(!data.is_empty(), "there is no DATA to train on");
        let sources = data.chunks(if mix.is_empty() { data.len() } else { 1 });
        let keep = |(number, source)| reading.keep(source, &data_file(output, number), console);
        Ok((1..).zip(sources).map(keep).collect::<Result<Vec<_>>>()?.concat())
    }

    /// A run's threads depend on the whole sweep's size, and not on what is left of it, so that a resumed one gives
    /// the same weights.
    fn places(&self, device: &Device, runs: usize) -> Places {
        let cores = rayon::current_num_threads();
        let devices: Vec<_> = match self.train.gpus {
            Some(gpus) if device.is_cuda() => (0..gpus).map(DeviceChoice::Cuda).collect(),
            _ if device.choice == DeviceChoice::Cpu => vec![device.choice; cores.min(runs)],
            _ => vec![device.choice],
        };
        let threads = (cores / devices.len()).max(1);
        let arguments = |device| {
            vec![
                format!("--device={device}").into(),
                format!("--threads={threads}").into(),
            ]
        };
        Places {
            arguments: devices.iter().map(arguments).collect(),
        }
    }

    fn task(&self, combination: &Combination, seed: u64, data: &[PathBuf]) -> Task {
        let train = &self.train;
        let name = combination.name(seed);
        let mut arguments: Vec<OsString> =
            vec![if train.force.force { "--force" } else { "--resume" }.into()];
        let mut add = |flag: &str, value: &dyn AsRef<Path>| {
            let mut word = OsString::from(format!("--{flag}="));
            word.push(value.as_ref());
            arguments.push(word);
        };
        add("output", &train.output.join(&name));
        add(
            "config",
            &self
                .config_of(combination)
                .unwrap_or(train.output.join(USUAL_FILE)),
        );
        add("seed", &seed.to_string());
        [&train.settings.set[..], &train.length(), &combination.settings]
            .concat()
            .iter()
            .for_each(|setting| add("set", setting));
        train
            .mix
            .iter()
            .for_each(|weight| add("mix", &weight.to_string()));
        train.teacher.iter().for_each(|teacher| add("teacher", teacher));
        train
            .backend
            .iter()
            .for_each(|backend| add("backend", &backend.to_string()));
        train.val.iter().for_each(|data| add("val", data));
        train
            .val_every
            .iter()
            .for_each(|steps| add("val-every", &steps.to_string()));
        train.watch.iter().for_each(|suite| add("watch", suite));
        arguments.push("--".into());
        arguments.extend(data.iter().map(Into::into));
        Task { name, arguments }
    }

    /// One with a run that has failed has lost too.
    fn drop_losers(&self, alive: &mut Vec<Combination>, seeds: std::ops::RangeInclusive<u64>) {
        let loss_of = |combination: &Combination| {
            let runs = seeds
                .clone()
                .map(|seed| self.train.output.join(combination.name(seed)));
            compare(&Vec::from_iter(runs)).ok()?.groups[0].log_loss
        };
        let losses: Vec<_> = alive
            .iter()
            .map(|combination| loss_of(combination).unwrap_or(f64::INFINITY))
            .collect();
        let limit = LOSING * losses.iter().copied().fold(f64::INFINITY, f64::min);
        let mut losses = losses.into_iter();
        alive.retain(|_| losses.next().is_some_and(|loss| loss <= limit));
    }
}
