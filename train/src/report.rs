//! `report.html`: a run's curves on one self-contained page.

use chessmarro_data::page::{self, Page};

use crate::folder::State;
use crate::metrics::Record;

type Series = (&'static str, fn(&Record) -> Option<f64>);

const CURVES: [Series; 5] = [
    ("Held-out top-1 (%)", |record| record.scores.val_top1.map(|share| 100.0 * share)),
    ("Held-out top-3 (%)", |record| record.scores.val_top3.map(|share| 100.0 * share)),
    ("Held-out log-loss", |record| record.scores.val_log_loss),
    ("Held-out value error (mean square)", |record| record.scores.val_value_mse),
    ("Training loss", |record| Some(record.loss)),
];

pub(crate) fn page(state: &State) -> String {
    let mut page = Page::new("Training run");
    let positions = state.steps * state.config.train.batch_size.get() as u64;
    page.paragraph(&format!(
        "{} steps over {} positions in {:.0} seconds.",
        page::count(state.steps),
        page::count(positions),
        state.seconds
    ));
    if let Some(best) = &state.best {
        let top1 = best.scores.val_top1.map(|share| format!(", with {:.1}% top-1", 100.0 * share));
        page.paragraph(&format!(
            "The saved model is from step {}{}.",
            page::count(best.step),
            top1.unwrap_or_default()
        ));
    }
    for (title, read) in CURVES {
        let points: Vec<_> =
            state.history.iter().filter_map(|record| Some((record.step as f64, read(record)?))).collect();
        page.curve(title, "step", &points);
    }
    page.listing("Settings", &state.config.to_toml());
    page.finish()
}
