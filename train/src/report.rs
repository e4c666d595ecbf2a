//! `report.html`: a run's curves and some of its predictions, on one self-contained page.

use std::collections::BTreeSet;

use chessmarro_chess::parse_fen;
use chessmarro_html::{Diagram, Page, count, move_name};
use shakmaty::Position;

use crate::metrics::Record;
use crate::sample_positions::SamplePosition;
use crate::state::RunState;

type Series = (&'static str, fn(&Record) -> Option<f64>);

const RELOAD_SECONDS: u32 = 30;
const CURVES: [Series; 5] = [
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
    ("Training loss", |record| Some(record.loss)),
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
        "{} steps over {} positions in {seconds:.0} seconds{}.",
        count(steps),
        count(positions),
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
    for (title, read) in CURVES {
        let points: Vec<_> = state
            .history
            .iter()
            .filter_map(|record| Some((record.step as f64, read(record)?)))
            .collect();
        page.curve(title, "step", &points);
    }
    let sources = state.history.iter().flat_map(|record| &record.sources);
    for name in sources.map(|source| &source.name).collect::<BTreeSet<_>>() {
        let point = |record: &Record| {
            let source = record.sources.iter().find(|source| source.name == *name)?;
            Some((record.step as f64, source.scores.val_log_loss?))
        };
        let points: Vec<_> = state.history.iter().filter_map(point).collect();
        page.curve(&format!("Held-out log-loss on {name}"), "step", &points);
    }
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
