//! A comparison as a table, as sentences, as CSV and as a page.

use chessmarro_chess::plural;
use chessmarro_data::output::spreadsheet;
use chessmarro_html::{Curve, Page, decimal, percent};
use serde_json::Value;

use super::{Comparison, Group};
use crate::metrics::Record;

type Read = fn(&Record) -> Option<f64>;

/// A chart has colours for so many groups.
const MAX_DRAWN: usize = 10;
/// A group's name has room for so many settings.
const MAX_NAMED: usize = 4;
const SCORES: [(&str, Read); 2] = [
    ("Held-out log-loss", |record| record.scores.val_log_loss),
    ("Held-out top-1 (%)", |record| {
        Some(100.0 * record.scores.val_top1?)
    }),
];
const AXES: [(&str, Read); 2] = [
    ("step", |record| Some(record.step as f64)),
    ("seconds", |record| Some(record.seconds)),
];

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => "-".to_owned(),
        other => other.to_string(),
    }
}

/// A key without its section.
fn short(key: &str) -> String {
    ["model.", "train.", "optimizer."]
        .into_iter()
        .fold(key.to_owned(), |key, section| key.replace(section, ""))
}

/// Folders' names, with the start that they share written once: `sweep/seed-{0,1}`.
fn joined(names: &[String]) -> String {
    let first = &names[0];
    let shared = first
        .rmatch_indices(['/', '\\', '-', '_'])
        .map(|(at, _)| &first[..=at])
        .find(|&start| names.iter().all(|name| name.starts_with(start)));
    match shared {
        Some(start) if names.len() > 1 => {
            let ends: Vec<&str> = names.iter().map(|name| &name[start.len()..]).collect();
            format!("{start}{{{}}}", ends.join(","))
        }
        _ => names.join(" + "),
    }
}

impl Group {
    /// Its settings or, where there are too many to read, all its runs.
    fn name(&self) -> String {
        if self.settings.is_empty() && self.runs.len() > 1 {
            return format!("all {} runs", self.runs.len());
        }
        if !(1..=MAX_NAMED).contains(&self.settings.len()) {
            return joined(&self.runs);
        }
        let settings = self
            .settings
            .iter()
            .map(|(key, value)| format!("{}={}", short(key), text_of(value)));
        Vec::from_iter(settings).join(", ")
    }
}

impl Comparison {
    /// The first row is the header.
    pub fn scores(&self) -> Vec<Vec<String>> {
        let reach = |interval: Option<[f64; 2]>| interval.map(|[low, high]| (high - low) / 2.0);
        let row = |group: &Group| {
            let top1_reach = reach(group.top1_interval).map(|reach| format!(" ± {:.1}", 100.0 * reach));
            let loss_reach = reach(group.log_loss_interval).map(|reach| format!(" ± {reach:.3}"));
            vec![
                group.name(),
                group.seeds.to_string(),
                percent(group.top1) + &top1_reach.unwrap_or_default(),
                decimal(group.log_loss) + &loss_reach.unwrap_or_default(),
                group
                    .seconds
                    .map_or("-".to_owned(), |seconds| format!("{seconds:.0}")),
            ]
        };
        let header = ["runs", "seeds", "top-1", "log-loss", "seconds"]
            .map(str::to_owned)
            .to_vec();
        [header].into_iter().chain(self.groups.iter().map(row)).collect()
    }

    /// Likewise, with a row for each setting that differs, where the groups' names do not say them.
    pub fn settings(&self) -> Option<Vec<Vec<String>>> {
        let first = self
            .groups
            .first()
            .filter(|first| first.settings.len() > MAX_NAMED)?;
        let row = |title: &str, cell: &dyn Fn(&Group) -> String| {
            [title.to_owned()]
                .into_iter()
                .chain(self.groups.iter().map(cell))
                .collect()
        };
        let rows = first
            .settings
            .keys()
            .map(|key| row(key, &|group| text_of(&group.settings[key])));
        Some([row("setting", &Group::name)].into_iter().chain(rows).collect())
    }

