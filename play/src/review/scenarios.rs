//! Turns a review's mistakes into a classroom's scenarios.

use chessmarro_data::prepare::Selection;
use chessmarro_data::scenarios::{About, Scenario};
use chessmarro_engine::coach::Bearing;
use chessmarro_engine::review::{Decision, Label};

use super::report::ReviewReport;

impl ReviewReport {
    /// The position before each mistake and blunder. None names a player or gives the answer away.
    pub fn scenarios(&self) -> Vec<Scenario> {
        self.scenarios_of(&Selection::default())
    }

    /// Likewise, from only the mistakes that a selection's players made.
    pub fn scenarios_of(&self, players: &Selection) -> Vec<Scenario> {
        let bad = self
            .games
            .iter()
            .flat_map(|game| game.moves.iter().map(move |decision| (game, decision)));
        let bad = bad.filter(|(game, decision)| {
            let mover = decision.side.fold_wb(&game.white, &game.black);
            decision.label >= Label::Mistake && players.wants_player(&mover.name)
        });
        bad.map(|(game, decision)| {
            Scenario::new(
                game.game.until(decision.ply - 1).position().clone(),
                about(decision),
            )
        })
        .collect()
    }
}

fn about(decision: &Decision) -> About {
    let missed = decision
        .remarks
        .iter()
        .filter(|remark| remark.bearing == Bearing::Missed && remark.is_tactic);
    let motifs = missed.map(|remark| remark.motif.name().to_owned());
    let mut themes: Vec<_> = motifs.chain([decision.label.name().to_owned()]).collect();
    themes.sort();
    About {
        title: format!("Better than {}{}", decision.name, decision.label.mark()),
        themes,
        ..About::default()
    }
}
