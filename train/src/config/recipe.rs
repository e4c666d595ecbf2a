//! A recipe: one file with the stages of a long run.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::{Table, Value};

use super::layers::{STAGES, flatten, lay, read_layer, read_source};
use super::problem::Problem;
use super::{Config, defaults, invalid};
use crate::error::{Error, Result};

pub struct Recipe {
    pub text: String,
    pub stages: Vec<Stage>,
}

/// What it leaves empty is the command's to give.
pub struct Stage {
    pub data: Vec<PathBuf>,
    /// Each one's share of a batch.
    pub mix: Vec<f64>,
    pub teacher: Option<PathBuf>,
    /// The network to start from, in place of the one that the stage before kept.
    pub from: Option<PathBuf>,
    pub config: Config,
}

/// A stage's table, or the top of the file, which holds for every stage.
#[derive(Default)]
struct Section {
    data: Vec<PathBuf>,
    mix: Vec<f64>,
    teacher: Option<PathBuf>,
    from: Option<PathBuf>,
    preset: Option<PathBuf>,
    settings: Table,
}

fn take<T: for<'a> Deserialize<'a>>(
    table: &mut Table,
    key: &str,
    wanted: &'static str,
) -> Result<Option<T>, Problem> {
    let read = |value: Value| {
        let key = key.to_owned();
        value
            .clone()
            .try_into()
            .map_err(|_| Problem::WrongKind { key, wanted, value })
    };
    table.remove(key).map(read).transpose()
}

impl Section {
    /// A name means the file beside the recipe, if there is one.
    fn of(mut table: Table, folder: &Path) -> Result<Self, Problem> {
        let find = |name: PathBuf| {
            Some(folder.join(&name))
                .filter(|path| path.exists())
                .unwrap_or(name)
        };
        if let Some(one) = table.get_mut("data").filter(|data| data.is_str()) {
            *one = vec![one.clone()].into();
        }
        let data: Option<Vec<_>> = take(&mut table, "data", "a name in quotes, or a list of them")?;
        let preset: Option<PathBuf> = take(&mut table, "preset", "a name in quotes")?;
        let mut name = |key| Ok::<_, Problem>(take(&mut table, key, "a name in quotes")?.map(find));
        Ok(Section {
            data: data.into_iter().flatten().map(find).collect(),
            teacher: name("teacher")?,
            from: name("from")?,
            preset: preset.map(|name| {
                if folder.join(&name).is_file() {
                    folder.join(name)
                } else {
                    name
                }
            }),
            mix: take(&mut table, "mix", "a list of numbers")?.unwrap_or_default(),
            settings: table,
        })
    }

    fn lay_over(&self, table: &mut Table) -> Result<(), Problem> {
        if let Some(preset) = &self.preset {
            lay(table, read_layer(preset)?)?;
        }
        lay(table, flatten(self.settings.clone()))
    }
}

impl Recipe {
    /// `None` if the source has no stages. `settings` hold for every stage, and `length` for the last.
    ///
    /// # Errors
    /// As [`Config::resolve`], with the stage's number.
    pub fn read(source: &Path, settings: &[String], length: &[String]) -> Result<Option<Recipe>> {
        let text = read_source(source).map_err(invalid(source.display()))?;
        let folder = source.parent().unwrap_or(source);
        let Some((top, tables)) = split(&text, folder).map_err(invalid(source.display()))? else {
            return Ok(None);
        };
        let count = tables.len();
        let mut stages: Vec<Stage> = Vec::new();
        let mut first_network = None;
        for (place, table) in tables.into_iter().enumerate() {
            let name = format!("{}, stage {}", source.display(), place + 1);
            let in_stage = || invalid(&name);
            let section = Section::of(table, folder).map_err(in_stage())?;
            let mut laid = defaults();
            top.lay_over(&mut laid).map_err(invalid(source.display()))?;
            section.lay_over(&mut laid).map_err(in_stage())?;
            let length = if place + 1 == count { length } else { &[] };
            let mut config = Config::laid_over(laid, None, &[settings, length].concat())
                .and_then(Config::for_training)
                .map_err(|error| Error::Config {
                    source_name: name.clone(),
                    problem: error.to_string(),
                })?;
            let held_out = |config: &Config| (config.train.train_on_all, config.train.held_out_share);
            if stages
                .first()
                .is_some_and(|first| held_out(&first.config) != held_out(&config))
            {
                return Err(in_stage()(Problem::ChangesHeldOut));
            }
            // With one seed, every stage would begin with the same positions.
            config.train.seed += place as u64;

            let from = section.from.or(top.from.clone().filter(|_| place == 0));
            if *first_network.get_or_insert(config.model.clone()) != config.model && from.is_none() {
                return Err(in_stage()(Problem::ChangesNetwork));
            }
            config.model.take_if(|_| place > 0 || from.is_some());
            let (data, mix) = match (section.data.is_empty(), section.mix.is_empty()) {
                (true, true) => (top.data.clone(), top.mix.clone()),
                (true, false) => (top.data.clone(), section.mix),
                (false, _) => (section.data, section.mix),
            };
            let is_sound = mix.iter().all(|share| (1e-6..=1e6).contains(share));
            if !is_sound || !mix.is_empty() && !data.is_empty() && mix.len() != data.len() {
                return Err(in_stage()(Problem::BadMix(data.len())));
            }
            stages.push(Stage {
                teacher: section.teacher.or(top.teacher.clone()),
                data,
                mix,
                from,
                config,
            });
        }
        Ok(Some(Recipe { text, stages }))
    }
}

/// The top of a recipe, and its stages' tables.
fn split(text: &str, folder: &Path) -> Result<Option<(Section, Vec<Table>)>, Problem> {
    let mut table: Table = text.parse()?;
    let Some(stages) = table.remove(STAGES) else {
        return table.get("stages").map_or(Ok(None), |_| Err(Problem::NoStages));
    };
    let stages = stages
        .try_into()
        .ok()
        .filter(|stages: &Vec<Table>| !stages.is_empty());
    Ok(Some((
        Section::of(table, folder)?,
        stages.ok_or(Problem::NoStages)?,
    )))
}