    /// What the scores show, and what they leave out.
    pub fn verdict(&self) -> String {
        let best = self.groups[0].name();
        let verdict = match &self.lead {
            _ if !self.is_fair => {
                "These runs were scored on different positions, so their scores say nothing of which is best. \
                 Score their networks on one suite."
                    .to_owned()
            }
            _ if self.groups.len() == 1 => "All the runs have the same settings.".to_owned(),
            None => "There is no winner yet: to tell a real difference from luck, each group needs finished runs with at least two seeds.".to_owned(),
            Some(lead) => {
                let [low, high] = lead.lead_interval;
                let size = format!("its log-loss is {:.3} below the next best (95% interval: {low:.3} to {high:.3})", lead.lead);
                match self.winner {
                    Some(_) => format!("The winner is {best}: {size}."),
                    None => format!("There is no clear winner. {best} leads, but that may be luck: {size}. More seeds would tell."),
                }
            }
        };
        match self.groups.iter().map(|group| group.unfinished.len()).sum() {
            0usize => verdict,
            unfinished => format!(
                "{verdict} The scores leave out {}.",
                plural(unfinished, "unfinished run")
            ),
        }
    }

    /// A row for each group.
    pub fn to_csv(&self) -> Vec<u8> {
        const SCORES: [&str; 9] = [
            "runs",
            "seeds",
            "top1",
            "top1_low",
            "top1_high",
            "log_loss",
            "log_loss_low",
            "log_loss_high",
            "seconds",
        ];
        let keys = self.groups[0].settings.keys().map(String::as_str);
        let row = |group: &Group| {
            let mut cells: Vec<Value> = group.settings.values().cloned().collect();
            cells.extend([group.runs.join(" ").into(), group.seeds.into()]);
            for (mean, interval) in [
                (group.top1, group.top1_interval),
                (group.log_loss, group.log_loss_interval),
            ] {
                cells.push(mean.into());
                cells.extend([0, 1].map(|end| interval.map(|ends| ends[end]).into()));
            }
            cells.push(group.seconds.into());
            cells
        };
        let header = keys.chain(SCORES).map(Value::from).collect();
        spreadsheet([header].into_iter().chain(self.groups.iter().map(row)))
    }

    /// It needs no other file and no script.
    pub fn to_html(&self) -> String {
        let mut page = Page::new("Runs compared");
        page.paragraph(&self.verdict());
        page.table(&self.scores());
        page.paragraph(
            "Each score is the mean over the seeds, with its 95% interval. Each line below is one run.",
        );
        if self.groups.len() > MAX_DRAWN {
            page.paragraph(&format!("The best {MAX_DRAWN} groups are drawn."));
        }
        let runs = self
            .groups
            .iter()
            .take(MAX_DRAWN)
            .flat_map(|group| &group.members);
        if runs
            .flat_map(|run| &run.state.history)
            .any(|record| record.val_sample.is_some())
        {
            page.paragraph(
                "To save time, some points were measured on a sample of the held-out positions. A curve can bend where it passes from those to a point measured on all of them, as the table's scores are.",
            );
        }
        for (title, score) in SCORES {
            for (axis, place) in AXES {
                let mut curves = Vec::new();
                for group in self.groups.iter().take(MAX_DRAWN) {
                    curves.extend(group.members.iter().map(|run| {
                        Curve {
                            name: group.name(),
                            points: run
                                .state
                                .history
                                .iter()
                                .filter_map(|record| place(record).zip(score(record)))
                                .collect(),
                        }
                    }));
                }
                page.curves(title, axis, &curves);
            }
        }
        if let Some(settings) = self.settings() {
            page.heading("The settings that differ");
            page.table(&settings);
        }
        page.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_covers_every_run_of_its_group() {
        let name = |runs: &[&str]| joined(&Vec::from_iter(runs.iter().map(|&run| run.to_owned())));
        assert_eq!(name(&["sweep/seed-0", "sweep/seed-1"]), "sweep/seed-{0,1}");
        assert_eq!(name(&["first", "second"]), "first + second");
        assert_eq!(name(&["sweep/seed-0"]), "sweep/seed-0");
    }
}
