//! Compares a fine-tuned model with its parent.

use std::collections::BTreeMap;

use chessmarro_chess::FenText;
use chessmarro_data::scenarios::Scenario;
use chessmarro_infer::eval::{BuiltIn, Contestant, Suite};
use chessmarro_infer::{Result, Runner};
use chessmarro_io::CancelToken;

use super::status::{Change, Comparison};

/// `runners` are the parent's and the new model's. Scenarios with no answers are left out.
pub fn compare(
    runners: [Runner; 2],
    scenarios: &BTreeMap<String, Scenario>,
    cancel: &CancelToken,
) -> Result<Comparison> {
    let mut changes = Vec::new();
    for (id, scenario) in scenarios {
        if !scenario.answers.is_empty() {
            changes.push(change_in(id, scenario, &runners)?);
        }
    }
    let agreement = |side: usize| {
        let agreeing = changes
            .iter()
            .filter(|change| change.favourites.contains(&change.moves[side]));
        agreeing.count() as f64 / changes.len().max(1) as f64
    };
    let suite = Suite::new().with_built_in(BuiltIn::PreMate, &Default::default())?;
    let [parent, tuned] = runners;
    let contestants = [
        Contestant::network("the parent", parent)?,
        Contestant::network("the new model", tuned)?,
    ];
    let report = suite.score(&contestants, &mut |_| cancel.flow())?;
    Ok(Comparison {
        pre_mate: [0, 1].map(|side| report.results[side].scores.top1.unwrap_or(0.0)),
        agreement: [0, 1].map(agreement),
        scenarios: changes,
    })
}

fn change_in(id: &str, scenario: &Scenario, [before, after]: &[Runner; 2]) -> Result<Change> {
    let proposals = scenario.proposals();
    let favourites = proposals
        .iter()
        .filter(|(_, votes)| *votes == proposals[0].1)
        .map(|(played, _)| played.to_string());
    let best_move = |runner: &Runner| -> Result<String> {
        let (best, _) = runner.predict(&scenario.position)?.policy[0];
        Ok(best.to_string())
    };
    Ok(Change {
        id: id.to_owned(),
        title: scenario.about.title.clone(),
        fen: FenText::of(&scenario.position).to_string(),
        favourites: favourites.collect(),
        moves: [best_move(before)?, best_move(after)?],
    })
}
