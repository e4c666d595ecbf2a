//! Turns a review's mistakes into a classroom's scenarios.

use chessmarro_data::classroom::{About, Classroom, Scenario};
use chessmarro_data::prepare::Selection;
use chessmarro_engine::coach::Bearing;
use chessmarro_engine::review::{Decision, Label};

use super::report::ReviewReport;
use crate::error::Result;

impl ReviewReport {
    /// The position before each mistake and blunder. None names a player or gives the answer away.
    pub fn scenarios(&self) -> Vec<Scenario> {
        self.scenarios_of(&Selection::default())
    }

    fn scenarios_of(&self, players: &Selection) -> Vec<Scenario> {
        let bad = self
            .games
            .iter()
            .flat_map(|game| game.moves.iter().map(move |decision| (game, decision)));
        let bad = bad.filter(|(game, decision)| {
            let mover = decision.side.fold_wb(&game.white, &game.black);
            decision.label >= Label::Mistake && players.wants_player(&mover.name)
        });
        bad.map(|(game, own)| Scenario::new(game.game.until(own.ply - 1).position().clone(), about(own)))
            .collect()
    }

    /// Adds those that a classroom does not have yet, while it has room, and returns how many that was.
    pub fn add_scenarios(&self, classroom: &Classroom) -> Result<usize> {
        self.add_scenarios_of(&Selection::default(), classroom)
    }

    /// Likewise, from only the mistakes that a selection's players made.
    pub fn add_scenarios_of(&self, players: &Selection, classroom: &Classroom) -> Result<usize> {
        let room = classroom.room()?;
        let mut added = 0;
        for scenario in self.scenarios_of(players) {
            if added < room && !classroom.has(&scenario.usual_id()) {
                classroom.write(&scenario.usual_id(), &scenario)?;
                added += 1;
            }
        }
        Ok(added)
    }
}

fn about(decision: &Decision) -> About {
    let missed = decision
        .remarks
        .iter()
        .filter(|own| own.bearing == Bearing::Missed && own.is_tactic);
    let motifs = missed.map(|own| own.motif.name().to_owned());
    let mut themes: Vec<_> = motifs.chain([decision.label.name().to_owned()]).collect();
    themes.sort();
    About {
        title: format!("Better than {}{}", decision.name, decision.label.mark()),
        themes,
        ..About::default()
    }
}
