//! Finds the data that `eval`'s models were trained on.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use chessmarro_data::loader::Split;
use chessmarro_data::{Dataset, Error, Input, Sources};
use chessmarro_infer::eval::{Overlap, Suite};
use chessmarro_model::Provenance;
use clap::Args;

use crate::console::Console;
use crate::data::{Data, Reading};

#[derive(Args)]
pub struct Training {
    /// What the models were trained on, to warn of positions that they have seen [default: each run's own data]
    #[arg(long = "trained-on", value_name = "DATA")]
    data: Vec<OsString>,
    /// Do not look for the suite's positions in the training data
    #[arg(long, conflicts_with = "data")]
    no_overlap: bool,
}

/// Where a model's training data is.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct TrainingData {
    files: Vec<OsString>,
    held_out: HeldOut,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum HeldOut {
    /// The fold that the run noted, if it held any out.
    Noted(Option<u8>),
    /// Whichever training would hold out of this data.
    Usual,
}

impl Training {
    /// An entry for each model, which is `None` where its data is not at hand.
    pub fn overlaps(
        &self,
        suite: &Suite,
        models: &[(&Path, Provenance)],
        is_held_out: bool,
        console: &Console,
    ) -> Result<Vec<Option<Overlap>>> {
        if !self.data.is_empty() {
            let overlap = find_overlap(
                suite,
                &Reading::default().open(&self.data, console)?.dataset,
                HeldOut::Usual,
                console,
            )?;
            return Ok(vec![Some(overlap); models.len()]);
        }
        let mut known = BTreeMap::new();
        let mut overlaps = Vec::new();
        for (path, provenance) in models.iter().filter(|_| !self.no_overlap && !is_held_out) {
            let found_at = find_training_data(path, provenance)?;
            if !found_at.files.is_empty() && !known.contains_key(&found_at) {
                let overlap =
                    match Data::open(&found_at.files, &crate::data::default_options(), true, console) {
                        Ok((data, _)) => {
                            Some(find_overlap(suite, &data.dataset, found_at.held_out, console)?)
                        }
                        Err(error @ Error::Cancelled) => return Err(error.into()),
                        Err(error) => {
                            console.say(format_args!(
                                "warning: the training data was not checked for the suite's positions: {}",
                                crate::wording::data::message(&error)
                            ));
                            None
                        }
                    };
                known.insert(found_at.clone(), overlap);
            }
            overlaps.push(known.get(&found_at).copied().flatten());
        }
        Ok(overlaps)
    }
}

/// What the model's run noted or else, by the names in the model, what lies beside it or in this folder.
fn find_training_data(model: &Path, provenance: &Provenance) -> Result<TrainingData> {
    let is_in_checkpoints = model
        .parent()
        .is_some_and(|folder| folder.ends_with(chessmarro_model::snapshots::FOLDER));
    let is_of_run = is_in_checkpoints || model.ends_with(chessmarro_model::MODEL_FILE);
    let run = model
        .ancestors()
        .nth(usize::from(is_of_run) + usize::from(is_in_checkpoints))
        .unwrap_or(model);
    if let Some(sources) = Sources::read(run)?.filter(|sources| !sources.paths.is_empty()) {
        return Ok(TrainingData {
            files: sources.paths.into_iter().map(Into::into).collect(),
            held_out: HeldOut::Noted(sources.held_out_fold),
        });
    }
    let folders = [run.parent().unwrap_or(run), Path::new("")];
    let bare_names = provenance
        .data
        .iter()
        .filter(|name| Input::public_name(name.as_ref()) == **name);
    let found = bare_names.filter_map(|name| {
        folders
            .iter()
            .map(|folder| folder.join(name))
            .find(|file| file.is_file())
    });
    Ok(TrainingData {
        files: found.map(Into::into).collect(),
        held_out: HeldOut::Usual,
    })
}

fn find_overlap(suite: &Suite, data: &Dataset, held_out: HeldOut, console: &Console) -> Result<Overlap> {
    let held_out_fold = match held_out {
        HeldOut::Noted(fold) => fold,
        HeldOut::Usual => Split::of(data)?.held_out_fold(),
    };
    let bar = console.bar("checking the training data");
    Ok(suite.overlap(data, held_out_fold, &mut |progress| bar.follow(progress))?)
}
