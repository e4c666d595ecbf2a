//! Runs `chessmarro train`, and what the other commands that train share with it.

mod finetune;
mod opening;
mod speed;
mod telling;

use std::ffi::OsString;

use anyhow::{Context, Result};
use chessmarro_chess::plural;
use chessmarro_train::{Config, Recipe, Stage, StageJob, run_files};
pub use finetune::finetune;
use opening::Opener;
pub(super) use speed::step_speed;
use telling::{follow, print_result};

use super::train::Train;
use crate::Host;
use crate::console::Console;

pub fn train(command: &Train, console: &Console, host: &dyn Host) -> Result<()> {
    if let Some(source) = &command.settings.config
        && let Some(recipe) = Recipe::read(source, &command.keys(), &command.length())?
    {
        return train_by_recipe(recipe, command, console, host);
    }
    let kept = command.kept_networks();
    let mut opener = Opener::new(command, &kept, console, host)?;
    let settings = [command.keys(), command.length()].concat();
    let source = command.config_source();
    // The settings are checked before the data is read, which the usual network depends on.
    let config = match &source {
        Some(source) => Config::resolve(source, &settings)?,
        None => Config::usual(&opener.device, 0, &settings)?,
    };
    let mut job = opener.single_job(config)?;
    if source.is_none() {
        job.config = Config::usual(&job.device, job.positions(), &settings)?;
    }
    let summary = follow(&job, &kept, console, |on_event| {
        chessmarro_train::train(&job, on_event)
    })?;
    print_result(&job, &summary, &summary, "", console)
}

fn train_by_recipe(recipe: Recipe, command: &Train, console: &Console, host: &dyn Host) -> Result<()> {
    let kept = command.kept_networks();
    let mut opener = Opener::new(command, &kept, console, host)?;
    if opener.leads() {
        command.start().check_for_recipe(&command.output)?;
        opener.say_if_replacing();
    }
    anyhow::ensure!(
        command.data.is_empty() && command.mix.is_empty()
            || recipe.stages.iter().any(|stage| stage.data.is_empty()),
        "every stage of the recipe names its own data; leave out DATA and --mix"
    );
    opener.announce();
    // A mistake in the last stage is found before the first begins.
    let stages = (1..).zip(recipe.stages).map(|(number, stage)| {
        stage_job(stage, command, &mut opener).with_context(|| format!("stage {number}"))
    });
    let stages = stages.collect::<Result<Vec<_>>>()?;
    let job = &stages[0].job;
    let summary = follow(job, &kept, console, |on_event| {
        chessmarro_train::train_stages(&recipe.text, &stages, on_event)
    })?;
    print_result(
        &stages[summary.stages.len() - 1].job,
        &summary.summary,
        &summary,
        "",
        console,
    )
}

/// What the stage does not name is the command's.
fn stage_job(stage: Stage, command: &Train, opener: &mut Opener) -> Result<StageJob> {
    for network in stage.teacher.iter().chain(&stage.from) {
        let places = network
            .canonicalize()
            .ok()
            .zip(command.output.canonicalize().ok());
        anyhow::ensure!(
            !places
                .is_some_and(|(network, output)| run_files(&output).any(|file| file.starts_with(&network))),
            "{} would be replaced, but it is also an input; write the output somewhere else",
            network.display()
        );
    }
    let mut data: Vec<OsString> = stage.data.into_iter().map(Into::into).collect();
    let mut mix = stage.mix;
    if data.is_empty() {
        data.clone_from(&command.data);
        if mix.is_empty() {
            mix.clone_from(&command.mix);
        }
    }
    anyhow::ensure!(
        !data.is_empty(),
        "it has no data; name some in the recipe, or give DATA"
    );
    if mix.is_empty() {
        let size = |source| Ok(opener.dataset(source)?.positions() as f64);
        mix = data.chunks(1).map(size).collect::<Result<_>>()?;
    }
    anyhow::ensure!(
        mix.len() == data.len(),
        "its mix needs {}, one for each DATA",
        plural(data.len(), "weight")
    );
    let mut job = opener.job(stage.config, &data, &mix)?;
    job.teacher = opener.network(stage.teacher.as_deref().or(command.teacher.as_deref()))?;
    let from = opener.network(stage.from.as_deref())?;
    Ok(StageJob { job, from })
}
