//! Runs `chessmarro finetune`.

use std::ffi::OsString;

use anyhow::Result;
use chessmarro_data::Input;
use chessmarro_html::{count, decimal};
use chessmarro_model::score::Scores;
use chessmarro_train::{Config, FinetuneSummary, Parent};

use super::{follow, open_job, print_result};
use crate::commands::train::Finetune;
use crate::console::{Console, percent};
use crate::data::Reading;

pub fn finetune(command: &Finetune, console: &Console, host: &dyn crate::Host) -> Result<()> {
    let model = command.loading.load(&command.model, console)?;
    let mut parent = Parent::new(model, Input::public_name(command.model.as_os_str()));
    let (job, _data) = open_job(&command.run, console, host, |source, settings, _| {
        Config::for_finetuning(source, settings)
    })?;
    let usual = Config::for_finetuning(None, &command.run.settings.set)?
        .optimizer
        .learning_rate;
    let rate = job.config.optimizer.learning_rate;
    if let Some(config) = command.run.settings.config.as_ref().filter(|_| rate != usual) {
        console.say(format_args!(
            "warning: --config {} sets the learning rate to {rate}; a fine-tune's usual one is {usual}",
            config.display()
        ));
    }
    let open = |data: &Option<OsString>| {
        data.as_ref()
            .map(|data| Reading::default().open(std::slice::from_ref(data), console))
            .transpose()
    };
    let others = [open(&command.replay)?, open(&command.general)?];
    [parent.replay, parent.general] = others.each_ref().map(|data| Some(data.as_ref()?.dataset.clone()));
    let tuned = follow(&job, console, |on_event| {
        chessmarro_train::finetune(&job, &parent, on_event)
    })?;
    let general = if others.iter().any(Option::is_some) {
        "general play"
    } else {
        "general play (engine games)"
    };
    print_result(
        &job,
        &tuned.summary,
        &tuned,
        &comparison(&tuned, general),
        console,
    )
}

fn comparison(FinetuneSummary { before, after, .. }: &FinetuneSummary, general: &str) -> String {
    let Some(after) = after else {
        return String::new();
    };
    let line = |cells: [&str; 4]| {
        format!(
            "\n{:28}{:>10}{:>18}{:>18}",
            cells[0], cells[1], cells[2], cells[3]
        )
    };
    let row = |name, before: &Scores, after: &Scores| {
        let top1 = format!("{} → {}", percent(before.top1), percent(after.top1));
        let log_loss = format!("{} → {}", decimal(before.log_loss), decimal(after.log_loss));
        line([name, &count(after.positions), &top1, &log_loss])
    };
    let held_out = before.held_out.as_ref().zip(after.held_out.as_ref());
    line(["", "positions", "top-1", "log-loss"])
        + &row("your data, trained on", &before.trained, &after.trained)
        + &held_out
            .map(|(before, after)| row("your data, held out", before, after))
            .unwrap_or_default()
        + &row(general, &before.general, &after.general)
}
