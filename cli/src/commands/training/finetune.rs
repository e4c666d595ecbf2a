//! Runs `chessmarro finetune`.

use std::ffi::OsString;

use anyhow::Result;
use chessmarro_chess::plural;
use chessmarro_data::Input;
use chessmarro_html::{count, decimal};
use chessmarro_model::score::Scores;
use chessmarro_train::{Change, Config, Estimate, FinetuneSummary, Parent, Strength};

use super::opening::Opener;
use super::telling::{follow, print_result};
use crate::commands::train::Finetune;
use crate::console::{Console, percent};
use crate::data::Reading;

pub fn finetune(command: &Finetune, console: &Console, host: &dyn crate::Host) -> Result<()> {
    let kept = command.run.kept_networks();
    let model = command
        .loading
        .load(&kept.resolve(&command.model, console)?, console)?;
    let mut parent = Parent::new(model, Input::public_name(command.model.as_os_str()));
    let run = &command.run;
    let mut opener = Opener::new(run, &kept, console, host)?;
    let config = Config::for_finetuning(
        run.config_source().as_deref(),
        &[run.keys(), run.length()].concat(),
    )?;
    let job = opener.single_job(config)?;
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
    let tuned = follow(&job, &kept, console, |on_event| {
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
        &(comparison(&tuned, general) + &remarks(&tuned)),
        console,
    )
}

fn comparison(FinetuneSummary { before, after, .. }: &FinetuneSummary, general: &str) -> String {
    let Some(after) = after else {
        return String::new();
    };
    let line = |cells: [&str; 5]| {
        format!(
            "\n{:28}{:>10}{:>16}{:>16}{:>16}",
            cells[0], cells[1], cells[2], cells[3], cells[4]
        )
    };
    let row = |name, before: &Scores, after: &Scores| {
        let top1 = format!("{} → {}", percent(before.top1), percent(after.top1));
        let later = format!(
            "{} → {}",
            percent(before.top1_from_ply_10),
            percent(after.top1_from_ply_10)
        );
        let log_loss = format!("{} → {}", decimal(before.log_loss), decimal(after.log_loss));
        line([name, &count(after.positions), &top1, &later, &log_loss])
    };
    let held_out = before.held_out.as_ref().zip(after.held_out.as_ref());
    line(["", "positions", "top-1", "from ply 10", "log-loss"])
        + &row("your data, trained on", &before.trained, &after.trained)
        + &held_out
            .map(|(before, after)| row("your data, held out", before, after))
            .unwrap_or_default()
        + &row(general, &before.general, &after.general)
}

fn remarks(tuned: &FinetuneSummary) -> String {
    let rating = tuned.fitted_rating.map(|rating| {
        format!(
            "The moves of the unrated games best fit a rating of {rating}, so the new network assumes that rating, \
             and the network that it started from is scored at it too."
        )
    });
    let length = tuned.cross_validated.then(|| {
        "The number of training steps was chosen by four-fold cross-validation on the training games."
            .to_owned()
    });
    let latest = tuned.held_out_from.map(|date| {
        let day =
            format!("{}.{:02}.{:02}", date / 10_000, date / 100 % 100, date % 100).replace(".00", ".??");
        format!("The held-out games are the latest, from {day} on.")
    });
    let change = tuned.change.as_ref().map(|change| {
        change_text(
            change,
            &plural(count(change.positions as u64), "held-out position"),
        )
    });
    let later = tuned
        .change
        .as_ref()
        .filter(|change| change.top1.margin.is_some());
    let later = later.and_then(|change| {
        let change = change.from_ply_10.as_ref()?;
        let positions = format!("{} of them from ply 10 on", count(change.positions as u64));
        Some(change_text(change, &positions))
    });
    let strength = tuned.strength.as_ref().map(strength_text);
    let lines = [rating, length, latest, change, later, strength]
        .into_iter()
        .flatten();
    lines.map(|line| format!("\n{line}")).collect()
}

fn change_text(change: &Change, positions: &str) -> String {
    if change.top1.margin.is_none() {
        return format!("With too few games behind the {positions}, the change in the scores may be chance.");
    }
    let text = |estimate: Estimate, scale: f64, digits: usize, unit: &str, is_gain: bool| {
        let mean = scale * estimate.mean;
        let margin = scale * estimate.margin.unwrap_or_default();
        let verdict = if estimate.is_within_noise() {
            "within noise"
        } else if is_gain {
            "better"
        } else {
            "worse"
        };
        format!("{mean:+.digits$} ± {margin:.digits$}{unit} ({verdict})")
    };
    format!(
        "On {positions}, top-1 changed by {}, and log-loss by {}.",
        text(change.top1, 100.0, 1, " points", change.top1.mean > 0.0),
        text(change.log_loss, 1.0, 3, "", change.log_loss.mean < 0.0)
    )
}

fn strength_text(strength: &Strength) -> String {
    let interval = match strength.elo_interval {
        Some([low, high]) if low > 0.0 || high < 0.0 => format!("from {low:+.0} to {high:+.0}"),
        Some([low, high]) => format!("from {low:+.0} to {high:+.0}, which is within noise"),
        None => "from too few games to trust".to_owned(),
    };
    format!(
        "In {} against the network that it started from, it scored {}: {:+.0} Elo, {interval}.",
        plural(strength.games, "quick game"),
        percent(Some(strength.score.mean)),
        strength.elo
    )
}
