//! What a run says as it goes, and when it has ended.

use std::ops::ControlFlow;

use anyhow::Result;
use chessmarro_chess::plural;
use chessmarro_html::{count, decimal};
use chessmarro_train::{Event, Job, Scores, Summary};
use serde::Serialize;

use crate::console::{Bar, Console, percent, time_left};
use crate::data::NO_OPENINGS_WARNING;
use crate::kept_networks::KeptNetworks;

/// Runs `work` under a progress bar.
pub(super) fn follow<T>(
    job: &Job,
    kept: &KeptNetworks,
    console: &Console,
    work: impl FnOnce(&mut dyn FnMut(Event) -> ControlFlow<()>) -> T,
) -> T {
    let bar = console.bar("training");
    work(&mut |event| {
        if matches!(event, Event::Started { .. }) && job.leads() {
            kept.save(console);
        }
        show(&event, &bar);
        console.flow()
    })
}

pub(super) fn print_result(
    job: &Job,
    summary: &Summary,
    json: &impl Serialize,
    more: &str,
    console: &Console,
) -> Result<()> {
    for remark in remarks_on(summary, job.config.train.epochs) {
        console.say(remark);
    }
    if summary.skipped_steps > 0 {
        console.say(format_args!(
            "skipped {} of {} because the gradients overflowed; in fp16, a few in a thousand is normal",
            count(summary.skipped_steps),
            plural(count(summary.steps), "step")
        ));
    }
    for source in summary.sources.iter().filter(|source| source.val_positions > 0) {
        console.say(format_args!("{}: {}", source.name, scores_text(&source.scores)));
    }
    let folder = job.folder.display();
    let speed = count(summary.positions_per_second as u64);
    let scores = if summary.val_positions > 0 {
        format!("; {}", scores_text(&summary.scores))
    } else {
        String::new()
    };
    console.result(
        json,
        format_args!(
            "{folder}: {} at {speed} positions/s{scores}{more}",
            plural(count(summary.steps), "step")
        ),
    )?;
    anyhow::ensure!(
        summary.finished,
        "stopped early and saved; run the same command with --resume to go on"
    );
    Ok(())
}

/// What became of a finished run that did not simply get better, and what would help.
fn remarks_on(summary: &Summary, planned_epochs: f64) -> Vec<String> {
    let mut remarks = Vec::new();
    if summary.stopped_improving {
        remarks.push("stopped early, because the held-out loss was no longer falling".to_owned());
    }
    let Some((step, epochs)) = summary
        .kept_step
        .zip(summary.kept_epochs)
        .filter(|_| summary.finished)
    else {
        return remarks;
    };
    let Scores {
        val_log_loss,
        val_value_mse,
        ..
    } = summary.scores;
    if let Some(last) = summary.worse_last_loss {
        let advice = if epochs * summary.steps as f64 / step as f64 > 1.5 {
            let fitting = (1.5 * epochs).ceil();
            let shorter = if planned_epochs == 0.0 || fitting < planned_epochs {
                format!("try --epochs {fitting}, which fits the learning rate to that length, or ")
            } else {
                String::new()
            };
            format!(
                "After that it was overfitting: learning its data by heart. More games would help most; otherwise {shorter}start from \
                 a network that knows chess, with `finetune starter`"
            )
        } else {
            "A lower optimizer.learning_rate may help".to_owned()
        };
        remarks.push(format!(
            "kept the network of step {}, after {epochs:.1} passes over the data: its held-out loss was {}, and by \
             step {} that had risen to {last:.3}. {advice}",
            count(step),
            decimal(val_log_loss.or(val_value_mse)),
            count(summary.steps)
        ));
    }
    if let Some((loss, guessing)) = val_log_loss.zip(summary.guessing_log_loss)
        && loss >= guessing
    {
        remarks.push(format!(
            "warning: on held-out positions it is no better than guessing, whose log-loss is {guessing:.3}; it needs more {}",
            if epochs < 1.0 { "time" } else { "data" }
        ));
    }
    remarks
}

fn show(event: &Event, bar: &Bar) {
    match *event {
        Event::Preparing { task, done, .. } => bar.show(done, task.to_owned()),
        Event::Stage { number, of } => bar.say(format_args!("stage {number} of {of}")),
        Event::WentBack { step, learning_rate } => bar.say(format_args!(
            "warning: it diverged by step {}, and goes back to its last good checkpoint with a learning rate of \
             {learning_rate:.2e}",
            count(step)
        )),
        Event::NoOpenings => bar.say(NO_OPENINGS_WARNING),
        Event::NoMoves => bar.say("warning: no position has a move, so the network will learn only a value"),
        Event::TeacherLacks(output) => {
            bar.say(format_args!(
                "the teacher's {output} is untrained, so the network does not learn from it"
            ));
        }
        Event::DeadValue => bar.say(
            "warning: the value head knows nothing of material, so the network gains little from search; \
             it needs results or evaluations, more time, or a lower optimizer.learning_rate",
        ),
        Event::DeadPolicy => bar.say(
            "warning: the policy gives every move the same probability; it needs moves to learn from, or a lower \
             optimizer.learning_rate",
        ),
        Event::Slowdown(ref cause) => bar.say(format_args!(
            "warning: training is slower than it could be: {cause}"
        )),
        Event::MicroBatch(size) => bar.say(format_args!(
            "out of memory, so the micro-batch is lowered to {size}; the batch size stays"
        )),
        Event::Started {
            architecture,
            parameters,
            precision,
            training_positions,
            validation_positions,
            repeats,
            first_step,
            ..
        } => {
            bar.say(format_args!(
                "network: {architecture}, {} parameters, {precision}",
                count(parameters as u64)
            ));
            bar.say(format_args!(
                "data: {} to train on, {} held out for validation", plural(count(training_positions), "position"),
                count(validation_positions as u64)
            ));
            if repeats > 0 {
                bar.say(format_args!(
                    "{} more left out for repeating held-out positions or games",
                    count(repeats)
                ));
            }
            if validation_positions == 0 {
                bar.say(
                    "warning: there is too little labelled data to hold any out, so nothing measures how well it generalises",
                );
            }
            if first_step > 0 {
                bar.say(format_args!("resuming from step {}", count(first_step)));
            }
        }
        Event::Progress {
            spent,
            loss,
            positions_per_second,
            time_left: left,
            ..
        } => {
            bar.show(
                spent,
                format!(
                    "loss {loss:.3}, {} positions/s{}",
                    count(positions_per_second as u64),
                    time_left(left)
                ),
            );
        }
        Event::Scored(record) if record.scores != Scores::default() => bar.say(format_args!(
            "step {}{}: {}{}",
            count(record.step),
            if record.val_sample.is_some() { ", on a sample" } else { "" },
            scores_text(&record.scores),
            String::from_iter(record.watched.iter().map(|suite| format!("; {} {}", suite.name, percent(suite.scores.val_top1))))
        )),
        _ => {}
    }
}

fn scores_text(scores: &Scores) -> String {
    let top1 = percent(scores.val_top1);
    let top3 = percent(scores.val_top3);
    format!(
        "held-out top-1 {top1}, top-3 {top3}, log-loss {}, value error {}",
        decimal(scores.val_log_loss),
        decimal(scores.val_value_mse)
    )
}
