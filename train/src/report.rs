//! `report.html`: a run's curves and some of its predictions, on one self-contained page.

use std::collections::BTreeSet;

use chessmarro_chess::{parse_fen, plural};
use chessmarro_html::{Curve, Diagram, Page, count, move_name};
use shakmaty::Position;

use crate::metrics::{Record, Scores, SourceScores};
use crate::sample_positions::SamplePosition;
use crate::state::RunState;

type Series = (&'static str, fn(&Record) -> Option<f64>);

const RELOAD_SECONDS: u32 = 30;
const CURVES: [Series; 4] = [
    ("Held-out top-1 (%)", |record| {
        record.scores.val_top1.map(|share| 100.0 * share)
    }),
    ("Held-out top-3 (%)", |record| {
        record.scores.val_top3.map(|share| 100.0 * share)
    }),
    ("Held-out log-loss", |record| record.scores.val_log_loss),
    ("Held-out value error (mean square)", |record| {
        record.scores.val_value_mse
    }),
];

pub(crate) fn page(state: &RunState, is_running: bool) -> String {
    let mut page = if is_running {
        Page::reloading("Training run", RELOAD_SECONDS)
    } else {
        Page::new("Training run")
    };

    // A recipe's records count on through its stages.
    let (steps, positions, seconds) = match state.history.last() {
        Some(last) if last.stage.is_some() => (last.step, last.positions, last.seconds),
        _ => (state.steps, state.positions(), state.seconds),
    };
    page.paragraph(&format!(
        "{} over {} in {}{}.",
        plural(count(steps), "step"),
        plural(count(positions), "position"),
        plural(seconds.round(), "second"),
        if is_running { " so far" } else { "" }
    ));
    if let Some(best) = &state.best {
        let top1 = best
            .scores
            .val_top1
            .map(|share| format!(", with {:.1}% top-1", 100.0 * share));
        page.paragraph(&format!(
            "The saved model is from step {}{}.",
            count(best.step),
            top1.unwrap_or_default()
        ));
    }
    if let Some(sample) = state.history.iter().find_map(|record| record.val_sample) {
        page.paragraph(&format!(
            "To save time, some points on the curves were measured on only {} of the held-out positions. Those points are not used to choose the saved network.",
            count(sample as u64)
        ));
    }
    draw_losses(&mut page, state);
    for (title, read) in CURVES {
        let points: Vec<_> = state
            .history
            .iter()
            .filter_map(|record| Some((record.step as f64, read(record)?)))
            .collect();
        page.curve(title, "step", &points);
    }
    let sources = by_name(state, |record| &record.sources, |scores| scores.val_log_loss);
    page.curves("Held-out log-loss on each source", "step", &sources);
    let watched = by_name(
        state,
        |record| &record.watched,
        |scores| Some(100.0 * scores.val_top1?),
    );
    page.curves("Top-1 (%) on each suite", "step", &watched);
    if !state.history.is_empty() && !state.watched.is_empty() {
        let steps: Vec<_> = state.history.iter().map(|record| count(record.step)).collect();
        page.frames("What it would play, by step", &steps);
        for sample in &state.watched {
            draw(&mut page, sample);
        }
    }
    page.listing("Settings", &state.config.to_toml());
    page.finish()
}

/// The held-out loss is added up as training's is, so that the gap between them shows what is learned by heart.
fn draw_losses(page: &mut Page, state: &RunState) {
    let value_weight = state.config.train.value_weight;
    let curve = |name: &str, read: &dyn Fn(&Record) -> Option<f64>| Curve {
        name: name.to_owned(),
        points: state
            .history
            .iter()
            .filter_map(|record| Some((record.step as f64, read(record)?)))
            .collect(),
    };
    let held_out = |Record { scores, .. }: &Record| {
        let parts = [
            scores.val_log_loss,
            scores.val_value_mse.map(|error| value_weight * error),
        ];
        parts.into_iter().flatten().reduce(|sum, part| sum + part)
    };
    let curves = [
        curve("training", &|record| Some(record.loss)),
        curve("held out", &held_out),
    ];
    page.curves("Loss, of the policy and the value together", "step", &curves);
}

fn by_name(
    state: &RunState,
    sets: fn(&Record) -> &[SourceScores],
    read: fn(&Scores) -> Option<f64>,
) -> Vec<Curve> {
    let names: BTreeSet<_> = state.history.iter().flat_map(sets).map(|set| &set.name).collect();
    let curve = |name: &String| {
        let point = |record: &Record| {
            let set = sets(record).iter().find(|set| set.name == *name)?;
            Some((record.step as f64, read(&set.scores)?))
        };
        Curve {
            name: name.clone(),
            points: state.history.iter().filter_map(point).collect(),
        }
    };
    names.into_iter().map(curve).collect()
}

fn draw(page: &mut Page, sample: &SamplePosition) {
    let Ok(position) = parse_fen(&sample.fen) else {
        return;
    };
    let moves = |shares: &Vec<(String, f32)>| {
        shares
            .iter()
            .filter_map(|(uci, share)| Some((uci.parse().ok()?, *share)))
            .collect()
    };
    let played = sample.played.as_ref().and_then(|uci| uci.parse().ok());
    let side = position.turn().fold_wb("White", "Black");
    let title = played.map_or(format!("{side} to move"), |played| {
        format!("{side} played {}", move_name(&position, played))
    });
    page.diagram(
        &title,
        &Diagram::new(
            &position,
            &sample.predictions.iter().map(moves).collect::<Vec<_>>(),
        ),
    );
}
